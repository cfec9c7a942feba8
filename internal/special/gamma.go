package special

import "math"

// EulerGamma is the Euler–Mascheroni constant, −ψ(1).
const EulerGamma = 0.577215664901532860606512090082

// asymptotic is the least x at which the series in 1/x below are exact to rounding.
const asymptotic = 30

// LogGamma returns ln |Γ(x)|.
func LogGamma(x float64) float64 {
	value, _ := math.Lgamma(x)
	return value
}

// Digamma returns ψ(x), the derivative of ln Γ, for positive x.
func Digamma(x float64) float64 {
	var below float64
	for ; x < asymptotic && x >= 0; x++ {
		below += 1 / x
	}
	w := 1 / (x * x)
	return math.Log(x) - 0.5/x - w*(1.0/12-w*(1.0/120-w*(1.0/252-w*(1.0/240-w/132)))) - below
}

// Trigamma returns ψ′(x), for positive x.
func Trigamma(x float64) float64 { return 1/x + TrigammaExcess(x) }

// TrigammaExcess returns ψ′(x) − 1/x, which is near 1/2x² and would cancel for a large x.
func TrigammaExcess(x float64) (excess float64) {
	for ; x < asymptotic && x >= 0; x++ {
		excess += 1 / (x * x * (x + 1))
	}
	w := 1 / (x * x)
	return excess + w*(0.5+(1.0/6-w*(1.0/30-w*(1.0/42-w*(1.0/30-w*5/66))))/x)
}

// LogGammaExcess returns ln Γ(x) − x ln x + x for positive x: what is left of
// ln Γ when the terms that cancel in a likelihood are taken out.
func LogGammaExcess(x float64) float64 {
	if x < asymptotic {
		return LogGamma(x+1) - (x+1)*math.Log(x) + x
	}
	return logRootTwoPi - math.Log(x)/2 + stirlingError(x)
}

// Deviance returns x ln(x/mean) + mean − x, which is never negative, without
// cancelling where x is near the mean.
func Deviance(x, mean float64) float64 {
	switch {
	case x == 0 || math.IsInf(mean, 1):
		return mean
	case math.Abs(mean-x) < x/2:
		return -x * Log1pMinus((mean-x)/x)
	}
	if ratio := x / mean; 1e-300 < ratio && ratio < 1e300 {
		return x*math.Log(ratio) + mean - x
	}
	return x*(math.Log(x)-math.Log(mean)) + mean - x
}
