// Package changes finds when a series changed: the posterior over the ways to cut it into
// segments, each with a level and a spread of its own, averaged over models of their noise.
package changes

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/timeline"
	"github.com/occam/occam/table"
)

// MaxRows is the length of the longest series.
const MaxRows = 2_000_000

// A Search says where the series are. The zero value takes a table's only column of numbers, in the order of its rows.
type Search struct {
	// Value is the column of the series; it may be empty if only one other column holds numbers.
	Value string `json:"value"`
	// Time is the column that orders the rows; without it, time is the row number from 1.
	Time string `json:"time,omitempty"`
	// By is a column whose levels are separate series.
	By string `json:"by,omitempty"`
	// Case settles levels of By that differ only in letter case.
	Case table.Case `json:"case,omitempty"`
	// Level is the mass of intervals; 0 means [occam.DefaultLevel].
	Level float64 `json:"level"`
}

// A Fit is the changes of one series or of several.
type Fit struct {
	// Series are in the order of their names. Without By there is one.
	Series []*Series
	// Rows counts those of these series, and RowsSkipped all others.
	Rows, RowsSkipped int64
	Warnings          []occam.Warning

	settings Search
	spelling timeline.Spelling
}

// Check refuses settings that no data could suit.
func (s Search) Check() error {
	return cmp.Or(occam.CheckLevel(cmp.Or(s.Level, occam.DefaultLevel)), occam.OneOf("--case", s.Case, table.FoldCase, table.KeepCase))
}

// FitValues finds the changes of values in their order. NaN is missing.
func (s Search) FitValues(ctx context.Context, values []float64) (*Fit, error) {
	src, err := table.New(table.NumberColumn(cmp.Or(s.Value, "value"), values))
	if err != nil {
		return nil, err
	}
	return s.Fit(ctx, src)
}

// Fit finds the changes of each series of a table. With By, one that fails is named in a warning, unless all do.
func (s Search) Fit(ctx context.Context, src table.Source) (*Fit, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	set, err := timeline.Columns{Value: s.Value, Time: s.Time, By: s.By, Case: s.Case}.Read(ctx, src)
	if err != nil {
		return nil, err
	}
	s.Value, s.Time, s.By, s.Level = set.Value, set.Time, set.By, cmp.Or(s.Level, occam.DefaultLevel)
	fit := &Fit{Series: make([]*Series, len(set.Series)), settings: s, spelling: set.Spelling, RowsSkipped: set.Skipped, Warnings: set.Warnings}

	each := ctx
	if len(set.Series) > 1 {
		each = occam.WithProgress(occam.WithThreads(ctx, max(parallel.Threads(ctx)/len(set.Series), 1)), func(occam.Progress) {})
	}
	failures := make([]error, len(set.Series))
	err = parallel.For(ctx, len(set.Series), func(_, i int) {
		occam.ReportProgress(ctx, "finding changes", float64(i)/float64(len(set.Series)))
		fit.Series[i], failures[i] = analyse(each, s.Value, set.Series[i])
	})
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	fit.Series = slices.DeleteFunc(fit.Series, func(series *Series) bool { return series == nil })
	for i, failure := range failures {
		switch name := set.Series[i].Name; {
		case failure == nil:
		case s.By == "":
			return nil, fmt.Errorf("column %q cannot be searched for changes: %w", s.Value, failure)
		case len(fit.Series) == 0:
			return nil, fmt.Errorf("no level of %q can be searched for changes; for %q, %w", s.By, name, failure)
		default:
			fit.RowsSkipped += int64(len(set.Series[i].Values))
			fit.Warnings = append(fit.Warnings, occam.Warn("series-failed", "Left out the series %q: %v.", name, failure))
		}
	}
	for _, series := range fit.Series {
		fit.Rows += int64(len(series.Values))
	}
	fit.Warnings = append(fit.Warnings, fit.doubts()...)
	return fit, nil
}

// checkLength refuses a series that is too short or too long.
func checkLength(rows int) error {
	switch {
	case rows < 2:
		return fmt.Errorf("it has %s, and a change needs at least 2", phrase.Count(rows, "value"))
	case rows > MaxRows:
		return fmt.Errorf("it has %s, and the limit is %s; add up neighbouring rows, or cut it into pieces", phrase.Count(rows, "value"), phrase.Whole(MaxRows))
	}
	return nil
}
