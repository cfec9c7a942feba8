package changes

import (
	"cmp"
	"context"
	"math"
	"slices"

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
	// changed is the probability of any change, once summed.
	changed float64
}

// A search finds the parts that have weight. A series has hundreds of models, and summing one over
// its partitions costs as much as scoring a single partition under them all. So partitions that
// some model finds probable are scored under the rest, and those that come near are summed.
type search struct {
	models  catalogue
	parts   [][]*part // by model and rate
	workers []worker
	tried   []*trial
	mesh    mesh
	// margin is how far below the best a part's log weight may seem to be, and still be summed.
	margin float64
}

// A worker's scorer may have been left tabulated for a model, at every row.
type worker struct {
	scorer
	tabulated *model
}

func newSearch(ctx context.Context, models catalogue, rows int) *search {
	s := &search{models: models, workers: make([]worker, parallel.Threads(ctx)), mesh: newMesh(rows), margin: 10}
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
	if last := s.parts[len(s.parts)-1]; last[0].group.name == noiselessModel { // no other partition suits it
		seeds = append(seeds, last[0])
	}
	if slices.Contains(seeds[1:], steady) {
		seeds = seeds[1:]
	}
	if err := s.sum(ctx, nil, seeds...); err != nil { // at every row, to find where the mesh must be fine
		return nil, err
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
		if err := s.sum(ctx, s.mesh, near...); err != nil {
			return nil, err
		}
	}
}

// climb goes from a summed part to its probable partition, to the part that suits that best, and so on.
func (s *search) climb(ctx context.Context, p *part) (err error) {
	for range 8 {
		if p, err = s.try(ctx, p.starts); err != nil || p.summed {
			return err
		}
		if err = s.sum(ctx, s.mesh, p); err != nil {
			return err
		}
	}
	return nil
}

// sum weighs parts over all their partitions on a mesh, roughly, and refines the search's own by what stood out.
func (s *search) sum(ctx context.Context, on mesh, parts ...*part) error {
	busy := make([]map[int]bool, len(parts))
	err := parallel.For(ctx, len(parts), func(worker, i int) {
		if s.mesh != nil {
			busy[i] = map[int]bool{}
		}
		p := parts[i]
		f := filter{scorer: s.scorer(worker, p, on), logOdds: p.rate.logOdds(), grain: roughGrain, busy: busy[i]}
		if f.run(ctx) == nil {
			p.weigh(&f)
			p.summed, p.starts = true, p.view.starts(f.bounds())
		}
	})
	for i, p := range parts {
		for bound := range busy[i] {
			s.mesh.refine(p.view.row(bound))
		}
	}
	return cmp.Or(err, ctx.Err())
}

func (p *part) weigh(f *filter) {
	p.logWeight = p.logPrior() + p.constant() + p.rate.logWeight(0, f.n) + f.totals[f.n]
	p.changed = max(-math.Expm1(f.partition(0, f.n)-f.totals[f.n]), 0)
}

// scorer readies a worker's scorer for filtering.
func (s *search) scorer(worker int, p *part, on mesh) *scorer {
	w := &s.workers[worker]
	if w.tabulated != p.model || on != nil {
		w.use(p.law, p.view.n)
		if w.tabulate(on.widths(p.view)); on == nil {
			w.tabulated = p.model
		} else {
			w.tabulated = nil
		}
	}
	return &w.scorer
}
