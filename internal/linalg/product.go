package linalg

import "github.com/occam/occam/internal/simd"

// Times returns m·other.
func (m Matrix) Times(other Matrix) Matrix {
	product := New(m.Rows, other.Columns)
	product.AddAB(1, m, other)
	return product
}

// AddAB adds scale·a·b to m.
func (m Matrix) AddAB(scale float64, a, b Matrix) {
	for i := range m.Rows {
		for k, v := range a.Row(i) {
			if v != 0 {
				simd.AddScaled(m.Row(i), m.Row(i), b.Row(k), scale*v)
			}
		}
	}
}

// AddAtB adds scale·aᵀ·b to m.
func (m Matrix) AddAtB(scale float64, a, b Matrix) { m.AddAB(scale, a.Transposed(), b) }

// AddABt adds scale·a·bᵀ to m.
func (m Matrix) AddABt(scale float64, a, b Matrix) { m.AddAB(scale, a, b.Transposed()) }
