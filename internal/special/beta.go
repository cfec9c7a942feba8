// Package special holds special functions and quadrature that work with
// logarithms throughout, so that they stay right in the far tails.
package special

import "math"

// LogGamma returns ln |Γ(x)|.
func LogGamma(x float64) float64 {
	value, _ := math.Lgamma(x)
	return value
}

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

// LogSumExp returns ln Σ exp(xᵢ).
func LogSumExp(x []float64) float64 {
	peak := math.Inf(-1)
	for _, v := range x {
		peak = max(peak, v)
	}
	if math.IsInf(peak, 0) {
		return peak
	}
	var sum float64
	for _, v := range x {
		sum += math.Exp(v - peak)
	}
	return peak + math.Log(sum)
}
