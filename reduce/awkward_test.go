package reduce

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

func TestNoFactorCollapsesOntoAComputedColumn(t *testing.T) {
	fahrenheit := func(row []float64) float64 { return 32 - 1.8*row[2] }
	for name, c := range map[string]struct {
		x data
		f func([]float64) float64
	}{
		"copy in noise":  {simulate(1, 200, 6, 0, 2), fahrenheit},
		"total":          {simulate(2, 200, 8, 1, 1.5).changed(func(_, _ int, v float64) float64 { return v + 5 }), nil},
		"copy with gaps": {simulate(3, 200, 6, 1, 2).withGaps(0.05), fahrenheit},
		"copy, square":   {simulate(4, 30, 30, 1, 2), fahrenheit},
		"copy, wide":     {simulate(5, 20, 60, 1, 2), fahrenheit},
	} {
		if c.f == nil { // of parts that agree in sign, as the items of a scale do
			signs := c.x.fit(t, Analysis{}).Components[0].Loadings
			c.f = func(row []float64) float64 {
				return simd.Dot(row, mapped(signs, func(v float64) float64 { return math.Copysign(1, v) }))
			}
		}
		x := c.x.with("y", c.f)
		for range 2 {
			fit := x.fit(t, Analysis{})
			if !strings.Contains(warning(fit, "computed"), `out "y", as`) {
				t.Fatalf("%s: the warnings are %v", name, fit.Warnings)
			}
			agree(t, fit, c.x.fit(t, Analysis{}))
			slices.Reverse(x)
		}
	}
}

func TestEachOfSeveralRelationsCostsOneColumn(t *testing.T) {
	x := simulate(1, 200, 12, 1, 1).with("a", func(r []float64) float64 { return r[0] + r[1] }).
		with("b", func(r []float64) float64 { return r[12] + r[2] }).with("c", func(r []float64) float64 { return r[0] })
	if fit := x.fit(t, Analysis{}); len(fit.Columns) != 12 || warning(x.fit(t, Analysis{Features: fit.Columns}), "computed") != "" {
		t.Errorf("the columns are %v", fit.Columns)
	}
}

func TestAHeywoodCaseConvergesAndIsNamed(t *testing.T) {
	// With r₁₂r₁₃ > r₂₃, one factor would need a negative noise in the first column.
	x := simulate(1, 500, 3, 0, 1)
	x = x.changed(func(i, j int, v float64) float64 {
		if j > 0 {
			return v
		}
		return v + x[1].Values[i] + x[2].Values[i]
	})
	for _, x := range []data{x, x.withGaps(0.1)} {
		fit := x.fit(t, Analysis{K: 1})
		if !strings.Contains(warning(fit, "heywood"), `leave "x0" almost`) || fit.Uniqueness[0] <= 0 {
			t.Errorf("the uniqueness is %v, with %v", fit.Uniqueness, fit.Warnings)
		}
	}
}

func TestGapsLetNoCollapsedFitWin(t *testing.T) {
	for seed := range uint64(3) {
		if fit := simulate(seed, 20, 12, 0, 1).withGaps(0.4).fit(t, Analysis{}); len(fit.Components) > 1 {
			t.Errorf("seed %d: noise has %d factors", seed, len(fit.Components))
		}
	}
	// Two columns meet in two rows only, through which a line passes exactly.
	p := simulate(1, 40, 5, 1, 1).without(func(i, j int) bool { return i > 1 && j == i%2 }).problem(t, Analysis{})
	at := &solution{loadings: arbitrary(1, 5, 0), noise: []float64{leastNoise, leastNoise, 1, 1, 1}}
	if !p.collapsed(at) {
		t.Error("the collapse was not seen")
	}
	if slices.Reverse(at.noise); p.collapsed(at) {
		t.Error("columns that meet in every row count as collapsed")
	}
}

func TestColumnsWithoutNoiseGiveTheirRank(t *testing.T) {
	x := simulate(1, 60, 2, 0, 1)
	for j := range 7 {
		x = x.with(fmt.Sprint("y", j), func(r []float64) float64 { return math.Cos(float64(j+1))*r[0] + r[1] })
	}
	for model, code := range map[Model]string{Factor: "heywood", PCA: "exact"} {
		for _, x := range []data{x, x.withGaps(0.1)} {
			if fit := x.fit(t, Analysis{Model: model}); len(fit.Components) != 2 || warning(fit, code) == "" {
				t.Errorf("%s: k is %d, with %v", model, len(fit.Components), fit.Warnings)
			}
		}
	}
}

