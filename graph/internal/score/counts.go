package score

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/occam/occam/internal/simd"
)

// mostBitsets is the most levels of a column that has a bitset for each.
const mostBitsets = 32

// A counter counts the combinations of levels in distinct rows.
//
// A small table is counted by intersecting bitsets. In those a row has a bit
// for each binary digit of its weight, in a block that counts as that digit.
type counter struct {
	coded
	weights []int64
	total   uint64
	shifts  []uint64     // of each block
	all     []uint64     // the bits that stand for a row
	bitsets [][][]uint64 // by column and level
	packed  [][]uint64   // each column's codes, four to a word
}

func newCounter(rows Rows) *counter {
	rows = rows.Distinct()
	c := &counter{coded: coded{rows.Levels, rows.Codes, len(rows.Weights)}, weights: rows.Weights}
	factors, _ := columnsOf(rows.Levels)
	c.makeBitsets(factors)
	c.packed = make([][]uint64, len(c.levels))
	for _, column := range factors {
		words := make([]uint64, (c.rows+3)/4)
		for row, code := range c.codes[column] {
			words[row/4] |= uint64(code) << (row % 4 * 16)
		}
		c.packed[column] = words
	}
	c.weights = slices.Grow(c.weights, 3)
	clear(c.weights[c.rows : c.rows+3])
	return c
}

func (c *counter) makeBitsets(factors []int) {
	const blockBits = 64 * simd.BlockWords
	var rowsOf [64][]int32 // by digit
	for row, weight := range c.weights {
		c.total += uint64(weight)
		for rest := uint64(weight); rest != 0; rest &= rest - 1 {
			digit := bits.TrailingZeros64(rest)
			rowsOf[digit] = append(rowsOf[digit], int32(row))
		}
	}
	var words [][]int32 // the rows of each
	for digit, rows := range rowsOf {
		for block := range slices.Chunk(rows, blockBits) {
			c.shifts = append(c.shifts, uint64(digit))
			for start := 0; start < blockBits; start += 64 {
				words = append(words, block[min(start, len(block)):min(start+64, len(block))])
				c.all = append(c.all, 1<<len(words[len(words)-1])-1)
			}
		}
	}
	c.bitsets = make([][][]uint64, len(c.levels))
	for _, column := range factors {
		if c.levels[column] > mostBitsets {
			continue
		}
		sets, codes := slices.Collect(slices.Chunk(make([]uint64, c.levels[column]*len(words)), len(words))), c.codes[column]
		for word, rows := range words {
			var ofLevel [mostBitsets]uint64
			for bit, row := range rows {
				ofLevel[codes[row]%mostBitsets] |= 1 << (bit % 64)
			}
			for level, set := range sets {
				set[word] = ofLevel[level]
			}
		}
		c.bitsets[column] = sets
	}
}

// tally sets that of the scratch to the counts of a set's cells, by whichever way is quicker.
func (c *counter) tally(s *scratch, set []int) {
	s.tally.reset()
	const wordsPerCall, wordsPerRow = 40, 4 // the cost of a call, and that of a row, in words of a bitset
	switch cells := combinations(c.levels, set); {
	case cells*float64(len(c.all)+wordsPerCall) <= float64(wordsPerRow*c.rows)*(1+float64(len(set))/6) &&
		!slices.ContainsFunc(set, func(column int) bool { return c.bitsets[column] == nil }):
		c.split(&s.tally, c.all, c.total, set, sized(&s.bitsets, len(set)*len(c.all)))
	case cells <= float64(min(1<<16, 8*c.rows)):
		s.tally.addAll(c.table(sized(&s.cells, int(cells)), set))
	default:
		s.grouping.set(c.coded, set)
		s.tally.addAll(s.grouping.total(&s.totals, c.weights))
	}
}

// table counts into cells that 16 bits can number, so one multiplication serves four rows.
func (c *counter) table(cells []int64, set []int) []int64 {
	clear(cells)
	var room [256]uint64
	for start := 0; 4*start < c.rows; start += len(room) {
		places := room[:min(len(room), (c.rows+3)/4-start)]
		clear(places)
		for _, column := range set {
			levels, codes := uint64(c.levels[column]), c.packed[column][start:][:len(places)]
			for i, four := range places {
				places[i] = four*levels + codes[i]
			}
		}
		for i, four := range places {
			weights := (*[4]int64)(c.weights[4*(start+i) : 4*(start+i+1)]) // padded with zeros
			cells[uint16(four)] += weights[0]
			cells[uint16(four>>16)] += weights[1]
			cells[uint16(four>>32)] += weights[2]
			cells[four>>48] += weights[3]
		}
	}
	return cells
}

// split tallies the cells into which more columns divide some rows of this weight.
func (c *counter) split(t *tally, rows []uint64, weight uint64, columns []int, room []uint64) {
	if len(columns) == 0 || weight == 1 {
		t.add(weight)
		return
	}
	sets := c.bitsets[columns[0]]
	if len(columns) == 1 {
		for i := 1; i < len(sets) && weight > 0; i++ {
			count := simd.CountBoth(rows, sets[i], c.shifts)
			t.add(count)
			weight -= count
		}
		t.add(weight)
		return
	}
	for i := 0; weight > 0; i++ {
		if count := simd.Intersect(room, rows, sets[i], c.shifts); count > 0 {
			c.split(t, room[:len(rows)], count, columns[1:], room[len(rows):])
			weight -= count
		}
	}
}

// Counts returns the cells of a family of levels that have any rows, in order,
// and how many each has. The child runs fastest, and then the last parent.
func (t *Table) Counts(child int, parents []int) (cells []int, counts []int64) {
	var g grouping
	columns, ofCell := append(slices.Clone(parents), child), map[int]int64{}
	g.set(t.counts.coded, columns)
	for group, count := range g.total(new([]int64), t.counts.weights) {
		ofCell[t.counts.cell(columns, g.first[group])] = count
	}
	cells = slices.Sorted(maps.Keys(ofCell))
	for _, cell := range cells {
		counts = append(counts, ofCell[cell])
	}
	return cells, counts
}
