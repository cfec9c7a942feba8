package changes

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
)

// A posterior is the mixture of the parts that have weight.
type posterior struct {
	parts  []*part
	shares []float64
	counts []tally // of each part
	// probabilities are of a change before each row.
	probabilities []float64
	changes       tally
}

// leftOut is the total weight of the lightest parts, which are not mixed in, relative to the heaviest's.
const leftOut = 1e-3

// mix filters the heaviest parts in both directions.
func (s *search) mix(ctx context.Context, parts []*part, rows int) (*posterior, error) {
	top := parts[0].logWeight
	for light := 0.0; ; parts = parts[:len(parts)-1] {
		if light += math.Exp(parts[len(parts)-1].logWeight - top); light > leftOut {
			break
		}
	}
	post := &posterior{parts: parts, probabilities: make([]float64, rows)}
	next, total := 0, math.Inf(-1)
	err := parallel.Ordered(ctx, func(worker int) (parallel.Work, error) {
		if next == len(parts) {
			return nil, nil
		}
		p := parts[next]
		next++
		return func() (func() error, error) {
			forward, err := smooth(ctx, s.scorer(worker, p), p.rate.logOdds(), grainFor(rows, p.logWeight-top))
			if err != nil {
				return nil, err
			}
			p.weigh(forward)
			p.starts = p.view.starts(forward.bounds())
			return func() error {
				shares := []float64{total, p.logWeight}
				total = toShares(shares, shares)
				simd.Scale(post.probabilities, post.probabilities, shares[0])
				for i := 1; i < forward.n; i++ {
					post.probabilities[p.view.row(i)] += shares[1] * forward.probability(i)
				}
				post.counts = append(post.counts, forward.changes())
				occam.ReportProgress(ctx, "summing over changes", float64(len(post.counts))/float64(len(parts)))
				return nil
			}, nil
		}, nil
	})
	if err != nil {
		return nil, err
	}
	for i, p := range parts {
		post.shares = append(post.shares, math.Exp(p.logWeight-total))
		post.changes.add(post.counts[i], post.shares[i])
	}
	post.changes.normalise()
	return post, nil
}

// grainFor spends less on a light part, whose error counts for less.
func grainFor(rows int, logWeight float64) int {
	if rows <= mostUnpooled && logWeight > -4 {
		return rows
	}
	return max(int(fineGrain*math.Exp(logWeight/3)), roughGrain)
}

// smooth runs a filter backward and then forward, and returns the latter.
func smooth(ctx context.Context, s *scorer, logOdds float64, grain int) (*filter, error) {
	backward := &filter{scorer: s, logOdds: logOdds, grain: grain, backward: true}
	if err := backward.run(ctx); err != nil {
		return nil, err
	}
	forward := &filter{scorer: s, logOdds: logOdds, grain: grain, beyond: backward.totals}
	return forward, forward.run(ctx)
}

// likeliest returns the most probable part, given the number of changes.
func (p *posterior) likeliest(changes int) *part {
	best := 0
	for i := range p.parts {
		if p.shares[i]*p.counts[i].of(changes) > p.shares[best]*p.counts[best].of(changes) {
			best = i
		}
	}
	return p.parts[best]
}

// ranking ranks the groups of the parts.
func (p *posterior) ranking(of occam.Data) (occam.Ranking, error) {
	var groups []*group
	var evidences []occam.Evidence
	var priors []float64
	for _, part := range p.parts {
		i := slices.Index(groups, part.group)
		if i < 0 {
			method := occam.Variational // a lower bound, for its rounding or its choice of outliers
			if part.group.discrete && part.view == part.group.whole {
				method = occam.Exact
			}
			i, groups, priors = len(groups), append(groups, part.group), append(priors, part.group.weight)
			evidences = append(evidences, occam.Evidence{Model: part.group.name, Log: math.Inf(-1), Method: method, Of: of})
		}
		logs := []float64{evidences[i].Log, part.logWeight - math.Log(part.group.weight)}
		evidences[i].Log = toShares(logs, logs)
	}
	return occam.CompareWithPriors(evidences, priors)
}

// mostNumbers is how many of the probable numbers of changes are given a partition.
const mostNumbers = 8

// place returns a partition with the most probable number of changes, less the faint ones, and its part.
// So that "none" cannot win a split vote, against it the numbers that differ only by faint changes count together.
func (s *search) place(ctx context.Context, post *posterior, numbers []Number) (*part, []int) {
	type placing struct {
		part        *part
		bounds      []int
		probability float64
	}
	best, bySize := &placing{}, map[int]*placing{}
	for _, number := range numbers[:min(len(numbers), mostNumbers)] {
		p := post.likeliest(number.Changes)
		scorer := s.scorer(0, p)
		bounds := scorer.thin(scorer.arrange(ctx, p.view.bounds(p.starts), number.Changes), p.rate.logOdds())
		same := cmp.Or(bySize[len(bounds)], &placing{part: p, bounds: bounds})
		bySize[len(bounds)] = same
		if same.probability += number.Probability; same.probability > best.probability {
			best = same
		}
		if best.probability > 0.5 || numbers[0].Changes > 0 {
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

// thin drops the changes that are more likely absent than anywhere between their neighbours, but not the last.
// A series with many changes probably has a few more that are too small to see, and those have no place.
func (s *scorer) thin(bounds []int, logOdds float64) []int {
	for {
		kept := []int{0}
		for i := 1; i < len(bounds)-1; i++ {
			start, end := kept[len(kept)-1], bounds[i+1]
			if cuts := s.cuts(start, end); start == 0 && end == s.n || toShares(cuts, cuts)+logOdds > s.partition(start, end) {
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
