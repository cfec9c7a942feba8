package zellner

import (
	"math"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A TTest is a t statistic with DF degrees of freedom, whose noncentrality has
// a Cauchy prior of scale √Size. That is a model of one slope on DF+2 rows,
// with F = T²/DF and g ~ InvGamma(½, Size/2).
type TTest struct{ T, DF, Size float64 }

// LogFactor returns ln BF of an effect of either sign against none, or NaN if T² overflows.
func (t TTest) LogFactor(rule *special.Rule) float64 {
	m, f := mixing{JZS, t.DF + 2, t.Size}, t.T*t.T/t.DF
	h := stretchedIntegral(rule, m.logIntegrand(1, f), m.nearPeak(1, f))
	return h + (t.DF+1)/2*math.Log1p(f)
}

// LogFactorAgainst returns ln BF under the half of the prior whose sign is not that of T.
//
// Given g, the effect's posterior is a t with DF+1 degrees of freedom, centred
// s of its scales from 0. The factor is (1+g)^(−½)·(1+s²/(DF+1))^((DF+1)/2),
// times twice the mass beyond 0.
func (t TTest) LogFactorAgainst(rule *special.Rule) float64 {
	m, f := mixing{JZS, t.DF + 2, t.Size}, t.T*t.T/t.DF
	atNoEffect := m.logIntegrand(1, 0)
	h := stretchedIntegral(rule, func(dst, u []float64) {
		atNoEffect(dst, u)
		for i := range dst {
			g := math.Exp(u[i])
			dst[i] += logScaledTail(math.Sqrt((t.DF+1)*g*(f/(1+g+f))), t.DF+1)
		}
	}, m.nearPeak(1, 0))
	return math.Ln2 + h
}

// stretchedIntegral returns ln ∫ exp(f(u)) du, or NaN. With one slope the
// integrand falls only as e⁻ᵘ beyond its peak, so u = peak + v + a·exp(v/b)
// spaces the nodes ever wider there, and a third as many do.
func stretchedIntegral(rule *special.Rule, f func(dst, u []float64), peak float64) float64 {
	const a, b = 0.2, 1.5
	var work []float64
	h, _ := rule.LogIntegral(func(dst, v []float64) {
		work = bulk.Resized(work, 2*len(v))
		u, slope := work[:len(v)], work[len(v):]
		simd.Scale(slope, v, 1/b)
		simd.Exp(slope, slope)
		simd.Affine(u, slope, 0, a, peak)
		simd.Add(u, u, v)
		f(dst, u)
		simd.Affine(slope, slope, 0, a/b, 1)
		simd.Log(slope, slope)
		simd.Add(dst, dst, slope)
	}, 0, 0.24)
	return h
}

// logScaledTail returns ln[P(T > s)·(1+s²/df)^(df/2)].
func logScaledTail(s, df float64) float64 {
	logGrowth := math.Log1p(s * s / df)
	if s < 500 {
		return special.TLogSurvival(s, df) + df/2*logGrowth
	}
	// The two terms would cancel. The tail's expansion in 1/s² is good to 3/s⁴.
	return special.TLogDensity(0, df) + logGrowth/2 - math.Log(s) - df/(df+2)/(s*s)
}
