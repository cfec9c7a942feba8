package gp

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// ranked sorts models, the best first.
func ranked(models []*fitted) []*fitted {
	slices.SortStableFunc(models, func(a, b *fitted) int { return cmp.Compare(b.score(), a.score()) })
	return models
}

var (
	errHopeless  = errors.New("it is far behind another")
	errUnsettled = errors.New("its hyperparameters do not settle; give it starting values, or fewer parts")
)

// An effort says how far to climb.
type effort struct {
	// tries is how many of the likeliest starts are climbed from.
	tries int
	// A climb ends when it expects to gain less than the tolerance, and is given up if it cannot reach an evidence of floor.
	tolerance, floor float64
}

// best climbs from the likeliest of some starts, which it may change, and returns the highest peak.
func (s *solver) best(ctx context.Context, starts []*kernel, e effort) (best *fitted, err error) {
	heights := map[*kernel]float64{}
	for _, k := range starts {
		if heights[k] = 0; len(starts) > 1 {
			heights[k] = s.screen(ctx, k)
		}
	}
	slices.SortStableFunc(starts, func(a, b *kernel) int { return cmp.Compare(heights[b], heights[a]) })
	for _, k := range starts[:min(e.tries, len(starts))] {
		var m *fitted
		if m, err = s.climb(ctx, k, e); err == nil && (best == nil || m.evidence > best.evidence) {
			best, e.floor = m, max(e.floor, m.evidence)
		}
	}
	if best == nil || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	return best, nil
}

// screen scales a kernel's variances together to their best, which is known from one likelihood, and returns the log posterior there.
func (s *solver) screen(ctx context.Context, k *kernel) float64 {
	parameters := s.parameters(k)
	rescale(k, parameters, 0)
	v, err := s.likelihood(ctx, k)
	if err != nil || v.squares == 0 {
		return math.Inf(-1)
	}
	n := float64(v.rows)
	log := math.Log(v.squares / n)
	rescale(k, parameters, log)
	return v.logLikelihood() + (v.squares-n-n*log)/2 + logPrior(k, parameters)
}

// rescale adds to the log of every term's variance, and brings all parameters within their bounds.
func rescale(k *kernel, parameters []parameter, log float64) {
	for _, p := range parameters {
		p.set(k, p.get(k)+p.share*log)
	}
}

// climb is Newton's method on the average information, with a secant correction
// for what that leaves out, in a trust region. The evidence is Laplace's at the peak.
func (s *solver) climb(ctx context.Context, k *kernel, e effort) (*fitted, error) {
	const maxSteps, widest = 200, 2.0
	parameters := s.parameters(k)
	rescale(k, parameters, 0)
	v, err := s.factor(ctx, k)
	if err != nil {
		return nil, err
	}
	height, radius := v.logLikelihood()+logPrior(k, parameters), widest
	var moves, pulls [][]float64 // the steps so far, and the gradients that they started from
	for steps := range maxSteps {
		slopes, err := s.posteriorSlopes(ctx, k, parameters)
		if err != nil {
			return nil, err
		}
		simd.Div(slopes.precisions, slopes.alpha, slopes.precisions)
		m := &fitted{kernel: k, innovations: v, parameters: parameters, gradient: slopes.gradient, alpha: slopes.alpha,
			heldOut: simd.Dot(slopes.precisions, slopes.precisions) / float64(v.rows)}
		curvature := slopes.information
		if !m.laplace(curvature) {
			return nil, errSingular
		}
		pull := withinBounds(k, parameters, slices.Clone(m.gradient), curvature)
		pulls = append(pulls, pull)
		for i := max(0, steps-min(4, len(parameters)/2)); i < steps; i++ {
			correct(curvature, moves[i], pulls[i], pulls[i+1])
		}
		gain := simd.Dot(pull, newtonStep(curvature, pull, math.Inf(1))) / 2
		if gain < e.tolerance {
			return m, nil
		} else if m.evidence+(3+12/float64(1+steps))*gain+2 < e.floor {
			return nil, errHopeless
		}
		step, from := newtonStep(curvature, pull, radius), k
		for tries := 0; k == from; tries++ {
			if tries == 6 { // what is left to gain is lost in rounding
				return m, nil
			}
			trial := k.clone()
			for a, p := range parameters {
				p.set(trial, p.get(k)+step[a])
			}
			next, err := s.factor(ctx, trial)
			if h := next.logLikelihood() + logPrior(trial, parameters); err == nil && h > height {
				k, v, height, radius = trial, next, h, min(2*radius, widest)
			} else if ctx.Err() != nil {
				return nil, ctx.Err()
			} else {
				simd.Scale(step, step, 0.25)
				radius = max(radius/3, 0.05)
			}
		}
		for a, p := range parameters {
			step[a] = p.get(k) - p.get(from)
		}
		moves = append(moves, step)
	}
	return nil, errUnsettled
}

// withinBounds returns the gradient without the parameters that press on a bound, and uncouples them in the curvature.
func withinBounds(k *kernel, parameters []parameter, gradient []float64, curvature linalg.Matrix) []float64 {
	for a, p := range parameters {
		if at := p.get(k); at < p.low+1e-9 && gradient[a] < 0 || at > p.high-1e-9 && gradient[a] > 0 {
			for b := range parameters {
				curvature.Row(a)[b], curvature.Row(b)[a] = 0, 0
			}
			gradient[a], curvature.Row(a)[a] = 0, 1
		}
	}
	return gradient
}

// correct gives the curvature, along a step, the value that the gradients
// before and after it showed. It is the BFGS update, damped as Powell's is.
func correct(curvature linalg.Matrix, step, before, after []float64) {
	expected, seen := make([]float64, len(step)), make([]float64, len(step))
	curvature.AddRows(expected, step)
	simd.Sub(seen, before, after)
	bend, ratio := simd.Dot(step, expected), simd.Dot(step, seen)/simd.Dot(step, expected)
	if !(ratio < 20) || max(simd.Max(step), -simd.Min(step)) > 1 { // too long a step to say anything of this place
		return
	}
	if ratio < 0.2 {
		simd.Sub(seen, seen, expected)
		simd.AddScaled(seen, expected, seen, 0.8/(1-ratio))
	}
	curvature.AddABt(-1/bend, column(expected), column(expected))
	curvature.AddABt(1/simd.Dot(step, seen), column(seen), column(seen))
}

// newtonStep solves for the step, with enough added to the curvature that no parameter moves beyond the radius.
func newtonStep(curvature linalg.Matrix, gradient []float64, radius float64) []float64 {
	damped, step := curvature.Clone(), make([]float64, len(gradient))
	for damping := 0.02; damping < math.Inf(1); damping *= 1.6 {
		if factor, ok := damped.Cholesky(); ok {
			copy(step, gradient)
			if factor.Solve(step); max(simd.Max(step), -simd.Min(step)) <= radius {
				return step
			}
		}
		for a := range gradient {
			damped.Row(a)[a] = curvature.At(a, a) + damping
		}
	}
	return make([]float64, len(gradient))
}
