package marginal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/stat"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/special"
)

// SMC is tempered sequential Monte Carlo: particles go from the prior to the
// posterior through prior·likelihoodᵝ. It copes with several modes, and with
// likelihoods that are flat or 0 in places.
//
// That first run only scouts. A second, much shorter, starts from a mixture that
// covers what the first found, and fixes its temperatures and moves. Independent
// replicates repeat it unchanged, so each estimates the evidence without bias,
// and their spread gives the standard error. It cannot show a mode that no
// particle came near. The result does not depend on the number of threads. The zero value works.
type SMC struct {
	// Tolerance is the greatest standard error of the log evidence; [DefaultTolerance] if 0.
	Tolerance float64
	Seed      uint64
	// MaxEvaluations bounds the calls of the likelihood by the replicates; 10⁸ if 0.
	MaxEvaluations float64
}

// DefaultTolerance leaves a Bayes factor in doubt by about a seventh.
const DefaultTolerance = 0.1

// ErrImprecise is wrapped by the error of an [SMC] that cannot reach its tolerance.
var ErrImprecise = errors.New("the evidence cannot be pinned down")

const (
	// With 128 replicates, Student's t puts 95.2% within two standard errors.
	replicates = 128
	attempts   = 3
	keptDraws  = 8000
)

// Check refuses settings that make no sense.
func (s SMC) Check() error {
	if s.Tolerance != 0 && !(1e-3 <= s.Tolerance && s.Tolerance <= DefaultTolerance) {
		return occam.BadSetting("--tolerance is %v, but must be from 0.001 to %v", s.Tolerance, DefaultTolerance)
	}
	return nil
}

// Estimate implements [Estimator]. An attempt whose replicates disagree is
// thrown away, and another made with four times the particles.
func (s SMC) Estimate(ctx context.Context, m Model) (*Posterior, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	return estimate(m, func() (*Posterior, error) {
		tolerance, budget := cmp.Or(s.Tolerance, DefaultTolerance), cmp.Or(s.MaxEvaluations, 1e8)
		for attempt := range attempts {
			effort := 1 << (2 * attempt)
			scout, p, err := prepare(ctx, m, stream(s.Seed, attempt), attempt+1, max(2000, 40*len(m.Parameters))*effort)
			if err != nil {
				return nil, err
			}
			// Aiming well inside the tolerance keeps the acceptance of an attempt from favouring errors that came out small.
			n := effort * max(64, int(9*p.variance/(replicates*tolerance*tolerance)))
			if budget -= replicates * float64(n) * p.cost(); budget < 0 {
				break
			}
			// A scout that found far more evidence than the replicates has seen something that they missed.
			if posterior, err := p.replicate(ctx, n); err != nil || posterior.Error <= tolerance && scout-posterior.Log < 2 {
				return posterior, err
			}
		}
		return nil, fmt.Errorf("%w to within %v; narrow the priors, or write the model so that its parameters depend less on each other", ErrImprecise, tolerance)
	})
}

// prepare returns the log evidence of a scout from the prior, and the pilot that it guides.
func prepare(ctx context.Context, m Model, r *rand.Rand, patience, particles int) (float64, *pilot, error) {
	scout := newPilot(ctx, m, r.Uint64(), patience)
	err := scout.run(ctx, particles)
	if err == nil {
		m.guide, err = scout.guide(ctx)
	}
	if err != nil {
		return 0, nil, err
	}
	p := newPilot(ctx, m, r.Uint64(), patience)
	return scout.log, p, p.run(ctx, particles)
}

// cost returns how often a replicate evaluates the model for each particle.
func (p *pilot) cost() float64 {
	cost := 1 / p.alive
	for _, s := range p.stages[:len(p.stages)-1] {
		for _, how := range s.moves {
			cost += float64(1 + how.leaps)
		}
	}
	return cost
}

// replicate repeats the pilot's run, with n particles each time. The error is infinite if none of them found anything.
func (p *pilot) replicate(ctx context.Context, n int) (*Posterior, error) {
	logs, ends := make([]float64, replicates), make([][]particle, replicates)
	var done atomic.Int64
	err := parallel.For(ctx, replicates, func(worker, i int) {
		ends[i], logs[i] = p.repeat(ctx, p.mover(worker), n, stream(p.seed, forReplicates, i))
		occam.ReportProgress(ctx, "measuring the evidence", float64(done.Add(1))/replicates)
	})
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	posterior := &Posterior{Log: special.LogSumExp(logs) - math.Log(replicates), Method: occam.MonteCarlo}
	var ratios, weights []float64
	for i, log := range logs {
		ratios = append(ratios, math.Exp(log-posterior.Log))
		weights = append(weights, slices.Repeat(ratios[i:], len(ends[i]))...)
	}
	posterior.Error = stat.StdDev(ratios, nil) / math.Sqrt(replicates)
	if !special.Finite(posterior.Error) {
		return &Posterior{Error: math.Inf(1)}, nil
	}
	r := stream(p.seed, forDraws)
	p.particles = resample(slices.Concat(ends...), weights, keptDraws, r)
	// Moving the draws parts those that resampling made equal. If the weights were even, few are.
	last, moves := p.stages[len(p.stages)-1], 4
	if len(p.stages) == 1 && p.variance < 1 {
		moves = 1
	}
	for _, how := range last.moves[:min(len(last.moves), moves)] {
		if _, err := p.apply(ctx, &last, how); err != nil {
			return nil, err
		}
	}
	posterior.keep(p.model, p.particles, r)
	posterior.summariseDraws()
	return posterior, nil
}

// repeat is one replicate. It returns its last particles and its log evidence.
func (p *pilot) repeat(ctx context.Context, m *mover, n int, r *rand.Rand) (particles []particle, log float64) {
	drawn, room := int(float64(n)/p.alive), []particle(nil)
	for i := 0; i < drawn && (i%blockSize > 0 || ctx.Err() == nil); i++ {
		if len(room) == 0 {
			room = newParticles(n, len(m.next.u))
		}
		if m.draw(&room[0], r); room[0].alive() {
			particles, room = append(particles, room[0]), room[1:]
		}
	}
	if particles == nil {
		return nil, math.Inf(-1)
	}
	var beta float64
	for _, s := range p.stages {
		weights, logSum := weigh(particles, s.beta-beta)
		log += logSum - math.Log(float64(drawn))
		if beta, drawn = s.beta, n; beta == 1 {
			return resample(particles, weights, min(n, keptDraws/4), r), log // moves would no longer change the evidence
		}
		particles = resample(particles, weights, n, r)
		for _, how := range s.moves {
			if ctx.Err() != nil {
				return nil, 0
			}
			m.apply(&s, how, particles, r)
		}
	}
	return particles, log
}
