package regress

import (
	"math"
	"slices"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/special"
)

// A Distribution is a prediction. That of a logistic regression is of 1 for the
// event and 0 otherwise, so its mean is the event's probability.
type Distribution interface {
	MeanAndVariance() (mean, variance float64)
	// CDF returns P(X ≤ x), and Quantile the least x at which that reaches p.
	CDF(x float64) float64
	Quantile(p float64) float64
}

// odds are the probabilities of the baseline and of the event, each accurate when it is small.
type odds [2]float64

func (o odds) MeanAndVariance() (mean, variance float64) { return o[1], o[0] * o[1] }

func (o odds) CDF(x float64) float64 {
	switch {
	case x < 0:
		return 0
	case x < 1:
		return o[0]
	}
	return 1
}

func (o odds) Quantile(p float64) float64 {
	if p <= o[0] {
		return 0
	}
	return 1
}

// oddsOf averages the logistic function over a mixture of normals.
func oddsOf(eta family.TMixture, s *scratch) (o odds) {
	for _, part := range eta.Parts {
		baseline, event := special.LogisticMeans(part.Centre, part.Scale, &s.projected)
		o[0], o[1] = o[0]+part.Weight*baseline, o[1]+part.Weight*event
	}
	return odds{min(1, o[0]), min(1, o[1])}
}

// counts are Poisson about an uncertain rate, with their variance multiplied
// by a dispersion. The rate is a mixture of gammas, so each part is a negative binomial.
type counts struct {
	mean, variance float64
	parts          []countPart
}

type countPart struct{ weight, mean, inverseShape float64 }

// countsOf takes the log rate as a mixture of normals.
func countsOf(eta family.TMixture, logExposure, dispersion float64) *counts {
	c, square := new(counts), 0.0
	for _, part := range eta.Parts {
		mean := math.Exp(logExposure + part.Centre + part.Scale*part.Scale/2)
		c.mean += part.Weight * mean
		square += part.Weight * mean * mean * math.Expm1(part.Scale*part.Scale)
	}
	for _, part := range eta.Parts {
		apart := math.Exp(logExposure+part.Centre+part.Scale*part.Scale/2) - c.mean
		square += part.Weight * apart * apart
	}
	c.variance = dispersion*c.mean + square
	if !(square > 0.02*c.mean*c.mean) || math.IsInf(c.variance, 1) {
		c.parts = []countPart{{1, c.mean, (c.variance - c.mean) / c.mean / c.mean}}
		return c
	}
	// A wide rate is far from a gamma, so narrow ones are spread over a grid of its logarithm.
	centre, variance := eta.MeanAndVariance()
	step := max(min(0.3, math.Sqrt(variance)/2), math.Sqrt(variance)/50)
	narrow, total := 0.3*step*step, 0.0
	for u := -5.5 * math.Sqrt(variance); u <= 5.5*math.Sqrt(variance); u += step {
		var weight float64
		for _, part := range eta.Parts {
			own := max(part.Scale*part.Scale-narrow, narrow)
			weight += part.Weight * math.Exp(-(centre+u-part.Centre)*(centre+u-part.Centre)/(2*own)) / math.Sqrt(own)
		}
		mean := math.Exp(logExposure + centre + u + narrow/2)
		c.parts, total = append(c.parts, countPart{weight, mean, math.Expm1(narrow) + (dispersion-1)/mean}), total+weight
	}
	for i := range c.parts {
		c.parts[i].weight /= total
	}
	return c
}

func (c *counts) MeanAndVariance() (mean, variance float64) { return c.mean, c.variance }

func (c *counts) CDF(x float64) (p float64) {
	if x < 0 || math.IsInf(x, 1) {
		return max(0, math.Copysign(1, x))
	}
	for _, part := range c.parts {
		var log float64
		if excess := part.mean * part.inverseShape; excess > 1e-6 {
			log, _ = special.LogBetaTails(1/part.inverseShape, math.Floor(x)+1, -math.Log1p(excess), -math.Log1p(1/excess))
		} else if part.mean > 0 {
			_, log = special.LogIncompleteGamma(math.Floor(x)+1, part.mean)
		}
		p += part.weight * math.Exp(log)
	}
	return p
}

func (c *counts) Quantile(p float64) float64 {
	return c.quantileNear(p, special.TQuantile(p, math.Inf(1)))
}

// quantileNear starts from the normal's quantile z, on the scale of square roots, and gallops and then bisects.
func (c *counts) quantileNear(p, z float64) float64 {
	root := max(0, math.Sqrt(c.mean)+z*math.Sqrt(c.variance/c.mean)/2)
	high := math.Floor(root * root)
	if !(high < math.Inf(1)) {
		high = 0
	}
	low := high - 1
	for step := 1.0; c.CDF(high) < p && high < 1e300; step *= 2 {
		low, high = high, high+step*max(1, high*1e-9)
	}
	for step := 1.0; low >= 0 && c.CDF(low) >= p; step *= 2 {
		low, high = max(-1, low-step*max(1, low*1e-9)), low
	}
	for middle := math.Floor((low + high) / 2); low < middle && middle < high; middle = math.Floor((low + high) / 2) {
		if c.CDF(middle) >= p {
			high = middle
		} else {
			low = middle
		}
	}
	return math.Ceil(high)
}

// skew mends a linear predictor's wide normals under separation, in place.
//
// Such a posterior is flat on one side and falls off a cliff on the other, where
// a normal would put much of its mass. Let δ run from the mode towards the
// overall centre, a distance Δ away. Then a group without events has the log density
// −E(e^δ − 1 − δ) − δ²/2σ², where E = Δ/σ² at a mode, and 1/sd² = E + 1/σ².
func (f *Fit) skew(eta *family.TMixture, centre float64) {
	const narrow, wide = 2, 3 // sds between which the normal gives way
	for i, part := range eta.Parts {
		distance, towards := math.Abs(centre-part.Centre), math.Copysign(1, centre-part.Centre)
		share := min(1, (part.Scale-narrow)/(wide-narrow))
		if !(share > 0 && distance > 0.1 && part.Scale < 1e3) || f.Family != Logistic && towards < 0 {
			continue
		}
		variance := part.Scale * part.Scale * (1 + distance)
		events, first, total := distance/variance, len(eta.Parts), 0.0
		// Steps are short at the cliff, and lengthen away from it.
		for delta, step := 3-math.Log(events), 0.5; delta > -5*math.Sqrt(variance); delta -= step {
			if len(eta.Parts)-first > 16 {
				step = min(1.3*step, math.Sqrt(variance)/2)
			}
			weight := step * math.Exp(-events*(math.Expm1(delta)-delta)-delta*delta/(2*variance))
			eta.Parts, total = append(eta.Parts, family.TPart{Weight: weight, Centre: part.Centre + towards*delta, Scale: 0.25}), total+weight
		}
		for j := first; j < len(eta.Parts); j++ {
			eta.Parts[j].Weight *= share * part.Weight / total
		}
		eta.Parts[i].Weight *= 1 - share
	}
	eta.Parts = slices.DeleteFunc(eta.Parts, func(part family.TPart) bool { return part.Weight == 0 })
}
