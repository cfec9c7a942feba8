package regress

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/internal/zellner"
)

// An enumeration scores every subset. A block fixes which of the head terms
// are in, by sweeping them, and has a lane for each subset of the tail terms.
type enumeration struct {
	*problem
	head, tail []int // terms; the first of head is the highest bit of a block
	// columns are those of the kept, head and tail terms, and starts says where each head term's begin.
	columns, starts []int
	base            linalg.Matrix // with the kept terms swept
	// The number of slopes, and of terms, in each lane.
	slopes, sizes []int32
	// The prior of each lane, by the number of head terms.
	priors, logPriors [][]float64
	walkers           []*walker
	// floor is a log posterior under which subsets can be neither listed nor, all together, 1e-12 of the whole.
	// bar is one that enough subsets are known to reach.
	floor, bar float64
	// table, unless nil, has the Bayes factors in units of e^logUnit.
	table   *zellner.Table
	logUnit float64
}

const (
	mostTailTerms   = 12 // their lanes stay in the second-level cache
	mostTailColumns = 32
	mostHeadTerms   = 24
	// Moments cost several times what weights do, so beyond so many blocks the light ones are sampled.
	mostAveragedBlocks = 4096
)

func newEnumeration(p *problem) *enumeration {
	// Wide terms go first, as they are swept least often there. Then strong ones,
	// so that most blocks lack one of them and have no weight worth averaging.
	strength := make([]float64, len(p.Terms))
	for t, term := range p.Terms {
		for _, j := range term.Columns {
			strength[t] += p.at(j, p.y) * p.at(j, p.y)
		}
	}
	order := slices.Clone(p.free)
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(len(p.Terms[b].Columns)-len(p.Terms[a].Columns), cmp.Compare(strength[b], strength[a]))
	})
	split := max(0, len(order)-mostTailTerms)
	for len(p.ColumnsOf(order[split:])) > mostTailColumns {
		split++
	}
	return &enumeration{problem: p, head: order[:split], tail: order[split:]}
}

func (g gaussian) enumerator() enumerator {
	e := newEnumeration(g.problem)
	nanoseconds := math.Exp2(float64(len(e.head))) * (8*math.Exp2(float64(len(e.tail))) + float64(e.y*e.y))
	return enumerator{e.run, mostHeadTerms + len(e.tail), len(e.free) <= mostTailTerms || nanoseconds < 1.5e9}
}

func (e *enumeration) run(ctx context.Context) (*findings, error) {
	e.columns = e.ColumnsOf(e.kept)
	for _, t := range e.head {
		e.starts, e.columns = append(e.starts, len(e.columns)), append(e.columns, e.Terms[t].Columns...)
	}
	e.starts, e.columns = append(e.starts, len(e.columns)), append(e.columns, e.ColumnsOf(e.tail)...)
	e.base = e.square(e.columns)
	e.base.Sweep(0, e.starts[0], 0)
	e.slopes, e.sizes = []int32{0}, []int32{0}
	for _, t := range e.tail {
		for lane := range len(e.sizes) {
			e.slopes, e.sizes = append(e.slopes, e.slopes[lane]+int32(len(e.Terms[t].Columns))), append(e.sizes, e.sizes[lane]+1)
		}
	}
	for head := range len(e.head) + 1 {
		logs, priors := make([]float64, len(e.sizes)), make([]float64, len(e.sizes))
		for lane, size := range e.sizes {
			logs[lane] = e.logPrior[head+int(size)]
		}
		simd.Exp(priors, logs)
		e.priors, e.logPriors = append(e.priors, priors), append(e.logPriors, logs)
	}
	e.walkers = make([]*walker, parallel.Threads(ctx))

	e.survey()

	logMasses, best, inclusion, err := e.weigh(ctx)
	if err != nil {
		return nil, err
	}
	logTotal := special.LogSumExp(logMasses)
	found := &findings{Search: Exact, Models: best.sorted(), Inclusion: inclusion.sums, logTotal: logTotal}
	for t, sum := range inclusion.sums {
		found.Inclusion[t] = min(1, sum*math.Exp(inclusion.logUnit-logTotal))
	}
	simd.Affine(logMasses, logMasses, logTotal, 1, 0)
	simd.Exp(logMasses, logMasses)
	return found, e.average(ctx, found, logMasses)
}

// inRuns splits the blocks into runs, works on those in parallel, and commits them in order.
func (e *enumeration) inRuns(ctx context.Context, stage string, work func(w *walker, from, to int) (commit func())) error {
	blocks, next := 1<<len(e.head), 0
	length := min(256, max(1, blocks/64))
	return parallel.Ordered(ctx, func(worker int) (parallel.Work, error) {
		from := next
		if next += length; from == blocks {
			return nil, nil
		}
		return func() (func() error, error) {
			if e.walkers[worker] == nil {
				e.walkers[worker] = newWalker(e)
			}
			commit := work(e.walkers[worker], from, from+length)
			return func() error {
				commit()
				occam.ReportProgress(ctx, stage, float64(from+length)/float64(blocks))
				return nil
			}, nil
		}, nil
	})
}

