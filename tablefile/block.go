package tablefile

import (
	"bytes"
	"slices"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/simd"
)

// noSeparator splits nothing, as UTF-8 never holds it.
const noSeparator = 0xff

// A block is a run of whole records, and where their cells are. A worker
// reuses one for all its work.
type block struct {
	// text is size bytes of the file, ending in a line break, and after them
	// copies of the cells that had doubled quotes.
	text   []byte
	size   int
	offset int64 // in the stream
	last   bool  // whether the table ends with this block

	stops   []uint32    // where the separators, quotes and line breaks are
	cells   []simd.Span // without their quotes, but with their spaces
	records []record
	// unvetted are the places in a record that have not proved to be bare decimals in every row.
	unvetted []int
}

// A record is text[start:end], and cells[first:first+count].
type record struct{ start, end, first, count uint32 }

func (b *block) load(text []byte, offset int64, last bool) {
	if len(text) == 0 || !isBreak(text[len(text)-1]) {
		text = append(text, '\n')
	}
	b.text, b.size, b.offset, b.last = text, len(text), offset, last
}

// split finds the records and their cells. After an error it keeps the records before it.
func (b *block) split(separator byte) (err error) {
	b.text, b.records = b.text[:b.size], b.records[:0]
	b.stops = simd.Positions(bulk.Resized(b.stops, b.size+simd.PositionsSlack), b.text, [4]byte{separator, '"', '\n', '\r'})
	b.cells = bulk.Resized(b.cells, len(b.stops))
	var first, next int // of the cells
	var rowStart, start uint32
	for stop := 0; stop < len(b.stops); stop++ {
		next, stop, start = simpleCells(b.cells, b.text, b.stops, next, stop, start, separator)
		end := b.stops[stop]
		if b.text[end] == '"' {
			if b.cells[next], stop, err = b.cellWithQuotes(start, stop, separator); err != nil {
				return err
			}
			next, end = next+1, b.stops[stop]
			if start = end + 1; b.text[end] == separator {
				continue
			}
		}
		if len(b.records) == cap(b.records) { // the rest is likely to be as dense
			b.records = slices.Grow(b.records, 64+len(b.records)*(len(b.stops)+len(b.stops)/8-stop)/(stop+1))
		}
		b.records = append(b.records, record{rowStart, end, uint32(first), uint32(next - first)})
		if b.text[end] == '\r' && int(start) < b.size && b.text[start] == '\n' {
			stop, start = stop+1, start+1
		}
		rowStart, first = start, next
	}
	return nil
}

// simpleCells is the inner loop: it sets cells like abc and "abc", from the next on. It returns
// at the line break that ends the last, or at the first quote of any other cell.
func simpleCells(cells []simd.Span, text []byte, stops []uint32, next, stop int, start uint32, separator byte) (int, int, uint32) {
	for ; ; stop++ {
		at := stops[stop]
		cell, c := simd.Span{Start: start, End: at}, text[at]
		if c == '"' {
			closing := stops[stop+1] // there is one, as a line break ends the text
			if at != start || text[closing] != '"' || stops[stop+2] != closing+1 || text[closing+1] == '"' {
				return next, stop, start
			}
			stop += 2
			cell, at, c = simd.Span{Start: at + 1, End: closing}, closing+1, text[closing+1]
		}
		cells[next] = cell
		if next, start = next+1, at+1; c != separator {
			return next, stop, start
		}
	}
}

// cellWithQuotes takes the cell at start, whose first quote is at this stop, and
// returns the stop that ends it. Quotes that do not enclose the cell are part of it.
func (b *block) cellWithQuotes(start uint32, stop int, separator byte) (simd.Span, int, error) {
	text, open := b.text[:b.size], int(b.stops[stop])
	closing := open
	if startsCell(text, open, separator) {
		closing = closingQuote(text, open)
	}
	for closing >= 0 && (int(b.stops[stop]) <= closing || text[b.stops[stop]] == '"') {
		stop++
	}
	switch end := b.stops[stop]; {
	case closing > open && len(bytes.TrimSpace(text[closing+1:end])) == 0:
		return b.unescaped(simd.Span{Start: uint32(open + 1), End: uint32(closing)}), stop, nil
	case closing >= 0 && lastLineEnd(text[open:closing]) == 0:
		return simd.Span{Start: start, End: end}, stop, nil
	}
	return simd.Span{}, 0, faultAt(b.offset+int64(open), "a quote opens here and is not closed; close or remove it")
}

// unescaped returns a cell whose doubled quotes are single.
func (b *block) unescaped(cell simd.Span) simd.Span {
	rest, start := b.text[cell.Start:cell.End], len(b.text)
	for quote := bytes.IndexByte(rest, '"'); quote >= 0; quote = bytes.IndexByte(rest, '"') {
		b.text, rest = append(b.text, rest[:quote+1]...), rest[quote+2:]
	}
	if len(b.text) == start {
		return cell
	}
	b.text = append(b.text, rest...)
	return simd.Span{Start: uint32(start), End: uint32(len(b.text))}
}

// startsCell reports whether only spaces precede a place in its cell, if that is outside quotes.
func startsCell(text []byte, at int, separator byte) bool {
	for _, c := range slices.Backward(text[:at]) {
		if c == separator || c != ' ' && c != '\t' {
			return c == separator || isBreak(c)
		}
	}
	return true
}

// closingQuote returns where the quote that opens at open is closed, or −1.
func closingQuote(text []byte, open int) int {
	for at := open + 1; ; at += 2 {
		skipped := bytes.IndexByte(text[at:], '"')
		if skipped < 0 {
			return -1
		}
		if at += skipped; at+1 == len(text) || text[at+1] != '"' {
			return at
		}
	}
}

func isBreak(c byte) bool { return c == '\n' || c == '\r' }

func (b *block) cellsOf(r record) []simd.Span { return b.cells[r.first : r.first+r.count] }

// content returns a cell without the spaces around it.
func (b *block) content(cell simd.Span) []byte { return bytes.TrimSpace(b.text[cell.Start:cell.End]) }

// startsFilled is a quick test that a cell has content: it starts with visible ASCII.
func (b *block) startsFilled(cell simd.Span) bool {
	return cell.Start < cell.End && b.text[cell.Start]-'!' <= '~'-'!'
}

// firstFilled returns the index of the first cell with content, or −1.
func (b *block) firstFilled(cells []simd.Span) int {
	return slices.IndexFunc(cells, func(cell simd.Span) bool { return len(b.content(cell)) > 0 })
}

// quoted reports whether a cell was in quotes.
func (b *block) quoted(cell simd.Span) bool {
	return int(cell.Start) >= b.size || b.text[cell.End] == '"'
}
