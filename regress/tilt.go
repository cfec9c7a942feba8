package regress

import (
	"math"
	"slices"
)

// traffic counts, for each size of subset, the terms tried and their chances of going in and out.
type traffic []struct{ tries, up, down float64 }

// mostTilt keeps the weights that undo a tilt far from underflow.
const mostTilt = 50

// nextTilt returns what to add to the log prior of each size to fill the posterior's valleys.
//
// With more terms than rows, a few terms and nearly as many as the rows may both be probable, and
// chains seldom cross the sizes between. The flows between two sizes balance, which gives their odds.
func nextTilt(chains []*chain) []float64 {
	old := chains[0].tilt
	all := make(traffic, len(old))
	for _, c := range chains {
		for size, own := range c.traffic {
			all[size].tries, all[size].up, all[size].down = all[size].tries+own.tries, all[size].up+own.up, all[size].down+own.down
		}
	}
	first, last := len(old), 0
	for size, at := range all {
		if at.tries > 0 {
			first, last = min(first, size), size
		}
	}
	logs, tilt := make([]float64, len(old)), make([]float64, len(old))
	for size := first + 1; size <= last; size++ {
		// Where there is no traffic, the tilted posterior counts as level.
		logs[size] = logs[size-1] - old[size] + old[size-1]
		if below, at := all[size-1], all[size]; below.up >= 1 && at.down >= 1 {
			logs[size] += math.Log(below.up / below.tries * at.tries / at.down)
		}
	}
	for size := first; size <= last; size++ {
		tilt[size] = min(mostTilt, min(slices.Max(logs[first:size+1]), slices.Max(logs[size:last+1]))-logs[size])
	}
	return tilt
}
