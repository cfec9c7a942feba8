package forecast

import (
	"math"
	"slices"
)

const (
	// leapSize is the least leap, in standard deviations of the usual change.
	leapSize = 6
	// More than one spike in spikeRarity values is the way of the series, and none is left out.
	spikeRarity = 12
	// nearby is how many changes on each side set the local standard.
	nearby = 10
	// lately is how many values back a shift is sought. Any level has caught up with an earlier one.
	lately = 24
	// alike is the least share of a leap that counts as its like.
	alike = 0.3
)

// leaps are what a Gaussian model would be led astray by. Steps count back from the first to come.
type leaps struct {
	// spikes leap away and straight back.
	spikes []int
	// recurring would be spikes, but for a like one a period away.
	recurring []int
	// shift is the last leap that held, if its size is not 0. That is in usual changes.
	shift int
	size  float64
}

// findLeaps looks at a series less its season. The last value is never a leap, since
// it could be of either kind; nor is one that may come round with a period.
func findLeaps(rest, periods []float64) (found leaps) {
	var steps []int
	var present []float64
	for t, v := range rest {
		if !math.IsNaN(v) {
			steps, present = append(steps, t), append(present, v)
		}
	}
	n := len(present)
	if n <= nearby {
		return found
	}
	// At each step, how far it stands from both neighbours, and how far it and the next few stand from the last few.
	changes, peaks, rises := changesOf(present), make([]float64, len(rest)), make([]float64, len(rest))
	if math.Abs(changes[1]) < math.Abs(changes[0])/3 {
		peaks[0] = -changes[0]
	}
	for i := 1; i < n-1; i++ {
		before, after := present[max(i-3, 0):i], present[i:min(i+6, n)]
		peaks[steps[i]] = apart(present[i:i+1], []float64{present[i-1], present[i+1]})
		rises[steps[i]] = apart(after, before)
	}
	usual := robustSpread(changes)
	for i, t := range steps {
		leaps := func(sizes []float64) bool {
			size := math.Abs(sizes[t]) / leapSize
			return usual > 1e-6 && size > usual && size > robustSpread(changes[max(i-nearby, 0):min(i+nearby, n-1)])
		}
		recurs := func(sizes []float64) bool {
			return slices.ContainsFunc(periods, func(period float64) bool { return mayRecur(sizes, t, period) })
		}
		switch wild := leaps(peaks); {
		case wild && !recurs(peaks):
			found.spikes = append(found.spikes, t-len(rest))
		case wild:
			found.recurring = append(found.recurring, t-len(rest))
		case i >= n-lately && leaps(rises) && !recurs(rises):
			found.shift, found.size = t-len(rest), math.Abs(rises[t])/usual
		}
	}
	if len(found.spikes) > max(n/spikeRarity, 2) {
		found.spikes = nil
	}
	return found
}

// apart returns how far all of a lie above all of b, or minus how far below, or else 0.
func apart(a, b []float64) float64 {
	return max(slices.Min(a)-slices.Max(b), 0) + min(slices.Max(a)-slices.Min(b), 0)
}

// shocks returns the variance that the shift adds to the level at each step, in units of that of the
// usual shocks. The steps to come each get a share, as if shifts went on at one in so many steps.
func (l leaps) shocks(steps, horizon int) []float64 {
	if l.size == 0 || steps+l.shift < 1 {
		return nil
	}
	variance := min(l.size*l.size, 1e8)
	all := append(make([]float64, steps), slices.Repeat([]float64{variance / float64(steps)}, horizon)...)
	all[steps+l.shift] = variance
	return all
}

// mayRecur reports whether a leap has its like a period away, or the series has no such step to tell by.
func mayRecur(sizes []float64, t int, period float64) bool {
	untold := period < float64(len(sizes))
	for _, lag := range []float64{math.Floor(period), math.Ceil(period), -math.Floor(period), -math.Ceil(period)} {
		if other := t + int(lag); 0 <= other && other < len(sizes)-1 {
			if untold = false; sizes[other]/sizes[t] > alike {
				return true
			}
		}
	}
	return untold
}

// robustSpread returns the standard deviation of a normal about 0 whose sizes have the same 80th percentile.
func robustSpread(x []float64) float64 {
	sizes := make([]float64, len(x))
	for i, v := range x {
		sizes[i] = math.Abs(v)
	}
	slices.Sort(sizes)
	return sizes[(len(x)-1)*4/5] / 1.2816
}
