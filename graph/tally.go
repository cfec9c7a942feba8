package graph

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/graph/internal/score"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// A tally is what one pass keeps of the complete rows: of levels alone the
// distinct rows, of numbers alone the moments, and of a mixed table all rows.
type tally struct {
	columns []tallied
	rows    score.Rows
	moments family.Moments
	// distinct is how many rows there were when the repeats were last merged.
	distinct              int
	used, skipped         int64
	hasLevels, hasNumbers bool
	gapIsLevel            bool
}

// tallied is what is known of one column.
type tallied struct {
	table.Field
	gaps int64
	// labels are those of the complete rows, by their codes.
	labels []string
	codes  map[string]uint16
	// values are the first few different numbers, in the complete rows.
	values      []float64
	low, high   float64
	fingerprint occam.Fingerprint
}

// fewValues is the most different numbers that look like codes for levels.
const fewValues = 5

// maxRows keeps sums of counts exact in a float64.
const maxRows = 1 << 50

// newTally reads some fields. Count, if any, is one more that holds frequencies.
func newTally(ctx context.Context, src table.Source, fields, count []table.Field, gapIsLevel bool) (*tally, error) {
	d := len(fields)
	t := &tally{gapIsLevel: gapIsLevel, rows: score.Rows{Levels: make([]int, d), Codes: make([][]uint16, d), Values: make([][]float64, d)}}
	fields = slices.Concat(fields, count)
	for i, field := range fields {
		t.columns = append(t.columns, tallied{Field: field, codes: map[string]uint16{}, low: math.Inf(1), high: math.Inf(-1)})
		t.hasLevels, t.hasNumbers = t.hasLevels || field.Kind == table.Levels, t.hasNumbers || field.Kind == table.Numbers && i < d
	}
	return t, src.Scan(ctx, table.Request{Fields: fields}, t.visit)
}

func (t *tally) visit(batch *table.Batch) (func() error, error) {
	gaps, columns, rows := t.complete(batch)
	weights := slices.Repeat([]int64{1}, len(rows))
	if d := len(t.rows.Levels); len(columns) > d {
		for i, count := range columns[d].Values {
			if weights[i] = int64(count); count < 0 || count > maxRows || count != math.Floor(count) {
				return nil, fmt.Errorf("%s: the count in %q is %v, but must be a whole number from 0 to %.3g", batch.Where(rows[i]), columns[d].Name, count, float64(maxRows))
			}
		}
		columns = columns[:d]
	}
	var blocks []family.Block
	prints := make([]occam.Fingerprint, len(columns))
	for i, column := range columns {
		if column.Kind == table.Numbers {
			blocks = append(blocks, family.Block{Values: column.Values})
			prints[i].Add(column.Values...)
		}
	}
	moments := new(family.Moments)
	if len(rows) > 0 && len(blocks) > 0 {
		moments.Set(len(rows), blocks...)
	}
	return func() error {
		t.skipped += gaps[len(gaps)-1]
		for i := range t.columns {
			t.columns[i].gaps += gaps[i]
		}
		for i := range prints {
			t.columns[i].fingerprint.Merge(prints[i])
		}
		t.moments.Merge(moments)
		return t.add(columns, weights)
	}, nil
}

// complete returns the rows that count, and which they are. Its gaps are those
// of each column, and last the rows that have any.
func (t *tally) complete(batch *table.Batch) (gaps []int64, columns []table.Column, rows []int) {
	gaps, dropped := make([]int64, len(batch.Columns)+1), make([]bool, batch.Rows)
	for i, column := range batch.Columns {
		var signs int32
		for _, code := range column.Codes {
			signs |= code
		}
		if sum := simd.Sum(column.Values); !math.IsNaN(sum) && (signs >= 0 || t.gapIsLevel) {
			continue
		}
		for row := range dropped {
			if column.Missing(row) {
				gaps[i], dropped[row] = gaps[i]+1, true
			}
		}
	}
	counts := batch.Columns[len(t.rows.Levels):]
	rows = make([]int, 0, batch.Rows)
	for row, isDropped := range dropped {
		if isDropped {
			gaps[len(gaps)-1]++
		} else if len(counts) == 0 || counts[0].Values[row] != 0 {
			rows = append(rows, row)
		}
	}
	if columns = slices.Clone(batch.Columns); len(rows) < batch.Rows {
		for i, column := range columns {
			columns[i].Values, columns[i].Codes = index.Pick(column.Values, rows), index.Pick(column.Codes, rows)
		}
	}
	return gaps, columns, rows
}

