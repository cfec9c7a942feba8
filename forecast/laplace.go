package forecast

import (
	"context"
	"math"
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A model predicts each point of a series from those before it. It is for one goroutine at a time.
type model interface {
	name() string
	parameters() []parameter
	// score fills each trace from its parameters.
	score(traces []*trace)
	// predict returns, under the first trace's parameters, the distribution of each
	// step to come and then of their sum; and the locations of those under every trace's.
	predict(at []*trace, horizon int) (first part, locations [][]float64)
}

// A parameter lies on the whole line, under a normal prior.
type parameter struct {
	key
	mean, sd float64
}

// A key means the same in every model that has it.
type key struct {
	name  string
	index int
}

// A trace is a model's predictions of all points but the first, under one set of parameters.
type trace struct {
	theta []float64
	log   float64 // the likelihood
	// The error of each prediction and the log of its variance, both smooth in the parameters, and the weight of a squared error.
	errors, logVariances, precisions []float64
}

func newTrace(theta []float64, n int) *trace {
	all := make([]float64, 3*n)
	return &trace{theta: slices.Clone(theta), errors: all[:n], logVariances: all[n : 2*n], precisions: all[2*n:]}
}

// reader returns a function that gives the parameters in turn.
func (t *trace) reader() func(parameter) float64 {
	i := -1
	return func(parameter) float64 { i++; return t.theta[i] }
}

// A candidate is a model at its posterior mode.
type candidate struct {
	model
	season           *season
	points           int
	mode             []float64
	precision        linalg.Cholesky
	logPeak, logMass float64 // the likelihood at the mode, and the evidence
}

// A guess starts parameters where another model found them.
type guess map[key]float64

func (c *candidate) guess() guess {
	g := guess{}
	for i, p := range c.parameters() {
		g[p.key] = c.mode[i]
	}
	return g
}

const (
	nudge      = 1e-4 // of a parameter, for derivatives
	mostClimbs = 100
	remembered = 4 // steps, whose gradients correct the next
	// hopeless is the lead in log evidence beyond which a model is not pursued.
	hopeless = 15
)

// A surface is the log posterior of a model's parameters.
type surface struct {
	model
	priors []parameter
	traces []*trace // at a point, and a nudge along each axis
	slopes linalg.Matrix
}

// A survey is what a surface is like at a point.
type survey struct {
	theta, gradient []float64
	information     linalg.Matrix
	// height leaves out the prior's (2π)^(−d/2), which Laplace's integral cancels.
	log, height float64
}

// survey takes differences of the traces, which give the gradient and also the
// expected information, Σ ∂e∂eᵀ/v + ½ ∂ln v ∂ln vᵀ (Harvey 1989, section 3.4).
func (s *surface) survey(theta []float64) survey {
	for i, trace := range s.traces {
		if copy(trace.theta, theta); i > 0 {
			trace.theta[i-1] += nudge
		}
	}
	s.score(s.traces)
	here := s.traces[0]
	found := survey{theta: theta, gradient: make([]float64, len(theta)), log: here.log, height: here.log}
	simd.Sqrt(here.precisions, here.precisions)
	for i, there := range s.traces[1:] {
		ofErrors, ofVariances := s.slopes.Row(i)[:len(here.errors)], s.slopes.Row(i)[len(here.errors):]
		simd.Sub(ofErrors, there.errors, here.errors)
		simd.Mul(ofErrors, ofErrors, here.precisions)
		simd.Sub(ofVariances, there.logVariances, here.logVariances)
		simd.Scale(ofVariances, ofVariances, math.Sqrt2/2)
	}
	found.information = s.slopes.Gram()
	simd.Scale(found.information.Data, found.information.Data, 1/(nudge*nudge))
	for i, p := range s.priors {
		z := (theta[i] - p.mean) / p.sd
		found.height -= z*z/2 + math.Log(p.sd)
		found.gradient[i] = (s.traces[i+1].log-here.log)/nudge - z/p.sd
		found.information.Row(i)[i] += 1 / (p.sd * p.sd)
	}
	if !special.Finite(found.height + simd.Sum(found.gradient) + simd.Sum(found.information.Data)) {
		found.height = math.Inf(-1)
	}
	return found
}

// fitModel climbs to the posterior mode by Fisher scoring, and returns Laplace's evidence.
// It returns nil if there is no mode, or no prospect of coming near the evidence to beat.
func fitModel(ctx context.Context, m model, points int, start guess, toBeat float64) *candidate {
	s := surface{model: m, priors: m.parameters()}
	theta := make([]float64, len(s.priors))
	for i, p := range s.priors {
		var known bool
		if theta[i], known = start[p.key]; !known {
			theta[i] = p.mean
		}
	}
	for range len(theta) + 1 {
		s.traces = append(s.traces, newTrace(theta, points))
	}
	s.slopes = linalg.New(len(theta), 2*points)
	c, here := &candidate{model: m, points: points}, s.survey(theta)
	var path []survey
	closeness := max(0.03, float64(points)/20_000) // to the peak; the models of a long series are further apart
	for climbs := range mostClimbs {
		if !special.Finite(here.height) || !c.precision.Factor(here.information) || ctx.Err() != nil {
			return nil
		}
		c.mode, c.logPeak, c.logMass = here.theta, here.log, here.height-c.precision.LogDet()/2
		step := slices.Clone(here.gradient)
		here.direct(step, &c.precision, path[max(len(path)-remembered, 0):])
		gain, length := simd.Dot(step, here.gradient)/2, 1.0
		if gain < closeness {
			return c
		} else if climbs > 0 && c.logMass+5*gain+hopeless < toBeat {
			return nil
		}
		for i, p := range s.priors {
			length = min(length, p.sd/math.Abs(step[i]))
		}
		path = append(path, here)
		for before := here; ; length /= 3 {
			if length*gain < closeness/10 { // rounding hides any higher ground
				return c
			}
			trial := make([]float64, len(step))
			simd.AddScaled(trial, before.theta, step, length)
			if here = s.survey(trial); here.height-before.height > length*gain/10 {
				break
			}
		}
	}
	return nil
}

// direct turns a gradient into the scoring step. Expected information can be far from
// the curvature, so it is corrected by what the path here showed, as in L-BFGS.
func (here survey) direct(step []float64, information *linalg.Cholesky, path []survey) {
	if len(path) == 0 {
		information.Solve(step)
		return
	}
	before, earlier := path[len(path)-1], path[:len(path)-1]
	moved, turned := slices.Clone(before.theta), slices.Clone(before.gradient)
	simd.Sub(moved, here.theta, moved)
	simd.Sub(turned, turned, here.gradient)
	curvature := simd.Dot(moved, turned)
	if !(curvature > 0) {
		before.direct(step, information, earlier)
		return
	}
	along := simd.Dot(moved, step) / curvature
	simd.AddScaled(step, step, turned, -along)
	before.direct(step, information, earlier)
	simd.AddScaled(step, step, moved, along-simd.Dot(turned, step)/curvature)
}

// forecast predicts from the mode, widened by how far the predictions move with
// a standard deviation of the posterior, either way along each of its axes.
func (c *candidate) forecast(horizon int) part {
	at, axes := []*trace{newTrace(c.mode, c.points)}, c.precision.InverseLower()
	for i := range 2 * len(c.mode) {
		shifted := newTrace(c.mode, c.points)
		simd.AddScaled(shifted.theta, c.mode, axes.Row(i/2), float64(i%2*2-1))
		at = append(at, shifted)
	}
	p, locations := c.predict(at, horizon)
	p.Locations = locations[0]
	for _, shifted := range locations[1:] {
		for h, location := range shifted {
			if shift := location - p.Locations[h]; special.Finite(shift) {
				p.Scales[h] = math.Hypot(p.Scales[h], shift/math.Sqrt2)
			}
		}
	}
	return p
}
