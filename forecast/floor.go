package forecast

import (
	"math"

	"github.com/occam/occam/internal/special"
)

// aboveZero returns E max(X, 0) and P(X > 0), for a normal X.
func aboveZero(mean, sd float64) (expected, probability float64) {
	if mean >= 40*sd {
		return mean, 1
	}
	z := mean / sd
	probability = math.Erfc(-z/math.Sqrt2) / 2
	return max(mean*probability+sd*math.Exp(-z*z/2)/math.Sqrt(2*math.Pi), 0), probability
}

// uncensored returns the normal that has this mean and standard deviation once its negative values are made 0.
// A mean of under a fifth of the sd cannot be trusted to say how rare other values are, and gets only the change due to a fifth.
func uncensored(mean, sd float64) (location, scale float64) {
	if mean >= 6*sd {
		return mean, sd
	}
	moments := func(z float64) (mean, sd float64) {
		mean, probability := aboveZero(z, 1)
		return mean, math.Sqrt(z*mean + probability - mean*mean)
	}
	ratio := max(mean/sd, 0.2)
	z := special.SolveRising(func(z float64) float64 {
		mean, sd := moments(max(z, -3))
		return mean/sd - ratio
	}, ratio, 0.5)
	_, shrunk := moments(z)
	return mean + sd*(z/shrunk-ratio), sd / shrunk
}

// censor keeps a part's moments from being changed by the floor, which its model's values have had already.
func (p *part) censor() {
	for h, scale := range p.Scales {
		p.Locations[h], p.Scales[h] = uncensored(p.Locations[h], scale)
	}
}
