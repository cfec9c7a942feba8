package hypothesis

import (
	"math"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A Rate is the posterior of one group's share under Jeffreys's prior, Beta(½, ½).
type Rate struct {
	Mean float64
	occam.Interval
	// PBest is the probability that this rate is the highest. It describes the
	// data so far: stopping when it first looks high picks false winners.
	PBest float64
	// ExpectedLoss is the mean of the highest rate minus this one.
	ExpectedLoss float64
}

// Rates returns the posteriors of independent groups' shares. PBest and
// ExpectedLoss come from quadrature, and are 0 where too small for it to resolve.
func (o Options) Rates(groups ...Count) ([]Rate, error) {
	o, err := o.withDefaults()
	if err != nil {
		return nil, err
	}
	rates, posteriors := make([]Rate, len(groups)), make([]logitBeta, len(groups))
	for i, group := range groups {
		if err := group.check(); err != nil {
			return nil, err
		}
		d := group.posterior()
		rates[i], posteriors[i] = Rate{Mean: d.Mean(), Interval: group.credible(o.tail())}, newLogitBeta(d.A, d.B)
	}
	const resolution = 1e-9
	chances, highest := race(posteriors)
	for i := range rates {
		r := &rates[i]
		if chances[i] > resolution {
			r.PBest = chances[i]
		}
		if loss := highest - r.Mean; loss > resolution*(r.Upper-r.Lower)+1e-14*r.Mean {
			r.ExpectedLoss = loss
		}
	}
	return rates, nil
}

// A logitBeta is the distribution of the log odds of a Beta(a, b) share.
type logitBeta struct {
	a, b float64
	// Outside low to high its density is below e⁻³² of its peak, and within it is smooth over a width.
	low, high, width float64
}

func newLogitBeta(a, b float64) logitBeta {
	d := logitBeta{a: a, b: b, low: math.Log(a / b), width: min(1, math.Sqrt(1/a+1/b))}
	floor := d.logDensity(d.low) - 32
	for d.high = d.low; d.logDensity(d.high) > floor; {
		d.high += d.width
	}
	for d.logDensity(d.low) > floor {
		d.low -= d.width
	}
	return d
}

func (d logitBeta) logDensity(u float64) float64 {
	return special.LogBetaKernel(d.a, d.b, -special.Softplus(-u), -special.Softplus(u))
}

// race returns each share's chance of being the highest, ∫ fᵢ·Π Fⱼ over the
// others, and the mean of the highest. Each panel of Gauss and Legendre's rule
// is as narrow as the narrowest posterior that has yet to end.
func race(posteriors []logitBeta) (chances []float64, highest float64) {
	var nodes, weights [8]float64
	quad.Legendre{}.FixedLocations(nodes[:], weights[:], 0, 1)
	start := math.Inf(-1)
	for _, d := range posteriors {
		start = max(start, d.low)
	}
	chances = make([]float64, len(posteriors))
	logHazards := make([]float64, len(posteriors)) // ln fᵢ/Fᵢ
	for {
		var running []int
		width := 1.0
		for i, d := range posteriors {
			if d.high > start {
				running, width = append(running, i), min(width, d.width)
			}
		}
		if len(running) == 0 {
			break
		}
		width /= math.Sqrt(max(1, math.Log(float64(len(running))))) // the highest of many is sharper than any one
		for n, node := range nodes {
			u, logAllBelow := start+node*width, 0.0
			logX, logY := -special.Softplus(-u), -special.Softplus(u)
			for _, i := range running {
				d := posteriors[i]
				logBelow := special.LogIncompleteBeta(d.a, d.b, logX, logY)
				logHazards[i], logAllBelow = special.LogBetaKernel(d.a, d.b, logX, logY)-logBelow, logAllBelow+logBelow
			}
			for _, i := range running {
				mass := weights[n] * width * math.Exp(logHazards[i]+logAllBelow)
				chances[i], highest = chances[i]+mass, highest+mass*math.Exp(logX)
			}
		}
		start += width
	}
	total := simd.Sum(chances)
	for i := range chances {
		chances[i] /= total
	}
	return chances, highest / total
}
