// Package special holds special functions and quadrature that work with
// logarithms throughout, so that they stay right in the far tails.
package special

import "math"

// Finite reports whether no value is NaN or infinite.
func Finite(values ...float64) bool {
	for _, v := range values {
		if !(math.Abs(v) <= math.MaxFloat64) {
			return false
		}
	}
	return true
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

// Softplus returns ln(1+eˣ).
func Softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }

// Log1pMinus returns ln(1+x) − x, without cancelling near 0.
func Log1pMinus(x float64) float64 {
	if !(math.Abs(x) < 0.125) {
		return math.Log1p(x) - x
	}
	s := x / (2 + x) // ln(1+x) = 2 artanh s
	w := s * s
	return s * (2*w*(1.0/3+w*(1.0/5+w*(1.0/7+w*(1.0/9+w*(1.0/11+w*(1.0/13+w/15)))))) - x)
}

// LogComplement returns ln(1−p) from ln p.
func LogComplement(logP float64) float64 {
	if logP < -math.Ln2 {
		return math.Log1p(-math.Exp(logP))
	}
	return math.Log(-math.Expm1(min(logP, 0)))
}
