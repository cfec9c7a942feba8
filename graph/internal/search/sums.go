package search

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// sums adds up all graphs, each once, by inclusion and exclusion over their
// sinks and sources (Tian and He 2009). With Aⱼ(U) the lattice's weight of
// node j with parents in U, and ± the sign (−1)^(|T|+1),
//
//	H(S) = Σ ± H(U)·Πⱼ∈T Aⱼ(U)      over U ∪ T = S, weighs the graphs on S;
//	G(U) = Σ ± G(U ∪ T)·Πⱼ∈T Aⱼ(U)  over T outside U, weighs the ways to add the rest.
//
// H(U) times the terms of G(U) with j in T weighs the graphs in which U is just
// the nodes that do not descend from j. No term outweighs its sum, so little is
// lost to cancelling. Each sum is held as a multiple of its best order's weight.
type sums struct {
	lattice
	all        uint32
	head, tail []scaled
	// live has the sets of each size that start any order with weight enough to matter.
	live  [][]uint32
	signs []float64 // of T, by its place among the subsets of any set
	terms [][]float64
}

// scaled is value·exp(log).
type scaled struct{ log, value float64 }

// block is the most terms that are worked on at once, as a power of 2.
const block = 10

// newSums finds the sets that matter. The clearer the graph, the fewer they are.
func newSums(l lattice) *sums {
	d, heads, tails := len(l), l.heads(), l.tails()
	s := &sums{lattice: l, all: 1<<d - 1, head: make([]scaled, 1<<d), tail: make([]scaled, 1<<d), live: make([][]uint32, d+1)}
	negligible := tails[0] - 25 - special.LogGamma(float64(d+2)) // (d+1)! counts the orders through all sets
	for set := range heads {
		if s.head[set].log, s.tail[set].log = -impossible, impossible; heads[set]+tails[set] > negligible {
			size := bits.OnesCount(uint(set))
			s.head[set].log, s.tail[set].log, s.live[size] = heads[set], tails[set], append(s.live[size], uint32(set))
		}
	}
	return s
}

// work counts the terms, which are 3ᵈ at most.
func (s *sums) work() (terms float64) {
	for size, sets := range s.live {
		terms += math.Ldexp(float64(len(sets)), len(s.lattice)-size)
	}
	return terms
}

// arrows returns the probability of each arrow.
func (s *sums) arrows(ctx context.Context) (linalg.Matrix, error) {
	for t := range uint(1 << block) {
		s.signs = append(s.signs, float64(bits.OnesCount(t)%2*2-1))
	}
	for range parallel.Threads(ctx) {
		s.terms = append(s.terms, make([]float64, 2<<block))
	}
	if err := s.sumHeads(ctx); err != nil {
		return linalg.Matrix{}, err
	}
	return s.sumTails(ctx)
}

// split divides the nodes outside a set into the lowest few, for one block of terms, and the others.
// It writes Σⱼ∈T ln Aⱼ(set) for each subset T of the former, in order.
func (s *sums) split(set, outside uint32, logs []float64) (low, high uint32, _ []float64) {
	logs[0], high = 0, outside
	n := 1
	for ; high != 0 && n < 1<<block; n, high = 2*n, high&(high-1) {
		weight := s.at(bits.TrailingZeros32(high), set)
		if n < 8 {
			for i := range n {
				logs[n+i] = logs[i] + weight
			}
		} else {
			simd.Affine(logs[n:2*n], logs, 0, 1, weight)
		}
	}
	return outside ^ high, high, logs[:n]
}

// weigh returns Σⱼ∈T ln Aⱼ(set), and (−1)^|T|.
func (s *sums) weigh(set, t uint32) (log, sign float64) {
	for node := range members(t) {
		log += s.at(node, set)
	}
	return log, float64(1 - bits.OnesCount32(t)%2*2)
}

// subsets yields those of a set, in order.
func subsets(set uint32) func(yield func(uint32) bool) {
	return func(yield func(uint32) bool) {
		for t := uint32(0); yield(t) && t != set; t = (t - set) & set {
		}
	}
}

