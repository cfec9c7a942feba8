package gp

import (
	"context"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// slopes goes back through the chunks for α, the traces and the later rows' share
// of Kₐα, and then forth again for the earlier rows' share and the information.
func (c *chain) slopes(ctx context.Context, parameters []parameter) (slopes, error) {
	all, couplings := c.model.all, make([]coupling, len(parameters))
	for a := range parameters {
		couplings[a] = c.model.coupling(&parameters[a])
	}
	if len(parameters) == 0 {
		all = c.model.states
	}
	s := slopes{alpha: make([]float64, c.len()), precisions: make([]float64, c.len()), information: linalg.New(len(parameters), len(parameters))}
	total, within := newContraction(len(parameters), c.len()), newCovariance(c.model.kernel, c.features, parameters)
	future := belief{linalg.New(all, c.model.states), linalg.New(all, 1)}
	for i := len(c.chunks) - 1; i >= 0 && ctx.Err() == nil; i-- {
		if c.predicts {
			c.chunks[i].future = future.clone(c.model.states)
		}
		c.stepBack(&c.chunks[i], future, couplings, within, total, s)
	}
	earlier, means := linalg.New(all, 1), linalg.New(c.model.states, len(parameters))
	for i := 0; i < len(c.chunks) && len(parameters) > 0 && ctx.Err() == nil; i++ {
		c.stepForth(&c.chunks[i], earlier, means, couplings, total, s)
	}
	s.gradient = total.gradient(s.alpha)
	return s, ctx.Err()
}

// stepBack takes a chunk into the future. With W = L⁻ᵀZ, the chunk's square of K⁻¹
// is (LLᵀ)⁻¹ + WNWᵀ, and its block beside the later rows, times their states, is −WN.
func (c *chain) stepBack(h *chunk, future belief, couplings []coupling, within *covariance, total contraction, s slopes) {
	states, all, rows, distance := c.model.states, future.vector.Rows, h.to-h.from, h.end-h.start
	u, v := c.basis(h, all)
	alpha := s.alpha[h.from:h.to]
	for i := range alpha {
		alpha[i] = h.errors[i] - simd.Dot(h.z.Row(i), future.vector.Data)
	}
	h.cholesky.SolveUpper(alpha)

	w, beside := c.matrix(3, rows, states), c.zeros(4, all, rows)
	copy(w.Data, h.z.Data)
	h.cholesky.SolveUpperColumns(w)
	beside.AddAB(1, future.matrix, c.transposed(2, w))
	inverse := h.cholesky.InversePanel(0, c.matrix(5, rows, rows).Data)
	inverse.AddAB(1, w, beside.Slice(0, states))
	for i := range rows {
		s.precisions[h.from+i] = inverse.At(i, i)
	}

	within.contract(total, inverse, c.x, s.alpha, h.from, h.from)
	weights := c.zeros(6, len(couplings), all)
	for a, links := range couplings {
		for _, l := range links {
			total.traces[a] -= 2 * l.value * simd.Dot(beside.Row(l.later), v.Row(l.earlier))
			weights.Data[a*all+l.earlier] += l.value * future.vector.Data[l.later]
		}
	}
	total.add(h, weights, v)

	c.model.advance(beside, distance, true)
	c.advanceBoth(future.matrix, h, true)
	future.matrix.AddAB(-1, u, c.transposed(2, beside.Slice(0, states)))
	beside.AddAB(-1, u, inverse)
	future.matrix.AddAB(-1, beside, c.transposed(2, u.Slice(0, states)))
	c.model.advance(future.vector, distance, true)
	addProducts(future.vector.Data, u, alpha)
}

// stepForth completes a chunk's rows of Kₐα from Σ Vᵀα over the earlier rows, and filters them as the target was.
func (c *chain) stepForth(h *chunk, earlier, means linalg.Matrix, couplings []coupling, total contraction, s slopes) {
	u, v := c.basis(h, earlier.Rows)
	weights := c.zeros(6, len(couplings), earlier.Rows)
	for a, links := range couplings {
		for _, l := range links {
			weights.Data[a*earlier.Rows+l.later] += l.value * earlier.Data[l.earlier]
		}
	}
	total.add(h, weights, u)
	c.model.advance(earlier, h.end-h.start, true)
	addProducts(earlier.Data, v, s.alpha[h.from:h.to])

	errors := c.matrix(3, h.to-h.from, len(couplings))
	for a := range couplings {
		for i, product := range total.products.Row(a)[h.from:h.to] {
			errors.Data[i*len(couplings)+a] = product
		}
	}
	errors.AddAtB(-1, u.Slice(0, means.Rows), means)
	h.cholesky.SolveLowerColumns(errors)
	s.information.AddAtB(0.5, errors, errors)
	c.model.advance(means, h.end-h.start, false)
	means.AddAtB(1, h.z, errors)
}

// add adds weights·basis to a chunk's columns of the products.
func (t contraction) add(h *chunk, weights, basis linalg.Matrix) {
	if weights.Rows > 0 {
		left := simd.Strided{Data: weights.Data, Down: weights.Columns, Across: 1}
		simd.AddProduct(t.products.Data[h.from:], t.products.Columns, left, basis.Data, basis.Columns, weights.Rows, basis.Columns, basis.Rows, 1)
	}
}

// addProducts adds m·x to dst.
func addProducts(dst []float64, m linalg.Matrix, x []float64) {
	for i := range dst {
		dst[i] += simd.Dot(x, m.Row(i))
	}
}
