package hypothesis_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/occam/occam/hypothesis"
)

type (
	Options = hypothesis.Options
	Outcome = hypothesis.Outcome
	Sample  = hypothesis.Sample
	Count   = hypothesis.Count
)

var alternatives = []hypothesis.Alternative{hypothesis.TwoSided, hypothesis.Less, hypothesis.Greater}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if got != want && !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v within %g", what, got, want, tolerance)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// withT is a sample of n values whose t against 0 is this.
func withT(t float64, n int64) Sample { return Sample{N: n, Mean: t, SD: math.Sqrt(float64(n))} }

func count(events, trials float64) Count { return Count{Events: int64(events), Trials: int64(trials)} }

// The values, from testdata/generate.py, reach p = 1e-300 and counts of 10⁷ and more.
func TestAgainstMpmath(t *testing.T) {
	tests := map[string]func(o Options, in []float64) (Outcome, error){
		"mean": func(o Options, in []float64) (Outcome, error) {
			o.Scale = in[2]
			return o.Mean(withT(in[0], int64(in[1])), 0)
		},
		"correlation": func(o Options, in []float64) (Outcome, error) { return o.Correlation(in[0], int64(in[1])) },
		"share":       func(o Options, in []float64) (Outcome, error) { return o.Share(count(in[0], in[1]), in[2]) },
		"shares": func(o Options, in []float64) (Outcome, error) {
			return o.Shares(count(in[0], in[1]), count(in[2], in[3]))
		},
		"independence": func(o Options, in []float64) (Outcome, error) {
			var cells []int64
			for _, v := range in[1:] {
				cells = append(cells, int64(v))
			}
			return o.Independence(slices.Collect(slices.Chunk(cells, int(in[0]))))
		},
		"anova": func(o Options, in []float64) (Outcome, error) {
			var groups []Sample
			for g := range slices.Chunk(in, 3) {
				groups = append(groups, Sample{N: int64(g[0]), Mean: g[1], SD: g[2]})
			}
			return o.ANOVA(groups...)
		},
	}
	var reference map[string][]struct {
		In, P []float64
		LogBF []float64 `json:"log_bf"`
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/reference.json")), &reference); err != nil || len(reference) != len(tests) {
		t.Fatal(len(reference), err)
	}
	for name, cases := range reference {
		for _, c := range cases {
			for i, alternative := range alternatives {
				what := fmt.Sprint(name, c.In, " ", alternative)
				got, err := tests[name](Options{Alternative: alternative}, c.In)
				if err != nil {
					t.Fatal(what, err)
				}
				near(t, what+": p", got.PValue, c.P[i], 1e-9*c.P[i])
				near(t, what+": ln BF", got.LogBF, c.LogBF[i], 1e-7)
			}
		}
	}
}

func sides(test func(Options) (Outcome, error)) (both, less, greater Outcome) {
	return must(test(Options{})), must(test(Options{Alternative: hypothesis.Less})), must(test(Options{Alternative: hypothesis.Greater}))
}

func logMean(a, b float64) float64 {
	return max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b))) - math.Ln2
}

// A seam of size e would put 10e into the sixth differences, which for these smooth curves are tiny.
func TestOneSidedFactorsAverageWithoutASeam(t *testing.T) {
	const step = 1.0 / 32
	for _, n := range []int64{3, 20, 1000, 1e6} {
		var curve []float64
		for x := -50.0; x <= 50; x += step {
			both, less, greater := sides(func(o Options) (Outcome, error) { return o.Mean(withT(x, n), 0) })
			near(t, fmt.Sprint("the mean factor at t = ", x, ", n = ", n), logMean(less.LogBF, greater.LogBF), both.LogBF, 1e-10)
			near(t, "the sum of one-sided p", less.PValue+greater.PValue, 1, 1e-12)
			curve = append(curve, greater.LogBF)
		}
		if !slices.IsSorted(curve) {
			t.Errorf("n = %d: the factor for greater does not rise with t", n)
		}
		for range 6 {
			for i := range len(curve) - 1 {
				curve[i] = curve[i+1] - curve[i]
			}
			curve = curve[:len(curve)-1]
		}
		near(t, fmt.Sprint("the greatest sixth difference at n = ", n), max(slices.Max(curve), -slices.Min(curve)), 0, 1e-7)
	}
}

