package gp

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// Slopes are how the log likelihood changes with the parameters. With Kₐ the
// derivative of the covariance K by parameter a, and α = K⁻¹y, they hold
//
//	gradient     ½ αᵀKₐα − ½ tr(K⁻¹Kₐ)
//	information  ½ (Kₐα)ᵀK⁻¹(K_bα)
//
// The latter is the average information of Gilmour, Thompson and Cullis. It is
// never indefinite, and needs no product of large matrices.
type slopes struct {
	gradient    []float64
	information linalg.Matrix
	// Leaving out row i, its error would be alpha[i]/precisions[i], with variance 1/precisions[i].
	alpha, precisions []float64
}

// A contraction gathers Kₐα, a row for each parameter, and tr(K⁻¹Kₐ).
type contraction struct {
	products linalg.Matrix
	traces   []float64
}

func newContraction(parameters, rows int) contraction {
	return contraction{linalg.New(parameters, rows), make([]float64, parameters)}
}

func (t contraction) gradient(alpha []float64) []float64 {
	gradient := make([]float64, len(t.traces))
	for a, trace := range t.traces {
		gradient[a] = (simd.Dot(alpha, t.products.Row(a)) - trace) / 2
	}
	return gradient
}

// contract adds the share of a block of K⁻¹ that starts at (row, column). It
// is a square on the diagonal, or else stands for its mirror image too.
func (c *covariance) contract(into contraction, inverse linalg.Matrix, x points, alpha []float64, row, column int) {
	if len(c.parameters) == 0 {
		return
	}
	width, mirrored := inverse.Columns, row != column
	b, alphaB := x.slice(column, column+width), alpha[column:column+width]
	c.eachStrip(x.slice(row, row+inverse.Rows), b, true, func(size int) {
		first, rows := row+c.from, c.to-c.from
		c.eachDerivative(size, func(a int, factor float64, values []float64) {
			products, trace := into.products.Row(a), factor*simd.Dot(values, inverse.Slice(c.from, c.to).Data)
			for i := range rows {
				products[first+i] += factor * simd.Dot(alphaB, values[i*width:])
			}
			if into.traces[a] += trace; mirrored {
				into.traces[a] += trace
				weights := simd.Strided{Data: alpha[first:], Across: 1}
				simd.AddProduct(products[column:], 0, weights, values, width, 1, width, rows, factor)
			}
		})
	})
	for _, term := range c.terms {
		if mirrored || !c.has(term, noise) {
			continue
		}
		variances := c.termVariances(term, b)
		for a, p := range c.parameters {
			if p.key == keyVariance && slices.Contains(term, p.part) {
				products := into.products.Row(a)[column : column+width]
				simd.MulAdd(products, products, variances, alphaB)
				for i, v := range variances {
					into.traces[a] += v * inverse.At(i, i)
				}
			}
		}
	}
}

// eachDerivative visits the derivative of each term of the strip, as factor·values, by the log of each parameter in it.
func (c *covariance) eachDerivative(size int, visit func(a int, factor float64, values []float64)) {
	for _, term := range c.signal {
		variance := c.variance(term)
		for _, i := range term {
			s, values := c.strips[i], c.scratch[:size]
			others := c.productOf(c.other[:size], term, i)
			timesOthers := func(dst, own []float64) []float64 {
				if others == nil {
					return own[:size]
				}
				simd.Mul(dst[:size], own, others)
				return dst[:size]
			}
			var slope []float64
			for a, p := range c.parameters {
				switch {
				case p.part != i:
				case p.key == keyVariance:
					visit(a, variance, timesOthers(values, s.value))
				case p.key == keyLength && c.parts[i].decays():
					squares := s.squares
					if slope == nil {
						slope = timesOthers(c.weight, s.slope)
					}
					if p.feature != allFeatures {
						c.addSquares(values, c.zeros, i, p.feature)
						squares = values
					}
					simd.Mul(values, slope, squares)
					visit(a, variance, values)
				default:
					factor := c.logSlope(values, p)
					simd.Mul(values, values, s.value)
					visit(a, factor*variance, timesOthers(values, values))
				}
			}
		}
	}
}

// logSlope sets factor·dst to the derivative of the log of an rq or periodic part by the log of a parameter.
func (c *covariance) logSlope(dst []float64, p parameter) (factor float64) {
	switch part, s := c.parts[p.part], c.strips[p.part]; p.key {
	case keyAlpha: // α·(1 − 1/b − ln b) for b = 1 + r²/2αℓ²
		alpha, reciprocal := part.get(keyAlpha), c.weight[:len(dst)]
		simd.Affine(dst, s.squares, 0, 0.5/alpha, 1)
		simd.Affine(reciprocal, s.squares, 0, 0.5/alpha, 0)
		simd.Div(reciprocal, reciprocal, dst)
		simd.Log(dst, dst)
		simd.Sub(dst, reciprocal, dst)
		return alpha
	case keyPeriod: // 2πu·sin(2πu)/ℓ² for u = r/period
		simd.Scale(dst, s.squares, 2)
		simd.SinPi(dst, dst)
		simd.Mul(dst, dst, s.squares)
		return 2 * math.Pi / (part.get(keyLength) * part.get(keyLength))
	default:
		copy(dst, s.slope)
		return 2
	}
}
