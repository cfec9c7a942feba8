package regress

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
)

func (s simulated) with(name string, value func(row int) float64) simulated {
	values := make([]float64, len(s.y))
	for row := range values {
		values[row] = value(row)
	}
	s.columns = append(slices.DeleteFunc(slices.Clone(s.columns), func(c table.Column) bool { return c.Name == name }), table.NumberColumn(name, values))
	return s
}

func codes(warnings []occam.Warning) (codes []string) {
	for _, warning := range warnings {
		codes = append(codes, warning.Code)
	}
	return codes
}

func TestAwkwardTablesGetAnAnswerOrAReason(t *testing.T) {
	data, gap := simulate(1, 300, 3), func(row int) float64 { return []float64{math.NaN(), 1}[row%2] }
	x := data.terms[0][0]
	noise := simulate(2, 300, 0).y
	for name, c := range map[string]struct {
		data simulated
		want string // the warnings' codes, or part of the error
	}{
		"clean":              {data, "[]"},
		"no features":        {simulate(1, 10, 0), "[]"},
		"three rows":         {simulate(1, 3, 1), "[]"},
		"two rows":           {simulate(1, 2, 1), "too few"},
		"constant target":    {data.with("y", func(int) float64 { return 0.1 }), `"y" is constant`},
		"two-valued target":  {data.with("y", func(row int) float64 { return float64(row % 2) }), "[]"},
		"constant column":    {data.with("z", func(int) float64 { return 7 }), "[constant]"},
		"rounding only":      {data.with("z", func(row int) float64 { return []float64{0.3, math.Nextafter(0.3, 1)}[row%2] }), "[constant]"},
		"empty column":       {data.with("z", func(int) float64 { return math.NaN() }), "[empty]"},
		"constant with gaps": {data.with("z", gap), "[constant]"},
		"gaps":               {data.with("z", func(row int) float64 { return gap(row) * float64(row) }), "[rows-skipped]"},
		"no complete row":    {data.with("u", gap).with("v", func(row int) float64 { return gap(row + 1) }), `"u" in 150`},
		"huge":               {data.with("z", func(row int) float64 { return 1e200 * noise[row] }), `"z" are too large`},
		"tiny":               {data.with("z", func(row int) float64 { return 1e-200 * noise[row] }), `"z" are too large or too small`},
		"exact":              {data.with("y", func(row int) float64 { return 2 * x[row] }), "[exact-fit]"},
		"curved":             {data.with("y", func(row int) float64 { return x[row]*x[row] + 2*noise[row] }), "[curvature]"},
		"fanning":            {data.with("y", func(row int) float64 { return 3*x[row] + (5+x[row])*noise[row] }), "[uneven-noise]"},
		"outlier":            {data.with("y", func(row int) float64 { return x[row] + noise[row] + 40*float64(row/299) }), "[outliers]"},
	} {
		for _, l := range []Linear{{}, {Prior: G, Search: MCMC}, {Prior: Ridge}, {Prior: ARD}} {
			l.Target = "y"
			fit, err := l.Fit(t.Context(), c.data.table())
			got := fmt.Sprint(err)
			if err == nil {
				got = fmt.Sprint(codes(fit.Warnings))
				if result := restored(fit).Result(0); strings.Contains(fmt.Sprint(result, fit.Result(0).Plots), "NaN") {
					t.Errorf("%s, %s: NaN in %v", name, l.Prior, result)
				}
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("%s, %s: got %s, want %s", name, l.Prior, got, c.want)
			}
		}
	}
}

func TestGoodFitsAreRarelyCalledBad(t *testing.T) {
	var alarms int
	for seed := range uint64(400) {
		alarms += len(must(Linear{Target: "y"}.Fit(t.Context(), simulate(seed, 20+int(seed), 4).table())).Warnings)
	}
	if alarms > 8 {
		t.Errorf("%d of 400 true models were called bad", alarms)
	}
}

