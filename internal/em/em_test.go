package em

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/occam/occam/internal/parallel"
)

// hill shrinks each coordinate at its own rate, towards a top of known height.
type hill struct {
	top       float64
	x, rates  []float64
	steps     int
	collapses error
}

func (h *hill) Step(context.Context) (float64, error) {
	h.steps++
	objective := h.top
	for i, x := range h.x {
		objective -= x * x
		h.x[i] *= h.rates[i]
	}
	return objective, nil
}

func (h *hill) Check() error { return h.collapses }

type leapingHill struct{ *hill }

func (h leapingHill) State() []float64 { return h.x }

func slowHill() *hill { return &hill{x: []float64{3, -2, 1}, rates: []float64{0.99, 0.9, 0.5}} }

func TestSlowRunsReachTheTopAndLeapsShortenThem(t *testing.T) {
	plain, leaping := slowHill(), slowHill()
	for _, fit := range []Climber{plain, leapingHill{leaping}} {
		run, err := Climb(t.Context(), Loop{}, fit)
		if err != nil || !run.Converged || run.Objective < -2e-3 || !slices.IsSorted(run.Trace) {
			t.Fatalf("%+v, %v", run, err)
		}
	}
	if leaping.steps > plain.steps/5 {
		t.Errorf("%d steps with leaps, %d without", leaping.steps, plain.steps)
	}
}

func TestRunsCutShortAreNotConverged(t *testing.T) {
	for _, loop := range []Loop{{MaxSteps: 30}, {Hopeless: func(objective float64) bool { return objective < 50 }}} {
		fit := slowHill()
		if run, err := Climb(t.Context(), loop, fit); err != nil || run.Converged || fit.steps > 30 {
			t.Errorf("%+v, %v", run, err)
		}
	}
}

func TestAFallIsAnError(t *testing.T) {
	for _, rate := range []float64{1.01, math.NaN()} {
		if _, err := Climb(t.Context(), Loop{}, &hill{x: []float64{1}, rates: []float64{rate}}); !errors.Is(err, ErrFell) {
			t.Errorf("rate %v: %v", rate, err)
		}
	}
}

func TestRaceKeepsTheBestSoundStartAtAnyThreads(t *testing.T) {
	collapsed := errors.New("collapsed")
	race := func(threads, sound int) (*Run[*hill], error) {
		return Race(parallel.WithThreads(t.Context(), threads), Loop{}, 9, 1, func(i int, random *rand.Rand) (*hill, error) {
			h := &hill{top: float64(i), x: []float64{random.Float64()}, rates: []float64{0.9}}
			if i >= sound {
				h.collapses = collapsed
			}
			return h, nil
		})
	}
	one, _ := race(1, 3)
	many, _ := race(4, 3)
	if one.Fit.top != 2 || !one.Converged || !slices.Equal(one.Trace, many.Trace) {
		t.Errorf("%+v and %+v", one, many)
	}
	if _, err := race(2, 0); err != collapsed {
		t.Errorf("with no sound start: %v", err)
	}
}

func TestCancellingEndsARace(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := Race(ctx, Loop{}, 4, 1, func(int, *rand.Rand) (*hill, error) { cancel(); return slowHill(), nil })
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
