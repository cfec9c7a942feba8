package reduce

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
)

// data are columns by name.
type data []table.Column

// simulate draws n rows from k factors, with a noise sd between 1/spread and spread in each column.
func simulate(seed uint64, n, d, k int, spread float64) (columns data) {
	random := rand.New(rand.NewPCG(seed, 0))
	normals := func(n int, sd float64) []float64 {
		return mapped(make([]float64, n), func(float64) float64 { return sd * random.NormFloat64() })
	}
	factors := normals(n*k, 1)
	for j := range d {
		values := normals(n, math.Pow(spread, 2*random.Float64()-1))
		for f, loading := range normals(k, 1) {
			for i := range values {
				values[i] += loading * factors[f*n+i]
			}
		}
		columns = append(columns, table.NumberColumn(fmt.Sprint("x", j), values))
	}
	return columns
}

// changed returns a copy with f of each cell.
func (x data) changed(f func(row, column int, v float64) float64) (columns data) {
	for j, c := range x {
		values := slices.Clone(c.Values)
		for i, v := range values {
			values[i] = f(i, j, v)
		}
		columns = append(columns, table.NumberColumn(c.Name, values))
	}
	return columns
}

func (x data) without(missing func(row, column int) bool) data {
	return x.changed(func(i, j int, v float64) float64 {
		if missing(i, j) {
			return math.NaN()
		}
		return v
	})
}

func (x data) withGaps(share float64) data {
	random := rand.New(rand.NewPCG(7, 7))
	return x.without(func(int, int) bool { return random.Float64() < share })
}

// with appends a column computed from each row.
func (x data) with(name string, f func(row []float64) float64) data {
	values := make([]float64, x[0].Len())
	for i := range values {
		values[i] = f(x.row(i))
	}
	return append(slices.Clip(x), table.NumberColumn(name, values))
}

func (x data) row(i int) (row []float64) {
	for _, c := range x {
		row = append(row, c.Values[i])
	}
	return row
}

func (x data) named(i int) table.Row {
	row := table.Row{}
	for _, c := range x {
		row[c.Name] = c.Values[i]
	}
	return row
}

func (x data) slice(from, to int) (columns data) {
	for _, c := range x {
		columns = append(columns, table.NumberColumn(c.Name, c.Values[from:to]))
	}
	return columns
}

func (x data) table() *table.Table { return must(table.New(x...)) }

func (x data) fit(t testing.TB, a Analysis) *Fit {
	t.Helper()
	fit, err := a.Fit(t.Context(), x.table())
	if err != nil {
		t.Fatal(err)
	}
	return fit
}

func (x data) problem(t testing.TB, a Analysis) *problem {
	return must(newProblem(must(a.Gather(t.Context(), x.table()))))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.12g, want %.12g within %g", what, got, want, tolerance)
	}
}

func warning(f *Fit, code string) string {
	if i := slices.IndexFunc(f.Warnings, func(w occam.Warning) bool { return w.Code == code }); i >= 0 {
		return f.Warnings[i].Message
	}
	return ""
}

func BenchmarkFit(b *testing.B) {
	for _, c := range []struct {
		name    string
		n, d, k int
		gaps    float64
	}{{"tall", 100_000, 200, 12, 0}, {"wide", 50, 2000, 3, 0}, {"square", 1000, 1000, 10, 0}, {"many", 5000, 300, 60, 0},
		{"gaps", 20_000, 200, 12, 0.02}, {"wide-gaps", 50, 2000, 3, 0.1}, {"sparse", 2000, 100, 3, 0.9}} {
		for model, spread := range map[Model]float64{Factor: 2, PCA: 1} {
			b.Run(c.name+"/"+string(model), func(b *testing.B) {
				x := simulate(1, c.n, c.d, c.k, spread).withGaps(c.gaps)
				for b.Loop() {
					if fit := x.fit(b, Analysis{Model: model}); len(fit.Components) != c.k {
						b.Errorf("k is %d", len(fit.Components))
					}
				}
			})
		}
	}
}
