package em

import (
	"context"
	"math"

	"github.com/occam/occam/internal/simd"
)

// leap is the memory of the squared extrapolation of Varadhan and Roland (2008).
type leap struct {
	origin, slope, bend, fallback []float64
	// reach bounds the length of a leap. It grows while leaps of that length succeed.
	reach float64
}

// leapingRound steps from s₀ to s₁ and s₂, and then from s₀ + 2a·r + a²·v, where
// r = s₁ − s₀, v = s₂ − 2s₁ + s₀ and a = |r|/|v|. That is s₂ if a is 1, and the
// limit if the steps shrink geometrically. A leap that falls is taken back.
func (r *Run[C]) leapingRound(ctx context.Context, fit Leaper) error {
	l := &r.leap
	l.origin = append(l.origin[:0], fit.State()...)
	if err := r.step(ctx); err != nil {
		return err
	}
	l.slope = append(l.slope[:0], fit.State()...)
	if err := r.step(ctx); err != nil {
		return err
	}
	state := fit.State()
	l.fallback, l.bend = append(l.fallback[:0], state...), append(l.bend[:0], state...)
	simd.Sub(l.bend, l.bend, l.slope)
	simd.Sub(l.slope, l.slope, l.origin)
	simd.Sub(l.bend, l.bend, l.slope)

	const growth = 4
	l.reach = max(l.reach, 2)
	length := min(l.reach, math.Sqrt(simd.Dot(l.slope, l.slope)/simd.Dot(l.bend, l.bend)))
	if !(length > 1) {
		return r.step(ctx)
	}
	simd.AddScaled(state, l.origin, l.slope, 2*length)
	simd.AddScaled(state, state, l.bend, length*length)
	r.steps++
	if objective, err := fit.Step(ctx); err == nil && objective >= r.Objective && !math.IsInf(objective, 1) {
		r.keep(objective)
		if length == l.reach {
			l.reach *= growth
		}
		return nil
	}
	l.reach = length / growth
	copy(fit.State(), l.fallback)
	return r.step(ctx)
}
