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
	return m.sweep(from, to, tolerance, nil)
}

// SweepAll sweeps the first k pivots, and returns the log determinant of their block if that is positive definite.
func (m Matrix) SweepAll(k int) (logDet float64, ok bool) {
	pivots := make([]float64, k)
	ok = m.sweep(0, k, 0, pivots) == nil
	simd.Log(pivots, pivots)
	logDet = simd.Sum(pivots)
	return logDet, ok && !math.IsInf(logDet, 0)
}

// Inverse returns A⁻¹ from a matrix swept on its first k pivots. It takes over the memory of their rows.
func (m Matrix) Inverse(k int) Matrix {
	inverse := Matrix{k, k, m.Data[:k*k]}
	for i := range k {
		copy(inverse.Row(i), m.Row(i))
	}
	simd.Scale(inverse.Data, inverse.Data, -1)
	return inverse
}

// InverseRoot returns the lower triangular L with LᵀL = m⁻¹, and the log
// determinant of m, if that is positive definite. It overwrites m.
func (m Matrix) InverseRoot() (root Matrix, logDet float64, ok bool) {
	// Row k is the residual of column k on those before it, over its length.
	root = New(m.Rows, m.Rows)
	for k := range m.Rows {
		pivot := m.At(k, k)
		simd.Scale(root.Row(k)[:k], m.Row(k), -1/math.Sqrt(pivot))
		if root.Row(k)[k] = 1 / math.Sqrt(pivot); !m.pivot(k, k, m.Rows, 0) {
			return root, 0, false
		}
		logDet += math.Log(pivot)
	}
	return root, logDet, !math.IsInf(logDet, 0)
}

// sweep is Sweep, and records the pivots unless that is nil.
func (m Matrix) sweep(from, to int, tolerance float64, pivots []float64) (aliased []int) {
	step := func(k, first, last int) {
		if pivots != nil {
			pivots[k] = m.At(k, k)
		}
		if !m.pivot(k, first, last, tolerance) {
			aliased = append(aliased, k)
		}
	}
	// Past the second-level cache, the rows outside a panel take all its pivots in one product.
	const large, panel, fewPivots = 200, 96, 8
	if m.Rows < large || to-from < fewPivots {
		for k := from; k < to; k++ {
			step(k, 0, m.Rows)
		}
		return aliased
	}
	// Column k of factors is pivot k's row over the root of the pivot, so the rest loses factors·factorsᵀ.
	factors, loss := New(m.Rows, panel), make([]float64, PackedSize(m.Rows))
	for first := from; first < to; first += panel {
		last := min(first+panel, to)
		clear(factors.Data)
		for k := first; k < last; k++ {
			if pivot := m.At(k, k); pivot > tolerance {
				scale := 1 / math.Sqrt(pivot)
				for i, v := range m.Row(k) {
					factors.Row(i)[k-first] = v * scale
				}
			}
			step(k, first, last)
		}
		clear(loss)
		simd.AddGram(loss, m.Rows, last-first, func(piece []float64, i, start int) { copy(piece, factors.Row(i)[start:]) })
		m.updateOutside(first, last, loss)
	}
	return aliased
}

// pivot sweeps k in the rows from ≤ i < to, which include it, unless it is at or below tolerance.
func (m Matrix) pivot(k, from, to int, tolerance float64) bool {
	pivotRow := m.Row(k)
	if !(pivotRow[k] > tolerance) {
		return false
	}
	inverse := 1 / pivotRow[k]
	for i := from; i < to; i++ {
		if row := m.Row(i); i != k {
			factor := row[k] * inverse
			simd.AddScaled(row, row, pivotRow, -factor)
			row[k] = factor
		}
	}
	simd.Scale(pivotRow, pivotRow, inverse)
	pivotRow[k] = -inverse
	return true
}

// updateOutside subtracts a packed triangle outside the rows and columns of a
// panel, and makes the matrix symmetric again, given the panel's rows.
func (m Matrix) updateOutside(first, last int, loss []float64) {
	for i := range m.Rows {
		if row := m.Row(i); i < first || i >= last {
			simd.Sub(row[:i+1], row, loss[PackedSize(i):])
		}
	}
	const tile = 32
	for top := 0; top < m.Rows; top += tile {
		for j := range min(top+tile, m.Rows) {
			row := m.Row(j)
			for i := max(top, j+1); i < min(top+tile, m.Rows); i++ {
				if below := &m.Data[i*m.Columns+j]; first <= j && j < last {
					*below = row[i]
				} else {
					row[i] = *below
				}
			}
		}
	}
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
