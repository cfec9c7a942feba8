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
	// priors has the log prior of each lane, by the number of head terms.
	priors  [][]float64
	walkers []*walker
}

const (
	mostTailTerms   = 12 // their lanes stay in the second-level cache
	mostTailColumns = 32
	mostHeadTerms   = 24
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
		e.priors = append(e.priors, make([]float64, len(e.sizes)))
		for lane, size := range e.sizes {
			e.priors[head][lane] = e.logPrior[head+int(size)]
		}
	}
	e.walkers = make([]*walker, parallel.Threads(ctx))

	logMasses, best, err := e.weigh(ctx)
	if err != nil {
		return nil, err
	}
	logTotal := special.LogSumExp(logMasses)
	found := &findings{Search: Exact, Models: best.sorted()}
	for i := range found.Models {
		found.Models[i].Probability = min(1, math.Exp(found.Models[i].logPosterior-logTotal))
	}
	simd.Affine(logMasses, logMasses, logTotal, 1, 0)
	simd.Exp(logMasses, logMasses)
	return found, e.average(ctx, found, logMasses, logTotal)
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

// floor returns a log posterior under which subsets can be neither listed nor,
// all together, 1e-15 of the whole. It comes from the blocks of the strongest head terms.
func (e *enumeration) floor() float64 {
	if len(e.head) < 4 {
		return math.Inf(-1)
	}
	e.walkers[0] = newWalker(e)
	var seen []float64
	for weak := range len(e.head) + 1 {
		seen = append(seen, e.walkers[0].logPosteriors((1<<len(e.head)-1)>>weak<<weak, math.Inf(-1))...)
	}
	room := newLeaders(e.settings.Top).room
	if slices.Sort(seen); len(seen) < room {
		return math.Inf(-1)
	}
	return min(seen[len(seen)-room]-1, seen[len(seen)-1]+math.Log(1e-15)-float64(len(e.free))*math.Ln2)
}

// weigh returns the log of each block's unnormalised posterior, and the best subsets.
func (e *enumeration) weigh(ctx context.Context) ([]float64, *leaders, error) {
	logMasses, best := make([]float64, 1<<len(e.head)), newLeaders(e.settings.Top)
	floor := e.floor()
	err := e.inRuns(ctx, "scoring subsets", func(w *walker, from, to int) func() {
		own := &leaders{room: best.room, bar: w.bar}
		for block := from; block < to; block++ {
			logs := w.logPosteriors(block, floor)
			peak := simd.Max(logs)
			if logMasses[block] = peak; math.IsInf(peak, -1) {
				continue
			}
			for lane := 0; peak >= own.bar && lane < len(logs); lane++ {
				if logs[lane] >= own.bar {
					own.offer(scored{Terms: e.termsOf(block, lane), logPosterior: logs[lane]})
				}
			}
			simd.Affine(logs, logs, peak, 1, 0)
			simd.Exp(logs, logs)
			logMasses[block] += math.Log(simd.Sum(logs))
		}
		return func() {
			best.offer(own.list...)
			w.bar = best.bar
		}
	})
	return logMasses, best, err
}

// average adds the inclusion probabilities, the slopes' moments and a sample
// of subsets, from the blocks whose share of the posterior is not negligible.
func (e *enumeration) average(ctx context.Context, found *findings, shares []float64, logTotal float64) error {
	negligible := 1e-15 / float64(len(shares))
	below := make([]float64, len(shares)+1)
	for block, share := range shares {
		below[block+1] = below[block] + share
	}
	draws := sampleSize(len(e.ColumnsOf(found.Models[0].Terms)))
	found.Inclusion = make([]float64, len(e.Terms))
	var all pool
	err := e.inRuns(ctx, "averaging", func(w *walker, from, to int) func() {
		var own pool
		var sample []weighted
		inclusion := make([]float64, len(e.Terms))
		for block := from; block < to; block++ {
			if shares[block] < negligible {
				continue
			}
			weights := w.weights(block, logTotal)
			drawEvenly(weights, below[block], below[block+1], draws, func(lane int, weight float64) {
				sample = append(sample, weighted{e.termsOf(block, lane), weight})
			})
			own.add(w.moments(block, weights, inclusion))
		}
		pooled := own.total()
		return func() {
			simd.Add(found.Inclusion, found.Inclusion, inclusion)
			found.Sample = append(found.Sample, sample...)
			all.add(pooled)
		}
	})
	if err != nil {
		return err
	}
	found.Average = all.total()
	for t, weight := range found.Inclusion {
		found.Inclusion[t] = min(1, weight/found.Average.weight)
	}
	for _, t := range e.kept {
		found.Inclusion[t] = 1
	}
	return nil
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
