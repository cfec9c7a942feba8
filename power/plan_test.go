package power

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
)

var studies = []Study{{Design: T}, {Design: OneSample}, {Design: Proportions, Base: 0.3}, {Design: Proportions, Base: 0.001},
	{Design: Correlation}, {Design: Rho, Statistic: Difference}, {Design: Rho, Statistic: Squares}, {Design: Rho, Statistic: Product}}

func TestPowerAgainstMpmath(t *testing.T) {
	var cases []Plan
	text, err := os.ReadFile("testdata/reference.json")
	if err = errors.Join(err, json.Unmarshal(text, &cases)); err != nil || len(cases) == 0 {
		t.Fatal(err)
	}
	for _, want := range cases {
		if got, err := want.Study.Power(want.Effect, want.N); err != nil || !(math.Abs(got.Power-want.Power) <= 1e-9*want.Power) {
			t.Errorf("%+v: got %v, %v", want, got.Power, err)
		}
	}
}

// The exact tests hold their level without the shortcut for no effect, and in a huge sample all are the z test.
func TestLimits(t *testing.T) {
	for _, s := range studies {
		for _, s.Alpha = range []float64{0.999, 0.05, leastAlpha} {
			for _, n := range []int64{s.leastN(), 5, 1000, 1e8, maxN} {
				if got := s.formula(float64(n))(0); !(math.Abs(got-s.Alpha) < 1e-7*s.Alpha) {
					t.Errorf("%+v, n %d: the level is %v", s, n, got)
				}
			}
		}
	}
	const want = 0.516005273976 // Φ(2 − 1.96) + Φ(−2 − 1.96)
	for s, scale := range map[Study]float64{{}: math.Sqrt2, {Design: OneSample}: 1, {Design: Correlation}: 1, {Design: Rho}: 1, {Design: Rho, Statistic: Squares}: math.Sqrt2} {
		if plan, err := s.Power(2e-6*scale, maxN); err != nil || math.Abs(plan.Power-want) > 3e-6 {
			t.Errorf("%+v: got %v, %v", s, plan.Power, err)
		}
	}
}

func TestEveryValidPlanHasAPower(t *testing.T) {
	for _, s := range studies {
		for _, s.Alpha = range []float64{1 - 1e-12, 0.05, 1e-9, leastAlpha} {
			for _, n := range []int64{s.leastN(), 7, 300, 1e5, 1e9, maxN} {
				low, high := s.effects()
				curve := s.curve(n)
				for _, size := range []float64{1e-300, 1e-7, 3e-5, 1e-3, 0.1, 0.6, 0.99, 1 - 1e-9, 1, 40, 1e6, 1e100, math.MaxFloat64} {
					for _, effect := range []float64{max(-size, low), min(size, high)} {
						if power := curve(effect); !(0 <= power && power <= 1) {
							t.Errorf("%+v, n %d, effect %v: the power is %v", s, n, effect, power)
						}
					}
				}
			}
		}
	}
}

func TestSampleSizeIsTheLeast(t *testing.T) {
	for _, s := range studies {
		for _, effect := range []float64{-0.25, 0.12, 0.65} {
			if s.checkEffect(effect) != nil {
				continue
			}
			s, _ = s.checked()
			var powers []float64
			for n := s.leastN(); n <= 100; n++ {
				powers = append(powers, s.curve(n)(effect))
			}
			for _, target := range []float64{0.04, 0.051, 0.07, 0.2, 0.8, 0.999} {
				first := slices.IndexFunc(powers, func(power float64) bool { return power >= target })
				plan, err := s.SampleSize(effect, target)
				if first >= 0 && plan.N != s.leastN()+int64(first) || first < 0 && err == nil && (plan.N <= 100 || plan.Power < target || s.curve(plan.N-1)(effect) >= target) {
					t.Errorf("%+v, effect %v, power %v: got %d, %v; a scan finds place %d", s, effect, target, plan.N, err, first)
				}
			}
		}
	}
}

func TestLeastEffectIsTheFirstCrossing(t *testing.T) {
	for _, s := range studies {
		for _, s.Alpha = range []float64{0.05, 5e-8} {
			for _, n := range []int64{s.leastN(), 9, 500, 1e9} {
				for _, target := range []float64{0.06, 0.8, 0.999999} {
					plan, err := s.LeastEffect(n, target)
					_, end := s.effects()
					if err == nil {
						end = plan.Effect
					}
					// Next to a correlation of 1, neighbouring floats differ in power by more than 1e-7.
					met := math.Abs(plan.Power-target) < 1e-7 || err == nil && s.curve(n)(end*(1-1e-15)) < target && target < s.curve(n)(end*(1+1e-15))
					if _, refused := errors.AsType[*occam.SettingError](err); !refused && !(met && plan.Effect > 0) {
						t.Errorf("%+v, n %d, power %v: got %+v, %v", s, n, target, plan, err)
					}
					for share, curve := 0.02, s.curve(n); share < 1; share += 0.04 {
						if curve(share*end) >= target {
							t.Errorf("%+v, n %d: the effect %v has the power %v, but got %v, %v", s, n, share*end, target, plan.Effect, err)
						}
					}
				}
			}
		}
	}
}

func TestResultsAreFinite(t *testing.T) {
	for _, s := range studies {
		_, high := s.effects()
		for effect, n := range map[float64]int64{0: 50, 1e-9: maxN, 0.2: s.leastN(), high: 10} {
			plan, err := s.Power(effect, n)
			if err != nil {
				t.Fatal(err)
			}
			result := plan.Result()
			if _, err := json.Marshal(result); err != nil || strings.Contains(result.Answer, "NaN") || strings.Contains(result.Answer, "100% power") {
				t.Errorf("%+v: %s: %v", plan, result.Answer, err) // JSON refuses NaN and infinities
			}
		}
	}
}

func BenchmarkSampleSize(b *testing.B) {
	for _, design := range []Design{T, Rho} {
		b.Run(string(design), func(b *testing.B) {
			for b.Loop() {
				Study{Design: design}.SampleSize(0.1, 0.8)
			}
		})
	}
}

// The exact test's power is summed over every pair of counts.
func TestTheAnswerSaysWhatFishersTestNeeds(t *testing.T) {
	const base, effect = 0.2, 0.3
	plan, err := Study{Design: Proportions, Base: base}.SampleSize(effect, 0.8)
	if err != nil {
		t.Fatal(err)
	}
	var n int64
	_, advice, _ := strings.Cut(plan.Result().Answer, "needs about")
	if _, err := fmt.Sscan(advice, &n); err != nil {
		t.Fatal(plan.Result().Answer)
	}
	var exact float64
	for a := range n + 1 {
		for b := range n + 1 {
			null := family.Hypergeometric{K: float64(a + b), N: float64(2 * n), Draws: float64(n)}
			if lower, _ := null.LogTails(float64(min(a, b))); 2*math.Exp(lower) <= plan.Alpha {
				exact += math.Exp(family.Binomial{N: float64(n), P: base}.LogDensity(float64(a)) + family.Binomial{N: float64(n), P: base + effect}.LogDensity(float64(b)))
			}
		}
	}
	if math.Abs(exact-plan.Power) > 0.02 {
		t.Errorf("with %d in each group the exact test has the power %v, not %v", n, exact, plan.Power)
	}
}
