package changes

import (
	"math"
	"sync"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A feedback makes counts depend on those before. A row's expectation is its segment's rate
// times its exposure, 1 − strength + strength·(a fading average of earlier counts)/(the mean count).
type feedback struct{ strength, fading float64 }

// counts is the law of Poisson segments whose rates are exponential about the series' mean or,
// if size is finite, of negative binomial ones of that size, whose odds are BetaPrime(1, 1 + size/mean).
// Its stats are the sums of the counts and of the exposures.
type counts struct {
	*view
	feedback
	size      float64
	logOthers func() float64
}

func newCounts(v *view, f feedback, size float64) law {
	c := &counts{view: v, feedback: f, size: size}
	c.logOthers = sync.OnceValue(c.sumOthers)
	return c
}

func (c *counts) fields() int { return 2 }

func (c *counts) constant() float64 { return c.logOthers() + c.logOutliers - c.logFactorials }

func (c *counts) worth(_ stats, rows int) float64 {
	// The counts are an ARMA(1, 1), whose long-run variance is this many times their variance.
	pull := c.strength * (1 - c.fading)
	decay := c.fading + pull
	return float64(rows) * (1 - c.strength) * (1 - c.strength) * (1 + pull*pull/(1-decay*decay))
}

func (c *counts) settled(dst columns, from int) {
	copy(dst[0], c.counts[from:])
	if c.strength == 0 {
		simd.Affine(dst[1], dst[0], 0, 0, 1)
		return
	}
	const remembered = 170 // rows, after which the slowest fading leaves less than rounding
	average, pull := c.mean, c.strength/c.mean
	for _, y := range c.counts[max(from-remembered, 0):from] {
		average = c.fading*average + (1-c.fading)*y
	}
	for i, y := range dst[0] {
		dst[1][i] = 1 - c.strength + pull*average
		average = c.fading*average + (1-c.fading)*y
	}
}

// sumOthers returns Σ ln exposure^y, or for a negative binomial Σ ln Γ(y + size·exposure)/Γ(size·exposure).
func (c *counts) sumOthers() (sum float64) {
	var rows columns
	for from := 0; from < c.n; from += batchRows {
		rows = rows.resized(2, min(batchRows, c.n-from))
		c.settled(rows, from)
		counts, exposures := rows[0], rows[1]
		if math.IsInf(c.size, 1) {
			simd.Log(exposures, exposures)
			sum += simd.Dot(counts, exposures)
			continue
		}
		for i, y := range counts {
			size, rising := c.size*exposures[i], 1.0
			if y > 24 {
				sum += special.LogGamma(y+size) - special.LogGamma(size)
			} else {
				for k := 0.0; k < y; k++ {
					rising *= size + k
				}
			}
			exposures[i] = rising
		}
		simd.Log(exposures, exposures)
		sum += simd.Sum(exposures)
	}
	return sum
}

func (c *counts) score(dst []float64, sums columns, offset stats, work *scratch) {
	work.resize(len(dst))
	shape, rate := work[0], work[1]
	simd.Affine(shape, sums[0], -offset[0], 1, 1)
	if math.IsInf(c.size, 1) {
		simd.Affine(rate, sums[1], -offset[1], 1, 1/c.mean)
		simd.Log(rate, rate)
		simd.Affine(dst, shape, 0, 0, -math.Log(c.mean))
		simd.MulSub(dst, dst, shape, rate)
		work.addLogGamma(dst, shape, 1)
		return
	}
	prior := 1 + c.size/c.mean
	simd.Affine(rate, sums[1], -offset[1], c.size, prior)
	simd.Affine(dst, shape, 0, 0, math.Log(prior))
	work.addLogBeta(dst)
}

// addLogBeta adds ln B(a, b) to dst, for the first two vectors a and b. It overwrites the rest.
func (s *scratch) addLogBeta(dst []float64) {
	simd.Add(s[2], s[0], s[1])
	s.addLogGamma(dst, s[0], 1)
	s.addLogGamma(dst, s[1], 1)
	s.addLogGamma(dst, s[2], -1)
}

// binary is the law of segments of zeros and ones, each with a Beta(½, ½) chance of a one or, in
// a Markov chain, with a Beta(2, 2) chance after a zero and another after a one: a chain that
// hardly ever moves would pass for a change. Its stats count the zeros and the ones.
type binary struct {
	*view
	markov bool
}

func (b binary) fields() int {
	if b.markov {
		return 4
	}
	return 2
}

func (b binary) constant() float64 { return 0 }

func (b binary) worth(s stats, rows int) float64 {
	if !b.markov {
		return float64(rows)
	}
	correlation := (s[3]+0.5)/(s[2]+s[3]+1) - (s[1]+0.5)/(s[0]+s[1]+1)
	return float64(rows) * min((1-correlation)/(1+correlation), 1)
}

func (b binary) settled(dst columns, from int) {
	for _, column := range dst {
		clear(column)
	}
	previous := 0
	if b.markov && from > 0 {
		previous = int(b.counts[from-1])
	}
	for i, y := range b.counts[from:][:len(dst[0])] {
		if dst[2*previous+int(y)][i] = 1; b.markov {
			previous = int(y)
		}
	}
}

func (b binary) score(dst []float64, sums columns, offset stats, work *scratch) {
	work.resize(len(dst))
	prior := 0.5
	if b.markov {
		prior = 2
	}
	simd.Affine(dst, sums[0], 0, 0, -special.LogBeta(prior, prior)*float64(len(sums)/2))
	for j := 0; j < len(sums); j += 2 {
		simd.Affine(work[0], sums[j], -offset[j], 1, prior)
		simd.Affine(work[1], sums[j+1], -offset[j+1], 1, prior)
		work.addLogBeta(dst)
	}
}
