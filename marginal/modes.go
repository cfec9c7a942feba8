package marginal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/special"
)

// ErrNoPeak is wrapped by the error for a posterior that a normal curve does not describe.
var ErrNoPeak = errors.New("the posterior needs a smooth peak")

const starts = 16

// findPeaks climbs from draws from the prior.
func findPeaks(ctx context.Context, m Model, seed uint64) (peaks mixture, log float64, err error) {
	p := newPilot(ctx, m, seed, 1)
	if err := p.populate(ctx, 500); err != nil {
		return nil, 0, err
	}
	climbs, err := p.climb(ctx)
	if err != nil {
		return nil, 0, err
	}
	return peaksOf(climbs)
}

// promising returns the best of the particles, and as many others.
func promising(particles []particle) []particle {
	chosen := slices.Clone(particles[:starts/2])
	best := make([]particle, 0, starts/2+1)
	for _, p := range particles[starts/2:] {
		at := sort.Search(len(best), func(i int) bool { return best[i].log(1) < p.log(1) })
		best = slices.Insert(best, at, p)[:min(len(best)+1, starts/2)]
	}
	return append(chosen, best...)
}

// climb ascends from each summit, and returns the highest first. From the last it
// follows the likelihood alone at first, in case that peaks where the prior hardly goes.
func (p *pilot) climb(ctx context.Context) ([]*ascent, error) {
	climbs := make([]*ascent, len(p.summits)+1)
	err := parallel.For(ctx, len(climbs), func(_, i int) {
		s, from := newSpace(p.model), p.summits[min(i, len(p.summits)-1)].u
		if s.fitOnly = i == len(p.summits); s.fitOnly {
			a := newAscent(s, from, p.widths)
			a.run(ctx)
			if s.fitOnly = false; a.converged {
				from = a.centre
			}
		}
		climbs[i] = newAscent(s, from, p.widths)
		climbs[i].run(ctx)
	})
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	slices.SortStableFunc(climbs, func(a, b *ascent) int { return cmp.Compare(b.height, a.height) })
	return climbs, nil
}

// peaksOf returns the normal curves at the distinct peaks, the heaviest first, and the log of their evidence.
func peaksOf(climbs []*ascent) (peaks mixture, log float64, err error) {
	scratch, logs := make([]float64, len(climbs[0].centre)), []float64{}
	for _, a := range climbs {
		switch {
		case slices.ContainsFunc(peaks, func(f frame) bool { return f.distance(a.centre, scratch) < 1 }):
		case a.converged:
			a.logWeight = a.logMass()
			peaks, logs = append(peaks, a.frame), append(logs, a.logWeight)
		case a.height >= climbs[0].height-1e-3 && !slices.ContainsFunc(climbs, func(b *ascent) bool { return b.converged && b.height > a.height-1e-3 }):
			return nil, 0, fmt.Errorf("%w, but its highest point is on an edge, a cusp or a plateau; use --method smc", ErrNoPeak)
		}
	}
	log = special.LogSumExp(logs)
	for k := range peaks {
		peaks[k].logWeight -= log
	}
	slices.SortStableFunc(peaks, func(a, b frame) int { return cmp.Compare(b.logWeight, a.logWeight) })
	return slices.DeleteFunc(peaks, func(f frame) bool { return f.logWeight < -20 }), log, nil
}

// BestFit returns the highest log likelihood that can be climbed to from the
// posterior's draws, within the prior's range. It is NaN if the climb finds no top.
func (m Model) BestFit(ctx context.Context, p *Posterior) float64 {
	if len(m.Parameters) == 0 {
		return p.Log
	}
	s, draws := newSpace(m), newParticles(min(len(p.Draws), 200), len(m.Parameters))
	s.fitOnly = true
	for i := range draws {
		for j, theta := range p.Draws[i] {
			draws[i].u[j] = m.Parameters[j].Free(theta)
		}
		s.evaluate(&draws[i], nil, 1)
	}
	best := slices.MaxFunc(draws, func(a, b particle) int { return cmp.Compare(a.fit, b.fit) })
	a := newAscent(s, best.u, quartileRanges(draws))
	// A top on an edge is never converged on, but is only a little above the draws.
	if a.run(ctx); !a.converged && !(a.height-best.fit < float64(10+3*len(m.Parameters))) {
		return math.NaN()
	}
	return a.height
}

func quartileRanges(particles []particle) []float64 {
	ranges, values := make([]float64, len(particles[0].u)), make([]float64, len(particles))
	for j := range ranges {
		for i, p := range particles {
			values[i] = p.u[j]
		}
		slices.Sort(values)
		ranges[j] = values[len(values)*3/4] - values[len(values)/4]
	}
	return ranges
}
