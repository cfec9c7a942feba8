package regress

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// A tableau is the correlation matrix swept on a changing set of active
// columns. It holds only the active rows, the diagonal and the response's row,
// which say at once what any one change would gain; making it costs O(k·d).
type tableau struct {
	*problem
	active             []int
	rows               [][]float64 // by column; nil unless it is active
	diagonal, response []float64
	spare              [][]float64
	small              []float64
	// work counts roughly the nanoseconds spent, the same on every machine.
	work float64
}

func newTableau(p *problem) *tableau {
	t := &tableau{problem: p, rows: make([][]float64, p.y+1), diagonal: make([]float64, p.y+1), response: make([]float64, p.y+1)}
	t.empty()
	return t
}

// empty makes no column active, and so discards the rounding of all changes so far.
func (t *tableau) empty() {
	for _, j := range t.active {
		t.spare, t.rows[j] = append(t.spare, t.rows[j]), nil
	}
	t.active = t.active[:0]
	for j := range t.diagonal {
		t.diagonal[j] = 1
	}
	t.row(t.response, t.y)
}

func (t *tableau) rss() float64 { return t.response[t.y] }

// add makes column j active, with a penalty on the diagonal. It refuses, and
// returns false, if the pivot is at or below tolerance.
func (t *tableau) add(j int, penalty, tolerance float64) bool {
	if len(t.spare) == 0 {
		t.spare = append(t.spare, make([]float64, t.y+1))
	}
	row, weights := t.spare[len(t.spare)-1], t.small[:0]
	t.row(row, j)
	for _, a := range t.active {
		weights = append(weights, row[a])
	}
	for i, a := range t.active {
		simd.AddScaled(row, row, t.rows[a], -weights[i])
	}
	for _, a := range t.active {
		row[a] = t.rows[a][j]
	}
	if t.small, t.diagonal[j] = weights, row[j]; !(row[j]+penalty > tolerance) {
		return false
	}
	pivot := row[j] + penalty
	t.pivot(j, row, pivot, 1)
	simd.Scale(row, row, 1/pivot)
	row[j] = -1 / pivot
	t.spare, t.rows[j], t.active = t.spare[:len(t.spare)-1], row, append(t.active, j)
	return true
}

// drop undoes add.
func (t *tableau) drop(j int, penalty float64) {
	row := t.rows[j]
	i := slices.Index(t.active, j)
	t.spare, t.rows[j], t.active = append(t.spare, row), nil, slices.Delete(t.active, i, i+1)
	t.pivot(j, row, row[j], -1)
	t.diagonal[j] -= penalty
}

// repenalise adds to the penalty of an active column, by Sherman and Morrison's formula.
func (t *tableau) repenalise(j int, more float64) {
	row := t.rows[j]
	pivot := row[j] - 1/more
	t.pivot(j, row, pivot, -1/more)
	simd.Scale(row, row, -1/(more*pivot))
	t.diagonal[j] = row[j]
}

// pivot takes row/pivot out of all rows but j's own, and leaves in their column j its multiple times
// scale. So it sweeps forwards if that is 1, and backwards if it is −1.
func (t *tableau) pivot(j int, row []float64, pivot, scale float64) {
	eliminate := func(other []float64) {
		factor := other[j] / pivot
		simd.AddScaled(other, other, row, -factor)
		other[j] = scale * factor
	}
	for _, a := range t.active {
		if a != j {
			eliminate(t.rows[a])
		}
	}
	eliminate(t.response)
	t.small = bulk.Resized(t.small, len(row))
	simd.Scale(t.small, row, 1/pivot)
	simd.MulSub(t.diagonal, t.diagonal, t.small, row)
	t.diagonal[j] = -1 / pivot
	t.work += float64(len(t.active)+4+t.root.Rows) * (8 + float64(len(row))/4)
}

// element returns an element off the diagonal.
func (t *tableau) element(i, j int) float64 {
	if t.rows[i] != nil {
		return t.rows[i][j]
	}
	if t.rows[j] != nil {
		return t.rows[j][i]
	}
	value := t.at(i, j)
	for _, a := range t.active {
		value -= t.at(i, a) * t.rows[a][j]
	}
	t.work += float64(2 * len(t.active))
	return value
}

// rssAfter returns the rss if each of these columns, active ones first, changed
// sides, or +Inf if the result would be rank-deficient.
func (t *tableau) rssAfter(columns []int) float64 {
	if j := columns[0]; len(columns) == 1 {
		if t.rows[j] == nil && !(t.diagonal[j] > linalg.Aliased) {
			return math.Inf(1)
		}
		return t.rss() - t.response[j]*t.response[j]/t.diagonal[j]
	}
	// An upper triangle, each row followed by its element of the response.
	k, rss := len(columns), t.rss()
	t.small = bulk.Resized(t.small, k*(k+1))
	m := linalg.Matrix{Rows: k, Columns: k + 1, Data: t.small}
	for a, i := range columns {
		row := m.Row(a)
		row[a], row[k] = t.diagonal[i], t.response[i]
		for b := a + 1; b < k; b++ {
			row[b] = t.element(i, columns[b])
		}
	}
	for a, i := range columns {
		pivotRow := m.Row(a)
		if t.rows[i] == nil && !(pivotRow[a] > linalg.Aliased) {
			return math.Inf(1)
		}
		for b := a + 1; b < k; b++ {
			simd.AddScaled(m.Row(b)[b:], m.Row(b)[b:], pivotRow[b:], -pivotRow[b]/pivotRow[a])
		}
		rss -= pivotRow[k] * pivotRow[k] / pivotRow[a]
	}
	t.work += float64(k*k) * (4 + float64(k)/32)
	return rss
}
