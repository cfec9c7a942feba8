package reduce

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// leastNoise is the least share of a column's variance that is its own. Without
// a floor, a column that repeats another would have infinite likelihood.
const leastNoise = 1e-6

// heywood is the share below which a column counts as having no noise.
const heywood = 1e-4

// A solution is the normal with this mean and the covariance ΛΛᵀ + Ψ.
type solution struct {
	mean     []float64     // nil for 0
	loadings linalg.Matrix // Λᵀ: a row for each dimension
	noise    []float64     // the diagonal of Ψ
	// directions span the loadings, and go on to those that one more dimension might take.
	directions    linalg.Matrix
	logLikelihood float64
	converged     bool
}

// A profile is the best loadings for some noise. With θ and v the eigenvalues
// and vectors of Ψ^-½SΨ^-½, they are Ψ^½v√(θ−1), for the first k with θ > 1.
type profile struct {
	solution
	logNoise []float64
	// The gradient of the misfit ln det Σ + tr Σ⁻¹S in ln Ψ, and about the diagonal of its Hessian.
	gradient, curvature []float64
	gains               []float64 // what each factor takes from the misfit
}

func newProfile(s *scatter, k int, logNoise []float64, hint linalg.Matrix) *profile {
	d := len(logNoise)
	p := &profile{solution{loadings: linalg.New(k, d), noise: make([]float64, d)}, logNoise, make([]float64, d), ones(d), make([]float64, k)}
	simd.Exp(p.noise, logNoise)
	roots, weights := mapped(p.noise, math.Sqrt), ones(d)
	simd.Div(weights, weights, roots)
	hint = hint.Clone()
	scaleColumns(hint, weights)
	values, vectors := s.leading(k, weights, hint)

	simd.Div(p.gradient, s.diagonal, p.noise)
	misfit := simd.Sum(logNoise) + simd.Sum(p.gradient)
	simd.Affine(p.gradient, p.gradient, 1, -1, 0)
	squares := make([]float64, d)
	for j := 0; j < min(k, len(values)) && values[j] > 1; j++ {
		excess, v := values[j]-1, vectors.Row(j)
		p.gains[j] = excess - math.Log1p(excess)
		misfit -= p.gains[j]
		simd.Mul(squares, v, v)
		simd.AddScaled(p.gradient, p.gradient, squares, excess)
		simd.AddScaled(p.curvature, p.curvature, squares, -excess/values[j])
		simd.Scale(p.loadings.Row(j), v, math.Sqrt(excess))
	}
	simd.Mul(p.curvature, p.curvature, p.curvature)
	scaleColumns(p.loadings, roots)
	scaleColumns(vectors, roots)
	p.directions, p.logLikelihood = vectors, s.logLikelihood(misfit)
	return p
}

// A noiseClimber maximises the profile likelihood over ln Ψ, by limited-memory
// BFGS above the floor. Plain EM would crawl where a column's noise nears 0.
type noiseClimber struct {
	s  *scatter
	k  int
	at *profile
	// The latest steps, and the changes of the gradient along them.
	steps, changes [][]float64
	arrived        bool
}

var logLeastNoise = math.Log(leastNoise)

func newNoiseClimber(s *scatter, k int, noise []float64, hint linalg.Matrix) *noiseClimber {
	logNoise := mapped(noise, func(v float64) float64 { return max(logLeastNoise, math.Log(v)) })
	return &noiseClimber{s: s, k: k, at: newProfile(s, k, logNoise, hint)}
}

// Step implements [em.Climber].
func (c *noiseClimber) Step(context.Context) (float64, error) {
	before := c.at.logLikelihood
	if !c.arrived && !c.search() {
		remembered := c.steps != nil
		c.steps, c.changes = nil, nil
		c.arrived = !remembered || !c.search()
	}
	// Two gains that are all but rounding end the climb, and spare the steps that would confirm it.
	if small := 1e-7 + 1e-14*math.Abs(before); c.at.logLikelihood-before < small && c.promise(c.direction()) < small {
		c.arrived = true
	}
	return c.at.logLikelihood, nil
}

