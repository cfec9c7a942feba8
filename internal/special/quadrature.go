package special

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/simd"
)

// A Rule integrates a smooth function with one peak over the real line, by the
// trapezoid rule, whose error for such functions falls exponentially as the
// step shrinks. It adapts both the range and the step. The zero value is ready
// to use, and reuses its memory from one integral to the next.
type Rule struct {
	// Nodes are the evenly spaced points of the last integral, and Weights their
	// shares of it, so that Σ Weights[i]·h(Nodes[i]) is the mean of h.
	Nodes, Weights []float64
	// Rough settles for about 1e-9 in place of 1e-11, which often takes half of the nodes.
	Rough bool
}

const (
	nodesAtOnce = 16
	maxNodes    = 1 << 16
	tailDepth   = 32 // the range ends where the function is e⁻³² of its peak
	// Halving the step about squares the error, so a rule within this of the rule
	// on every second node is good to about 1e-11.
	coarseTolerance, roughTolerance = 3e-7, 3e-5
)

// LogIntegral returns ln ∫ exp(f(u)) du, starting from a point near the peak
// and a step of about half its width. The function f fills dst with its values
// at u. It reports false if the integral does not converge.
func (r *Rule) LogIntegral(f func(dst, u []float64), near, step float64) (logIntegral float64, ok bool) {
	for ; ; step /= 2 {
		r.Nodes, r.Weights = r.Nodes[:0], r.Weights[:0]
		peak := r.extend(f, near-step, -step, math.Inf(-1))
		slices.Reverse(r.Nodes)
		slices.Reverse(r.Weights)
		peak = r.extend(f, near, step, peak)
		if len(r.Nodes) >= maxNodes || math.IsInf(peak, 0) {
			return math.NaN(), false
		}
		simd.Affine(r.Weights, r.Weights, peak, 1, 0)
		simd.Exp(r.Weights, r.Weights)
		var even, odd float64
		for i := 0; i < len(r.Weights); i += 2 {
			even, odd = even+r.Weights[i], odd+r.Weights[i+1]
		}
		total := even + odd
		if math.IsNaN(total) {
			return total, false
		}
		if gap := math.Abs(even - odd); gap <= coarseTolerance*total || r.Rough && gap <= roughTolerance*total {
			simd.Scale(r.Weights, r.Weights, 1/total)
			return peak + math.Log(total*step), true
		}
	}
}

// extend appends nodes and the function's values until these have fallen away, and returns the peak so far.
func (r *Rule) extend(f func(dst, u []float64), from, step, peak float64) float64 {
	for done := 0; len(r.Nodes) < maxNodes; done += nodesAtOnce {
		start := len(r.Nodes)
		for i := range nodesAtOnce {
			r.Nodes = append(r.Nodes, from+float64(done+i)*step)
		}
		r.Weights = slices.Grow(r.Weights, nodesAtOnce)[:len(r.Nodes)]
		values := r.Weights[start:]
		f(values, r.Nodes[start:])
		if peak = max(peak, simd.Max(values)); !(values[nodesAtOnce-1] > peak-tailDepth) {
			break
		}
	}
	return peak
}
