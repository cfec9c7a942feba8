package gp

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/occam/occam/internal/simd"
)

// A spectrum is the periodogram of values at uneven places. It only proposes cycles; the evidence decides on them.
type spectrum struct {
	// power is at each frequency from 0, in steps of 1/(fineness·span).
	power    []float64
	fineness int
	span     float64
}

// spectrumOf spreads the values onto a grid with four nodes to the shortest period.
func (d *data) spectrumOf(axis int, values []float64) spectrum {
	const fineness = 8
	f := d.features[axis]
	cycles := min(f.span()/(2*f.spacing)+1, 8*float64(d.len()), 1<<18)
	nodes := 1 << bits.Len(uint(3*cycles))
	grid := make([]float64, fineness*nodes)
	for i, x := range d.x[axis] {
		node, share := math.Modf((x - f.low) / f.span() * float64(nodes))
		grid[int(node)] += (1 - share) * values[i]
		grid[int(node)+1] += share * values[i]
	}
	s := spectrum{make([]float64, int(fineness*cycles)), fineness, f.span()}
	for i, c := range fourier.NewFFT(len(grid)).Coefficients(nil, grid)[:len(s.power)] {
		s.power[i] = real(c)*real(c) + imag(c)*imag(c)
	}
	return s
}

const (
	// leastCycles is how often a cycle must come round to be proposed.
	leastCycles   = 2
	mostHarmonics = 8
)

func (s spectrum) period(bin int) float64 { return s.span * float64(s.fineness) / float64(bin) }

// surprises returns −ln of the chance of each power, were it noise at the level of its neighbours.
func (s spectrum) surprises() []float64 {
	surprises, least := make([]float64, len(s.power)), simd.Max(s.power)*1e-9+1e-300
	var near []float64
	for from := s.fineness; from < len(s.power); from += s.fineness {
		reach := s.fineness * min(from/s.fineness, max(from/s.fineness/3, 8), 30)
		near = near[:0]
		for i := from - reach + s.fineness/2; i < min(from+reach+s.fineness, len(s.power)); i += s.fineness {
			near = append(near, s.power[i])
		}
		slices.Sort(near)
		background, degrees := least+near[(len(near)-1)/2]/math.Ln2, float64(len(near))/2 // the median is itself uncertain
		for i := from; i < min(from+s.fineness, len(s.power)); i++ {
			surprises[i] = degrees * math.Log1p(s.power[i]/background/degrees)
		}
	}
	return surprises
}

// strongest returns the bin that stands out most together with its harmonics, and by how much.
func (s spectrum) strongest(surprises []float64) (bin int, score float64) {
	const cost = 2.5
	score = math.Inf(-1)
	for i := leastCycles * s.fineness; i < len(surprises); i++ {
		sum := surprises[i]
		for h := 2; ; h++ {
			if sum > score {
				bin, score = i, sum
			}
			if h > mostHarmonics || h*i >= len(surprises) {
				break
			}
			sum += simd.Max(surprises[h*i-h/2:min(h*i+h/2+1, len(surprises))]) - cost
		}
	}
	return bin, score
}

// canCycle reports whether a feature has room for a cycle to show.
func (f feature) canCycle() bool { return f.Levels == nil && f.span() >= 4*leastCycles*f.spacing }

// sharpest returns the periods that stand out in a model's α = K⁻¹y, whose periodogram is
// the score test for adding a wave. If it is eager, it returns the first even if chance could explain it.
func (d *data) sharpest(axis int, alpha []float64, eager bool) (periods []float64) {
	if !d.features[axis].canCycle() {
		return nil
	}
	s := d.spectrumOf(axis, alpha)
	surprises, chance := s.surprises(), math.Log(float64(len(s.power))/float64(s.fineness))+4
	for len(periods) < 2 {
		bin, score := s.strongest(surprises)
		if score <= 0 || score < chance && (!eager || len(periods) > 0) {
			break
		}
		periods = append(periods, s.period(bin))
		s.erase(surprises, bin)
	}
	return periods
}

// erase clears the values about a bin and its harmonics.
func (s spectrum) erase(values []float64, bin int) {
	for at := bin; at < len(values) && at <= mostHarmonics*bin; at += bin {
		clear(values[at-s.fineness : min(at+s.fineness+1, len(values))])
	}
}

// loudest returns the periods with the most power in the target less its slope. A smooth curve can follow a few cycles, and so hide them from α.
func (d *data) loudest(axis int) (periods []float64) {
	f := d.features[axis]
	if !f.canCycle() {
		return nil
	}
	y, x := d.centred(nil, 0, d.len()), make([]float64, d.len())
	simd.Affine(x, d.x[axis], f.mean, 1/f.spread, 0)
	simd.AddScaled(y, y, x, -simd.Dot(x, y)/simd.Dot(x, x))
	s := d.spectrumOf(axis, y)
	peaks := make([]float64, len(s.power))
	for i := leastCycles * s.fineness; i < len(peaks); i++ {
		if s.power[i] == simd.Max(s.power[i-s.fineness:min(i+s.fineness, len(peaks))]) {
			peaks[i] = s.power[i]
		}
	}
	for least := simd.Max(peaks) / 20; len(periods) < 2 && simd.Max(peaks) > least; {
		bin := slices.Index(peaks, simd.Max(peaks))
		periods = append(periods, s.period(bin))
		s.erase(peaks, bin)
	}
	return periods
}

// propose returns the sharpest periods, and then those of some others that differ.
func (d *data) propose(axis int, alpha []float64, eager bool, others []float64) []float64 {
	f, periods := d.features[axis], []float64(nil)
	for _, period := range append(d.sharpest(axis, alpha, eager), others...) {
		if f.aliasesWeek(period) {
			period = 7 * f.spacing
		}
		if !slices.ContainsFunc(periods, func(p float64) bool { return samePeriod(p, period, f.span()) }) {
			periods = append(periods, period)
		}
	}
	return periods
}

// aliasesWeek reports whether a period is 7/2 or 7/3 even steps. Seen at those steps, it is a cycle of 7 taken in another order.
func (f feature) aliasesWeek(period float64) bool {
	steps := f.span() / f.spacing
	return steps > 30 && math.Abs(steps-math.Round(steps)) < 1e-6 &&
		(samePeriod(period, 7*f.spacing/2, 2*f.span()) || samePeriod(period, 7*f.spacing/3, 2*f.span()))
}

// samePeriod reports whether two cycles drift less than half a turn apart over a span.
func samePeriod(a, b, span float64) bool { return math.Abs(span/a-span/b) < 0.5 }
