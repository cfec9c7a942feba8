package parquet

import (
	"context"
	"fmt"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/table"
)

// A reading is a column as one scan asks for it.
type reading struct {
	file *File
	column
	want table.Kind
	// asLabels says that values are spelled, rather than converted to numbers.
	asLabels bool
}

func (r *reading) fault(err error) error {
	return fmt.Errorf("%s, column %.80q: %w", r.file.name, r.name, err)
}

func (r *reading) faultAt(row int64, problem string) error {
	return fmt.Errorf("%s, column %.80q: %s", r.file.where(row), r.name, problem)
}

// Scan implements [table.Source].
func (f *File) Scan(ctx context.Context, request table.Request, visit table.Visit) error {
	cursors, err := f.cursors(request.Fields)
	if err != nil {
		return err
	}
	workers := make([]worker, parallel.Threads(ctx))
	size, next := batchRows(len(cursors), request.MinRows), int64(0)
	return parallel.Ordered(ctx, func(i int) (parallel.Work, error) {
		w, start, end := &workers[i], next, next+min(size, f.rows-next)
		if next = end; start == end {
			return nil, nil
		}
		if err := w.take(cursors, start, int(end-start)); err != nil {
			return nil, err
		}
		occam.ReportProgress(ctx, "reading", float64(end)/float64(f.rows))
		return func() (func() error, error) {
			if err := w.decode(ctx); err != nil {
				return nil, err
			}
			where := func(row int) string { return f.where(start + int64(row)) }
			return visit(&table.Batch{Rows: int(end - start), Columns: w.columns, Where: where})
		}, nil
	})
}

func (f *File) cursors(fields table.Schema) ([]cursor, error) {
	found, err := f.Schema().FindAll(fields.Names())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	cursors := make([]cursor, len(found))
	for i, field := range fields {
		c := f.columns[found[i]]
		r := &reading{f, c, field.Kind, c.kind == table.Levels || field.Kind == table.Levels && c.label != nil}
		if c.refusal != "" {
			return nil, r.fault(fmt.Errorf("it holds %s, which cannot be read; leave it out with --ignore %.80q", c.refusal, c.name))
		}
		cursors[i] = cursor{reading: r, groups: f.groups}
	}
	return cursors, nil
}

func batchRows(columns, wanted int) int64 {
	const (
		usualCells = 1 << 16 // within the second-level cache
		mostCells  = 1 << 22
		leastRows  = 256 // to repay the cost of finding a column's place
	)
	columns = max(columns, 1)
	return int64(min(max(wanted, usualCells/columns, leastRows), max(mostCells/columns, 1)))
}

// A worker builds one batch at a time, in memory that it reuses.
type worker struct {
	builders []builder
	columns  []table.Column
	scratch
}

// take gives the worker the next rows of every column.
func (w *worker) take(cursors []cursor, start int64, rows int) error {
	w.builders, w.columns = bulk.Resized(w.builders, len(cursors)), bulk.Resized(w.columns, len(cursors))
	var held int64
	for i := range cursors {
		c := &cursors[i]
		if err := w.builders[i].begin(c, start, rows); err != nil {
			return c.fault(err)
		}
		if held += c.page.size() + c.dictionary.size(); held > maxHeldBytes {
			return fmt.Errorf("%s: a page of each column exceeds the limit of %d GiB in all; choose fewer with --features, or export it with smaller row groups", c.file.name, maxHeldBytes>>30)
		}
	}
	return nil
}

// decode builds the batch's columns. The first round passes over pages that
// another worker is loading, so that workers who need the same pages share the labour.
func (w *worker) decode(ctx context.Context) (err error) {
	for i := range w.builders {
		if err := ctx.Err(); err != nil {
			return err
		}
		w.builders[i].fill(&w.scratch, false)
	}
	for i := 0; i < len(w.builders) && err == nil; i++ {
		w.builders[i].fill(&w.scratch, true)
		w.columns[i], err = w.builders[i].column()
	}
	return err
}
