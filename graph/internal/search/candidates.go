package search

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/graph/internal/dag"
	"github.com/occam/occam/graph/internal/score"
	"github.com/occam/occam/internal/parallel"
)

// A heuristic alternates two steps until neither gains: it scores every column
// against all others to choose its candidate parents, and then searches among
// orders of the columns with parents from those alone.
type heuristic struct {
	*Problem
	graph dag.Graph
	nodes []*node
	alone [][]int // for each column, the others by their worth as its only parent
}

// A node is a column with its candidate parents. A set of them is a mask of their places in columns.
type node struct {
	columns           []int // the candidates and the column itself, in order
	self              int
	table             *score.Table
	most              int
	allowed, required uint64
	// present is the parents in the best graph so far.
	present  uint64
	families memo[float64]
	choices  memo[choice]
}

// A choice is a set of parents and their log evidence.
type choice struct {
	parents uint64
	log     float64
}

func (p *Problem) climb(ctx context.Context, start dag.Graph) (*heuristic, error) {
	const mostRounds = 12
	d := p.Table.Columns()
	h := &heuristic{Problem: p, graph: start, nodes: make([]*node, d)}
	best, random := p.LogEvidence(h.graph), rand.New(rand.NewPCG(p.Seed, 0))
	for round := range mostRounds {
		occam.ReportProgress(ctx, "searching for the best graph", -1)
		if err := h.chooseCandidates(ctx); err != nil {
			return nil, err
		}
		// The first candidates are poor, and not worth a long search.
		g := newOrder(h, random).improve(ctx, min(round, 2)*kicksPerColumn*d/2)
		if found := p.LogEvidence(g); found > best+rounding(best) {
			h.graph, best = g, found
		} else if round >= 2 {
			break
		}
	}
	return h, ctx.Err()
}

// chooseCandidates gives each column its neighbours, and those that look the most like neighbours.
func (h *heuristic) chooseCandidates(ctx context.Context) error {
	d := len(h.graph)
	added, children := make([][]int, d), h.graph.Reversed()
	err := parallel.For(ctx, d, func(_, child int) { added[child] = h.rankAdditions(child) })
	if err != nil {
		return err
	}
	if h.alone == nil {
		h.alone = added
	}
	admirers := make([][]int, d)
	for rank := range 3 {
		for child, ranked := range added {
			if rank < len(ranked) {
				admirers[ranked[rank]] = append(admirers[ranked[rank]], child)
			}
		}
	}
	return parallel.For(ctx, d, func(_, child int) {
		columns := dag.Toggle(nil, h.graph[child], child)
		take := func(most int, others []int) {
			for _, other := range others {
				if most > 0 && len(columns) < 64 && h.Allows(other, child) && !slices.Contains(columns, other) {
					columns, most = dag.Toggle(nil, columns, other), most-1
				}
			}
		}
		var spouses, siblings []int
		for _, other := range children[child] {
			spouses = append(spouses, h.graph[other]...)
		}
		take(8, children[child])
		take(6, spouses)
		take(4, added[child][:min(4, len(added[child]))])
		take(6, h.alone[child][:min(6, len(h.alone[child]))])
		take(3, admirers[child])
		for _, other := range h.graph[child] {
			siblings = append(siblings, h.graph[other]...)
		}
		take(3, siblings)
		h.nodes[child] = h.nodeFor(child, columns)
	})
}

// rankAdditions returns the columns that could be one more parent, the best first.
func (h *heuristic) rankAdditions(child int) (ranked []int) {
	logs := make([]float64, len(h.graph))
	var parents []int
	for other := range h.graph {
		if h.Allows(other, child) && !h.graph.Has(other, child) {
			parents = dag.Toggle(parents[:0], h.graph[child], other)
			logs[other], ranked = h.Table.Family(child, parents), append(ranked, other)
		}
	}
	slices.SortStableFunc(ranked, func(a, b int) int { return cmp.Compare(logs[b], logs[a]) })
	return ranked
}

// nodeFor keeps the last round's node, with all that it has scored, if that has these columns.
func (h *heuristic) nodeFor(child int, columns []int) *node {
	n := h.nodes[child]
	if _, ok := n.maskOf(columns); !ok {
		n = &node{columns: columns, self: slices.Index(columns, child), table: h.Table.Within(columns), most: h.MaxParents}
		n.allowed = (1<<len(columns) - 1) &^ (1 << n.self)
		n.required, _ = n.maskOf(h.Required[child])
	}
	if present, _ := n.maskOf(h.graph[child]); present != n.present {
		n.present, n.choices = present, memo[choice]{}
	}
	return n
}

// maskOf returns the set of some columns, which must be in order, if they are all the node's.
func (n *node) maskOf(columns []int) (mask uint64, ok bool) {
	if n == nil {
		return 0, false
	}
	place := 0
	for _, column := range columns {
		for place < len(n.columns) && n.columns[place] < column {
			place++
		}
		if place == len(n.columns) || n.columns[place] != column {
			return 0, false
		}
		mask |= 1 << place
	}
	return mask, true
}

func (n *node) appendColumns(dst []int, mask uint64) []int {
	for place := range members(mask) {
		dst = append(dst, n.columns[place])
	}
	return dst
}

// score returns the log evidence of a set of parents. Many goroutines may call it.
func (n *node) score(parents uint64) float64 {
	if log, known := n.families.get(parents); known {
		return log
	}
	if bits.OnesCount64(parents) > n.most {
		return math.Inf(-1)
	}
	places := make([]int, 0, 16)
	for place := range members(parents) {
		places = append(places, place)
	}
	return n.table.Family(n.self, places)
}

// family is score, and keeps the answer.
func (n *node) family(parents uint64) choice {
	log, known := n.families.get(parents)
	if !known {
		log = n.score(parents)
		n.families.put(parents, log)
	}
	return choice{parents, log}
}

// choose returns good parents from among some candidates: the better of the
// ascents from none and from the present ones.
func (n *node) choose(among uint64) choice {
	best, known := n.choices.get(among)
	if !known {
		best = n.ascend(n.required, among)
		if start := n.present & among; start != best.parents && start != n.required {
			if other := n.ascend(start, among); other.log > best.log {
				best = other
			}
		}
		n.choices.put(among, best)
	}
	return best
}

// ascend adds or drops the parent that gains most, until none gains.
func (n *node) ascend(parents, among uint64) choice {
	for best := n.family(parents); ; parents = best.parents {
		for place := range members(among &^ n.required) {
			if next := n.family(parents ^ 1<<place); next.log > best.log+rounding(0) {
				best = next
			}
		}
		if best.parents == parents {
			return best
		}
	}
}
