package regress

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// lanes solve every subset of a few terms at once. Each element of the Gram
// matrix is a vector with a lane for each subset of the terms so far. The next
// term doubles the lanes: the lower half leave it out and stay as they are,
// and the upper half eliminate its columns. Bit t of a lane is term t.
type lanes struct {
	starts []int // of each term's columns; last is y, the response's
	y      int
	// Upper triangles of vectors.
	gram, ratios, scatter [][][]float64
	inverses, means       [][]float64
	ones, share, apart    []float64
}

func newLanes(widths []int) *lanes {
	l, count := &lanes{starts: []int{0}}, 1<<len(widths)
	var lengths []int
	for t, width := range widths {
		l.y += width
		l.starts, lengths = append(l.starts, l.y), append(lengths, slices.Repeat([]int{2 << t}, width)...)
	}
	vectors := func(from int, length func(i int) int) [][]float64 {
		row := make([][]float64, l.y+1)
		for i := from; i <= l.y; i++ {
			row[i] = make([]float64, length(i))
		}
		return row
	}
	lengths = append(lengths, count)
	for i, length := range lengths {
		whole, half := func(int) int { return length }, func(int) int { return length / 2 }
		l.gram, l.scatter, l.ratios = append(l.gram, vectors(i, whole)), append(l.scatter, vectors(i, whole)), append(l.ratios, vectors(i+1, half))
	}
	l.means, l.inverses = vectors(0, func(i int) int { return lengths[i] }), vectors(0, func(i int) int { return lengths[i] / 2 })
	l.ones, l.share, l.apart = slices.Repeat([]float64{1}, count/2), make([]float64, count/2), make([]float64, count/2)
	return l
}

// residuals takes the terms' columns and the response from the end of m, and
// returns each subset's residual sum of squares: +Inf if it is rank-deficient.
func (l *lanes) residuals(m linalg.Matrix) []float64 {
	first := m.Rows - l.y - 1
	for i := range l.y + 1 {
		for j := i; j <= l.y; j++ {
			l.gram[i][j][0] = m.At(first+i, first+j)
		}
	}
	for t := range len(l.starts) - 1 {
		for c, from := l.starts[t], 0; c < l.starts[t+1]; c, from = c+1, 1<<t {
			l.eliminate(c, from, 1<<t)
		}
	}
	return l.gram[l.y][l.y]
}

// eliminate takes column c out of n lanes, starting at from, and writes the result to lanes n to 2n.
func (l *lanes) eliminate(c, from, n int) {
	pivotRow, ratios := l.gram[c], l.ratios[c]
	pivots, inverses := pivotRow[c][from:from+n], l.inverses[c]
	simd.Div(inverses, l.ones, pivots)
	aliased := !(simd.Min(pivots) > linalg.Aliased)
	for lane := 0; aliased && lane < n; lane++ {
		if !(pivots[lane] > linalg.Aliased) {
			inverses[lane] = 0
		}
	}
	for i := c + 1; i <= l.y; i++ {
		simd.Mul(ratios[i], pivotRow[i][from:], inverses)
		for j, element := range l.gram[i][i:] {
			simd.MulSub(element[n:2*n], element[from:], ratios[i], pivotRow[i+j][from:])
		}
	}
	for lane := 0; aliased && lane < n; lane++ {
		if inverses[lane] == 0 {
			l.gram[l.y][l.y][n+lane] = math.Inf(1)
		}
	}
}

// average runs the elimination backwards, to the posterior moments over all
// subsets. A column's slope is −Σ ratio·z plus independent noise of variance
// spread/pivot, where z are the later slopes and, for the response, δ − 1. So
// moments pass from each half of the lanes to their union.
//
// On entry means[y] and scatter[y][y] hold each lane's mean and weighted
// variance of δ − 1, and spreads is weighted. On return lane 0 has the moments
// of all z, and the totals of weights and spreads.
func (l *lanes) average(weights, spreads []float64) {
	for t := len(l.starts) - 2; t >= 0; t-- {
		n := 1 << t
		for c := l.starts[t+1] - 1; c >= l.starts[t]; c-- {
			l.substitute(c, n, spreads[n:])
		}
		l.joinHalves(l.starts[t], n, weights)
		simd.Add(spreads[:n], spreads, spreads[n:])
	}
}

// substitute adds the moments of column c: zero in the lower n lanes, and from its ratios in the upper.
func (l *lanes) substitute(c, n int, spreads []float64) {
	ratios, row := l.ratios[c], l.scatter[c]
	clear(l.means[c])
	mean, variance := l.means[c][n:], row[c][n:]
	clear(row[c][:n])
	simd.Mul(variance, spreads, l.inverses[c])
	for j := c + 1; j <= l.y; j++ {
		simd.MulSub(mean, mean, ratios[j], l.means[j][n:])
		clear(row[j])
		covariance := row[j][n:]
		for i := c + 1; i <= l.y; i++ {
			simd.MulSub(covariance, covariance, ratios[i], l.scatter[min(i, j)][max(i, j)][n:])
		}
		simd.MulSub(variance, variance, ratios[j], covariance)
	}
}

// joinHalves merges the upper n lanes into the lower, for the columns from first on.
func (l *lanes) joinHalves(first, n int, weights []float64) {
	lower, upper, share, apart := weights[:n], weights[n:2*n], l.share[:n], l.apart[:n]
	simd.Add(apart, lower, upper)
	simd.Affine(apart, apart, 0, 1, 1e-300) // so that 0/0 is 0
	simd.Div(share, upper, apart)
	for _, mean := range l.means[first:] {
		simd.Sub(mean[n:2*n], mean[n:], mean) // the upper lanes now hold the difference
		simd.MulAdd(mean[:n], mean, share, mean[n:])
	}
	simd.Mul(share, share, lower)
	for i := first; i <= l.y; i++ {
		simd.Mul(apart, share, l.means[i][n:])
		for j, element := range l.scatter[i][i:] {
			simd.Add(element[:n], element, element[n:])
			simd.MulAdd(element[:n], element, apart, l.means[i+j][n:])
		}
	}
	simd.Add(lower, lower, upper)
}
