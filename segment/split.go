package segment

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// splitEach returns the segments with those in halves whose halves can be told apart. It finds
// the laws that merging cannot: those of groups too small to be tested, or to differ by themselves.
func (s *sorter) splitEach(ctx context.Context, segments []*pool) ([]*pool, error) {
	const mostSegments, rowsPerCoefficient = 200, 5
	if len(segments) > mostSegments {
		return segments, nil
	}
	parts := make([][]*pool, len(segments))
	err := each(ctx, len(segments), func(ctx context.Context, i int) (err error) {
		parts[i], err = s.split(ctx, segments[i], len(segments)+1)
		return err
	})
	if err != nil {
		return nil, err
	}
	// The groups that fit no law may have one of their own.
	var astray []*pool
	for i, home := range s.homes(segments) {
		if home < 0 {
			astray = append(astray, s.alone[i])
		}
	}
	if union(astray).rows >= float64(rowsPerCoefficient*len(segments[0].Beta)) {
		own, err := s.join(ctx, astray...)
		return append(slices.Concat(parts...), own), err
	}
	return slices.Concat(parts...), nil
}

// split moves a segment's groups between two laws, by classification EM, until
// those can be told apart as two of k or are not likely to be. Then it returns the segment itself.
func (s *sorter) split(ctx context.Context, segment *pool, k int) ([]*pool, error) {
	const mostRounds = 20
	if len(segment.groups) < 3 {
		return []*pool{segment}, nil
	}
	members := index.Pick(s.alone, segment.groups)
	sides, gap := sidesOf(members, segment), math.Inf(1)
	for round := range mostRounds {
		halves, err := s.gather(ctx, members, sides, 2)
		if err != nil {
			return nil, err
		}
		if len(halves) < 2 {
			break
		}
		last := gap
		if gap = halves[0].logPAgainst(halves[1]) - threshold(s.alpha, k, halves[0], halves[1]); gap <= 0 {
			return halves, nil
		} else if round > 2 && gap > 0.99*last {
			break
		}
		for i, one := range members {
			sides[i] = int(indicator(s.logLikelihood(one, halves[1]) > s.logLikelihood(one, halves[0])))
		}
	}
	return []*pool{segment}, nil
}

// sidesOf labels groups 0 or 1 by which way they pull their segment's law, along the direction
// in which those pulls vary most. A pull is Xᵀ(y − fit), which even one row has.
func sidesOf(members []*pool, segment *pool) []int {
	size := len(segment.Beta)
	pulls, by, mean := linalg.New(len(members), size), make([]float64, size-1), make([]float64, size)
	for i, one := range members {
		simd.Sub(by, one.Centre, segment.Centre)
		apart, information := one.shifted(by)
		simd.Sub(apart, apart, segment.Beta)
		for j := range size {
			pulls.Row(i)[j] = simd.Dot(apart, information.Row(j)) * cmp.Or(one.Noise, 1) / math.Sqrt(one.rows)
		}
		simd.AddScaled(mean, mean, pulls.Row(i), 1/float64(len(members)))
	}
	for i := range members {
		simd.Sub(pulls.Row(i), pulls.Row(i), mean)
	}
	spread := segment.Covariance.Times(pulls.Transposed().Gram())
	for range 6 { // its 64th power, whose columns all point that way
		simd.Scale(spread.Data, spread.Data, 1/math.Sqrt(simd.Dot(spread.Data, spread.Data)))
		spread = spread.Times(spread)
	}
	direction := slices.MaxFunc(rowsOf(spread.Transposed()), func(a, b []float64) int { return cmp.Compare(simd.Dot(a, a), simd.Dot(b, b)) })
	sides := make([]int, len(members))
	for i := range sides {
		sides[i] = int(indicator(simd.Dot(direction, pulls.Row(i)) > 0))
	}
	return sides
}
