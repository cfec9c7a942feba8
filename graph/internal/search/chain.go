package search

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam/graph/internal/dag"
)

// A chain is one walk over graphs.
type chain struct {
	*sampler
	random            *rand.Rand
	parents, children dag.Graph
	logs              []float64 // the evidence of each family
	total, bestTotal  float64
	best              dag.Graph
	seen              []int32 // how often each arrow was
	proposed          [2][]int
	below             [2][]bool
	spare             []int
}

func (s *sampler) newChain(i int) *chain {
	d := len(s.graph)
	c := &chain{sampler: s, random: rand.New(rand.NewPCG(s.Seed, uint64(i+1))), parents: s.graph.Clone(), children: s.graph.Reversed(),
		best: s.graph, seen: make([]int32, d*d), below: [2][]bool{make([]bool, d), make([]bool, d)}}
	for column, parents := range s.graph {
		c.logs = append(c.logs, s.family(column, parents))
	}
	return c
}

func (s *sampler) family(column int, parents []int) float64 {
	if mask, ok := s.nodes[column].maskOf(parents); ok {
		return s.nodes[column].score(mask)
	}
	if len(parents) > s.MaxParents {
		return math.Inf(-1)
	}
	return s.Table.Family(column, parents)
}

// sweep takes a step for each column. Which pair a step takes does not depend on the graph.
func (c *chain) sweep() {
	d := len(c.parents)
	for range d {
		switch kind := c.random.IntN(16); {
		case kind < 2 || len(c.pairs) == 0:
			c.addOrDrop(c.random.IntN(d))
		case kind < 5:
			c.redraw(c.pairs[c.random.IntN(len(c.pairs))])
		default:
			c.toggle(c.pairs[c.random.IntN(len(c.pairs))])
		}
		if c.total > c.bestTotal+1e-6 {
			c.best, c.bestTotal = c.parents.Clone(), c.total
		}
	}
	for from, to := range c.parents.Arrows {
		c.seen[from*d+to]++
	}
}

// addOrDrop proposes any column as one more parent, or to drop one. It lets the chain reach every graph.
func (c *chain) addOrDrop(to int) {
	d, parents := len(c.parents), c.parents[to]
	from, adds := c.random.IntN(d), c.random.IntN(2) == 0
	var logRatio float64
	switch {
	case adds && c.Allows(from, to) && !c.parents.Has(from, to):
		logRatio = c.logOdds + math.Log(float64(d)/float64(len(parents)+1))
	case !adds && len(parents) > 0:
		if from = parents[c.random.IntN(len(parents))]; c.Required.Has(from, to) {
			return
		}
		logRatio = -c.logOdds - math.Log(float64(d)/float64(len(parents)))
	default:
		return
	}
	if adds && c.leadsTo(to, from) {
		return
	}
	c.proposed[1] = dag.Toggle(c.proposed[1][:0], parents, from)
	if log := c.family(to, c.proposed[1]); log-c.logs[to]+logRatio > -c.random.ExpFloat64() {
		c.set(to, c.proposed[1], log)
	}
}

func (c *chain) leadsTo(from, to int) bool {
	clear(c.below[0])
	c.children.Mark(c.below[0], from)
	return c.below[0][to]
}

