package forecast

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/simd"
)

const maxOrder = 16

// stationary gives the coefficients and autocovariances of the autoregression
// with these partial autocorrelations, by Durbin and Levinson's recursion.
func stationary(partials []float64, shock float64, coefficients, covariances []float64) {
	covariances[0] = shock
	for _, r := range partials {
		covariances[0] /= 1 - r*r
	}
	for k, r := range partials {
		for i, j := 0, k-1; i <= j; i, j = i+1, j-1 {
			coefficients[i], coefficients[j] = coefficients[i]-r*coefficients[j], coefficients[j]-r*coefficients[i]
		}
		coefficients[k], covariances[k+1] = r, 0
		for i, c := range coefficients[:k+1] {
			covariances[k+1] += c * covariances[k-i]
		}
	}
}

// burg returns Burg's partial autocorrelations of x, which has no gaps, up to
// the order that pays its way, and roughly the log evidence per point of that autoregression.
func burg(x []float64, most int) (partials []float64, logEach float64) {
	n, forward := float64(len(x)), make([]float64, len(x))
	simd.Affine(forward, x, simd.Sum(x)/n, 1, 0)
	backward, order := slices.Clone(forward), 0
	log := -math.Log(simd.Dot(forward, forward)/n) / 2
	for logEach = log; len(partials) < min(most, len(x)/5); {
		forward, backward = forward[1:], backward[:len(backward)-1]
		r := 2 * simd.Dot(forward, backward) / (simd.Dot(forward, forward) + simd.Dot(backward, backward))
		if math.IsNaN(r) {
			break
		}
		for i := range forward {
			forward[i], backward[i] = forward[i]-r*backward[i], backward[i]-r*forward[i]
		}
		partials = append(partials, min(max(r, -0.995), 0.995))
		if log += -math.Log1p(-min(r*r, 1-1e-9))/2 - 1.5/n; log > logEach {
			order, logEach = len(partials), log
		}
	}
	return partials[:order], logEach
}

// bridged returns values with straight lines across their gaps.
func bridged(values []float64) []float64 {
	filled, last := slices.Clone(values), 0
	for t, v := range values {
		if math.IsNaN(v) {
			continue
		}
		for i := last + 1; i < t; i++ {
			filled[i] = values[last] + (v-values[last])*float64(i-last)/float64(t-last)
		}
		last = t
	}
	return filled
}

func changesOf(x []float64) []float64 {
	changes := make([]float64, len(x)-1)
	simd.Sub(changes, x[1:], x)
	return changes
}
