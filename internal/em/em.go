// Package em is the loop of every fit that climbs: EM, whose objective is a log
// likelihood, and variational Bayes, whose objective is a bound on the log
// evidence. [Climb] follows one start, and [Race] many. It knows no model, but
// has what mixtures share: samples of rows, Student's tails and the plot of a climb.
package em

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/occam/occam/internal/special"
)

// A Climber is a fit in progress, from one start.
type Climber interface {
	// Step makes one iteration. It returns an objective in nats that depends
	// only on the state that it started from, and is never below the previous
	// step's. An error, such as a collapsed component, ends the run.
	Step(ctx context.Context) (objective float64, err error)
}

// A Leaper is a Climber whose slow progress may be extrapolated.
type Leaper interface {
	Climber
	// State returns, not as a copy, all that the next Step depends on:
	// parameters or statistics, in comparable units. The loop overwrites it with
	// a guess, and puts it back if Step then falls or returns an error, as Step
	// must if the guess is no valid state.
	State() []float64
}

// A Checker is a Climber that may pass through states in which it must not end.
type Checker interface {
	Climber
	// Check is called when the run ends; an error fails it.
	Check() error
}

// ErrFell is wrapped by the error of a run whose objective fell by more than
// rounding or was not finite: its step is wrong, or has lost its digits.
var ErrFell = errors.New("the objective fell")

// A Loop says when to stop. The zero value works.
type Loop struct {
	// Tolerance is the gain in nats, recent and projected, below which a run has converged; 0 means 0.001.
	Tolerance float64
	// MaxSteps ends a run that has not converged; 0 means 2000.
	MaxSteps int
	// Hopeless, if set, reports whether a run that ended at this objective
	// could not matter. It is asked about an optimistic projection.
	Hopeless func(objective float64) bool
}

// A Run is a climber and its history.
type Run[C Climber] struct {
	Fit C
	// Objective is that of the last step, and Trace that of each step kept.
	Objective float64
	Trace     []float64
	// Converged is false if the run was hopeless or ran out of steps.
	Converged bool

	steps int // with the leaps that were taken back
	ended bool
	err   error
	leap  leap
}

// Climb iterates until the fit converges, is hopeless or runs out of steps.
func Climb[C Climber](ctx context.Context, loop Loop, fit C) (*Run[C], error) {
	run := &Run[C]{Fit: fit}
	if run.advance(ctx, loop, math.MaxInt); run.err != nil {
		return nil, run.err
	}
	return run, nil
}

// Score makes a single step, for a fit whose objective is wanted but that is not worth climbing.
func Score[C Climber](ctx context.Context, fit C) (*Run[C], error) {
	run := &Run[C]{Fit: fit}
	if err := run.step(ctx); err != nil {
		return nil, err
	}
	return run, nil
}

// round is the number of steps between verdicts: two plain ones and a leap.
const round = 3

// advance makes rounds until the run has ended or has made so many steps in all.
func (r *Run[C]) advance(ctx context.Context, loop Loop, steps int) {
	if loop.Tolerance == 0 {
		loop.Tolerance = 1e-3
	}
	if loop.MaxSteps == 0 {
		loop.MaxSteps = 2000
	}
	for !r.ended && r.steps < steps {
		if leaper, ok := any(r.Fit).(Leaper); ok {
			r.err = r.leapingRound(ctx, leaper)
		} else {
			for i := 0; i < round && r.err == nil; i++ {
				r.err = r.step(ctx)
			}
		}
		if r.err != nil {
			r.ended = true
			return
		}
		recent, projected := r.gains()
		r.Converged = recent <= rounding(r.Objective)/1e4 || recent+projected < loop.Tolerance
		// A run may be crossing a plateau, so it is credited with many more rounds at its recent pace.
		// The first step only recovers from the start, and says nothing of that pace.
		const patience = 20
		hopeless := loop.Hopeless != nil && loop.Hopeless(r.Objective+patience*min(recent, 2*(r.Objective-r.Trace[1])))
		r.ended = r.Converged || hopeless || r.steps >= loop.MaxSteps
		if checker, ok := any(r.Fit).(Checker); ok && r.ended {
			r.err = checker.Check()
		}
	}
}

// step makes a plain step, which must not fall.
func (r *Run[C]) step(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	r.steps++
	objective, err := r.Fit.Step(ctx)
	if err != nil {
		return err
	}
	if !special.Finite(objective) || len(r.Trace) > 0 && objective < r.Objective-rounding(r.Objective) {
		return fmt.Errorf("%w from %v to %v in step %d", ErrFell, r.Objective, objective, r.steps)
	}
	r.keep(objective)
	return nil
}

func (r *Run[C]) keep(objective float64) {
	r.Objective, r.Trace = objective, append(r.Trace, objective)
}

// rounding is how far an objective may fall without blame.
func rounding(objective float64) float64 { return 1e-6 + 1e-9*math.Abs(objective) }

// gains returns what the last round gained, and what all later ones will if
// their gains keep shrinking in the same ratio (Aitken).
func (r *Run[C]) gains() (recent, projected float64) {
	last := len(r.Trace) - 1
	recent = r.Objective - r.Trace[max(0, last-round)]
	if last < 2*round-1 {
		return recent, math.Inf(1)
	}
	earlier := r.Trace[last-round] - r.Trace[max(0, last-2*round)]
	// Leaps make the ratio erratic, so it is never taken for less than ½.
	ratio := max(0.5, recent/earlier)
	if !(earlier > 0 && ratio < 0.99) {
		ratio = 0.99
	}
	return recent, recent * ratio / (1 - ratio)
}
