package cluster

import (
	"math"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A shape is that of a symmetric matrix with some square blocks of one order on
// its diagonal, stored by rows: either one block, or blocks of order 1.
type shape struct{ order, blocks int }

// shapeOf returns the shape of a matrix of d rows that is stored in so many numbers.
func shapeOf(d, size int) shape {
	if size > d {
		return shape{d, 1}
	}
	return shape{1, size}
}

func (s shape) size() int   { return s.blocks * s.order * s.order }
func (s shape) dim() int    { return s.blocks * s.order }
func (s shape) dense() bool { return s.order > 1 }

// diagonal returns where the j-th element of the diagonal is.
func (s shape) diagonal(j int) int {
	if s.dense() {
		return j * (s.order + 1)
	}
	return j
}

func (s shape) matrix(m []float64) linalg.Matrix {
	return linalg.Matrix{Rows: s.order, Columns: s.order, Data: m}
}

func (s shape) trace(m []float64) (sum float64) {
	for j := range s.dim() {
		sum += m[s.diagonal(j)]
	}
	return sum
}

func (s shape) addIdentity(m []float64, scale float64) {
	for j := range s.dim() {
		m[s.diagonal(j)] += scale
	}
}

// addOuter adds scale·vvᵀ to m.
func (s shape) addOuter(m, v []float64, scale float64) {
	for j, x := range v {
		if !s.dense() {
			m[j] += scale * x * x
			continue
		}
		row := m[j*s.order:][:s.order]
		simd.AddScaled(row, row, v, scale*x)
	}
}

// times sets dst = m·v.
func (s shape) times(dst, m, v []float64) {
	if !s.dense() {
		simd.Mul(dst, m, v)
		return
	}
	for j := range dst {
		dst[j] = simd.Dot(v, m[j*s.order:])
	}
}

// An inverse is that of a covariance matrix, in the ways that fits use it.
type inverse struct {
	logDet    float64   // of the covariance
	root      []float64 // lower triangular, with rootᵀroot the precision
	precision []float64 // if it was asked for
	cholesky  linalg.Cholesky
}

// set inverts m, and reports whether that is positive definite.
func (v *inverse) set(s shape, m []float64, withPrecision bool) bool {
	if s.dense() {
		if !v.cholesky.Factor(s.matrix(m)) {
			return false
		}
		root := v.cholesky.InverseLower()
		if v.logDet, v.root = v.cholesky.LogDet(), root.Data; withPrecision {
			v.precision = root.Transposed().Gram().Data
		}
		return true
	}
	v.root, v.precision = bulk.Resized(v.root, len(m)), bulk.Resized(v.precision, len(m))
	simd.Log(v.root, m)
	v.logDet = simd.Sum(v.root)
	for j, variance := range m {
		v.precision[j] = 1 / variance
		v.root[j] = math.Sqrt(v.precision[j])
	}
	return special.Finite(v.logDet)
}
