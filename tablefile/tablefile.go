// Package tablefile reads tables from files as people save them, and writes
// predictions for their rows.
//
// A file is separated text (plain, gzip or zstd), Parquet or an xlsx workbook.
// The format, the separator, the header and the spelling of numbers and dates
// are detected; where a file leaves one of them in doubt, the error names the
// field of [Options] that settles it. Text is parsed in blocks, in parallel, in
// memory that does not grow with the rows.
package tablefile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
)

// Files is one table, whose rows are those of its files in order. It is a
// [table.Source], and many goroutines may scan it.
type Files struct {
	settings  *settings
	spool     spool
	reading   atomic.Pointer[reading]
	surveying sync.Mutex
}

// A reading is one understanding of the files. The first rests on their heads;
// if a later row refutes it, a survey of all rows gives the second and last.
type reading struct {
	schema table.Schema
	parts  []part
	final  bool
}

// Open is [Options.Open] with the default options.
func Open(ctx context.Context, paths ...string) (*Files, error) { return Options{}.Open(ctx, paths...) }

// Open reads the start of each file, and matches their columns by name. The
// path "-" is standard input. The caller must close the result.
func (o Options) Open(ctx context.Context, paths ...string) (*Files, error) {
	s, err := o.check()
	if err != nil {
		return nil, err
	}
	return s.open(ctx, paths)
}

func (s *settings) open(ctx context.Context, paths []string) (_ *Files, err error) {
	if len(paths) == 0 {
		return nil, occam.BadSetting("name a file to read, or - for standard input")
	}
	f, r := &Files{settings: s}, &reading{parts: make([]part, len(paths)), final: true}
	defer func() {
		if err != nil {
			f.Close()
		}
	}()
	for i, path := range paths {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if r.parts[i], err = openPart(ctx, path, s, &f.spool); err != nil {
			return nil, err
		}
		r.final = r.final && !r.parts[i].partlySeen()
	}
	if r.schema, err = matchColumns(r.parts); err != nil {
		return nil, err
	}
	f.reading.Store(r)
	return f, nil
}

func (p *part) partlySeen() bool { return p.text != nil && !p.text.whole }

// Close frees the temporary copy of standard input, pipes and workbooks.
func (f *Files) Close() error { return f.spool.close() }

// Schema returns the columns, in the order of the first file.
func (f *Files) Schema() table.Schema { return slices.Clone(f.reading.Load().schema) }

// Scan implements [table.Source]. Any column can be read as levels. If a late
// row changes how a column is read, the error wraps [table.ErrRevised]; that
// happens once at most.
func (f *Files) Scan(ctx context.Context, request table.Request, visit table.Visit) error {
	return f.scan(ctx, request, func(ctx context.Context, p *part, wanted []int) error {
		if p.text == nil {
			return p.scanParquet(ctx, wanted, request, f.settings, visit)
		}
		return p.text.scan(ctx, p.notations, wanted, request, func(batch *table.Batch, _ *block) (func() error, error) { return visit(batch) })
	})
}

// scan calls scanPart with each part's own indexes of the requested columns.
func (f *Files) scan(ctx context.Context, request table.Request, scanPart func(ctx context.Context, p *part, wanted []int) error) error {
	r := f.reading.Load()
	columns, err := r.schema.FindAll(table.Schema(request.Fields).Names())
	if err != nil {
		return err
	}
	err = eachPart(ctx, r.parts, func(ctx context.Context, p *part) error { return scanPart(ctx, p, p.own(columns)) })
	if cause, ok := errors.AsType[*fault](err); !ok || !cause.revisable || r.final {
		return err
	}
	if err := f.survey(ctx); err != nil {
		return err
	}
	return fmt.Errorf("%w: %v", table.ErrRevised, err)
}

// survey makes the final reading. Of the kinds it changes only those that rested on little.
func (f *Files) survey(ctx context.Context) error {
	f.surveying.Lock()
	defer f.surveying.Unlock()
	first := f.reading.Load()
	if first.final {
		return nil
	}
	r := &reading{slices.Clone(first.schema), slices.Clone(first.parts), true}
	err := eachPart(ctx, r.parts, func(ctx context.Context, p *part) error {
		if !p.partlySeen() {
			return nil
		}
		columns, err := p.text.survey(ctx)
		p.learn(columns)
		return err
	})
	if err != nil {
		return err
	}
	for i := range r.schema {
		if _, shallow := kindOf(first.parts, i); shallow {
			r.schema[i].Kind, _ = kindOf(r.parts, i)
		}
	}
	f.reading.Store(r)
	return nil
}

// eachPart reads the parts in turn, and scales each one's progress to its share of the bytes.
func eachPart(ctx context.Context, parts []part, read func(context.Context, *part) error) error {
	var done, total float64
	for i := range parts {
		total += float64(parts[i].size)
	}
	for i := range parts {
		before, size := done, float64(parts[i].size)
		scaled := occam.WithProgress(ctx, func(p occam.Progress) { occam.ReportProgress(ctx, p.Stage, (before+p.Done*size)/total) })
		if err := read(scaled, &parts[i]); err != nil {
			return err
		}
		done += size
	}
	return nil
}
