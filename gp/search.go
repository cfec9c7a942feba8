package gp

import (
	"context"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
)

const (
	searchTolerance = 0.02
	// Each part divides a kernel's prior odds by this, as there are about so many times more kernels to choose from.
	partOdds = 4
	// A kernel is given up once it cannot come within this margin of the best log probability.
	margin = 6
	// cheap is the cost up to which any kernel is worth a try.
	cheap = 1.2e9
	// finalists is how many kernels go on from a sample to a larger one.
	finalists = 3
)

// A search changes the best kernel so far, by one kind of move after another, until none helps.
// It does so on a sample of a large table, and goes on from the best few on ever more rows.
type search struct {
	ard  bool
	seed uint64
	// count is how many kernels were tried, and sampled how many rows it started on, if not all.
	count, sampled int

	*data
	whole   *data
	solvers []*solver
	models  []*fitted // on these rows, the best first
	tried   []*kernel
	forms   map[string]bool
}

func (s *search) run(ctx context.Context, d *data) ([]*fitted, error) {
	s.whole, s.ard, s.forms = d, s.ard && len(d.features) > 1, map[string]bool{}
	smooth := d.plainStarts(matern52, s.ard)[0]
	if countParameters(smooth) > maxParameters {
		return nil, tooManyLengths(d)
	} else if err := d.affords(smooth); err != nil {
		return nil, err
	}
	for i, rung := range d.ladder(d.isSeries(), s.seed) {
		earlier := s.models
		s.data, s.models, s.tried, s.solvers = rung, nil, nil, make([]*solver, parallel.Threads(ctx))
		rounds := s.finalists(earlier)
		if i == 0 {
			rounds = [][]candidate{{s.plainStarts(matern52, s.ard), s.plainStarts(matern12, s.ard)}}
		}
		for _, candidates := range rounds {
			if err := s.try(ctx, candidates); err != nil {
				return nil, err
			}
		}
		if err := s.explore(ctx, i == 0); err != nil {
			return nil, err
		}
		if i == 0 && rung != d {
			s.sampled = rung.len()
		}
	}
	s.count = len(s.forms)
	return s.models, s.sharpen(ctx)
}

// sharpen improves the evidences of the leading models, if that is soon done, and of any that then overtake them.
func (s *search) sharpen(ctx context.Context) error {
	const leaders = 4
	for solver := newSolver(s.data); s.canSharpen(s.models[0]) && ctx.Err() == nil; ranked(s.models) {
		i := slices.IndexFunc(s.models, func(m *fitted) bool { return !m.sharpened })
		if i < 0 || i >= leaders || s.models[i].score() < s.models[0].score()-margin/2 {
			break
		}
		solver.sharpen(ctx, s.models[i])
	}
	return ctx.Err()
}

// finalists returns the best few models of a smaller sample. The first goes alone, to set the pace.
// If it found no curve in several features, the best that has one goes too, as it gains most from more rows.
func (s *search) finalists(earlier []*fitted) (rounds [][]candidate) {
	flexible := slices.IndexFunc(earlier, func(m *fitted) bool { return slices.ContainsFunc(m.kernel.parts, part.decays) })
	rounds = make([][]candidate, 2)
	for i, m := range earlier {
		behind := earlier[0].score() - m.score()
		if s.plan(m.kernel).cost > cheap { // it must be nearer, and the more so if it has more parts
			behind *= 2 + 4*float64(max(0, len(m.kernel.parts)-len(earlier[0].kernel.parts)))
		}
		if i < finalists && behind < margin || i == flexible && !s.isSeries() {
			rounds[min(i, 1)] = append(rounds[min(i, 1)], candidate{m.kernel})
		}
	}
	return rounds
}

func (s *search) explore(ctx context.Context, first bool) error {
	const maxPasses = 8
	if err := s.try(ctx, []candidate{{withNoise(s.assemble(nil), s.variance())}}); err != nil {
		return err
	} else if len(s.models) == 0 {
		return errUnsettled
	}
	moves := []func(*fitted) []candidate{s.cycles, s.simpler, s.lengths, s.trends, s.products, s.smoothness}
	done := make([]*fitted, len(moves)) // the model that each move was last made from
	for pass := range maxPasses {
		for i, move := range moves {
			best := s.models[0]
			if done[i] == best {
				continue
			}
			candidates := move(best)
			if done[i] = best; i == 0 && pass == 0 && first {
				candidates = append(s.firstCycles(), candidates...)
			}
			// Among many rows, only what a sample may have hidden is worth its time.
			if candidates = slices.DeleteFunc(candidates, func(c candidate) bool {
				if len(c) == 0 {
					return true
				}
				plan := s.plan(c[0])
				return !first && plan.cost > cheap && !(plan.stateSpace && isFiner(c[0], best))
			}); len(candidates) == 0 {
				continue
			}
			if err := s.try(ctx, candidates); err != nil {
				return err
			}
		}
	}
	return s.try(ctx, s.polish(s.models[0]))
}

