package forecast

import (
	"math"
	"math/bits"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/occam/occam/internal/simd"
)

// A spectrum says how far each frequency of a series stands out from its
// neighbours. It only proposes cycles; the evidence decides on them.
type spectrum struct {
	steps int
	// logOdds are for a line at each frequency from 0 to ½, against the background alone.
	logOdds []float64
}

func newSpectrum(values []float64) *spectrum {
	x := changesOf(bridged(values))
	n, mean := len(x), simd.Sum(x)/float64(len(x))
	padded := make([]float64, 1<<bits.Len(uint(6*n)))
	for t, v := range x {
		edge := min(1, 10*(float64(min(t, n-1-t))+0.5)/float64(n)) // a taper, so that strong lines leak less
		padded[t] = (v - mean) * edge * edge * (3 - 2*edge)
	}
	power := make([]float64, len(padded)/2+1)
	for i, c := range fourier.NewFFT(len(padded)).Coefficients(nil, padded) {
		// Taking changes flattens a trend's spectrum but tilts that of noise, so half of it is undone.
		power[i] = math.Pow(cmplx.Abs(c), 2) / (math.Sin(math.Pi*float64(i)/float64(len(padded))) + 1/float64(n))
	}
	s := &spectrum{n, make([]float64, len(power))}
	stride, least := len(padded)/n, simd.Max(power)*1e-6+1e-300
	var near []float64
	for from := 0; from < len(power); from += 2 * stride {
		reach := stride * min(max(from/stride/2, 8), 40)
		near = near[:0]
		for i := max(from+stride-reach, stride); i < min(from+stride+reach, len(power)); i += stride {
			near = append(near, power[i])
		}
		slices.Sort(near)
		background := least
		if len(near) > 0 {
			background += near[len(near)/2] / math.Ln2
		}
		for i := from; i < min(from+2*stride, len(power)); i++ {
			const degrees, lineCost = 12, 2 // the background is itself uncertain
			s.logOdds[i] = math.Log((1 + math.Exp(degrees*math.Log1p(power[i]/background/degrees)-lineCost)) / 2)
		}
	}
	return s
}

func (s *spectrum) bin(frequency float64) int {
	return int(frequency*float64(2*len(s.logOdds)-2) + 0.5)
}

// score returns the log odds for a period, and how many of its first harmonics give the highest.
func (s *spectrum) score(period float64) (logOdds float64, harmonics int) {
	const mostScored = 200
	logOdds, sum := math.Inf(-1), 0.0
	for k := 1; k <= min(int(period/2), mostScored); k++ {
		if sum += s.logOdds[s.bin(float64(k)/period)]; sum > logOdds {
			logOdds, harmonics = sum, k
		}
	}
	return logOdds, harmonics
}

func (s *spectrum) cycle(period, cost float64) cycle {
	harmonics := int(period / 2)
	if period > shortPeriod || cost > 0 && period != math.Trunc(period) {
		_, best := s.score(period)
		harmonics = min(best+1, harmonics, mostHarmonics)
	}
	return cycle{period: period, harmonics: harmonics, cost: cost}
}

// erase forgets the lines of a period, so that the next best may show.
func (s *spectrum) erase(period float64) {
	reach := s.bin(2.5 / float64(s.steps))
	for k := 1; k <= int(period/2); k++ {
		at := s.bin(float64(k) / period)
		for i := max(at-reach, 0); i <= min(at+reach, len(s.logOdds)-1); i++ {
			s.logOdds[i] = min(s.logOdds[i], 0)
		}
	}
}

// propose returns the cycles worth trying: those of the calendar, and then any others that stand out.
func (s *spectrum) propose(calendar []float64) (cycles []cycle) {
	for _, period := range calendar {
		if logOdds, _ := s.score(period); period <= 0.8*float64(s.steps) && period <= shortPeriod || period <= 0.67*float64(s.steps) && logOdds > -0.3 {
			cycles = append(cycles, s.cycle(period, 0))
		}
	}
	longest := int(float64(s.steps) / 2.4)
	cost := math.Log(float64(max(longest, 2)))
	for _, c := range cycles {
		if c.period <= shortPeriod {
			s.erase(c.period)
		}
	}
	for range 3 {
		best, highest := 0.0, cost-1
		for period := 2; period <= longest; period++ {
			if logOdds, _ := s.score(float64(period)); logOdds > highest {
				best, highest = float64(period), logOdds
			}
		}
		if best == 0 {
			break
		}
		best = s.simplest(best, highest)
		if !slices.ContainsFunc(cycles, func(c cycle) bool { return c.period == best }) {
			cycles = append(cycles, s.cycle(best, cost))
		}
		s.erase(best)
	}
	return cycles
}

// simplest returns the shortest whole fraction of a period that keeps most of its odds.
func (s *spectrum) simplest(period, logOdds float64) float64 {
	for parts := math.Floor(period / 2); parts >= 2; parts-- {
		short := period / parts
		if own, _ := s.score(short); own < 0.6*logOdds {
			continue
		}
		if whole := math.Round(short); math.Abs(1/whole-1/short)*float64(s.steps) < 0.3 {
			return whole
		}
		return math.Round(short*1e4) / 1e4
	}
	return period
}

// with returns cycles with one more, less any that it takes the place of.
func with(cycles []cycle, added cycle) []cycle {
	return append(slices.DeleteFunc(slices.Clone(cycles), func(c cycle) bool {
		return math.Abs(c.period/added.period-1) < 0.03 || added.period <= shortPeriod && divides(c.period, added.period)
	}), added)
}
