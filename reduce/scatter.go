package reduce

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// A scatter is the covariance S, with divisor n, of rows of weight n. It is dense
// or, where the rows are far fewer than the columns, rootᵀ·root + diag(extra).
// Its methods work on WSW, for the diagonal W of some weights.
type scatter struct {
	n           float64
	dense, root linalg.Matrix
	extra       []float64 // nil unless cells are missing
	diagonal    []float64
}

func (s *scatter) withDiagonal(d int) *scatter {
	s.diagonal = make([]float64, d)
	copy(s.diagonal, s.extra)
	for i := range s.root.Rows {
		simd.MulAdd(s.diagonal, s.diagonal, s.root.Row(i), s.root.Row(i))
	}
	for j := range s.dense.Rows {
		s.diagonal[j] = s.dense.At(j, j)
	}
	return s
}

// times returns v·WSW.
func (s *scatter) times(v linalg.Matrix, weights []float64) linalg.Matrix {
	v, image := v.Clone(), linalg.New(v.Rows, v.Columns)
	if scaleColumns(v, weights); s.dense.Rows > 0 {
		image.AddAB(1, v, s.dense)
	} else {
		inner := linalg.New(v.Rows, s.root.Rows)
		inner.AddABt(1, v, s.root)
		image.AddAB(1, inner, s.root)
	}
	for i := 0; i < v.Rows && s.extra != nil; i++ {
		simd.MulAdd(image.Row(i), image.Row(i), v.Row(i), s.extra)
	}
	scaleColumns(image, weights)
	return image
}

// decompose returns a function that gives all d eigenvalues and the first k
// eigenvectors, or as many as the rank of a root allows. It replaces extra by its mean.
func (s *scatter) decompose(weights []float64) func(k int) ([]float64, linalg.Matrix) {
	if s.dense.Rows == 0 {
		return s.decomposeRoot(weights)
	}
	order := index.UpTo[int](len(weights)) // the largest last, so that small eigenvalues keep their digits
	size := func(j int) float64 { return s.diagonal[j] * weights[j] * weights[j] }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(size(a), size(b)) })
	m := linalg.New(len(order), len(order))
	for a, i := range order {
		from, to := s.dense.Row(i), m.Row(a)
		for b, j := range order[:a+1] {
			to[b] = from[j] * weights[i] * weights[j]
		}
	}
	eigen := linalg.NewEigen(m)
	return func(k int) ([]float64, linalg.Matrix) {
		values, sorted := eigen.Leading(min(k, len(order)))
		vectors := linalg.New(sorted.Rows, len(order))
		for i := range sorted.Rows {
			for b, j := range order {
				vectors.Row(i)[j] = sorted.At(i, b)
			}
		}
		return values, vectors
	}
}

// decomposeRoot uses that RᵀR has the eigenvalues of RRᵀ, with the vectors Rᵀu/√λ.
func (s *scatter) decomposeRoot(weights []float64) func(k int) ([]float64, linalg.Matrix) {
	root, d := s.root, len(weights)
	gram := make([]float64, linalg.PackedSize(root.Rows))
	simd.AddGram(gram, root.Rows, d, func(piece []float64, i, start int) { simd.Mul(piece, root.Row(i)[start:], weights[start:]) })
	var extra float64
	for j, v := range s.extra {
		extra += v * weights[j] * weights[j] / float64(d)
	}
	eigen := linalg.NewEigen(linalg.Unpack(gram, root.Rows))
	return func(k int) ([]float64, linalg.Matrix) {
		few, small := eigen.Leading(min(k, root.Rows))
		for k = small.Rows; k > 0 && !(few[k-1] > 1e-15*few[0]); {
			k--
		}
		vectors, values := small.Slice(0, k).Times(root), make([]float64, d)
		scaleRows(vectors, func(i int) float64 { return inverseRoot(few[i]) })
		scaleColumns(vectors, weights)
		copy(values, few)
		simd.Affine(values, values, 0, 1, extra)
		return values, vectors
	}
}

// The iterative route carries spare vectors beyond the k wanted, which speed up
// the convergence of the k-th, and extends the weakest so many times more.
const spare, weakest, extensions = 4, 6, 6

// leading returns the first k or more eigenvalues, and their vectors. If the matrix is large
// these are the best in a Krylov space about the rows of hint, so they are never worse
// than those rows, and calls that pass their results on converge.
func (s *scatter) leading(k int, weights []float64, hint linalg.Matrix) ([]float64, linalg.Matrix) {
	d, wanted := len(weights), k+spare
	size := 2*wanted + weakest*extensions // of the Krylov space
	if s.extra == nil && s.dense.Rows <= 2*size && s.root.Rows <= 8*size {
		return s.decompose(weights)(wanted)
	}
	basis, images := linalg.New(size, d).Slice(0, 0), linalg.New(size, d).Slice(0, 0)
	extend := func(by linalg.Matrix) (added int) {
		before := basis.Rows
		for i := 0; i < by.Rows && basis.Rows < d; i++ {
			basis.Extend(by.Row(i))
		}
		images = stack(images, s.times(basis.Slice(before, basis.Rows), weights))
		return basis.Rows - before
	}
	extend(hint)
	fresh := arbitrary(max(0, wanted-basis.Rows), d, uint64(basis.Rows))
	extend(fresh)
	added := extend(images)
	for range extensions {
		added = extend(images.Slice(images.Rows-min(added, max(weakest, fresh.Rows)), images.Rows))
	}
	projected := linalg.New(basis.Rows, basis.Rows)
	projected.AddABt(1, basis, images)
	values, mixtures := linalg.NewEigen(projected).Leading(min(wanted, basis.Rows))
	return values[:mixtures.Rows], mixtures.Times(basis)
}

// arbitrary returns fixed rows that bear no relation to any data.
func arbitrary(rows, columns int, stream uint64) linalg.Matrix {
	m, random := linalg.New(rows, columns), rand.New(rand.NewPCG(1, stream))
	for i := range m.Data {
		m.Data[i] = random.Float64() - 0.5
	}
	return m
}

// logLikelihood is that of a normal with this ln det Σ + tr Σ⁻¹S.
func (s *scatter) logLikelihood(misfit float64) float64 {
	return -s.n / 2 * (float64(len(s.diagonal))*math.Log(2*math.Pi) + misfit)
}
