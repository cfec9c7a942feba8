package score

import (
	"math/bits"

	"github.com/occam/occam/internal/index"
)

// coded is the columns of levels of some rows.
type coded struct {
	levels []int
	codes  [][]uint16
	rows   int
}

func (c coded) within(columns []int) coded {
	return coded{index.Pick(c.levels, columns), index.Pick(c.codes, columns), c.rows}
}

// columnsOf returns the columns that have levels, and those that have numbers.
func columnsOf(levels []int) (factors, numbers []int) {
	for column, n := range levels {
		if n > 0 {
			factors = append(factors, column)
		} else {
			numbers = append(numbers, column)
		}
	}
	return factors, numbers
}

// cell returns the place of a row in a table whose last column runs fastest.
func (c coded) cell(columns []int, row int32) (cell int) {
	for _, column := range columns {
		cell = cell*c.levels[column] + int(c.codes[column][row])
	}
	return cell
}

// A grouping numbers the distinct rows of some columns as they first occur.
type grouping struct {
	group []uint64 // of each row
	first []int32  // row of each group
	keys  []uint64 // of each group
	slots []int32  // groups plus one
}

func (g *grouping) set(c coded, columns []int) {
	clear(sized(&g.group, c.rows))
	size := uint64(1)
	for _, column := range columns {
		levels := uint64(c.levels[column])
		if size > 1<<62/levels {
			size = g.renumber(size)
		}
		size *= levels
		codes := c.codes[column][:len(g.group)]
		for row, key := range g.group {
			g.group[row] = key*levels + uint64(codes[row])
		}
	}
	g.renumber(size)
}

// renumber replaces keys below size by groups, and returns how many there are.
func (g *grouping) renumber(size uint64) uint64 {
	g.first, g.keys = g.first[:0], g.keys[:0]
	multiplier, shift := uint64(1), 0 // few keys are their own slots
	if size > uint64(4*len(g.group)) {
		size, multiplier, shift = hashing(len(g.group))
	}
	slots := sized(&g.slots, int(size))
	clear(slots)
	for row, key := range g.group {
		slot := key * multiplier >> shift
		for slots[slot] != 0 && g.keys[slots[slot]-1] != key {
			slot = (slot + 1) & (size - 1)
		}
		if slots[slot] == 0 {
			g.first, g.keys = append(g.first, int32(row)), append(g.keys, key)
			slots[slot] = int32(len(g.first))
		}
		g.group[row] = uint64(slots[slot] - 1)
	}
	return uint64(len(g.first))
}

// hashing sizes a table for so many keys, whose slots are key·multiplier >> shift.
func hashing(keys int) (size, multiplier uint64, shift int) {
	width := bits.Len(uint(2 * keys))
	return 1 << width, 0x9e3779b97f4a7c15, 64 - width
}

// total sets totals to the weight of each group.
func (g *grouping) total(totals *[]int64, weights []int64) []int64 {
	clear(sized(totals, len(g.first)))
	for row, group := range g.group {
		(*totals)[group] += weights[row]
	}
	return *totals
}
