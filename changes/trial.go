package changes

import (
	"context"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/parallel"
)

// A trial is one partition, with its score under each model, or −Inf for those that were passed over.
type trial struct {
	starts []int
	scores []float64
	leader *part
}

// try scores one partition under the models, and returns the part that suits it best.
func (s *search) try(ctx context.Context, starts []int) (*part, error) {
	if i := slices.IndexFunc(s.tried, func(t *trial) bool { return slices.Equal(starts, t.starts) }); i >= 0 {
		return s.tried[i].leader, nil
	}
	occam.ReportProgress(ctx, "comparing models", -1)
	scores, anchors := slices.Repeat([]float64{math.Inf(-1)}, len(s.models)), map[outlook]int{}
	for i, m := range slices.Backward(s.models) {
		anchors[m.outlook()] = i
	}
	score := func(wanted func(i int, m *model) bool) error {
		return parallel.For(ctx, len(s.models), func(worker, i int) {
			if m, w := s.models[i], &s.workers[worker]; math.IsInf(scores[i], -1) && wanted(i, m) {
				w.tabulated = nil
				w.use(m.law, m.view.n)
				scores[i] = m.logPrior() + m.constant() + w.partition(m.view.bounds(starts)...)
			}
		})
	}
	if err := score(func(i int, m *model) bool { return anchors[m.outlook()] == i }); err != nil {
		return nil, err
	}
	outrun := s.outrun(starts, scores, anchors)
	if err := score(func(i int, m *model) bool { return !m.elaborate && !outrun[i] }); err != nil {
		return nil, err
	}
	promising := s.promising(scores)
	if err := score(func(i int, m *model) bool { return promising[m.outlook()] && !outrun[i] }); err != nil {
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
	s.tried = append(s.tried, &trial{starts, scores, leader})
	return leader, nil
}

// An outlook is a view, as laws of counts or as normal laws see it.
type outlook struct {
	view     *view
	discrete bool
}

func (m *model) outlook() outlook { return outlook{m.view, m.group.discrete} }

// outrun marks the models that an earlier partition left too far behind to catch up under these starts. A model
// may gain twice what the first of its outlook, its anchor, has moved by, and more for each start that differs.
func (s *search) outrun(starts []int, scores []float64, anchors map[outlook]int) []bool {
	outrun := make([]bool, len(s.models))
	for _, t := range s.tried {
		differing := len(starts) + len(t.starts)
		for _, start := range starts {
			if _, shared := slices.BinarySearch(t.starts, start); shared {
				differing -= 2
			}
		}
		top := slices.Max(t.scores)
		for i, m := range s.models {
			anchor := anchors[m.outlook()]
			reach := 2*math.Abs(scores[anchor]-t.scores[anchor]) + s.margin*float64(2+differing)
			outrun[i] = outrun[i] || !math.IsInf(t.scores[i], -1) && t.scores[i]+reach < top
		}
	}
	return outrun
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
				promising[m.outlook()], promising[outlook{m.group.whole, discrete}] = true, true
			}
		}
	}
	return promising
}
