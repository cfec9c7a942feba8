package forecast

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/internal/timeline"
)

// yearlyPeaks are leaps that come round on the same date, like Christmas Eve. A season of a year has so
// many places that its normal prior would all but flatten them. They map a step to what its value would else have been.
type yearlyPeaks map[int]float64

// findPeaks follows each recurring leap through the years either way, for as long as it has its like.
// The rest is the last of the values less their season, on the data's scale.
func findPeaks(values, rest []float64, data *scaled, recurring []int, calendar timeline.Calendar) yearlyPeaks {
	peaks, line, least := yearlyPeaks{}, bridged(rest), simd.Min(values)
	height := func(t int) float64 {
		i := t - len(values) + len(rest)
		if i < 1 || i >= len(rest)-1 {
			return math.NaN()
		}
		return data.unit * (rest[i] - (line[i-1]+line[i+1])/2)
	}
	mark := func(t int) {
		if peaks[t] = max(values[t]-height(t), least); data.logged {
			peaks[t] = values[t] / math.Exp(height(t))
		}
	}
	var untold []int // those whose date is in no other year
	for _, step := range recurring {
		leap := len(values) + step
		for _, years := range []int{-1, 1} {
			for t := leap; ; {
				if t = calendar.Anniversary(t, years); calendar.Step > 1 && !(height(t)/height(leap) > alike) {
					t += years // a year of 53 weeks
				}
				if !(height(t)/height(leap) > alike) {
					break
				}
				mark(leap)
				mark(t)
			}
		}
		if special.Finite(height(leap)) && !special.Finite(height(calendar.Anniversary(leap, -1))) && !special.Finite(height(calendar.Anniversary(leap, 1))) {
			untold = append(untold, leap)
		}
	}
	if len(peaks) >= 6 { // where three dates have come round, as paydays do, the others will too
		for _, t := range untold {
			mark(t)
		}
	}
	return peaks
}

// before returns the peaks on the date of step t, from the last year that has a value there to the first that had none.
func (peaks yearlyPeaks) before(t int, values []float64, calendar timeline.Calendar) (steps []int) {
	for t = calendar.Anniversary(t, -1); t >= 0; t = calendar.Anniversary(t, -1) {
		if _, ok := peaks[t]; ok {
			steps = append(steps, t)
		} else if t < len(values) && !math.IsNaN(values[t]) {
			break
		}
	}
	return steps
}

// addPeaks raises each step by the mean height of the peaks on its date, and widens it by their spread.
func (m *mixture) addPeaks(peaks yearlyPeaks, values []float64, calendar timeline.Calendar) {
	horizon := len(m.Parts[0].Locations) - 1
	for h := 0; h < horizon && len(peaks) > 0; h++ {
		steps := peaks.before(len(values)+h, values, calendar)
		if len(steps) == 0 {
			continue
		}
		for _, p := range m.Parts {
			heights := make([]float64, len(steps))
			for i, t := range steps {
				if heights[i] = values[t] - peaks[t]; p.Law == logLaw {
					heights[i] = math.Log(max(values[t]/peaks[t], 1e-3))
				}
			}
			mean := stat.Mean(heights, nil)
			sd := floats.Distance(heights, slices.Repeat([]float64{mean}, len(heights)), 2) / math.Sqrt(float64(len(heights)))
			// Few peaks say little of their spread, so a tenth of their height is added to it.
			spread := math.Hypot(sd, mean/10) * (1 + 1/float64(len(steps)))
			if p.Law == logLaw {
				usual := math.Exp(p.Locations[h])
				p.add(horizon, usual*math.Expm1(mean), usual*math.Exp(mean)*spread)
			} else {
				p.add(horizon, mean, spread)
			}
			p.Locations[h], p.Scales[h] = p.Locations[h]+mean, math.Hypot(p.Scales[h], spread)
		}
	}
}
