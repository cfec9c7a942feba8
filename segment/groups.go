package segment

import (
	"context"
	"fmt"
	"slices"

	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
)

// A grouping holds the rows of each group, or their statistics.
type grouping interface {
	// add takes a batch whose rows are in order of group, which ends[i] closes.
	add(r rows, ends []int32) (commit func(first int, groups []int))
	// start fits each group alone, given the group that each one added belongs to.
	start(ctx context.Context, groupOf []int, groups int) ([]*pool, error)
	join(ctx context.Context, pools ...*pool) (*pool, error)
	// testable reports whether a pool has the rows for a law of its own.
	testable(*pool) bool
	// logLikelihood is that of a group's rows under another pool's law, and misfit the log p-value of their distance from it.
	logLikelihood(group, of *pool) float64
	misfit(group, of *pool) float64
	means(*pool) []float64
}

// All pairs are listed of up to mostPairedGroups groups; of more, those of the largestPaired.
const mostPairedGroups, largestPaired = 200, 30

func (p *problem) newGrouping() (grouping, error) {
	if !p.logistic() {
		return &linearGroups{problem: p}, nil
	}
	all, err := p.room(len(p.columns))
	return &logisticGroups{problem: p, rows: all}, err
}

func (p *problem) findGroups(ctx context.Context, src table.Source) (*findings, *picture, error) {
	g, err := p.newGrouping()
	if err != nil {
		return nil, nil, err
	}
	names, alone, shown, err := p.readGroups(ctx, src, g)
	if err != nil {
		return nil, nil, err
	}
	tested := slices.DeleteFunc(slices.Clone(alone), func(one *pool) bool { return !g.testable(one) })
	if err := p.checkGroups(len(alone), len(tested)); err != nil {
		return nil, nil, err
	}
	found := new(findings)
	if found.Pairs, err = pairsOfGroups(ctx, tested, names); err != nil {
		return nil, nil, err
	}
	segments, err := (&sorter{g, alone, p.settings.Alpha}).sort(ctx, tested)
	if err != nil {
		return nil, nil, err
	}
	for i, one := range alone {
		found.Groups = append(found.Groups, group{Name: names[i], Rows: int64(one.rows), Segment: -1, Tested: g.testable(one)})
	}
	for s, segment := range segments {
		found.Segments = append(found.Segments, piece{law: segment.law, Rows: segment.rows, Means: g.means(segment)})
		for _, i := range segment.groups {
			found.Groups[i].Segment = s
		}
	}
	for row, i := range shown.segments {
		shown.segments[row] = found.Groups[i].Segment
	}
	found.Warnings = slices.Concat(smallGroups(found.Groups), unevenSegments(segments, alone, found.Groups))
	return found, shown, nil
}

// readGroups names and fits the groups. The picture has each row's group in place of its segment.
func (p *problem) readGroups(ctx context.Context, src table.Source, g grouping) (names []string, alone []*pool, shown *picture, err error) {
	numbers, counts := map[string]int{}, map[string]float64{}
	wanted := em.Sample(int(p.n), shownRows, p.settings.Seed)
	shown = &picture{rows: newRows(len(p.columns), len(wanted))}
	err = p.scan(ctx, src, func(r rows, by table.Column) func(int) error {
		order, ends := sortByCode(by)
		commit := g.add(r.pick(order), ends)
		return func(first int) error {
			groups, from := make([]int, len(ends)), int32(0)
			for code, end := range ends {
				if label := by.Labels[code]; end > from {
					if counts[label] == 0 {
						numbers[label] = len(numbers)
					}
					groups[code], counts[label], from = numbers[label], counts[label]+float64(end-from), end
				}
			}
			if most := min(maxGroups, maxGroupCells/(p.size()*p.size())); len(numbers) > most {
				return fmt.Errorf("%q has more than %s groups, the limit with %s each; group by a coarser column", p.settings.By, phrase.Whole(most), phrase.Count(p.size(), "coefficient"))
			}
			for ; len(wanted) > 0 && int(wanted[0]) < first+len(r.y); wanted = wanted[1:] {
				row := wanted[0] - int32(first)
				shown.put(len(shown.segments), r.pick([]int32{row}))
				shown.segments = append(shown.segments, groups[by.Codes[row]])
			}
			commit(first, groups)
			return nil
		}
	})
	if err != nil {
		return nil, nil, nil, err
	}
	levels, err := p.groupLevels(counts, p.groupBaselines)
	if err != nil {
		return nil, nil, nil, err
	}
	groupOf := make([]int, len(numbers))
	for label, i := range numbers {
		groupOf[i] = levels.Find(label)
	}
	for row, i := range shown.segments {
		shown.segments[row] = groupOf[i]
	}
	alone, err = g.start(ctx, groupOf, len(levels.Names))
	return levels.Names, alone, shown, err
}

func (p *problem) groupLevels(counts map[string]float64, baselines []string) (*table.LevelSet, error) {
	sets, err := table.Selection{Case: p.settings.Case, Baseline: baselines}.LevelSets(map[string]map[string]float64{p.settings.By: counts})
	return sets[p.settings.By], err
}

// sortByCode returns the rows in order of their codes, and where each code's rows end.
func sortByCode(by table.Column) (order, ends []int32) {
	order, ends = make([]int32, len(by.Codes)), make([]int32, len(by.Labels))
	for _, code := range by.Codes {
		ends[code]++
	}
	var start int32
	for code, count := range ends {
		ends[code], start = start, start+count
	}
	for row, code := range by.Codes {
		order[ends[code]] = int32(row)
		ends[code]++
	}
	return order, ends
}

func (p *problem) checkGroups(groups, tested int) error {
	const mostWork = 2e12 // about a minute, if all can be told apart
	switch by, size := p.settings.By, float64(p.size()+2); {
	case groups == 1:
		return fmt.Errorf("%q is constant, so there are no groups to compare; leave out --by to look for hidden ones", by)
	case float64(groups) == p.n:
		return fmt.Errorf("every row is its own group of %q; group by a coarser column, or leave out --by to look for hidden groups", by)
	case float64(tested)*float64(tested)*size*size*size > mostWork:
		return fmt.Errorf("%s groups with %d coefficients each are past the limit of what can be compared; group by a coarser column, or choose fewer --features",
			phrase.Whole(groups), p.size())
	}
	return nil
}

func pairsOfGroups(ctx context.Context, pools []*pool, names []string) ([]pair, error) {
	if len(pools) > mostPairedGroups {
		pools = slices.SortedFunc(slices.Values(pools), largestFirst)[:largestPaired]
		slices.SortFunc(pools, func(a, b *pool) int { return a.groups[0] - b.groups[0] })
	}
	indexes := allPairs(len(pools))
	pairs := make([]pair, len(indexes))
	return pairs, parallel.For(ctx, len(pairs), func(_, i int) {
		a, b := pools[indexes[i][0]], pools[indexes[i][1]]
		pairs[i] = pair{names[a.groups[0]], names[b.groups[0]], compare(&a.part, &b.part)}
	})
}

func allPairs(n int) (pairs [][2]int) {
	for a := range n {
		for b := a + 1; b < n; b++ {
			pairs = append(pairs, [2]int{a, b})
		}
	}
	return pairs
}
