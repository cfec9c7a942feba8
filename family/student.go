package family

import (
	"math"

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
