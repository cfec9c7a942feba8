package segment

import (
	"context"
	"math"
	"slices"

	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/simd"
)

// tryTails lets the mixtures whose residuals have heavy tails climb on with Student's t for
// noise. Otherwise more experts would stand in for the outliers.
func (s *search) tryTails(ctx context.Context) {
	for i, normal := range slices.Backward(s.tried) {
		best := s.best()
		if normal.outlying == nil {
			continue
		}
		normal.outlying.heavy = true
		bar, err := s.many.carry(best.run.Fit).expect(ctx)
		if err != nil {
			return
		}
		loop := s.loop
		loop.Hopeless = func(objective float64) bool {
			return objective < bar-max(0, best.run.Objective-best.LogEvidence)-2*margin
		}
		run, err := em.Climb(ctx, loop, normal.outlying)
		if err == nil && run.Converged && s.many != s.all && run.Objective > bar-margin {
			run, err = em.Climb(ctx, s.loop, s.all.carry(run.Fit))
		}
		if err == nil && run.Converged && run.Fit.data == s.all {
			if heavy := s.assess(ctx, run); heavy.Converged && heavy.LogEvidence > normal.LogEvidence {
				s.tried[i] = heavy
			}
		}
	}
}

// kurtotic reports whether the standardised residuals have a larger fourth moment than chance gives normal ones.
func (m *mixture) kurtotic() bool {
	var excess float64
	for c := range m.k {
		squares := m.residuals(c)
		simd.Mul(squares, squares, squares)
		simd.Affine(squares, squares, 0, 1/m.experts.law(c).Noise, -3)
		simd.Mul(squares, squares, squares)
		excess += simd.Dot(squares, m.shares.Row(c)) - 6*m.weight(c) // z⁴ − 6z² + 3, of variance 24
	}
	return excess > 1.5*math.Sqrt(24*m.n)
}