func TestAnUnfinishedFitIsNeverShownAsFinished(t *testing.T) {
	x := shapes["large"]
	p, fit := x.problem(t, Analysis{}), x.fit(t, Analysis{})
	stopped := 0
	for row, c := range fit.found.Candidates {
		if shown := fit.modelsTable().Rows[row]; shown[len(shown)-1] != c.Converged {
			t.Errorf("k=%d is shown as %v", c.K, shown)
		}
		if !c.Converged {
			stopped++
			near(t, "the probability of a stopped fit", fit.Models[row].Probability, 0, 1e-12)
			// Asked for, it is finished.
			asked := x.fit(t, Analysis{K: c.K}).found.Candidates
			if full := asked[slices.IndexFunc(asked, func(a candidate) bool { return a.K == c.K })]; !full.Converged || full.LogLikelihood < c.LogLikelihood {
				t.Errorf("%v became %v", c, full)
			}
		}
	}
	if stopped == 0 {
		t.Error("no fit was stopped")
	}
	r := must(p.rank(t.Context()))
	r.add(9, r.candidates[0].logEvidence()-1, 0, false)
	if warnings := fmt.Sprint(p.findings(r).Warnings); !strings.Contains(warnings, "k=9 did not converge") {
		t.Errorf("the warnings are %s", warnings)
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	x := shapes["tall"]
	times := func(c float64) data { return x.changed(func(_, _ int, v float64) float64 { return v * c }) }
	mixed := append(slices.Clip(x), table.LevelColumn("kind", make([]string, 120)), table.TimeColumn("day", slices.Repeat([]time.Time{time.Unix(9, 0)}, 120)))
	for _, c := range []struct {
		x    data
		a    Analysis
		want string
	}{
		{x.slice(0, 0), Analysis{}, "0 rows"}, {x.slice(0, 1), Analysis{}, "1 row"},
		{times(0), Analysis{}, "constant or empty"}, {times(math.NaN()), Analysis{}, "constant or empty"},
		{times(1e300), Analysis{}, "other units"}, {times(1e-300), Analysis{Model: PCA}, "other units"},
		{x, Analysis{K: 5}, "at most 4 factors"}, {x, Analysis{K: -1}, "--k"}, {x, Analysis{Model: "ica"}, "--model"},
		{x, Analysis{Model: PCA, Rotation: Varimax}, "--rotation"},
		{mixed, Analysis{Features: []string{"x0", "day"}}, `"day" holds times`}, {mixed[8:], Analysis{}, "no column of numbers"},
	} {
		if _, err := c.a.Fit(t.Context(), c.x.table()); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("the error is %v, want %q", err, c.want)
		}
	}
	if warning(mixed.fit(t, Analysis{}), "not-numbers") == "" {
		t.Error("columns were left out in silence")
	}
	if _, err := new(Stats).Fit(t.Context()); err == nil || new(Stats).Add(x.named(0)) == nil {
		t.Error("statistics without columns took rows or gave a fit")
	}
	stats := must(Analysis{}.Gather(t.Context(), x.table()))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := stats.Fit(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}

// Small, coarse, gappy and degenerate tables must all give a sound answer.
func TestAwkwardTablesGiveSoundAnswers(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 1))
		pick := func(choices ...float64) float64 { return choices[random.IntN(len(choices))] }
		n, d, k, spread := int(pick(2, 3, 5, 9, 20, 60)), int(pick(1, 2, 3, 4, 7, 12, 25)), int(pick(0, 1, 3)), pick(1, 3, 300)
		x, gaps, coarse, copied := simulate(seed, n, d, k, spread), pick(0, 0, 0.05, 0.4), pick(0, 0, 1), pick(0, 0, 1)
		if coarse > 0 {
			x = x.changed(func(_, _ int, v float64) float64 { return math.Copysign(1, v-1) })
		}
		if copied > 0 {
			x = x.with("copy", func(row []float64) float64 { return row[0] })
		}
		for _, model := range []Model{Factor, PCA} {
			name := fmt.Sprint(seed, " ", model, " ", n, d, k, spread, gaps, coarse, copied)
			fit, err := Analysis{Model: model}.Fit(t.Context(), x.withGaps(gaps).table())
			if err != nil {
				if !strings.Contains(err.Error(), "constant or empty") {
					t.Errorf("%s: %v", name, err)
				}
				continue
			}
			saved, err := json.Marshal(fit)
			if err == nil {
				_, err = Decode(saved)
			}
			if shown := fmt.Sprint(fit.Result(0)); err != nil || strings.Contains(shown, "NaN") || strings.Contains(shown, "Inf") {
				t.Errorf("%s: %v: %.300s", name, err, shown)
			}
		}
	}
}

// use does all that can be done with a model that decodes, none of which may panic.
func use(t *testing.T, saved []byte) {
	model, err := Decode(saved)
	if err != nil {
		return
	}
	fit := model.(*Fit)
	fit.Result(0)
	_, _ = fit.Predict(table.Row{"x0": 1, "x1": nil, "x2": 3, "x3": 4})
	_, _ = fit.Merge(t.Context(), fit)
}

