package custom_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/occam/occam"
	"github.com/occam/occam/custom"
	"github.com/occam/occam/table"
)

const decay = "decay: y ~ normal(a*exp(-b*x) + c, s); a ~ uniform(0, 10); b ~ uniform(0, 2); c ~ uniform(-5, 5); s ~ uniform(0.01, 2.01)"

func tableOf(t testing.TB, x, y []float64) *table.Table {
	t.Helper()
	src, err := table.New(table.NumberColumn("x", x), table.NumberColumn("y", y))
	if err != nil {
		t.Fatal(err)
	}
	return src
}

func curve(n int, seed uint64, mean func(x float64) float64) (x, y []float64) {
	r := rand.New(rand.NewPCG(seed, 7))
	for range n {
		x = append(x, 10*r.Float64())
		y = append(y, mean(x[len(x)-1])+0.3*r.NormFloat64())
	}
	return x, y
}

func decaying(x float64) float64 { return 3*math.Exp(-0.4*x) + 1 }

func fit(t testing.TB, c custom.Comparison, x, y []float64) *custom.Fit {
	t.Helper()
	f, err := c.Fit(t.Context(), tableOf(t, x, y))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func models(texts ...string) custom.Comparison { return custom.Comparison{Models: texts} }

func agree(t *testing.T, got occam.Evidence, want, slack float64) {
	t.Helper()
	if !(math.Abs(got.Log-want) <= 4*got.Error+slack) {
		t.Errorf("%s by %s: got %v ± %v, want %v", got.Model, got.Method, got.Log, got.Error, want)
	}
}

func TestEquivalentModelsHaveOneEvidence(t *testing.T) {
	x, y := curve(30, 1, func(float64) float64 { return 1 })
	plain := custom.Comparison{Models: []string{"y ~ normal(m, 0.3); m ~ normal(0, 5)"}, Method: custom.Quadrature}
	want := fit(t, plain, x, y).Models[0].Evidence.Log
	for _, model := range fit(t, models("nested: y ~ normal(m, 0.3); m ~ normal(top, 3); top ~ normal(0, 4)",
		"named: Y ~ normal(mu, 3/10) # a comment; with a semicolon\n mu = 5*z\n z ~ normal(0,\n 1)",
		"logged: y ~ normal(log(m), 0.3); m ~ lognormal(0, 5)"), x, y).Models {
		agree(t, model.Evidence, want, 0)
	}
}

// A Poisson number of trials, each a success with a chance of 1/2, leaves a Poisson number of failures.
func TestWholeParameters(t *testing.T) {
	f := fit(t, models("y ~ binomial(0.5, n); n ~ poisson(8)"), []float64{0}, []float64{3})
	agree(t, f.Models[0].Evidence, math.Log(64.0/6)-4, 0)
	if n := f.Parameters("model 1", 0)[0]; math.Abs(n.Mean-7) > 0.1 || n.Median != 7 || n.Upper != 11 {
		t.Errorf("got %+v", n)
	}
}

// Tempering alone loses its way on these: a narrow frequency, and a prior 10¹² times wider than the posterior.
func TestHardPosteriorsAgreeWithLaplace(t *testing.T) {
	for text, mean := range map[string]func(float64) float64{
		"y ~ normal(a*sin(w*x), s); w ~ uniform(0, 20); a ~ exponential(1); s ~ exponential(1)": func(x float64) float64 { return math.Sin(3.7 * x) },
		"y ~ normal(a + b*x, s); a ~ normal(0, 1e10); b ~ cauchy(0, 10); s ~ lognormal(0, 3)":   func(x float64) float64 { return 1e9 + 2*x },
	} {
		x, y := curve(200, 2, mean)
		laplace := fit(t, custom.Comparison{Models: []string{text}, Method: custom.Laplace}, x, y)
		agree(t, fit(t, models(text), x, y).Models[0].Evidence, laplace.Models[0].Evidence.Log, 0.04)
	}
}

// The sum of two Cauchy variables is one, and half of this posterior is where the prior has a mass of 10⁻⁸.
func TestAModeFarOutInThePrior(t *testing.T) {
	f := fit(t, models("y ~ cauchy(m, 1); m ~ cauchy(1e4, 1)"), []float64{0}, []float64{0})
	agree(t, f.Models[0].Evidence, math.Log(2/math.Pi/(4+1e8)), 0)
}

func TestRowOrderAndThreadsDoNotMatter(t *testing.T) {
	x, y := curve(40, 3, decaying)
	var first string
	for _, threads := range []int{1, 2, 8} {
		f, err := models(decay).Fit(occam.WithThreads(t.Context(), threads), tableOf(t, x, y))
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(f.Result(0)); first == "" {
			first = got
		} else if got != first {
			t.Errorf("the result differs at %d threads", threads)
		}
		slices.Reverse(x)
		slices.Reverse(y)
	}
}

func TestOccamFactorIsEvidenceOverBestFit(t *testing.T) {
	f := fit(t, custom.Comparison{Models: []string{"y ~ normal(m, 1); m ~ normal(0, 2)"}, Method: custom.Laplace}, []float64{0}, []float64{3})
	if row := f.Result(0).Tables[0].Rows[0]; math.Abs(row[len(row)-1].(float64)-(-0.9-math.Log(5)/2)) > 1e-6 {
		t.Errorf("got %v", row)
	}
}

func codes(f *custom.Fit) (codes []string) {
	for _, w := range f.Warnings {
		codes = append(codes, w.Code)
	}
	return codes
}

func TestWarnings(t *testing.T) {
	x, y := curve(200, 4, decaying)
	y[5] = math.NaN()
	for code, texts := range map[string][]string{
		"rows-skipped":     {decay},
		"poor-fit":         {"y ~ normal(a + b*x, s); a ~ normal(0, 5); b ~ normal(0, 5); s ~ exponential(1)"},
		"ruled-out":        {decay, "y ~ beta(2, 2)"},
		"out-of-range":     {"y ~ normal(3*exp(-0.4*x) + 1, s); s ~ normal(0, 1)"},
		"unused-parameter": {"y ~ normal(3*exp(-0.4*x) + 1, 0.3); s ~ normal(0, 1)"},
		"prior-conflict":   {"y ~ normal(3*exp(-0.4*x) + c, 0.3); c ~ normal(0, 0.2)"},
	} {
		f := fit(t, custom.Comparison{Models: texts, Method: custom.Laplace}, x, y)
		if want := slices.Compact([]string{"rows-skipped", code}); !slices.Equal(codes(f), want) || f.Rows != 199 {
			t.Errorf("got %v on %d rows, want %v", f.Warnings, f.Rows, want)
		}
	}
}

func TestAFailedModelIsNamedAndSpoilsNoOther(t *testing.T) {
	x, y := curve(30, 1, decaying)
	f := fit(t, custom.Comparison{Models: []string{"never: y ~ normal(0, -s); s ~ exponential(1)", decay}}, x, y)
	if len(f.Models) != 1 || f.Models[0].Name != "decay" || !strings.Contains(f.Result(0).Answer, "leaves out never") {
		t.Errorf("got %v: %s", f.Models, f.Result(0).Answer)
	}
}

func TestSkewedNoiseIsCalledPoor(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	x, y := make([]float64, 80), make([]float64, 80)
	for i := range y {
		y[i] = r.ExpFloat64()
	}
	f := fit(t, custom.Comparison{Models: []string{"y ~ normal(m, s); m ~ normal(0, 5); s ~ exponential(1)"}, Method: custom.Laplace}, x, y)
	if !strings.Contains(fmt.Sprint(f.Warnings), "another shape") {
		t.Errorf("the warnings are %v", f.Warnings)
	}
}

func TestTrueModelsAreNotCalledPoor(t *testing.T) {
	for seed := range uint64(40) {
		x, y := curve(60, seed, decaying)
		if f := fit(t, custom.Comparison{Models: []string{decay}, Method: custom.Laplace}, x, y); slices.Contains(codes(f), "poor-fit") {
			t.Errorf("seed %d: %v", seed, f.Warnings)
		}
	}
}

func TestFaultsArePointedAt(t *testing.T) {
	src := tableOf(t, []float64{1, 2}, []float64{0.5, 3})
	for text, want := range map[string]string{
		"m: y ~ normal(a + slope*x, 3); a ~ normal(0, 1)": `model "m", character 19, in "y ~ normal(a + slope*x, 3)": "slope" is no column`,
		"m:\ny ~ normal(a, 1)\n  a ~ norml(0, 1)":         `line 3, character 7, in "a ~ norml(0, 1)": there is no family "norml"; did you mean "normal"`,
		"m: y ~ normal(a, 1); a ~ normal(0 1)":            `at character 35, "1)"`,
		"m: y ~ student(3, 1)":                            "student(df, loc, scale) takes 3 arguments, not 2",
		"m: y ~ normal(0, s); s ~ gamma(0, 0)":            `the prior of "s" is improper`,
		"m: y ~ normal(0, s); s ~ uniform(2, 1)":          "no such distribution as uniform(2, 1)",
		"m: y ~ normal(a, 1); a ~ normal(b, 1); b = 2*a":  `"a" depends on itself`,
		"m: y ~ normal(y, 1)":                             `"y" depends on itself`,
		"m: y ~ normal(a, 1); a ~ normal(x, 1)":           `cannot depend on the column "x"`,
		"m: y ~ normal(x, 1); x ~ normal(0, 1)":           `"x" is a column; give the parameter another name`,
		"m: y ~ normal(0, 1); y ~ normal(1, 1)":           "already has a statement",
		"m: z ~ normal(0, 1)":                             "no statement describes a column",
		"m: log(y) ~ normal(0, 1)":                        "use lognormal",
		"m: y ~ normal(tan(x), 1)":                        `no function "tan"`,
		"m:":                                              "no statements",
	} {
		_, err := models(text).Fit(t.Context(), src)
		if _, ok := errors.AsType[*occam.SettingError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
	for text, want := range map[string]string{
		"m: y ~ poisson(r); r ~ gamma(1, 1)":                                "whole numbers from 0 up, but y is 0.5 (row 1)",
		"m: y ~ uniform(0, w); w ~ uniform(1, 2)":                           "where y is 3 (row 2)",
		"m: y ~ normal(log(x - 1), s); s ~ gamma(1, 1)":                     "normal(-Inf, ",
		"m: y ~ normal(a + 2.5*x, s); a ~ normal(0, 5); s ~ exponential(1)": "fits the data exactly",
		"m: x ~ binomial(p, 1); p ~ beta(1, 1)":                             "from 0 to 1, but x is 2",
	} {
		if _, err := models(text).Fit(t.Context(), src); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

// Two rows on a known slope have an evidence that diverges, though only as ∫ds/s; a free slope makes it finite.
func TestAnExactFitFailsOnlyIfItsEvidenceIsInfinite(t *testing.T) {
	src := tableOf(t, []float64{1, 2}, []float64{0.5, 3})
	for seed := range uint64(4) {
		c := models("y ~ normal(a + 2.5*x, s); a ~ normal(0, 5); s ~ exponential(1)", "y ~ normal(a + b*x, s); a ~ normal(0, 5); b ~ normal(0, 5); s ~ exponential(1)")
		c.Seed = seed
		if f, err := c.Fit(t.Context(), src); err != nil || !slices.Equal(f.Failed, []string{"model 1"}) {
			t.Errorf("seed %d: got %+v, %v", seed, f, err)
		}
	}
}

func BenchmarkDecay(b *testing.B) {
	x, y := curve(200, 1, decaying)
	for b.Loop() {
		fit(b, models(decay), x, y).Result(0)
	}
}

func ExampleComparison_Fit() {
	tosses, err := table.New(table.NumberColumn("heads", []float64{17}))
	if err != nil {
		panic(err)
	}
	fit, err := custom.Comparison{Models: []string{
		"fair: heads ~ binomial(0.5, 20)",
		"bent: heads ~ binomial(p, 20); p ~ uniform(0, 1)",
	}}.Fit(context.Background(), tosses)
	if err != nil {
		panic(err)
	}
	best := fit.Models[0]
	fmt.Printf("%s: %.2f, with p near %.1f\n", best.Name, best.Probability, fit.Parameters(best.Name, 0.95)[0].Mean)
	// Output: bent: 0.98, with p near 0.8
}
