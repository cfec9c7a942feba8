package regress

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam/occam"
)

func TestOverdispersionGivesNoFalseCertainty(t *testing.T) {
	const tables = 100
	var naive, adjusted, covered, alarms float64
	for seed := range uint64(tables) {
		data := simulate(seed, 100, 2).as(QuasiPoisson, seed).with("noise", func(row int) float64 { return math.Sin(float64(row*row) + float64(seed)) })
		fit := must(Linear{Target: "y", Family: Poisson, Effects: []string{"noise"}}.Fit(t.Context(), data.table()))
		quasi := must(Linear{Target: "y", Family: QuasiPoisson}.Fit(t.Context(), data.table()))
		if !slices.Contains(codes(fit.PredictionWarnings()), "overdispersion") || !strings.Contains(fit.Result(0).Answer, "allowing for") {
			t.Fatal(fit.Result(0).Answer)
		}
		near(t, "the adjusted inclusion", fit.Terms[2].Adjusted, quasi.Terms[2].Inclusion, 1e-12)
		naive, adjusted = naive+math.Floor(fit.Terms[2].Inclusion/0.95), adjusted+math.Floor(fit.Terms[2].Adjusted/0.95)
		if e := fit.Effects(0)[0]; e.Lower < 0 && 0 < e.Upper {
			covered++
		}
		alarms += float64(len(must(Linear{Target: "y", Family: Poisson}.Fit(t.Context(), simulate(seed, 100, 2).as(Poisson, seed).table())).PredictionWarnings()))
	}
	if naive < 8 || adjusted > 2 || covered < 89 || alarms > 2 {
		t.Errorf("noise was all but certain %v times, and %v once adjusted; %v intervals covered; %v false alarms", naive, adjusted, covered, alarms)
	}
}

func TestDispersionIsSeenAmongTinyMeansAndManyColumns(t *testing.T) {
	for name, c := range map[string]struct {
		data simulated
		mean func(row int) float64
	}{
		"a steep decay":             {simulate(1, 100, 3).with("time", func(row int) float64 { return float64(row) }), func(row int) float64 { return 20 * math.Exp(-float64(row)/7) }},
		"columns for half the rows": {simulate(2, 24, 12), func(int) float64 { return 5 }},
		"as many columns as rows":   {simulate(3, 12, 12), func(int) float64 { return 5 }},
	} {
		source := rand.NewPCG(1, 1)
		data := c.data.with("y", func(row int) float64 { return 8 * distuv.Poisson{Lambda: c.mean(row), Src: source}.Rand() })
		fit := must(Linear{Target: "y", Family: Poisson}.Fit(t.Context(), data.table()))
		sure := slices.ContainsFunc(fit.Terms, func(term Term) bool { return term.Name != "time" && term.Adjusted > 0.95 })
		if got := fit.found.Dispersion; got < 3 || got > 20 || sure {
			t.Errorf("%s: the dispersion is %v for 8, and the terms %v", name, got, fit.Terms)
		}
	}
}

func TestEvidencesAtDifferentDispersionsDoNotCompare(t *testing.T) {
	data := simulate(1, 100, 2).as(QuasiPoisson, 1).table()
	a, b := must(Linear{Formulas: []string{"y ~ x0"}, Family: QuasiPoisson}.Fit(t.Context(), data)), must(Linear{Formulas: []string{"y ~ x1"}, Family: QuasiPoisson}.Fit(t.Context(), data))
	if _, err := occam.Compare(a.Models[0].Evidence, b.Models[0].Evidence); !errors.Is(err, occam.ErrIncomparable) {
		t.Error(err)
	}
}

func TestEffectsCoverWhenVarianceGrowsFasterThanTheMean(t *testing.T) {
	const tables = 200
	var covered float64
	for seed := range uint64(tables) {
		data, random := simulate(seed, 100, 1), rand.New(rand.NewPCG(seed, 1))
		data = data.with("y", func(row int) float64 {
			return distuv.Poisson{Lambda: math.Exp(1+data.terms[0][0][row]) * random.ExpFloat64(), Src: random}.Rand()
		})
		if e := must(Linear{Target: "y", Family: Poisson, Effects: []string{"x0"}}.Fit(t.Context(), data.table())).Effects(0)[0]; e.Lower < 1 && 1 < e.Upper {
			covered++
		}
	}
	if covered < 0.88*tables {
		t.Errorf("%v of %d intervals covered", covered, tables)
	}
}

func TestEffectsOfPoissonCountsArePlainUnlessAWarningSaysOtherwise(t *testing.T) {
	for seed := range uint64(60) {
		data := simulate(seed, 30, 2).as(Poisson, seed).table()
		fit := must(Linear{Target: "y", Family: Poisson, Effects: []string{"x0"}}.Fit(t.Context(), data))
		if fit.warnsOf(overdispersion) {
			continue
		}
		full := must(Linear{Target: "y", Family: Poisson, Prior: Jeffreys}.Fit(t.Context(), data))
		got, want := fit.Effects(0)[0], full.Coefficients(0)[1]
		near(t, "the interval's width", got.Upper-got.Lower, want.Upper-want.Lower, 1e-4)
	}
}
