package tablefile

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
)

// A layout says where a text file's table is.
type layout struct {
	separator byte
	start     int64 // of the rows, in the stream
	// A row has from width to widest cells, and those past width are empty.
	width, widest int
	names         []string
	places        []int // of each column's cell in a row
	unused        []int // the other places below width, which are empty
}

// newLayout reads the header of a sample with content, and leaves its block with the records under it.
func newLayout(s sample) (*layout, error) {
	at := s.findHeader()
	header, rows := s.filled[at], s.filled[at+1:]
	offset := s.offset + int64(header.start)
	if header.count > maxColumns {
		return nil, faultAt(offset, "there are %s, but the limit is %s", phrase.Count(int(header.count), "column"), phrase.Whole(maxColumns))
	}
	var names []string
	if s.lacksIndexCell(header, rows) {
		names = append(names, "")
	}
	for _, cell := range s.cellsOf(header) {
		names = append(names, string(s.content(cell)))
	}
	if s.countValues(header) == s.countFilled(header) && !countsFromZero(names) && !s.hasIndex(header, rows) {
		return nil, faultAt(offset, "%.80q holds values where the header should be; add a line above it that names the columns", s.text[header.start:header.end])
	}
	l := &layout{separator: s.separator, start: s.offset + int64(header.end), widest: len(names)}
	if len(rows) > 0 {
		l.widest = max(l.widest, s.widthIfPadded(rows[0], len(names)))
	}
	s.records = s.records[slices.Index(s.records, header)+1:]
	l.keepColumns(names, s.block)
	seen := make(map[string]bool, len(l.names))
	for _, name := range l.names {
		if seen[name] {
			return nil, faultAt(offset, "two columns are named %.80q; rename one of them", name)
		}
		seen[name] = true
	}
	return l, nil
}

// lacksIndexCell reports whether the header is one cell short, as R's write.table
// leaves it. Unquoted decimal commas look alike, so with commas the index must be quoted.
func (s sample) lacksIndexCell(header record, rows []record) bool {
	index, endsFilled := map[string]bool{}, false
	for _, r := range rows {
		cells := s.cellsOf(r)
		if r.count != header.count+1 || s.separator == ',' && !s.quoted(cells[0]) {
			return false
		}
		index[string(s.content(cells[0]))] = true
		endsFilled = endsFilled || len(s.content(cells[header.count])) > 0
	}
	return endsFilled && len(index) == len(rows)
}

// hasIndex reports whether the rows start further left than the header, as under ",2020,2021".
func (s sample) hasIndex(header record, rows []record) bool {
	return len(rows) > 0 && s.firstFilled(s.cellsOf(rows[0])) < s.firstFilled(s.cellsOf(header))
}

// widthIfPadded counts a record's cells if those past width are empty, and else returns 0.
func (s sample) widthIfPadded(r record, width int) int {
	if cells := s.cellsOf(r); len(cells) > width && s.firstFilled(cells[width:]) < 0 {
		return len(cells)
	}
	return 0
}

// countsFromZero reports whether the names are 0, 1, 2…, as pandas gives them to an array.
func countsFromZero(names []string) bool {
	if names[0] == "" {
		names = names[1:]
	}
	for i, name := range names {
		if name != strconv.Itoa(i) {
			return false
		}
	}
	return true
}

// keepColumns keeps those that have a name, or content in the block. The first
// may stay unnamed, as a row index; others are named after their place.
func (l *layout) keepColumns(names []string, b *block) {
	for place, name := range names {
		hasContent := func(r record) bool { return place < int(r.count) && len(b.content(b.cellsOf(r)[place])) > 0 }
		if name == "" && !slices.ContainsFunc(b.records, hasContent) {
			continue
		}
		if name == "" && len(l.names) > 0 {
			name = fmt.Sprintf("column %d", place+1)
		}
		for ; l.width < place; l.width++ {
			l.unused = append(l.unused, l.width)
		}
		l.names, l.places, l.width = append(l.names, name), append(l.places, place), place+1
	}
}

