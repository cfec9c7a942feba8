package words

import (
	"context"
	"math"
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// strengths are how firmly a word's frequency in a class may be tied to its
// pooled one, in occurrences for each class. One more hypothesis, the last, is that they are equal.
var strengths = [...]float64{1.0 / 64, 1.0 / 16, 1.0 / 4, 1, 4, 16, 64}

const hypotheses = len(strengths) + 1

// A shrinkage weighs the hypotheses for each word. Under strength a, a word's occurrences
// fall on the K classes by a Dirichlet-multinomial about their shares, of concentration K·a.
//
// A text that has used a word is likely to use it again, whatever its class.
// So a word's counts are scaled down until they sum to the number of texts that have it.
type shrinkage struct {
	words *listing
	// shares are the classes' shares of all words, and classes is K, the number that have any.
	shares  []float64
	classes float64
	// posterior has a row for each hypothesis and a column for each word.
	posterior linalg.Matrix
	// logFactor is the log Bayes factor against all words being equal in all classes.
	logFactor float64
}

// run is how many words a thread takes at a time.
const run = 512

// eachRun visits the words in runs, concurrently. It is too quick to need stopping.
func eachRun(ctx context.Context, words int, visit func(worker, start, end int)) {
	_ = parallel.For(context.WithoutCancel(ctx), (words+run-1)/run, func(worker, i int) { visit(worker, i*run, min(words, (i+1)*run)) })
}

func newShrinkage(ctx context.Context, words *listing, classes int) *shrinkage {
	s := &shrinkage{words: words, shares: make([]float64, classes), posterior: newMatrix(hypotheses, words.size())}
	for i := range words.size() {
		classes, tallies := words.cells(i)
		total := sum(tallies)
		for j, v := range tallies {
			s.shares[classes[j]] += v.count * (total.texts / total.count)
		}
	}
	all := simd.Sum(s.shares)
	for c, share := range s.shares {
		if share > 0 {
			s.shares[c], s.classes = share/all, s.classes+1
		}
	}
	logSums, risings := make([]float64, words.size()), make([][]*rising, parallel.Threads(ctx))
	eachRun(ctx, words.size(), func(worker, start, end int) {
		if risings[worker] == nil {
			for _, share := range append(slices.Clip(s.shares), 1) { // the classes and, last, their pool
				risings[worker] = append(risings[worker], newRising(share, s.classes))
			}
		}
		s.weigh(start, end, risings[worker][:classes], risings[worker][classes])
		var rows [hypotheses][]float64
		for j := range rows {
			rows[j] = s.posterior.Row(j)[start:end]
		}
		special.Softmax(rows[:], logSums[start:end])
	})
	s.logFactor = simd.Sum(logSums) + mix(s.posterior)
	return s
}

// A rising gives ln[Γ(n+α)/Γ(α)/shareⁿ], where α is a concentration times the share, for each strength.
type rising struct {
	share, classes float64
	atZero, last   [len(strengths)]float64
	whole          []*[len(strengths)]float64 // remembers small whole n
}

func newRising(share, classes float64) *rising {
	r := &rising{share: share, classes: classes, whole: make([]*[len(strengths)]float64, 64)}
	r.atZero = r.compute(0)
	return r
}

func (r *rising) compute(n float64) (logs [len(strengths)]float64) {
	logShare := math.Log(r.share)
	for j, a := range strengths {
		logs[j] = special.LogGamma(n+a*r.classes*r.share) - n*logShare - r.atZero[j]
	}
	return logs
}

func (r *rising) at(n float64) *[len(strengths)]float64 {
	if n >= float64(len(r.whole)) || n != float64(int(n)) {
		r.last = r.compute(n)
		return &r.last
	}
	if r.whole[int(n)] == nil {
		r.whole[int(n)] = new(r.compute(n))
	}
	return r.whole[int(n)]
}

// weigh sets the posterior to the log likelihoods, less that of equal frequencies. A word of one text says nothing.
func (s *shrinkage) weigh(start, end int, own []*rising, pooled *rising) {
	for i := start; i < end; i++ {
		classes, tallies := s.words.cells(i)
		total := sum(tallies)
		if total.texts <= 1 {
			continue
		}
		logs := *pooled.at(total.texts)
		for c, v := range tallies {
			for j, log := range own[classes[c]].at(v.count * (total.texts / total.count)) {
				logs[j] -= log
			}
		}
		for j, log := range logs {
			s.posterior.Row(j)[i] = -log
		}
	}
}

// estimate sets a row of zeros for each word to the posterior mean, but for a factor of each class's own, of its
// frequency in each class. Each strength gives the pooled one times (count + a)/(expected count + a), where
// a is raised in proportion for a class that is larger than the average.
func (s *shrinkage) estimate(ctx context.Context, dst linalg.Matrix) {
	buffers := make([]linalg.Matrix, parallel.Threads(ctx))
	eachRun(ctx, dst.Rows, func(worker, start, end int) {
		if buffers[worker].Data == nil {
			buffers[worker] = linalg.New(dst.Columns+5, min(run, dst.Rows))
		}
		counts, n := buffers[worker], end-start
		clear(counts.Data)
		spare := func(i int) []float64 { return counts.Row(dst.Columns + i)[:n] }
		totals, texts, above, below, ratios := spare(0), spare(1), spare(2), spare(3), spare(4)
		for i := range n {
			classes, tallies := s.words.cells(start + i)
			total := sum(tallies)
			totals[i], texts[i] = total.count, total.texts
			for j, v := range tallies {
				counts.Row(int(classes[j]))[i] = v.count * (total.texts / total.count)
			}
		}
		for class, share := range s.shares {
			size := max(1, s.classes*share)
			copy(ratios, s.posterior.Row(len(strengths))[start:])
			for j, a := range strengths {
				simd.Affine(above, counts.Row(class), 0, 1, a*size)
				simd.Affine(below, texts, 0, share, a*size)
				simd.Div(above, above, below)
				simd.Mul(above, above, s.posterior.Row(j)[start:])
				simd.Add(ratios, ratios, above)
			}
			for i, ratio := range ratios {
				dst.Data[(start+i)*dst.Columns+class] = totals[i] * ratio
			}
		}
	})
}
