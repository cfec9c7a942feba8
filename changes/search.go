package changes

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/parallel"
)

// A part is one model at one rate of change: a component of the posterior.
type part struct {
	*model
	rate rate
	// floor is the log weight of the best partition tried, and logWeight that of all of them, once summed.
	floor, logWeight float64
	summed           bool
	starts           []int // of a probable partition
}

// A search finds the parts that have weight. A series has hundreds of models, and summing one over
// its partitions costs as much as scoring a single partition under them all. So partitions that
// some model finds probable are scored under the rest, and those that come near are summed.
type search struct {
	models  catalogue
	parts   [][]*part // by model and rate
	scorers []scorer  // for each worker
	tried   [][]int
	leaders []*part // for each partition tried
	// margin is how far below the best a part's log weight may seem to be, and still be summed.
	margin float64
}

func newSearch(ctx context.Context, models catalogue, rows int) *search {
	s := &search{models: models, scorers: make([]scorer, parallel.Threads(ctx)), margin: 10}
	if rows <= 64 { // little is ruled out, and a sum is cheap
		s.margin = 15
	}
	rates := newRates(rows)
	for _, m := range models {
		var parts []*part
		for _, r := range rates {
			parts = append(parts, &part{model: m, rate: r, floor: math.Inf(-1)})
		}
		s.parts = append(s.parts, parts)
	}
	return s
}

// run returns the parts that were summed, the heaviest first.
func (s *search) run(ctx context.Context) ([]*part, error) {
	// Memory can stand in for changes, and changes for memory, so there is a climb from either side.
	steady, err := s.try(ctx, nil)
	if err != nil {
		return nil, err
	}
	seeds := []*part{steady}
	for _, discrete := range []bool{false, true} {
		var seed *part
		for i, m := range s.models {
			if p := s.parts[i][len(s.parts[i])/2]; m.group.independent && m.group.discrete == discrete && (seed == nil || p.floor > seed.floor) {
				seed = p
			}
		}
		if seed != nil {
			seeds = append(seeds, seed)
		}
	}
	if last := s.parts[len(s.parts)-1]; s.models[len(s.models)-1].group.name == noiselessModel { // no other partition suits it
		seeds = append(seeds, last[0])
	}
	for _, seed := range seeds {
		if err := s.climb(ctx, seed); err != nil {
			return nil, err
		}
	}
	all := slices.Concat(s.parts...)
	for {
		summed := slices.DeleteFunc(slices.Clone(all), func(p *part) bool { return !p.summed })
		slices.SortStableFunc(summed, func(a, b *part) int { return cmp.Compare(b.logWeight, a.logWeight) })
		best := summed[0]
		var views []*view
		for _, p := range summed { // the best of each of the leading views
			if len(views) == 3 || p.logWeight < best.logWeight-s.margin/2 {
				break
			}
			if !slices.Contains(views, p.view) {
				views = append(views, p.view)
				if _, err := s.try(ctx, p.starts); err != nil {
					return nil, err
				}
			}
		}
		near := slices.DeleteFunc(slices.Clone(all), func(p *part) bool { return p.summed || p.floor < min(best.floor, best.logWeight)-s.margin })
		if len(near) == 0 {
			return summed, nil
		}
		if err := s.sum(ctx, near...); err != nil {
			return nil, err
		}
	}
}

// climb goes from a part to its probable partition, to the part that suits that best, and so on.
func (s *search) climb(ctx context.Context, p *part) (err error) {
	for step := 0; step < 8 && !p.summed; step++ {
		if err = s.sum(ctx, p); err != nil {
			return err
		}
		if p, err = s.try(ctx, p.starts); err != nil {
			return err
		}
	}
	return nil
}

// try scores one partition under the models, and returns the part that suits it best.
func (s *search) try(ctx context.Context, starts []int) (*part, error) {
	if i := slices.IndexFunc(s.tried, func(other []int) bool { return slices.Equal(starts, other) }); i >= 0 {
		return s.leaders[i], nil
	}
	occam.ReportProgress(ctx, "comparing models", -1)
	scores := slices.Repeat([]float64{math.Inf(-1)}, len(s.models))
	score := func(wanted func(*model) bool) error {
		return parallel.For(ctx, len(s.models), func(worker, i int) {
			if m, scorer := s.models[i], &s.scorers[worker]; wanted(m) {
				scorer.use(m.law, m.view.n)
				scores[i] = m.logPrior() + m.constant() + scorer.partition(m.view.bounds(starts)...)
			}
		})
	}
	if err := score(func(m *model) bool { return !m.elaborate }); err != nil {
		return nil, err
	}
	promising := s.promising(scores)
	if err := score(func(m *model) bool { return m.elaborate && promising[outlook{m.view, m.group.discrete}] }); err != nil {
		return nil, err
	}
	leader, top := s.parts[0][0], math.Inf(-1)
	for i, parts := range s.parts {
		changes := len(s.models[i].view.bounds(starts)) - 2
		for _, p := range parts {
			weight := scores[i] + p.rate.logWeight(changes, p.view.n)
			if p.floor = max(p.floor, weight); weight > top {
				leader, top = p, weight
			}
		}
	}
	s.tried, s.leaders = append(s.tried, starts), append(s.leaders, leader)
	return leader, nil
}

// An outlook is a view, as laws of counts or as normal laws see it.
type outlook struct {
	view     *view
	discrete bool
}

// promising returns the outlooks in which a plain model comes near the best of its kind, and their whole views.
func (s *search) promising(scores []float64) map[outlook]bool {
	promising := map[outlook]bool{}
	for _, discrete := range []bool{false, true} {
		top := math.Inf(-1)
		for i, m := range s.models {
			if m.group.discrete == discrete {
				top = max(top, scores[i])
			}
		}
		for i, m := range s.models {
			if m.group.discrete == discrete && scores[i] > top-s.margin {
				promising[outlook{m.view, discrete}], promising[outlook{m.group.whole, discrete}] = true, true
			}
		}
	}
	return promising
}

// sum weighs parts over all their partitions, roughly.
func (s *search) sum(ctx context.Context, parts ...*part) error {
	return cmp.Or(parallel.For(ctx, len(parts), func(worker, i int) {
		p := parts[i]
		f := filter{scorer: s.scorer(worker, p), logOdds: p.rate.logOdds(), grain: roughGrain}
		if f.run(ctx) == nil {
			p.weigh(&f)
			p.summed, p.starts = true, p.view.starts(f.bounds())
		}
	}), ctx.Err())
}

func (p *part) weigh(f *filter) {
	p.logWeight = p.logPrior() + p.constant() + p.rate.logWeight(0, f.n) + f.totals[f.n]
}

// scorer readies a worker's scorer for filtering.
func (s *search) scorer(worker int, p *part) *scorer {
	scorer := &s.scorers[worker]
	scorer.use(p.law, p.view.n)
	scorer.tabulate()
	return scorer
}
