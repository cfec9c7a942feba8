package tablefile

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/table"
)

// A dictionary numbers the labels in one strip.
type dictionary struct {
	// slots is a hash table with linear probing. Each holds half of a label's hash and, below that, its code plus 1.
	slots []uint64
	// Long labels are cut from shared strings, since prose would cost an allocation for each cell.
	shared strings.Builder
	// recent spares most cells the trimming and the map. The zero entry is right: an empty cell is missing.
	recent [256]struct {
		glance
		start       uint32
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
		g := glance{size: cell.End - cell.Start}
		if g.size > 8 {
			g.head, g.tail = binary.LittleEndian.Uint64(s.text[cell.Start:]), binary.LittleEndian.Uint64(s.text[cell.End-8:])
		} else if cell.End >= 8 {
			g.tail = binary.LittleEndian.Uint64(s.text[cell.End-8:]) >> (64 - 8*g.size)
		} else {
			for _, c := range slices.Backward(s.text[cell.Start:cell.End]) {
				g.tail = g.tail<<8 | uint64(c)
			}
		}
		entry := &d.recent[g.hash()]
		if g != entry.glance || g.size > 16 && !bytes.Equal(s.text[cell.Start:cell.End], s.text[entry.start:][:g.size]) {
			entry.glance, entry.start, entry.codePlusOne = g, cell.Start, 0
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

// A glance is the length of a cell and its first and last eight bytes, so all of a cell of up to 16.
type glance struct {
	head, tail uint64
	size       uint32
}

func (g glance) hash() uint8 {
	const golden = 0x9e3779b97f4a7c15
	return uint8((g.head*golden + g.tail + uint64(g.size)) * golden >> 56)
}
