package gp

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/phrase"
)

// A route is a way to factor the covariance of the rows. Both give the same answers.
type route interface {
	// factor conditions the process on the rows. The other methods need it to have succeeded.
	factor(ctx context.Context, k *kernel) (innovations, error)
	slopes(ctx context.Context, parameters []parameter) (slopes, error)
	predictor(ctx context.Context) (predictor, error)
}

var errSingular = errors.New("its covariance is singular")

// leastPivot is the share of a row's variance that must be left, given the rows before it, to be more than rounding.
const leastPivot = 1e-13

// Innovations sum up the errors of predicting each row from those before it,
// over their standard deviations. If the model is right, those are standard normal.
type innovations struct {
	rows                     int
	logDet, squares, fourths float64
}

func (v innovations) logLikelihood() float64 {
	return -(v.squares + v.logDet + float64(v.rows)*math.Log(2*math.Pi)) / 2
}

func (v innovations) plus(w innovations) innovations {
	return innovations{v.rows + w.rows, v.logDet + w.logDet, v.squares + w.squares, v.fourths + w.fourths}
}

// kurtosis is the excess over that of normal errors.
func (v innovations) kurtosis() float64 { return float64(v.rows)*v.fourths/(v.squares*v.squares) - 3 }

// add counts the rows at x, given the factor of their covariance and their innovations.
func (v *innovations) add(c *covariance, x points, factor *linalg.Cholesky, errors []float64) error {
	for from := 0; from < x.len(); from += stripSize {
		block := x.slice(from, min(from+stripSize, x.len()))
		for i, variance := range c.variances(c.scratch[:block.len()], block) {
			if sd := factor.Diagonal(from + i); !(sd*sd > leastPivot*variance) {
				return errSingular
			}
		}
	}
	for _, e := range errors {
		v.squares += e * e
		v.fourths += e * e * e * e
	}
	if v.rows, v.logDet = v.rows+len(errors), v.logDet+factor.LogDet(); !(v.fourths < math.Inf(1)) {
		return errSingular
	}
	return nil
}

// A plan is the cheaper route for a kernel.
type plan struct {
	stateSpace bool
	// cost is of the likelihood with its slopes, in about the time of a multiplication.
	cost, bytes float64
}

func (d *data) plan(k *kernel) plan {
	n, work := float64(d.len()), float64(60*len(k.parts)+20*len(d.features))
	best := plan{false, n * n * (n + work), linalg.CholeskyBytes(d.len())}
	if _, states, _, ok := componentsOf(k, d.features); ok {
		s, b := float64(states), float64(chunkFor(states))
		if cost := n * (40*(s+b)*(s+b) + 2*b*work); cost < best.cost || best.bytes > d.memory {
			best = plan{true, cost, 8 * n * (s + b + 8)}
		}
	}
	return best
}

// A solver takes the cheaper route for each kernel that it is given, and reuses the routes' memory.
type solver struct {
	route
	*data
	dense *dense
	chain *chain
}

func newSolver(d *data) *solver {
	return &solver{data: d, dense: &dense{data: d}, chain: &chain{data: d}}
}

func (s *solver) factor(ctx context.Context, k *kernel) (innovations, error) {
	if err := s.affords(k); err != nil {
		return innovations{}, err
	}
	if s.route = s.dense; s.plan(k).stateSpace {
		s.route = s.chain
	}
	s.chain.forgets = false
	return s.route.factor(ctx, k)
}

// likelihood is factor for when nothing more is wanted of it, which spares the chain its memory.
func (s *solver) likelihood(ctx context.Context, k *kernel) (innovations, error) {
	if !s.plan(k).stateSpace {
		return s.factor(ctx, k)
	}
	if signal := k.signal(); len(signal) == 1 && len(k.parts) == 2 && len(k.terms) == 2 {
		if i := signal[0][0]; k.parts[i].isMatern() {
			return s.filtered(ctx, k.parts[i], k.parts[1-i].get(keyVariance))
		}
	}
	s.chain.forgets = true
	return s.chain.factor(ctx, k)
}

// affords refuses a problem that needs more memory than it may take.
func (d *data) affords(k *kernel) error {
	p := d.plan(k)
	if p.bytes <= d.memory {
		return nil
	}
	remedy := "Use fewer rows"
	if d.isSeries() && !p.stateSpace {
		remedy = "Use a kernel that takes the linear-time route, such as matern52 in place of rbf or rq"
	}
	return fmt.Errorf("%s need %s of memory, over the limit of %s. %s, or raise --memory",
		phrase.Count(d.len(), "row"), gigabytes(p.bytes), gigabytes(d.memory), remedy)
}

func gigabytes(bytes float64) string {
	if bytes >= 1e11 {
		return phrase.Whole(int64(bytes/1e9)) + " GB"
	}
	return fmt.Sprintf("%.3g GB", bytes/1e9)
}
