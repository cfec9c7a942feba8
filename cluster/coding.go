package cluster

import "slices"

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
