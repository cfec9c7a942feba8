package special

import (
	"math"
	"sync"

	"github.com/occam/occam/internal/simd"
)

// softmaxRows is how many rows go through all of Softmax's steps together, to stay in the cache.
const softmaxRows = 512

var softmaxSums = sync.Pool{New: func() any { return new([softmaxRows]float64) }}

// Softmax turns log weights into probabilities, in place: classes[c][i] is the
// value of class c in row i, for each i below len(logSum). It sets logSum[i] to
// the row's ln Σ exp. A weight may be −Inf, but not +Inf; a row with only −Inf
// gets equal probabilities.
func Softmax(classes [][]float64, logSum []float64) {
	sums := softmaxSums.Get().(*[softmaxRows]float64)
	defer softmaxSums.Put(sums)
	for from := 0; from < len(logSum); from += softmaxRows {
		to := min(from+softmaxRows, len(logSum))
		peak, sum := logSum[from:to], sums[:to-from]
		copy(peak, classes[0][from:to])
		for _, class := range classes[1:] {
			simd.Larger(peak, peak, class[from:to])
		}
		clear(sum)
		for _, class := range classes {
			p := class[from:to]
			simd.Sub(p, p, peak)
			simd.Exp(p, p)
			simd.Add(sum, sum, p)
		}
		if math.IsInf(simd.Min(peak), -1) {
			shareEqually(classes, from, peak, sum)
		}
		for _, class := range classes {
			simd.Div(class[from:to], class[from:to], sum)
		}
		simd.Log(sum, sum)
		simd.Add(peak, peak, sum)
	}
}

// shareEqually mends the rows in which no class has any weight.
func shareEqually(classes [][]float64, from int, peak, sum []float64) {
	for i := range peak {
		if math.IsInf(peak[i], -1) {
			sum[i] = float64(len(classes))
			for _, class := range classes {
				class[from+i] = 1
			}
		}
	}
}
