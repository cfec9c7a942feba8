package hypothesis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
)

// A Fit is what a [Test] found. It never changes.
type Fit struct {
	// Tests are in the order of the columns.
	Tests    []Finding
	Untested []Untested
	// Baseline is the group that the others are compared with, if there are groups.
	Baseline string
	// Allocation is nil unless Split was given.
	Allocation *Allocation
	// Rows counts the table's rows that any test could use, and RowsSkipped the rest.
	Rows, RowsSkipped int64
	Warnings          []occam.Warning

	settings Test
	// overlooked is an identifier that looks like the independent unit, or "".
	overlooked string
}

// An Untested is a column that could not be tested.
type Untested struct {
	Name string
	Err  error
}

// A Measure is what is tested of a column.
type Measure string

// The measures.
const (
	Mean        Measure = "mean"
	Quantile    Measure = "quantile"
	Share       Measure = "share"
	Correlation Measure = "correlation"
	Mix         Measure = "mix" // the shares of three or more levels
)

// maxDescribed is the most columns for which each group is described too.
const maxDescribed = 500

// A Finding is the test of one column.
type Finding struct {
	Name    string
	Measure Measure
	// Event is the level that counts as 1, if the column has one.
	Event string
	// N counts the observations, or the units.
	N int64
	// Effect is adjusted among all columns.
	Effect
	// Arms, where there are three or more groups, has each against the baseline. They are adjusted among all arms of all columns.
	Arms []Effect
	// Groups start with the baseline. They are nil beyond 500 columns.
	Groups []Group
	// spread is the column's standard deviation, which puts effects on one scale.
	spread float64
}

// An Effect is an outcome among several.
type Effect struct {
	Outcome
	// Group is the one that is compared with the baseline, if it is one.
	Group string
	// Adjusted is the p-value, corrected for the number of tests.
	Adjusted float64
}

// Within reports whether the whole interval is within a margin of no effect.
func (o Outcome) Within(margin float64) bool {
	return margin > 0 && o.Null-margin <= o.Lower && o.Upper <= o.Null+margin
}

// A Group is the estimate of one group's own mean, quantile or share.
type Group struct {
	Name     string
	N        int64
	Estimate float64
	occam.Interval
	// SD is for a mean.
	SD float64
	// These are for a share, whose estimate is the posterior mean; see [Rate].
	Events              int64
	PBest, ExpectedLoss float64
}

func (s *study) conclude(ctx context.Context) (*Fit, error) {
	found := &Fit{Baseline: s.groups[0], Warnings: s.warnings, settings: s.Test, overlooked: s.overlooked}
	if s.overlooked != "" {
		found.Warnings = append(found.Warnings, occam.Warn("repeats", "Values of %[1]q repeat, yet each row was taken as independent. "+
			"If rows that share one are alike, the p-values are too small: pass --unit %[1]q. If not, pass --ignore %[1]q.", s.overlooked))
	}
	if err := found.checkSplit(s); err != nil {
		return nil, err
	}
	tests, err := s.examineAll(ctx)
	if err != nil {
		return nil, err
	}
	found.Tests = tests[:0]
	var tested []*column
	for i := range s.columns {
		if c := &s.columns[i]; c.err == nil {
			found.Tests, tested = append(found.Tests, tests[i]), append(tested, c)
		} else {
			found.Untested = append(found.Untested, Untested{c.Name, c.err})
		}
	}
	if len(tested) == 0 {
		first, none := found.Untested[0], ""
		if len(found.Untested) > 1 {
			none = fmt.Sprintf("none of the %d columns can be tested; ", len(found.Untested))
		}
		return nil, fmt.Errorf("%scannot test %q: %w", none, first.Name, first.Err)
	}
	if found.Rows = s.used; len(tested) == 1 {
		found.Rows = tested[0].rows
	}
	found.RowsSkipped = s.seen - found.Rows
	found.Warnings = slices.Concat(found.Warnings, s.untestedWarnings(), s.gapWarnings(tested), found.doubts())
	return found, found.adjust()
}

