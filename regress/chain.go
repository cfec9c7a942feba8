package regress

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

// A chain is a Gibbs sampler over subsets, with Metropolis moves of pairs of
// terms, which cross between subsets that hold one or the other of two alike.
type chain struct {
	*state
	random *rand.Rand
	pairs  [][2]int
	// jumps are larger sets of terms to move together.
	jumps [][]int
	// periods are the sweeps from one try of each term to the next.
	periods []int
	// What the last run and the one before saw of each term, and some states of the last.
	last, earlier []share
	visits        []visit
	// tilt is added to the log prior of each size, and weights take it out again.
	tilt, weights []float64
	traffic       traffic
}

// A share is the weight of the states that held a term, and that of all.
type share struct{ in, all float64 }

func (s share) ratio() float64 { return s.in / s.all }

// A visit is a subset that a chain was seen in, with the weight that undoes the tilt.
type visit struct {
	scored
	weight float64
}

const visitsPerRun = 2048

// newChain starts from the kept terms alone or, for an odd index, from a large random subset.
func newChain(p *problem, pairs [][2]int, index int) *chain {
	c := &chain{state: newState(p), random: rand.New(rand.NewPCG(p.settings.Seed, uint64(index)+1)), pairs: pairs, periods: p.periods(nil)}
	if math.Exp2(float64(len(p.free))) <= mostSeen { // the cursor will soon remember every subset
		c.screener = nil
	}
	var start []int
	for _, i := range c.random.Perm(len(p.free)) {
		if index%2 == 0 || float64(len(p.ColumnsOf(append(p.subset(start), p.free[i])))) >= min(p.n/2, 300) {
			break
		}
		start = append(start, p.free[i])
	}
	c.set(start)
	c.setTilt(make([]float64, len(p.logPrior)))
	return c
}

func (c *chain) setTilt(tilt []float64) {
	c.tilt, c.logPrior, c.weights = tilt, make([]float64, len(tilt)), make([]float64, len(tilt))
	for size, lift := range tilt {
		c.logPrior[size], c.weights[size] = c.problem.logPrior[size]+lift, math.Exp(-lift)
	}
	c.logPosterior = c.after()
}

// periods are longer for wide terms, which are dear to move, and, given
// their inclusions so far, for those of a tapered problem that seldom move.
func (p *problem) periods(inclusion []float64) []int {
	periods := make([]int, len(p.Terms))
	for t, term := range p.Terms {
		if periods[t] = 1; len(term.Columns) > narrowTerm {
			periods[t] = min(32, len(term.Columns)/8)
		} else if inclusion != nil && p.tapered() {
			periods[t] = int(max(1, min(16, 0.3/math.Sqrt(inclusion[t]*(1-inclusion[t])))))
		}
	}
	return periods
}

// run makes so many sweeps over the terms.
func (c *chain) run(ctx context.Context, sweeps int, swept func()) {
	c.earlier, c.last, c.visits, c.traffic = c.last, make([]share, len(c.Terms)), nil, make(traffic, len(c.logPrior))
	for sweep := 0; sweep < sweeps && ctx.Err() == nil; sweep++ {
		for _, t := range c.free {
			if sweep%c.periods[t] == 0 {
				c.gibbs(t)
			}
		}
		for _, pair := range c.pairs {
			if c.in[pair[0]] != c.in[pair[1]] || sweep%4 == 0 {
				c.propose(pair[0], pair[1])
			}
		}
		if len(c.jumps) > 0 {
			c.propose(c.jumps[c.random.IntN(len(c.jumps))]...)
		}
		c.swapAtRandom()
		if c.cursor.stale() {
			c.set(c.freeTerms())
		}
		if sweep%((sweeps-1)/visitsPerRun+1) == 0 {
			c.visits = append(c.visits, visit{scored{Terms: c.freeTerms(), logPosterior: c.logPosterior - c.tilt[c.size]}, c.weights[c.size]})
		}
		swept()
	}
}

// gibbs draws a term given the others, and counts its probability of being
// in. Those average to its inclusion with less noise than the draws do.
func (c *chain) gibbs(t int) {
	draw, was, size := c.random.Float64(), c.in[t], c.size
	// A draw above a bound on the chance of a change needs no exact chance.
	rough, bound := 0.0, 1.0
	if gain, margin, ok := c.roughGain(t); ok {
		rough, bound = 1/(1+math.Exp(-gain)), min(1, 0.002+math.Exp(gain+margin))
	}
	change := rough
	if draw < bound {
		exact := 1 / (1 + math.Exp(c.logPosterior-c.after(t)))
		if draw < exact {
			c.flip(t)
		}
		change += (exact - rough) / bound // which makes up for the rough answers, on average
	}
	at, in := &c.traffic[size], change
	if at.tries++; was {
		at.down, in, size = at.down+change, 1-change, size-1
	} else {
		at.up += change
	}
	c.last[t].in += in * c.weights[size+1]
	c.last[t].all += in*c.weights[size+1] + (1-in)*c.weights[size]
}

// propose moves terms together by Metropolis's rule. A large move is tried the less often, the dearer it is.
func (c *chain) propose(terms ...int) {
	var width float64
	for _, t := range terms {
		width += float64(len(c.Terms[t].Columns))
	}
	if width > 2*narrowTerm && c.random.Float64() > math.Pow(2*narrowTerm/width, 2) {
		return
	}
	allowance := c.random.ExpFloat64()
	if gain, margin, ok := c.roughGain(terms...); ok && gain+margin+allowance < 0 {
		return
	}
	if c.after(terms...)+allowance > c.logPosterior {
		c.flip(slices.Clone(c.changed)...)
	}
}

// jumpsBetween returns the sets of terms on which pairs of chains disagreed
// outright. They lead between modes that no small move joins, such as a column
// of levels and all of its own indicators.
func jumpsBetween(chains []*chain) (jumps [][]int) {
	const longest = 64
	for i, a := range chains {
		for _, b := range chains[:i] {
			jump := slices.DeleteFunc(slices.Clone(a.free), func(t int) bool { return math.Abs(a.last[t].ratio()-b.last[t].ratio()) < 0.6 })
			if 1 < len(jump) && len(jump) <= longest {
				jumps = append(jumps, jump)
			}
		}
	}
	return jumps
}

// swapAtRandom proposes terms that are out in place of terms that are in.
func (c *chain) swapAtRandom() {
	in := c.freeTerms()
	for range min(len(in), 1+len(c.free)/8) {
		i, other := c.random.IntN(len(in)), c.free[c.random.IntN(len(c.free))]
		if c.in[other] {
			continue
		}
		if c.propose(in[i], other); c.in[other] {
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
