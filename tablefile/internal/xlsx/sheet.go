package xlsx

import (
	"context"
	"fmt"
	"strconv"
)

// A record is a row with values, as CSV up to the last of them.
type record struct {
	row     int // from 1
	columns int
	filled  int
	text    []byte
}

// A sheetReader holds the row and the cell that are being read.
type sheetReader struct {
	book   *workbook
	record record
	cell   cell
	spelt  []byte
}

// readRows visits the rows that have values. A record's text is reused after its visit.
func (b *workbook) readRows(ctx context.Context, part string, visit func(record) error) error {
	s := sheetReader{book: b}
	return b.read(ctx, part, maxSheetBytes, func(x *scanner) (err error) {
		if !x.is("sheetData") {
			return nil
		}
		for depth := x.depth(); err == nil && x.child(depth); {
			if !x.is("row") {
				continue
			}
			if err = s.readRow(x); err == nil && s.record.filled > 0 {
				err = visit(s.record)
			}
		}
		return err
	})
}

func (s *sheetReader) readRow(x *scanner) error {
	row := s.record.row + 1
	if stated := x.attribute("r"); stated != "" {
		row = wholeNumber([]byte(stated))
	}
	if row <= s.record.row || row > maxRows {
		return damaged("the row after row %d is out of order or range", s.record.row)
	}
	s.record, s.cell.column = record{row: row, text: s.record.text[:0]}, 0
	for depth := x.depth(); x.child(depth); {
		if !x.is("c") {
			continue
		}
		previous := s.cell.column
		if s.cell.read(x); s.cell.column <= previous || s.cell.column > maxColumns {
			return damaged("a cell in row %d is out of order or range", row)
		}
		if err := s.addCell(); err != nil {
			return fmt.Errorf("cell %s: %w", cellName(row, s.cell.column), err)
		}
	}
	return nil
}

func (s *sheetReader) addCell() (err error) {
	if s.spelt, err = s.book.appendCell(s.spelt[:0], &s.cell); err != nil || len(s.spelt) == 0 {
		return err
	}
	r := &s.record
	for range s.cell.column - max(r.columns, 1) {
		r.text = append(r.text, ',')
	}
	r.text, r.columns, r.filled = append(r.text, s.spelt...), s.cell.column, r.filled+1
	if len(r.text) > maxRowBytes {
		return tooLarge("its row", maxRowBytes)
	}
	return nil
}

// wholeNumber reads up to nine digits, and returns −1 for anything else.
func wholeNumber(digits []byte) (n int) {
	if len(digits) == 0 || len(digits) > 9 {
		return -1
	}
	for _, c := range digits {
		if c < '0' || c > '9' {
			return -1
		}
		n = 10*n + int(c-'0')
	}
	return n
}

// columnOf reads the letters of a name like AB12: A is 1.
func columnOf(name []byte) (column int) {
	for _, c := range name {
		if c &^= 'a' - 'A'; c < 'A' || c > 'Z' || column > maxColumns {
			break
		}
		column = 26*column + int(c-'A') + 1
	}
	return column
}

func cellName(row, column int) string {
	name := strconv.Itoa(row)
	for ; column > 0; column = (column - 1) / 26 {
		name = string(rune('A'+(column-1)%26)) + name
	}
	return name
}
