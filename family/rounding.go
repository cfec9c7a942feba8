package family

import (
	"math"
	"math/rand/v2"
	"sort"

	"github.com/occam/occam/internal/special"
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

// Rounded is the distribution of a continuous variable's nearest whole number.
type Rounded struct{ Of Distribution }

// LogDensity returns the log probability of the interval x ± ½.
func (d Rounded) LogDensity(x float64) float64 {
	if x != math.Floor(x) {
		return never()
	}
	return logBetween(d.Of, x, edgeOf(d.Of, x-0.5), edgeOf(d.Of, x+0.5))
}

// An edge holds the log tails at one end of an interval.
type edge struct{ lower, upper float64 }

func edgeOf(d Distribution, x float64) edge {
	lower, upper := d.LogTails(x)
	return edge{lower, upper}
}

// logBetween returns the log probability of the unit interval about x, as the difference of its smaller tails.
func logBetween(d Distribution, x float64, from, to edge) float64 {
	large, small := to.lower, from.lower
	if from.upper < to.lower {
		large, small = from.upper, to.upper
	}
	switch {
	case math.IsInf(large, -1):
		return large
	case large-small < 1e-9, large-small < 1e-3 && math.Abs(x) > 1000: // the difference would cancel, and the density is level
		return d.LogDensity(x)
	}
	return large + special.LogComplement(small-large)
}

// LogTails implements [Distribution].
func (d Rounded) LogTails(x float64) (lower, upper float64) {
	return d.Of.LogTails(math.Floor(x) + 0.5)
}

// Quantile implements [Distribution].
func (d Rounded) Quantile(p float64) float64 { return math.Ceil(d.Of.Quantile(p)-0.5) + 0 }

// Sample implements [Distribution].
func (d Rounded) Sample(r *rand.Rand) float64 { return math.Round(d.Of.Sample(r)) }
