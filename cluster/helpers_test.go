package cluster

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
)

func stream(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// blobs returns d columns with normal clusters of these sizes, one after another, each of its own shape.
func blobs(random *rand.Rand, d int, spread float64, sizes ...int) [][]float64 {
	columns := make([][]float64, d)
	for _, size := range sizes {
		for j := range columns {
			centre, scale, slope := spread*random.NormFloat64(), 0.5+random.Float64(), random.Float64()-0.5
			for range size {
				v := centre + scale*random.NormFloat64()
				if j > 0 {
					v += slope * columns[j-1][len(columns[j])]
				}
				columns[j] = append(columns[j], v)
			}
		}
	}
	return columns
}

// drawn returns d columns of n independent draws.
func drawn(d, n int, draw func() float64) [][]float64 {
	columns := make([][]float64, d)
	for i := range n * d {
		columns[i%d] = append(columns[i%d], draw())
	}
	return columns
}

// punched makes a share of the cells missing.
func punched(random *rand.Rand, share float64, columns [][]float64) [][]float64 {
	for _, column := range columns {
		for row := range column {
			if random.Float64() < share {
				column[row] = math.NaN()
			}
		}
	}
	return columns
}

// answers returns factors whose levels mostly follow clusters of these sizes.
func answers(random *rand.Rand, count int, sizes ...int) (columns []table.Column) {
	for f := range count {
		var labels []string
		for i, size := range sizes {
			for range size {
				labels = append(labels, []string{"a", "b", "c"}[(i+f)%3])
				if random.Float64() < 0.3 {
					labels[len(labels)-1] = []string{"a", "b", "c", ""}[random.IntN(4)]
				}
			}
		}
		columns = append(columns, table.LevelColumn(fmt.Sprint("q", f), labels))
	}
	return columns
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func tableOf(numbers [][]float64, columns ...table.Column) *table.Table {
	for j, values := range numbers {
		columns = append(columns, table.NumberColumn(fmt.Sprint("x", j), values))
	}
	return must(table.New(columns...))
}

func fitOf(t testing.TB, m Mixture, src table.Source) *Fit {
	t.Helper()
	fit, err := m.Fit(t.Context(), src)
	if err != nil {
		t.Fatal(err)
	}
	return fit
}

// climberOf starts a climb on all rows.
func climberOf(t *testing.T, p plan, src table.Source) *climber {
	in := must(read(t.Context(), Mixture{}, src))
	x := in.pack(in.used)
	p.steps = in.steps
	c := newClimber(p, x)
	if err := c.startFrom(t.Context(), x.seeded(must(x.whole(t.Context(), Diagonal)), p.k, 2)(t.Context(), stream(1))); err != nil {
		t.Fatal(err)
	}
	return c
}

// warning returns the message with this code, or nothing.
func warning(fit *Fit, code string) string {
	if i := slices.IndexFunc(fit.Warnings, func(w occam.Warning) bool { return w.Code == code }); i >= 0 {
		return fit.Warnings[i].Message
	}
	return ""
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}
