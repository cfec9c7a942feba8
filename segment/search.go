package segment

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
)

const (
	// margin is how far below the best log evidence a mixture has lost.
	margin = 10
	// cheapRows are so few that no effort is worth saving.
	cheapRows = 1000
)

// A search fits mixtures with ever more experts.
type search struct {
	// all are the rows, few the sample of them on which starts compete, and many
	// that on which rivals of the best are tried out. A sample may be all itself.
	all, many, few *data
	loop           em.Loop
	// tried has an entry for each number of experts, in order.
	tried []*attempt
	races uint64 // so far, to give each its own random streams
}

// An attempt is the best mixture found with some number of experts, or else why there is none.
type attempt struct {
	score
	run *em.Run[*mixture]
	// trace is that of the first climb, before any tuning.
	trace []float64
	err   error
	// outlying has the parameters of a fit whose residuals have heavy tails.
	outlying *mixture
}

func (p *problem) findExperts(ctx context.Context, src table.Source) (*findings, *picture, error) {
	all, shown, back, err := p.load(ctx, src)
	if err != nil {
		return nil, nil, err
	}
	s := newSearch(all)
	if err := s.explore(ctx); err != nil {
		return nil, nil, err
	}
	found, err := s.conclude(ctx, back, shown)
	return found, shown, err
}

func newSearch(all *data) *search {
	n := len(all.y)
	sample := func(size int) *data {
		if n <= 2*size {
			return all
		}
		return all.newData(all.pick(em.Sample(n, size, all.settings.Seed+1)), all.floor)
	}
	few := max(2500, 25*all.settings.MaxK*all.size())
	return &search{all: all, many: sample(max(12*few, n/12)), few: sample(few), loop: em.Loop{Tolerance: 1e-3 + 5e-7*float64(n)}}
}

// explore tries every number of experts up to the most, since each starts from the one before.
func (s *search) explore(ctx context.Context) error {
	m := s.all.settings
	var smaller *em.Run[*mixture] // the last fit to the few rows
	for k := 1; k <= m.MaxK && ctx.Err() == nil; k++ {
		occam.ReportProgress(ctx, "fitting "+phrase.Count(k, "expert"), math.Pow(float64(k-1)/float64(m.MaxK), 2))
		run, err := s.race(ctx, k, smaller)
		last := smaller
		if smaller = run; k < m.MinK {
			continue
		}
		if s.few != s.all {
			run, err = s.extend(ctx, k, last, run, err)
		}
		if err != nil {
			s.keep(&attempt{K: k, err: err})
			continue
		}
		a := s.assess(ctx, run)
		if best := s.best(); k > 2 && s.few == s.all && a.Converged && (best == nil || a.LogEvidence > best.LogEvidence-margin) {
			a = s.reshuffle(ctx, a)
			smaller = a.run
		}
		if s.keep(a); a.run != nil && s.all.bayesian() && !s.all.logistic() && a.run.Fit.kurtotic() {
			a.outlying = s.many.carry(a.run.Fit)
		}
	}
	s.tryTails(ctx)
	return ctx.Err()
}

// keep records an attempt, and lets go of the rows' shares in those that have lost.
func (s *search) keep(a *attempt) {
	s.tried = append(s.tried, a)
	best := s.best()
	for _, other := range s.tried {
		if best == nil || !other.Converged || other.LogEvidence < best.LogEvidence-margin {
			other.run = nil
		}
	}
}

// best returns the attempt with the highest evidence among those that converged, if any did.
func (s *search) best() (best *attempt) {
	for _, a := range s.tried {
		if a.Converged && (best == nil || a.LogEvidence > best.LogEvidence) {
			best = a
		}
	}
	return best
}

// race climbs on the few rows from the splits of a smaller mixture, and from random starts.
// It tries harder while more experts are still paying off.
func (s *search) race(ctx context.Context, k int, smaller *em.Run[*mixture]) (*em.Run[*mixture], error) {
	d, loop := s.few, s.loopFor(k)
	if d != s.all {
		loop.Tolerance, loop.MaxSteps, loop.Hopeless = 0.1, 100, nil
	}
	if k == 1 {
		return s.compete(ctx, loop, d, k, nil, []start{func(*rand.Rand) []int { return make([]int, len(d.y)) }})
	}
	if len(d.y) <= k*(d.size()+1) {
		return nil, errFewRows
	}
	var starts []start
	if smaller != nil {
		starts = smaller.Fit.splits(byBend, bySlope, byLevel, byNoise, byPlace)
	}
	random := []start{d.aroundLines(k), d.aroundRows(k, 1), d.aroundRows(k, 0.1)}
	if best := s.best(); best != nil && best.K < k-1 && len(s.all.y) > cheapRows {
		return s.compete(ctx, loop, d, k, nil, slices.Concat(starts[:min(len(starts), 3)], random))
	}
	return s.compete(ctx, loop, d, k, nil, slices.Concat(starts, slices.Repeat(random, 4)))
}

