package cluster

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/special"
)

// A candidate is a number of clusters and a form, with the best fit found for them.
type candidate struct {
	plan
	name string
	run  *em.Run[*climber] // nil if every start collapsed
	// parts are those of the latest run that did not collapse, perhaps on fewer rows.
	parts []part
	// score is the log evidence of the standardised rows.
	score float64
}

func (s *search) loop(c *candidate) em.Loop {
	// A start must also beat the candidate's best so far.
	floor := max(s.best().score-margin, c.score) - s.bonus(c, c.k)
	return em.Loop{Tolerance: 0.01 + 1e-6*float64(s.x.n), MaxSteps: 1000, Hopeless: func(objective float64) bool { return c.k > 1 && objective < floor }}
}

// bonus turns an objective into a log evidence. BIC charges for the parameters. The bound covers one
// of the k!/e! labellings of the clusters, where e components are empty, and has not paid for the tails.
func (s *search) bonus(c *candidate, clusters int) float64 {
	charge := math.Log(float64(s.x.n)) / 2
	if s.Method == EM {
		return -charge * float64(c.parameters(s.x.rows))
	}
	labellings := special.LogGamma(float64(c.k+1)) - special.LogGamma(float64(c.k-clusters+1))
	if c.form == Heavy {
		return labellings - charge
	}
	return labellings
}

// race runs starts for a candidate.
func (s *search) race(ctx context.Context, c *candidate, starts []start) error {
	// The rows cannot give every spread of a form with correlations more than d of them.
	starved := c.form.free() && s.x.n < c.k*(s.x.d+1) && c.k > s.MinK || c.form.dense() && s.x.n <= s.x.d
	if len(starts) == 0 || starved {
		return nil
	}
	s.races++
	run, err := em.Race(ctx, s.loop(c), len(starts), s.Seed+s.races<<32, func(i int, random *rand.Rand) (*climber, error) {
		parts, fit := starts[i](occam.WithThreads(ctx, 1), random), newClimber(c.plan, s.x)
		if parts == nil {
			return nil, errCollapsed
		}
		return fit, fit.startFrom(occam.WithThreads(ctx, 1), parts)
	})
	return s.offer(c, run, err)
}

// offer keeps a run if it is the candidate's best. It returns only errors that end the search.
func (s *search) offer(c *candidate, run *em.Run[*climber], err error) error {
	if errors.Is(err, errCollapsed) || errors.Is(err, em.ErrFell) { // digits are lost only on the way to collapse
		return nil
	} else if err != nil {
		return err
	}
	parts := run.Fit.mixture()
	score := run.Objective + s.bonus(c, s.occupied(parts))
	// A run that stopped early must gain more than a trifle to displace one that converged.
	if c.run == nil || score > c.score+0.05 || score > c.score && (run.Converged || !c.run.Converged) {
		c.run, c.parts, c.score = run, parts, score
	}
	return nil
}
