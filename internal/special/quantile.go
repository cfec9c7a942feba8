package special

import "math"

// Quantile returns the u with P(U ≤ u) = p, for a variable on the whole line
// whose tails are given as logarithms. It matches the smaller tail, starting
// from a rough centre and width.
func Quantile(logTails func(u float64) (lower, upper float64), p, centre, width float64) float64 {
	if p == 0 || p == 1 {
		return math.Copysign(math.Inf(1), p-0.5)
	}
	logP, logQ := math.Log(p), math.Log1p(-p)
	return SolveRising(func(u float64) float64 {
		lower, upper := logTails(u)
		if p <= 0.5 {
			return lower - logP
		}
		return logQ - upper
	}, centre, width)
}

// GammaQuantile returns the x with P(X ≤ x) = p, for the gamma distribution of this shape and rate 1.
func GammaQuantile(p, shape float64) float64 {
	return shape * math.Exp(Quantile(func(u float64) (lower, upper float64) {
		if logX := math.Log(shape) + u; logX < -700 { // x is about to underflow, and P is xᵃ/Γ(a+1)
			lower = shape*logX - LogGamma(shape+1)
			return lower, LogComplement(lower)
		}
		return LogIncompleteGamma(shape, shape*math.Exp(u))
	}, p, 0, 1/math.Sqrt(shape)))
}

// BetaQuantile returns the x with P(X ≤ x) = p, for the Beta(a, b) distribution.
func BetaQuantile(p, a, b float64) float64 {
	logOdds := Quantile(func(u float64) (lower, upper float64) {
		return LogBetaTails(a, b, -Softplus(-u), -Softplus(u))
	}, p, math.Log(a/b), math.Sqrt(1/a+1/b))
	return math.Exp(-Softplus(-logOdds))
}
