package zellner

import (
	"math"
	"sort"
)

// A Table holds Bayes factors themselves, over a unit, as cubics on short cells
// of rss. So a subset's weight takes no logarithm and no exponential. It is good to 1e-7.
type Table struct {
	// Least is the smallest rss that it takes.
	Least float64
	// A cell is the rss that agree in all but their last shift bits.
	shift, first uint64
	// Each number of slopes has a row of so many cells, the last of which is 0.
	width uint64
	cells [][4]float64
}

// NewTable covers up to so many slopes, from the least rss to where every ln BF is under
// logFloor. It returns nil if that takes more than mostCells, or if a factor would overflow.
func (s *Score) NewTable(slopes int, least, logUnit, logFloor float64, mostCells int) *Table {
	// BF is about rss^(−n/2), so across a cell it changes by at most an eighth.
	t := &Table{shift: uint64(max(0, 52-math.Ceil(math.Log2(4*max(s.n, 16)))))}
	t.first = math.Float64bits(least)>>t.shift + 1
	edge := func(cell int) float64 { return math.Float64frombits((t.first + uint64(cell)) << t.shift) }
	if t.Least = edge(0); t.Least > 1 || s.LogFactor(0, t.Least)-logUnit > 600 {
		return nil
	}
	all := int(math.Float64bits(1)>>t.shift-t.first) + 1
	width := 1 + sort.Search(all, func(cell int) bool { return s.LogFactor(0, edge(cell)) < logFloor })
	if width > mostCells/(slopes+1) {
		return nil
	}
	t.width, t.cells = uint64(width), make([][4]float64, (slopes+1)*width)
	var nodes, shares [4]float64 // of a cell, in units of its last bit and of its whole
	for i := range nodes {
		shares[i] = (1 + math.Cos(math.Pi*(float64(i)+0.5)/4)) / 2
		nodes[i] = math.Ldexp(shares[i], int(t.shift))
	}
	for k := 0; k <= slopes && s.Allows(k); k++ {
		for cell := 0; cell < width-1 && s.LogFactor(k, edge(cell)) >= logFloor; cell++ {
			cubic := &t.cells[k*width+cell]
			for i, share := range shares {
				cubic[i] = math.Exp(s.LogFactor(k, min(1, edge(cell)+share*(edge(cell+1)-edge(cell)))) - logUnit)
			}
			interpolate(cubic[:], nodes[:])
		}
	}
	return t
}

// Factors sets dst to BF over the unit for each rss, with first + more[i] slopes. An rss may be +Inf.
func (t *Table) Factors(dst, rss []float64, first int, more []int32) {
	shift, origin, width := t.shift&63, t.first, t.width
	cells, within := t.cells[uint64(first)*width:], uint64(1)<<shift-1
	more, dst = more[:len(rss)], dst[:len(rss)]
	for i, r := range rss {
		bits := math.Float64bits(r)
		c, x := &cells[uint64(more[i])*width+min(bits>>shift-origin, width-1)], float64(int64(bits&within))
		dst[i] = c[0] + x*(c[1]+x*(c[2]+x*c[3]))
	}
}
