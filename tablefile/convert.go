package tablefile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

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

// A dictionary numbers the labels in one strip.
type dictionary struct {
	// slots is a hash table with linear probing. Each holds half of a label's hash and, below that, its code plus 1.
	slots []uint64
	// Long labels are cut from shared strings, since prose would cost an allocation for each cell.
	shared strings.Builder
	// recent spares most cells the trimming and the map. The zero entry is right: an empty cell is missing.
	recent [256]struct {
		cell        simd.Span
		codePlusOne int32
	}
}

func (d *dictionary) encode(column *table.Column, s strip, missing *missing) {
	d.slots = bulk.Resized(d.slots, 4<<bits.Len(uint(len(column.Labels)))) // for as many labels as last time
	clear(d.slots)
	clear(d.recent[:])
	column.Codes, column.Labels = bulk.Resized(column.Codes, len(s.records)), column.Labels[:0]
	for row := range column.Codes {
		cell := s.cells[row*s.stride]
		raw := s.text[cell.Start:cell.End]
		entry := &d.recent[glance(raw)]
		if !bytes.Equal(raw, s.text[entry.cell.Start:entry.cell.End]) {
			entry.cell, entry.codePlusOne = cell, 0
			if content := s.content(cell); !missing.has(content) {
				entry.codePlusOne = d.code(column, content) + 1
			}
		}
		column.Codes[row] = entry.codePlusOne - 1
	}
}

var labelSeed = maphash.MakeSeed()

// code returns a label's code. Accents are composed, so that é is one level however it is encoded.
func (d *dictionary) code(column *table.Column, content []byte) int32 {
	if 2*len(column.Labels) >= len(d.slots) {
		d.grow()
	}
	hash := maphash.Bytes(labelSeed, content) >> 32
	at, mask := int(hash), len(d.slots)-1
	for ; d.slots[at&mask] != 0; at++ {
		if slot := d.slots[at&mask]; slot>>32 == hash && column.Labels[uint32(slot)-1] == string(content) {
			return int32(slot) - 1
		}
	}
	if !isASCII(content) && norm.NFC.QuickSpan(content) < len(content) { // the first test is far quicker
		if composed := norm.NFC.Bytes(content); !bytes.Equal(composed, content) {
			return d.code(column, composed)
		}
	}
	column.Labels = append(column.Labels, d.keep(content))
	d.slots[at&mask] = hash<<32 | uint64(len(column.Labels))
	return int32(len(column.Labels) - 1)
}

func (d *dictionary) grow() {
	old := d.slots
	d.slots = make([]uint64, 4*len(old))
	for _, slot := range old {
		at, mask := int(slot>>32), len(d.slots)-1
		for slot != 0 && d.slots[at&mask] != 0 {
			at++
		}
		d.slots[at&mask] |= slot
	}
}

// keep copies a label. One that a caller holds on to pins no more than 32 times its length.
func (d *dictionary) keep(content []byte) string {
	const shortest, room = 128, 4096
	if len(content) < shortest || len(content) > room/4 {
		return string(content)
	}
	if d.shared.Cap()-d.shared.Len() < len(content) {
		d.shared.Reset()
		d.shared.Grow(room)
	}
	d.shared.Write(content)
	return d.shared.String()[d.shared.Len()-len(content):]
}

func isASCII(text []byte) bool {
	var union uint64
	if n := len(text); n >= 32 {
		for at := 0; at < n; at += 32 {
			b, word := (*[32]byte)(text[min(at, n-32):]), binary.LittleEndian
			union |= word.Uint64(b[:]) | word.Uint64(b[8:]) | word.Uint64(b[16:]) | word.Uint64(b[24:])
		}
	} else {
		for _, c := range text {
			union |= uint64(c)
		}
	}
	return union&0x8080808080808080 == 0
}

// glance hashes a cell by its length and four of its bytes.
func glance(cell []byte) uint8 {
	n := len(cell)
	if n == 0 {
		return 0
	}
	key := uint32(cell[0]) | uint32(cell[n/2])<<8 | uint32(cell[max(n-2, 0)])<<16 | uint32(cell[n-1])<<24
	return uint8((key + uint32(n)<<5) * 0x9e3779b1 >> 24)
}
