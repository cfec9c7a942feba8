package cluster

import (
	"math"

	"github.com/occam/occam/internal/simd"
)

// blockRows is how many rows go through the E and M steps together, while they are in the cache.
const blockRows = 256

// data are rows laid out for the kernels.
type data struct {
	*rows
	n, d   int
	order  []int32 // the rows, as the blocks hold them
	blocks []block
	coding
}

// A block is a run of rows.
type block struct {
	order []int32
	x     simd.Panel // with 0 in the gaps
	gaps  []pattern
	gappy []int      // the columns with a gap
	codes [][]uint16 // for each bundle
}

// A pattern is a run of a block's rows that lack the same numbers.
type pattern struct {
	from, to int
	missing  []int
}

// pack lays out the given rows, with those that lack the same numbers next to each other.
func (r *rows) pack(order []int32) *data { return r.packIn(newCoding(r.widths, len(order)), order) }

func (r *rows) packIn(c coding, order []int32) *data {
	x := &data{rows: r, n: len(order), d: len(r.numbers), coding: c}
	var patterns []pattern
	x.order, patterns = r.groupByGaps(order)
	x.blocks = make([]block, (x.n+blockRows-1)/blockRows)
	for i := range x.blocks {
		b, from := &x.blocks[i], i*blockRows
		b.order = x.order[from:min(from+blockRows, x.n)]
		b.x.Resize(x.d, len(b.order))
		for j, column := range r.numbers {
			cells, gappy := b.x.Column(j), false
			for i, row := range b.order {
				if cells[i] = column[row]; math.IsNaN(cells[i]) {
					cells[i], gappy = 0, true
				}
			}
			if gappy {
				b.gappy = append(b.gappy, j)
			}
		}
		for len(patterns) > 0 && patterns[0].from < from+blockRows {
			p := patterns[0]
			b.gaps = append(b.gaps, pattern{max(0, p.from-from), min(blockRows, p.to-from), p.missing})
			if p.to > from+blockRows {
				break
			}
			patterns = patterns[1:]
		}
		b.codes = x.encode(r.levels, b.order)
	}
	return x
}

// effort is about how many cells an E step amounts to. A pattern of gaps costs as much as several rows.
func (x *data) effort() int {
	const rowsPerPattern = 10
	rows := x.n
	for i := range x.blocks {
		rows += rowsPerPattern * len(x.blocks[i].gaps)
	}
	return rows * (x.d + x.allLevels)
}

// groupByGaps puts the complete rows first, and returns the runs of the others.
func (r *rows) groupByGaps(order []int32) (grouped []int32, patterns []pattern) {
	var gappy []int
	for j, column := range r.numbers {
		if math.IsNaN(simd.Sum(column)) {
			gappy = append(gappy, j)
		}
	}
	if len(gappy) == 0 {
		return order, nil
	}
	members, index, key := [][]int32{}, map[string]int{}, make([]byte, len(gappy))
	for _, row := range order {
		var missing []int
		for i, j := range gappy {
			if key[i] = 0; math.IsNaN(r.numbers[j][row]) {
				key[i], missing = 1, append(missing, j)
			}
		}
		if missing == nil {
			grouped = append(grouped, row)
			continue
		}
		i, known := index[string(key)]
		if !known {
			i, index[string(key)] = len(patterns), len(patterns)
			patterns, members = append(patterns, pattern{missing: missing}), append(members, nil)
		}
		members[i] = append(members[i], row)
	}
	for i := range patterns {
		patterns[i].from, patterns[i].to = len(grouped), len(grouped)+len(members[i])
		grouped = append(grouped, members[i]...)
	}
	return grouped, patterns
}
