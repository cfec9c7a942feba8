package tablefile

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/table"
)

// A textFile is separated text, or a workbook's sheet written as such. It does not change once open.
type textFile struct {
	input
	settings
	*layout
	sheet    bool
	firstRow int64 // where it starts in the stream
	rowSize  int   // the mean in the head, in bytes
	whole    bool  // whether the head is all of the file
}

// leastRows is how many rows a block has at least, however wide they are, within the limit on its size.
const leastRows = 16

// cachedRows is how many a block has at most if they are short, so that what is noted of each stays in the cache.
const cachedRows = 1 << 13

// open finds the table in the head of the file, and returns the evidence of the rows there.
func (t *textFile) open() (columns []evidence, err error) {
	err = t.stream(t.encoding, func(s *stream) error {
		sample, err := t.readHead(s)
		if err != nil {
			return err
		}
		// An open quote can swallow the rows that the header is known by, so it is reported first.
		if sample.err != nil {
			return sample.err
		}
		if len(sample.filled) == 0 {
			return fmt.Errorf("%s is empty: it has %w", t.name, table.ErrNoRows)
		}
		if t.layout, err = newLayout(sample); err != nil {
			return err
		}
		if err := t.align(sample.block, t.Totals); err != nil {
			return err
		}
		if rows := sample.records; len(rows) > 0 {
			t.firstRow, t.rowSize = sample.offset+int64(rows[0].start), int(rows[len(rows)-1].end-rows[0].start)/len(rows)+1
		} else if t.whole {
			return fmt.Errorf("%s has a header but %w", t.name, table.ErrNoRows)
		}
		columns = t.gather(sample.block)
		return nil
	})
	return columns, t.locate(err)
}

// readHead reads a block, or more if that has too few records, and splits it.
func (t *textFile) readHead(s *stream) (_ sample, err error) {
	var text []byte
	b := new(block)
	for size := t.blockSize; ; size = min(2*size, maxRowSize+longGap) {
		if text, t.whole, err = s.fill(text, size); err != nil {
			return sample{}, err
		}
		if err := t.checkHead(text); err != nil {
			return sample{}, err
		}
		h := head{text: text, missing: &t.missing, whole: t.whole}
		separator := cmp.Or(t.settings.separator, h.declaredSeparator())
		if separator == 0 {
			separator = h.detectSeparator(b)
		}
		found, largest := h.sample(b, separator), size >= maxRowSize+longGap
		if largest && len(found.filled) == 0 && len(bytes.TrimSpace(text)) > 0 {
			return sample{}, overlong(h.text, h.offset, separator)
		}
		if t.whole || largest || found.err != nil || len(found.filled) > leastRows {
			return found, nil
		}
	}
}

func (t *textFile) checkHead(text []byte) error {
	if line, _, _ := bytes.Cut(text, []byte("\n")); bytes.IndexByte(line[:min(len(line), 64)], 0) >= 0 {
		return faultAt(0, "there are zero bytes where the header should be; if this is text, name its encoding, as in --encoding utf-16le")
	}
	if !t.whole {
		text = text[:lastLineEnd(text)]
	}
	return t.checkText(text, 0)
}

// checkText refuses invalid text: bytes that are not UTF-8, or a decoder's stand-in for such.
func (t *textFile) checkText(text []byte, offset int64) error {
	if t.encoding != nil {
		if at := bytes.Index(text, []byte(string(utf8.RuneError))); at >= 0 {
			return faultAt(offset+int64(at), "the text is not valid in --encoding %s; name the encoding that it was saved in", t.Encoding)
		}
	}
	if utf8.Valid(text) {
		return nil
	}
	at := 0
	for r, size := rune(0), 0; r != utf8.RuneError || size > 1; r, size = utf8.DecodeRune(text[at:]) {
		at += size
	}
	return faultAt(offset+int64(at), "the text is not UTF-8; name its encoding, as in --encoding windows-1252")
}

// A blockWork is what one worker does with each aligned block that has rows.
type blockWork func(*block) (commit func() error, err error)

// eachBlock reads the rows in parallel. It makes each worker's work when that takes its first block.
func (t *textFile) eachBlock(ctx context.Context, minRows int, newWork func() blockWork) error {
	if t.whole && t.size < int64(t.blockSize) {
		ctx = parallel.WithThreads(ctx, 1)
	}
	size := max(min(t.blockSize, max(cachedRows*t.rowSize, t.blockSize/8)), int(min(int64(min(max(minRows, leastRows), maxRowSize))*int64(t.rowSize), maxRowSize)))
	workers := make([]struct {
		block
		work blockWork
	}, parallel.Threads(ctx))
	return t.locate(t.stream(t.encoding, func(s *stream) error {
		if _, err := io.CopyN(io.Discard, s, t.start); err != nil {
			return named(t.name, err)
		}
		c := cutter{stream: s, separator: t.layout.separator, size: size, offset: t.start}
		return parallel.Ordered(ctx, func(worker int) (parallel.Work, error) {
			if c.ended {
				return nil, nil
			}
			w := &workers[worker]
			if err := c.next(&w.block); err != nil {
				return nil, err
			}
			if w.work == nil {
				w.work = newWork()
			}
			occam.ReportProgress(ctx, "reading", s.share())
			return func() (func() error, error) {
				if err := t.parse(&w.block); err != nil || len(w.records) == 0 {
					return nil, err
				}
				return w.work(&w.block)
			}, nil
		})
	}))
}

func (t *textFile) parse(b *block) error {
	if err := t.checkText(b.text, b.offset); err != nil {
		return err
	}
	if err := b.split(t.layout.separator); err != nil {
		return err
	}
	return t.align(b, t.Totals)
}

// survey returns the evidence of all rows.
func (t *textFile) survey(ctx context.Context) ([]evidence, error) {
	columns := make([]evidence, len(t.names))
	return columns, t.eachBlock(ctx, 0, func() blockWork {
		return func(b *block) (func() error, error) {
			more := t.gather(b)
			return func() error {
				for i := range columns {
					columns[i].merge(&more[i])
				}
				return nil
			}, nil
		}
	})
}

// scan reads the wanted columns as the request's fields.
func (t *textFile) scan(ctx context.Context, notations []notation, wanted []int, request table.Request, visit func(*table.Batch, *block) (func() error, error)) error {
	return t.eachBlock(ctx, request.MinRows, func() blockWork {
		c := &converter{file: t, notations: notations, wanted: wanted}
		c.batch.Columns = make([]table.Column, len(wanted))
		for i, field := range request.Fields {
			c.batch.Columns[i].Field = field
		}
		return func(b *block) (func() error, error) {
			if f := c.convert(b); f != nil {
				return nil, f
			}
			c.batch.Where = func(row int) string { return t.where(b.offset + int64(b.records[row].start)) }
			return visit(&c.batch, b)
		}
	})
}
