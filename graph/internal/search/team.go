package search

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam/graph/internal/dag"
	"github.com/occam/occam/internal/parallel"
)

// searchers is how many searches share a round's kicks. It is fixed, so that threads do not change the result.
const searchers = 2

// searchOrders starts the searchers from the present graph, each with its own copy of the nodes, and combines what they find.
func (h *heuristic) searchOrders(ctx context.Context, round, kicks, families int) (dag.Graph, error) {
	var team [searchers]*heuristic
	var found [searchers]dag.Graph
	for i := range team {
		team[i] = &heuristic{Problem: h.Problem, graph: h.graph, nodes: slices.Clone(h.nodes)}
		for column := 0; column < len(h.nodes) && i > 0; column++ {
			team[i].nodes[column] = h.nodes[column].clone()
		}
	}
	err := parallel.For(ctx, searchers, func(_, i int) {
		random := rand.New(rand.NewPCG(h.Seed, uint64(chains+1+round*searchers+i)))
		found[i] = newOrder(team[i], random).improve(ctx, kicks/searchers, families/searchers)
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(found[:], func(a, b dag.Graph) int { return cmp.Compare(h.LogEvidence(b), h.LogEvidence(a)) })
	for _, other := range found[1:] {
		h.graft(found[0], other)
	}
	return found[0], parallel.For(ctx, len(h.nodes), func(_, column int) {
		for _, other := range team[1:] {
			h.nodes[column].learn(other.nodes[column])
		}
	})
}

// graft gives a graph each patch of another that is better and makes no cycle. A patch is columns linked by arrows that only one graph has.
func (h *heuristic) graft(g, other dag.Graph) {
	links := make(dag.Graph, len(g))
	for _, pair := range [][2]dag.Graph{{g, other}, {other, g}} {
		for from, to := range pair[0].Arrows {
			if !pair[1].Has(from, to) {
				links[from], links[to] = append(links[from], to), append(links[to], from)
			}
		}
	}
	for first := range g {
		if links[first] == nil {
			continue
		}
		patch, grafted, gain := make([]bool, len(g)), slices.Clone(g), 0.0
		links.Mark(patch, first)
		for column, inside := range patch {
			if inside {
				gain += h.Table.Family(column, other[column]) - h.Table.Family(column, g[column])
				grafted[column], links[column] = other[column], nil
			}
		}
		if _, cycle := grafted.Order(); gain > 1e-6 && cycle == nil {
			copy(g, grafted)
		}
	}
}
