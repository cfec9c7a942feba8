package words

import (
	"math"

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
	words *listing
	// shares are the classes' shares of all words, and classes is K, the number that have any.
	shares  []float64
	classes float64
	// posterior has a row for each hypothesis and a column for each word.
	posterior linalg.Matrix
	// logFactor is the log Bayes factor against all words being equal in all classes.
	logFactor float64
}

func newShrinkage(words *listing, classes int) *shrinkage {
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
	s.weigh()
	rows, logSums := make([][]float64, hypotheses), make([]float64, words.size())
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
func (s *shrinkage) weigh() {
	pooled, own := newRising(1, s.classes), make([]*rising, len(s.shares))
	for c, share := range s.shares {
		own[c] = newRising(share, s.classes)
	}
	for i := range s.words.size() {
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
func (s *shrinkage) estimate(dst linalg.Matrix) {
	const run = 512 // words at a time, class by class
	counts, totals, texts := linalg.New(dst.Columns, min(run, dst.Rows)), make([]float64, run), make([]float64, run)
	var above, below [run]float64
	for start := 0; start < dst.Rows; start += run {
		n := min(run, dst.Rows-start)
		clear(counts.Data)
		for i := range n {
			classes, tallies := s.words.cells(start + i)
			total := sum(tallies)
			totals[i], texts[i] = total.count, total.texts
			for j, v := range tallies {
				counts.Row(int(classes[j]))[i] = v.count * (total.texts / total.count)
			}
		}
		for class, share := range s.shares {
			ratios, size := [run]float64{}, max(1, s.classes*share)
			copy(ratios[:n], s.posterior.Row(len(strengths))[start:])
			for j, a := range strengths {
				simd.Affine(above[:n], counts.Row(class), 0, 1, a*size)
				simd.Affine(below[:n], texts, 0, share, a*size)
				simd.Div(above[:n], above[:], below[:])
				simd.Mul(above[:n], above[:], s.posterior.Row(j)[start:])
				simd.Add(ratios[:n], ratios[:], above[:])
			}
			for i, ratio := range ratios[:n] {
				dst.Data[(start+i)*dst.Columns+class] = totals[i] * ratio
			}
		}
	}
}
