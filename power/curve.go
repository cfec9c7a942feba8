package power

import (
	"math"

	"github.com/occam/occam/internal/special"
)

// A curve gives the power at each effect, for one size of sample.
type curve func(effect float64) float64

// curve keeps rounding out of the power where it is known to be alpha or 1.
func (s Study) curve(size int64) curve {
	power := s.formula(float64(size))
	return func(effect float64) float64 {
		if effect == 0 {
			return s.Alpha
		}
		return min(1, power(effect))
	}
}

func (s Study) formula(n float64) curve {
	z := -special.TQuantile(s.Alpha/2, math.Inf(1))
	switch {
	case s.Design == T:
		return studentCurve(s.Alpha, 2*n-2, math.Sqrt(n/2))
	case s.Design == OneSample:
		return studentCurve(s.Alpha, n-1, math.Sqrt(n))
	case s.Design == Proportions:
		return proportionsCurve(z, s.Base, n)
	case s.Design == Correlation:
		return func(rho float64) float64 { return normalBeyond(z, math.Atanh(rho)*math.Sqrt(n-3), 1) }
	case s.Statistic == Difference:
		return func(rho float64) float64 { return normalBeyond(z, 0, math.Sqrt(1-rho)) }
	case s.Statistic == Squares:
		return squaresCurve(s.Alpha, n)
	}
	return productCurve(s.Alpha, z, n)
}

// normalBeyond returns P(|X| > critical) for a normal X.
func normalBeyond(critical, mean, sd float64) float64 {
	return (math.Erfc((critical-mean)/sd/math.Sqrt2) + math.Erfc((critical+mean)/sd/math.Sqrt2)) / 2
}

// studentCurve is that of a t statistic whose noncentrality is scale·effect.
func studentCurve(alpha, df, scale float64) curve {
	critical := -special.TQuantile(alpha/2, df)
	return func(effect float64) float64 {
		return special.NoncentralTSurvival(critical, df, scale*effect) + special.NoncentralTSurvival(critical, df, -scale*effect)
	}
}

// proportionsCurve takes the difference of shares as normal, and tests it with the variance of the pooled share.
func proportionsCurve(z, base, n float64) curve {
	return func(effect float64) float64 {
		other, pooled := min(1, base+effect), base+effect/2
		return normalBeyond(z*math.Sqrt(2*pooled*(1-pooled)), effect*math.Sqrt(n), math.Sqrt(base*(1-base)+other*(1-other)))
	}
}

// squaresCurve is that of (1−ρ)·X, where X = U/2 is gamma with shape n/2.
func squaresCurve(alpha, n float64) curve {
	shape := n / 2
	low := special.GammaQuantile(alpha/2, shape)
	high := upperPoint(alpha/2, shape+1, 1/math.Sqrt(shape), func(x float64) float64 {
		_, logAbove := special.LogIncompleteGamma(shape, x)
		return logAbove
	})
	return func(rho float64) float64 {
		logBelow, _ := special.LogIncompleteGamma(shape, low/(1-rho))
		_, logAbove := special.LogIncompleteGamma(shape, high/(1-rho))
		return math.Exp(logBelow) + math.Exp(logAbove)
	}
}

// productCurve uses that the lower tail of Σxy at ρ is the upper one at −ρ.
func productCurve(alpha, z, n float64) curve {
	critical := upperPoint(alpha/2, z*math.Sqrt(n), 0.1, func(c float64) float64 { return logProductAbove(c, n/2, 0) })
	return func(rho float64) float64 {
		return math.Exp(logProductAbove(critical, n/2, rho)) + math.Exp(logProductAbove(critical, n/2, -rho))
	}
}

// logProductAbove returns ln P((1+ρ)X − (1−ρ)Y > c) for c ≥ 0 and independent
// gammas of this shape, as the mean over Y of a tail of X.
func logProductAbove(c, shape, rho float64) float64 {
	const underflow = -750
	// Chernoff's bound spares the integral a peak too far out to be found.
	if rest := (1 - rho) * (1 + rho); rho < 0 && shape*math.Log(rest)+rho*c/rest < underflow {
		return math.Inf(-1)
	}
	return special.LogMeanOverGamma(shape, func(ratio float64) float64 {
		_, logAbove := special.LogIncompleteGamma(shape, (c+(1-rho)*shape*ratio)/(1+rho))
		return logAbove
	})
}

// upperPoint returns the positive x that a statistic exceeds with probability
// tail, from a guess and its rough relative error. It never forms 1 − tail.
func upperPoint(tail, guess, spread float64, logAbove func(x float64) float64) float64 {
	return guess * math.Exp(special.SolveRising(func(u float64) float64 { return math.Log(tail) - logAbove(guess*math.Exp(u)) }, 0, spread))
}
