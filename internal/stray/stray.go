// Package stray finds the values of a column that are far beyond all the rest, as
// a slip or a code such as −999 is. One of them outweighs all others in a sum of squares.
package stray

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/occam/occam/internal/simd"
)

const (
	// Strays lie beyond a gap that is so many times as wide as the rest span.
	gap = 10
	// Real columns have such gaps, as cities' densities do, but hardly ever one this wide.
	gulf = 1000
	// At each end they are at most one cell in so many, and have at most so many different values.
	rarity, mostValues = 20, 12
)

// Ends are the lowest and the highest values of a column. They do not depend on the order of its cells.
type Ends struct {
	values []float64 // distinct and rising: all, or mostValues+1 from each end
	counts []int
	cells  int
}

// Add takes in more cells, of which NaN is missing.
func (e *Ends) Add(cells []float64) {
	const each = mostValues + 1
	if e.values == nil {
		e.values, e.counts = make([]float64, 0, 2*each+1), make([]int, 0, 2*each+1)
	}
	e.cells += len(cells)
	low, high := math.Inf(1), math.Inf(-1)
	if len(e.values) == 2*each {
		if low, high = e.values[each-1], e.values[each]; low < simd.Min(cells) && simd.Max(cells) < high {
			return
		}
	}
	for _, v := range cells {
		if !(v <= low || v >= high) {
			continue
		}
		at := 0
		for _, kept := range e.values { // which has no branch to mispredict
			if kept < v {
				at++
			}
		}
		if at < len(e.values) && e.values[at] == v {
			e.counts[at]++
			continue
		}
		if e.values, e.counts = slices.Insert(e.values, at, v), slices.Insert(e.counts, at, 1); len(e.values) > 2*each {
			e.values, e.counts = slices.Delete(e.values, each, each+1), slices.Delete(e.counts, each, each+1)
			low, high = e.values[each-1], e.values[each]
		}
	}
}

// Bulk returns the range outside which values are strays, and how many are, given that at most so many are at each end.
func (e *Ends) Bulk(most int) (low, high float64, strays int) { return e.within(gap, most) }

func (e *Ends) within(gap float64, most int) (low, high float64, strays int) {
	most = min(most, e.cells/rarity)
	last := len(e.values) - 1
	inner := func(at, step int) int {
		for held, left := 0, min(mostValues, last); left > 0 && held+e.counts[at] <= most; left-- {
			held, at = held+e.counts[at], at+step
		}
		return at
	}
	v, from, to := e.values, inner(0, 1), inner(last, -1)
	low, high = math.Inf(-1), math.Inf(1)
	for i := to; from < to && i < last && math.IsInf(high, 1); i++ {
		if v[i+1]-v[i] > gap*(v[i]-v[from]) {
			high = v[i]
		}
	}
	for i := from; from < to && i > 0 && math.IsInf(low, -1); i-- {
		if v[i]-v[i-1] > gap*(v[to]-v[i]) {
			low = v[i]
		}
	}
	for i, value := range v {
		if value < low || value > high {
			strays += e.counts[i]
		}
	}
	return low, high, strays
}

// sorted returns how often each stray occurs: the errors, which are written as codes or lie beyond a gulf, and those that may be real.
func (e *Ends) sorted() (errors, doubtful map[float64]int) {
	errors, doubtful = map[float64]int{}, map[float64]int{}
	low, high, _ := e.within(gap, math.MaxInt)
	lowest, highest, _ := e.within(gulf, math.MaxInt)
	for i, v := range e.values {
		switch {
		case low <= v && v <= high:
		case v < lowest || v > highest || isCode(v):
			errors[v] = e.counts[i]
		default:
			doubtful[v] = e.counts[i]
		}
	}
	return errors, doubtful
}

// isCode reports whether a number is all nines, as 99 and −999.9 are.
func isCode(v float64) bool {
	return (v >= 99 || v <= -9) && strings.Trim(strconv.FormatFloat(v, 'f', -1, 64), "-.9") == ""
}
