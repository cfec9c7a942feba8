package tablefile

import (
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// A converter turns aligned blocks into batches. Each worker has its own, and reuses its memory.
type converter struct {
	file      *textFile
	notations []notation
	wanted    []int // the file's column for each of the batch's
	batch     table.Batch
	values    []float64
	levels    dictionary
	bare      []bool // for each place in a record: whether all its cells are plain decimals
}

// A strip is one column of an aligned block: row i is cells[i·stride].
type strip struct {
	*block
	cells  []simd.Span
	stride int
	place  int
}

// convert fills the batch from a block that has rows. Its fault is that of the earliest row.
func (c *converter) convert(b *block) (earliest *fault) {
	rows := len(b.records)
	c.batch.Rows, c.values = rows, bulk.Resized(c.values, rows*len(c.wanted))
	c.bare = bulk.Resized(c.bare, c.file.width)
	clear(c.bare)
	for i, source := range c.wanted {
		column, n := &c.batch.Columns[i], &c.notations[source]
		s := strip{b, b.cells[c.file.places[source] : rows*c.file.width], c.file.width, c.file.places[source]}
		if column.Kind == table.Levels {
			if c.levels.encode(column, s, &c.file.missing); n.oneWord && slices.ContainsFunc(column.Labels, isValue) {
				f := faultAt(b.offset, "values follow a run of one word")
				f.column, f.revisable = fmt.Sprintf(", column %.80q", c.file.names[source]), true
				return f
			}
			continue
		}
		read := c.numbers
		if column.Values = c.values[i*rows : (i+1)*rows : (i+1)*rows]; column.Kind == table.Times {
			read = c.times
		}
		if row, reason := read(column.Values, s, n); reason != nil {
			if f := c.fault(s, row, source, reason); earliest == nil || f.offset < earliest.offset {
				earliest = f
			}
		}
	}
	b.unvetted = b.unvetted[:0]
	for place, bare := range c.bare {
		if !bare {
			b.unvetted = append(b.unvetted, place)
		}
	}
	return earliest
}

func (c *converter) fault(s strip, row, source int, reason error) *fault {
	cell, r := s.cells[row*s.stride], s.records[row]
	at := cell.Start
	if int(at) >= s.size {
		at = r.start
	}
	f := faultAt(s.offset+int64(at), "%.80q %v", s.content(cell), reason)
	if s.offset+int64(r.start) == c.file.firstRow && s.stride > 1 && s.countValues(r) == 0 {
		f.problem += "; or, if its row holds units or more names, delete that row"
	}
	f.column, f.revisable = fmt.Sprintf(", column %.80q", c.file.names[source]), c.notations[source].revisable(reason)
	return f
}

// numbers converts plain decimals in bulk, and then the other cells one by one.
func (c *converter) numbers(values []float64, s strip, n *notation) (badRow int, reason error) {
	padded := !c.file.sheet && s.padded()
	if padded {
		s.trim()
	}
	declined := simd.Decimals(values, s.text, s.cells, s.stride, n.mark)
	c.bare[s.place] = declined == 0 && !padded
	for row := 0; declined > 0; row++ {
		if math.IsNaN(values[row]) {
			declined--
			if values[row], reason = c.file.number(s.block, s.cells[row*s.stride], n); reason != nil {
				return row, reason
			}
		}
	}
	c.file.missing.erase(values)
	return 0, nil
}

// number reads any cell of a column of numbers.
func (t *textFile) number(b *block, cell simd.Span, n *notation) (float64, error) {
	content := b.content(cell)
	if t.missing.has(content) {
		return math.NaN(), nil
	}
	if stored := t.storedNumber(b, cell); !math.IsNaN(stored) {
		return stored, nil
	}
	return n.number(content)
}

func (c *converter) times(values []float64, s strip, n *notation) (badRow int, reason error) {
	for row := range values {
		if content := s.content(s.cells[row*s.stride]); c.file.missing.has(content) {
			values[row] = math.NaN()
		} else if values[row], reason = n.time(content); reason != nil {
			return row, reason
		}
	}
	return 0, nil
}

// padded guesses from the first cell whether the cells have spaces around them.
func (s strip) padded() bool {
	first := s.cells[0]
	return len(s.content(first)) < int(first.End-first.Start)
}

// trim takes the spaces off the cells, which lets them be converted in bulk.
func (s strip) trim() {
	for i := 0; i < len(s.cells); i += s.stride {
		cell := &s.cells[i]
		for cell.Start < cell.End && s.text[cell.Start] == ' ' {
			cell.Start++
		}
		for cell.Start < cell.End && s.text[cell.End-1] == ' ' {
			cell.End--
		}
	}
}
