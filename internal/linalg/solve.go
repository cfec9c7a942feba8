package linalg

import (
	"slices"

	"github.com/occam/occam/internal/simd"
)

// SolveLower overwrites b with L⁻¹b, whose squared length is bᵀA⁻¹b.
func (c *Cholesky) SolveLower(b []float64) {
	for p, panel := range c.panels {
		u, own := panel.corner(), b[p*Tile:panel.Rows]
		for k := 0; k < p*Tile; k += 8 {
			simd.Eliminate(own, panel.Data[k*u.Columns:], u.Columns, b[k:], 1, 8, 1)
		}
		for top := 0; top < len(own); top += 8 {
			end := min(top+8, len(own))
			for i := top; i < end; i++ {
				sum := own[i]
				for k := top; k < i; k++ {
					sum -= u.At(k, i) * own[k]
				}
				own[i] = sum / u.At(i, i)
			}
			if end < len(own) {
				simd.Eliminate(own[end:], u.Data[top*u.Columns+end:], u.Columns, own[top:], 1, 8, 1)
			}
		}
	}
}

// SolveUpper overwrites b with L⁻ᵀb, which has covariance A⁻¹ if b is standard normal.
func (c *Cholesky) SolveUpper(b []float64) {
	for p, panel := range slices.Backward(c.panels) {
		u, own := panel.corner(), b[p*Tile:panel.Rows]
		for i := len(own) - 1; i >= 0; i-- {
			own[i] = (own[i] - simd.Dot(u.Row(i)[i+1:], own[i+1:])) / u.At(i, i)
		}
		for i := range p * Tile {
			b[i] -= simd.Dot(own, panel.Row(i))
		}
	}
}

// Solve overwrites b with A⁻¹b.
func (c *Cholesky) Solve(b []float64) {
	c.SolveLower(b)
	c.SolveUpper(b)
}

// SolveLowerColumns is SolveLower for each column of b. It is quickest with up to [Tile] of them.
func (c *Cholesky) SolveLowerColumns(b Matrix) {
	for p := range c.panels {
		c.forward(b, 0, p)
	}
}

// SolveUpperColumns is SolveUpper for each column of b.
func (c *Cholesky) SolveUpperColumns(b Matrix) {
	for p := range slices.Backward(c.panels) {
		c.backward(b, 0, p)
	}
}

// forward substitutes for the rows of panel p. The matrix b starts at the rows of panel first, with zeros above.
func (c *Cholesky) forward(b Matrix, first, p int) {
	panel, w := c.panels[p], b.Columns
	u := panel.corner()
	own := b.Slice((p-first)*Tile, panel.Rows-first*Tile)
	for q := first; q < p; q++ {
		simd.AddProduct(own.Data, w, from(panel.turned(), 0, q*Tile), b.Data[(q-first)*Tile*w:], w, own.Rows, w, Tile, -1)
	}
	for top := 0; top < own.Rows; top += simd.ProductRows {
		rows := min(simd.ProductRows, own.Rows-top)
		simd.AddProduct(own.Data[top*w:], w, from(u.turned(), top, 0), own.Data, w, rows, w, top, -1)
		for i := top; i < top+rows; i++ {
			simd.Eliminate(own.Row(i), own.Data[top*w:], w, u.Data[top*u.Columns+i:], u.Columns, i-top, 1/u.At(i, i))
		}
	}
}

// backward substitutes for the rows of panel p, and takes them out of those above, up to panel first, where b starts.
func (c *Cholesky) backward(b Matrix, first, p int) {
	panel, w := c.panels[p], b.Columns
	u := panel.corner()
	own := b.Slice((p-first)*Tile, panel.Rows-first*Tile)
	for end := own.Rows; end > 0; end -= simd.ProductRows {
		top := max(0, end-simd.ProductRows)
		simd.AddProduct(own.Data[top*w:], w, from(u.straight(), top, end), own.Data[end*w:], w, end-top, w, own.Rows-end, -1)
		for i := end - 1; i >= top; i-- {
			simd.Eliminate(own.Row(i), own.Data[(i+1)*w:], w, u.Row(i)[i+1:], 1, end-i-1, 1/u.At(i, i))
		}
	}
	for q := first; q < p; q++ {
		simd.AddProduct(b.Data[(q-first)*Tile*w:], w, from(panel.straight(), q*Tile, 0), own.Data, w, Tile, w, own.Rows, -1)
	}
}

// InversePanel returns up to [Tile] columns of A⁻¹ from column p·Tile on, and
// from that row down, in memory of n·Tile elements. Panels do not depend on each
// other, so threads can work through an inverse that is never stored.
func (c *Cholesky) InversePanel(p int, memory []float64) Matrix {
	b := c.inverseLowerPanel(p, memory)
	for q := len(c.panels) - 1; q >= p; q-- {
		c.backward(b, p, q)
	}
	return b
}

func (c *Cholesky) inverseLowerPanel(p int, memory []float64) Matrix {
	rows, columns := c.n-p*Tile, c.panels[p].Columns
	b := Matrix{rows, columns, memory[:rows*columns]}
	clear(b.Data)
	for i := range columns {
		b.Data[i*columns+i] = 1
	}
	for q := p; q < len(c.panels); q++ {
		c.forward(b, p, q)
	}
	return b
}

// join returns the matrix that has these panels on and below its diagonal.
func (c *Cholesky) join(panelOf func(p int, memory []float64) Matrix) Matrix {
	whole := New(c.n, c.n)
	if len(c.panels) == 1 {
		return panelOf(0, whole.Data)
	}
	memory := make([]float64, c.n*Tile)
	for p := range c.panels {
		panel := panelOf(p, memory)
		for i := range panel.Rows {
			copy(whole.Row(p*Tile + i)[p*Tile:], panel.Row(i))
		}
	}
	return whole
}

// InverseLower returns the lower triangular L⁻¹.
func (c *Cholesky) InverseLower() Matrix { return c.join(c.inverseLowerPanel) }

// Inverse returns A⁻¹.
func (c *Cholesky) Inverse() Matrix {
	inverse := c.join(c.InversePanel)
	for top := 0; top < c.n; top += 8 { // eight rows at a time fill whole cache lines
		for j := range min(top+8, c.n) {
			for i := max(top, j+1); i < min(top+8, c.n); i++ {
				inverse.Data[j*c.n+i] = inverse.Data[i*c.n+j]
			}
		}
	}
	return inverse
}
