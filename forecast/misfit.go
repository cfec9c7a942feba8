package forecast

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A misfit is what is amiss in the best model's predictions of each value from those before it.
type misfit struct {
	// last is set if the last value was far from its prediction, and jumps if others were.
	last, jumps bool
	// patterned is set if the errors are correlated.
	patterned bool
	// errors are the last ones in their standard deviations, and correlations those of all at lags 1, 2…
	errors, correlations []float64
	// steps are those of the errors, counted back from the first to come.
	steps []int
}

func (c *candidate) misfit(h *history) (m misfit) {
	const farOff, mostLags = 6, 24
	out := newTrace(c.mode, c.points)
	c.score([]*trace{out})
	_, counted := c.model.(*counting)
	z, n, far := out.errors, float64(c.points), 0.0
	learning := 0 // nothing can foresee the first round of a season
	if len(c.season.cycles) > 0 {
		learning = c.season.places()
	}
	for i, miss := range z {
		// A rare count is many standard deviations from its mean, so it must be large as well.
		if z[i] *= math.Sqrt(out.precisions[i]); math.Abs(z[i]) > farOff && (!h.small || counted && miss > 2*farOff) {
			if m.last = i == len(z)-1; !m.last && i >= learning {
				far += z[i] * z[i]
			}
		}
	}
	m.jumps = far > simd.Dot(z, z)/5
	m.errors = slices.Clone(z[max(len(z)-mostPast, 0):])
	for t, v := range h.values {
		if !math.IsNaN(v) {
			m.steps = append(m.steps, t-len(h.values))
		}
	}
	m.steps = m.steps[len(m.steps)-len(m.errors):]
	// Ljung and Box's test, which must also find a correlation that matters.
	lags, statistic, strongest := min(mostLags, c.points/5), 0.0, 0.0
	for i := range z {
		z[i] = min(max(z[i], -3), 3)
	}
	simd.Affine(z, z, simd.Sum(z)/n, 1, 0)
	squares := simd.Dot(z, z)
	for lag := 1; lag <= lags && squares > n/10; lag++ { // the errors of an exact fit are only rounding
		r := simd.Dot(z[lag:], z) / squares
		m.correlations = append(m.correlations, r)
		statistic, strongest = statistic+n*(n+2)*r*r/(n-float64(lag)), max(strongest, math.Abs(r))
	}
	m.patterned = strongest > 0.3 && special.FLogSurvival(statistic/float64(lags), float64(lags), math.Inf(1)) < math.Log(1e-4)
	return m
}
