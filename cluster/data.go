package cluster

import (
	"math"
	"slices"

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

// A coding joins factors with few levels into bundles, so that one look-up for
// a row serves several columns. A bundle's code is a number with a digit for
// each factor, the first the lowest: 0 if it is missing, else 1 + its level.
type coding struct {
	bundles []bundle
	// A list of all levels has allLevels entries, and one of all bundles' codes allCodes.
	allLevels, allCodes int
}

type bundle struct {
	widths []int
	// The bundle's first factor, where its levels and codes start in their lists, and how many codes it has.
	factor, level, code, size int
}

func newCoding(widths []int, rows int) (c coding) {
	limit := min(rows/32, 1024) // beyond it, filling the table takes longer than using it
	for f, width := range widths {
		if f == 0 || c.bundles[len(c.bundles)-1].size*(width+1) > limit {
			c.bundles = append(c.bundles, bundle{factor: f, level: c.allLevels, code: c.allCodes, size: 1})
		}
		b := &c.bundles[len(c.bundles)-1]
		b.widths, b.size = append(b.widths, width), b.size*(width+1)
		c.allLevels, c.allCodes = c.allLevels+width, b.code+b.size
	}
	return c
}

func (c *coding) encode(levels [][]int32, order []int32) (codes [][]uint16) {
	for _, b := range c.bundles {
		code := make([]uint16, len(order))
		for f, width := range slices.Backward(b.widths) {
			for i, row := range order {
				code[i] = code[i]*uint16(width+1) + uint16(levels[b.factor+f][row]+1)
			}
		}
		codes = append(codes, code)
	}
	return codes
}

// tabulate sets the log probability of every code, from those of the levels.
func (c *coding) tabulate(ofCodes, ofLevels []float64) {
	for _, b := range c.bundles {
		table, level, size := ofCodes[b.code:][:b.size], b.level, 1
		table[0] = 0
		for _, width := range b.widths {
			for l, log := range ofLevels[level:][:width] {
				for i, lower := range table[:size] {
					table[(l+1)*size+i] = lower + log
				}
			}
			level, size = level+width, size*(width+1)
		}
	}
}

// unbundle sets the counts of the levels from those of the codes, which it overwrites.
func (c *coding) unbundle(ofLevels, ofCodes []float64) {
	for _, b := range c.bundles {
		table, level := ofCodes[b.code:][:b.size], b.level
		for _, width := range b.widths {
			counts, rest := ofLevels[level:][:width], table[:len(table)/(width+1)]
			clear(counts)
			for i := range rest {
				digits := table[i*(width+1):][:width+1]
				sum := digits[0]
				for l, count := range digits[1:] {
					counts[l], sum = counts[l]+count, sum+count
				}
				rest[i] = sum
			}
			level, table = level+width, rest
		}
	}
}

// eachFactor visits the part of a list of all levels that belongs to each factor.
func (r *rows) eachFactor(visit func(f, from, to int)) {
	from := 0
	for f, width := range r.widths {
		visit(f, from, from+width)
		from += width
	}
}
