package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/graph/internal/dag"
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

// familiesPerColumn bounds the kicks' work in all rounds. It binds where hidden causes link many columns, and each kick unsettles them all.
const familiesPerColumn = 10_000

func (p *Problem) climb(ctx context.Context, start dag.Graph) (*heuristic, error) {
	const mostRounds = 12
	d := p.Table.Columns()
	h := &heuristic{Problem: p, graph: start, nodes: make([]*node, d)}
	best, budget := p.LogEvidence(h.graph), familiesPerColumn*max(d, 100)
	for round := range mostRounds {
		occam.ReportProgress(ctx, "searching for the best graph", -1)
		if err := h.chooseCandidates(ctx); err != nil {
			return nil, err
		}
		// The first candidates are poor, and not worth a long search.
		before := h.scored()
		g, err := h.searchOrders(ctx, round, min(round, 2)*kicks(d)/2, budget/3)
		if err != nil {
			return nil, err
		}
		budget -= h.scored() - before
		gain := p.LogEvidence(g) - best
		if gain > rounding(best) {
			h.graph, best = g, best+gain
		}
		// In a wide table some edge that is there by chance can always be bettered.
		if round >= 2 && gain <= rounding(best)+float64(max(0, d-50))/10 {
			break
		}
	}
	return h, ctx.Err()
}

// chooseCandidates gives each column its neighbours, and those that look the most like neighbours.
func (h *heuristic) chooseCandidates(ctx context.Context) error {
	d := len(h.graph)
	added, children := make([][]int, d), h.graph.Reversed()
	err := parallel.For(ctx, d, func(_, child int) { added[child] = h.rankAdditions(child, h.graph[child], make([]bool, d)) })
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
		var spouses, grandparents []int
		for _, other := range children[child] {
			spouses = append(spouses, h.graph[other]...)
		}
		take(8, children[child])
		take(6, spouses)
		take(4, first(4, added[child]))
		take(2, first(2, h.rankSwaps(child, children.Ancestors(child))))
		take(6, first(12, h.alone[child])) // the first few are mostly neighbours, and taken already
		take(3, admirers[child])
		for _, other := range h.graph[child] {
			grandparents = append(grandparents, h.graph[other]...)
		}
		take(3, grandparents)
		h.nodes[child] = h.nodeFor(child, columns)
	})
}

func first(most int, ranked []int) []int { return ranked[:min(most, len(ranked))] }

// rankAdditions returns the columns that could be one more parent, the best first.
func (h *heuristic) rankAdditions(child int, parents []int, barred []bool) (ranked []int) {
	logs := make([]float64, len(h.graph))
	var more []int
	for other := range h.graph {
		if h.Allows(other, child) && !h.graph.Has(other, child) && !barred[other] {
			more = dag.Toggle(more[:0], parents, other)
			logs[other], ranked = h.Table.Family(child, more), append(ranked, other)
		}
	}
	slices.SortStableFunc(ranked, func(a, b int) int { return cmp.Compare(logs[b], logs[a]) })
	return ranked
}

// rankSwaps returns the columns that could replace the weakest of several parents, which may be only a proxy for them.
// Descendants would always come first, and are left out.
func (h *heuristic) rankSwaps(child int, descendants []bool) []int {
	if len(h.graph[child]) < 2 {
		return nil
	}
	without := func(parent int) []int { return dag.Toggle(nil, h.graph[child], parent) }
	weakest := slices.MaxFunc(h.graph[child], func(a, b int) int {
		return cmp.Compare(h.Table.Family(child, without(a)), h.Table.Family(child, without(b)))
	})
	return h.rankAdditions(child, without(weakest), descendants)
}

// nodeFor keeps the last round's node, with all that it has scored, if that has these columns.
func (h *heuristic) nodeFor(child int, columns []int) *node {
	n := h.nodes[child]
	if _, ok := n.maskOf(columns); !ok {
		last := n
		n = &node{columns: columns, self: slices.Index(columns, child), table: h.Table.Within(columns), most: h.MaxParents}
		for i := 0; last != nil && i < len(last.peaks); i++ {
			if parents, ok := n.maskOf(last.appendColumns(nil, last.peaks[i].parents)); ok {
				n.remember(choice{parents, last.peaks[i].log})
			}
		}
		n.allowed = (1<<len(columns) - 1) &^ (1 << n.self)
		n.required, _ = n.maskOf(h.Required[child])
	}
	if present, _ := n.maskOf(h.graph[child]); present != n.present {
		n.present, n.choices = present, memo[datedChoice]{}
	}
	return n
}
