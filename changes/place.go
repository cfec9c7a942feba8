package changes

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/occam/occam/internal/simd"
)

// mostNumbers is how many of the probable numbers of changes are given a partition.
const mostNumbers = 8

// place returns a partition with the most probable number of changes, less the faint ones, and its part.
// So that an unlikely "none" cannot win a split vote, against it the numbers that differ only by faint changes count together.
func (s *search) place(ctx context.Context, post *posterior, numbers []Number) (*part, []int) {
	type placing struct {
		part        *part
		bounds      []int
		probability float64
	}
	best, bySize := &placing{}, map[int]*placing{}
	for _, number := range numbers[:min(len(numbers), mostNumbers)] {
		p := post.likeliest(number.Changes)
		scorer := s.scorer(0, p, nil)
		bounds := scorer.thin(scorer.arrange(ctx, p.view.bounds(p.starts), number.Changes), p.rate.logOdds())
		same := cmp.Or(bySize[len(bounds)], &placing{part: p, bounds: bounds})
		bySize[len(bounds)] = same
		if same.probability += number.Probability; same.probability > best.probability {
			best = same
		}
		if best.probability > 0.5 || numbers[0].Changes > 0 || numbers[0].Probability > 1.0/(1+leastOdds) {
			break
		}
	}
	return best.part, best.bounds
}

// arrange moves from a probable partition to one with so many changes, each at its
// most probable row given the others. It adds or removes the best change, one at a time.
func (s *scorer) arrange(ctx context.Context, bounds []int, changes int) []int {
	s.settle(bounds)
	type move struct {
		gain float64
		at   int
	}
	known := map[[3]int]move{}
	for len(bounds)-2 != changes && ctx.Err() == nil {
		adding := len(bounds)-2 < changes
		best, where := move{gain: math.Inf(-1)}, 0
		for i := 1; i < len(bounds); i++ {
			start, end := bounds[i-1], bounds[i]
			if adding && end-start < 2 || !adding && end == s.n {
				continue
			}
			key := [3]int{start, end}
			if !adding {
				key[2] = bounds[i+1]
			}
			m, ok := known[key]
			if !ok && adding {
				cuts := s.cuts(start, end)
				m.at = start + 1 + slices.Index(cuts, simd.Max(cuts))
				m.gain = toShares(cuts, cuts) - s.partition(start, end)
			} else if !ok {
				m.gain = s.partition(start, key[2]) - s.partition(key[:]...)
			}
			if !ok {
				known[key] = m
			}
			if m.gain > best.gain {
				best, where = m, i
			}
		}
		switch {
		case where == 0:
			return bounds
		case adding:
			bounds = slices.Insert(bounds, where, best.at)
		default:
			bounds = slices.Delete(bounds, where, where+1)
		}
	}
	s.settle(bounds)
	return bounds
}

// leastOdds are those that a change needs, of being anywhere between its neighbours, to have a segment.
const leastOdds = 3

// thin drops the changes that have lower odds, but not the last.
// A series with many changes probably has a few more that are too small to see, and those have no place.
func (s *scorer) thin(bounds []int, logOdds float64) []int {
	for {
		kept := []int{0}
		for i := 1; i < len(bounds)-1; i++ {
			start, end := kept[len(kept)-1], bounds[i+1]
			if cuts := s.cuts(start, end); start == 0 && end == s.n || toShares(cuts, cuts)+logOdds > s.partition(start, end)+math.Log(leastOdds) {
				kept = append(kept, bounds[i])
			}
		}
		if kept = append(kept, s.n); len(kept) == len(bounds) {
			return bounds
		}
		bounds = kept
		s.settle(bounds)
	}
}

// settle moves each change to its most probable row between its neighbours.
func (s *scorer) settle(bounds []int) {
	for sweep, moved := 0, true; moved && sweep < 4; sweep++ {
		moved = false
		for i := 1; i < len(bounds)-1; i++ {
			cuts := s.cuts(bounds[i-1], bounds[i+1])
			at := bounds[i-1] + 1 + slices.Index(cuts, simd.Max(cuts))
			bounds[i], moved = at, moved || at != bounds[i]
		}
	}
}