// reshuffle looks for a higher peak beside an attempt's, by dissolving one expert and splitting another.
func (s *search) reshuffle(ctx context.Context, a *attempt) *attempt {
	const mostRounds, tries = 4, 16
	for range mostRounds {
		run, err := s.compete(ctx, s.loop, s.all, a.K, nil, slices.Repeat([]start{a.run.Fit.swap}, tries))
		if err != nil {
			break
		}
		other := s.assess(ctx, run)
		if !other.Converged || other.LogEvidence < a.LogEvidence+0.1 {
			break
		}
		a = other
	}
	return a
}

// extend climbs on all rows from the winner on the few. Unless that has plainly gained on the smaller
// mixture, they may be too few to show the next expert, so the largest of the best so far is also split on all rows.
func (s *search) extend(ctx context.Context, k int, smaller, winner *em.Run[*mixture], failure error) (*em.Run[*mixture], error) {
	var carried *mixture
	var starts []start
	if winner != nil {
		carried = winner.Fit
	}
	plain := winner != nil && smaller != nil && winner.Objective-smaller.Objective > s.all.penalty(k)-s.all.penalty(k-1)
	switch best := s.best(); {
	case best == nil || plain:
	case best.K == k-1 && s.many == s.all:
		starts = best.run.Fit.splits(byBend, bySlope, byLevel)[:3]
	case best.K == k-1:
		return s.splitOnMany(ctx, best.run.Fit, carried)
	case winner != nil && smaller != nil: // one expert fewer has lost already, so it is only scored
		return &em.Run[*mixture]{Fit: s.all.carry(carried)}, nil
	}
	if carried == nil && starts == nil {
		return nil, failure
	}
	return s.compete(ctx, s.loopFor(k), s.all, k, carried, starts)
}

// splitOnMany races splits of the best mixture on the many rows, with a rival if there is one. The
// winner climbs on all rows only if it has gained more than a surplus expert does by chance.
func (s *search) splitOnMany(ctx context.Context, best, rival *mixture) (*em.Run[*mixture], error) {
	k, sampled := best.k+1, s.many.carry(best)
	bar, err := sampled.expect(ctx)
	if err != nil {
		return nil, err
	}
	bar += float64(s.all.parameters(k) - s.all.parameters(k-1))
	run, err := s.compete(ctx, em.Loop{Tolerance: 0.1, MaxSteps: 30, Hopeless: func(objective float64) bool { return objective < bar-margin }},
		s.many, k, rival, sampled.splits(byBend, bySlope, byLevel)[:3])
	if err != nil {
		return nil, err
	} else if run.Objective < bar {
		return &em.Run[*mixture]{Fit: s.all.carry(run.Fit)}, nil
	}
	return em.Climb(ctx, s.loopFor(k), s.all.carry(run.Fit))
}

// compete races starts, after a mixture carried over from other rows if there is one.
func (s *search) compete(ctx context.Context, loop em.Loop, d *data, k int, carried *mixture, starts []start) (*em.Run[*mixture], error) {
	if carried != nil {
		starts = append([]start{nil}, starts...)
	}
	s.races++
	return em.Race(ctx, loop, len(starts), d.settings.Seed<<16+s.races, func(i int, random *rand.Rand) (*mixture, error) {
		if starts[i] == nil {
			return d.carry(carried), nil
		}
		return d.begin(ctx, k, starts[i](random))
	})
}

// loopFor gives up on k experts once they are sure to lose to fewer, unless the rows are too few for that to save time.
func (s *search) loopFor(k int) em.Loop {
	loop, best := s.loop, s.best()
	if best == nil || best.K >= k || len(s.all.y) <= cheapRows {
		return loop
	}
	// What the evidence charges beyond the objective grows with k, at least half in proportion.
	needed := best.run.Objective + logFactorial(best.K) - logFactorial(k)
	needed += (best.run.Objective + logFactorial(best.K) - best.LogEvidence) * float64(k-best.K) / float64(2*best.K)
	if !s.all.bayesian() {
		needed = best.LogEvidence + s.all.penalty(k)
	}
	loop.Hopeless = func(objective float64) bool { return objective < needed-margin }
	return loop
}
