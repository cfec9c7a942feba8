package marginal_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/occam/occam"
	"github.com/occam/occam/marginal"
)

var seeds = flag.Int("seeds", 0, "how many seeds to try on each problem of known evidence (default a few)")

func logNormal(x, mean, sd float64) float64 {
	return -(x-mean)*(x-mean)/(2*sd*sd) - math.Log(sd*math.Sqrt(2*math.Pi))
}

func density(gradient func(dst, theta []float64) float64) marginal.Density {
	return marginal.Density{Gradient: gradient, Log: func(theta []float64) float64 { return gradient(make([]float64, len(theta)), theta) }}
}

func normals(mean, sd float64) marginal.Density {
	constant := logNormal(0, 0, sd)
	return density(func(dst, theta []float64) (log float64) {
		for i, x := range theta {
			dst[i] = (mean - x) / (sd * sd)
			log += constant + dst[i]*(x-mean)/2
		}
		return log
	})
}

func underNormalPrior(d int, sd float64, likelihood marginal.Density) marginal.Model {
	return marginal.Model{Parameters: make([]marginal.Parameter, d), Prior: normals(0, sd), Likelihood: likelihood,
		Draw: func(theta []float64, r *rand.Rand) {
			for i := range theta {
				theta[i] = sd * r.NormFloat64()
			}
		}}
}

type known struct {
	name  string
	model marginal.Model
	log   float64
	seeds int
}

func conjugate(d, seeds int) known {
	return known{fmt.Sprint("conjugate in ", d), underNormalPrior(d, 3, normals(1, 0.5)), float64(d) * logNormal(1, 0, math.Hypot(3, 0.5)), seeds}
}

// The modes are 120 of the wider one's standard deviations apart, and differ in weight and width.
func bimodal() known {
	likelihood := marginal.Density{Log: func(x []float64) float64 {
		a := math.Log(0.3) + logNormal(x[0], -4, 0.1) + logNormal(x[1], -4, 0.1)
		b := math.Log(0.7) + logNormal(x[0], 4, 0.03) + logNormal(x[1], 4, 0.03)
		return max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b)))
	}}
	evidence := 0.3*math.Exp(2*logNormal(4, 0, math.Hypot(5, 0.1))) + 0.7*math.Exp(2*logNormal(4, 0, math.Hypot(5, 0.03)))
	return known{"bimodal", underNormalPrior(2, 5, likelihood), math.Log(evidence), 20}
}

// Neal's funnel is the prior: v ~ N(0, 3²) and xᵢ ~ N(0, eᵛ). Each xᵢ is seen as 2 with a noise of 1, which leaves the neck open.
func funnel(d int) known {
	m := marginal.Model{Parameters: make([]marginal.Parameter, d),
		Prior: density(func(dst, x []float64) float64 {
			log, precision := logNormal(x[0], 0, 3), math.Exp(-x[0])
			dst[0] = -x[0] / 9
			for i := 1; i < d; i++ {
				log -= (x[i]*x[i]*precision + x[0] + math.Log(2*math.Pi)) / 2
				dst[0], dst[i] = dst[0]+(x[i]*x[i]*precision-1)/2, -x[i]*precision
			}
			return log
		}),
		Draw: func(x []float64, r *rand.Rand) {
			x[0] = 3 * r.NormFloat64()
			for i := 1; i < d; i++ {
				x[i] = math.Exp(x[0]/2) * r.NormFloat64()
			}
		}}
	seen := normals(2, 1)
	m.Likelihood = density(func(dst, x []float64) float64 {
		dst[0] = 0
		return seen.Gradient(dst[1:], x[1:])
	})
	var evidence float64
	for v := -30.0; v < 30; v += 0.01 {
		evidence += 0.01 * math.Exp(logNormal(v, 0, 3)+float64(d-1)*logNormal(2, 0, math.Sqrt(1+math.Exp(v))))
	}
	return known{fmt.Sprint("funnel in ", d), m, math.Log(evidence), 4}
}

// The likelihood is 0 outside a square, 1 within it, and 200 within a smaller one.
func plateau() known {
	likelihood := marginal.Density{Log: func(x []float64) float64 {
		switch size := max(math.Abs(x[0]), math.Abs(x[1])); {
		case size < 0.1:
			return math.Log(200)
		case size < 1:
			return 0
		}
		return math.Inf(-1)
	}}
	within := func(size float64) float64 { return math.Pow(math.Erf(size/2/math.Sqrt2), 2) }
	return known{"plateau", underNormalPrior(2, 2, likelihood), math.Log(within(1) + 199*within(0.1)), 30}
}

