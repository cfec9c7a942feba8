package segment

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/special"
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
	// all are the rows, and few the sample of them on which starts compete, or the same.
	all, few *data
	loop     em.Loop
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
	s := &search{all: all, few: all, loop: em.Loop{Tolerance: 1e-3 + 5e-7*float64(n)}}
	if size := max(2500, 25*all.settings.MaxK*all.size()); n > 2*size {
		s.few = all.newData(all.pick(em.Sample(n, size, all.settings.Seed+1)), all.floor)
	}
	return s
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
		s.keep(a)
	}
	return ctx.Err()
}

// keep records an attempt, and lets go of the rows' shares in those that are no longer needed.
func (s *search) keep(a *attempt) {
	s.tried = append(s.tried, a)
	best := s.best()
	for _, other := range s.tried {
		if other != best {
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
	case best.K == k-1:
		starts = best.run.Fit.splits(byBend, bySlope, byLevel)[:3]
	case winner != nil && smaller != nil: // one expert fewer has lost already
		return em.Score(ctx, s.all.carry(carried))
	}
	if carried == nil && starts == nil {
		return nil, failure
	}
	return s.compete(ctx, s.loopFor(k), s.all, k, carried, starts)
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

func logFactorial(n int) float64 { return special.LogGamma(float64(n + 1)) }

// parameters counts those of k experts and their gate.
func (p *problem) parameters(k int) int {
	ofExpert, ofGate := p.size()+1, 1
	if p.logistic() {
		ofExpert--
	}
	if p.settings.Gate == Softmax {
		ofGate = p.size()
	}
	return k*ofExpert + (k-1)*ofGate
}

// penalty is what BIC charges.
func (p *problem) penalty(k int) float64 { return float64(p.parameters(k)) / 2 * math.Log(p.n) }

// assess scores a run in standard units. Under variational Bayes it first lets
// the evidence set the scales of the priors, and climbs on from there.
func (s *search) assess(ctx context.Context, run *em.Run[*mixture]) *attempt {
	a := s.measure(ctx, run)
	for round := 0; round < 4 && s.all.bayesian() && a.Converged; round++ {
		next, moved := s.all.carry(a.run.Fit), false
		copy(next.shares.Data, a.run.Fit.shares.Data)
		for _, f := range []factor{next.gate, next.experts} {
			if t, ok := f.(tuner); ok && t.tune(ctx) {
				moved = true
			}
		}
		if !moved {
			break
		}
		run, err := em.Climb(ctx, s.loopFor(next.k), next)
		if err != nil {
			break
		}
		tuned := s.measure(ctx, run)
		if !tuned.Converged || tuned.LogEvidence <= a.LogEvidence {
			break
		}
		a = tuned
	}
	a.trace = run.Trace
	return a
}

func (s *search) measure(ctx context.Context, run *em.Run[*mixture]) *attempt {
	m := run.Fit
	objective, err := m.expect(ctx)
	a := &attempt{K: m.k, Occupied: len(m.occupied()), Converged: run.Converged, run: run}
	if !m.bayesian() {
		a.LogLikelihood, a.LogEvidence = m.logLikelihood, m.logLikelihood-m.penalty(m.k)
	} else {
		// The posterior has a copy of this peak for each way to number the occupied experts.
		a.LogEvidence = objective + m.experts.logOccam() + logFactorial(m.k) - logFactorial(m.k-a.Occupied)
	}
	if g, gated := m.gate.(*softmaxGate); gated && m.bayesian() && err == nil {
		var logOccam float64
		logOccam, err = g.logOccam(ctx)
		a.LogEvidence += logOccam
	}
	if err != nil {
		return &attempt{K: m.k, err: err}
	}
	return a
}
