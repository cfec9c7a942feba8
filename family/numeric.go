package family

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/occam/occam/marginal"
)

// A chart puts a family's free parameters on the whole line, about a point that fits the data.
type chart struct {
	*Family
	origin []float64
	// centre is the origin in the coordinates of [Parameter.Free].
	centre []float64
	count  float64
}

func (f *Family) chart(s *Summary) chart {
	c := chart{Family: f, origin: f.def.guess(s), count: s.Count()}
	for i, p := range f.def.parameters {
		if value, held := f.Known[p.Name]; held {
			c.origin[i] = value
		}
		c.centre = append(c.centre, p.Free(c.origin[i]))
	}
	return c
}

// spread gives the coordinates u of the free parameters their places among all.
func (c chart) spread(u []float64) []float64 {
	if len(u) == len(c.origin) {
		return u
	}
	all := make([]float64, len(c.origin))
	for i, at := range c.free {
		all[at] = u[i]
	}
	return all
}

// member returns the distribution at u, or nil if a parameter overflows there.
func (c chart) member(u []float64) Distribution {
	theta := make([]float64, len(c.origin))
	for i, step := range c.spread(u) {
		p := c.def.parameters[i]
		if theta[i] = p.moved(c.origin[i], step); !(p.Low < theta[i] && theta[i] < p.High) {
			return nil
		}
	}
	return c.def.at(theta)
}

func (c chart) information(u []float64) information {
	v := make([]float64, len(c.centre))
	for i, step := range c.spread(u) {
		v[i] = c.centre[i] + step
	}
	return c.def.information(v)
}

// problem is the integral of a power of the likelihood over the Jeffreys prior.
func (c chart) problem(logLikelihood func(u []float64) float64, power float64) marginal.Problem {
	p := marginal.Problem{Start: make([]float64, len(c.free)), Width: make([]float64, len(c.free))}
	info := c.information(p.Start)
	for i, at := range c.free {
		// Where a step of 1 is a factor of e, a wider guess would only overflow.
		if p.Width[i] = 1 / math.Sqrt(power*c.count*info.diagonal[at]); !math.IsInf(c.Parameters[i].Low, 0) {
			p.Width[i] = min(p.Width[i], 2)
		}
	}
	p.LogDensity = func(u []float64) float64 {
		log := power*logLikelihood(u) + c.logDet(c.information(u))/2 - c.Jeffreys.LogNormaliser
		if math.IsInf(log, 1) {
			return math.NaN()
		}
		return log
	}
	return p
}

func (f *Family) byQuadrature(ctx context.Context, s *Summary, intervals *rounding) (*Posterior, error) {
	c, rule := f.chart(s), marginal.Quadrature{}
	ofAll := f.def.likelihood(s, c.origin)
	unrounded := func(u []float64) float64 { return ofAll(c.spread(u)) }
	logLikelihood := intervals.likelihood(c, unrounded)
	if intervals != nil {
		rule.Tolerance = 1e-6
	}
	problem := c.problem(logLikelihood, 1)
	in, err := rule.Integrate(ctx, problem)
	if err != nil {
		return nil, improperIfDivergent(err)
	}
	problem.LogDensity, problem.Start = logLikelihood, in.Middle()
	predictive := c.predictive(in)
	if len(predictive.Parts) == 0 {
		return nil, improperIfDivergent(marginal.ErrDiverges)
	}
	p := &Posterior{Predictive: predictive, Typical: predictive.heaviest(), LogPeak: problem.Maximum(), logIntegral: in.Log}
	for i, parameter := range f.Parameters {
		margin, err := in.Margin(ctx, i)
		if err != nil {
			return nil, improperIfDivergent(err)
		}
		value := func(u float64) float64 { return parameter.moved(c.origin[f.free[i]], u) }
		p.Parameters = append(p.Parameters, mapped{margin, value, parameter.Name == f.def.endless})
	}
	p.tempered = func(ctx context.Context, power float64) (float64, error) {
		trained, err := rule.Integrate(ctx, c.problem(f.round(s, power*c.count).likelihood(c, unrounded), power))
		if err != nil {
			return 0, improperIfDivergent(err)
		}
		return trained.Log, nil
	}
	p.sample = func(r *rand.Rand) []float64 {
		theta := in.Sample(r)
		for i, parameter := range f.Parameters {
			theta[i] = parameter.moved(c.origin[f.free[i]], theta[i])
		}
		return theta
	}
	return p, nil
}

// predictive averages the members at the nodes that have any weight to speak of.
func (c chart) predictive(in *marginal.Integral) Average {
	average := Average{Whole: c.Support.Whole}
	for u, weight := range in.Nodes {
		if member := c.member(u); member != nil && weight > 1e-12 {
			average.Add(member, weight)
		}
	}
	return average
}

// mapped is the distribution of an increasing function of a coordinate.
type mapped struct {
	margin  *marginal.Margin
	value   func(u float64) float64
	endless bool
}

func (m mapped) Quantile(p float64) float64 { return m.value(m.margin.Quantile(p)) }

func (m mapped) Mean() float64 {
	if m.endless {
		return math.Inf(1)
	}
	// Taken about the median, so that a heavy tail shows even far from zero.
	median := m.Quantile(0.5)
	return median + m.margin.Mean(func(u float64) float64 { return m.value(u) - median })
}
