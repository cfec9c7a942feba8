// Package timeline reads series from a table: it orders the rows, splits them
// into groups, finds each one's calendar, and writes times as the input did.
package timeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
)

// Columns say where the series are. Errors call them --value, --time and --by.
type Columns struct {
	// Value may be empty if only one other column holds numbers.
	Value string
	// Time is empty for the row number, from 1.
	Time string
	// By is empty for a single series.
	By string
	// Case settles groups whose names differ only in letter case.
	Case table.Case
}

// A Set is the series of one table.
type Set struct {
	// Columns are spelled as in the table.
	Columns
	// Series are in the order of their names. Without By there is one.
	Series   []Series
	Spelling Spelling
	// Skipped counts the rows that lack a value, a time or a group.
	Skipped  int64
	Warnings []occam.Warning
}

// A Series is values in the order of their times.
type Series struct {
	Name string
	// Times rise strictly: numbers, or seconds since 1970. No value is missing.
	Times, Values []float64
	// Blanks are the times of the rows that have no value.
	Blanks []float64
	// Err says why a group is no series. Without By, [Columns.Read] returns it instead.
	Err error
}

// Read reads all the series of a table.
func (c Columns) Read(ctx context.Context, src table.Source) (*Set, error) {
	return table.UntilSettled(func() (*Set, error) {
		set := &Set{Columns: c}
		fields, err := set.findColumns(src.Schema())
		if err != nil {
			return nil, err
		}
		all := table.NewBuilder(fields)
		err = src.Scan(ctx, table.Request{Fields: fields}, func(batch *table.Batch) (func() error, error) {
			return func() error { all.Append(batch.Columns); return nil }, nil
		})
		if err != nil {
			return nil, err
		}
		times, err := set.readTimes(ctx, src, all.Columns)
		if err != nil {
			return nil, err
		}
		groups, err := set.split(all.Columns, times)
		if err != nil {
			return nil, err
		}
		for i, rows := range groups {
			repeat := set.Series[i].fill(rows, times, all.Columns[0].Values)
			if repeat == nil {
				continue
			}
			twice := fmt.Sprintf("column %q has the time %s more than once", set.Time, set.Spelling.Text(times[repeat[0]]))
			if set.By == "" {
				return nil, fmt.Errorf("%s (%s); keep one row for each time, or name the column that tells the series apart in --by",
					twice, phrase.And(locate(ctx, src, fields, repeat)))
			}
			set.Series[i] = Series{Name: set.Series[i].Name, Err: errors.New(twice + "; keep one row for each time")}
		}
		return set, nil
	})
}

// findColumns returns the value's field, and then those of the time and the group if there are any.
func (s *Set) findColumns(schema table.Schema) ([]table.Field, error) {
	if _, err := (table.Selection{Case: s.Case}).Read(schema); err != nil {
		return nil, err
	}
	var fields []table.Field
	for i, name := range []*string{&s.Value, &s.Time, &s.By} {
		flag := []string{"--value", "--time", "--by"}[i]
		if *name == "" {
			continue
		}
		found, err := schema.FindFor(flag, *name)
		if err != nil {
			return nil, err
		}
		field := schema[found[0]]
		if *name = field.Name; slices.Contains(table.Schema(fields).Names(), field.Name) {
			return nil, occam.BadSetting("%s names %q, which another flag names too", flag, field.Name)
		}
		switch {
		case name == &s.By:
			field.Kind = table.Levels
		case name == &s.Value && field.Kind != table.Numbers:
			return nil, fmt.Errorf("--value needs numbers, but column %q holds %s", field.Name, field.Kind)
		case field.Kind == table.Levels:
			return nil, fmt.Errorf("--time needs dates or numbers, but column %q holds words; spell dates like 2024-03-14, or leave out --time to go by the order of the rows", field.Name)
		}
		fields = append(fields, field)
	}
	if s.Value != "" {
		return fields, nil
	}
	numbers := slices.DeleteFunc(slices.Clone(schema), func(f table.Field) bool {
		return f.Kind != table.Numbers || f.Name == "" || f.Name == s.Time || f.Name == s.By
	})
	if len(numbers) != 1 {
		return nil, occam.BadSetting("name the column of the series in --value; %s", phrase.Suggest("", numbers.Names()))
	}
	s.Value = numbers[0].Name
	return append(numbers, fields...), nil
}

