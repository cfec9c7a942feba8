package words

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/linalg"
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
	// shares are the classes' shares of all words, and classes is K, the number that have any.
	shares  []float64
	classes float64
	// posterior has a row for each hypothesis and a column for each word.
	posterior linalg.Matrix
	// logFactor is the log Bayes factor against all words being equal in all classes.
	logFactor float64
}

func newShrinkage(words []word, classes int) *shrinkage {
	s := &shrinkage{shares: make([]float64, classes), posterior: linalg.New(hypotheses, len(words))}
	for _, w := range words {
		total := w.total()
		for _, c := range w.cells {
			s.shares[c.class] += c.count * total.texts / total.count
		}
	}
	sum := simd.Sum(s.shares)
	for c, share := range s.shares {
		if share > 0 {
			s.shares[c], s.classes = share/sum, s.classes+1
		}
	}
	s.weigh(words)
	rows, logSums := make([][]float64, hypotheses), make([]float64, len(words))
	for j := range rows {
		rows[j] = s.posterior.Row(j)
	}
	special.Softmax(rows, logSums)
	s.logFactor = simd.Sum(logSums) + mix(s.posterior)
	return s
}

// A rising gives ln[Γ(n+α)/Γ(α)/shareⁿ], where α is a concentration times the share, for each strength.
type rising struct {
	share, classes float64
	atZero         [len(strengths)]float64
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

func (r *rising) at(n float64) [len(strengths)]float64 {
	if n >= float64(len(r.whole)) || n != float64(int(n)) {
		return r.compute(n)
	}
	if r.whole[int(n)] == nil {
		r.whole[int(n)] = new(r.compute(n))
	}
	return *r.whole[int(n)]
}

// weigh sets the posterior to the log likelihoods, less that of equal frequencies. A word of one text says nothing.
func (s *shrinkage) weigh(words []word) {
	pooled, own := newRising(1, s.classes), make([]*rising, len(s.shares))
	for c, share := range s.shares {
		own[c] = newRising(share, s.classes)
	}
	for i, w := range words {
		total := w.total()
		if total.texts <= 1 {
			continue
		}
		logs := pooled.at(total.texts)
		for _, c := range w.cells {
			for j, log := range own[c.class].at(c.count * total.texts / total.count) {
				logs[j] -= log
			}
		}
		for j, log := range logs {
			s.posterior.Row(j)[i] = -log
		}
	}
}

// mix turns likelihoods, in a row for each hypothesis, into posterior probabilities. The
// hypotheses' weights have a flat prior, and Newton's method finds the mode of their
// logarithms. It returns Laplace's approximation to the log of the mixture's evidence.
func mix(likelihoods linalg.Matrix) (logEvidence float64) {
	n := float64(likelihoods.Columns + hypotheses)
	weights, sums := slices.Repeat([]float64{1.0 / float64(hypotheses)}, hypotheses), make([]float64, likelihoods.Columns)
	logs := make([]float64, len(sums))
	// The objective is concave, and its peak has weights that sum to 1.
	objective := func(weights []float64) (log, likelihood float64) {
		clear(sums)
		likelihoods.AddRows(sums, weights)
		simd.Log(logs, sums)
		likelihood = simd.Sum(logs)
		for _, w := range weights {
			log += math.Log(w) - n*w
		}
		return log + likelihood, likelihood
	}
	current, likelihood := objective(weights)
	var curvature linalg.Matrix
	var scores []float64
	for range 200 {
		curvature, scores = scoreMoments(likelihoods, sums)
		system, gradient := curvature.Clone(), slices.Clone(scores)
		for j, w := range weights {
			system.Row(j)[j] += 1 / (w * w)
			gradient[j] += 1/w - n
		}
		factor, ok := system.Cholesky()
		if !ok {
			break
		}
		step := slices.Clone(gradient)
		if factor.Solve(step); simd.Dot(step, gradient) < 1e-12*n {
			break
		}
		next, length := make([]float64, hypotheses), 1.0
		for j, w := range weights {
			length = min(length, 0.9*w/max(0, -step[j]))
		}
		for last := current; length > 1e-9; length /= 2 {
			simd.AddScaled(next, weights, step, length)
			if current, likelihood = objective(next); current >= last-1e-13*n {
				break
			}
		}
		weights = next
	}
	// The Occam factor is det(I + information·prior covariance)^(−½), over weights that sum to 1.
	const j = float64(hypotheses)
	for a := range hypotheses {
		row := likelihoods.Row(a)
		simd.Div(row, row, sums)
		simd.Scale(row, row, weights[a])
	}
	centring := linalg.New(hypotheses, hypotheses)
	for i := range centring.Data {
		centring.Data[i] = -1 / j
	}
	identity := linalg.New(hypotheses, hypotheses)
	for a := range hypotheses {
		centring.Row(a)[a]++
		identity.Row(a)[a] = 1
	}
	identity.AddAB(1/(j*(j+1)), centring.Times(curvature), centring)
	factor, _ := identity.Cholesky()
	return likelihood - factor.LogDet()/2
}

// scoreMoments returns the products and the sums of the likelihoods divided by the mixture's.
func scoreMoments(likelihoods linalg.Matrix, mixture []float64) (products linalg.Matrix, sums []float64) {
	packed, sums := make([]float64, linalg.PackedSize(hypotheses)), make([]float64, hypotheses)
	simd.AddGram(packed, hypotheses, len(mixture), func(piece []float64, j, start int) {
		simd.Div(piece, likelihoods.Row(j)[start:], mixture[start:])
		sums[j] += simd.Sum(piece)
	})
	return linalg.Unpack(packed, hypotheses), sums
}

// estimate sets dst to the posterior mean, but for a factor of each class's own, of word i's frequency
// in each class. Each strength gives the pooled one times (count + a)/(expected count + a), where
// a is raised in proportion for a class that is larger than the average.
func (s *shrinkage) estimate(dst []float64, i int, w word) {
	var posterior [hypotheses]float64
	for j := range posterior {
		posterior[j] = s.posterior.At(j, i)
	}
	total := w.total()
	clear(dst)
	for _, c := range w.cells {
		dst[c.class] = c.count * total.texts / total.count
	}
	for c, count := range dst {
		expected, size := total.texts*s.shares[c], max(1, s.classes*s.shares[c])
		ratio := posterior[len(strengths)]
		for j, a := range &strengths {
			ratio += posterior[j] * (count + a*size) / (expected + a*size)
		}
		dst[c] = total.count * ratio
	}
}
