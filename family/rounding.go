package family

import (
	"math"
	"sort"
)

// A rounding says which whole numbers a continuous family must give the
// probability of their intervals. For the others its density does as well.
type rounding struct {
	values tally
	all    bool
}

// round returns nil if the density will do for every value, in a likelihood with the weight of n.
//
// The log of an interval's probability exceeds the log density by f″/24f. For a
// family that fits, that has mean 0 and a size of 1/17σ², so its sum over n values
// is below 0.005 once σ² ≥ 12√n; except next to a bound at 0, where f″/f is near 1/x².
func (f *Family) round(s *Summary, n float64) *rounding {
	if !s.Whole() || f.Support.Whole {
		return nil
	}
	typical := f.def.at(f.chart(s).origin)
	spread, wide := (typical.Quantile(0.75)-typical.Quantile(0.25))/1.35, math.Sqrt(12*math.Sqrt(max(n, 100)))
	r := &rounding{values: s.state.Tally.distinct(), all: !(spread >= wide)}
	if !r.all {
		small := sort.SearchFloat64s(r.values.X, 4*wide)
		if small == 0 || f.Support.Low < 0 {
			return nil
		}
		r.values = tally{X: r.values.X[:small], Weight: r.values.Weight[:small]}
	}
	if spread > 4 { // the log probability is then smooth from one whole number to the next
		r.values = r.values.condensed(coarseCells)
	}
	return r
}

// likelihood turns the log likelihood of densities into that of intervals.
func (r *rounding) likelihood(c chart, ofDensities func(u []float64) float64) func(u []float64) float64 {
	if r == nil {
		return ofDensities
	}
	return func(u []float64) (sum float64) {
		d := c.member(u)
		if d == nil {
			return math.NaN()
		}
		var from, to edge
		for i, x := range r.values.X {
			if from = to; i == 0 || x-1 != r.values.X[i-1] {
				from = edgeOf(d, x-0.5)
			}
			to = edgeOf(d, x+0.5)
			log := logBetween(d, x, from, to)
			if math.IsInf(log, -1) {
				return log
			}
			if !r.all {
				log -= d.LogDensity(x)
			}
			sum += r.values.Weight[i] * log
		}
		if !r.all {
			sum += ofDensities(u)
		}
		return sum
	}
}
