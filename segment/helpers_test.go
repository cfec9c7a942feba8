package segment

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/stray"
	"github.com/occam/occam/table"
)

// A world is simulated rows: normal features x0, x1…, the target y and, if it has them, the groups g.
type world struct {
	*rand.Rand
	x      [][]float64 // by column
	y      []float64
	groups []string
}

func newWorld(seed, columns int) *world {
	return &world{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), x: make([][]float64, columns)}
}

// add draws so many rows, with the target that law gives them.
func (w *world) add(rows int, group string, law func(x []float64) float64) *world {
	x := make([]float64, len(w.x))
	for range rows {
		for j := range x {
			x[j] = w.NormFloat64()
			w.x[j] = append(w.x[j], x[j])
		}
		if w.y = append(w.y, law(x)); group != "" {
			w.groups = append(w.groups, group)
		}
	}
	return w
}

// line is a law in the first feature, with normal noise.
func (w *world) line(level, slope, sd float64) func([]float64) float64 {
	return func(x []float64) float64 { return level + slope*x[0] + sd*w.NormFloat64() }
}

// coin is a logistic law in the first feature.
func (w *world) coin(level, slope float64) func([]float64) float64 {
	return func(x []float64) float64 { return indicator(w.Float64() < 1/(1+math.Exp(-level-slope*x[0]))) }
}

// gated follows the second law with log odds of steepness times the last feature, and else the first.
func (w *world) gated(steepness float64, first, second func([]float64) float64) func([]float64) float64 {
	return func(x []float64) float64 {
		if w.coin(0, steepness)(x[len(x)-1:]) == 1 {
			return second(x)
		}
		return first(x)
	}
}

func twoLines(seed, rows int) *world {
	w := newWorld(seed, 2)
	return w.add(rows, "", w.gated(2, w.line(-1, 2, 0.5), w.line(2, -1, 1)))
}

func twoCoins(seed, rows int) *world {
	w := newWorld(seed, 2)
	return w.add(rows, "", w.gated(4, w.coin(0, 3), w.coin(0, -3)))
}

func (w *world) table(t testing.TB, more ...table.Column) *table.Table {
	t.Helper()
	columns := []table.Column{table.NumberColumn("y", w.y)}
	for j, x := range w.x {
		columns = append(columns, table.NumberColumn(fmt.Sprint("x", j), x))
	}
	if w.groups != nil {
		columns = append(columns, table.LevelColumn("g", w.groups))
	}
	return must(table.New(append(columns, more...)...))(t)
}

func (w *world) settings(m Multimodel) Multimodel {
	if m.Target = "y"; w.groups != nil {
		m.By = "g"
	}
	return m
}

func (w *world) fit(t testing.TB, m Multimodel) *Fit {
	t.Helper()
	return must(w.settings(m).Fit(t.Context(), w.table(t)))(t)
}

// load returns the rows as a mixture sees them.
func (w *world) load(t testing.TB, m Multimodel) *data {
	t.Helper()
	p := must(must(w.settings(m).withDefaults())(t).survey(t.Context(), &stray.Source{Source: w.table(t)}))(t)
	d, _, _, err := p.load(t.Context(), w.table(t))
	return must(d, err)(t)
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v within %v", what, got, want, tolerance)
	}
}

func warns(warnings []occam.Warning, code string) bool {
	return slices.ContainsFunc(warnings, func(w occam.Warning) bool { return w.Code == code })
}

func wantSegments(t testing.TB, fit *Fit, k int) {
	t.Helper()
	if len(fit.Segments) != k {
		t.Fatalf("want %d segments, but: %s", k, fit.answer())
	}
}

// everyMixture runs a test under each gate and method.
func everyMixture(t *testing.T, test func(t *testing.T, m Multimodel)) {
	for _, gate := range []Gate{Softmax, None} {
		for _, method := range []Method{Variational, EM} {
			t.Run(fmt.Sprint(gate, "/", method), func(t *testing.T) { test(t, Multimodel{Gate: gate, Method: method, MaxK: 3}) })
		}
	}
}