func savedExamples(t testing.TB) [][]byte {
	x := simulate(1, 40, 4, 1, 1)
	return [][]byte{must(json.Marshal(x.fit(t, Analysis{Model: PCA}))), must(json.Marshal(x.fit(t, Analysis{}))),
		must(json.Marshal(x.without(func(i, j int) bool { return j == i%2 }).fit(t, Analysis{})))}
}

func TestADamagedFitIsRefusedOrHarmless(t *testing.T) {
	for _, saved := range savedExamples(t) {
		for _, at := range regexp.MustCompile(`-?[\d.]+(e-\d+)?|\[[^\[\]]*\]`).FindAllIndex(saved, -1) {
			for _, damage := range []string{"null", "0", "-1", "7", "1e308", "[1e308]"} {
				use(t, slices.Concat(saved[:at[0]], []byte(damage), saved[at[1]:]))
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, saved := range savedExamples(f) {
		f.Add(saved)
	}
	f.Fuzz(use)
}

func TestARankingThatGapsCutShortSaysSo(t *testing.T) {
	threeCellsEach := func(row, column int) bool { return (column+row)%10 >= 3 }
	if fit := simulate(1, 400, 10, 4, 1).without(threeCellsEach).fit(t, Analysis{Model: PCA}); len(fit.Components) != 2 || warning(fit, "few-cells") == "" {
		t.Errorf("k is %d, and the warnings are %v", len(fit.Components), fit.Warnings)
	}
	if fit := simulate(1, 400, 10, 2, 1).withGaps(0.3).fit(t, Analysis{Model: PCA}); warning(fit, "few-cells") != "" {
		t.Errorf("the warnings are %v", fit.Warnings)
	}
}

func TestStrayValuesAddNoFactor(t *testing.T) {
	clean := simulate(1, 400, 10, 2, 1.5)
	isStray := func(row, column int) bool { return row == 7 || row%50 == 0 && column == 3 }
	coded := clean.changed(func(row, column int, v float64) float64 {
		if isStray(row, column) {
			return -999
		}
		return v
	})
	got, want := coded.fit(t, Analysis{}), clean.without(isStray).fit(t, Analysis{})
	if len(got.Components) != 2 || !strings.Contains(warning(got, "strays"), "18 values") || coded[0].Values[7] != -999 {
		t.Error(got.answer(), got.Warnings)
	}
	near(t, "the evidence", got.Models[0].Evidence.Log, want.Models[0].Evidence.Log, 1e-9)
}

func TestAFarValueThatMayBeRealIsKept(t *testing.T) {
	x := simulate(1, 100, 4, 1, 1)
	x[2].Values[7] = 400
	var want float64
	for _, column := range x {
		var sum, squares float64
		for _, v := range column.Values {
			sum, squares = sum+v, squares+v*v
		}
		want += (squares - sum*sum/100) / 99
	}
	fit := x.fit(t, Analysis{Model: PCA})
	near(t, "the total variance", fit.Components[0].Variance/fit.Components[0].Share, want, 1e-9)
	if !strings.Contains(warning(fit, "far-values"), `400 in "x2"`) {
		t.Error(fit.Warnings)
	}
}

func TestARivalThatIsRuledOutIsGivenALowerBound(t *testing.T) {
	x := simulate(1, 3000, 40, 3, 1).withGaps(0.03)
	for _, model := range []Model{Factor, PCA} {
		candidates := x.fit(t, Analysis{Model: model}).found.Candidates
		two := func(c candidate) bool { return c.K == 2 }
		finished := x.fit(t, Analysis{Model: model, K: 2}).found.Candidates
		bound, full := candidates[slices.IndexFunc(candidates, two)], finished[slices.IndexFunc(finished, two)]
		if candidates[0].K != 3 || bound.Converged || !full.Converged || bound.LogLikelihood > full.LogLikelihood {
			t.Errorf("%s: %v, and when finished %v", model, candidates, full)
		}
	}
}

func TestSaysWhenAComponentIsOneColumn(t *testing.T) {
	x := simulate(1, 300, 8, 0, 1)
	wider := x.changed(func(_, column int, v float64) float64 { return v * float64(1+column/7) })
	if fit := wider.fit(t, Analysis{Model: PCA}); !strings.Contains(warning(fit, "one-column"), "x7") {
		t.Error(fit.answer(), fit.Warnings)
	}
	if answer := x.slice(0, 40).fit(t, Analysis{}).answer(); !strings.Contains(answer, "so few rows") {
		t.Error(answer)
	}
}
