// Package table is how models see data: typed columns, read in batches from a
// [Source]. A [Table] is a source in memory; package tablefile opens files.
//
// To use a model, make a table with [FromStructs], [FromRows], [FromMatrix] or
// [New], narrow its features with a [Selection], and apply the fit to other rows
// with [Predict] or [PredictRow].
//
// The rest is for writing a model or a source: [Request], [Batch] and [Visit] to
// read, [Choice] and [LevelSet] to settle features and levels, and [Predictor].
package table

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
)

// A Kind says what a column holds.
type Kind string

// The kinds.
const (
	Numbers Kind = "numbers"
	Levels  Kind = "levels"
	Times   Kind = "times"
)

// A Field names a column and gives its kind.
type Field struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
}

// A Column holds the cells of one field.
type Column struct {
	Field
	// Values are finite numbers, or times in seconds since 1970 UTC. NaN is missing.
	Values []float64
	// Codes index Labels, in a column of levels. −1 is missing.
	Codes []int32
	// Labels are as the data spell them, in no particular order. Some may be unused.
	Labels []string
}

// Len returns the number of cells.
func (c Column) Len() int { return len(c.Values) + len(c.Codes) }

// Missing reports whether a row's cell is missing.
func (c Column) Missing(row int) bool {
	if c.Kind == Levels {
		return c.Codes[row] < 0
	}
	return math.IsNaN(c.Values[row])
}

// Text spells a cell: a label, a number without an exponent, a time in ISO
// 8601, or nothing if it is missing.
func (c Column) Text(row int) string {
	switch {
	case c.Missing(row):
		return ""
	case c.Kind == Levels:
		return c.Labels[c.Codes[row]]
	case c.Kind == Numbers:
		return strconv.FormatFloat(c.Values[row]+0, 'f', -1, 64)
	}
	t := c.time(row)
	if math.Mod(c.Values[row], SecondsPerDay) == 0 {
		return t.Format(time.DateOnly)
	}
	return t.Format(time.RFC3339Nano)
}

func (c Column) time(row int) time.Time {
	return time.UnixMicro(int64(math.Round(c.Values[row] * 1e6))).UTC()
}

// SecondsPerDay converts times to days.
const SecondsPerDay = 24 * 60 * 60

// As returns the column as another kind. Numbers and times can be read as
// levels, and a column with nothing in it as anything.
func (c Column) As(kind Kind) (Column, error) {
	if kind == c.Kind {
		return c, nil
	}
	other := Column{Field: Field{c.Name, kind}}
	codes := map[float64]int32{}
	for row := range c.Len() {
		switch {
		case c.Missing(row) && kind == Levels:
			other.Codes = append(other.Codes, -1)
		case c.Missing(row):
			other.Values = append(other.Values, math.NaN())
		case kind != Levels:
			return Column{}, fmt.Errorf("column %q holds %s, such as %q, but %s are needed", c.Name, c.Kind, c.Text(row), kind)
		default:
			code, seen := codes[c.Values[row]]
			if !seen {
				code = int32(len(other.Labels))
				codes[c.Values[row]], other.Labels = code, append(other.Labels, c.Text(row))
			}
			other.Codes = append(other.Codes, code)
		}
	}
	return other, nil
}

// A Batch is a run of rows. Its memory is reused once its commit has returned,
// and must not be written to; the strings in it may be kept.
type Batch struct {
	Rows int
	// Columns are the fields of the request, in its order.
	Columns []Column
	// Where names a row for an error message, like "a.csv, line 12". It may be slow.
	Where func(row int) string
}

// A Request says what to read.
type Request struct {
	// Fields have their names from the schema, and the kinds to read them as.
	Fields []Field
	// MinRows asks for batches of about this many rows or more, memory permitting.
	MinRows int
}

// A Visit works on a batch, while other calls work on others. The commit that
// it returns, unless nil, runs alone and in the order of the rows.
type Visit func(*Batch) (commit func() error, err error)

// A Source is a table that can be read any number of times. Where it cuts its
// batches does not depend on the number of threads.
type Source interface {
	Schema() Schema
	// Scan visits all rows, and returns the error of the earliest batch to fail.
	Scan(ctx context.Context, request Request, visit Visit) error
}

// ErrNoRows is wrapped by the error for a file that is empty, or has only the names of its columns.
var ErrNoRows = errors.New("no rows")

// ErrRevised is wrapped by the error of a scan that met a row refuting what
// the source had guessed about a column. The source has corrected itself, so
// the work can start again from its schema.
var ErrRevised = errors.New("a late row changes how the column is read")

// UntilSettled calls read again for as long as it fails with [ErrRevised].
func UntilSettled[T any](read func() (T, error)) (T, error) {
	for {
		if result, err := read(); !errors.Is(err, ErrRevised) {
			return result, err
		}
	}
}
