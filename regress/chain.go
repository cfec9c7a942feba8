package regress

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam/internal/linalg"
)

// A state is a subset of the free terms, with its posterior and that of its neighbours.
type state struct {
	*tableau
	in           []bool // by term
	size         int
	logPosterior float64
	changed      []int
}

func newState(p *problem) *state {
	s := &state{tableau: newTableau(p), in: make([]bool, len(p.Terms))}
	s.set(nil)
	return s
}

// set moves to a subset afresh, leaving out any term that makes it impossible.
func (s *state) set(free []int) {
	s.empty()
	clear(s.in)
	s.size = 0
	for _, j := range s.ColumnsOf(s.kept) {
		s.add(j, 0, 0)
	}
	s.logPosterior = s.posteriorOf(len(s.active), 0, s.rss())
	for _, t := range free {
		s.flip(t)
	}
}

func (s *state) freeTerms() (terms []int) {
	for t, in := range s.in {
		if in {
			terms = append(terms, t)
		}
	}
	return terms
}

func (s *state) posteriorOf(slopes, size int, rss float64) float64 {
	if !s.score.Allows(slopes) || !(rss < math.Inf(1)) {
		return math.Inf(-1)
	}
	return s.logPrior[size] + s.score.LogFactor(slopes, floored(rss))
}

// after returns the log posterior if these terms, those that are in first, changed sides.
func (s *state) after(terms ...int) float64 {
	slopes, size := len(s.active), s.size
	s.changed = s.changed[:0]
	for _, t := range terms {
		columns := s.Terms[t].Columns
		if s.changed = append(s.changed, columns...); s.in[t] {
			slopes, size = slopes-len(columns), size-1
		} else {
			slopes, size = slopes+len(columns), size+1
		}
	}
	if s.work += 40; !s.score.Allows(slopes) {
		return math.Inf(-1)
	}
	return s.posteriorOf(slopes, size, s.rssAfter(s.changed))
}

// flip moves a term in or out, unless that makes the subset impossible.
func (s *state) flip(t int) {
	columns, done := s.Terms[t].Columns, 0
	if s.in[t] {
		done = len(columns)
	} else if s.score.Allows(len(s.active) + len(columns)) {
		for done < len(columns) && s.add(columns[done], 0, linalg.Aliased) {
			done++
		}
	}
	if !s.in[t] && done == len(columns) {
		s.in[t], s.size = true, s.size+1
	} else {
		for _, j := range columns[:done] {
			s.drop(j, 0)
		}
		if s.in[t] {
			s.in[t], s.size = false, s.size-1
		}
	}
	s.logPosterior = s.posteriorOf(len(s.active), s.size, s.rss())
}

// A chain is a Gibbs sampler over subsets, with Metropolis moves of pairs of
// terms, which cross between subsets that hold one or the other of two alike.
type chain struct {
	*state
	random *rand.Rand
	pairs  [][2]int
	// Each term's inclusion by the last run and by the one before, and some states of the last.
	inclusion, earlier []float64
	visits             []scored
}

const visitsPerRun = 2048

// newChain starts from the kept terms alone or, for an odd index, from a large random subset.
func newChain(p *problem, pairs [][2]int, index int) *chain {
	c := &chain{state: newState(p), random: rand.New(rand.NewPCG(p.settings.Seed, uint64(index)+1)), pairs: pairs}
	if index%2 == 1 {
		for _, i := range c.random.Perm(len(p.free)) {
			if t := p.free[i]; float64(len(c.active)+len(p.Terms[t].Columns)) < min(p.n/2, 300) {
				c.flip(t)
			}
		}
	}
	return c
}

// run makes so many sweeps over the terms. Wide ones are dear to move, and are tried less often.
func (c *chain) run(ctx context.Context, sweeps int, swept func()) {
	c.earlier, c.inclusion, c.visits = c.inclusion, make([]float64, len(c.Terms)), nil
	tries, refreshed := make([]float64, len(c.Terms)), c.work
	for sweep := 0; sweep < sweeps && ctx.Err() == nil; sweep++ {
		for _, t := range c.free {
			if width := len(c.Terms[t].Columns); width <= narrowTerm || sweep%min(32, width/8) == 0 {
				c.inclusion[t], tries[t] = c.inclusion[t]+c.gibbs(t), tries[t]+1
			}
		}
		for _, pair := range c.pairs {
			c.flipBoth(pair[0], pair[1])
		}
		c.swapAtRandom()
		// Start afresh, to shed rounding, whenever that is a small part of the work.
		if k := float64(len(c.active)); c.work-refreshed > 20*k*(k+4)*(8+float64(c.y)/4) {
			c.set(c.freeTerms())
			refreshed = c.work
		}
		if sweep%((sweeps-1)/visitsPerRun+1) == 0 {
			c.visits = append(c.visits, scored{Terms: c.freeTerms(), logPosterior: c.logPosterior})
		}
		swept()
	}
	for _, t := range c.free {
		c.inclusion[t] /= tries[t]
	}
}

// gibbs draws a term given the others, and returns its probability of being
// in. Those average to its inclusion with less noise than the draws do.
func (c *chain) gibbs(t int) float64 {
	change, was := 1/(1+math.Exp(c.logPosterior-c.after(t))), c.in[t]
	if c.random.Float64() < change {
		c.flip(t)
	}
	if was {
		return 1 - change
	}
	return change
}

func (c *chain) flipBoth(a, b int) {
	if c.in[b] {
		a, b = b, a
	}
	if len(c.Terms[a].Columns)+len(c.Terms[b].Columns) <= 2*narrowTerm && c.after(a, b)+c.random.ExpFloat64() > c.logPosterior {
		c.flip(a)
		c.flip(b)
	}
}

// swapAtRandom proposes terms that are out in place of terms that are in.
func (c *chain) swapAtRandom() {
	in := c.freeTerms()
	for range min(len(in), 1+len(c.free)/8) {
		i, other := c.random.IntN(len(in)), c.free[c.random.IntN(len(c.free))]
		if c.in[other] {
			continue
		}
		if c.flipBoth(in[i], other); c.in[other] {
			in[i] = other
		} else if !c.in[in[i]] {
			return
		}
	}
}

// alikePairs pairs each free term with the two that it is most correlated with, if that is strongly.
func (p *problem) alikePairs() (pairs [][2]int) {
	const strong, partners = 0.6, 2
	if float64(p.y)*float64(p.y)*float64(p.root.Rows) > 1e11 {
		return nil
	}
	row, likeness := make([]float64, p.y+1), make([]float64, len(p.Terms))
	for _, a := range p.free {
		clear(likeness)
		for _, i := range p.Terms[a].Columns {
			p.row(row, i)
			for _, b := range p.free {
				for _, j := range p.Terms[b].Columns {
					likeness[b] += row[j] * row[j]
				}
			}
		}
		likeness[a] = 0
		for range partners {
			if b := slices.Index(likeness, slices.Max(likeness)); likeness[b] > strong*strong {
				pairs, likeness[b] = append(pairs, [2]int{min(a, b), max(a, b)}), 0
			}
		}
	}
	slices.SortFunc(pairs, func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })
	return slices.Compact(pairs)
}
