package regress

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam/occam/internal/simd"
)

// leaders keep the best of the subsets offered.
type leaders struct {
	room int
	list []scored
	// bar is a log posterior below which no subset can be among them.
	bar float64
}

// mappedModels is how many subsets the map of models shows, whatever Top is.
const mappedModels = 30

func newLeaders(top int) *leaders {
	return &leaders{room: max(top, mappedModels), bar: -math.MaxFloat64}
}

func (l *leaders) offer(models ...scored) {
	if l.list = append(l.list, models...); len(l.list) >= 2*l.room {
		l.sorted()
	}
}

func (l *leaders) sorted() []scored {
	slices.SortFunc(l.list, func(a, b scored) int {
		return cmp.Or(cmp.Compare(b.logPosterior, a.logPosterior), slices.Compare(a.Terms, b.Terms))
	})
	if len(l.list) >= l.room {
		l.list = l.list[:l.room]
		l.bar = l.list[l.room-1].logPosterior
	}
	return l.list
}

// sampleSize returns how many subsets, each of about k slopes, to solve for the shape of the posterior.
func sampleSize(k int) int {
	size := float64(k + 1)
	return int(max(8, min(4096, 1e7/(size*size), 2e9/(size*size*size))))
}

// drawEvenly is systematic sampling. Of draws evenly spaced points between 0
// and 1 it takes those between from and to, which weights share among them, and
// visits each index that gets any, with its own weight or, if that is less, a point's.
func drawEvenly(weights []float64, from, to float64, draws int, visit func(i int, weight float64)) {
	pointsBelow := func(x float64) int { return min(draws, int(x*float64(draws)+0.5)) }
	taken, end := pointsBelow(from), pointsBelow(to)
	for i := 0; i < len(weights) && taken < end; i++ {
		from += weights[i]
		if reached := min(end, pointsBelow(from)); reached > taken {
			visit(i, min(1, max(weights[i], 1/float64(draws))))
			taken = reached
		}
	}
}

// resample leaves about so many of the weights above 0, with the same total. Those
// over a threshold, which is at least least, stay as they are, and the rest are drawn
// evenly to share their own total (Fearnhead and Clifford's optimal resampling).
func resample(weights []float64, count int, least float64) {
	if len(weights) <= count && least == 0 {
		return
	}
	light, heavy, threshold := simd.Sum(weights), 0, math.Inf(1)
	for before := -1; heavy > before && heavy < count-1; {
		threshold, before = max(least, light/float64(count-heavy)), heavy
		light, heavy = 0, 0
		for _, w := range weights {
			if w > threshold {
				heavy++
			} else {
				light += w
			}
		}
	}
	draws, below, taken := math.Ceil(light/threshold), 0.0, 0.0
	for i, w := range weights {
		if w <= threshold && w > 0 {
			below += w
			reached := math.Round(below / light * draws)
			weights[i], taken = (reached-taken)*light/draws, reached
		}
	}
}

// scaledSums are in units of e^logUnit, which grows with what is added.
type scaledSums struct {
	sums    []float64
	logUnit float64
}

func newScaledSums(n int) *scaledSums { return &scaledSums{make([]float64, n), -math.MaxFloat64} }

func (s *scaledSums) add(values []float64, logUnit float64) {
	if logUnit > s.logUnit {
		simd.Scale(s.sums, s.sums, math.Exp(s.logUnit-logUnit))
		s.logUnit = logUnit
	}
	simd.AddScaled(s.sums, s.sums, values, math.Exp(logUnit-s.logUnit))
}
