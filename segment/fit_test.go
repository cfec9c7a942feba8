package segment

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
)

// everyKind runs a test on mixtures and groups, linear and logistic.
func everyKind(t *testing.T, rows int, test func(t *testing.T, w *world, m Multimodel)) {
	lines, coins := newWorld(1, 2), newWorld(1, 2)
	for name, w := range map[string]*world{
		"linear experts":   twoLines(1, rows),
		"logistic experts": twoCoins(1, rows),
		"linear groups":    lines.manyGroups(rows/10, 10, lines.line(0, 1, 1), lines.line(3, -1, 0.5)),
		"logistic groups":  coins.manyGroups(rows/50, 50, coins.coin(0, 2), coins.coin(0, -2)),
	} {
		var m Multimodel
		if w.groups == nil {
			m.MaxK = 2
		}
		t.Run(name, func(t *testing.T) { test(t, w, w.settings(m)) })
	}
}

func predicted(t *testing.T, fit *Fit, src table.Source, name string) []float64 {
	t.Helper()
	rows, _, err := table.Predict(t.Context(), fit, src, 0.9)
	return must(must(rows, err)(t).Column(name))(t).Values
}

func TestThreadsDoNotMatter(t *testing.T) {
	everyKind(t, 9000, func(t *testing.T, w *world, m Multimodel) {
		saved := func(threads int) []byte {
			return must(json.Marshal(must(m.Fit(occam.WithThreads(t.Context(), threads), w.table(t)))(t)))(t)
		}
		if !bytes.Equal(saved(1), saved(5)) {
			t.Error("the fits differ")
		}
	})
}

func TestUnitsAndOrderDoNotMatter(t *testing.T) {
	everyKind(t, 500, func(t *testing.T, w *world, m Multimodel) {
		plain, unit := w.fit(t, m), 1.0
		if plain.Family == Gaussian {
			unit = 1e-9
		}
		for i := range w.y {
			w.x[0][i], w.x[1][i], w.y[i] = w.x[1][i]*1e12, w.x[0][i]+1e9, w.y[i]*unit
		}
		slices.Reverse(w.groups)
		for _, column := range append(w.x, w.y) {
			slices.Reverse(column)
		}
		other := w.fit(t, m)
		wantSegments(t, other, len(plain.Segments))
		for i, s := range plain.Segments {
			slope := plain.Coefficients(0)[3*i+1]
			near(t, "the rows", other.Segments[i].Rows, s.Rows, 0.5)
			near(t, "the slope", other.Coefficients(0)[3*i+2].Mean/unit, slope.Mean, 0.05*slope.SD)
		}
		for i, model := range plain.Models {
			near(t, "the evidence", other.Models[i].Evidence.Log+500*math.Log(unit), model.Evidence.Log, 0.05)
		}
	})
}

func TestPredictionsAreCalibrated(t *testing.T) {
	everyKind(t, 4000, func(t *testing.T, w *world, m Multimodel) {
		fit, rows := w.fit(t, m), w.table(t)
		if fit.Family == Logistic {
			var got, want float64
			for i, p := range predicted(t, fit, rows, "p_1") {
				got, want = got+indicator(p > 0.7)*w.y[i], want+indicator(p > 0.7)*p
			}
			near(t, "the events where they are likely", got/want, 1, 0.03)
			return
		}
		var below, above, squares float64
		lower, upper, mean, sd := predicted(t, fit, rows, "lower"), predicted(t, fit, rows, "upper"), predicted(t, fit, rows, "mean"), predicted(t, fit, rows, "sd")
		for i, y := range w.y {
			below, above, squares = below+indicator(y < lower[i]), above+indicator(y > upper[i]), squares+math.Pow((y-mean[i])/sd[i], 2)
		}
		near(t, "the share below", below/4000, 0.05, 0.01)
		near(t, "the share above", above/4000, 0.05, 0.01)
		near(t, "the mean squared z", squares/4000, 1, 0.08)
	})
}

func TestIntervalsOfExpertsCover(t *testing.T) {
	var covered, all float64
	for seed := range 60 {
		fit := twoLines(seed, 200).fit(t, Multimodel{MinK: 2, MaxK: 2})
		c := fit.Coefficients(0.9)
		truth := []float64{-1, 2, 0, 2, -1, 0}
		if c[1].Mean < 0 {
			truth = append(truth[3:], truth[:3]...)
		}
		for i, c := range c {
			covered, all = covered+indicator(c.Lower < truth[i] && truth[i] < c.Upper), all+1
		}
	}
	near(t, "the coverage", covered/all, 0.9, 0.045)
}

func TestASavedFitSaysAndPredictsTheSame(t *testing.T) {
	everyKind(t, 400, func(t *testing.T, w *world, m Multimodel) {
		fit := w.fit(t, m)
		restored := must(Decode(must(json.Marshal(fit))(t)))(t).(*Fit)
		before, after := fit.Result(0), restored.Result(0)
		if before.Answer != after.Answer || fmt.Sprint(before.Tables) != fmt.Sprint(after.Tables) {
			t.Errorf("%v became %v", before, after)
		}
		if name := fit.Outputs()[2].Name; !reflect.DeepEqual(predicted(t, fit, w.table(t), name), predicted(t, restored, w.table(t), name)) {
			t.Error("the predictions differ")
		}
	})
}