func TestImpossibleRequestsAreExplained(t *testing.T) {
	data := simulate(1, 50, 40)
	twins := data.with("twin", func(row int) float64 { return data.terms[0][0][row] }).table()
	for want, l := range map[string]Linear{
		"--search exact can take":   {Target: "y", Search: Exact},
		"all of --keep":             {Target: "y", Keep: []string{"x0", "twin"}},
		"other terms determine it":  {Target: "y", Effects: []string{"x0"}},
		"linear combination":        {Formulas: []string{"y ~ x0 + twin"}},
		"row 1: log(x0-99) is NaN":  {Formulas: []string{"y ~ log(x0-99)"}},
		"the same model":            {Formulas: []string{"y ~ x0 + x1", "y ~ x1 + x0"}},
		"cannot also be a feature":  {Target: "y", Keep: []string{"Y"}},
		`but --formula explains x0`: {Target: "y", Formulas: []string{"x0 ~ x1"}},
	} {
		if _, err := l.Fit(t.Context(), twins); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	fit := must(Linear{Formulas: []string{"y ~ x0 + twin", "y ~ x0"}}.Fit(t.Context(), twins))
	if fit.Models[0].Name != "x0" || fit.Models[1].Probability != 0 || !slices.Contains(codes(restored(fit).Warnings), "impossible") {
		t.Errorf("one bad formula spoils %v", fit.Models)
	}
}

func TestTooManyLevelsAreRefused(t *testing.T) {
	_, err := Linear{Target: "y"}.Fit(t.Context(), must(table.New(
		must(table.NumberColumn("g", slices.Insert(floats.Span(make([]float64, 6000), 1, 6000), 0, 1)).As(table.Levels)),
		table.NumberColumn("y", simulate(1, 6001, 0).y))))
	if !strings.Contains(fmt.Sprint(err), `"g" has more than the limit of 5,000 levels`) {
		t.Error(err)
	}
}

func TestRowsThatCannotBePredictedAreCounted(t *testing.T) {
	fit := must(Linear{Target: "y"}.Fit(t.Context(), simulate(1, 30, 1, 2).table()))
	rows := must(table.FromRows(table.Row{"x0": 1, "g0": "L01"}, table.Row{"g0": "L01"}, table.Row{"x0": 1, "g0": "new"}, table.Row{"x0": 1e300, "g0": "L00"}))
	predicted, warnings, err := table.Predict(t.Context(), fit, rows, 0)
	if means := must(predicted.Column("mean")); err != nil || means.Missing(0) || !means.Missing(1) || !means.Missing(2) || !means.Missing(3) || len(warnings) != 3 {
		t.Error(means, warnings, err)
	}
}

func TestEverySearchStopsWithItsContext(t *testing.T) {
	data := simulate(1, 100, 22).table()
	for stage, l := range map[string]Linear{"scoring": {}, "averaging": {}, "sampling": {Search: MCMC}, "maximising": {Prior: ARD}} {
		ctx, cancel := context.WithCancel(t.Context())
		ctx = occam.WithProgress(ctx, func(p occam.Progress) {
			if strings.HasPrefix(p.Stage, stage) {
				cancel()
			}
		})
		l.Target = "y"
		if _, err := l.Fit(ctx, data); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", stage, err)
		}
		cancel()
	}
}

func FuzzDecode(f *testing.F) {
	data := simulate(1, 12, 4, 2)
	for _, l := range everyWay() {
		f.Add(must(json.Marshal(must(l.Fit(f.Context(), data.table())))))
	}
	f.Add(must(json.Marshal(must(Linear{Target: "y", Prior: Ridge}.Fit(f.Context(), simulate(3, 4, 9).table())))))
	f.Add(must(json.Marshal(must(Linear{Target: "g0"}.Fit(f.Context(), data.table())))))
	f.Add(must(json.Marshal(must(Linear{Target: "y", Family: QuasiPoisson}.Fit(f.Context(), data.as(Poisson, 1).table())))))
	f.Fuzz(func(t *testing.T, saved []byte) {
		model, err := Decode(saved)
		if err != nil {
			return
		}
		if model.Result(0).Answer == "" {
			t.Error("there is no answer")
		}
		_, _ = model.(*Fit).Predict(data.row(0)) // which must not panic
	})
}

// Any one number or list of a saved fit may be wrong, if the checksum was made to match.
func TestADamagedFitIsRefusedOrHarmless(t *testing.T) {
	data := simulate(1, 8, 2, 2)
	for _, c := range []struct {
		settings Linear
		data     simulated
	}{
		{Linear{Target: "y", Effects: []string{"x0"}, Top: 1}, data}, {Linear{Target: "g0", Prior: Jeffreys}, data},
		{Linear{Formulas: []string{"y ~ x0*g0", "y ~ x1"}, Prior: Ridge}, data}, {Linear{Target: "y", Family: QuasiPoisson}, simulate(1, 8, 1).as(QuasiPoisson, 1)},
	} {
		saved := string(must(json.Marshal(must(c.settings.Fit(t.Context(), c.data.table())))))
		for _, at := range regexp.MustCompile(`-?\d[\d.e+-]*|"[^"]*"[,\]}]|\[[^\[\]{}]*\]`).FindAllStringIndex(saved, -1) {
			for _, wrong := range []string{"0", "-1", "7", "1e308", "[]", "null", `"x",`} {
				if model, err := Decode([]byte(saved[:at[0]] + wrong + saved[at[1]:])); err == nil {
					_, _, _ = table.Predict(t.Context(), model.(*Fit), c.data.table(), 0) // which must not panic
					if model.Result(0).Answer == "" {
						t.Error("there is no answer")
					}
				}
			}
		}
	}
}
