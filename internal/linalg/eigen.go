package linalg

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam/occam/internal/simd"
)

// An Eigen is a symmetric matrix reduced by reflections to tridiagonal form,
// from which its eigenvalues take O(n²) time, and so does each eigenvector.
// Small eigenvalues keep their digits if the diagonal grows towards the last row.
type Eigen struct {
	diagonal, beside []float64 // beside[i] joins i and i+1
	reflectors       Matrix    // row i starts with the v of I − vvᵀ, of length i
}

// NewEigen reduces the matrix with the lower triangle of m, which it overwrites and keeps.
// The squares of the elements must be finite.
func NewEigen(m Matrix) Eigen {
	n := m.Rows
	work := make([]float64, 5*n)
	e := Eigen{work[:n], work[n : 2*n], m}
	// A reflection subtracts vwᵀ + wvᵀ. That waits for the pass that multiplies
	// by the next reflector u, so that the triangle is read once for each.
	v, w, p := work[2*n:3*n], work[3*n:4*n], work[4*n:]
	for i := n - 1; i >= 0; i-- {
		u := m.Row(i)[:i+1]
		simd.AddScaled(u, u, w, -v[i])
		simd.AddScaled(u, u, v, -w[i])
		if e.diagonal[i], u = u[i], u[:i]; i == 0 {
			break
		}
		e.beside[i-1] = makeReflector(u)
		for r := range i {
			row := m.Row(r)
			row[r] -= 2 * v[r] * w[r]
			p[r] = simd.ReflectRow(row[:r], v, w, u, p, r) + row[r]*u[r]
		}
		simd.AddScaled(w[:i], p, u, -simd.Dot(u, p)/2)
		v = u
	}
	return e
}

// makeReflector turns x into the v for which (I − vvᵀ)x is 0 but for its last element, and returns that.
func makeReflector(x []float64) float64 {
	n := len(x) - 1
	last, rest := x[n], simd.Dot(x[:n], x)
	if rest < 1e-300 {
		clear(x)
		return last
	}
	norm := math.Copysign(math.Sqrt(rest+last*last), last)
	x[n] += norm
	simd.Scale(x, x, 1/math.Sqrt(norm*x[n]))
	return -norm
}

// Values returns the eigenvalues, the largest first.
func (e Eigen) Values() []float64 {
	values, _ := e.Leading(0)
	return values
}

// Leading returns all the eigenvalues, the largest first, and as rows the unit eigenvectors of the first k.
func (e Eigen) Leading(k int) (values []float64, vectors Matrix) {
	n := len(e.diagonal)
	unsorted, rotations := e.diagonalise(k > 0)
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(unsorted[b], unsorted[a]) })
	values, axes := make([]float64, n), New(n, k)
	for place, i := range order {
		if values[place] = unsorted[i]; place < k {
			axes.Row(i)[place] = 1
		}
	}
	// Undoing the rotations and reflections on just k axes costs k/n of carrying all of them along.
	for _, r := range slices.Backward(rotations) {
		simd.Rotate(axes.Row(r.row), axes.Row(r.row+1), r.cos, r.sin)
	}
	vectors = axes.Transposed()
	const together = 16 // vectors that share one reading of the reflectors
	for first := 0; first < k; first += together {
		for i := 2; i < n; i++ {
			v := e.reflectors.Row(i)[:i]
			for j := first; j < min(k, first+together); j++ {
				x := vectors.Row(j)[:i]
				simd.AddScaled(x, x, v, -simd.Dot(x, v))
			}
		}
	}
	return values, vectors
}

// A rotation mixes a row with the next.
type rotation struct {
	row      int
	cos, sin float64
}

// diagonalise runs the implicit QL algorithm with Wilkinson's shift.
func (e Eigen) diagonalise(record bool) (d []float64, rotations []rotation) {
	d, b := slices.Clone(e.diagonal), slices.Clone(e.beside)
	n := len(d)
	if record {
		rotations = make([]rotation, 0, n*n*9/8)
	}
	negligible := func(i int) bool { return b[i]*b[i] <= 0x1p-106*math.Abs(d[i]*d[i+1])+1e-300 }
	for top := range n {
		for range 100 { // two or three suffice, unless there is a NaN
			end := top
			for end < n-1 && !negligible(end) {
				end++
			}
			if end == top {
				break
			}
			half := (d[top+1] - d[top]) / 2
			shift := d[top] - b[top]*b[top]/(half+math.Copysign(math.Hypot(half, b[top]), half))
			// Chase the bulge from the end of the block up to its top.
			pivot, cos, sin, moved := d[end]-shift, 1.0, 1.0, 0.0
			for i := end - 1; i >= top; i-- {
				bulge, kept := sin*b[i], cos*b[i]
				norm := math.Sqrt(bulge*bulge + pivot*pivot)
				if norm < 1e-140 {
					norm = math.Hypot(bulge, pivot)
				}
				if b[i+1], cos, sin = norm, 1, 0; norm > 0 {
					cos, sin = pivot/norm, bulge/norm
				}
				lower := d[i+1] - moved
				mixed := (d[i]-lower)*sin + 2*cos*kept
				moved = sin * mixed
				d[i+1], pivot = lower+moved, cos*mixed-kept
				if record {
					rotations = append(rotations, rotation{i, cos, sin})
				}
			}
			d[top], b[top], b[end] = d[top]-moved, pivot, 0
		}
	}
	return d, rotations
}
