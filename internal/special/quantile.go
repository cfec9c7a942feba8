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

// LogBetaTails returns the logarithms of both tails of Beta(a, b) at x, from ln x and ln(1−x).
func LogBetaTails(a, b, logX, logY float64) (logLower, logUpper float64) {
	if min(a, b) > 1e6 {
		if lower, upper, ok := nearlyNormalBeta(a, b, math.Exp(logX)*b-math.Exp(logY)*a); ok {
			return lower, upper
		}
	}
	if math.Exp(logX)*(b+1) > math.Exp(logY)*(a+1) {
		logUpper = LogIncompleteBeta(b, a, logY, logX)
		return LogComplement(logUpper), logUpper
	}
	logLower = LogIncompleteBeta(a, b, logX, logY)
	return logLower, LogComplement(logLower)
}

// nearlyNormalBeta is the saddlepoint form Φ(w) + φ(w)(1/w − 1/u), where w²/2 is
// the deviance and gap = (a+b)x − a. Its error, below min(a, b)^(−3/2), buys a
// constant time about the mean, where the continued fraction is slow.
func nearlyNormalBeta(a, b, gap float64) (logLower, logUpper float64, ok bool) {
	sd := math.Sqrt(a / (a + b) * b)
	u := gap / sd
	if !(math.Abs(u) < 8) {
		return 0, 0, false
	}
	w := math.Copysign(math.Sqrt(-2*(a*Log1pMinus(gap/a)+b*Log1pMinus(-gap/b))), gap)
	skew := 1/w - 1/u
	if math.Abs(u) < 1e-4 {
		skew = (b - a) / (a + b) / (3 * sd)
	}
	skew *= math.Exp(-w*w/2 - logRootTwoPi)
	return math.Log(math.Erfc(-w/math.Sqrt2)/2 + skew), math.Log(math.Erfc(w/math.Sqrt2)/2 - skew), true
}

// Softplus returns ln(1+eˣ).
func Softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }
