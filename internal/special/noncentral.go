package special

import "math"

// NoncentralTSurvival returns P(T > t) for T = (Z + shift)/S, where Z is
// standard normal and df·S² is χ² with df degrees of freedom. It needs
// 0 < t < 1e120, and keeps about ten digits until the tail underflows.
func NoncentralTSurvival(t, df, shift float64) float64 {
	// The event is Z + shift > t·S. Integrate over the narrower of its sides, so
	// that the chance of the other is smooth beside that density.
	switch {
	case shift < -39:
		return 0
	case shift > 40*(t+1)+t*40/math.Sqrt(df): // beyond the reach of both sides
		return 1
	case t*t < 2*df:
		return min(1, math.Exp(LogMeanOverGamma(df/2, func(square float64) float64 {
			return TLogSurvival(t*math.Sqrt(square)-shift, math.Inf(1))
		})))
	}
	// Z + shift = centre·eᵘ, where the centre is the mode of its logarithm.
	centre := math.Exp(math.Asinh(shift / 2))
	return min(1, math.Exp(logIntegralOf(func(u float64) float64 {
		z, ratio := 1/centre+centre*math.Expm1(u), centre*math.Exp(u)/t
		logBelow, _ := LogIncompleteGamma(df/2, df/2*ratio*ratio)
		return -z*z/2 - logRootTwoPi + math.Log(centre) + u + logBelow
	}, 0.5/math.Hypot(1, centre))))
}

// LogMeanOverGamma returns ln E[g(X/shape)], for X gamma of this shape and rate
// 1, and a smooth g given by its logarithm. It is NaN if the integral does not converge.
func LogMeanOverGamma(shape float64, logG func(ratio float64) float64) float64 {
	return logIntegralOf(func(u float64) float64 {
		excess := math.Expm1(u)
		fall := u - excess
		if math.Abs(u) < 0.5 {
			fall = Log1pMinus(excess)
		}
		return shape*fall + logG(math.Exp(u))
	}, 0.5/math.Sqrt(shape+1)) - LogGammaExcess(shape)
}

// logIntegralOf returns ln ∫ exp(f(u)) du for a peak near 0, or NaN.
func logIntegralOf(f func(u float64) float64, step float64) float64 {
	logIntegral, _ := new(Rule).LogIntegral(func(dst, nodes []float64) {
		for i, u := range nodes {
			dst[i] = f(u)
		}
	}, 0, step)
	return logIntegral
}
