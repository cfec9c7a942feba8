package linalg

import "math"

// A Resolvent gives ln det(I + A/λ) and bᵀ(A + λI)⁻¹b for any λ in linear
// time, after one reduction of the positive semidefinite A to tridiagonal form.
type Resolvent struct {
	diagonal, beside []float64 // the last of beside is ±|b|
}

// NewResolvent takes A bordered by b as a last row and column, and overwrites it.
func NewResolvent(bordered Matrix) Resolvent {
	// The reduction starts from the last row, so it turns b into a multiple of the last axis of A.
	e, n := NewEigen(bordered), bordered.Rows-1
	return Resolvent{e.diagonal[:n], e.beside[:n]}
}

// At returns both quantities at a positive λ.
func (r Resolvent) At(lambda float64) (logDet, quadratic float64) {
	for i, d := range r.diagonal {
		excess := max(0, d-quadratic) // the pivot of LDLᵀ, less λ
		logDet += math.Log1p(excess / lambda)
		quadratic = r.beside[i] * r.beside[i] / (excess + lambda)
	}
	return logDet, quadratic
}
