package dist

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
)

func draws(d family.Distribution, n int, r *rand.Rand) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = d.Sample(r)
	}
	return x
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 4)) }

func fitted(t testing.TB, c Comparison, x []float64) *Fit {
	t.Helper()
	fit, err := c.FitValues(t.Context(), x)
	if err != nil {
		t.Fatal(err)
	}
	return fit
}

func within(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if got != want && !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func warned(f *Fit, code string) bool {
	return slices.ContainsFunc(f.Warnings, func(w occam.Warning) bool { return w.Code == code })
}

func TestAgainstBruteForce(t *testing.T) {
	var cases []struct {
		Family                   string
		Known                    family.Known
		Values                   []float64
		Index                    int
		Training, Evidence, Mean float64
	}
	text, err := os.ReadFile("testdata/reference.json")
	if err = cmp.Or(err, json.Unmarshal(text, &cases)); err != nil || len(cases) == 0 {
		t.Fatal("no reference values: ", err)
	}
	for _, c := range cases {
		fit := fitted(t, Comparison{Families: []string{c.Family}, Known: c.Known, Training: c.Training}, c.Values)
		within(t, c.Family+"'s evidence", fit.Models[0].Evidence.Log, c.Evidence, 1e-4)
		within(t, c.Family+"'s mean", fit.Parameters(0)[c.Index].Mean/c.Mean, 1, 1e-5)
	}
}

func TestPicksTheTrueFamilyAt300Rows(t *testing.T) {
	const tables = 400
	for name, truth := range map[string]struct {
		family.Distribution
		first float64
	}{
		"exponential": {family.Exponential{Rate: 2}, 2}, "gamma": {family.Gamma{Shape: 2.5, Rate: 1}, 2.5},
		"lognormal": {family.LogNormal{Mu: 1, Sigma: 0.7}, 1}, "normal": {family.Normal{Mu: 10, Sigma: 2.5}, 10},
	} {
		var right, covered, doubted float64
		for r, i := seeded(), 0; i < tables; i++ {
			fit := fitted(t, Comparison{Families: []string{"exponential", "gamma", "lognormal", "normal"}}, draws(truth, 300, r))
			if fit.Models[0].Name == name {
				right++
			}
			if m := fit.Posterior(name).Parameters[0]; m.Quantile(0.025) < truth.first && truth.first < m.Quantile(0.975) {
				covered++
			}
			if fit.fitsBadly {
				doubted++
			}
		}
		t.Logf("%s: right %v, covered %v and doubted %v times of %d", name, right, covered, doubted, tables)
		if right < 0.95*tables || math.Abs(covered/tables-0.95) > 0.035 || doubted > 0.01*tables {
			t.Fail()
		}
	}
}

func TestUnitsAndOrderDoNotMatter(t *testing.T) {
	x := draws(family.Gamma{Shape: 4, Rate: 0.1}, 60, seeded())
	want := fitted(t, Comparison{}, x)
	for _, unit := range []float64{1e-9, 1e9, 1e-100} {
		var families []string
		for _, m := range want.Models {
			families = append(families, m.Name)
		}
		scaled := make([]float64, len(x))
		for i := range x {
			scaled[len(x)-1-i] = x[i] * unit
		}
		for i, m := range fitted(t, Comparison{Families: families}, scaled).Models {
			within(t, fmt.Sprint(m.Name, " in units of ", unit), m.Evidence.Log+57*math.Log(unit), want.Models[i].Evidence.Log, 1e-6)
		}
	}
}

func TestMergingSavedFitsEqualsFittingTheWhole(t *testing.T) {
	for _, d := range []family.Distribution{family.Weibull{Shape: 2, Scale: 5}, family.NegativeBinomial{R: 2, P: 0.3}} {
		x := draws(d, 9000, seeded())
		var parts []occam.Model
		for _, piece := range [][]float64{x[:40], x[40:3000], x[3000:]} {
			data, _ := json.Marshal(fitted(t, Comparison{}, piece))
			part, err := Decode(data)
			if err != nil {
				t.Fatal(err)
			}
			parts = append(parts, part)
		}
		merged, err := parts[0].(occam.Merger).Merge(t.Context(), parts[1:]...)
		if err != nil {
			t.Fatal(err)
		}
		for i, want := range fitted(t, Comparison{}, x).Models {
			got := merged.(*Fit).Models[i]
			if within(t, want.Name, got.Evidence.Log, want.Evidence.Log, 1e-5); got.Evidence.Of != want.Evidence.Of {
				t.Errorf("the data are %v, want %v", got.Evidence.Of, want.Evidence.Of)
			}
		}
	}
}

func TestSavedFitGivesTheSameAnswerWithoutTheValues(t *testing.T) {
	salaries := draws(family.LogNormal{Mu: 11, Sigma: 0.4}, 300, seeded())
	for i := range salaries {
		salaries[i] = math.Round(salaries[i])
	}
	lumps := append(draws(family.Normal{Mu: 1e9, Sigma: 1}, 200, seeded()), draws(family.Normal{Mu: 1e9 + 20, Sigma: 2}, 200, seeded())...)
	for _, x := range [][]float64{salaries, lumps, draws(family.Weibull{Shape: 0.3, Scale: 5}, 5000, seeded())} {
		fit := fitted(t, Comparison{}, x)
		data, _ := json.Marshal(fit)
		model, err := Decode(data)
		if err != nil {
			t.Fatal(err)
		}
		opened := model.(*Fit)
		for i, want := range fit.Models {
			within(t, want.Name, opened.Models[i].Evidence.Log, want.Evidence.Log, 1e-5)
		}
		if !slices.Equal(opened.Warnings, fit.Warnings) {
			t.Errorf("the warnings are %v, want %v", opened.Warnings, fit.Warnings)
		}
		shown := slices.DeleteFunc(slices.Clone(x), func(v float64) bool {
			text, _ := json.Marshal(v)
			return !bytes.Contains(data, append(text, ',')) && !bytes.Contains(data, append(text, ']'))
		})
		if len(shown) > 12 { // the ends, and whole numbers that the blurred ones meet by chance
			t.Errorf("%d of %d values are in the file", len(shown), len(x))
		}
	}
}

func TestThreadsDoNotMatter(t *testing.T) {
	x := draws(family.LogNormal{Sigma: 1}, 300_000, seeded())
	var first []byte
	for _, threads := range []int{1, 2, 8} {
		fit, err := Comparison{}.FitValues(occam.WithThreads(t.Context(), threads), x)
		if err != nil {
			t.Fatal(err)
		}
		saved, _ := json.Marshal(fit)
		if len(saved) > 1<<20 {
			t.Errorf("the statistics take %d bytes", len(saved))
		}
		if saved = fmt.Append(saved, fit.Result(0)); first == nil {
			first = saved
		} else if !bytes.Equal(saved, first) {
			t.Errorf("%d threads give other bytes", threads)
		}
	}
}

func TestScoreIsThePredictive(t *testing.T) {
	r := seeded()
	for _, d := range []family.Distribution{family.Gamma{Shape: 0.7, Rate: 3}, family.Beta{A: 3, B: 0.8}, family.Normal{Mu: -1e9, Sigma: 2},
		family.Poisson{Rate: 2}, family.Rounded{Of: family.LogNormal{Mu: 9, Sigma: 0.5}}} {
		fit := fitted(t, Comparison{}, draws(d, 200, r))
		for _, x := range append(draws(d, 30, r), 0, -1, 1, 3*d.Quantile(0.999)) {
			want, got := exactly(fit.Predictive(), x, fit.whole()), fit.Predict(x)
			within(t, fmt.Sprint("the log density at ", x), got.LogDensity, want[density], 1e-6*max(1, math.Abs(got.LogDensity)))
			tail := min(2*math.Exp(min(want[below], want[above])), 1)
			within(t, fmt.Sprint("the tail at ", x), got.Tail, tail, 1e-5*tail)
		}
	}
}

func TestPoorFitsAreCalledSo(t *testing.T) {
	r := seeded()
	groups := append(draws(family.Normal{Mu: 5, Sigma: 1}, 100, r), draws(family.Normal{Mu: 12, Sigma: 1}, 100, r)...)
	if fit := fitted(t, Comparison{}, groups); !warned(fit, "poor-fit") || !strings.HasPrefix(fit.Result(0).Answer, "None of") {
		t.Errorf("two groups: %v", fit.Warnings)
	}
	if fit := fitted(t, Comparison{}, append(draws(family.Normal{Sigma: 1}, 3000, r), -8)); !warned(fit, "outliers") || warned(fit, "poor-fit") {
		t.Errorf("one outlier: %v", fit.Warnings)
	}
	if fit := fitted(t, Comparison{Families: []string{"poisson"}}, draws(family.Geometric{P: 0.2}, 100, r)); !warned(fit, "poor-fit") {
		t.Errorf("overdispersed counts: %v", fit.Warnings)
	}
}

func TestAwkwardColumns(t *testing.T) {
	r := seeded()
	for name, d := range map[string]family.Distribution{
		"offset": family.Normal{Mu: 1e9, Sigma: 10}, "whole offset": family.Rounded{Of: family.Normal{Mu: 1e9, Sigma: 3}},
		"spike at 0": family.Gamma{Shape: 0.05, Rate: 1}, "huge counts": family.Poisson{Rate: 1e12}, "narrow counts": family.Poisson{Rate: 900},
		"vast range": family.LogNormal{Sigma: 8}, "near 1": family.Beta{A: 1e9, B: 2}, "sparse": family.NegativeBinomial{R: 0.4, P: 0.001},
	} {
		for _, rows := range []int{5, 100} {
			fit := fitted(t, Comparison{}, draws(d, rows, r))
			if warned(fit, "diverges") {
				t.Errorf("%s, %d rows: %v", name, rows, fit.Warnings)
			}
			for _, row := range fit.Result(0).Tables[0].Rows {
				if factor, shown := row[len(row)-1].(float64); shown && !(-12 < factor && factor < 0) {
					t.Errorf("%s, %d rows: the Occam factor is %v", name, rows, row)
				}
			}
			for _, p := range fit.Parameters(0) {
				if !(p.Lower < p.Median && p.Median < p.Upper && p.Upper < math.Inf(1)) || math.IsNaN(p.Mean) {
					t.Errorf("%s, %d rows: %+v", name, rows, p)
				}
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	only := func(names ...string) []string { return names }
	for _, c := range []struct {
		Comparison
		values  []float64
		setting bool
		says    string
	}{
		{Comparison{Families: only("gama")}, nil, true, `"gamma"`},
		{Comparison{Families: only("binomial")}, nil, true, "--known n"},
		{Comparison{Families: only("dirichlet"), Known: family.Known{"k": 3}}, nil, true, "vectors"},
		{Comparison{Known: family.Known{"N": 30}}, nil, true, `"N"`},
		{Comparison{Known: family.Known{"sigma": -1}}, nil, true, "sigma is -1"},
		{Comparison{Training: -1}, nil, true, "--training"},
		{Comparison{Prior: "beta(1, 1)"}, nil, true, "--families"},
		{Comparison{Families: only("poisson"), Prior: "beta(1, 1)"}, nil, true, "gamma(shape, rate)"},
		{Comparison{Families: only("poisson"), Prior: "gamma(0, 1)"}, nil, true, "positive"},
		{Comparison{Families: only("normal"), Prior: "gamma(1, 1)"}, nil, true, "normal"},
		{Comparison{Families: only("hypergeometric"), Known: family.Known{"N": 1e9, "n": 9}}, []float64{1, 2, 3, 4}, true, "binomial"},
		{Comparison{}, []float64{math.NaN()}, false, "no values"},
		{Comparison{}, []float64{1, 2, 3}, false, "--training"},
		{Comparison{}, []float64{1, 2, 3, 1e200}, false, "units"},
		{Comparison{}, []float64{1e-200, 2e-200, 3e-200, 5e-200}, false, "units"},
		{Comparison{Families: only("poisson", "gamma")}, []float64{4, 4, 4, 4}, false, "gamma"},
		{Comparison{Families: only("exponential")}, []float64{0, 0, 0, 0}, false, "improper"},
		{Comparison{Families: only("normal"), Known: family.Known{"mu": 2.5}}, []float64{2.5, 2.5, 2.5, 2.5}, false, "improper"},
		{Comparison{Families: only("lognormal")}, []float64{0, 1, 2, 3}, false, "0 is outside"},
		{Comparison{Families: only("normal")}, []float64{0, 1, 1, 0, 1}, false, "improper"},
	} {
		_, err := c.FitValues(t.Context(), c.values)
		if _, setting := errors.AsType[*occam.SettingError](err); err == nil || setting != c.setting || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestSampleIsUniformAcrossMergesAndWeightedByDecay(t *testing.T) {
	var all, other sample
	all.offer(slices.Repeat([]float64{1}, 60_000), 1, 1)
	all.decay(0.5)
	for stream := range uint64(90) {
		other.offer(slices.Repeat([]float64{2}, 1000), 1, 2+stream)
	}
	all.merge(other)
	values := all.sorted()
	within(t, "the size", float64(len(values)), sampleSize, 0)
	within(t, "the share of the first", float64(slices.Index(values, 2))/sampleSize, 0.25, 0.03)
}

func FuzzDecode(f *testing.F) {
	for _, x := range [][]float64{{1, 2, 2, 5, 9}, {0.1, 0.25, 0.7, 0.3}} {
		data, _ := json.Marshal(fitted(f, Comparison{}, x))
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if model, err := Decode(data); err == nil {
			model.Result(0)
			model.(*Fit).Predict(2)
		}
	})
}

func BenchmarkFit(b *testing.B) {
	exponential := Comparison{Families: []string{"normal", "lognormal", "exponential", "gamma", "inverse-gaussian"}}
	for name, c := range map[string]struct {
		Comparison
		family.Distribution
	}{"exponential families": {exponential, family.Gamma{Shape: 3, Rate: 1}}, "all": {Comparison{}, family.Gamma{Shape: 3, Rate: 1}},
		"whole": {Comparison{}, family.NegativeBinomial{R: 30, P: 0.2}}} {
		x := draws(c.Distribution, 1_000_000, seeded())
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				fitted(b, c.Comparison, x).Result(0)
			}
		})
	}
}
