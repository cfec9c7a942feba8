package forecast

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/occam/occam/table"
)

func random(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 9)) }

// seasonal draws a drifting level, a season of two waves, and noise.
func seasonal(seed uint64, steps, period int) []float64 {
	rng, values, level := random(seed), make([]float64, steps), 200.0
	drift, size, phase := rng.Float64()/2, 10+20*rng.Float64(), 6*rng.Float64()
	for t := range values {
		level += drift + rng.NormFloat64()/2
		angle := 2*math.Pi*float64(t)/float64(period) + phase
		values[t] = level + size*(math.Sin(angle)+math.Cos(2*angle)/3) + 4*rng.NormFloat64()
	}
	return values
}

func tableOf(t testing.TB, values []float64, more ...table.Column) *table.Table {
	t.Helper()
	src, err := table.New(append(more, table.NumberColumn("y", values))...)
	if err != nil {
		t.Fatal(err)
	}
	return src
}

func fitOf(t testing.TB, m Forecaster, values []float64, more ...table.Column) *Fit {
	t.Helper()
	m.Value = "y"
	fit, err := m.Fit(t.Context(), tableOf(t, values, more...))
	if err != nil {
		t.Fatal(err)
	}
	return fit
}

func near(a, b, tolerance float64) bool { return math.Abs(a-b) <= tolerance }
