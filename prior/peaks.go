package prior

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam/occam/internal/formula"
	"github.com/occam/occam/internal/special"
)

const (
	// prominence is how far a log density must fall on both sides of a peak.
	prominence = 1e-3
	mostPeaks  = 32
)

// A sample is a function's value at a point.
type sample struct{ at, value float64 }

func byPlace(a, b sample) int { return cmp.Compare(a.at, b.at) }
func byValue(a, b sample) int { return cmp.Compare(a.value, b.value) }

// anchors returns, in order, the support's finite ends and the density's peaks and poles.
// Logarithms show the way to a peak from however far, so a sparse search finds a narrow one.
func anchors(d distribution, support Support, thorough bool) (found []float64) {
	logDensity := func(x float64) float64 {
		if support.Discrete {
			x = math.Round(x)
		}
		if value := d.logDensity(formula.Wide{High: x}, nil); value < math.Inf(1) {
			return value
		}
		return math.Inf(-1)
	}
	for _, hint := range d.hints {
		if support.holds(hint) && !support.Discrete && math.IsInf(logDensity(hint), -1) {
			found = append(found, hint)
		}
	}
	var samples []sample
	for _, x := range probes(d.hints, support, thorough) {
		samples = append(samples, sample{x, logDensity(x)})
	}
	peaks := peaksOf(samples, logDensity)
	slices.SortStableFunc(peaks, byValue)
	for _, peak := range peaks[max(0, len(peaks)-mostPeaks):] {
		if support.Discrete {
			peak.at = math.Round(peak.at)
		}
		found = append(found, peak.at)
	}
	if found = slices.DeleteFunc(append(found, support.Lower, support.Upper), func(x float64) bool { return !special.Finite(x) }); len(found) == 0 {
		return []float64{0}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// probes returns the hints, the points between them, and ladders of distances from 0 and the support's ends.
func probes(hints []float64, support Support, thorough bool) (xs []float64) {
	for _, hint := range hints {
		xs = append(xs, hint, -hint, hint/2, 2*hint)
	}
	tidy := func() {
		xs = slices.DeleteFunc(xs, func(x float64) bool { return !support.holds(x) })
		slices.Sort(xs)
		xs = slices.Compact(xs)
	}
	tidy()
	for i := range len(xs) - 1 {
		xs = append(xs, xs[i]/2+xs[i+1]/2)
	}
	far, step := 36.0, 2.0
	if thorough {
		far, step = reach, 0.25
	}
	for u := -far; u <= far; u += step {
		distance := math.Exp(u)
		xs = append(xs, distance, -distance, support.Lower+distance, support.Upper-distance)
	}
	tidy()
	return xs
}

// peaksOf refines each sample that stands out from those on both sides of it.
func peaksOf(samples []sample, f func(float64) float64) (peaks []sample) {
	for i, s := range samples {
		level := s.value - prominence - 1e-12*math.Abs(s.value)
		left, right := i-1, i+1
		for left >= 0 && level <= samples[left].value && samples[left].value < s.value {
			left--
		}
		if left < 0 || !(samples[left].value < level) {
			continue
		}
		for right < len(samples) && level <= samples[right].value && samples[right].value <= s.value {
			right++
		}
		if right < len(samples) && samples[right].value < level {
			peaks = append(peaks, climb(f, samples[left], s, samples[right]))
		}
	}
	return peaks
}

// climb narrows a bracket by golden sections, until f is level across it.
func climb(f func(float64) float64, a, best, b sample) sample {
	for range 200 {
		if math.Abs(b.at-best.at) < math.Abs(a.at-best.at) {
			a, b = b, a
		}
		x := best.at + (2-math.Phi)*(b.at-best.at)
		if x == best.at || best.value-min(a.value, b.value) < prominence {
			break
		}
		if next := (sample{x, f(x)}); next.value > best.value {
			a, best = best, next
		} else {
			b = next
		}
	}
	return best
}