// bounded has no prior, and a parameter of each kind of range: ∫ p⁶(1−p)¹⁴ · x²e⁻ˣ · e⁵ʸ over y < 0.
func bounded() known {
	return known{"bounded", marginal.Model{
		Parameters: []marginal.Parameter{{Upper: 1}, {Upper: math.Inf(1)}, {Lower: math.Inf(-1)}},
		Likelihood: density(func(dst, x []float64) float64 {
			dst[0], dst[1], dst[2] = 6/x[0]-14/(1-x[0]), 2/x[1]-1, 5
			return 6*math.Log(x[0]) + 14*math.Log1p(-x[0]) + 2*math.Log(x[1]) - x[1] + 5*x[2]
		})}, math.Log(2.0 / 5 / 21 / 38760), 6}
}

// With -seeds 200 -v this prints the coverage of each problem.
func TestSMCErrorsAreHonest(t *testing.T) {
	var all []float64
	for _, k := range []known{conjugate(1, 30), conjugate(5, 10), conjugate(20, 1), bimodal(), funnel(3), funnel(10), plateau(), bounded()} {
		t.Run(k.name, func(t *testing.T) { all = append(all, scoresOf(t, k)...) })
	}
	near(t, "the mean of z", stat.Mean(all, nil), 0, 0.3)
	near(t, "the sd of z", stat.StdDev(all, nil), 1.03, 0.2)
	outside := slices.DeleteFunc(slices.Clone(all), func(z float64) bool { return math.Abs(z) <= 2 })
	near(t, "the share outside two errors", float64(len(outside))/float64(len(all)), 0.05, 0.05)
}

// scoresOf returns how many errors each seed's estimate is from the truth.
func scoresOf(t *testing.T, k known) (scores []float64) {
	var covered, errors float64
	for seed := range max(k.seeds, *seeds) {
		p, err := marginal.SMC{Seed: uint64(seed)}.Estimate(t.Context(), k.model)
		if err != nil {
			t.Fatalf("%s: %v", k.name, err)
		}
		score := (p.Log - k.log) / p.Error
		if p.Error > 0.1 || math.Abs(score) > 5 {
			t.Errorf("%s, seed %d: got %v ± %v, want %v", k.name, seed, p.Log, p.Error, k.log)
		}
		if scores, errors = append(scores, score), errors+p.Error; math.Abs(score) <= 2 {
			covered++
		}
	}
	n := float64(len(scores))
	t.Logf("%s: %v of %v within two errors; mean error %.3f; z has mean %.2f and sd %.2f", k.name, covered, n, errors/n, stat.Mean(scores, nil), stat.StdDev(scores, nil))
	return scores
}

func TestSMCWeighsModes(t *testing.T) {
	p, err := marginal.SMC{Tolerance: 0.02}.Estimate(t.Context(), bimodal().model)
	if err != nil {
		t.Fatal(err)
	}
	near(t, "the error", p.Error, 0, 0.02)
	near(t, "the mean", p.Mean(0), 1.6, 0.2)
	near(t, "the median of the lesser mode", p.Quantile(0, 0.15), -4, 0.03)
}

func TestEstimatorsAgreeOnBoundedParameters(t *testing.T) {
	k := bounded()
	for _, c := range []struct {
		by          marginal.Estimator
		log, spread float64
	}{{marginal.SMC{}, 0.2, 0.03}, {marginal.Quadrature{Tolerance: 1e-6}, 1e-5, 1e-4}, {marginal.Laplace{}, 0.15, 0.7}} {
		p, err := c.by.Estimate(t.Context(), k.model)
		if err != nil {
			t.Fatalf("%T: %v", c.by, err)
		}
		near(t, string(p.Method), p.Log, k.log, c.log)
		for i, want := range []float64{7.0 / 22, 3, -0.2} {
			near(t, fmt.Sprint(p.Method, " mean ", i), p.Mean(i)/want, 1, c.spread)
		}
		near(t, fmt.Sprint(p.Method, " median"), p.Quantile(0, 0.5)/0.312584093664, 1, c.spread)
		if p.Method == occam.Laplace {
			near(t, "Laplace's estimate of its error", p.Error, math.Abs(p.Log-k.log), 0.06)
		}
	}
}

func TestLaplaceIsExactForNormalsInAnyUnits(t *testing.T) {
	for _, unit := range []float64{1, 1e-9, 1e9} {
		for _, gradient := range []bool{true, false} {
			m := underNormalPrior(6, 3e4*unit, normals(1e4*unit, unit/100))
			if !gradient {
				m.Likelihood.Gradient = nil
			}
			p, err := marginal.Laplace{}.Estimate(t.Context(), m)
			if err != nil {
				t.Fatal(err)
			}
			near(t, "the evidence", p.Log, 6*logNormal(1e4*unit, 0, 3e4*unit), 1e-5)
			near(t, "its error", p.Error, 0, 1e-5)
			near(t, "a quantile", p.Quantile(2, 0.975)/unit, 1e4+0.0195996, 1e-6)
		}
	}
}

