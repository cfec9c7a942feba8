package regress

import (
	"math"
	"slices"
	"sync"

	"github.com/occam/occam/internal/glm"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// A laplaceCursor remembers the subsets that it has scored.
//
// With many rows the chains keep to few subsets, which the full model's quadratic
// predicts well, so each is fitted once for all chains. With few rows they
// seldom meet, and each fits from its own current mode, which is far nearer.
type laplaceCursor struct {
	*laplaceSearch
	terms []int // of its subset, in order
	seen  map[string]float64
	work  float64
	// With few rows: a solver that stops early, the chain's own fit, and the last that it tried.
	solver        *glm.Solver
	current, last fitted
	near          neighbourhood
}

// mostSeen bounds the scores that a cursor remembers.
const mostSeen = 1 << 16

type fitted struct {
	key     string
	columns []int         // and then the intercept's place
	prior   linalg.Matrix // its covariance
	glm.Mode
}

func (s *laplaceSearch) newCursor() cursor {
	c := &laplaceCursor{laplaceSearch: s, terms: s.kept, seen: map[string]float64{}}
	if !s.long() || s.n < 200*float64(s.y) {
		c.solver, c.current = s.data.NewSolver(1), fitted{columns: []int{s.y}, Mode: s.null}
		c.last, c.near.tangent.Data = c.current, s.data
		c.solver.Tolerance = 0.003 // which leaves about 0.01 of error in a log evidence
	}
	return c
}

func (c *laplaceCursor) termsAfter(changed ...int) []int {
	terms := append(make([]int, 0, len(c.terms)+len(changed)), c.terms...)
	for _, t := range changed {
		if at, in := slices.BinarySearch(terms, t); in {
			terms = slices.Delete(terms, at, at+1)
		} else {
			terms = slices.Insert(terms, at, t)
		}
	}
	return terms
}

func (c *laplaceCursor) clear() { c.terms, c.near.ready = c.kept, false }

func (c *laplaceCursor) flip(term int, in []bool) bool {
	terms := c.termsAfter(term)
	if !in[term] && !c.isPossible(terms) {
		return false
	}
	c.terms, c.near.ready = terms, false
	return true
}

func (c *laplaceCursor) isPossible(terms []int) bool {
	if logFactor, ok := c.seen[keyOf(terms)]; ok {
		return !math.IsInf(logFactor, -1)
	}
	_, ok := c.prior(terms)
	return ok
}

func (c *laplaceCursor) logFactor(_ []bool, changed ...int) float64 {
	terms := c.termsAfter(changed...)
	key := keyOf(terms)
	c.work += 300
	logFactor, ok := c.seen[key]
	if ok {
		return logFactor
	}
	if c.solver == nil {
		logFactor = c.shared(key, terms)
	} else {
		if len(changed) > 0 {
			c.catchUp()
		}
		logFactor = c.fitNearby(terms)
	}
	if len(c.seen) >= mostSeen {
		clear(c.seen)
	}
	c.seen[key] = logFactor
	return logFactor
}

// catchUp makes the current fit that of the cursor's subset.
func (c *laplaceCursor) catchUp() {
	if key := keyOf(c.terms); key != c.current.key {
		if key != c.last.key {
			c.fitNearby(c.terms)
		}
		c.current, c.near.ready = c.last, false
	}
}

func (c *laplaceCursor) shared(key string, terms []int) float64 {
	if c.remembered.Add(1)%(1<<19) == 0 {
		c.scores.Clear()
	}
	once, _ := c.scores.LoadOrStore(key, sync.OnceValue(func() rememberedScore { return c.scoreOf(terms) }))
	score := once.(func() rememberedScore)()
	c.work += score.work / 4 // other chains are likely to use it too
	return score.logFactor
}

// fitNearby fits a subset from the current normal, conditioned on the slopes that it lacks being 0.
func (c *laplaceCursor) fitNearby(terms []int) float64 {
	g, ok := c.prior(terms)
	if c.work += guessWork(len(g.columns)); !ok {
		return math.Inf(-1)
	}
	columns, beta := append(slices.Clip(g.columns), c.y), slices.Clone(c.current.Beta)
	var gone []int
	for i, j := range c.current.columns {
		if _, stays := slices.BinarySearch(columns, j); !stays {
			gone = append(gone, i)
		}
	}
	m, k := c.current.Covariance.Square(append(slices.Clip(gone), len(beta)-1)), len(gone)
	border(m, beta, gone)
	m.Sweep(0, k, 0)
	for n, i := range gone {
		simd.AddScaled(beta, beta, c.current.Covariance.Row(i), -m.At(k, n))
	}
	start := make([]float64, len(columns))
	for i, j := range c.current.columns {
		if at, stays := slices.BinarySearch(columns, j); stays {
			start[at] = beta[i]
		}
	}
	mode, err := c.solver.Normal(c.ctx, g.columns, g.precision, c.null.Log, start, g.starts[0])
	if c.work += c.fitWork(len(g.columns)); err != nil {
		c.fail(c.inModel(terms, err))
		return 0
	}
	c.last = fitted{keyOf(terms), columns, g.covariance, mode}
	return c.laplace.logFactor(g.logPrior, mode)
}

// border replaces the last row and column of m by these elements of beta, and then 0.
func border(m linalg.Matrix, beta []float64, places []int) {
	k := len(places)
	for n, i := range places {
		m.Row(n)[k], m.Row(k)[n] = beta[i], beta[i]
	}
	m.Row(k)[k] = 0
}

func (c *laplaceCursor) spent() float64 { return c.work }
func (c *laplaceCursor) stale() bool    { return false }