// examineAll leaves each column's error with the column.
func (s *study) examineAll(ctx context.Context) ([]Finding, error) {
	tests, examiners := make([]Finding, len(s.columns)), make([]examiner, parallel.Threads(ctx))
	for i := range examiners {
		examiners[i] = examiner{s, tester{Options: s.Options}}
	}
	return tests, parallel.For(ctx, len(tests), func(worker, i int) {
		occam.ReportProgress(ctx, "testing", float64(i)/float64(len(tests)))
		tests[i], s.columns[i].err = examiners[worker].examine(&s.columns[i])
	})
}

func (f *Fit) adjust() error {
	var tests, arms []*Effect
	for i := range f.Tests {
		tests = append(tests, &f.Tests[i].Effect)
		for j := range f.Tests[i].Arms {
			arms = append(arms, &f.Tests[i].Arms[j])
		}
	}
	for _, family := range [][]*Effect{tests, arms} {
		p := make([]float64, len(family))
		for i, effect := range family {
			p[i] = effect.PValue
		}
		adjusted, err := f.settings.Adjust.Adjust(p)
		if err != nil {
			return err
		}
		for i, effect := range family {
			effect.Adjusted = adjusted[i]
		}
	}
	return nil
}

func (s *study) untestedWarnings() (warnings []occam.Warning) {
	var constant, empty, reasons []string
	for i := range s.columns {
		switch c := &s.columns[i]; {
		case c.err == nil:
		case c.optional && errors.Is(c.err, errConstant):
			constant = append(constant, c.Name)
		case c.optional && errors.Is(c.err, errEmpty):
			empty = append(empty, c.Name)
		default:
			reasons = append(reasons, fmt.Sprintf("%q (%v)", c.Name, c.err))
		}
	}
	if constant != nil {
		warnings = append(warnings, table.LeftOut(constant, "constant", "constant"))
	}
	if empty != nil {
		warnings = append(warnings, table.LeftOut(empty, "empty", "empty"))
	}
	if reasons != nil {
		warnings = append(warnings, occam.Warn("untested", "Could not test %s.", phrase.And(reasons)))
	}
	return warnings
}

// gapWarnings names the columns that cost the most rows.
func (s *study) gapWarnings(tested []*column) []occam.Warning {
	gaps := maps.Clone(s.keyGaps)
	for _, c := range tested {
		if c.rows < s.keyed {
			gaps[c.Name] = s.keyed - c.rows
		}
	}
	if len(gaps) == 0 {
		return nil
	}
	names := slices.SortedFunc(maps.Keys(gaps), func(a, b string) int { return cmp.Or(cmp.Compare(gaps[b], gaps[a]), cmp.Compare(a, b)) })
	const mostNamed = 5
	var costs []string
	for _, name := range names[:min(len(names), mostNamed)] {
		costs = append(costs, fmt.Sprintf("%q lacks %s", name, phrase.Count(gaps[name], "row")))
	}
	if rest := len(names) - mostNamed; rest > 0 {
		costs = append(costs, fmt.Sprintf("%s %s as many or fewer", phrase.Count(rest, "other column"), phrase.Agree(rest, "lacks", "lack")))
	}
	return []occam.Warning{occam.Warn("rows-skipped", "Each test skipped the rows with a gap in its own columns: %s.", phrase.And(costs))}
}

// doubts gives one warning for each kind of doubt, naming its columns.
func (f *Fit) doubts() (warnings []occam.Warning) {
	columns := map[occam.Warning][]string{}
	for i := range f.Tests {
		test := &f.Tests[i]
		doubt := test.Doubt
		for _, arm := range test.Arms {
			doubt = cmp.Or(doubt, arm.Doubt)
		}
		if doubt.Code != "" {
			columns[doubt] = append(columns[doubt], test.Name)
		}
	}
	for doubt, names := range columns {
		warnings = append(warnings, occam.Warn(doubt.Code, "For %s, %s.", phrase.And(phrase.Quoted(names)), doubt.Message))
	}
	slices.SortFunc(warnings, func(a, b occam.Warning) int { return strings.Compare(a.Code, b.Code) })
	return warnings
}