// survey sets the floor, the bar and the table, from the blocks of the strongest head terms.
func (e *enumeration) survey() {
	if e.floor, e.bar = math.Inf(-1), -math.MaxFloat64; len(e.head) < 4 {
		return
	}
	e.walkers[0] = newWalker(e)
	w, best, least := e.walkers[0], newLeaders(e.settings.Top), 1.0
	for weak := range len(e.head) + 1 {
		if weights, _ := w.weights((1<<len(e.head)-1)>>weak<<weak, best); weights != nil {
			least = min(least, simd.Min(w.rss))
		}
	}
	if len(best.sorted()) == 0 {
		return
	}
	e.logUnit, e.bar = best.list[0].logPosterior, best.bar
	e.floor = min(best.bar-1, e.logUnit+math.Log(1e-12)-float64(len(e.free))*math.Ln2)
	if e.logUnit-e.floor < 600 {
		const subsetsPerCell, mostCells = 64, 1 << 19
		e.table = e.score.NewTable(len(e.columns), max(leastRSS, least*(1-1/e.n)), e.logUnit, e.floor-slices.Max(e.logPrior),
			int(min(mostCells, math.Exp2(float64(len(e.free)))/subsetsPerCell)))
	}
}

// weigh returns the log of each block's unnormalised posterior, the best subsets, and each term's share of that posterior.
func (e *enumeration) weigh(ctx context.Context) (logMasses []float64, best *leaders, inclusion *scaledSums, err error) {
	logMasses, best, inclusion = make([]float64, 1<<len(e.head)), newLeaders(e.settings.Top), newScaledSums(len(e.Terms))
	err = e.inRuns(ctx, "scoring subsets", func(w *walker, from, to int) func() {
		own, sums, byTerm := &leaders{room: best.room, bar: max(e.bar, w.reached)}, newScaledSums(len(e.Terms)), make([]float64, len(e.Terms))
		for block := from; block < to; block++ {
			weights, logUnit := w.weights(block, own)
			if logMasses[block] = math.Inf(-1); weights != nil {
				logMasses[block] = logUnit + math.Log(e.fold(byTerm, block, weights))
				sums.add(byTerm, logUnit)
			}
		}
		return func() {
			best.offer(own.list...)
			inclusion.add(sums.sums, sums.logUnit)
			w.reached = best.bar
		}
	})
	return logMasses, best, inclusion, err
}

// fold returns the total of a block's weights, which it overwrites, and sets each free term's part of that.
func (e *enumeration) fold(byTerm []float64, block int, weights []float64) float64 {
	for bit, t := range slices.Backward(e.tail) {
		upper := weights[1<<bit : 2<<bit]
		byTerm[t] = simd.Sum(upper)
		simd.Add(weights[:1<<bit], weights, upper)
	}
	for level, t := range e.head {
		if byTerm[t] = 0; e.has(block, level) {
			byTerm[t] = weights[0]
		}
	}
	return weights[0]
}

// average adds the slopes' moments and a sample of subsets, given each block's share of the posterior.
func (e *enumeration) average(ctx context.Context, found *findings, shares []float64) error {
	resample(shares, mostAveragedBlocks, 1e-15)
	below := make([]float64, len(shares)+1)
	for block, share := range shares {
		below[block+1] = below[block] + share
	}
	draws := sampleSize(len(e.ColumnsOf(found.Models[0].Terms)))
	var all pool
	err := e.inRuns(ctx, "averaging", func(w *walker, from, to int) func() {
		var own pool
		var sample []weighted
		for block := from; block < to; block++ {
			if shares[block] == 0 {
				continue
			}
			weights, _ := w.weights(block, nil)
			simd.Scale(weights, weights, shares[block]/simd.Sum(weights))
			drawEvenly(weights, below[block], below[block+1], draws, func(lane int, weight float64) {
				sample = append(sample, weighted{e.termsOf(block, lane), weight})
			})
			own.add(w.moments(block, weights))
		}
		pooled := own.total()
		return func() {
			found.Sample = append(found.Sample, sample...)
			all.add(pooled)
		}
	})
	found.Average = all.total()
	return err
}

func (e *enumeration) has(block, level int) bool { return block>>(len(e.head)-1-level)&1 == 1 }

func (e *enumeration) termsOf(block, lane int) []int {
	terms := make([]int, 0, len(e.free))
	for level, t := range e.head {
		if e.has(block, level) {
			terms = append(terms, t)
		}
	}
	for bit, t := range e.tail {
		if lane>>bit&1 == 1 {
			terms = append(terms, t)
		}
	}
	return e.subset(terms)
}
