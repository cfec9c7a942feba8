package cluster

import (
	"math"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/em"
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

// The rest describes matrices Λ whose blocks are independent, each Wishart with
// df degrees of freedom and mean df·Ψ⁻¹.

// logDetExcess returns E ln|Λ| − ln|EΛ|, which rises to 0 with df.
func (s shape) logDetExcess(df float64) float64 {
	// The sum of ψ((df − j)/2) over j runs along two chains of ψ(x+1) = ψ(x) + 1/x.
	var sum float64
	for chain := range min(2, s.order) {
		x := (df - float64(s.order-1-chain)) / 2
		digamma := special.Digamma(x)
		for j := chain; j < s.order; j += 2 {
			sum, digamma, x = sum+digamma, digamma+1/x, x+1
		}
	}
	return float64(s.blocks) * (sum - float64(s.order)*math.Log(df/2))
}

// A wishart is the log density of Λ, as a function of ln|Λ| and tr ΨΛ.
type wishart struct{ constant, power float64 }

// wishart takes ln|Ψ/df|.
func (s shape) wishart(df, logDetMean float64) wishart {
	p := float64(s.order)
	logGamma := p * (p - 1) / 4 * math.Log(math.Pi)
	for j := range s.order {
		logGamma += special.LogGamma((df - float64(j)) / 2)
	}
	return wishart{df/2*(logDetMean+float64(s.dim())*math.Log(df/2)) - float64(s.blocks)*logGamma, (df - p - 1) / 2}
}

func (w wishart) logDensity(logDet, trace float64) float64 {
	return w.constant + w.power*logDet - trace/2
}

// roundest returns the likeliest df, up to most, and Ψ/df as a multiple of the
// identity, for matrices with these means of ln|Λ| and tr Λ.
func (s shape) roundest(logDet, trace, most float64) (df, scale float64) {
	scale = float64(s.dim()) / trace
	excess := logDet + float64(s.dim())*math.Log(scale)
	return em.Peak(float64(s.order), most, func(df float64) float64 { return excess - s.logDetExcess(df) }), scale
}
