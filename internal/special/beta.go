package special

import "math"

// LogBeta returns ln B(a, b) for positive a and b.
func LogBeta(a, b float64) float64 {
	small, large := min(a, b), max(a, b)
	if large < 30 {
		return LogGamma(a) + LogGamma(b) - LogGamma(a+b)
	}
	// ln Γ(large) − ln Γ(large+small) by Stirling's series, with its leading terms cancelled.
	sum := small + large
	return LogGamma(small) + small - small*math.Log(sum) - (large-0.5)*math.Log1p(small/large) +
		stirlingError(large) - stirlingError(sum)
}

// stirlingError returns ln Γ(x) − (x−½) ln x + x − ½ ln 2π, for x of 30 or more.
func stirlingError(x float64) float64 {
	w := 1 / (x * x)
	return (1.0/12 - w*(1.0/360-w*(1.0/1260-w/1680))) / x
}

// LogIncompleteBeta returns ln Iₓ(a, b), the regularised incomplete beta
// function. It takes ln x and ln(1−x), so that neither end loses digits.
func LogIncompleteBeta(a, b, logX, logY float64) float64 {
	x, y := math.Exp(logX), math.Exp(logY)
	if x*(b+1) > y*(a+1) {
		return math.Log1p(-math.Exp(LogIncompleteBeta(b, a, logY, logX)))
	}
	// The even part of the continued fraction, by Lentz's method. In this form
	// x and 1−x meet only in λ, so that a large a costs no accuracy.
	lambda := a*y - b*x
	fraction := a * (lambda + 1) / (a + 1)
	c, d := fraction, 0.0
	for m := 1.0; m < 1e7; m++ {
		span := a + 2*m - 1
		numerator := (a + m - 1) / span * (a + b + m - 1) / span * m * (b - m) * x * x
		denominator := m + m*(b-m)*x/span + (a+m)*(lambda+1+m*(1+y))/(span+2)
		d = 1 / (denominator + numerator*d)
		c = denominator + numerator/c
		if fraction *= c * d; !(math.Abs(c*d-1) > 4e-16) {
			break
		}
	}
	return LogBetaKernel(a, b, logX, logY) - math.Log(fraction)
}

// LogBetaKernel returns ln[xᵃ(1−x)ᵇ/B(a, b)], the log density of the log odds
// of a Beta(a, b) share, from ln x and ln(1−x).
func LogBetaKernel(a, b, logX, logY float64) float64 {
	if min(a, b) < asymptotic || min(logX, logY) < -600 {
		return a*logX + b*logY - LogBeta(a, b)
	}
	// Those three terms are each as large as the counts. As deviances from the peak, nothing cancels.
	n := a + b
	return LogGammaExcess(n) - LogGammaExcess(a) - LogGammaExcess(b) - Deviance(a, n*math.Exp(logX)) - Deviance(b, n*math.Exp(logY))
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
