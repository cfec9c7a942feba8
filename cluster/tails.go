package cluster

import (
	"math"

	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// setTails gives a term with d numbers η degrees of freedom, or makes it normal if η is 0.
func (t *term) setTails(eta float64) {
	t.eta, t.tails = eta, t.tails[:0]
	for p := len(t.mean); p >= 0 && eta > 0; p-- {
		t.tails = append(t.tails, em.NewTail(eta, p))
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
			logs[row] = t.offset + tail.Constant - tail.Power*logFirmness[row]
			firmness[row], logFirmness[row] = tail.Power*firmness[row], tail.MeanLog-logFirmness[row]
		}
	}
	tail, complete := t.tails[0], len(logs)
	if len(b.gaps) > 0 {
		complete = b.gaps[0].from
	}
	simd.Affine(logs[:complete], logFirmness, 0, -tail.Power, t.offset+tail.Constant)
	simd.Affine(logFirmness[:complete], logFirmness, 0, -1, tail.MeanLog)
	simd.Scale(firmness[:complete], firmness, tail.Power)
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
