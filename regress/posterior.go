package regress

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/zellner"
)

// A component is one model's posterior. Given δ, and with S = rss + δR², the
// slopes are t with centre (1−δ)·Mean and scale matrix (1−δ)·S/(n−1)·Covariance.
type component struct {
	solution
	weight     float64
	shrinkages []zellner.Shrinkage
}

// moments turns a component with one shrinkage into its average, in place.
func (c *component) moments(varianceScale float64) *average {
	s := c.shrinkages[0]
	for i, mean := range c.Mean {
		row := c.Covariance.Row(i)
		simd.Scale(row, row, varianceScale*s.Spread(c.rss))
		simd.AddScaled(row, row, c.Mean, s.Variance*mean)
	}
	simd.Scale(c.Mean, c.Mean, 1-s.Mean)
	return &average{c.normal, varianceScale * s.Noise(c.rss), c.weight}
}

// residualFreedom is what a component's sum of squares is divided by, to give σ².
func (p *problem) residualFreedom() float64 {
	switch {
	case !p.gaussian():
		return 1
	case p.settings.Prior == Jeffreys:
		return p.n - 1 - float64(p.y)
	}
	return p.n - 1
}

func (p *problem) degreesOfFreedom() float64 {
	if p.settings.Prior.shrinks() || !p.gaussian() {
		return math.Inf(1)
	}
	return p.residualFreedom()
}

// varianceScale turns a posterior sum of squares into the mean of σ². With
// three rows that is infinite, and an average's variances are not used.
func (p *problem) varianceScale() float64 {
	return 1 / max(p.residualFreedom()*(1-2/p.degreesOfFreedom()), 1e-9)
}

// A posterior gives the distribution of any combination of slopes, or of any row's response.
type posterior struct {
	*problem
	// The response is offset + unit·(that of the problem).
	offset, unit float64
	shape        *family.TShape
	average      *average
	// working never ends, and has the threads that the fit was allowed.
	working context.Context
	// components returns the mixture in ever more detail; the last is all of it.
	components func() [3][]*component
}

func newPosterior(p *problem, found *findings, threads int) *posterior {
	post := &posterior{problem: p, unit: 1, shape: family.NewTShape(p.degreesOfFreedom()), average: found.Average,
		working: parallel.WithThreads(context.Background(), threads)}
	if p.gaussian() {
		post.offset, post.unit = p.Means[p.y], p.Scales[p.y]
	}
	if post.average != nil {
		post.average.anchor(p.Anchor)
	}
	post.components = sync.OnceValue(func() [3][]*component {
		all := p.componentsIn(post.working, found)
		for _, c := range all {
			c.anchor(p.Anchor)
		}
		return [3][]*component{thin(all, 16), thin(all, 128), all}
	})
	return post
}

func (p *problem) componentsIn(ctx context.Context, found *findings) (all []*component) {
	switch {
	case !p.gaussian():
		for _, n := range found.Normals {
			all = append(all, normalComponent(n))
		}
	case p.settings.Prior.fitsFull():
		for _, model := range found.Models {
			all = append(all, p.fullComponent(model))
		}
	default:
		all, _ = p.fitter.componentsOf(ctx, found.subsets(), true)
	}
	return all
}

func normalComponent(n weightedNormal) *component {
	return &component{solution{n.normal, 1}, n.Weight, []zellner.Shrinkage{{Weight: 1}}}
}

// thin returns about so many of the components, reweighed to stand for all.
func thin(all []*component, count int) (few []*component) {
	weights := make([]float64, len(all))
	for i, c := range all {
		weights[i] = c.weight
	}
	resample(weights, count, 0)
	for i, c := range all {
		if weights[i] > 0 {
			few = append(few, &component{c.solution, weights[i], c.shrinkages})
		}
	}
	return few
}

// A target is a quantity to infer: a combination of slopes, plus so many times σ² of independent variance.
type target struct {
	x     *family.Combination
	isRow bool
	noise float64
}

