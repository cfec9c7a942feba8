package table

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A Table is a [Source] in memory.
type Table struct {
	columns []Column
	rows    int
}

// NumberColumn wraps values without copying them. NaN is missing.
func NumberColumn(name string, values []float64) Column {
	return Column{Field: Field{name, Numbers}, Values: values}
}

// LevelColumn makes a column of levels. The empty label is missing.
func LevelColumn(name string, labels []string) Column {
	column := Column{Field: Field{name, Levels}, Codes: make([]int32, len(labels))}
	codes := map[string]int32{"": -1}
	for row, label := range labels {
		code, seen := codes[label]
		if !seen {
			code = int32(len(column.Labels))
			codes[label], column.Labels = code, append(column.Labels, label)
		}
		column.Codes[row] = code
	}
	return column
}

// TimeColumn makes a column of times. The zero time is missing.
func TimeColumn(name string, times []time.Time) Column {
	column := Column{Field: Field{name, Times}, Values: make([]float64, len(times))}
	for row, t := range times {
		column.Values[row] = float64(t.Unix()) + float64(t.Nanosecond())/1e9
		if t.IsZero() {
			column.Values[row] = math.NaN()
		}
	}
	return column
}

// New makes a table of columns of one length. It shares their memory.
func New(columns ...Column) (*Table, error) {
	t := &Table{columns: slices.Clone(columns)}
	names := make(map[string]bool, len(columns))
	for _, column := range columns {
		if t.rows = columns[0].Len(); column.Len() != t.rows {
			return nil, fmt.Errorf("column %q has %d rows, but %q has %d", column.Name, column.Len(), columns[0].Name, t.rows)
		}
		if names[column.Name] {
			return nil, fmt.Errorf("two columns are named %q", column.Name)
		}
		names[column.Name] = true
		if err := column.check(); err != nil {
			return nil, fmt.Errorf("column %q: %w", column.Name, err)
		}
	}
	return t, nil
}

func (c Column) check() error {
	if !(c.Kind == Levels && len(c.Values) == 0 || (c.Kind == Numbers || c.Kind == Times) && len(c.Codes) == 0) {
		return fmt.Errorf("its cells are not of the kind %q", c.Kind)
	}
	if !special.Finite(simd.Sum(c.Values)) {
		if row := slices.IndexFunc(c.Values, func(v float64) bool { return math.IsInf(v, 0) }); row >= 0 {
			return fmt.Errorf("row %d is infinite", row+1)
		}
	}
	if row := slices.IndexFunc(c.Codes, func(code int32) bool { return code < -1 || int(code) >= len(c.Labels) }); row >= 0 {
		return fmt.Errorf("the code in row %d has no label", row+1)
	}
	return nil
}

// Schema returns the fields.
func (t *Table) Schema() Schema {
	schema := make(Schema, len(t.columns))
	for i, column := range t.columns {
		schema[i] = column.Field
	}
	return schema
}

// Rows returns the number of rows.
func (t *Table) Rows() int { return t.rows }

// Column returns the column of this name, as [Schema.Find] matches it.
func (t *Table) Column(name string) (Column, error) {
	i, err := t.Schema().Find(name)
	if err != nil {
		return Column{}, err
	}
	return t.columns[i], nil
}

// Scan implements [Source].
func (t *Table) Scan(ctx context.Context, request Request, visit Visit) error {
	const cellsPerBatch = 1 << 16 // within the second-level cache
	found, err := t.Schema().FindAll(Schema(request.Fields).Names())
	if err != nil {
		return err
	}
	size, next := max(request.MinRows, cellsPerBatch/(len(found)+1), 1), 0
	if t.rows <= size {
		ctx = parallel.WithThreads(ctx, 1)
	}
	return parallel.Ordered(ctx, func(int) (parallel.Work, error) {
		start, end := next, min(next+size, t.rows)
		if next = end; start == end {
			return nil, nil
		}
		return func() (commit func() error, err error) {
			batch := &Batch{end - start, make([]Column, len(found)), func(row int) string { return fmt.Sprintf("row %d", start+row+1) }}
			for i, field := range request.Fields {
				if batch.Columns[i], err = t.columns[found[i]].slice(start, end).As(field.Kind); err != nil {
					return nil, err
				}
			}
			return visit(batch)
		}, nil
	})
}

func (c Column) slice(start, end int) Column {
	if c.Kind != Levels {
		c.Values = c.Values[start:end]
		return c
	}
	if c.Codes = c.Codes[start:end]; len(c.Labels) <= len(c.Codes) {
		return c
	}
	// A visit may take time for each label, so a batch has no more labels than rows.
	labels := make([]string, len(c.Codes))
	for row := range labels {
		labels[row] = c.Text(row)
	}
	return LevelColumn(c.Name, labels)
}

// Collect reads all of a source into memory.
func Collect(ctx context.Context, src Source) (*Table, error) {
	return UntilSettled(func() (*Table, error) {
		all := NewBuilder(src.Schema())
		err := src.Scan(ctx, Request{Fields: src.Schema()}, func(batch *Batch) (func() error, error) {
			return func() error { all.Append(batch.Columns); return nil }, nil
		})
		if err != nil {
			return nil, err
		}
		return New(all.Columns...)
	})
}

// A Builder joins batches of columns into whole ones.
type Builder struct {
	Columns []Column
	codes   []map[string]int32
}

// NewBuilder starts empty columns for these fields.
func NewBuilder(fields []Field) *Builder {
	b := &Builder{make([]Column, len(fields)), make([]map[string]int32, len(fields))}
	for i, field := range fields {
		if b.Columns[i].Field = field; field.Kind == Levels {
			b.codes[i] = map[string]int32{}
		}
	}
	return b
}

// Append copies more rows, whose columns are in the order of the fields.
func (b *Builder) Append(columns []Column) {
	for i, part := range columns {
		whole := &b.Columns[i]
		if len(whole.Values)+len(part.Values) > cap(whole.Values) { // append's own growth would copy each value five times
			whole.Values = slices.Grow(whole.Values, len(whole.Values)+len(part.Values))
		}
		whole.Values = append(whole.Values, part.Values...)
		recoded := make([]int32, len(part.Labels)+1)
		recoded[0] = -1
		for old, label := range part.Labels {
			code, seen := b.codes[i][label]
			if !seen {
				code = int32(len(whole.Labels))
				b.codes[i][label], whole.Labels = code, append(whole.Labels, label)
			}
			recoded[old+1] = code
		}
		for _, code := range part.Codes {
			whole.Codes = append(whole.Codes, recoded[code+1])
		}
	}
}