// sumHeads adds each H(U) into its supersets. A task owns those with the same top bits.
func (s *sums) sumHeads(ctx context.Context) error {
	d := len(s.lattice)
	shift := d - min(d/5, 3)
	s.head[0].value = 1
	for size, sets := range s.live[:d] {
		occam.ReportProgress(ctx, "summing over graphs", float64(size)/float64(2*d))
		err := parallel.For(ctx, 1<<(d-shift), func(worker, task int) {
			top := (s.all>>shift - uint32(task)) << shift
			for _, set := range sets {
				if set>>shift<<shift&^top == 0 && ctx.Err() == nil {
					s.push(set, top&^set, (1<<shift-1)&^set, s.terms[worker])
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// push adds the terms of H(set) whose T has all the fixed nodes and any of the free ones.
func (s *sums) push(set, fixed, free uint32, room []float64) {
	low, high, logs := s.split(set, free, room)
	from, terms := s.head[set], room[len(logs):][:len(logs)]
	for upper := range subsets(high) {
		log, sign := s.weigh(set, fixed|upper)
		log += from.log
		base, t := set|fixed|upper, uint32(0)
		for i := range terms {
			terms[i], t = log+logs[i]-s.head[base|t].log, (t-low)&low
		}
		expAbove(terms)
		simd.Mul(terms, terms, s.signs)
		factor := sign * from.value
		for _, term := range terms {
			if base|t != set {
				s.head[base|t].value += factor * term
			}
			t = (t - low) & low
		}
	}
}

// sumTails finds each G(U), from the largest sets down, and with it the arrows that come from U.
func (s *sums) sumTails(ctx context.Context) (linalg.Matrix, error) {
	const tasks = 32
	d := len(s.lattice)
	s.tail[s.all].value = 1
	parts := linalg.New(tasks, d*d)
	for size := d - 1; size >= 0; size-- {
		occam.ReportProgress(ctx, "summing over graphs", 1-float64(size)/float64(2*d))
		sets := s.live[size]
		err := parallel.For(ctx, tasks, func(worker, task int) {
			for _, set := range sets[task*len(sets)/tasks : (task+1)*len(sets)/tasks] {
				if ctx.Err() == nil {
					s.pull(set, parts.Row(task), s.terms[worker])
				}
			}
		})
		if err != nil {
			return linalg.Matrix{}, err
		}
	}
	arrows := linalg.New(d, d)
	parts.AddRows(arrows.Data, slices.Repeat([]float64{1}, tasks))
	for i, p := range arrows.Data {
		arrows.Data[i] = min(max(p, 0), 1)
	}
	return arrows, nil
}

// pull sets G(set), and adds to the arrows into each node of which the set is the non-descendants.
func (s *sums) pull(set uint32, arrows, room []float64) {
	low, high, logs := s.split(set, s.all^set, room)
	terms := room[len(logs):][:len(logs)]
	var withNode [MaxExact]float64
	var total float64
	var values, ofLow [1 << block]float64
	for upper := range subsets(high) {
		log, sign := s.weigh(set, upper)
		log -= s.tail[set].log
		base, t := set|upper, uint32(0)
		for i := range terms {
			to := s.tail[base|t] // the set's own value is still 0
			terms[i], values[i], t = log+logs[i]+to.log, to.value, (t-low)&low
		}
		expAbove(terms)
		simd.Mul(terms, terms, values[:])
		simd.Mul(terms, terms, s.signs)
		simd.AddScaled(ofLow[:len(terms)], ofLow[:], terms, sign)
		sum := sign * simd.Sum(terms)
		total += sum
		for node := range members(upper) {
			withNode[node] += sum
		}
	}
	for n := len(terms) / 2; n > 0; n /= 2 {
		node := bits.Len32(low) - 1
		withNode[node], low = simd.Sum(ofLow[n:2*n]), low^1<<node
		simd.Add(ofLow[:n], ofLow[:], ofLow[n:])
	}
	s.tail[set].value = total
	from, whole := s.head[set], s.head[s.all]
	share := from.value / whole.value * math.Exp(from.log+s.tail[set].log-whole.log)
	// Given the set, a node has a parent in it unless it draws its parents from the others.
	d, without := len(s.lattice), room[:0]
	for node := range members(s.all ^ set) {
		for parent := range members(set) {
			without = append(without, s.at(node, set^1<<parent)-s.at(node, set))
		}
	}
	expAbove(without)
	for node := range members(s.all ^ set) {
		for parent := range members(set) {
			arrows[parent*d+node] += share * withNode[node] * (1 - without[0])
			without = without[1:]
		}
	}
}
