package regress

import (
	"math"
	"math/bits"
	"slices"

	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// A walker is one goroutine's place in an enumeration. It keeps the matrix
// after each head term, so that the next block costs about one sweep.
type walker struct {
	*enumeration
	block int
	path  []step
	spare []linalg.Matrix
	lanes *lanes
	// reached is the leaders' bar when it last reported to them.
	reached                  float64
	rss, logs, weighed, work []float64
	deficient                []int // lanes
}

// A step is the state once the head terms before it are decided.
type step struct {
	swept        linalg.Matrix
	slopes, size int
	impossible   bool
}

func newWalker(e *enumeration) *walker {
	var widths []int
	for _, t := range e.tail {
		widths = append(widths, len(e.Terms[t].Columns))
	}
	vector := func() []float64 { return make([]float64, len(e.sizes)) }
	w := &walker{enumeration: e, path: make([]step, len(e.head)+1), spare: make([]linalg.Matrix, len(e.head)),
		lanes: newLanes(widths), reached: -math.MaxFloat64, logs: vector(), weighed: vector(), work: vector()}
	for level := range w.path {
		w.path[level] = step{swept: e.base, slopes: e.starts[0]}
	}
	return w
}

func (w *walker) goTo(block int) *step {
	for level := len(w.head) - bits.Len(uint(block^w.block)); level < len(w.head); level++ {
		next := w.path[level]
		if from, to := w.starts[level], w.starts[level+1]; w.has(block, level) && !next.impossible {
			next.slopes, next.size = next.slopes+to-from, next.size+1
			if next.impossible = !w.score.Allows(next.slopes); !next.impossible {
				w.spare[level] = linalg.Matrix{Rows: w.base.Rows, Columns: w.base.Rows, Data: append(w.spare[level].Data[:0], next.swept.Data...)}
				next.swept = w.spare[level]
				next.impossible = next.swept.Sweep(from, to, linalg.Aliased) != nil
			}
		}
		w.path[level+1] = next
	}
	w.block = block
	return &w.path[len(w.head)]
}

// weights returns prior·BF for each lane of a block, in units of e^logUnit, or nil if none
// can reach the floor. It offers the best to the leaders, unless they are nil.
func (w *walker) weights(block int, best *leaders) (weights []float64, logUnit float64) {
	at := w.goTo(block)
	if at.impossible {
		return nil, 0
	}
	w.rss, weights = w.lanes.residuals(at.swept), w.weighed
	// A Bayes factor rises as the rss or the number of slopes falls.
	least := simd.Min(w.rss)
	if w.score.LogFactor(at.slopes, floored(least))+slices.Max(w.logPrior[at.size:][:len(w.tail)+1]) < w.floor {
		return nil, 0
	}
	if w.table != nil && least >= w.table.Least {
		w.table.Factors(weights, w.rss, at.slopes, w.slopes)
		simd.Mul(weights, weights, w.priors[at.size])
		if best != nil && w.logUnit+math.Log(simd.Max(weights)) > best.bar-1e-5 {
			w.logPosteriors(at, best)
		}
		return weights, w.logUnit
	}
	logUnit = w.logPosteriors(at, best)
	simd.Affine(weights, w.logs, logUnit, 1, 0)
	simd.Exp(weights, weights)
	return weights, logUnit
}

// logPosteriors sets logs from rss, offers the best to the leaders unless they are nil, and returns the largest.
func (w *walker) logPosteriors(at *step, best *leaders) (peak float64) {
	if w.deficient = w.deficient[:0]; simd.Min(w.rss) < leastRSS || simd.Max(w.rss) > 1 {
		for lane, rss := range w.rss {
			if w.rss[lane] = floored(rss); math.IsInf(rss, 1) {
				w.deficient = append(w.deficient, lane)
			}
		}
	}
	w.score.LogFactors(w.logs, w.work, w.rss, at.slopes, w.slopes)
	simd.Add(w.logs, w.logs, w.logPriors[at.size])
	for _, lane := range w.deficient {
		w.logs[lane] = math.Inf(-1)
	}
	peak = simd.Max(w.logs)
	for lane := 0; best != nil && peak >= best.bar && lane < len(w.logs); lane++ {
		if w.logs[lane] >= best.bar {
			best.offer(scored{Terms: w.termsOf(w.block, lane), logPosterior: w.logs[lane]})
		}
	}
	return peak
}

// moments returns the posterior of the slopes over the block whose weights
// were just computed, which it overwrites.
func (w *walker) moments(block int, weights []float64) *average {
	at, l, scale := w.goTo(block), w.lanes, w.varianceScale()
	spreads, means, variances := w.work, l.means[l.y], l.scatter[l.y][l.y]
	var noise float64
	for lane, weight := range weights {
		if weight < 1e-100 { // and spare the processor subnormal numbers
			weights[lane], spreads[lane], means[lane], variances[lane] = 0, 0, 0, 0
			continue
		}
		rss := min(1, w.rss[lane])
		s := w.score.Shrinkage(at.slopes+int(w.slopes[lane]), rss)
		spreads[lane], means[lane], variances[lane] = weight*scale*s.Spread(rss), s.Mean-1, weight*s.Variance
		noise += weight * scale * s.Noise(rss)
	}
	l.average(weights, spreads)
	total := weights[0]
	swept := index.UpTo[int](w.starts[0])
	for level := range w.head {
		if w.has(block, level) {
			for c := w.starts[level]; c < w.starts[level+1]; c++ {
				swept = append(swept, c)
			}
		}
	}
	return &average{w.withSwept(at.swept, swept, spreads[0]/total, total), noise / total, total}
}

// withSwept extends the lanes' moments of z to the swept columns, whose slopes
// are −R·z, for R their regression on the rest, plus noise of covariance spread·(XᵀX)⁻¹.
func (w *walker) withSwept(m linalg.Matrix, swept []int, spread, total float64) normal {
	l, first := w.lanes, w.starts[len(w.head)]
	z, mean := linalg.New(l.y+1, l.y+1), make([]float64, l.y+1)
	for i := range mean {
		mean[i] = l.means[i][0]
		for j := range mean {
			z.Row(i)[j] = l.scatter[min(i, j)][max(i, j)][0] / total
		}
	}
	k := len(swept) + l.y
	slopes := normal{Columns: make([]int, k), Mean: make([]float64, k)}
	linear := linalg.New(k, l.y+1) // from z to the slopes
	for i, c := range swept {
		slopes.Columns[i] = w.columns[c]
		simd.Scale(linear.Row(i), m.Row(c)[first:], -1)
	}
	for j := range l.y {
		slopes.Columns[len(swept)+j], linear.Row(len(swept) + j)[j] = w.columns[first+j], 1
	}
	slopes.Covariance = linear.Times(z).Times(linear.Transposed())
	for i := range k {
		slopes.Mean[i] = simd.Dot(mean, linear.Row(i))
	}
	for i, a := range swept {
		for j, b := range swept {
			slopes.Covariance.Row(i)[j] -= spread * m.At(a, b)
		}
	}
	return slopes
}