// mixture returns a target's distribution under these components. It lives in the scratch.
func (p *posterior) mixture(of target, components []*component, s *scratch) family.TMixture {
	s.parts = slices.Grow(s.parts[:0], len(components)+256)
	freedom, toScale, total := p.residualFreedom(), 1-2/p.degreesOfFreedom(), 0.0
	for _, c := range components {
		mean, variance := c.along(of.x, of.isRow, s)
		for _, d := range c.shrinkages {
			// What varies of δ within a share is folded into the scale.
			square := (d.Spread(c.rss)*variance+d.Noise(c.rss)*of.noise)/freedom + d.Variance*mean*mean*toScale
			s.parts = append(s.parts, family.TPart{Weight: c.weight * d.Weight, Centre: (1 - d.Mean) * mean, Scale: math.Sqrt(square)})
		}
		total += c.weight
	}
	for i := range s.parts {
		s.parts[i].Weight /= total
	}
	return family.TMixture{Shape: p.shape, Parts: s.parts}
}

// moments returns a target's exact mean and variance, if there is an average and the variance is finite.
func (p *posterior) moments(of target, s *scratch) (mean, variance float64, ok bool) {
	if p.average == nil {
		return 0, 0, false
	}
	mean, variance = p.average.along(of.x, of.isRow, s)
	return mean, variance + of.noise*p.average.Noise, p.degreesOfFreedom() > 2+1e-6
}

// response returns the distribution of the response at a row, with or without
// (noise is 1 or 0) its noise; outside the gaussian family, that of the linear
// predictor. The sampled subsets give its shape, and it is then moved and stretched
// to the exact moments; so the less the slopes' uncertainty counts, the fewer are needed.
func (p *posterior) response(x *family.Combination, noise float64, s *scratch) (m family.TMixture, mean, variance float64) {
	of := target{x, true, noise + 1/p.n}
	if !p.gaussian() {
		x.Add(p.y, 1)
		of.noise = 0
	}
	mean, variance, ok := p.moments(of, s)
	if !ok {
		return p.whole(of, s)
	}
	detail, uncertain := 2, 1-noise*p.average.Noise/variance
	if !p.gaussian() {
		uncertain = variance / (variance + noise)
	}
	switch {
	case uncertain < 0.01:
		s.parts = append(s.parts[:0], family.TPart{Weight: 1, Centre: mean, Scale: math.Sqrt(variance * (1 - 2/p.degreesOfFreedom()))})
		return family.TMixture{Shape: p.shape, Parts: s.parts}, mean, variance
	case uncertain < 0.25 && p.n > 30:
		detail = 0
	case uncertain < 0.5:
		detail = 1
	}
	m = p.mixture(of, p.components()[detail], s)
	m.MoveTo(mean, variance)
	return m, mean, variance
}

// whole returns the mixture of all components, with its own moments.
func (p *posterior) whole(of target, s *scratch) (m family.TMixture, mean, variance float64) {
	m = p.mixture(of, p.components()[2], s)
	mean, variance = m.MeanAndVariance()
	return m, mean, variance
}

// meanNoise returns the posterior mean of σ².
func (p *posterior) meanNoise() float64 {
	of := target{new(family.Combination), false, 1}
	_, variance, ok := p.moments(of, new(scratch))
	if !ok {
		_, _, variance = p.whole(of, new(scratch))
	}
	return variance
}

// slope returns the distribution of a coefficient, with its mean and variance.
// The subsets that lack its term put the mass 1 − inclusion at 0.
func (p *posterior) slope(x *family.Combination, inclusion float64, s *scratch) (m family.TMixture, mean, variance float64) {
	of := target{x: x}
	mean, variance, ok := p.moments(of, s)
	if !ok {
		return p.whole(of, s)
	}
	m = p.mixture(of, p.components()[2], s)
	var sampled float64
	if m.Parts = slices.DeleteFunc(m.Parts, func(part family.TPart) bool { return part.Scale == 0 }); len(m.Parts) == 0 || inclusion == 0 {
		m.Parts = append(m.Parts[:0], family.TPart{Weight: 1})
		return m, mean, variance
	}
	for _, part := range m.Parts {
		sampled += part.Weight
	}
	for i := range m.Parts {
		m.Parts[i].Weight /= sampled
	}
	// The moments given inclusion are a difference, which rounding or sampling can spoil.
	centre := mean / inclusion
	spread := variance/inclusion - centre*centre*(1-inclusion)
	if _, near := m.MeanAndVariance(); near/2 < spread && spread < 2*near {
		m.MoveTo(centre, spread)
	}
	for i := range m.Parts {
		m.Parts[i].Weight *= inclusion
	}
	if inclusion < 1 {
		m.Parts = append(m.Parts, family.TPart{Weight: 1 - inclusion})
	}
	return m, mean, variance
}