// isFiner reports whether a kernel adds what a sample of a series may have hidden from a
// model: a cycle, which its spectrum proposed, or a rough term, if neighbours' errors are alike.
func isFiner(k *kernel, m *fitted) bool {
	adds := func(s shape) bool {
		others := func(product []part) bool { return !isPlain(s)(product) }
		return len(k.terms) > len(m.kernel.terms) && len(slices.DeleteFunc(k.products(), others)) > len(slices.DeleteFunc(m.kernel.products(), others))
	}
	return adds(periodic) || adds(matern12) && simd.Dot(m.alpha[1:], m.alpha) > 3*simd.Dot(m.alpha, m.alpha)/math.Sqrt(float64(m.rows))
}

// logPriorOf charges a kernel for its parts, and for the choice of origin where a line makes a cycle or noise grow.
func logPriorOf(k *kernel) float64 {
	odds := math.Pow(partOdds, float64(len(k.parts)))
	for _, term := range k.terms {
		if k.has(term, linear) && k.has(term, periodic) {
			odds *= 2 * growthRates
		} else if k.has(term, linear) && k.has(term, noise) {
			odds *= 2
		}
	}
	return -math.Log(odds)
}

// A candidate is the starts of one kernel.
type candidate []*kernel

// try fits the candidates that are new. Each is given up by the best model before
// them, and not by one another, so that the result does not depend on threads.
func (s *search) try(ctx context.Context, candidates []candidate) error {
	const smallBytes = 64e6
	var fresh []candidate
	side := true // whether to fit them side by side, and not each on all threads
	for _, c := range candidates {
		plan := s.plan(c[0])
		if slices.ContainsFunc(s.tried, func(k *kernel) bool { return s.same(k, c[0]) }) || countParameters(c[0]) > maxParameters || s.whole.affords(c[0]) != nil {
			continue
		}
		fresh, s.tried, s.forms[c[0].form(2)] = append(fresh, c), append(s.tried, c[0].clone()), true
		side = side && plan.bytes < smallBytes && (plan.stateSpace || plan.cost <= cheap)
	}
	occam.ReportProgress(ctx, "searching kernels", -1)
	e := effort{1, searchTolerance, math.Inf(-1)}
	if len(s.models) > 0 {
		e.floor = s.models[0].score() - margin
	}
	outer, inner := occam.WithThreads(ctx, 1), ctx
	if side && len(fresh) > 1 {
		outer, inner = inner, outer
	}
	found := make([]*fitted, len(fresh))
	if err := parallel.For(outer, len(fresh), func(worker, i int) {
		if s.solvers[worker] == nil {
			s.solvers[worker] = newSolver(s.data)
		}
		e, logPrior := e, logPriorOf(fresh[i][0])
		if e.floor -= logPrior; len(fresh[i][0].signal()) == 0 { // noise alone is the yardstick
			e.floor = math.Inf(-1)
		}
		if m, err := s.solvers[worker].best(inner, fresh[i], e); err == nil { // one that fails is no contender
			found[i], m.logPrior = m, logPrior
		}
	}); err != nil {
		return err
	}
	for _, m := range found {
		if m == nil {
			continue
		}
		if twin := slices.IndexFunc(s.models, func(other *fitted) bool { return s.same(other.kernel, m.kernel) }); twin < 0 {
			s.models, s.tried = append(s.models, m), append(s.tried, m.kernel)
		} else if m.evidence > s.models[twin].evidence {
			s.models[twin] = m
		}
	}
	ranked(s.models)
	return ctx.Err()
}

// same reports whether two kernels differ only in values that a climb would bring together.
func (d *data) same(a, b *kernel) bool {
	return a.layout == b.layout && slices.EqualFunc(a.parts, b.parts, func(p, q part) bool {
		if p.shape != q.shape || p.apart != q.apart || p.along != q.along {
			return false
		} else if p.shape == periodic {
			_, span := d.periods(p)
			return samePeriod(p.get(keyPeriod), q.get(keyPeriod), span)
		}
		return slices.Equal(p.values[keyOrigin], q.values[keyOrigin])
	})
}
