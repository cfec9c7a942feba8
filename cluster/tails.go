package cluster

import (
	"math"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// In the heavy form a row is normal with its cluster's precision times a
// firmness u ~ Gamma(η/2, η/2) of its own, which makes it Student's t with η
// degrees of freedom. Given a row with p numbers at the squared distance δ,
// u is Gamma((η+p)/2, (η+δ)/2), so far rows count for less in the statistics.
const (
	// With fewer degrees a cluster would have no variance to speak of, and with more it would be normal.
	leastTails, mostTails = 2.5, 30
	firstTails            = 8
)

// A tail has what a t's density needs for the rows that lack some count of numbers.
type tail struct {
	power    float64 // (η+p)/2
	constant float64 // ln Γ(power) − ln Γ(η/2) − p/2·ln(η/2)
	meanLog  float64 // E ln u, at δ = 0
}

// setTails gives a term with d numbers η degrees of freedom, or makes it normal if η is 0.
func (t *term) setTails(eta float64) {
	t.eta, t.tails = eta, t.tails[:0]
	half := eta / 2
	for p := len(t.mean); p >= 0 && eta > 0; p-- {
		power := half + float64(p)/2
		t.tails = append(t.tails, tail{power, special.LogGamma(power) - special.LogGamma(half) - (power-half)*math.Log(half), special.Digamma(power) - math.Log(half)})
	}
}

// soften turns the squared distances of a block's rows into their log densities
// under a t, and sets the means of their firmness and of its logarithm.
func (t *term) soften(b *block, logs, firmness, logFirmness []float64) {
	simd.Affine(firmness, logs, -t.blur, 1/t.eta, 1) // 1 + δ/η
	simd.Log(logFirmness, firmness)
	clear(logs)
	simd.Affine(logs, logs, 0, 0, 2/t.eta)
	simd.Div(firmness, logs, firmness)
	for _, p := range b.gaps {
		tail := t.tails[len(p.missing)]
		for row := p.from; row < p.to; row++ {
			logs[row] = t.offset + tail.constant - tail.power*logFirmness[row]
			firmness[row], logFirmness[row] = tail.power*firmness[row], tail.meanLog-logFirmness[row]
		}
	}
	tail, complete := t.tails[0], len(logs)
	if len(b.gaps) > 0 {
		complete = b.gaps[0].from
	}
	simd.Affine(logs[:complete], logFirmness, 0, -tail.power, t.offset+tail.constant)
	simd.Affine(logFirmness[:complete], logFirmness, 0, -1, tail.meanLog)
	simd.Scale(firmness[:complete], firmness, tail.power)
}

// likeliestTails returns the η that best suits firmnesses with this mean of ln u − u.
func likeliestTails(mean float64) float64 {
	return peak(leastTails, mostTails, func(eta float64) float64 { return math.Log(eta/2) - special.Digamma(eta/2) + 1 + mean })
}

// widening returns the ratio of a part's variances to its scale matrix.
func (p part) widening() float64 {
	if p.Tails == 0 {
		return 1
	}
	return p.Tails / (p.Tails - 2)
}

// logDensity returns that of a part with one number, z scales from its mean, per scale.
func (p part) logDensity(z float64) float64 {
	if p.Tails == 0 {
		return -(z*z + logTwoPi) / 2
	}
	return special.TLogDensity(z, p.Tails)
}

// radius returns that of the ellipse in a plane, in scales, that leaves this share of a part outside.
func (p part) radius(outside float64) float64 {
	if p.Tails == 0 {
		return math.Sqrt(-2 * math.Log(outside))
	}
	return math.Sqrt(p.Tails * (math.Pow(outside, -2/p.Tails) - 1))
}