func TestLaplaceAddsModesAndRefusesEdges(t *testing.T) {
	k := bimodal()
	p, err := marginal.Laplace{}.Estimate(t.Context(), k.model)
	if err != nil {
		t.Fatal(err)
	}
	near(t, "the evidence of both modes", p.Log, k.log, 1e-5)
	edge := underNormalPrior(1, 1, marginal.Density{Log: func(x []float64) float64 { return math.Log(math.Copysign(1, x[0]-1)) }})
	if _, err := (marginal.Laplace{}).Estimate(t.Context(), edge); !errors.Is(err, marginal.ErrNoPeak) {
		t.Errorf("on an edge: got %v", err)
	}
	if _, err := (marginal.Quadrature{}).Estimate(t.Context(), k.model); !errors.Is(err, marginal.ErrNoPeak) {
		t.Errorf("quadrature of two modes: got %v", err)
	}
}

func TestEstimatesDoNotDependOnThreads(t *testing.T) {
	for _, by := range []marginal.Estimator{marginal.SMC{Seed: 3}, marginal.Laplace{Seed: 3}} {
		var first *marginal.Posterior
		for _, threads := range []int{1, 2, 8} {
			p, err := by.Estimate(occam.WithThreads(t.Context(), threads), funnel(3).model)
			if err != nil {
				t.Fatal(err)
			}
			if first == nil {
				first = p
			}
			if p.Log != first.Log || p.Error != first.Error || !reflect.DeepEqual(p.Draws, first.Draws) {
				t.Errorf("%T differs at %d threads", by, threads)
			}
		}
	}
}

func TestSMCFailsRatherThanGuesses(t *testing.T) {
	never := underNormalPrior(1, 1, marginal.Density{Log: func([]float64) float64 { return math.NaN() }})
	if _, err := (marginal.SMC{}).Estimate(t.Context(), never); !errors.Is(err, marginal.ErrNoMass) {
		t.Errorf("with no mass: got %v", err)
	}
	if _, err := (marginal.SMC{MaxEvaluations: 1000}).Estimate(t.Context(), bimodal().model); !errors.Is(err, marginal.ErrImprecise) {
		t.Errorf("on a small budget: got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var calls atomic.Int64
	m := underNormalPrior(1, 1, marginal.Density{Log: func([]float64) float64 {
		if calls.Add(1) == 15000 {
			cancel()
		}
		return 0
	}})
	if _, err := (marginal.SMC{}).Estimate(ctx, m); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: got %v", err)
	}
}

func TestHeavyTailsHaveNoMean(t *testing.T) {
	cauchy := marginal.Model{Parameters: make([]marginal.Parameter, 1),
		Likelihood: marginal.Density{Log: func(x []float64) float64 { return -math.Log1p(x[0] * x[0]) }}}
	p, err := marginal.SMC{}.Estimate(t.Context(), cauchy)
	if err != nil {
		t.Fatal(err)
	}
	near(t, "the integral", p.Log, math.Log(math.Pi), 0.1)
	if !math.IsNaN(p.Mean(0)) {
		t.Errorf("the mean is %v", p.Mean(0))
	}
}

func BenchmarkSMC(b *testing.B) {
	for b.Loop() {
		if _, err := (marginal.SMC{}).Estimate(b.Context(), conjugate(5, 0).model); err != nil {
			b.Fatal(err)
		}
	}
}

// Seven heads in ten tosses, under a uniform prior: the evidence of the sequence is 1/1320.
func ExampleSMC() {
	coin := marginal.Model{
		Parameters: []marginal.Parameter{{Name: "p", Lower: 0, Upper: 1}},
		Prior:      marginal.Density{Log: func([]float64) float64 { return 0 }},
		Draw:       func(p []float64, r *rand.Rand) { p[0] = r.Float64() },
		Likelihood: marginal.Density{Log: func(p []float64) float64 { return 7*math.Log(p[0]) + 3*math.Log(1-p[0]) }},
	}
	posterior, err := marginal.SMC{Tolerance: 0.01}.Estimate(context.Background(), coin)
	if err != nil {
		panic(err)
	}
	fmt.Printf("log evidence %.1f, mean %.1f\n", posterior.Log, posterior.Mean(0))
	// Output: log evidence -7.2, mean 0.7
}
