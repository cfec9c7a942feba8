package marginal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

const (
	mostStages = 400
	mostDraws  = 1 << 21 // from the prior, in search of particles at which the data are possible
	blockSize  = 50      // particles to a task
)

// A pilot is an adaptive run, which chooses its temperatures and moves. Replicates can then take them as fixed.
type pilot struct {
	model  Model
	seed   uint64
	movers []*mover
	// patience is 1 at first, and more after a failure, for longer chains.
	patience int

	particles []particle
	stages    []stage
	// summits are points to climb to peaks from, and widths the spread of the first particles.
	summits []particle
	widths  []float64
	// walk and glide are the steps of the local moves, as tuned so far.
	walk, glide float64

	log float64
	// alive is the share of the prior at which the data are possible.
	alive float64
	// variance is that of log if the moves mixed perfectly, times the number of particles.
	variance float64
	// lost is the log of the evidence at draws that were rounded to a bound, and lostBy one of the parameters that were.
	lost   float64
	lostBy int
}

func newPilot(ctx context.Context, m Model, seed uint64, patience int) *pilot {
	d := float64(len(m.Parameters))
	return &pilot{model: m, seed: seed, patience: patience, movers: make([]*mover, parallel.Threads(ctx)),
		walk: 2 / math.Sqrt(d), glide: math.Pow(d, -0.25), lost: math.Inf(-1)}
}

func (p *pilot) mover(worker int) *mover {
	if p.movers[worker] == nil {
		p.movers[worker] = newMover(p.model)
	}
	return p.movers[worker]
}

// The first steps of the paths to random streams.
const (
	forPrior = iota
	forResampling
	forMoves
	forReplicates
	forDraws
)

// populate draws from the prior until at least n particles are alive.
func (p *pilot) populate(ctx context.Context, n int) error {
	blocks, drawn := (n+blockSize-1)/blockSize, 0
	for len(p.particles) < n && drawn < mostDraws {
		batch, bounds := newParticles(blocks*blockSize, len(p.model.Parameters)), make([]int, blocks*blockSize)
		err := parallel.For(ctx, blocks, func(worker, block int) {
			m, r := p.mover(worker), stream(p.seed, forPrior, drawn, block)
			for i := block * blockSize; i < (block+1)*blockSize; i++ {
				if bounds[i] = m.draw(&batch[i], r); bounds[i] >= 0 {
					batch[i].base = p.model.Likelihood.Log(m.theta)
				}
			}
		})
		if err != nil {
			return err
		}
		for i, draw := range batch {
			if draw.alive() {
				draw.u = slices.Clone(draw.u)
				p.particles = append(p.particles, draw)
			} else if bounds[i] >= 0 && special.Finite(draw.base) {
				p.lost, p.lostBy = special.LogSumExp([]float64{p.lost, draw.base}), bounds[i]
			}
		}
		drawn += len(batch)
	}
	if len(p.particles) < 20+10*len(p.model.Parameters) && len(p.particles) < n {
		return fmt.Errorf("%w (%d of %d are possible); move the priors to where the data are", ErrNoMass, len(p.particles), drawn)
	}
	p.alive, p.lost = float64(len(p.particles))/float64(drawn), p.lost-math.Log(float64(drawn))
	p.log, p.variance = math.Log(p.alive), 1-p.alive
	p.summits, p.widths = promising(p.particles), quartileRanges(p.particles)
	return nil
}

var errCollapsed = errors.New("the posterior is narrower than the precision of numbers; if the model fits the data exactly, keep its noise away from 0")

// run takes n particles from the prior to the posterior.
func (p *pilot) run(ctx context.Context, n int) error {
	if err := p.populate(ctx, n); err != nil {
		return err
	}
	for beta := 0.0; beta < 1; {
		if len(p.stages) == mostStages {
			return fmt.Errorf("the posterior is over %d steps of tempering from the prior; move the priors to where the data are", mostStages)
		}
		occam.ReportProgress(ctx, "finding the posterior", -1)
		next := min(beta+p.rise(1-beta), 1)
		weights, logSum := weigh(p.particles, next-beta)
		p.log += logSum - math.Log(float64(len(weights)))
		p.variance += 1/effectiveShare(weights) - 1
		frames := fitMixture(p.particles, weights)
		if frames == nil {
			return errCollapsed
		}
		s := stage{beta: next, proposal: newProposal(frames)}
		p.particles = resample(p.particles, weights, n, stream(p.seed, forResampling, len(p.stages)))
		if err := p.mix(ctx, &s); err != nil {
			return err
		}
		p.stages, beta = append(p.stages, s), next
		if len(p.stages) <= starts || beta == 1 {
			p.summits = append(p.summits, slices.MaxFunc(p.particles, func(a, b particle) int { return cmp.Compare(a.log(1), b.log(1)) }))
		}
	}
	if p.lost > p.log+math.Log(0.01) {
		return fmt.Errorf("the posterior of %s lies nearer to its bound than numbers can express; give it a less extreme prior", p.model.name(p.lostBy))
	}
	return nil
}

