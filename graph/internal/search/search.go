// Package search finds the graph of the highest evidence, and the probability of each arrow over all graphs.
package search

import (
	"cmp"
	"context"
	"math"

	"github.com/occam/occam/graph/internal/dag"
	"github.com/occam/occam/graph/internal/score"
	"github.com/occam/occam/internal/linalg"
)

const (
	// MaxExact is the most columns that dynamic programming takes.
	MaxExact = 20
	// MaxParents is the most parents of any column.
	MaxParents = 40
	// quickWork bounds the work of scoring families for an exact search that nobody asked for.
	quickWork = 1.5e9
	// quickTerms does the same for the sum over graphs. It is above 3¹⁸.
	quickTerms = 6e8
)

// A Problem is a table and the graphs that may explain it.
type Problem struct {
	Table *score.Table
	// Required must be acyclic and allowed.
	Required   dag.Graph
	Forbidden  map[[2]int]bool
	MaxParents int
	Seed       uint64
	// Sparse, if set, is [score.Table.Sparse]. It gives the probabilities, and any graph that is not the proven best.
	Sparse *score.Table
}

// Found is the outcome of a search.
type Found struct {
	Graph dag.Graph
	// Exact says that the graph is the proven best of those with at most MaxParents, and Sampled that the probabilities are from MCMC.
	Exact, Sampled bool
	MaxParents     int
	// Arrows has the probability of the arrow from each row to each column.
	Arrows linalg.Matrix
	// Error is the greatest standard error of the probability that two columns are joined.
	Error float64
}

// ArrowOdds is the factor of each arrow in the prior of a graph. All graphs on
// up to five columns are as likely; beyond that a column expects about two
// parents, so that the many pairs of a wide table do not yield edges by chance.
func ArrowOdds(columns int) float64 { return min(1, 4/float64(columns-1)) }

// strict returns the problem under the sparse score, if it has one.
func (p Problem) strict() *Problem {
	p.Table = cmp.Or(p.Sparse, p.Table)
	return &p
}

func (p *Problem) logOdds() float64 {
	if p.Table == p.Sparse { // which holds the prior on graphs already
		return 0
	}
	return math.Log(ArrowOdds(p.Table.Columns()))
}

// Allows reports whether an arrow may be in a graph.
func (p *Problem) Allows(from, to int) bool {
	return from != to && p.Table.MayJoin(from, to) && !p.Forbidden[[2]int{from, to}]
}

// LogEvidence returns that of a graph.
func (p *Problem) LogEvidence(g dag.Graph) (sum float64) {
	for child, parents := range g {
		sum += p.Table.Family(child, parents)
	}
	return sum
}

// rounding is the difference between evidences of about this size that means nothing.
func rounding(logEvidence float64) float64 { return 1e-9 + 1e-13*math.Abs(logEvidence) }

// quickParents returns the most parents at which an exact search is quick, or 0 if there is none.
func (p *Problem) quickParents() int {
	if p.Table.Columns() > MaxExact {
		return 0
	}
	most := p.MaxParents
	for most > 0 && p.Table.SubsetsWork(most) > quickWork {
		most--
	}
	return most
}

// Best searches exactly if that is quick. If it is quick only under a cap on
// parents, the cap must leave room above the graph that a heuristic finds.
func (p *Problem) Best(ctx context.Context) (*Found, error) {
	most := p.quickParents()
	if most == p.MaxParents {
		return p.exact(ctx, most, quickTerms)
	}
	h, err := p.strict().climb(ctx, p.Required)
	if err != nil {
		return nil, err
	}
	if most > max(h.graph.MostParents(), 2) {
		return p.exact(ctx, most, quickTerms)
	}
	return h.sample(ctx)
}

// Heuristic searches among orders of the columns, and samples graphs for the probabilities.
func (p *Problem) Heuristic(ctx context.Context) (*Found, error) {
	h, err := p.strict().climb(ctx, p.Required)
	if err != nil {
		return nil, err
	}
	return h.sample(ctx)
}

// Class returns the graphs that are equivalent to g and that keep to the constraints.
func (p *Problem) Class(g dag.Graph) *dag.Class {
	return g.Class(func(from, to int) bool { return p.Required.Has(from, to) || !p.Allows(to, from) })
}

// canonical picks one of the graphs that the data cannot tell from g, so that rounding does not.
func (p *Problem) canonical(g dag.Graph) dag.Graph {
	first := p.Class(g).First()
	if best := p.LogEvidence(g); p.LogEvidence(first) < best-rounding(best) || first.MostParents() > g.MostParents() {
		return g // Dirichlet(½) does tell them apart
	}
	return first
}