// Each value of a saved fit is replaced in turn. The file is then refused, or can be shown and used.
func TestADamagedFileNeverPanics(t *testing.T) {
	everyKind(t, 100, func(t *testing.T, w *world, m Multimodel) {
		var file any
		if err := json.Unmarshal(must(json.Marshal(w.fit(t, m)))(t), &file); err != nil {
			t.Fatal(err)
		}
		rows := newWorld(1, 2).add(2, "1", w.line(0, 1, 1)).table(t)
		var damage func(value any, set func(any))
		damage = func(value any, set func(any)) {
			for _, bad := range []any{nil, 0, -1, 7, 1e300, []any{}, ""} {
				set(bad)
				if model, err := Decode(must(json.Marshal(file))(t)); err == nil {
					model.Result(0)
					_, _, _ = table.Predict(t.Context(), model.(*Fit), rows, 0.9)
				}
			}
			switch set(value); value := value.(type) {
			case map[string]any:
				for key, inner := range value {
					damage(inner, func(v any) { value[key] = v })
				}
			case []any:
				if len(value) > 0 {
					damage(value[0], func(v any) { value[0] = v })
				}
			}
		}
		damage(file, func(any) {})
	})
}

func TestAwkwardTablesGiveAnAnswerOrSayWhyNot(t *testing.T) {
	column := func(n int, value func(i int) float64) []float64 {
		values := make([]float64, n)
		for i := range values {
			values[i] = value(i)
		}
		return values
	}
	for _, c := range []struct {
		name          string
		rows, columns int
		spoil         func(w *world) []table.Column
		want          string // in the error, or "" for two segments
	}{
		{"no rows", 0, 1, nil, "row"},
		{"one row", 1, 1, nil, "row"},
		{"more columns than rows", 10, 20, nil, "--features"},
		{"a constant target", 100, 1, func(w *world) []table.Column { clear(w.y); return nil }, "constant"},
		{"constant, repeated and empty columns", 100, 1, func(w *world) []table.Column {
			w.x = append(w.x, make([]float64, 100), w.x[0], column(100, func(int) float64 { return math.NaN() }))
			return nil
		}, ""},
		{"dates", 100, 1, func(w *world) []table.Column {
			days := make([]time.Time, 100)
			for i := range days {
				days[i] = time.Date(2020, 1, 1+w.IntN(300), 0, 0, 0, 0, time.UTC)
			}
			return []table.Column{table.TimeColumn("day", days)}
		}, ""},
		{"many levels", 2000, 1, func(*world) []table.Column {
			labels := make([]string, 2000)
			for i := range labels {
				labels[i] = fmt.Sprint("town", i%400)
			}
			return []table.Column{table.LevelColumn("town", labels)}
		}, `"town" has 400 levels`},
		{"1e300", 100, 1, func(w *world) []table.Column { w.x[0][3] = 1e300; return nil }, `"x0"`},
		{"1e-300", 100, 1, func(w *world) []table.Column {
			w.x[0] = column(100, func(i int) float64 { return 1e-300 * w.x[0][i] })
			return nil
		}, `"x0"`},
	} {
		for _, groups := range [][2]string{{}, {"a", "b"}} {
			w := newWorld(1, c.columns)
			w.add(c.rows/2, groups[0], w.line(0, 1, 0.3)).add(c.rows-c.rows/2, groups[1], w.line(3, -1, 0.3))
			var more []table.Column
			if c.spoil != nil {
				more = c.spoil(w)
			}
			fit, err := w.settings(Multimodel{}).Fit(t.Context(), w.table(t, more...))
			if c.want != "" && !strings.Contains(fmt.Sprint(err), c.want) || c.want == "" && (err != nil || len(fit.Segments) != 2 || strings.Contains(fmt.Sprint(fit.Result(0)), "NaN")) {
				t.Errorf("%s, groups %q: %v", c.name, groups, err)
			}
		}
	}
}

func TestBadSettingsNameTheirFlag(t *testing.T) {
	for flag, m := range map[string]Multimodel{"--target": {}, "--by": {Target: "y", By: "g", MaxK: 3}, "--k": {Target: "y", MinK: 3, MaxK: 2},
		"--gate": {Target: "y", Gate: "tree"}, "--alpha": {Target: "y", Alpha: 2}} {
		if err, ok := errors.AsType[*occam.SettingError](m.Check()); !ok || !strings.Contains(err.Error(), flag) {
			t.Errorf("%s: %v", flag, m.Check())
		}
	}
}

func TestFitStopsWhenCancelled(t *testing.T) {
	everyKind(t, 400, func(t *testing.T, w *world, m Multimodel) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		ctx = occam.WithProgress(ctx, func(p occam.Progress) {
			if strings.Contains(p.Stage, "expert") || strings.Contains(p.Stage, "groups") {
				cancel()
			}
		})
		if _, err := m.Fit(ctx, w.table(t)); !errors.Is(err, context.Canceled) {
			t.Errorf("the error is %v", err)
		}
	})
}

func TestRulesReadAsRanges(t *testing.T) {
	w := newWorld(1, 1)
	fit := w.add(600, "", func(x []float64) float64 { return 3*max(0, math.Abs(x[0])-0.5) + 0.05*w.NormFloat64() }).fit(t, Multimodel{MaxK: 3})
	if wantSegments(t, fit, 3); !strings.Contains(fit.Segments[0].Who, " < x0 < ") {
		t.Error(fit.answer())
	}
}
