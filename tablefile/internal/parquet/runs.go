package parquet

import (
	"encoding/binary"
	"math/bits"
	"sort"
)

// runs gives random access to small integers in the RLE/bit-packing hybrid,
// the encoding of definition levels, dictionary indices and booleans.
type runs struct {
	data  []byte
	width int // bits in a value
	list  []run
}

// A run is one value repeated, or up to longestPacked that are bit-packed.
type run struct {
	start, end int32 // which values
	offset     int32 // where in the data they are packed, or −1
	value      int32 // what is repeated
}

const longestPacked = 512

// indexRuns finds the runs of the first n values.
func indexRuns(data []byte, width, n int) (runs, error) {
	r := runs{data: data, width: width}
	for at, found := 0, 0; found < n; {
		header, size := binary.Uvarint(data[at:])
		if size <= 0 || header >= 1<<32 || width > 32 {
			return r, errShortPage
		}
		at += size
		count, packed := int(header>>1), header&1 == 1
		if size = (width + 7) / 8; packed {
			count = min(8*count, n-found)
			size = (count*width + 7) / 8
		}
		if size > len(data)-at {
			return r, errShortPage
		}
		if count = min(count, n-found); packed {
			r.addPacked(found, count, at)
		} else if count > 0 {
			r.list = append(r.list, run{int32(found), int32(found + count), -1, int32(bitsAt(data, 8*at, width))})
		}
		at, found = at+size, found+count
	}
	return r, nil
}

func (r *runs) addPacked(start, count, offset int) {
	for i := 0; i < count; i += longestPacked {
		r.list = append(r.list, run{int32(start + i), int32(start + min(i+longestPacked, count)), int32(offset + i/8*r.width), 0})
	}
}

// bitsAt reads up to 57 bits, lowest first. It relies on the [slack] after data.
func bitsAt(data []byte, bit, width int) uint64 {
	return binary.LittleEndian.Uint64(data[bit>>3:bit>>3+8]) >> (bit & 7) & (1<<(width&63) - 1)
}

// find returns which run holds value i.
func (r *runs) find(i int) int {
	return sort.Search(len(r.list), func(k int) bool { return int(r.list[k].end) > i })
}

// read fills dst with the values that start at from.
func (r *runs) read(dst []int32, from int) {
	for k := r.find(from); len(dst) > 0; k++ {
		run := r.list[k]
		part := dst[:min(len(dst), int(run.end)-from)]
		if run.offset >= 0 {
			unpack(part, r.data[run.offset:], (from-int(run.start))*r.width, r.width)
		} else {
			for i := range part {
				part[i] = run.value
			}
		}
		dst, from = dst[len(part):], from+len(part)
	}
}

func unpack(dst []int32, data []byte, bit, width int) {
	for i := range dst {
		dst[i] = int32(bitsAt(data, bit, width))
		bit += width
	}
}

// count returns how many of a run's first n values equal value, which is not 0.
func (r *runs) count(run run, n int, value int32) (count int) {
	switch {
	case run.offset < 0 && run.value == value:
		return n
	case run.offset < 0:
		return 0
	case r.width == 1:
		for i := 0; i < n; i += 56 {
			count += bits.OnesCount64(bitsAt(r.data[run.offset:], i, min(56, n-i)))
		}
		return count
	}
	for i := range n {
		if int32(bitsAt(r.data[run.offset:], i*r.width, r.width)) == value {
			count++
		}
	}
	return count
}

// A presence says which of a page's rows have a value, since nulls are not stored.
type presence struct {
	levels runs
	depth  int32   // the level of a row that has one
	before []int32 // how many precede each run
	total  int
}

func newPresence(data []byte, depth int32, rows int) (presence, error) {
	levels, err := indexRuns(data, bits.Len32(uint32(depth)), rows)
	p := presence{levels: levels, depth: depth, before: make([]int32, len(levels.list))}
	for k, run := range levels.list {
		p.before[k] = int32(p.total)
		p.total += levels.count(run, int(run.end-run.start), depth)
	}
	return p, err
}

// rank returns how many values precede a row.
func (p *presence) rank(row int) int {
	k := p.levels.find(row)
	if k == len(p.before) {
		return p.total
	}
	run := p.levels.list[k]
	return int(p.before[k]) + p.levels.count(run, row-int(run.start), p.depth)
}

// spread moves the first n cells to the rows whose level is depth, and marks the others missing.
func spread[T any](cells []T, n int, levels []int32, depth int32, missing T) {
	for row := len(cells) - 1; row >= n; row-- {
		if levels[row] == depth {
			n--
			cells[row] = cells[n]
		} else {
			cells[row] = missing
		}
	}
}
