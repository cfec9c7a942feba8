package linalg

import (
	"math"

	"github.com/occam/occam/internal/simd"
)

// Aliased is the share of a column's variance, left over after regressing it
// on others, at or below which it counts as their linear combination. Rounding
// in a Gram matrix is near 1e-16, so such a pivot still has six good digits.
const Aliased = 1e-10

// Sweep applies the sweep operator to the pivots from ≤ k < to of a symmetric
// matrix, in place. With A the block of all pivots swept so far,
//
//	A   B    becomes    −A⁻¹     A⁻¹B
//	Bᵀ  C               BᵀA⁻¹    C − BᵀA⁻¹B
//
// so that for a Gram matrix one pass gives the coefficients of a regression,
// their covariance and the residual sum of squares. A pivot at or below
// tolerance is left unswept, and returned.
func (m Matrix) Sweep(from, to int, tolerance float64) (aliased []int) {
	// Each row takes a whole panel of pivots while it is in the cache.
	const panel = 32
	var inverses [panel]float64
	var few [256]float64
	pivotRows := Matrix{Columns: m.Columns, Data: few[:]}
	if size := min(panel, to-from) * m.Columns; size > len(few) {
		pivotRows.Data = make([]float64, size)
	}
	eliminate := func(row []float64, k, slot int) {
		factor := row[k] * inverses[slot]
		simd.AddScaled(row, row, pivotRows.Row(slot), -factor)
		row[k] = factor
	}
	for first := from; first < to; first += panel {
		last := min(first+panel, to)
		for k := first; k < last; k++ {
			row, slot := m.Row(k), k-first
			if !(row[k] > tolerance) {
				aliased, inverses[slot] = append(aliased, k), math.NaN()
				continue
			}
			inverses[slot] = 1 / row[k]
			copy(pivotRows.Row(slot), row)
			for i := first; i < last; i++ {
				if i != k {
					eliminate(m.Row(i), k, slot)
				}
			}
			simd.Scale(row, row, inverses[slot])
			row[k] = -inverses[slot]
		}
		for i := range m.Rows {
			if first <= i && i < last {
				continue
			}
			for k := first; k < last; k++ {
				if !math.IsNaN(inverses[k-first]) {
					eliminate(m.Row(i), k, k-first)
				}
			}
		}
	}
	return aliased
}

// Triangulate turns m, in place, into the R of m = QR. That keeps mᵀm and
// nothing else about the rows.
func (m Matrix) Triangulate() {
	reflected := make([]float64, m.Columns)
	v := make([]float64, m.Rows)
	for k, j := 0, 0; k < m.Rows-1 && j < m.Columns; j++ {
		// The reflection I − vvᵀ/(norm·v₀) sends column j, from row k on, to −norm·e₀.
		v := v[:m.Rows-k]
		for i := range v {
			v[i] = m.At(k+i, j)
		}
		norm := math.Copysign(math.Sqrt(simd.Dot(v, v)), v[0])
		if norm == 0 {
			continue
		}
		v[0] += norm
		rest := Matrix{len(v), m.Columns, m.Data[k*m.Columns:]}
		clear(reflected)
		rest.AddRows(reflected, v)
		for i := range v {
			row := rest.Row(i)
			simd.AddScaled(row, row, reflected, -v[i]/norm/v[0])
			row[j] = 0
		}
		rest.Row(0)[j] = -norm
		k++
	}
}
