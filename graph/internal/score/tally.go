package score

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// leastLarge is the count from which three terms of Stirling's series are exact to rounding.
const leastLarge = 64

// A tally holds the counts of a table's cells. Most are small and alike.
type tally struct {
	small   [leastLarge]int32 // how many cells have each count
	large   []uint64
	x, logs []float64
}

func (t *tally) reset() { t.small, t.large = [leastLarge]int32{}, t.large[:0] }

func (t *tally) add(count uint64) {
	if count < leastLarge {
		t.small[count]++
	} else {
		t.large = append(t.large, count)
	}
}

// addAll has no branch that depends on a count. It overwrites them.
func (t *tally) addAll(counts []int64) {
	occupied := 0
	for _, count := range counts {
		counts[occupied] = count
		occupied += int(uint64(-count) >> 63)
	}
	n := len(t.large)
	large := slices.Grow(t.large, occupied)[:n+occupied]
	for _, count := range counts[:occupied] {
		isLarge := uint64(leastLarge-1-count) >> 63
		t.small[uint64(count)%leastLarge] += int32(1 - isLarge)
		large[n] = uint64(count)
		n += int(isLarge)
	}
	t.large = large[:n]
}

func (t *tally) occupied() int {
	cells := len(t.large)
	for _, n := range t.small[1:] {
		cells += int(n)
	}
	return cells
}

// logRising returns Σ ln Γ(prior + count)/Γ(prior) over the cells.
func (t *tally) logRising(prior float64) (sum float64) {
	x, logs := sized(&t.x, leastLarge+len(t.large)), sized(&t.logs, leastLarge+len(t.large))
	x[0] = 1
	for count := 1; count < leastLarge; count++ {
		x[count] = x[count-1] * (prior + float64(count-1)) // at most (2500 + 63)⁶³, which is in range
	}
	for i, count := range t.large {
		x[leastLarge+i] = prior + float64(int64(count))
	}
	simd.Log(logs, x)
	for count, cells := range t.small {
		sum += float64(cells) * logs[count]
	}
	if len(t.large) == 0 {
		return sum
	}
	// Wholes and fractions are summed as integers, so that the order of the cells cannot reach the last digit.
	const unit = 1 << 36
	var wholes, fractions int64
	for i := leastLarge; i < len(x); i++ {
		u := 1 / x[i]
		log := (x[i]-0.5)*logs[i] - x[i] + u*(1.0/12-u*u*(1.0/360-u*u/1260))
		wholes, fractions = wholes+int64(log), fractions+int64((log-float64(int64(log)))*unit+0.5)
	}
	return sum + float64(wholes) + float64(fractions)/unit + float64(len(t.large))*(math.Log(2*math.Pi)/2-special.LogGamma(prior))
}
