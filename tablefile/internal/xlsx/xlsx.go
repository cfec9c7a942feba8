// Package xlsx turns a worksheet into CSV, so that one reader decides what
// headers, numbers and missing cells are in both formats.
//
// It reads the workbook's XML itself, because excelize's row iterator swallows
// XML errors, hides the cells' types and styles, and rounds General numbers.
package xlsx

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/occam/occam/internal/phrase"
)

// The limits. Sizes are after decompression.
const (
	maxSheetBytes   = 2 << 30 // as XML, and as CSV
	maxStringsBytes = 512 << 20
	maxPartBytes    = 128 << 20 // of any other part
	maxRowBytes     = 16 << 20
	maxCellBytes    = 1 << 20
	maxEmptyCells   = 1 << 27
	maxRows         = 1 << 20 // Excel's
	maxColumns      = 1 << 14 // Excel's
)

// keptBytes is how much CSV is held in memory to spare a second reading of the sheet.
const keptBytes = 32 << 20

// damaged formats the error for bytes that break the format's rules.
func damaged(format string, args ...any) error {
	return fmt.Errorf("the workbook is damaged ("+format+"); copy or save it again", args...)
}

func tooLarge(what string, limit int64) error {
	return fmt.Errorf("%s exceeds the limit of %s MiB; save the data as CSV or Parquet", what, phrase.Whole(limit>>20))
}

// ToCSV writes a sheet of the workbook in r as UTF-8 with commas, and returns
// its name. The empty name stands for the first visible worksheet.
//
// Line N is row N, up to the last row with a value, and all lines have as many
// cells. Text is always quoted, and its line breaks become spaces. Numbers are
// written as stored, not as displayed, and dates in ISO 8601.
func ToCSV(ctx context.Context, w io.Writer, r io.ReaderAt, size int64, sheet string) (sheetName string, err error) {
	book, err := openWorkbook(ctx, r, size)
	if err != nil {
		return "", err
	}
	chosen, err := book.choose(sheet)
	if err != nil {
		return "", err
	}
	if err := book.writeCSV(ctx, w, chosen.part, keptBytes); err != nil {
		return chosen.name, fmt.Errorf("sheet %.80q: %w", chosen.name, err)
	}
	return chosen.name, nil
}

// writeCSV measures the sheet before it writes anything, since the dimensions
// that a sheet declares include cells that have only a style, or are wrong.
func (b *workbook) writeCSV(ctx context.Context, w io.Writer, part string, keep int64) error {
	var size extent
	var kept []record
	err := b.readRows(ctx, part, func(r record) error {
		err := size.add(r)
		if size.bytes <= keep {
			r.text = bytes.Clone(r.text)
			kept = append(kept, r)
		}
		return err
	})
	if err != nil {
		return err
	}
	if size.rows == 0 {
		return errors.New("it is empty; choose another with --sheet")
	}
	out := paddedWriter{w: bufio.NewWriterSize(w, 1<<16), commas: bytes.Repeat([]byte{','}, size.columns-1)}
	if size.bytes > keep {
		err = b.readRows(ctx, part, out.write)
	} else {
		for i := 0; i < len(kept) && err == nil; i++ {
			err = out.write(kept[i])
		}
	}
	if err != nil {
		return err
	}
	return out.w.Flush()
}

// An extent is the size of the records so far.
type extent struct {
	rows, columns int
	widestRow     int
	filled, bytes int64
}

func (e *extent) add(r record) error {
	if r.columns > e.columns {
		e.columns, e.widestRow = r.columns, r.row
	}
	e.rows, e.filled, e.bytes = r.row, e.filled+int64(r.filled), e.bytes+int64(len(r.text))
	switch {
	case int64(e.rows)*int64(e.columns)-e.filled > maxEmptyCells:
		return fmt.Errorf("its values reach out to cell %s and down to row %d, which leaves over %s cells empty; delete those that lie far from the table",
			cellName(e.widestRow, e.columns), e.rows, phrase.Whole(maxEmptyCells))
	case e.bytes > maxSheetBytes:
		return tooLarge("its text", maxSheetBytes)
	}
	return nil
}

// A paddedWriter supplies the empty cells after records, and the empty rows between them.
type paddedWriter struct {
	w      *bufio.Writer
	commas []byte // of an empty row
	rows   int
}

func (p *paddedWriter) write(r record) error {
	if r.columns-1 > len(p.commas) {
		return errors.New("it changed while it was being read")
	}
	for p.rows++; p.rows < r.row; p.rows++ {
		p.w.Write(p.commas)
		p.w.WriteByte('\n')
	}
	p.w.Write(r.text)
	p.w.Write(p.commas[r.columns-1:])
	return p.w.WriteByte('\n') // which reports any earlier failure
}
