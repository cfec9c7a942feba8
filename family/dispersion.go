package family

import (
	"math"

	"github.com/occam/occam/internal/special"
)

// dispersionExcess returns a negative binomial's information about r, less the
// part q/r that cancels in the determinant; p = 1 − q is given as its log-odds.
//
// That is Fisher's series E(r) = Σ qʲ·B(j, r)/j from j = 2. It is slow for a
// small r and a q near 1, so there r is first raised by
//
//	E(r) = E(r+1) + q/r·(J(r) − 1/(r+1)),  J(r) = ∫₀¹ sʳ/(p + qs) ds,  p·J(r) + q·J(r+1) = 1/(r+1).
func dispersionExcess(r, odds float64) (sum float64) {
	p, q := special.Logistic(odds), special.Logistic(-odds)
	if q > 0.7 && r < 20 {
		for j := poleIntegral(r, odds) / q; r < 20; r++ {
			sum += q / r * (j - 1/(r+1))
			j = (1/(r+1) - p*j) / q
		}
	}
	for j, term := 2.0, q*q/r/(r+1); term > 1e-15*sum; j++ {
		sum += term / j
		term *= q * j / (r + j)
	}
	return sum
}

// poleIntegral returns ∫₀¹ sʳ/(s + c) ds = Σ (−c)ᵏ/(r−k) − π·cʳ/sin πr, for c
// below ½. The term of the k nearest to r joins the sine, as their poles cancel.
func poleIntegral(r, logC float64) (sum float64) {
	c, nearest := math.Exp(logC), math.Round(r)
	for k, power := 0.0, 1.0; math.Abs(power) > 1e-17; k++ {
		if k != nearest {
			sum += power / (r - k)
		}
		power *= -c
	}
	gap, whole, exact := r-nearest, math.Exp(nearest*logC), math.Exp(r*logC)
	slope := (whole - exact) / gap
	if gap == 0 {
		slope = -whole * logC
	} else if math.Abs(gap*logC) < 1 {
		slope = -whole * math.Expm1(gap*logC) / gap
	}
	x := math.Pi * gap
	rest := 1/math.Sin(x) - 1/x
	if math.Abs(x) < 0.03 {
		rest = x * (1.0/6 + x*x*(7.0/360+x*x*31/15120))
	}
	return sum + (1-2*math.Mod(nearest, 2))*(slope-exact*math.Pi*rest)
}
