package reduce

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

func scaleColumns(m linalg.Matrix, weights []float64) {
	for i := range m.Rows {
		simd.Mul(m.Row(i), m.Row(i), weights)
	}
}

func scaleRows(m linalg.Matrix, weight func(i int) float64) {
	for i := range m.Rows {
		simd.Scale(m.Row(i), m.Row(i), weight(i))
	}
}

func scaleBothSides(m linalg.Matrix, weights []float64) {
	scaleColumns(m, weights)
	scaleRows(m, func(i int) float64 { return weights[i] })
}

// zeroed makes m a matrix of zeros, in the memory that it has.
func zeroed(m *linalg.Matrix, rows, columns int) {
	*m = linalg.Matrix{Rows: rows, Columns: columns, Data: slices.Grow(m.Data[:0], rows*columns)[:rows*columns]}
	clear(m.Data)
}

func ones(d int) []float64 { return slices.Repeat([]float64{1}, d) }

// stack appends the rows of more to m.
func stack(m, more linalg.Matrix) linalg.Matrix {
	return linalg.Matrix{Rows: m.Rows + more.Rows, Columns: max(m.Columns, more.Columns), Data: append(m.Data, more.Data...)}
}

// mapped returns f of each element.
func mapped(x []float64, f func(float64) float64) []float64 {
	y := make([]float64, len(x))
	for i, v := range x {
		y[i] = f(v)
	}
	return y
}

func inverseRoot(x float64) float64 { return 1 / math.Sqrt(x) }
