package special

import (
	"math"
	"slices"
)

// LogIncompleteGamma returns ln P(a, x) and ln Q(a, x), the two tails at x of
// the gamma distribution with shape a and rate 1. Its time does not grow with a.
func LogIncompleteGamma(a, x float64) (logLower, logUpper float64) {
	switch {
	case x <= 0:
		return math.Inf(-1), 0
	case math.IsInf(x, 1):
		return 0, math.Inf(-1)
	case a > 500 && math.Abs(x-a) < a/8:
		return temme(a, x)
	case x >= a+1:
		logUpper = logGammaKernel(a, x) - math.Log(legendreFraction(a, x))
		return LogComplement(logUpper), logUpper
	case a < 0.5:
		logLower = logLowerOfSmallShape(a, x)
	default:
		sum := 1.0
		for term, k := 1.0, a+1; term > 1e-17*sum; k++ {
			term *= x / k
			sum += term
		}
		logLower = logGammaKernel(a, x) + math.Log(sum/a)
	}
	return logLower, LogComplement(logLower)
}

// logGammaKernel returns ln(xᵃe⁻ˣ/Γ(a)).
func logGammaKernel(a, x float64) float64 { return -Deviance(a, x) - LogGammaExcess(a) }

// legendreFraction returns xᵃe⁻ˣ/Γ(a, x) by Lentz's method, for x of a+1 or more.
func legendreFraction(a, x float64) float64 {
	fraction := x - a + 1
	c, d := fraction, 0.0
	for k := 1.0; k < 1e4; k++ {
		numerator, denominator := k*(a-k), x-a+2*k+1
		d = 1 / (denominator + numerator*d)
		c = denominator + numerator/c
		if fraction *= c * d; !(math.Abs(c*d-1) > 4e-16) {
			break
		}
	}
	return fraction
}

// logLowerOfSmallShape sums P = xᵃ/Γ(a+1)·(1 + a Σ (−x)ᵏ/(k!(a+k))). Each term
// of its logarithm vanishes with a, so the small upper tail keeps its digits.
func logLowerOfSmallShape(a, x float64) float64 {
	var sum float64
	for term, k := -x, 1.0; math.Abs(term) > 1e-18; k++ {
		sum += term / (a + k)
		term *= -x / (k + 1)
	}
	logFactorial := LogGamma(a + 1)
	if a < 1e-3 {
		const zeta2, zeta3, zeta4 = math.Pi * math.Pi / 6, 1.2020569031595942854, math.Pi * math.Pi * math.Pi * math.Pi / 90
		logFactorial = a * polynomial(a, -EulerGamma, zeta2/2, -zeta3/3, zeta4/4)
	}
	return a*math.Log(x) - logFactorial + math.Log1p(a*sum)
}

// temme is Temme's uniform expansion Q = Φ(−z) + φ(z)/√a·Σ cₖ(η)/aᵏ, where
// z²/2 is the deviance and η = z/√a.
func temme(a, x float64) (logLower, logUpper float64) {
	z := math.Sqrt(2 * Deviance(a, x))
	eta := math.Copysign(z, x-a) / math.Sqrt(a)
	series := polynomial(1/a,
		polynomial(eta, -1.0/3, 1.0/12, -2.0/135, 1.0/864, 1.0/2835, -139.0/777600, 1.0/25515, -571.0/261273600, -281.0/151559100),
		polynomial(eta, -1.0/540, -1.0/288, 1.0/378, -77.0/77760, 1.0/4860, -1.0/2488320, -2743.0/151559100),
		polynomial(eta, 25.0/6048, -139.0/51840, 1.0/1296, 1.0/497664, -6199.0/57736800),
		polynomial(eta, 101.0/155520, 571.0/2488320, -54179.0/115473600))
	logNormal := TLogSurvival(z, math.Inf(1))
	hazard := z + 1/z // φ(z)/Φ(−z), where the logarithms are too large to subtract
	if z < 1e3 {
		hazard = math.Exp(TLogDensity(z, math.Inf(1)) - logNormal)
	}
	correction := hazard * series / math.Sqrt(a)
	if x >= a {
		logUpper = logNormal + math.Log1p(correction)
		return LogComplement(logUpper), logUpper
	}
	logLower = logNormal + math.Log1p(-correction)
	return logLower, LogComplement(logLower)
}

// polynomial returns Σ coefficients[k]·xᵏ.
func polynomial(x float64, coefficients ...float64) (sum float64) {
	for _, coefficient := range slices.Backward(coefficients) {
		sum = sum*x + coefficient
	}
	return sum
}
