package cluster

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/occam/occam/internal/em"
)

// complete lets the candidates that were stopped early converge after all, where that costs next to nothing.
func (s *search) complete(ctx context.Context) error {
	const fewCells = 20_000
	for _, c := range s.candidates {
		if c.run == nil || c.run.Converged || s.x.effort() > fewCells {
			continue
		}
		run, err := resume(ctx, em.Loop{Tolerance: s.loop(c).Tolerance, MaxSteps: 300}, c.run)
		if errors.Is(err, errCollapsed) || errors.Is(err, em.ErrFell) {
			continue // it keeps the score that it stopped at; if that is the best, finish finds it out
		}
		if err := s.offer(c, run, err); err != nil {
			return err
		}
	}
	return nil
}

// finish climbs the best candidate to a finer tolerance. One that fails there gives way to the next.
func (s *search) finish(ctx context.Context) error {
	for done := map[*candidate]bool{}; ; {
		c := s.best()
		if c.run == nil {
			return errors.New("every mixture that was tried collapsed onto a few rows or values" + s.in.remedy(s.Mixture))
		}
		loop, trace := em.Loop{Tolerance: s.loop(c).Tolerance / 10, MaxSteps: 10_000}, c.run.Trace
		switch {
		case c.run.Converged && (done[c] || c.run.Objective-trace[max(0, len(trace)-3)] < loop.Tolerance/100):
			return nil
		case done[c]:
			return fmt.Errorf("the best mixture, %s, did not converge, as its clusters overlap too much to be placed; try a smaller --k", c.name)
		}
		run, err := resume(ctx, loop, c.run)
		done[c], c.run, c.score = true, nil, math.Inf(-1)
		if err := s.offer(c, run, err); err != nil {
			return err
		}
	}
}

// resume climbs on from where a run ended, which it leaves as it was.
func resume(ctx context.Context, loop em.Loop, earlier *em.Run[*climber]) (*em.Run[*climber], error) {
	run, err := em.Climb(ctx, loop, earlier.Fit.on(earlier.Fit.data))
	if err == nil {
		run.Trace = append(earlier.Trace, run.Trace...)
	}
	return run, err
}
