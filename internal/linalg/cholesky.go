package linalg

import (
	"math"

	"github.com/occam/occam/internal/simd"
)

// A Cholesky is the lower triangular L with LLᵀ = A. The zero value is ready
// for Factor, which reuses its memory; the other methods only read it.
type Cholesky struct {
	lower  Matrix
	logDet float64
}

// Cholesky factors m, and reports whether it is positive definite.
func (m Matrix) Cholesky() (*Cholesky, bool) {
	c := new(Cholesky)
	return c, c.Factor(m)
}

// Factor reads the lower triangle of a, and reports whether a is positive definite.
func (c *Cholesky) Factor(a Matrix) bool {
	if c.logDet = 0; c.lower.Rows != a.Rows {
		c.lower = New(a.Rows, a.Rows)
	}
	for i := range a.Rows {
		row := c.lower.Row(i)[:i+1]
		copy(row, a.Row(i))
		c.SolveLower(row[:i])
		pivot := row[i] - simd.Dot(row[:i], row)
		if !(pivot > 0 && pivot <= math.MaxFloat64) {
			return false
		}
		row[i] = math.Sqrt(pivot)
		c.logDet += 2 * math.Log(row[i])
	}
	return true
}

// LogDet returns ln det A.
func (c *Cholesky) LogDet() float64 { return c.logDet }

// SolveLower overwrites b with L⁻¹b, whose squared length is bᵀA⁻¹b.
func (c *Cholesky) SolveLower(b []float64) {
	for i := range b {
		row := c.lower.Row(i)
		b[i] = (b[i] - simd.Dot(b[:i], row)) / row[i]
	}
}

// SolveUpper overwrites b with L⁻ᵀb, which has covariance A⁻¹ if b is standard normal.
func (c *Cholesky) SolveUpper(b []float64) {
	for i := len(b) - 1; i >= 0; i-- {
		row := c.lower.Row(i)
		b[i] /= row[i]
		simd.AddScaled(b[:i], b, row, -b[i])
	}
}

// Solve overwrites b with A⁻¹b.
func (c *Cholesky) Solve(b []float64) {
	c.SolveLower(b)
	c.SolveUpper(b)
}

// Lower returns a copy of L.
func (c *Cholesky) Lower() Matrix { return c.lower.Clone() }

// InverseLower returns the lower triangular L⁻¹.
func (c *Cholesky) InverseLower() Matrix {
	inverse := New(c.lower.Rows, c.lower.Rows)
	for i := range inverse.Rows {
		row := inverse.Row(i)[:i+1]
		row[i] = 1
		c.SolveUpper(row)
	}
	return inverse
}

// Inverse returns A⁻¹.
func (c *Cholesky) Inverse() Matrix { return c.InverseLower().Transposed().Gram() }