// add counts complete rows.
func (t *tally) add(columns []table.Column, weights []int64) error {
	for _, weight := range weights {
		if t.used += weight; t.used > maxRows {
			return fmt.Errorf("the counts add up to more than %.3g", float64(maxRows))
		}
	}
	for i, column := range columns {
		c := &t.columns[i]
		if c.Kind == table.Numbers {
			if c.addNumbers(column.Values); t.hasLevels {
				t.rows.Values[i] = append(t.rows.Values[i], column.Values...)
			}
			continue
		}
		var err error
		if t.rows.Codes[i], err = c.appendCodes(t.rows.Codes[i], column); err != nil {
			return err
		}
		t.rows.Levels[i] = len(c.labels)
	}
	if t.hasLevels {
		t.rows.Weights = append(t.rows.Weights, weights...)
	}
	const worthMerging = 1 << 19
	if !t.hasNumbers && len(t.rows.Weights) > 2*t.distinct+worthMerging {
		t.rows = t.rows.Distinct()
		t.distinct = len(t.rows.Weights)
	}
	return nil
}

func (c *tallied) addNumbers(values []float64) {
	c.low, c.high = min(c.low, simd.Min(values)), max(c.high, simd.Max(values))
	for i := 0; i < len(values) && len(c.values) <= fewValues; i++ {
		if !slices.Contains(c.values, values[i]) {
			c.values = append(c.values, values[i])
		}
	}
}

// appendCodes gives each label a code when a row first has it.
func (c *tallied) appendCodes(dst []uint16, column table.Column) ([]uint16, error) {
	const unknown = math.MaxUint16
	recoded := slices.Repeat([]uint16{unknown}, len(column.Labels)+1)
	dst = slices.Grow(dst, len(column.Codes))[:len(dst)+len(column.Codes)]
	codes := dst[len(dst)-len(column.Codes):]
	for row, code := range column.Codes {
		if codes[row] = recoded[code+1]; codes[row] != unknown {
			continue
		}
		label := GapLevel
		if code >= 0 {
			label = column.Labels[code]
		}
		if _, known := c.codes[label]; !known {
			if len(c.labels) == table.MaxLevels {
				return nil, &tooManyLevels{c.Name}
			}
			c.codes[label], c.labels = uint16(len(c.labels)), append(c.labels, label)
		}
		codes[row], recoded[code+1] = c.codes[label], c.codes[label]
	}
	return dst, nil
}

type tooManyLevels struct{ column string }

func (e *tooManyLevels) Error() string {
	return fmt.Sprintf("column %.80q has more than %s levels; group them, or leave it out with --ignore", e.column, phrase.Whole(table.MaxLevels))
}

// describeGaps names the columns that cost the most rows.
func (t *tally) describeGaps() string {
	gappy := slices.DeleteFunc(slices.Clone(t.columns), func(c tallied) bool { return c.gaps == 0 })
	slices.SortStableFunc(gappy, func(a, b tallied) int { return int(b.gaps - a.gaps) })
	var worst []string
	for _, c := range gappy[:min(5, len(gappy))] {
		worst = append(worst, fmt.Sprintf("%.80q in %s", c.Name, phrase.Whole(c.gaps)))
	}
	if len(gappy) > len(worst) {
		worst = append(worst, phrase.Count(len(gappy)-len(worst), "more column"))
	}
	remedy := "leave out columns with --ignore"
	if slices.ContainsFunc(gappy, func(c tallied) bool { return c.Kind == table.Levels }) {
		remedy += ", or read a missing level as a level with --gaps level"
	}
	return fmt.Sprintf("%s %s a value (%s); to keep more, %s", phrase.Count(t.skipped, "row"), phrase.Agree(t.skipped, "lacks", "lack"), phrase.And(worst), remedy)
}
