package forecast

import (
	"math"
	"slices"
)

const (
	// spikeSize is how far a spike stands from both its neighbours, in standard deviations of the usual change.
	spikeSize = 6
	// More than one spike in spikeRarity values is the way of the series, and none is left out.
	spikeRarity = 50
	// nearby is how many changes on each side set the local standard.
	nearby = 10
)

// spikes returns the steps at which a series, less its season, leaps away and straight back.
// The last value is never one, since it may be a new level; nor is one that may come round with a period.
func spikes(rest, periods []float64) (found []int) {
	var steps []int
	var present []float64
	for t, v := range rest {
		if !math.IsNaN(v) {
			steps, present = append(steps, t), append(present, v)
		}
	}
	if len(present) <= nearby {
		return nil
	}
	changes, leaps := changesOf(present), make([]float64, len(rest))
	for i, change := range changes {
		if i == 0 && math.Abs(changes[1]) < math.Abs(change)/3 {
			leaps[0] = -change
		} else if i > 0 && change*changes[i-1] < 0 {
			leaps[steps[i]] = math.Copysign(min(math.Abs(change), math.Abs(changes[i-1])), -change)
		}
	}
	usual := robustSpread(changes)
	for i, t := range steps {
		size := math.Abs(leaps[t]) / spikeSize
		if usual > 1e-6 && size > usual && size > robustSpread(changes[max(i-nearby, 0):min(i+nearby, len(changes))]) &&
			!slices.ContainsFunc(periods, func(period float64) bool { return mayRecur(leaps, t, period) }) {
			found = append(found, t)
		}
	}
	if len(found) > max(len(present)/spikeRarity, 1) {
		return nil
	}
	return found
}

// mayRecur reports whether a leap has its like a period away, or the series has no such step to tell by.
func mayRecur(leaps []float64, t int, period float64) bool {
	untold := period < float64(len(leaps))
	for _, lag := range []float64{math.Floor(period), math.Ceil(period), -math.Floor(period), -math.Ceil(period)} {
		if other := t + int(lag); 0 <= other && other < len(leaps)-1 {
			if untold = false; leaps[other]/leaps[t] > 0.3 {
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
