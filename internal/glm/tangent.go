package glm

import (
	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/simd"
)

// A Tangent keeps the rows' weights and residuals at some coefficients, from which
// a column that is not in use can be tried at the cost of a few dot products.
type Tangent struct {
	*Data
	columns []int
	blocks  []vectors
}

// MoveTo sets the coefficients.
func (t *Tangent) MoveTo(columns []int, beta []float64) {
	t.columns, t.blocks = columns, bulk.Resized(t.blocks, len(t.Blocks))
	for i, b := range t.Blocks {
		v := &t.blocks[i]
		v.set(t.Link, b, columns, beta)
		simd.Mul(v.root, v.root, v.root) // from here on, the weight itself
	}
}

// Along returns the log likelihood's gradient along column j, and its information with
// itself and with another column. It sets cross to its information with each coefficient.
func (t *Tangent) Along(j, other int, cross []float64) (gradient, information, withOther float64) {
	clear(cross)
	for i, b := range t.Blocks {
		v, x := &t.blocks[i], b.Column(j)
		simd.Mul(v.work, v.root, x)
		gradient, information = gradient+simd.Dot(v.residual, x), information+simd.Dot(v.work, x)
		if other != j {
			withOther += simd.Dot(v.work, b.Column(other))
		}
		b.addDots(cross, t.columns, v.work)
	}
	simd.Scale(cross, cross, t.Weight)
	return t.Weight * gradient, t.Weight * information, t.Weight * withOther
}
