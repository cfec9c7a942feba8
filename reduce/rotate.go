package reduce

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// canonical returns the rotation of the loadings in which ΛᵀΨ⁻¹Λ is diagonal and falls.
func canonical(loadings linalg.Matrix, noise []float64) linalg.Matrix {
	_, turn := linalg.NewEigen(newInference(loadings, noise).whole).Leading(loadings.Rows)
	return turn.Times(loadings)
}

// varimax turns pairs of factors until the squares of the loadings, with each
// column's scaled to sum to 1, vary as much as they can (Kaiser 1958). The strongest come first.
func varimax(loadings linalg.Matrix) linalg.Matrix {
	k, d := loadings.Rows, loadings.Columns
	lengths := mapped((&scatter{root: loadings}).withDiagonal(d).diagonal, func(v float64) float64 { return math.Sqrt(v + 1e-300) })
	m, u, v := loadings.Clone(), make([]float64, d), make([]float64, d)
	scaleColumns(m, mapped(lengths, func(v float64) float64 { return 1 / v }))
	// Any rotation fits as well, so one that is not quite the best does no harm.
	mostSweeps := min(500, 50+2e7/(1+k*k*d))
	for sweep, largest := 0, 1.0; sweep < mostSweeps && largest > 1e-10; sweep++ {
		largest = 0
		for a := range k {
			for b := range a {
				// With u + iv = (x + iy)², four times the best angle is that of Σ(u+iv)² − (Σ(u+iv))²/d.
				x, y := m.Row(b), m.Row(a)
				simd.Mul(u, x, x)
				simd.MulSub(u, u, y, y)
				simd.Mul(v, x, y)
				simd.Add(v, v, v)
				su, sv := simd.Sum(u), simd.Sum(v)
				sine, cosine := 2*(simd.Dot(u, v)-su*sv/float64(d)), simd.Dot(u, u)-simd.Dot(v, v)-(su*su-sv*sv)/float64(d)
				sin, cos := math.Sincos(math.Atan2(sine, cosine) / 4)
				simd.Rotate(x, y, cos, sin)
				largest = max(largest, math.Abs(sin))
			}
		}
	}
	scaleColumns(m, lengths)
	order, sorted := index.UpTo[int](k), linalg.New(k, d)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(simd.Dot(m.Row(b), m.Row(b)), simd.Dot(m.Row(a), m.Row(a))) })
	for place, i := range order {
		copy(sorted.Row(place), m.Row(i))
	}
	return sorted
}

// fixSigns makes each row's largest loading in magnitude positive.
func fixSigns(loadings linalg.Matrix) {
	scaleRows(loadings, func(i int) float64 { return math.Copysign(1, simd.Max(loadings.Row(i))+simd.Min(loadings.Row(i))) })
}
