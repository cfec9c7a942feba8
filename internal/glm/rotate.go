package glm

import (
	"slices"

	"github.com/occam/occam/internal/linalg"
)

// Rotate replaces columns by coordinates in the span of the rows, which a
// spherical prior does not notice. The rows of span are its orthonormal basis.
func Rotate(blocks []Block, columns []int) (rotated []Block, span linalg.Matrix) {
	span = linalg.Matrix{Columns: len(columns)}
	rotated = slices.Clone(blocks)
	for i, b := range blocks {
		rotated[i].X, rotated[i].First = b.gather(columns, 0), 0
		rows := rotated[i].X.Transposed()
		for row := range rows.Rows {
			span.Extend(rows.Row(row))
		}
	}
	for i, b := range rotated {
		rotated[i].X = span.Times(b.X)
	}
	return rotated, span
}

// gather copies columns into the rows of a matrix, which has spare rows after them.
func (b Block) gather(columns []int, spare int) linalg.Matrix {
	x := linalg.New(len(columns)+spare, b.Len())
	for i, j := range columns {
		copy(x.Row(i), b.Column(j))
	}
	return x
}
