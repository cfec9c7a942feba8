package regress

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/glm"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A laplaceSearch is the fitter during a search, which remembers the subsets that its chains have scored.
type laplaceSearch struct {
	*laplace
	ctx    context.Context
	fail   context.CancelCauseFunc
	scores sync.Map // from keyOf the terms to a func() rememberedScore
	// remembered counts those asked for, so that memory stays bounded.
	remembered atomic.Int64
	// good is the log posterior of a good subset, or −Inf.
	good float64
	// needed counts the terms without which a subset is hopeless.
	needed int
}

// hopelessBy is how far under a good subset one must be predicted to be, not to be
// fitted. The prediction may be tenfold off, and the subset would still have no weight.
const hopelessBy = 500

type rememberedScore struct{ logFactor, work float64 }

// search ranks the models. A subset whose mode cannot be found ends it.
func (l *laplace) search(ctx context.Context, run func(context.Context) (*findings, error)) (*findings, error) {
	s := &laplaceSearch{laplace: l, good: math.Inf(-1)}
	s.ctx, s.fail = context.WithCancelCause(ctx)
	defer s.fail(nil)
	l.fitter = s
	defer func() { l.fitter = nil }() // and with it the rows
	found, err := run(s.ctx)
	if s.ctx.Err() != nil {
		return nil, context.Cause(s.ctx)
	}
	return found, err
}

// setGood fits the subset of the terms whose loss would cost more than it saves.
func (s *laplaceSearch) setGood() {
	all, ok := s.guess(s.subset(s.free))
	if !s.long() || !ok {
		return
	}
	var good []int
	for _, t := range s.free {
		// Leaving out a term costs about half its Wald statistic.
		columns := s.Terms[t].Columns
		m, k := s.full.Covariance.Square(append(slices.Clip(columns), s.y)), len(columns)
		border(m, s.full.Beta, columns)
		m.Sweep(0, k, 0)
		if cost := -m.At(k, k)/2 - float64(k)*math.Log1p(s.events)/2; cost > 0 {
			if good = append(good, t); cost > hopelessBy {
				s.needed++
			}
		}
	}
	best := all.logFactor + s.logPrior[len(s.free)]
	if len(good) < len(s.free) {
		best = max(best, s.scoreOf(s.subset(good)).logFactor+s.logPrior[len(good)])
	}
	s.good = best
}

// fitWork estimates the nanoseconds that fitting k slopes takes, and guessWork that predicting them does.
func (s *laplaceSearch) fitWork(k int) float64 {
	return 3.5 * s.n * (3 + 0.4*float64(k) + 0.025*float64(k*k))
}
func guessWork(k int) float64 { return 2000 + float64(k*k*(k+30)) }

// scoreOf fits a subset the more roughly, the less weight it is predicted to have.
func (s *laplaceSearch) scoreOf(terms []int) rememberedScore {
	g, ok := s.guess(terms)
	k, behind := len(g.columns), max(0, s.good-g.logFactor-s.logPrior[len(terms)-len(s.kept)])
	switch {
	case !ok:
		return rememberedScore{math.Inf(-1), guessWork(k)}
	case behind > hopelessBy:
		return rememberedScore{g.logFactor, guessWork(k)}
	}
	return rememberedScore{s.fit(terms, g, min(1, glm.Precise*math.Exp(behind))), guessWork(k) + s.fitWork(k)}
}

// fit returns a subset's log Bayes factor.
func (s *laplaceSearch) fit(terms []int, g guess, tolerance float64) float64 {
	mode, err := s.climb(s.ctx, g, tolerance)
	if err != nil {
		s.fail(s.inModel(terms, err))
		return 0
	}
	return s.logFactor(g.logPrior, mode)
}

func (s *laplaceSearch) enumerator() enumerator {
	const mostTerms = 24
	s.setGood()
	k := (s.y + len(s.ColumnsOf(s.kept)) + s.needed) / 2
	work := math.Exp2(float64(len(s.free))) * (guessWork(k) + s.fitWork(k)*math.Exp2(-float64(s.needed)))
	// Chains try about 2¹⁷ subsets, unless the rows are so many that few have any weight.
	return enumerator{s.enumerate, mostTerms, work < 5e9 || len(s.free) <= 8 || len(s.free) <= 17 && s.n <= 5000}
}

func (s *laplaceSearch) freeIn(mask int) (terms []int) {
	for bit, t := range s.free {
		if mask>>bit&1 == 1 {
			terms = append(terms, t)
		}
	}
	return terms
}

// enumerate scores each subset, whose bits say which free terms are in.
func (s *laplaceSearch) enumerate(ctx context.Context) (*findings, error) {
	weights := make([]float64, 1<<len(s.free))
	var done atomic.Int64
	err := parallel.For(ctx, len(weights), func(_, mask int) {
		free := s.freeIn(mask)
		weights[mask] = s.logPrior[len(free)] + s.scoreOf(s.subset(free)).logFactor
		occam.ReportProgress(ctx, "scoring subsets", float64(done.Add(1))/float64(len(weights)))
	})
	if err != nil {
		return nil, err
	}
	best := newLeaders(s.settings.Top)
	for mask, logPosterior := range weights {
		if logPosterior >= best.bar {
			best.offer(scored{Terms: s.subset(s.freeIn(mask)), logPosterior: logPosterior})
		}
	}
	found := &findings{Search: Exact, Models: best.sorted(), Inclusion: make([]float64, len(s.Terms)), logTotal: special.LogSumExp(weights)}
	simd.Affine(weights, weights, found.logTotal, 1, 0)
	simd.Exp(weights, weights)
	for mask, weight := range weights {
		for bit, t := range s.free {
			found.Inclusion[t] = min(1, found.Inclusion[t]+weight*float64(mask>>bit&1))
		}
	}
	draws, least := sampleSize(len(s.ColumnsOf(found.Models[0].Terms))), 1e-9
	if len(weights) > draws/16 {
		least = 0.5 / float64(draws)
	}
	resample(weights, draws, least)
	found.Sample = weightedSubsets(weights, func(mask int) []int { return s.subset(s.freeIn(mask)) })
	return found, s.averageSample(ctx, found)
}
