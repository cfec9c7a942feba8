package forecast

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/simd"
)

const (
	// leastPoints is the fewest values that say anything about their own spread.
	leastPoints = 3
	// A long series is cut to its last usualPoints values, or to more if that is under
	// keptCycles of its longest season, but always to mostSteps with the gaps.
	usualPoints = 3000
	keptCycles  = 3
	mostSteps   = 30_000
	// smallCount is the highest median at which counts get models of their own.
	smallCount = 20
)

// A history is the part of a series that models are fitted to.
type history struct {
	values  []float64 // NaN in gaps, but not at either end
	present []float64
	// counts are whole and not negative, and small ones are forecast as whole numbers.
	counts, small bool
	low, high     float64
	// shifts, if there are any, are variances that the level gains at each step.
	shifts []float64
}

// newHistory keeps at most so many of the last steps.
func newHistory(values []float64, steps int) *history {
	values = values[max(len(values)-steps, 0):]
	for len(values) > 0 && math.IsNaN(values[0]) {
		values = values[1:]
	}
	h := &history{values: values, present: slices.DeleteFunc(slices.Clone(values), math.IsNaN), low: simd.Min(values), high: simd.Max(values)}
	h.counts = h.low >= 0 && !slices.ContainsFunc(h.present, func(v float64) bool { return v != math.Trunc(v) })
	if h.counts && h.high < 1e9 && len(values) > 0 {
		h.small = slices.Sorted(slices.Values(h.present))[len(h.present)/2] <= smallCount
	}
	return h
}

// floored reports whether no value may be forecast below 0.
func (h *history) floored() bool { return h.counts || h.low == 0 }

// touchesZero reports whether the floor has shaped the values that Gaussian models are fitted to.
func (h *history) touchesZero() bool { return h.low == 0 && !h.small }

// recent cuts the history to what these cycles need.
func (h *history) recent(cycles []cycle) *history {
	steps := 0
	for points := 0; steps < len(h.values) && points < usualPoints; steps++ {
		if !math.IsNaN(h.values[len(h.values)-1-steps]) {
			points++
		}
	}
	for _, c := range cycles {
		steps = max(steps, int(keptCycles*c.period))
	}
	if steps >= len(h.values) {
		return h
	}
	return newHistory(h.values, steps)
}

// A scaled history is its values or their logarithms, less an origin and over a unit.
type scaled struct {
	values, shifts               []float64
	logged, floored, touchesZero bool
	origin, unit                 float64
	// points counts the values that are scored: all but the first.
	points        int
	logJacobian   float64
	leastVariance float64
	schedules     *[len(discounts)]schedule
}

// scales returns the history as it is and, if that differs in more than a unit, as logarithms.
func (h *history) scales() []*scaled {
	points := len(h.present) - 1
	schedules := newSchedules(points)
	all := []*scaled{{values: slices.Clone(h.values), points: points, schedules: &schedules}}
	if h.low > 0 && h.high > 1.02*h.low {
		logs := &scaled{values: make([]float64, len(h.values)), logged: true, points: points, schedules: &schedules}
		for t, v := range h.values {
			fraction, power := math.Frexp(v) // math.Log is wrong for subnormals
			if logs.values[t] = math.Log(fraction) + float64(power)*math.Ln2; t > 0 && !math.IsNaN(v) {
				logs.logJacobian -= logs.values[t]
			}
		}
		all = append(all, logs)
	}
	for _, s := range all {
		low, high := simd.Min(s.values), simd.Max(s.values)
		s.origin, s.unit = low/2+high/2, max(high/2-low/2, math.SmallestNonzeroFloat64)
		for t, v := range s.values {
			s.values[t] = (v - s.origin) / s.unit
		}
		s.shifts, s.floored, s.touchesZero = h.shifts, h.floored(), h.touchesZero()
		s.logJacobian -= float64(points) * math.Log(s.unit)
		if s.leastVariance = 1e-10; h.small { // that of rounding
			rounding := 1 / s.unit
			if s.logged {
				rounding /= h.high
			}
			s.leastVariance += rounding * rounding / 50
		}
	}
	return all
}
