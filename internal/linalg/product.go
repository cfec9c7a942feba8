package linalg

import (
	"context"
	"sync"

	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
)

// Tile is the side of the squares that large matrices are worked on in. Three
// fit in the second-level cache, and its rows spread over all sets of the first.
const Tile = 96

// Times returns m·other.
func (m Matrix) Times(other Matrix) Matrix {
	product := New(m.Rows, other.Columns)
	product.AddAB(1, m, other)
	return product
}

// TimesInParallel is Times, to the bit, on the threads of ctx.
func (m Matrix) TimesInParallel(ctx context.Context, other Matrix) (Matrix, error) {
	const band = 4 * Tile
	product := New(m.Rows, other.Columns)
	return product, parallel.For(ctx, (m.Rows+band-1)/band, func(_, i int) {
		from, to := i*band, min((i+1)*band, m.Rows)
		product.Slice(from, to).AddAB(1, m.Slice(from, to), other)
	})
}

// Slice returns the rows from ≤ i < to themselves, not a copy.
func (m Matrix) Slice(from, to int) Matrix {
	return Matrix{to - from, m.Columns, m.Data[from*m.Columns : to*m.Columns]}
}

// AddAB adds scale·a·b to m.
func (m Matrix) AddAB(scale float64, a, b Matrix) {
	m.addProduct(scale, a.straight(), b.straight(), a.Columns)
}

// AddAtB adds scale·aᵀ·b to m.
func (m Matrix) AddAtB(scale float64, a, b Matrix) {
	m.addProduct(scale, a.turned(), b.straight(), a.Rows)
}

// AddABt adds scale·a·bᵀ to m.
func (m Matrix) AddABt(scale float64, a, b Matrix) {
	if m.Rows >= 2*simd.ProductRows || a.Columns < 32 {
		m.addProduct(scale, a.straight(), b.turned(), a.Columns)
		return
	}
	for j := range m.Columns { // too few rows to repay turning b
		for i := range m.Rows {
			m.Data[i*m.Columns+j] += scale * simd.Dot(a.Row(i), b.Row(j))
		}
	}
}

func (m Matrix) straight() simd.Strided {
	return simd.Strided{Data: m.Data, Down: m.Columns, Across: 1}
}
func (m Matrix) turned() simd.Strided { return simd.Strided{Data: m.Data, Down: 1, Across: m.Columns} }

func from(m simd.Strided, row, column int) simd.Strided {
	m.Data = m.Data[row*m.Down+column*m.Across:]
	return m
}

const (
	panelDepth   = 128
	panelColumns = 4 * Tile
	panelStride  = panelColumns + 32 // an odd multiple of a strip's width, so that its rows share no cache sets
)

var panels = sync.Pool{New: func() any { return new([panelDepth * panelStride]float64) }}

// addProduct goes through b in panels that stay in the second-level cache, copied if they lie badly.
func (m Matrix) addProduct(scale float64, a, b simd.Strided, depth int) {
	var panel *[panelDepth * panelStride]float64
	if b.Across != 1 || b.Down > Tile && m.Rows > 4*simd.ProductRows {
		panel = panels.Get().(*[panelDepth * panelStride]float64)
		defer panels.Put(panel)
	}
	for j := 0; j < m.Columns && m.Rows > 0; j += panelColumns {
		for k := 0; k < depth; k += panelDepth {
			deep, wide, right := min(panelDepth, depth-k), min(panelColumns, m.Columns-j), from(b, k, j)
			if panel != nil {
				right = pack(panel[:], right, deep, wide)
			}
			for i := 0; i < m.Rows; i += Tile {
				simd.AddProduct(m.Data[i*m.Columns+j:], m.Columns, from(a, i, k), right.Data, right.Down, min(Tile, m.Rows-i), wide, deep, scale)
			}
		}
	}
}

func pack(panel []float64, m simd.Strided, rows, columns int) simd.Strided {
	stride := (columns+31)&^31 | 32
	if m.Across == 1 {
		for i := range rows {
			copy(panel[i*stride:][:columns], m.Data[i*m.Down:])
		}
	} else {
		transpose(panel, stride, m.Data, m.Across, columns, rows)
	}
	return simd.Strided{Data: panel, Down: stride, Across: 1}
}

// transpose writes the rows of src as the columns of dst.
func transpose(dst []float64, dstStride int, src []float64, srcStride, rows, columns int) {
	row := func(i int) []float64 { return src[i*srcStride:][:columns] }
	i := 0
	for ; i+4 <= rows; i += 4 {
		r0, r1, r2, r3 := row(i), row(i+1), row(i+2), row(i+3)
		for j := range r0 {
			four := (*[4]float64)(dst[j*dstStride+i:])
			four[0], four[1], four[2], four[3] = r0[j], r1[j], r2[j], r3[j]
		}
	}
	for ; i < rows; i++ {
		for j, v := range row(i) {
			dst[j*dstStride+i] = v
		}
	}
}
