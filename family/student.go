package family

import (
	"math"
	"math/rand/v2"

	"github.com/occam/occam/internal/special"
)

// StudentT is the distribution of Centre + Scale·T, where T is Student's t
// with DF degrees of freedom. DF = +Inf is the normal.
type StudentT struct{ Centre, Scale, DF float64 }

// LogDensity returns the log density at x.
func (t StudentT) LogDensity(x float64) float64 {
	return special.TLogDensity((x-t.Centre)/t.Scale, t.DF) - math.Log(t.Scale)
}

// CDF returns P(X ≤ x).
func (t StudentT) CDF(x float64) float64 {
	return math.Exp(special.TLogSurvival((t.Centre-x)/t.Scale, t.DF))
}

// Survival returns P(X > x), accurately however far out x is.
func (t StudentT) Survival(x float64) float64 {
	return math.Exp(special.TLogSurvival((x-t.Centre)/t.Scale, t.DF))
}

// Quantile returns the x with P(X ≤ x) = p.
func (t StudentT) Quantile(p float64) float64 { return t.Centre + t.Scale*special.TQuantile(p, t.DF) }

// Variance returns Scale²·DF/(DF−2), which is infinite for DF ≤ 2.
func (t StudentT) Variance() float64 { return t.Scale * t.Scale / max(0, 1-2/t.DF) }

// LogTails implements [Distribution].
func (t StudentT) LogTails(x float64) (lower, upper float64) {
	z := (x - t.Centre) / t.Scale
	small := special.TLogSurvival(math.Abs(z), t.DF)
	if z < 0 {
		return fromLower(small)
	}
	return fromUpper(small)
}

// Mean returns the centre, which is the mean if there is one: for a DF above 1.
func (t StudentT) Mean() float64 { return t.Centre }

// Sample implements [Distribution].
func (t StudentT) Sample(r *rand.Rand) float64 {
	z := r.NormFloat64()
	if !math.IsInf(t.DF, 1) {
		z /= math.Sqrt(Gamma{t.DF / 2, t.DF / 2}.Sample(r))
	}
	return t.Centre + t.Scale*z
}
