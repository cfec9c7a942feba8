package tablefile

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/occam/occam/internal/spell"
	"github.com/occam/occam/table"
)

// PredictCSV streams each row as comma-separated text: the input's columns,
// then the predictor's. An input column named like an output gets the suffix
// _input. The gaps count the rows that the predictor could not answer.
func (f *Files) PredictCSV(ctx context.Context, w io.Writer, p table.Predictor, level float64) (table.Gaps, error) {
	run := &prediction{predictor: p, level: level, form: csvForm(outputNames(f.Schema(), p.Outputs()))}
	err := run.write(ctx, f, w)
	return run.gaps, err
}

// PredictJSON is [Files.PredictCSV] as one JSON document, whose rows are in tables.rows.
func (f *Files) PredictJSON(ctx context.Context, w io.Writer, p table.Predictor, level float64) (table.Gaps, error) {
	run := &prediction{predictor: p, level: level, form: jsonForm(outputNames(f.Schema(), p.Outputs()))}
	if err := run.write(ctx, f, w); err != nil {
		return nil, err
	}
	var skipped int64
	for _, gap := range run.gaps {
		skipped += gap.Rows
	}
	end := fmt.Appendf(nil, "\n]},\"summary\":{\"rows\":%d,\"rows_skipped\":%d},\"warnings\":[", run.rows-skipped, skipped)
	for i, warning := range run.gaps.Warnings() {
		if i > 0 {
			end = append(end, ',')
		}
		end = fmt.Appendf(end, `{"code":%s,"message":%s}`, spell.AppendJSON(nil, warning.Code), spell.AppendJSON(nil, warning.Message))
	}
	_, err := w.Write(append(end, "]}\n"...))
	return run.gaps, err
}

// outputNames names the input's columns and then the predictor's, all differently.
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

// A prediction is one run of a predictor over the files.
type prediction struct {
	predictor table.Predictor
	level     float64
	form      *form
	schema    table.Schema // as it was at the start, so that a second attempt writes the same
	buffers   sync.Pool    // of *[]byte

	out  replay
	rows int64
	gaps table.Gaps
}

func (run *prediction) write(ctx context.Context, f *Files, w io.Writer) error {
	run.schema, run.out.w = f.Schema(), w
	request, err := table.RequestFor(run.predictor, run.schema)
	if err != nil {
		return err
	}
	// What is written cannot be taken back, so a guess that later rows may well refute is settled first.
	if f.reading.Load().shaky() {
		if err := f.survey(ctx); err != nil {
			return err
		}
	}
	_, err = table.UntilSettled(func() (none struct{}, _ error) {
		run.out.rewind()
		run.rows, run.gaps = 0, nil
		return none, f.scan(ctx, request, func(ctx context.Context, p *part, wanted []int) error {
			if p.text == nil {
				return run.answerParquet(ctx, f.settings, p, wanted, request)
			}
			echo := newTextEcho(p, run.schema, run.form)
			return p.text.scan(ctx, p.notations, wanted, request, func(batch *table.Batch, b *block) (func() error, error) {
				return run.answer(batch, func(dst []byte, row int) []byte { return echo.appendRow(dst, b, row) })
			})
		})
	})
	switch {
	case err != nil:
		return err
	case run.rows == 0:
		return run.out.write([]byte(run.form.start))
	case run.out.seen < run.out.written:
		return errMisread
	}
	return nil
}

func (r *reading) shaky() bool {
	return slices.ContainsFunc(r.parts, func(p part) bool {
		return slices.ContainsFunc(p.notations, func(n notation) bool { return n.shaky })
	})
}

// answerParquet reads all of a part's columns to copy them, and takes the predictor's inputs from those.
func (run *prediction) answerParquet(ctx context.Context, s *settings, p *part, wanted []int, request table.Request) error {
	all := make([]int, len(p.fields))
	for i := range all {
		all[i] = i
	}
	return p.scanParquet(ctx, all, table.Request{Fields: p.fields}, s, func(stored *table.Batch) (_ func() error, err error) {
		batch := &table.Batch{Rows: stored.Rows, Columns: make([]table.Column, len(wanted)), Where: stored.Where}
		for i, field := range request.Fields {
			if batch.Columns[i], err = stored.Columns[wanted[i]].As(field.Kind); err != nil {
				return nil, named(p.name, err)
			}
		}
		return run.answer(batch, func(dst []byte, row int) []byte {
			for i, own := range p.columns {
				dst = run.form.appendCell(append(dst, run.form.before[i]...), &stored.Columns[own], row)
			}
			return dst
		})
	})
}

// answer predicts and spells a batch's rows, and returns the commit that writes them.
func (run *prediction) answer(batch *table.Batch, appendInputs func(dst []byte, row int) []byte) (commit func() error, err error) {
	outputs, gaps, err := run.predictor.PredictBatch(batch, run.level)
	if err != nil {
		return nil, err
	}
	buffer, ok := run.buffers.Get().(*[]byte)
	if !ok {
		buffer = new([]byte)
	}
	text, form := (*buffer)[:0], run.form
	for row := range batch.Rows {
		text = appendInputs(append(text, form.between...), row)
		for i := range outputs {
			text = form.appendCell(append(text, form.before[len(run.schema)+i]...), &outputs[i], row)
		}
		text = append(text, form.after...)
	}
	*buffer = text
	return func() error {
		defer run.buffers.Put(buffer)
		if run.rows == 0 {
			text = slices.Concat([]byte(form.start), text[len(form.between):])
		}
		run.rows += int64(batch.Rows)
		run.gaps.Add(gaps...)
		return run.out.write(text)
	}, nil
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
