package segment

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/special"
)

// sortGroups merges the groups that can be tested, and returns the segments of all, the largest first.
func (p *problem) sortGroups(ctx context.Context, g grouping, alone, tested []*pool) ([]*pool, error) {
	// Early merges of small groups are guesses, which the laws of whole segments can correct.
	const mostRounds, mostRevised = 10, 50
	segments, moved := tested, true
	for round := 0; moved; round++ {
		merged, err := mergeAlike(ctx, segments, p.settings.Alpha, g.join)
		if err != nil {
			return nil, err
		}
		slices.SortFunc(merged, largestFirst)
		if segments, moved, err = p.rehome(ctx, g, alone, merged, round < mostRounds && len(merged) <= mostRevised); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(segments, largestFirst)
	return segments, nil
}

// rehome puts the groups that have no segment, or to revise all, in the one that makes their rows likeliest, and refits.
// A small group stays out if its rows refute every law; a tested one moves only to a law that it is like.
func (p *problem) rehome(ctx context.Context, g grouping, alone, segments []*pool, revise bool) (refitted []*pool, moved bool, err error) {
	before := slices.Repeat([]int{-1}, len(alone))
	for s, segment := range segments {
		for _, i := range segment.groups {
			before[i] = s
		}
	}
	homes := slices.Clone(before)
	err = parallel.For(ctx, len(alone), func(_, i int) {
		best, testable := math.Inf(-1), g.testable(alone[i])
		if before[i] >= 0 && !revise {
			return
		}
		for s, segment := range segments {
			log, logP := g.score(alone[i], segment)
			if log += math.Log(float64(len(segment.groups))); log <= best {
				continue
			}
			if s == before[i] || testable && alone[i].logPAgainst(segment) > math.Log(p.settings.Alpha) ||
				!testable && logP > math.Log(misfitChance/float64(len(alone))) {
				best, homes[i] = log, s
			}
		}
	})
	if err != nil {
		return nil, false, err
	}
	members := make([][]*pool, len(segments))
	for i, home := range homes {
		if home >= 0 {
			members[home] = append(members[home], alone[i])
		}
	}
	for _, own := range members {
		if own == nil {
			continue
		}
		segment, err := g.join(ctx, own...)
		if err != nil {
			return nil, false, err
		}
		if g.testable(segment) { // else it has only small groups left, which will find others
			refitted = append(refitted, segment)
		}
	}
	return refitted, !slices.Equal(homes, before), nil
}

// misfitChance is how often a warning of misfit may be raised by chance.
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

func smallGroups(groups []group) (warnings []occam.Warning) {
	var placed, astray []string
	for _, g := range groups {
		if g.Segment < 0 {
			astray = append(astray, g.Name)
		} else if !g.Tested {
			placed = append(placed, g.Name)
		}
	}
	if placed != nil {
		warnings = append(warnings, occam.Warn("small-groups", "%s %s too few rows for a law of %s, and joined the segment that predicts %s best.",
			some(phrase.Quoted(placed), "group"), phrase.Agree(len(placed), "has", "have"), phrase.Agree(len(placed), "its own", "their own"), phrase.Agree(len(placed), "it", "each")))
	}
	if astray != nil {
		warnings = append(warnings, occam.Warn("unplaced-groups", "No segment's law fits %s, which %s too few rows for another and %s in no segment; check those rows, or choose fewer --features.",
			some(phrase.Quoted(astray), "group"), phrase.Agree(len(astray), "has", "have"), phrase.Agree(len(astray), "is", "are")))
	}
	return warnings
}

// unevenSegments warns of those whose groups differ from their law by more than
// chance, by Fisher's combination of the p-values, though no split of them holds.
func unevenSegments(segments, alone []*pool, groups []group) []occam.Warning {
	var uneven []string
	for s, segment := range segments {
		var sum, count float64
		for _, i := range segment.groups {
			if groups[i].Tested && len(segment.groups) > 1 {
				sum, count = sum-alone[i].logPAgainst(segment), count+1
			}
		}
		if count < 2 {
			continue
		}
		if _, logP := special.LogIncompleteGamma(count, min(sum, 1e100)); logP < math.Log(misfitChance/float64(len(segments))) {
			uneven = append(uneven, segmentName(s))
		}
	}
	if uneven == nil {
		return nil
	}
	return []occam.Warning{occam.Warn(unevenCode, "Within %s the groups differ by more than chance, though too gradually to be sorted further. "+
		"Such a law is their average, and its intervals are too narrow.", segmentsNamed(uneven))}
}

const unevenCode = "uneven-segment"