// readTimes returns each row's time, and learns their spelling. Without a column, split numbers the rows.
func (s *Set) readTimes(ctx context.Context, src table.Source, columns []table.Column) (times []float64, err error) {
	if s.Time == "" {
		if i := slices.IndexFunc(src.Schema(), func(f table.Field) bool { return f.Kind == table.Times && f.Name != s.By }); i >= 0 {
			s.Warnings = append(s.Warnings, occam.Warn("no-time", "The rows are taken in their order, evenly spaced; to go by the dates in %q, name it in --time.", src.Schema()[i].Name))
		}
		return make([]float64, columns[0].Len()), nil
	}
	if times = columns[1].Values; columns[1].Kind == table.Numbers {
		s.Spelling = unpackDates(times)
		return times, nil
	}
	s.Spelling, err = learnSpelling(ctx, src, s.Time)
	return times, err
}

// split names the series, and returns the rows of each that have a time.
func (s *Set) split(columns []table.Column, times []float64) ([][]int, error) {
	values, by := columns[0], columns[len(columns)-1]
	names, groupOf := []string{""}, []int(nil)
	if s.By != "" {
		counts := map[string]float64{}
		for _, code := range by.Codes {
			if code >= 0 {
				counts[by.Labels[code]]++
			}
		}
		sets, err := table.Selection{Case: s.Case}.LevelSets(map[string]map[string]float64{s.By: counts})
		if err != nil {
			return nil, err
		}
		names = sets[s.By].Names
		for _, label := range by.Labels {
			groupOf = append(groupOf, sets[s.By].Find(label))
		}
	}
	groups := make([][]int, len(names))
	for row := range times {
		placed := !math.IsNaN(times[row]) && (s.By == "" || !by.Missing(row))
		if !placed || values.Missing(row) {
			s.Skipped++
		}
		if !placed {
			continue
		}
		group := 0
		if s.By != "" {
			group = groupOf[by.Codes[row]]
		}
		if groups[group] = append(groups[group], row); s.Time == "" {
			times[row] = float64(len(groups[group]))
		}
	}
	var gappy []string
	for _, column := range columns {
		if slices.ContainsFunc(column.Values, math.IsNaN) || slices.Contains(column.Codes, -1) {
			gappy = append(gappy, column.Name)
		}
	}
	switch where := phrase.Or(phrase.Quoted(gappy)); {
	case len(times) == 0:
		return nil, errors.New("the table has no rows")
	case s.Skipped == int64(len(times)):
		return nil, fmt.Errorf("every row has a missing value in %s", where)
	case s.Skipped > 0:
		s.Warnings = append(s.Warnings, occam.Warn("missing", "Skipped %s with a missing value in %s.", phrase.Count(s.Skipped, "row"), where))
	}
	for _, name := range names {
		s.Series = append(s.Series, Series{Name: name})
	}
	return groups, nil
}

// fill takes rows in the order of their times. It returns the first two that have values for the same time.
func (s *Series) fill(rows []int, times, values []float64) (repeat []int) {
	slices.SortFunc(rows, func(a, b int) int { return cmp.Or(cmp.Compare(times[a], times[b]), a-b) })
	s.Times, s.Values = make([]float64, 0, len(rows)), make([]float64, 0, len(rows))
	previous := -1
	for _, row := range rows {
		switch {
		case math.IsNaN(values[row]):
			s.Blanks = append(s.Blanks, times[row])
		case previous >= 0 && times[row] == times[previous]:
			return []int{previous, row}
		default:
			s.Times, s.Values, previous = append(s.Times, times[row]), append(s.Values, values[row]), row
		}
	}
	if len(s.Times) == 0 {
		s.Err = errors.New("all its values are missing")
	}
	return nil
}

// locate names rows, given in order, as the source does.
func locate(ctx context.Context, src table.Source, fields []table.Field, rows []int) (places []string) {
	start := 0
	_ = src.Scan(ctx, table.Request{Fields: fields}, func(batch *table.Batch) (func() error, error) { // a failure only leaves them unnamed
		return func() error {
			for _, row := range rows {
				if start <= row && row < start+batch.Rows {
					places = append(places, batch.Where(row-start))
				}
			}
			start += batch.Rows
			return nil
		}, nil
	})
	return places
}
