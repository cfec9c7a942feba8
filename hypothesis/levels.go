package hypothesis

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// baselines are the values of --baseline that are still looking for their column.
type baselines struct {
	rule   table.Case
	wanted []string
	// problems has, for each, why no column has taken it yet.
	problems []error
}

// order gives a column's labels their levels, under those baselines that it has.
func (b *baselines) order(name string, counts map[string]float64) (*table.LevelSet, error) {
	column, selection := map[string]map[string]float64{name: counts}, table.Selection{Case: b.rule}
	sets, err := selection.LevelSets(column)
	if err != nil {
		return nil, err
	}
	for i, baseline := range b.wanted {
		selection.Baseline = []string{baseline}
		switch moved, err := selection.LevelSets(column); {
		case err == nil:
			sets, b.problems[i] = moved, nil
		case errors.Is(b.problems[i], errNoLevels):
			b.problems[i] = err
		}
	}
	return sets[name], nil
}

// retire keeps the baselines that have found a column from being tried on others.
func (b *baselines) retire() {
	for i := range slices.Backward(b.wanted) {
		if b.problems[i] == nil {
			b.wanted, b.problems = slices.Delete(b.wanted, i, i+1), slices.Delete(b.problems, i, i+1)
		}
	}
}

var errNoLevels = errors.New("no column has levels; numbers become levels with --categorical")

// settleLevels orders the groups, and finds each column's levels and event. A
// baseline that By has is for By alone, or "--baseline 1" would also turn every 0/1 value over.
func (s *study) settleLevels() error {
	b := &baselines{rule: s.Case, wanted: slices.Clone(s.Baseline)}
	for _, baseline := range b.wanted {
		b.problems = append(b.problems, occam.BadSetting("--baseline %.80q: %w", baseline, errNoLevels))
	}
	if err := s.settleGroups(b); err != nil {
		return err
	}
	b.retire()
	hasEvent := false
	for i := range s.columns {
		c := &s.columns[i]
		if c.Kind == table.Numbers && !c.graded && s.paired < 0 && s.Quantile == 0 {
			c.countOnes()
		}
		if c.counts != nil && c.err == nil {
			c.levels, c.err = b.order(c.Name, c.labelTotals())
		}
		hasEvent = c.levels != nil && c.chooseEvent(s.Event) || hasEvent
	}
	if s.Event != "" && !hasEvent {
		return s.unknownEvent()
	}
	return cmp.Or(b.problems...)
}

func (s *study) settleGroups(b *baselines) error {
	s.groups, s.groupOf = []string{""}, make([]int, len(s.labels))
	if s.keyed == 0 && s.seen > 0 {
		return fmt.Errorf("every row has a gap in %s", phrase.Or(phrase.Quoted(slices.Sorted(maps.Keys(s.keyGaps)))))
	}
	if s.by < 0 || s.correlates {
		return nil
	}
	sizes := map[string]float64{}
	for id, label := range s.labels {
		if s.sizes[id] > 0 {
			sizes[label] = s.sizes[id]
		}
	}
	levels, err := b.order(s.By, sizes)
	if err != nil {
		return err
	}
	if s.groups = levels.Names; len(s.groups) < 2 {
		return fmt.Errorf("--by %q has %s, so there is nothing to compare", s.By, phrase.Count(len(s.groups), "group"))
	}
	for id, label := range s.labels {
		s.groupOf[id] = levels.Find(label)
	}
	return nil
}

// countOnes turns the moments of a column of 0 and 1 into counts.
func (c *column) countOnes() {
	zeros, ones := make([]float64, len(c.numbers)), make([]float64, len(c.numbers))
	for id, n := range c.numbers {
		ones[id] = math.Round(n.y.weight * n.y.mean())
		zeros[id] = n.y.weight - ones[id]
	}
	c.counts = map[string][]float64{"0": zeros, "1": ones}
}

// labelTotals leaves out labels that count for nothing, unless they are needed to make two.
func (c *column) labelTotals() map[string]float64 {
	totals := map[string]float64{}
	for label, counts := range c.counts {
		if total := simd.Sum(counts); total > 0 || len(c.counts) == 2 {
			totals[label] = total
		}
	}
	return totals
}

// chooseEvent takes the wanted level if the column has it, and reports whether it has.
func (c *column) chooseEvent(wanted string) bool {
	if c.event = c.levels.Find(wanted); c.event < 0 {
		c.event = slices.IndexFunc(c.levels.Names, func(name string) bool { return strings.EqualFold(name, wanted) })
	}
	if c.event >= 0 {
		return true
	}
	if len(c.levels.Names) == 2 {
		c.event = 1
	}
	return false
}

func (s *study) unknownEvent() error {
	for _, c := range s.columns {
		if c.levels != nil {
			return occam.BadSetting("--event %.80q is no level of a tested column; for %q, %s", s.Event, c.Name, phrase.Suggest(s.Event, c.levels.Names))
		}
	}
	for _, c := range s.columns {
		if c.err != nil {
			return c.err
		}
	}
	return occam.BadSetting("--event %.80q: %w", s.Event, errNoLevels)
}