// Far against the alternative the factor tends to a limit that has a closed form.
func TestFactorAgainstAHugeEffect(t *testing.T) {
	for _, n := range []int64{1e6, 1e9, 1e12} {
		for _, d := range []float64{0.4, 0.5, 0.6, 3} { // in standard deviations
			got := must(Options{Alternative: hypothesis.Less}.Mean(Sample{N: n, Mean: d, SD: 1}, 0))
			slope := float64(n) * d / math.Sqrt(1+d*d) // of the log likelihood at 0
			near(t, fmt.Sprint("ln BF at ", n, d), got.LogBF, math.Log(2/(math.Pi*hypothesis.DefaultScale)/slope), 1e-4)
		}
	}
}

func TestCountsOfEverySizeGetAnAnswer(t *testing.T) {
	other := func(c Count) Count { return Count{Events: c.Trials - c.Events, Trials: c.Trials} }
	var counts []Count
	for _, n := range []float64{1, 7, 1e3, 1e7, 4e11} {
		for _, k := range []float64{0, 1, n / 1000, n / 3, n/3 + math.Sqrt(n)/2, n} {
			counts = append(counts, count(k, n))
		}
	}
	for i, a := range counts {
		for _, b := range counts[i:] {
			both, less, greater := sides(func(o Options) (Outcome, error) { return o.Shares(a, b) })
			what := fmt.Sprint(a, b)
			tolerance := 1e-7 + 1e-12*math.Abs(both.LogBF)
			near(t, what+": the mean factor", logMean(less.LogBF, greater.LogBF), both.LogBF, tolerance)
			flipped := must(Options{Alternative: hypothesis.Less}.Shares(other(a), other(b)))
			near(t, what+": ln BF of the other event", flipped.LogBF, greater.LogBF, tolerance)
			near(t, what+": p of the other event", flipped.PValue, greater.PValue, 1e-6*greater.PValue)
			if !(both.Lower <= both.Estimate && both.Estimate <= both.Upper && -1-1e-15 <= both.Lower && both.Upper <= 1+1e-15) {
				t.Errorf("%s: %+v", what, both)
			}
		}
	}
}

func TestRatesAgainstClosedForms(t *testing.T) {
	// Identical groups are equally likely to be best, however many and however skewed.
	for _, c := range []Count{count(0, 1), count(0, 1e6), count(5, 5), count(30, 100), count(3e8, 1e9)} {
		for _, k := range []int{2, 7, 100} {
			for _, r := range must(Options{}.Rates(slices.Repeat([]Count{c}, k)...)) {
				near(t, fmt.Sprint("p_best among ", k, c), r.PBest, 1/float64(k), 1e-9)
			}
		}
	}
	// Against a rate known to be ¼, Beta(½, 3/2) is lower with probability 1/3 + √3/2π.
	rates := must(Options{}.Rates(count(0, 1), count(25e9, 1e11)))
	near(t, "p_best against a known rate", rates[1].PBest, 1.0/3+math.Sqrt(3)/(2*math.Pi), 1e-6)
	// With many trials the difference is normal, and E max(0, D) = σ/√2π.
	rates = must(Options{}.Rates(count(3e7, 1e8), count(3e7, 1e8)))
	want := math.Sqrt(2 * 0.21 / 1e8 / (2 * math.Pi))
	near(t, "the expected loss", rates[0].ExpectedLoss, want, 1e-5*want)
}

func TestWelchANOVAWithAConstantGroupIsTheLimit(t *testing.T) {
	a, b := Sample{N: 8, Mean: 2, SD: 1}, Sample{N: 5, Mean: 1, SD: 3}
	want := must(Options{}.ANOVA(a, Sample{N: 6, SD: 1e-6}, b))
	same(t, "F", must(Options{}.ANOVA(a, Sample{N: 6}, b)), want, 1e-9)
}

