// Package linalg holds the dense linear algebra of symmetric matrices, on the
// vector kernels.
package linalg

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/simd"
)

// A Matrix is dense and stored by rows. Copies share their elements.
type Matrix struct {
	Rows    int       `json:"rows"`
	Columns int       `json:"columns"`
	Data    []float64 `json:"data"`
}

// New returns a matrix of zeros.
func New(rows, columns int) Matrix {
	return Matrix{rows, columns, make([]float64, rows*columns)}
}

// Row returns row i itself, not a copy.
func (m Matrix) Row(i int) []float64 { return m.Data[i*m.Columns : (i+1)*m.Columns] }

// At returns the element in row i and column j.
func (m Matrix) At(i, j int) float64 { return m.Data[i*m.Columns+j] }

// Clone returns a matrix with its own copy of the elements.
func (m Matrix) Clone() Matrix { return Matrix{m.Rows, m.Columns, slices.Clone(m.Data)} }

// Square returns the submatrix of these rows and the same columns.
func (m Matrix) Square(indexes []int) Matrix {
	square := New(len(indexes), len(indexes))
	for a, i := range indexes {
		from, to := m.Row(i), square.Row(a)
		for b, j := range indexes {
			to[b] = from[j]
		}
	}
	return square
}

// AddRows adds Σ weights[i]·(row i) to dst.
func (m Matrix) AddRows(dst, weights []float64) {
	for i, w := range weights {
		if w != 0 {
			simd.AddScaled(dst, dst, m.Row(i), w)
		}
	}
}

// Quadratic returns xᵀ·m·x.
func (m Matrix) Quadratic(x []float64) float64 { return simd.Quadratic(m.Data, x, m.Columns) }

// Extend appends to orthonormal rows the part of v that they do not span, if there is any.
func (m *Matrix) Extend(v []float64) {
	rest := slices.Clone(v)
	for range 2 { // the second round removes what rounding left
		for i := range m.Rows {
			simd.AddScaled(rest, rest, m.Row(i), -simd.Dot(rest, m.Row(i)))
		}
	}
	if square := simd.Dot(rest, rest); square > 1e-20*simd.Dot(v, v) {
		simd.Scale(rest, rest, 1/math.Sqrt(square))
		m.Rows, m.Data = m.Rows+1, append(m.Data, rest...)
	}
}

// Transposed returns mᵀ.
func (m Matrix) Transposed() Matrix {
	t := New(m.Columns, m.Rows)
	t.SetTransposed(m)
	return t
}

// SetTransposed sets m to otherᵀ, with which it must share no memory.
func (m Matrix) SetTransposed(other Matrix) {
	transpose(m.Data, m.Columns, other.Data, other.Columns, other.Rows, other.Columns)
}

// Gram returns m·mᵀ.
func (m Matrix) Gram() Matrix {
	packed := make([]float64, PackedSize(m.Rows))
	simd.AddGram(packed, m.Rows, m.Columns, func(piece []float64, i, start int) { copy(piece, m.Row(i)[start:]) })
	return Unpack(packed, m.Rows)
}

// PackedSize returns the number of elements in a lower triangle of d rows,
// which is also where row d of a larger one starts.
func PackedSize(d int) int { return d * (d + 1) / 2 }

// PackedIndex returns where a packed lower triangle keeps the symmetric element (i, j).
func PackedIndex(i, j int) int { return PackedSize(max(i, j)) + min(i, j) }

// Unpack returns the symmetric d×d matrix with this lower triangle.
func Unpack(packed []float64, d int) Matrix {
	m := New(d, d)
	for i := range d {
		for j, v := range packed[PackedSize(i):PackedSize(i+1)] {
			m.Data[i*d+j], m.Data[j*d+i] = v, v
		}
	}
	return m
}
