package regress

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/occam/occam"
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
	// needed counts the terms without which a subset is hopeless.
	needed int
}

type rememberedScore struct{ logFactor, work float64 }

// search ranks the models. A subset whose mode cannot be found ends it.
func (l *laplace) search(ctx context.Context, run func(context.Context) (*findings, error)) (*findings, error) {
	s := &laplaceSearch{laplace: l}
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

// setHopeless fits the subset of the terms whose loss would cost more than it saves.
func (s *laplaceSearch) setHopeless() {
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
	s.hopeless = best - hopelessBy
}

// fitWork estimates the nanoseconds that fitting k slopes takes, and guessWork that predicting them does.
func (s *laplaceSearch) fitWork(k int) float64 {
	return 3.5 * s.n * (3 + 0.4*float64(k) + 0.025*float64(k*k))
}
func guessWork(k int) float64 { return 2000 + float64(k*k*(k+30)) }

func (s *laplaceSearch) scoreOf(terms []int) rememberedScore {
	logFactor, fitted, err := s.searchFactor(s.ctx, terms)
	if err != nil {
		s.fail(err)
	}
	k := len(s.ColumnsOf(terms))
	if fitted {
		return rememberedScore{logFactor, guessWork(k) + s.fitWork(k)}
	}
	return rememberedScore{logFactor, guessWork(k)}
}

func (s *laplaceSearch) enumerator() enumerator {
	const mostTerms = 24
	s.setHopeless()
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
	best, logTotal := newLeaders(s.settings.Top), special.LogSumExp(weights)
	for mask, logPosterior := range weights {
		if logPosterior >= best.bar {
			best.offer(scored{Terms: s.subset(s.freeIn(mask)), logPosterior: logPosterior, Probability: math.Exp(logPosterior - logTotal)})
		}
	}
	found := &findings{Search: Exact, Models: best.sorted(), Inclusion: make([]float64, len(s.Terms))}
	simd.Affine(weights, weights, logTotal, 1, 0)
	simd.Exp(weights, weights)
	// Heavy subsets keep their own weight, and the light ones are sampled.
	draws, light := sampleSize(len(s.ColumnsOf(found.Models[0].Terms))), 0.0
	for mask, weight := range weights {
		for bit, t := range s.free {
			found.Inclusion[t] = min(1, found.Inclusion[t]+weight*float64(mask>>bit&1))
		}
		if weight*float64(draws) >= 1 || weight > 1e-9 && len(weights) <= draws/16 {
			found.Sample, weights[mask] = append(found.Sample, weighted{s.subset(s.freeIn(mask)), min(1, weight)}), 0
		}
		light += weights[mask]
	}
	if light > 1e-6 {
		simd.Scale(weights, weights, 1/light)
		drawEvenly(weights, 0, 1, 8+int(light*float64(draws)), func(mask int, weight float64) {
			found.Sample = append(found.Sample, weighted{s.subset(s.freeIn(mask)), weight * light})
		})
	}
	for _, t := range s.kept {
		found.Inclusion[t] = 1
	}
	return found, s.averageSample(ctx, found)
}
