package search

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/occam/occam/graph/internal/dag"
	"github.com/occam/occam/graph/internal/score"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
)

// impossible stands for a log weight of −Inf, in sums where that would give NaN.
const impossible = -1e30

// A lattice has, for each node and each set of others, the log weight of the
// node with parents from that set: that of the best parents, or the sum over all.
type lattice [][]float64

// at takes a set that does not hold the node.
func (l lattice) at(node int, set uint32) float64 { return l[node][squeeze(set, node)] }

// squeeze removes a node's bit from a set, and spread puts it back as 0.
func squeeze(set uint32, node int) uint32 { return set&(1<<node-1) | set>>(node+1)<<node }
func spread(set uint32, node int) uint32  { return set&(1<<node-1) | set>>node<<(node+1) }

// members yields the nodes of a set, in order.
func members[Set uint32 | uint64](set Set) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for rest := uint64(set); rest != 0 && yield(bits.TrailingZeros64(rest)); rest &= rest - 1 {
		}
	}
}

// Exact finds the best graph by dynamic programming over sets of columns
// (Silander and Myllymäki 2006), and sums over all graphs for the probabilities.
func (p *Problem) Exact(ctx context.Context) (*Found, error) {
	return p.exact(ctx, p.MaxParents, math.Inf(1))
}

// exact leaves the probabilities to MCMC if their sum has more than so many terms.
func (p *Problem) exact(ctx context.Context, mostParents int, mostTerms float64) (*Found, error) {
	subsets, err := p.Table.Subsets(ctx, mostParents)
	if err != nil {
		return nil, err
	}
	d := p.Table.Columns()
	l := make(lattice, d)
	if err := l.fill(ctx, p, subsets, 0, simd.Larger); err != nil {
		return nil, err
	}
	found := &Found{Graph: p.canonical(l.bestGraph()), Exact: true, MaxParents: mostParents}
	if p = p.strict(); p.Sparse != nil {
		if subsets, err = p.Table.Subsets(ctx, mostParents); err != nil {
			return nil, err
		}
	}
	if err := l.fill(ctx, p, subsets, p.logOdds(), addLogs); err != nil {
		return nil, err
	}
	if s := newSums(l); s.work() <= mostTerms {
		found.Arrows, err = s.arrows(ctx)
		return found, err
	}
	capped := *p
	capped.MaxParents = mostParents
	h, err := capped.climb(ctx, found.Graph)
	if err != nil {
		return nil, err
	}
	sampled, err := h.sample(ctx)
	if err != nil {
		return nil, err
	}
	sampled.Graph, sampled.Exact = found.Graph, true
	return sampled, nil
}

// fill weighs each set of parents, and combines it with its subsets.
func (l lattice) fill(ctx context.Context, p *Problem, subsets *score.Subsets, logOdds float64, combine func(dst, a, b []float64)) error {
	size := 1 << (len(l) - 1)
	spares := make([][]float64, parallel.Threads(ctx))
	return parallel.For(ctx, len(l), func(worker, node int) {
		var required, allowed uint32
		for other := range l {
			if p.Allows(other, node) {
				allowed |= 1 << other
			}
			if p.Required.Has(other, node) {
				required |= 1 << other
			}
		}
		weights, spare := slices.Grow(l[node][:0], size)[:size], slices.Grow(spares[worker][:0], size)[:size]
		base := subsets.Family(node, required)
		for i := range weights {
			weights[i] = impossible
			if set := spread(uint32(i), node); set&required == required && set&^allowed == 0 {
				weights[i] = max(impossible, subsets.Family(node, set)-base+logOdds*float64(bits.OnesCount32(set)))
			}
		}
		// Each pass deals with the top bit and moves it to the bottom, so all passes are long vectors.
		for range len(l) - 1 {
			without, with := weights[:size/2], weights[size/2:]
			combine(with, with, without)
			for i := range with {
				spare[2*i], spare[2*i+1] = without[i], with[i]
			}
			weights, spare = spare, weights
		}
		l[node], spares[worker] = weights, spare
	})
}

// addLogs sets dst = ln(eᵃ + eᵇ).
func addLogs(dst, a, b []float64) {
	var room [2][512]float64
	for start := 0; start < len(dst); start += len(room[0]) {
		n := min(len(room[0]), len(dst)-start)
		larger, rest := room[0][:n], room[1][:n]
		simd.Larger(larger, a[start:], b[start:])
		simd.Sub(rest, a[start:], b[start:])
		for i, gap := range rest {
			rest[i] = -math.Abs(gap)
		}
		expAbove(rest)
		simd.Affine(rest, rest, 0, 1, 1)
		simd.Log(rest, rest)
		simd.Add(dst[start:start+n], larger, rest)
	}
}

var floor = slices.Repeat([]float64{-200}, 512)

// expAbove exponentiates in place, but to no less than e⁻²⁰⁰: numbers near underflow are slow.
func expAbove(x []float64) {
	for piece := range slices.Chunk(x, len(floor)) {
		simd.Larger(piece, piece, floor)
		simd.Exp(piece, piece)
	}
}

// heads returns, for each set, the weight of its best order as the start of an order of all nodes.
func (l lattice) heads() []float64 {
	heads := make([]float64, 1<<len(l))
	for set := uint32(1); int(set) < len(heads); set++ {
		best := math.Inf(-1)
		for last := range members(set) {
			if weight := heads[set^1<<last] + l.at(last, set^1<<last); weight > best {
				best = weight
			}
		}
		heads[set] = best
	}
	return heads
}

// tails returns, for each set, the weight of the best order of the other nodes after it.
func (l lattice) tails() []float64 {
	tails, all := make([]float64, 1<<len(l)), uint32(1)<<len(l)-1
	for rest := uint32(1); rest <= all; rest++ {
		set, best := all^rest, math.Inf(-1)
		for next := range members(rest) {
			if weight := tails[set|1<<next] + l.at(next, set); weight > best {
				best = weight
			}
		}
		tails[set] = best
	}
	return tails
}

// bestGraph retraces the best order from its end, and drops each parent that a node does as well without.
func (l lattice) bestGraph() dag.Graph {
	heads, g := l.heads(), make(dag.Graph, len(l))
	for set := uint32(len(heads) - 1); set != 0; {
		for last := range members(set) {
			parents := set ^ 1<<last
			if best := l.at(last, parents); heads[parents]+best == heads[set] {
				set = parents
				for parent := range members(parents) {
					if l.at(last, parents^1<<parent) >= best-rounding(0) {
						parents ^= 1 << parent
					}
				}
				g[last] = slices.Collect(members(parents))
				break
			}
		}
	}
	return g
}