// improve steps for as long as that gains a fair share of what it has gained so far.
func (c *noiseClimber) improve(ctx context.Context) error {
	const mostSteps = 20
	start := c.at.logLikelihood
	for i := 0; i < mostSteps && ctx.Err() == nil; i++ {
		before := c.at.logLikelihood
		if after, _ := c.Step(ctx); after-before <= (after-start)/100 {
			break
		}
	}
	return ctx.Err()
}

// promise is the gain in log likelihood along a step, to first order.
func (c *noiseClimber) promise(step []float64) float64 {
	return -c.s.n / 2 * simd.Dot(step, c.at.gradient)
}

// search backtracks along the quasi-Newton direction, and reports whether it found a better point.
func (c *noiseClimber) search() bool {
	const memory, tries = 12, 8
	step := c.direction()
	for try := 0; try < tries && c.promise(step) > 0; try++ {
		logNoise := make([]float64, len(step))
		simd.Add(logNoise, c.at.logNoise, step)
		if next := newProfile(c.s, c.k, logNoise, c.at.directions); next.logLikelihood > c.at.logLikelihood {
			change := make([]float64, len(step))
			if simd.Sub(change, next.gradient, c.at.gradient); simd.Dot(step, change) > 0 {
				forget := max(0, len(c.steps)+1-memory)
				c.steps, c.changes = append(c.steps[forget:], step), append(c.changes[forget:], change)
			}
			c.at = next
			return true
		}
		simd.Scale(step, step, 0.3)
	}
	return false
}

// direction is the two-loop recursion, from the diagonal curvature, for the noises that the floor does not hold.
func (c *noiseClimber) direction() []float64 {
	at, step, shares := c.at, slices.Clone(c.at.gradient), make([]float64, len(c.steps))
	held := func(j int) bool { return at.logNoise[j] <= logLeastNoise+1e-9 && at.gradient[j] > 0 }
	for i := len(c.steps) - 1; i >= 0; i-- {
		shares[i] = simd.Dot(c.steps[i], step) / simd.Dot(c.steps[i], c.changes[i])
		simd.AddScaled(step, step, c.changes[i], -shares[i])
	}
	for j := range step {
		// Far from the maximum, the gradient itself bounds the curvature from below.
		const longest = 3
		if step[j] /= max(at.curvature[j], math.Abs(at.gradient[j])/longest, 1e-12); held(j) {
			step[j] = 0
		}
	}
	for i := range c.steps {
		simd.AddScaled(step, step, c.steps[i], shares[i]-simd.Dot(c.changes[i], step)/simd.Dot(c.steps[i], c.changes[i]))
	}
	for j := range step {
		if step[j] = max(min(-step[j], 4), -4, logLeastNoise-at.logNoise[j]); held(j) {
			step[j] = 0
		}
	}
	return step
}

// fitFactors returns the best of several climbs, of which one starts from a solution
// with another k. None is random, so the order of the columns does not matter.
func fitFactors(ctx context.Context, s *scatter, k int, near *solution, hopeless func(logLikelihood float64) bool) (*solution, error) {
	d := len(s.diagonal)
	starts := [][]float64{near.noise, mapped(s.diagonal, func(v float64) float64 { return v / 2 })}
	// The other maxima are where a factor takes over one column. They matter
	// when the columns are few, and most for those that it would free most.
	const fewColumns, takeovers = 32, 8
	if d > 2*fewColumns {
		starts = starts[:1]
	} else if d <= fewColumns {
		order := index.UpTo[int](d)
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(near.noise[b], near.noise[a]) })
		for i := range min(d, takeovers) {
			start, j := slices.Clone(starts[1]), order[i*d/min(d, takeovers)]
			start[j] /= 100
			starts = append(starts, start)
		}
	}
	best, err := em.Race(ctx, em.Loop{Tolerance: 1e-6, Hopeless: hopeless}, len(starts), 1, func(i int, _ *rand.Rand) (*noiseClimber, error) {
		return newNoiseClimber(s, k, starts[i], near.directions), nil
	})
	if err != nil {
		return nil, err
	}
	found := best.Fit.at.solution
	found.converged = best.Converged
	return &found, nil
}