func TestDoubts(t *testing.T) {
	o, calm := Options{}, Sample{N: 500, SD: 1}
	for _, c := range []struct {
		got  Outcome
		want string
	}{
		{must(o.ANOVA(calm, calm, Sample{N: 10, Mean: 3, SD: 10})), "variances"},
		{must(o.ANOVA(calm, calm, Sample{N: 10, Mean: 3, SD: 1})), ""},
		{must(o.Independence([][]int64{{1, 20}, {3, 20}, {0, 20}})), "sparse"},
		{must(o.Independence([][]int64{{10, 20}, {30, 20}, {0, 20}})), ""},
		{must(o.Quantile(0.99, newDice(1).normals(100, 0, 1), 0)), "thin-tail"},
		{must(o.Quantile(0.99, newDice(1).normals(1000, 0, 1), 0)), ""},
	} {
		if c.got.Doubt.Code != c.want {
			t.Errorf("the doubt of %+v should be %q", c.got, c.want)
		}
	}
}

func TestSummariesThatNoDataHaveAreRefused(t *testing.T) {
	o, fine := Options{}, Sample{N: 5, Mean: 1, SD: 1}
	failure := func(_ any, err error) error { return err }
	for name, err := range map[string]error{
		"one value":      failure(o.Mean(Sample{N: 1, Mean: 1}, 0)),
		"no spread":      failure(o.Mean(Sample{N: 5, Mean: 1}, 0)),
		"a NaN":          failure(o.Means(fine, Sample{N: 5, Mean: math.NaN(), SD: 1})),
		"t overflows":    failure(o.Mean(fine, 1e300)),
		"one group":      failure(o.ANOVA(fine)),
		"r of 1":         failure(o.Correlation(1, 10)),
		"two pairs":      failure(o.Correlation(0.5, 2)),
		"excess events":  failure(o.Share(count(5, 4), 0.5)),
		"a null of 1":    failure(o.Share(count(3, 4), 1)),
		"no trials":      failure(o.Shares(count(0, 0), count(1, 2))),
		"ragged counts":  failure(o.Independence([][]int64{{1, 2}, {3}})),
		"no counts":      failure(o.Independence(nil)),
		"quantile 1":     failure(o.Quantile(1, []float64{1, 2}, 0)),
		"an empty group": failure(o.Quantiles(0.5, []float64{1}, nil)),
		"a bad level":    failure(Options{Level: 95}.Rates(count(1, 2))),
	} {
		if err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func BenchmarkTests(b *testing.B) {
	for name, test := range map[string]func(Options) (Outcome, error){
		"mean":        func(o Options) (Outcome, error) { return o.Mean(withT(2, 100), 0) },
		"correlation": func(o Options) (Outcome, error) { return o.Correlation(0.2, 100) },
		"share":       func(o Options) (Outcome, error) { return o.Share(count(5004000, 1e7), 0.5) },
		"shares":      func(o Options) (Outcome, error) { return o.Shares(count(150000, 5e6), count(151500, 5e6)) },
	} {
		for _, alternative := range []hypothesis.Alternative{hypothesis.TwoSided, hypothesis.Greater} {
			b.Run(name+"/"+string(alternative), func(b *testing.B) {
				for b.Loop() {
					must(test(Options{Alternative: alternative}))
				}
			})
		}
	}
}

// The values are sums over a fine grid of θ, ψ and s, in NumPy. At such counts the knots are furthest apart for the curvature.
func TestInterpolationKeepsTheDigitsOfTwoSharesFactor(t *testing.T) {
	for _, c := range [][5]float64{{39, 1e6, 43, 1e6, -0.23320497096}, {2545, 2575, 8307, 8438, 0.01504593767}, {90, 180, 100, 180, -0.12544658549}} {
		near(t, fmt.Sprint(c[:4]), must(Options{}.Shares(count(c[0], c[1]), count(c[2], c[3]))).LogBF, c[4], 3e-8)
	}
}
