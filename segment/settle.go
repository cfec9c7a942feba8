package segment

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/parallel"
)

// A sorter puts groups into segments.
type sorter struct {
	grouping
	alone []*pool // each group by itself
	alpha float64
}

// sort returns the segments, the largest first. Those groups that can be tested are
// merged, and then segments are split for as long as that finds more that can be told apart.
func (s *sorter) sort(ctx context.Context, tested []*pool) ([]*pool, error) {
	const mostSplits = 8
	if len(tested) == 0 {
		all, err := s.join(ctx, s.alone...)
		if err != nil {
			return nil, err
		}
		tested = []*pool{all}
	}
	segments, err := s.settle(ctx, tested)
	for round := 0; round < mostSplits && err == nil; round++ {
		occam.ReportProgress(ctx, "splitting segments", -1)
		var more []*pool
		if more, err = s.splitEach(ctx, segments); err != nil || len(more) == len(segments) {
			break
		}
		if more, err = s.settle(ctx, more); err != nil || len(more) <= len(segments) {
			break
		}
		segments = more
	}
	return segments, err
}

// settle merges, and moves groups between the segments, until neither changes them.
// Early merges of small groups are guesses, which the laws of whole segments can correct.
func (s *sorter) settle(ctx context.Context, segments []*pool) ([]*pool, error) {
	const mostRounds, mostRevised = 10, 50
	for round, moved := 0, true; moved; round++ {
		occam.ReportProgress(ctx, "merging groups", -1)
		merged, err := s.mergeAlike(ctx, segments)
		if err != nil {
			return nil, err
		}
		slices.SortFunc(merged, largestFirst)
		before := s.homes(merged)
		after, err := s.rehome(ctx, merged, before, round < mostRounds && len(merged) <= mostRevised)
		if err != nil {
			return nil, err
		}
		if segments, err = s.gather(ctx, s.alone, after, len(merged)); err != nil {
			return nil, err
		} else if segments == nil { // the moves left none with the rows for a law
			return s.gather(ctx, s.alone, before, len(merged))
		}
		moved = !slices.Equal(before, after)
	}
	return segments, nil
}

// homes returns the segment of each group, or −1.
func (s *sorter) homes(segments []*pool) []int {
	homes := slices.Repeat([]int{-1}, len(s.alone))
	for home, segment := range segments {
		for _, i := range segment.groups {
			homes[i] = home
		}
	}
	return homes
}

// rehome gives the groups that have no segment, or to revise all, the one that makes their rows likeliest.
// A small group stays out if its rows refute every law; a tested one moves only to a law that it is like.
func (s *sorter) rehome(ctx context.Context, segments []*pool, before []int, revise bool) ([]int, error) {
	homes := slices.Clone(before)
	return homes, parallel.For(ctx, len(homes), func(_, i int) {
		if before[i] >= 0 && (!revise || len(segments) == 1) {
			return
		}
		one, best := s.alone[i], math.Inf(-1)
		for home, segment := range segments {
			log := s.logChance(one, segment)
			if log > best && (home == before[i] || s.admits(segment, one)) {
				best, homes[i] = log, home
			}
		}
	})
}

// logChance is that of a group's rows and their being in a segment, but for a constant.
func (s *sorter) logChance(one, segment *pool) float64 {
	return s.logLikelihood(one, segment) + math.Log(float64(len(segment.groups)))
}

func (s *sorter) admits(segment, one *pool) bool {
	if s.testable(one) {
		return one.logPAgainst(segment) > math.Log(s.alpha)
	}
	return s.misfit(one, segment) > math.Log(misfitChance/float64(len(s.alone)))
}

// gather fits the groups of each of so many homes, and leaves out those with too few rows for a law.
func (s *sorter) gather(ctx context.Context, groups []*pool, homes []int, count int) (segments []*pool, err error) {
	members := make([][]*pool, count)
	for i, home := range homes {
		if home >= 0 {
			members[home] = append(members[home], groups[i])
		}
	}
	for _, own := range members {
		if own == nil {
			continue
		}
		segment, err := s.join(ctx, own...)
		if err != nil {
			return nil, err
		}
		if s.testable(segment) {
			segments = append(segments, segment)
		}
	}
	return segments, nil
}

// each runs tasks that may fail, on one thread each, and returns the error of the first that does.
func each(ctx context.Context, n int, task func(ctx context.Context, i int) error) error {
	errs, alone := make([]error, n), parallel.WithThreads(ctx, 1)
	err := parallel.For(ctx, n, func(_, i int) { errs[i] = task(alone, i) })
	return cmp.Or(err, cmp.Or(errs...))
}

// misfitChance is how often any small group may be left out of its segment by chance.
const misfitChance = 0.001

func largestFirst(a, b *pool) int {
	if a.rows != b.rows {
		return cmp.Compare(b.rows, a.rows)
	}
	return slices.Min(a.groups) - slices.Min(b.groups)
}

// union returns a pool of all the groups, not yet fitted.
func union(pools []*pool) *pool {
	all := new(pool)
	for _, one := range pools {
		all.groups, all.rows = append(all.groups, one.groups...), all.rows+one.rows
	}
	return all
}