func effectiveShare(weights []float64) float64 {
	sum := simd.Sum(weights)
	return sum * sum / simd.Dot(weights, weights) / float64(len(weights))
}

// rise returns the step in temperature that leaves an effective share of the particles, by bisecting its logarithm.
func (p *pilot) rise(left float64) float64 {
	share, low, high := 0.6, -710.0, 1.0
	if weights, _ := weigh(p.particles, left); p.model.guide != nil && effectiveShare(weights) > 0.15 {
		return 1 // a guide is generous on purpose, and what it wastes is not worth another stage
	}
	for high-low > 0.01 {
		middle := (low + high) / 2
		if weights, _ := weigh(p.particles, math.Exp(middle)); effectiveShare(weights) > share {
			low = middle
		} else {
			high = middle
		}
	}
	return math.Exp(low)
}

// mix alternates jumps and local moves until the particles have forgotten where they were, and records them in the stage.
func (p *pilot) mix(ctx context.Context, s *stage) error {
	start, most := p.sides(), p.patience*(12+2*len(p.model.Parameters))
	for len(s.moves) < most {
		jumped, err := p.apply(ctx, s, move{})
		if err != nil || len(s.moves) > 1 && p.forgot(start) {
			return err
		}
		// A gradient earns its cost only where the mixture fits poorly.
		how, step, aim := move{step: p.walk}, &p.walk, 0.3
		if p.model.hasGradient() && jumped < 0.4 {
			how, step, aim = move{p.glide, min(int(1.5/p.glide)+1, 16)}, &p.glide, 0.7
		}
		roamed, err := p.apply(ctx, s, how)
		if *step = min(max(*step*math.Exp(1.5*(roamed-aim)), 1e-6), 3); err != nil || p.forgot(start) {
			return err
		}
	}
	return nil
}

// apply makes a move, adds it to the stage, and returns the share that were accepted.
func (p *pilot) apply(ctx context.Context, s *stage, how move) (float64, error) {
	blocks := slices.Collect(slices.Chunk(p.particles, blockSize))
	accepted := make([]float64, len(blocks))
	err := parallel.For(ctx, len(blocks), func(worker, i int) {
		accepted[i] = float64(p.mover(worker).apply(s, how, blocks[i], stream(p.seed, forMoves, len(p.stages), len(s.moves), i)))
	})
	s.moves = append(s.moves, how)
	return simd.Sum(accepted) / float64(len(p.particles)), err
}

// A side says which particles were above the median of a coordinate or, last, of the likelihood.
type side struct {
	median float64
	above  []bool
}

func (p *particle) feature(j int) float64 {
	if j == len(p.u) {
		return p.fit
	}
	return p.u[j]
}

func (p *pilot) sides() []side {
	sides, sample := make([]side, len(p.model.Parameters)+1), make([]float64, 101)
	for j := range sides {
		for i := range sample {
			sample[i] = p.particles[i*len(p.particles)/len(sample)].feature(j)
		}
		slices.Sort(sample)
		sides[j] = side{sample[len(sample)/2], make([]bool, len(p.particles))}
		for i := range p.particles {
			sides[j].above[i] = p.particles[i].feature(j) > sides[j].median
		}
	}
	return sides
}

// forgot reports whether the side that a particle started on now says little of the side that it is on.
func (p *pilot) forgot(start []side) bool {
	n := float64(len(p.particles))
	for j, s := range start {
		var was, is, both float64
		for i, before := range s.above {
			a, b := indicator(before), indicator(p.particles[i].feature(j) > s.median)
			was, is, both = was+a, is+b, both+a*b
		}
		if (both*n-was*is)/(n*n/4) > 0.15/float64(p.patience)+2/math.Sqrt(n) {
			return false
		}
	}
	return true
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