// toggle is a Metropolis step among the three states of a pair: no arrow, or one either way.
func (c *chain) toggle(pair [2]int) {
	if c.parents.Has(pair[1], pair[0]) || !c.parents.Has(pair[0], pair[1]) && c.random.IntN(2) == 0 {
		pair[0], pair[1] = pair[1], pair[0]
	}
	from, to := pair[0], pair[1]
	present := c.parents.Has(from, to)
	reverse := present && c.random.IntN(2) == 0
	if present && c.Required.Has(from, to) || !present && !c.Allows(from, to) || reverse && !c.Allows(to, from) {
		return
	}
	c.proposed[1] = dag.Toggle(c.proposed[1][:0], c.parents[to], from)
	logTo, logFrom, prior := c.family(to, c.proposed[1]), c.logs[from], c.logOdds
	if reverse {
		c.proposed[0] = dag.Toggle(c.proposed[0][:0], c.parents[from], to)
		logFrom, prior = c.family(from, c.proposed[0]), 0
	} else if present {
		prior = -prior
	}
	if logTo-c.logs[to]+logFrom-c.logs[from]+prior < -c.random.ExpFloat64() {
		return
	}
	if !present && c.leadsTo(to, from) {
		return
	}
	if reverse {
		clear(c.below[0])
		if c.parents.Mark(c.below[0], c.proposed[1]...); c.below[0][from] {
			return
		}
		c.set(from, c.proposed[0], logFrom)
	}
	c.set(to, c.proposed[1], logTo)
}

func (c *chain) set(column int, parents []int, log float64) {
	if slices.Equal(parents, c.parents[column]) {
		return
	}
	for _, changed := range [][]int{c.parents[column], parents} {
		for _, parent := range changed {
			c.children[parent], c.spare = dag.Toggle(c.spare[:0], c.children[parent], column), c.children[parent]
		}
	}
	c.total += log - c.logs[column]
	c.parents[column], c.logs[column] = append(c.parents[column][:0], parents...), log
}

// redraw is a Gibbs step on the parents of two columns at once (Goudie and
// Mukherjee 2016), among the sets in their pools. It crosses valleys that single arrows cannot.
func (c *chain) redraw(pair [2]int) {
	for i, column := range pair {
		mask, ok := c.nodes[column].maskOf(c.parents[column])
		if !ok || !slices.ContainsFunc(c.pools[column], func(p choice) bool { return p.parents == mask }) {
			return
		}
		// Descendants are those in the graph without the arrows into either column.
		clear(c.below[i])
		c.below[i][pair[1-i]] = true
		c.children.Mark(c.below[i], column)
		c.below[i][pair[1-i]] = false
	}
	// A column may not draw from below itself, and at most one may draw from below the other.
	var draws [2][2]choice
	for i, column := range pair {
		var own, others uint64
		for place, candidate := range c.nodes[column].columns {
			if c.below[i][candidate] {
				own |= 1 << place
			} else if c.below[1-i][candidate] {
				others |= 1 << place
			}
		}
		draws[i] = c.draw(c.pools[column], own, others)
	}
	best, highest := [2]int{}, math.Inf(-1)
	for _, kinds := range [][2]int{{0, 0}, {0, 1}, {1, 0}} {
		if gumbel := draws[0][kinds[0]].log + draws[1][kinds[1]].log - math.Log(c.random.ExpFloat64()); gumbel > highest {
			best, highest = kinds, gumbel
		}
	}
	for i, column := range pair {
		n, parents := c.nodes[column], draws[i][best[i]].parents
		c.proposed[i] = n.appendColumns(c.proposed[i][:0], parents)
		c.set(column, c.proposed[i], n.score(parents))
	}
}

// draw picks, of the sets with no barred parent, one with no marked parent and one with some.
// Each comes with the total log weight of its kind.
func (c *chain) draw(pool []choice, barred, marked uint64) (draws [2]choice) {
	const negligible = -15
	var top, sum [2]float64
	for _, p := range pool {
		if p.parents&barred != 0 {
			continue
		}
		kind := min(p.parents&marked, 1)
		if sum[kind] == 0 {
			top[kind] = p.log
		}
		if p.log-top[kind] > negligible {
			weight := math.Exp(p.log - top[kind])
			if sum[kind] += weight; c.random.Float64()*sum[kind] < weight {
				draws[kind].parents = p.parents
			}
		}
	}
	draws[0].log, draws[1].log = top[0]+math.Log(sum[0]), top[1]+math.Log(sum[1])
	return draws
}
