package score

import (
	"context"
	"math"
	"math/bits"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
)

// Subsets holds the terms of all sets of a few columns, each at the mask of its columns.
type Subsets struct {
	table        *Table
	most         int // columns in a set
	factors      uint32
	combinations []float64
	// ofLevels has the terms of families, and ofParents those of the parents of a child with so many levels.
	ofLevels, ofNumbers []float64
	ofParents           map[int][]float64
	uneven              []float64 // nil unless the table is robust
	thin                []bool    // too much so to be the parents of levels
}

// SubsetsWork estimates, in steps of a few nanoseconds, the work of [Table.Subsets].
func (t *Table) SubsetsWork(mostParents int) (work float64) {
	factors, numbers := columnsOf(t.levels)
	if t.counts == nil {
		return 0
	}
	m, typical := float64(len(numbers)), math.Pow(combinations(t.levels, factors), 1/float64(max(len(factors), 1)))
	for size, sets := 0, 1.0; size <= min(mostParents+1, len(factors)); size++ {
		cells := math.Pow(typical, float64(size))
		work += 2 * sets * min(float64(t.counts.rows), cells*typical)
		if m > 0 && size <= mostParents && cells <= MaxGroups {
			rows, ofNumbers := float64(t.numbers.rows), 0.0
			for l, ways := 1, m; l <= min(len(numbers), mostParents+1-size); l++ {
				ofNumbers, ways = ofNumbers+ways, ways*(m-float64(l))/float64(l+1)
			}
			work += sets * (rows*(m+2)/2 + min(rows, cells)*(8*ofNumbers+4*m*m))
		}
		sets *= float64(len(factors)-size) / float64(size+1)
	}
	return work
}

// Subsets computes the terms of every family with at most so many parents.
func (t *Table) Subsets(ctx context.Context, mostParents int) (*Subsets, error) {
	size := 1 << len(t.levels)
	s := &Subsets{table: t, most: mostParents + 1, combinations: make([]float64, size), ofParents: map[int][]float64{}}
	s.combinations[0] = 1
	for column, levels := range t.levels {
		simd.Scale(s.combinations[1<<column:2<<column], s.combinations, float64(max(levels, 1)))
		if levels > 0 {
			s.factors |= 1 << column
		}
	}
	if s.factors != 0 {
		if err := s.countLevels(ctx); err != nil {
			return nil, err
		}
	}
	if int(s.factors) == size-1 {
		return s, nil
	}
	if s.ofNumbers = make([]float64, size); t.discounts != nil {
		s.uneven = make([]float64, size)
	}
	return s, s.eachOfFactors(ctx, s.eliminateNumbers)
}

// Family is [Table.Family] for a mask of parents.
func (s *Subsets) Family(child int, parents uint32) float64 {
	levels, count := s.table.levels[child], bits.OnesCount32(parents)
	switch {
	case count >= s.most || !Fits(levels, count, s.combinations[parents]) || levels > 0 && (parents&^s.factors != 0 || s.thin[parents]):
		return math.Inf(-1)
	case levels == 0 && s.uneven != nil:
		family := parents | 1<<child
		return s.ofNumbers[family] - s.ofNumbers[parents] - s.table.discounts[child]*(s.uneven[family]-s.uneven[parents])
	case levels == 0:
		return s.ofNumbers[parents|1<<child] - s.ofNumbers[parents]
	case s.table.jeffreys:
		return s.ofLevels[parents|1<<child] - s.ofParents[levels][parents]
	}
	return s.ofLevels[parents|1<<child] - s.ofLevels[parents]
}

// eachOfFactors visits the sets of columns of levels that are small enough.
func (s *Subsets) eachOfFactors(ctx context.Context, visit func(room *scratch, mask uint32, columns []int)) error {
	masks := []uint32{0}
	for mask := s.factors; mask != 0; mask = (mask - 1) & s.factors {
		if bits.OnesCount32(mask) <= s.most {
			masks = append(masks, mask)
		}
	}
	rooms := make([]scratch, parallel.Threads(ctx))
	return parallel.For(ctx, len(masks), func(worker, i int) {
		var columns []int
		for rest := masks[i]; rest != 0; rest &= rest - 1 {
			columns = append(columns, bits.TrailingZeros32(rest))
		}
		visit(&rooms[worker], masks[i], columns)
		occam.ReportProgress(ctx, "scoring families", float64(i)/float64(len(masks)))
	})
}

