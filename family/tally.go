package family

import (
	"cmp"
	"math"
	"slices"
)

// A tally stands in for a sample in sums of a smooth function over its values,
// for the likelihoods that have no sufficient statistics. It is exact until the
// distinct values are many, and then condenses them. Weights may be negative.
type tally struct {
	X      []float64 `json:"values"`
	Weight []float64 `json:"weights"`
	// tidied is the length after the last tidying.
	tidied int
}

const (
	exactValues = 4096
	cellNodes   = 8
)

func (t *tally) add(x, weight float64) {
	t.X, t.Weight = append(t.X, x), append(t.Weight, weight)
}

// addAll counts values from low to high.
func (t *tally) addAll(x []float64, low, high float64, whole bool) {
	switch {
	case whole && high-low < float64(min(8*len(x), 1<<16)):
		counts := make([]int32, int(high-low)+1)
		for _, v := range x {
			counts[int(v-low)]++
		}
		for i, count := range counts {
			if count > 0 {
				t.add(low+float64(i), float64(count))
			}
		}
	case len(x) > exactValues/4:
		t.merge(condense(x, nil, high, fineCells))
	default:
		for _, v := range x {
			t.add(v, 1)
		}
	}
	t.bound()
}

func (t *tally) merge(other tally) {
	t.X, t.Weight = append(t.X, other.X...), append(t.Weight, other.Weight...)
	t.bound()
}

// bound keeps the size from growing with the sample.
func (t *tally) bound() {
	if len(t.X) <= 2*max(exactValues, t.tidied) {
		return
	}
	if *t = t.distinct(); len(t.X) > exactValues {
		*t = t.condensed(fineCells)
	}
	t.tidied = len(t.X)
}

// distinct returns the tally in order, with each value once.
func (t tally) distinct() (out tally) {
	points := make([][2]float64, len(t.X))
	for i, x := range t.X {
		points[i] = [2]float64{x, t.Weight[i]}
	}
	slices.SortFunc(points, func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) })
	for i, p := range points {
		if i > 0 && p[0] == points[i-1][0] {
			out.Weight[len(out.X)-1] += p[1]
		} else {
			out.add(p[0], p[1])
		}
	}
	return out
}

func (t tally) condensed(g grid) tally {
	if len(t.X) == 0 {
		return t
	}
	return condense(t.X, t.Weight, slices.Max(t.X), g).distinct()
}

// sum returns Σ weight·f(x).
func (t tally) sum(f func(x float64) float64) (sum float64) {
	for i, x := range t.X {
		sum += t.Weight[i] * f(x)
	}
	return sum
}

// A grid cuts each doubling of the distance from 0, or from the greatest value
// if that is nearer, into 2^bits cells. Whole numbers below exact are cells of their own.
type grid struct {
	bits  uint
	exact float64
}

// Values are kept on the fine grid, and the coarse one serves a costly function.
var (
	fineCells   = grid{3, exactValues}
	coarseCells = grid{2, 0}
)

func (g grid) size() int { return 3<<(11+g.bits) + 2*int(g.exact) }

func (g grid) cell(x, top float64) int {
	size := math.Abs(x)
	if size < g.exact && x == math.Trunc(x) {
		return 3<<(11+g.bits) + int(x+g.exact)
	}
	key, below := math.Float64bits(x)>>(52-g.bits), math.Float64bits(math.Abs(top-x))>>(52-g.bits)|2<<(11+g.bits)
	if top-x < size {
		key = below
	}
	return int(key)
}

type cell struct {
	low, high, scale float64
	points           int
	moments          [cellNodes]float64
}

// condense replaces the values in each cell by eight Chebyshev nodes, weighted
// so that every polynomial of degree 7 keeps its sum. The error in any other sum
// is that of interpolating its function within a cell. A cell is at most an
// eighth as wide as its distance from 0 and from the top, so for ln x, ln Γ(x+r)
// and (x/top)ᵏ that is near 1e-10 whatever r and k are. Nil weights are all 1.
func condense(x, weights []float64, top float64, g grid) (out tally) {
	var cells []cell
	slots, home := make([]int32, g.size()), make([]int32, len(x))
	for i, v := range x {
		slot := &slots[g.cell(v, top)]
		if *slot == 0 {
			cells = append(cells, cell{low: v, high: v})
			*slot = int32(len(cells))
		}
		c := &cells[*slot-1]
		if home[i], c.points = *slot-1, c.points+1; v < c.low {
			c.low = v
		} else if v > c.high {
			c.high = v
		}
	}
	for i := range cells {
		if c := &cells[i]; c.high-c.low > 1e-307 {
			c.scale = 2 / (c.high - c.low)
		}
	}
	for i, v := range x {
		weight := 1.0
		if weights != nil {
			weight = weights[i]
		}
		if c := &cells[home[i]]; c.points <= cellNodes {
			out.add(v, weight)
		} else {
			c.add((v-c.low)*c.scale-1, weight)
		}
	}
	for _, c := range cells {
		if c.points > cellNodes {
			c.emit(&out)
		}
	}
	return out
}

// add accumulates the Chebyshev polynomials at t, between −1 and 1.
func (c *cell) add(t, weight float64) {
	before, now := weight, weight*t
	for k := 0; k < cellNodes; k += 2 {
		c.moments[k] += before
		c.moments[k+1] += now
		before = 2*t*now - before
		now = 2*t*before - now
	}
}

func (c cell) emit(out *tally) {
	if c.scale == 0 {
		out.add(c.low, c.moments[0])
		return
	}
	for j := range cellNodes {
		var node cell
		t := math.Cos(math.Pi * (float64(j) + 0.5) / cellNodes)
		node.add(t, 2)
		weight := -c.moments[0]
		for k, moment := range c.moments {
			weight += moment * node.moments[k]
		}
		out.add(c.low+(t+1)/c.scale, weight/cellNodes)
	}
}
