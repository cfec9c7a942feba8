package tablefile

import (
	"context"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"github.com/occam/occam/table"
)

// A rowWriter writes the files' rows with more columns after their own.
type rowWriter struct {
	files  *Files
	form   *form
	schema table.Schema // as it was at the start, so that a second attempt writes the same
	out    replay
	rows   int64 // written in this attempt
}

func (f *Files) csvRows(w io.Writer, outputs []table.Field) *rowWriter {
	schema := f.Schema()
	return &rowWriter{files: f, form: csvForm(outputNames(schema, outputs)), schema: schema, out: replay{w: w}}
}

func (f *Files) jsonRows(w io.Writer, command string, outputs []table.Field) *rowWriter {
	schema := f.Schema()
	return &rowWriter{files: f, form: jsonForm(command, outputNames(schema, outputs)), schema: schema, out: replay{w: w}}
}

// outputNames names the input's columns and then the outputs, all differently.
func outputNames(inputs, outputs table.Schema) []string {
	names, taken := slices.Concat(inputs, outputs).Names(), map[string]int{}
	for _, name := range names {
		taken[name]++
	}
	for i, name := range names[:len(inputs)] {
		if taken[name] > 1 {
			for taken[names[i]] > 0 {
				names[i] += "_input"
			}
			taken[names[i]]++
		}
	}
	return names
}

// write makes attempts at writing all rows, until one is not refuted by a late row.
func (w *rowWriter) write(ctx context.Context, attempt func() error) error {
	// What is written cannot be taken back, so a guess that later rows may well refute is settled first.
	if w.files.reading.Load().shaky() {
		if err := w.files.survey(ctx); err != nil {
			return err
		}
	}
	_, err := table.UntilSettled(func() (none struct{}, _ error) {
		w.out.rewind()
		w.rows = 0
		return none, attempt()
	})
	switch {
	case err != nil:
		return err
	case w.rows == 0:
		return w.out.write([]byte(w.form.start))
	case w.out.seen < w.out.written:
		return errMisread
	}
	return nil
}

func (r *reading) shaky() bool {
	return slices.ContainsFunc(r.parts, func(p part) bool {
		return slices.ContainsFunc(p.notations, func(n notation) bool { return n.shaky })
	})
}

// A rowVisit is a [table.Visit] that can also spell all the input's cells of its rows, until it returns.
type rowVisit func(batch *table.Batch, spellInputs func(*echo)) (commit func() error, err error)

func (w *rowWriter) scan(ctx context.Context, request table.Request, visit rowVisit) error {
	return w.files.scan(ctx, request, func(ctx context.Context, p *part, wanted []int) error {
		if p.text == nil {
			return w.scanParquet(ctx, p, wanted, request, visit)
		}
		lines := newTextEcho(p, w.schema, w.form)
		return p.text.scan(ctx, p.notations, wanted, request, func(batch *table.Batch, b *block) (func() error, error) {
			return visit(batch, func(out *echo) { lines.spell(out, b) })
		})
	})
}

// scanParquet reads all of a part's columns to copy them, and takes the request's from those.
func (w *rowWriter) scanParquet(ctx context.Context, p *part, wanted []int, request table.Request, visit rowVisit) error {
	all := make([]int, len(p.fields))
	for i := range all {
		all[i] = i
	}
	return p.scanParquet(ctx, all, table.Request{Fields: p.fields}, w.files.settings, func(stored *table.Batch) (_ func() error, err error) {
		batch := &table.Batch{Rows: stored.Rows, Columns: make([]table.Column, len(wanted)), Where: stored.Where}
		for i, field := range request.Fields {
			if batch.Columns[i], err = stored.Columns[wanted[i]].As(field.Kind); err != nil {
				return nil, named(p.name, err)
			}
		}
		return visit(batch, func(out *echo) {
			out.text, out.rows = out.text[:0], out.rows[:0]
			for row := range batch.Rows {
				dst := out.text
				for i, own := range p.columns {
					dst = w.form.appendCell(append(dst, w.form.before[i]...), &stored.Columns[own], row)
				}
				out.add(dst)
			}
		})
	})
}

// emit writes the next rows, as the form has spelled them.
func (w *rowWriter) emit(text []byte, rows int) error {
	if w.rows == 0 {
		text = slices.Concat([]byte(w.form.start), text[len(w.form.between):])
	}
	w.rows += int64(rows)
	return w.out.write(text)
}

// A replay writes a stream that may start again. It skips what it has written
// already, and checks that this is the same the second time.
type replay struct {
	w             io.Writer
	written, seen int64
	writtenSum    uint32
	seenSum       uint32
}

var errMisread = errors.New("a late row shows that rows already written were misread; discard them, and run again with --decimal or --dates")

func (r *replay) rewind() { r.seen, r.seenSum = 0, 0 }

func (r *replay) write(text []byte) error {
	repeated := min(r.written-r.seen, int64(len(text)))
	r.seen, r.seenSum = r.seen+repeated, crc32.Update(r.seenSum, crc32.IEEETable, text[:repeated])
	if r.seen == r.written && r.seenSum != r.writtenSum {
		return errMisread
	}
	if text = text[repeated:]; len(text) == 0 {
		return nil
	}
	r.written, r.writtenSum = r.written+int64(len(text)), crc32.Update(r.writtenSum, crc32.IEEETable, text)
	r.seen, r.seenSum = r.written, r.writtenSum
	_, err := r.w.Write(text)
	return err
}