// eliminateNumbers sets the terms of all sets with these columns of levels.
// Each determinant is that of a smaller set times one pivot.
func (s *Subsets) eliminateNumbers(room *scratch, mask uint32, factors []int) {
	g, m := s.table.numbers, len(s.table.numbers.numbers)
	most := min(s.most-len(factors), m)
	if most == 0 || s.combinations[mask] > MaxGroups {
		return
	}
	all := g.whole
	if mask != 0 {
		all = g.spreadsOf(room, factors, g.numbers)
	}
	complements, share := sized(&room.square, most*m*m), 1/float64(len(all.groups))
	var visit func(set uint32, l int, logDet float64)
	var extend func(r []float64, below, l int, mask uint32, logDet float64)
	extend = func(r []float64, below, l int, mask uint32, logDet float64) {
		for k := range below {
			pivot, set := r[k*m:][:k+1], mask|1<<g.numbers[k]
			withPivot := logDet + math.Log(pivot[k])
			if visit(set, l, withPivot); k == 0 || l == most {
				continue
			}
			rest := complements[l*m*m:]
			for i := range k {
				ratio := pivot[i] / pivot[k]
				for j, p := range pivot[:i+1] {
					rest[i*m+j] = r[i*m+j] - ratio*p
				}
			}
			extend(rest, k, l+1, set, withPivot)
		}
	}
	robust := s.uneven != nil && mask != 0
	for _, group := range all.groups {
		visit = func(set uint32, l int, logDet float64) {
			if s.ofNumbers[set] += share*all.constants[l] + all.power(group, l)*logDet; robust {
				s.uneven[set] += group.fit(l, logDet)
			}
		}
		extend(group.r.Data, m, 1, mask, 0)
	}
	if robust {
		pooled := all.pooled()
		visit = func(set uint32, l int, logDet float64) { s.uneven[set] -= pooled.fit(l, logDet) }
		extend(pooled.r.Data, m, 1, mask, 0)
	}
}

func (s *Subsets) record(mask uint32, t *tally) {
	if s.thin[mask] = t.occupied() > s.table.mostOccupied; !s.table.jeffreys {
		s.ofLevels[mask] = t.logRising(1 / s.combinations[mask])
		return
	}
	s.ofLevels[mask] = t.logRising(0.5)
	for levels, terms := range s.ofParents {
		terms[mask] = t.logRising(float64(levels) / 2)
	}
}

// A cell is a combination of levels, packed in bits, and its count.
type cell struct{ key, count uint64 }

// countLevels sets the terms of all sets of levels. Each table is a margin of one with another column.
func (s *Subsets) countLevels(ctx context.Context) error {
	c, width := s.table.counts, 0
	s.ofLevels, s.thin = make([]float64, len(s.combinations)), make([]bool, len(s.combinations))
	factors, _ := columnsOf(c.levels)
	cells, fields := make([]cell, c.rows), make([]uint64, len(factors))
	for i, column := range factors {
		levels := c.levels[column]
		if s.table.jeffreys && s.ofParents[levels] == nil {
			s.ofParents[levels] = make([]float64, len(s.combinations))
		}
		for row, code := range c.codes[column] {
			cells[row] = cell{cells[row].key | uint64(code)<<width, uint64(c.weights[row])}
		}
		fields[i] = (1<<bits.Len(uint(levels-1)) - 1) << width
		width += bits.Len(uint(levels - 1))
	}
	if width > 64 {
		return s.eachOfFactors(ctx, func(room *scratch, mask uint32, columns []int) {
			c.tally(room, columns)
			s.record(mask, &room.tally)
		})
	}
	// Each task has its own choice among the first columns.
	first := min(len(factors)/3, 6)
	walkers := make([]margins, parallel.Threads(ctx))
	return parallel.For(ctx, 1<<first, func(worker, choice int) {
		w := &walkers[worker]
		w.Subsets, w.columns, w.fields = s, factors, fields
		var mask uint32
		var dropped uint64
		for i := range first {
			if choice>>i&1 == 1 {
				mask |= 1 << factors[i]
			} else {
				dropped |= fields[i]
			}
		}
		if bits.OnesCount32(mask) <= s.most {
			w.walk(ctx, w.margin(cells, dropped, first), mask, first)
		}
		occam.ReportProgress(ctx, "scoring families", float64(choice)/float64(int(1)<<first))
	})
}

// margins walks from a table down to its margins.
type margins struct {
	*Subsets
	columns []int
	fields  []uint64
	tables  [33][]cell // by depth
	slots   []int32
	tally   tally
}

// walk takes a table of the columns in mask and of all from next on, and keeps or drops each of the latter.
func (w *margins) walk(ctx context.Context, cells []cell, mask uint32, next int) {
	switch {
	case next == len(w.columns):
		w.tally.reset()
		for _, c := range cells {
			w.tally.add(c.count)
		}
		w.record(mask, &w.tally)
	case bits.OnesCount32(mask) == w.most:
		var rest uint64
		for _, field := range w.fields[next:] {
			rest |= field
		}
		w.walk(ctx, w.margin(cells, rest, len(w.columns)), mask, len(w.columns))
	case ctx.Err() == nil:
		w.walk(ctx, cells, mask|1<<w.columns[next], next+1)
		w.walk(ctx, w.margin(cells, w.fields[next], next+1), mask, next+1)
	}
}

// margin sums a table over the columns with these bits.
func (w *margins) margin(cells []cell, dropped uint64, depth int) []cell {
	size, multiplier, shift := hashing(2 * len(cells))
	slots, sums, n := sized(&w.slots, int(size)), sized(&w.tables[depth], len(cells)), int32(0)
	clear(slots)
	for _, c := range cells {
		key := c.key &^ dropped
		for slot := key * multiplier >> (shift % 64); ; slot = (slot + 1) & (size - 1) {
			if at := slots[slot]; at == 0 {
				sums[n] = cell{key, c.count}
				n++
				slots[slot] = n
				break
			} else if sums[at-1].key == key {
				sums[at-1].count += c.count
				break
			}
		}
	}
	return sums[:n]
}
