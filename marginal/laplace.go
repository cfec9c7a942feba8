package marginal

import (
	"context"
	"math"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/special"
)

// Laplace approximates the posterior by a normal curve at each peak that it
// finds from several starts, in the coordinates that [Parameter] describes.
// The evidence is exact if the posterior is normal there. Its Error is how far
// importance sampling from those curves moves it. The zero value works.
type Laplace struct{ Seed uint64 }

const laplaceDraws = 2000

// Estimate implements [Estimator].
func (l Laplace) Estimate(ctx context.Context, m Model) (*Posterior, error) {
	return estimate(m, func() (*Posterior, error) {
		peaks, log, err := findPeaks(ctx, m, l.Seed)
		if err != nil {
			return nil, err
		}
		posterior := &Posterior{Log: log, Method: occam.Laplace}
		for i, p := range m.Parameters {
			posterior.means = append(posterior.means, peaks.mean(i, p))
			posterior.quantiles = append(posterior.quantiles, func(probability float64) float64 { return p.value(peaks.quantile(i, probability)) })
		}
		draws, scratch, r := newParticles(laplaceDraws, len(m.Parameters)), make([]float64, len(m.Parameters)), stream(l.Seed, forDraws)
		proposal := newProposal(peaks)
		for _, p := range draws {
			proposal.draw(p.u, scratch, r, false)
		}
		posterior.keep(m, draws, r)
		heavy, err := proposal.sample(ctx, m, l.Seed)
		if err != nil {
			return nil, err
		}
		posterior.Error = math.Abs(proposal.shortfall(heavy, log))
		return posterior, nil
	})
}

// sample draws from the proposal, and evaluates the model at each draw.
func (q *proposal) sample(ctx context.Context, model Model, seed uint64) ([]particle, error) {
	particles := newParticles(laplaceDraws, len(model.Parameters))
	return particles, parallel.For(ctx, laplaceDraws/blockSize, func(_, block int) {
		mover, r := newMover(model), stream(seed, forMoves, block)
		for i := block * blockSize; i < (block+1)*blockSize; i++ {
			q.draw(particles[i].u, mover.scratch, r, true)
			mover.evaluate(&particles[i], nil, 1)
		}
	})
}

// shortfall estimates the log of the true evidence over that of the normal curves. Both
// are sampled at the same draws, so that the noise cancels as far as they agree.
func (q *proposal) shortfall(draws []particle, logEvidence float64) float64 {
	d := len(draws[0].u)
	truth, curves := make([]float64, len(draws)), make([]float64, len(draws))
	parts, scratch := make([]float64, len(q.mixture)), make([]float64, d)
	for i, p := range draws {
		proposed := q.logDensity(parts, p.u, scratch)
		for k, f := range q.mixture {
			parts[k] = f.logWeight - f.logVolume - f.distance(p.u, scratch)/2 - float64(d)/2*math.Log(2*math.Pi)
		}
		truth[i], curves[i] = p.log(1)-logEvidence-proposed, special.LogSumExp(parts)-proposed
	}
	return special.LogSumExp(truth) - special.LogSumExp(curves)
}

// width returns the standard deviation of coordinate i.
func (f *frame) width(i int) (width float64) {
	for axis := range f.centre {
		width = math.Hypot(width, f.axes.At(axis, i))
	}
	return width
}

// mean integrates a parameter over the normal curves of its coordinate, by the trapezoid rule.
func (m mixture) mean(i int, p Parameter) (mean float64) {
	const step, reach = 0.125, 12
	origin := p.value(m[0].centre[i])
	for _, f := range m {
		width := f.width(i)
		for z := -float64(reach); z <= reach; z += step {
			mean += (p.value(f.centre[i]+z*width) - origin) * math.Exp(f.logWeight-z*z/2) * step / math.Sqrt(2*math.Pi)
		}
	}
	if !special.Finite(mean) {
		return math.NaN()
	}
	return origin + mean
}

// quantile is that of coordinate i under the normal curves.
func (m mixture) quantile(i int, probability float64) float64 {
	return special.Quantile(func(u float64) (float64, float64) {
		lower, upper := make([]float64, len(m)), make([]float64, len(m))
		for k, f := range m {
			z := (u - f.centre[i]) / f.width(i)
			lower[k], upper[k] = f.logWeight+special.TLogSurvival(-z, math.Inf(1)), f.logWeight+special.TLogSurvival(z, math.Inf(1))
		}
		return special.LogSumExp(lower), special.LogSumExp(upper)
	}, probability, m[0].centre[i], m[0].width(i))
}
