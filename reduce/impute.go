package reduce

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// A gapClimber is EM in which only the missing cells are hidden. Its M step fits
// the expected scatter as if it were complete, so it slows with the share of
// information that is missing, and not with the noise.
type gapClimber struct {
	*problem
	k int
	// state is the mean, the loadings and the log noise.
	state  []float64
	spares linalg.Matrix
	// The best solution so far, what was expected under it, and how far the last step fell short of it.
	at       *solution
	expected *expectation
	short    float64
}

// State implements [em.Leaper].
func (c *gapClimber) State() []float64 { return c.state }

func (c *gapClimber) set(mean []float64, to *solution) {
	c.state = append(append(append(c.state[:0], mean...), to.loadings.Data...), mapped(to.noise, math.Log)...)
	c.spares = to.directions.Slice(min(c.k, to.directions.Rows), to.directions.Rows)
}

// Step implements [em.Climber].
func (c *gapClimber) Step(ctx context.Context) (float64, error) {
	d, state, least := len(c.names), slices.Clone(c.state), leastNoise
	if c.Model == PCA {
		least = c.leastSharedNoise()
	}
	at := &solution{mean: state[:d], loadings: linalg.Matrix{Rows: c.k, Columns: d, Data: state[d : len(state)-d : len(state)-d]}}
	at.noise = mapped(state[len(state)-d:], func(v float64) float64 { return max(least, math.Exp(v)) })
	at.directions = stack(at.loadings, c.spares)
	expected, err := c.gappy.expect(ctx, at)
	if err != nil {
		return 0, err
	}
	at.logLikelihood = expected.logLikelihood
	if !(at.logLikelihood > math.Inf(-1)) {
		return 0, errNoDensity
	}
	if c.at == nil || at.logLikelihood >= c.at.logLikelihood {
		c.at, c.expected = at, expected
	}
	if c.short = c.at.logLikelihood - at.logLikelihood; c.short == 0 && c.Model == Factor && c.collapsed(at) {
		return 0, errCollapsed
	}
	next, err := c.maximise(ctx, expected.scatter, at)
	if err != nil {
		return 0, err
	}
	next.loadings = turnedTowards(next.loadings, at.loadings)
	c.set(expected.mean, next)
	return at.logLikelihood, nil
}

// maximise returns a solution that fits a scatter better than another does.
func (c *gapClimber) maximise(ctx context.Context, s *scatter, from *solution) (*solution, error) {
	if c.Model == PCA {
		return c.fitComponents(s, c.k, from.directions), nil
	}
	climber := newNoiseClimber(s, c.k, from.noise, from.directions)
	err := climber.improve(ctx)
	return &climber.at.solution, err
}

// turnedTowards returns the rotation of some loadings that is nearest to others, so
// that their differences can be extrapolated: (CCᵀ)^-½C·loadings, for C = target·loadingsᵀ.
func turnedTowards(loadings, target linalg.Matrix) linalg.Matrix {
	k := loadings.Rows
	cross := linalg.New(k, k)
	cross.AddABt(1, target, loadings)
	for range 2 { // the second round removes what rounding left
		values, vectors := linalg.NewEigen(cross.Gram()).Leading(k)
		if k == 0 || !(values[k-1] > 1e-13*values[0]) {
			return loadings
		}
		turned := vectors.Times(cross)
		scaleRows(turned, func(i int) float64 { return inverseRoot(values[i]) })
		cross = vectors.Transposed().Times(turned)
	}
	return cross.Times(loadings)
}

// independent returns the solution with no dimensions, which needs no iteration.
func (p *problem) independent() *solution {
	d := len(p.names)
	s := &solution{loadings: linalg.New(0, d), directions: linalg.New(0, d), noise: p.variances, converged: true}
	if p.Model == PCA {
		s.noise = slices.Repeat([]float64{simd.Dot(p.variances, p.counts) / simd.Sum(p.counts)}, d)
	}
	for j, noise := range s.noise {
		s.logLikelihood -= p.counts[j] / 2 * (math.Log(2*math.Pi*noise) + p.variances[j]/noise)
	}
	return s
}

// fitGaps climbs from a solution to the maximum of the likelihood of the cells that are there.
func (p *problem) fitGaps(ctx context.Context, mean []float64, start *solution, hopeless func(float64) bool) (*solution, *expectation, error) {
	c := &gapClimber{problem: p, k: start.loadings.Rows}
	c.set(mean, start)
	const tolerance = 1e-4
	run, err := em.Climb(ctx, em.Loop{Tolerance: tolerance, Hopeless: hopeless}, c)
	switch {
	case err == nil:
		c.at.converged = run.Converged
	case errors.Is(err, em.ErrFell): // Rounding has come to outweigh the gains, as it does when raw columns differ vastly in size.
		c.at.converged = c.short < tolerance
	default:
		return nil, nil, err
	}
	return c.at, c.expected, nil
}