// align leaves a block with only the table's rows, so that row i has the cells from i·width on.
func (l *layout) align(b *block, totals string) error {
	if b.last && totals != "keep" {
		if err := dropTotals(b, totals == "drop"); err != nil {
			return err
		}
	}
	rows := b.records[:l.alignedAlready(b)]
	for _, r := range b.records[len(rows):] {
		cells := b.cellsOf(r)
		if !b.startsFilled(cells[0]) && b.firstFilled(cells) < 0 {
			continue
		}
		if len(cells) != l.width || len(l.unused) > 0 {
			if err := l.checkCells(b, r); err != nil {
				return err
			}
		}
		if len(l.names) > 1 && l.repeatsHeader(b, cells) { // with one column that could as well be a level
			continue
		}
		first := uint32(len(rows) * l.width)
		if first != r.first {
			copy(b.cells[first:], cells[:l.width])
		}
		rows = append(rows, record{r.start, r.end, first, uint32(l.width)})
	}
	b.records = rows
	return nil
}

// alignedAlready counts the first records that a glance shows to be rows: they have the header's
// width, and a last cell that starts as neither a blank nor the header's does. Nearly all are so.
func (l *layout) alignedAlready(b *block) int {
	if len(l.unused) > 0 || len(l.names) == 0 || l.names[len(l.names)-1] == "" {
		return 0
	}
	initial := l.names[len(l.names)-1][0]
	for i := range b.records {
		r := &b.records[i]
		if last := b.cells[r.first+r.count-1]; int(r.count) != l.width || int(r.first) != i*l.width || !b.startsFilled(last) || b.text[last.Start] == initial {
			return i
		}
	}
	return len(b.records)
}

// checkCells refuses a record with too few or too many cells, or content where there is no column.
func (l *layout) checkCells(b *block, r record) error {
	cells, offset := b.cellsOf(r), b.offset+int64(r.start)
	if len(cells) < l.width || len(cells) > l.widest {
		remedy := "add the missing ones or delete the line"
		if len(cells) > l.width {
			remedy = "put quotes around a cell that holds the separator"
		}
		return faultAt(offset, "%.80q has %s, but the header has %d; %s, or set --separator", b.text[r.start:r.end], phrase.Count(len(cells), "cell"), l.width, remedy)
	}
	place := l.width + b.firstFilled(cells[l.width:])
	if i := slices.IndexFunc(l.unused, func(place int) bool { return len(b.content(cells[place])) > 0 }); i >= 0 {
		place = l.unused[i]
	} else if place < l.width {
		return nil
	}
	return faultAt(offset, "cell %d holds %.80q, but the header has no name for it; name the column or empty the cell", place+1, b.content(cells[place]))
}

// repeatsHeader reports whether a row is the header of a file that was appended
// to another.
func (l *layout) repeatsHeader(b *block, cells []simd.Span) bool {
	last := len(l.names) - 1
	if cell, name := cells[l.places[last]], l.names[last]; b.startsFilled(cell) && name != "" && b.text[cell.Start] != name[0] {
		return false // one byte settles nearly every row
	}
	for i, v := range slices.Backward(l.names) {
		content := b.content(cells[l.places[i]])
		if i == 0 { // a byte-order mark keeps the quotes after it from being taken off
			content = bytes.Trim(content, "\ufeff\"")
		}
		if string(content) != v {
			return false
		}
	}
	return true
}

// totalsLabel matches how spreadsheets and people label a row of sums.
var totalsLabel = regexp.MustCompile(`(?i)^((grand |sub)?tota(l|ls|le|al)|sum|summe|gesamt|gesamtergebnis|итого|всего|合[计計]|总计|總計|합계)($|:| ?\(| général| general)`)

// dropTotals looks for a row of totals at the end of the last block. Unless told to drop it, it refuses it.
func dropTotals(b *block, drop bool) error {
	for i, r := range slices.Backward(b.records) {
		cells := b.cellsOf(r)
		first := b.firstFilled(cells)
		if first < 0 {
			continue
		}
		switch label := b.content(cells[first]); {
		case !totalsLabel.Match(label):
		case drop:
			b.records = b.records[:i]
		default:
			return faultAt(b.offset+int64(r.start), "the last row is labelled %.80q, so it may add up the others; leave it out with --totals drop, or use it with --totals keep", label)
		}
		break
	}
	return nil
}
