package forecast

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A spectrum says how far each frequency of a series stands out from its
// neighbours. It only proposes cycles; the evidence decides on them.
type spectrum struct {
	steps  int
	values []float64 // without gaps
	// logOdds are for a line at each frequency from 0 to ½, against the background alone.
	logOdds []float64
}

func newSpectrum(values []float64) *spectrum {
	values = bridged(values)
	x := changesOf(values)
	n, mean := len(x), simd.Sum(x)/float64(len(x))
	padded := make([]float64, 1<<bits.Len(uint(6*n)))
	for t, v := range x {
		edge := min(1, 10*(float64(min(t, n-1-t))+0.5)/float64(n)) // a taper, so that strong lines leak less
		padded[t] = (v - mean) * edge * edge * (3 - 2*edge)
	}
	power := make([]float64, len(padded)/2+1)
	for i, c := range fourier.NewFFT(len(padded)).Coefficients(nil, padded) {
		// Taking changes flattens a trend's spectrum but tilts that of noise, so half of it is undone.
		power[i] = (real(c)*real(c) + imag(c)*imag(c)) / (math.Sin(math.Pi*float64(i)/float64(len(padded))) + 1/float64(n))
	}
	s := &spectrum{n, values, make([]float64, len(power))}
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

// familiar are the periods that rows numbered 1, 2, 3… most often have. Together they get half the prior.
var familiar = []float64{4, 5, 7, 12, 24, 48, 52, 96, 168, 365}

// propose returns the cycles worth trying: those of the calendar, and then any others that stand out.
func (s *spectrum) propose(calendar []float64) (cycles []cycle) {
	unexplained := &spectrum{s.steps, s.values, slices.Clone(s.logOdds)}
	for _, period := range calendar {
		logOdds, _ := unexplained.score(period)
		if period <= 0.8*float64(s.steps) && period <= shortPeriod || period <= 0.67*float64(s.steps) && logOdds > -0.3 {
			cycles = append(cycles, unexplained.cycle(period, 0))
			// A year of 52.18 weeks keeps its lines, in case 52 fits them better.
			if unexplained.erase(period); period == math.Trunc(period) || period > 1000 {
				s.erase(period)
			}
		}
	}
	longest := (s.steps + 1) / 2
	cost := func(period float64) float64 {
		log := math.Log(float64(2 * max(longest, 2)))
		if len(calendar) == 0 && slices.Contains(familiar, period) {
			return min(log, math.Log(float64(2*len(familiar))))
		}
		return log
	}
	add := func(period float64) {
		if !slices.ContainsFunc(cycles, func(c cycle) bool { return c.period == period }) {
			cycles = append(cycles, s.cycle(period, cost(period)))
		}
	}
	for range 3 {
		best, highest := 0.0, -1.5
		for period := 2.0; period <= float64(longest); period++ {
			if logOdds, _ := s.score(period); logOdds-cost(period) > highest {
				best, highest = period, logOdds-cost(period)
			}
		}
		if best == 0 {
			break
		}
		period := s.sharpen(s.simplest(best))
		if add(period); period != math.Trunc(period) && best <= shortPeriod && divides(period, best) {
			add(best) // of which the other may be just the loudest harmonic
			period = best
		}
		s.erase(period)
	}
	return cycles
}

// simplest returns the shortest whole fraction of a period that keeps most of its odds.
func (s *spectrum) simplest(period float64) float64 {
	logOdds, _ := s.score(period)
	for parts := math.Floor(period / 2); parts >= 2; parts-- {
		if own, _ := s.score(period / parts); own >= 0.6*logOdds {
			return period / parts
		}
	}
	return period
}

// sharpen refines a period by least squares on its first harmonics, since a spectrum places a
// line only roughly. It returns the roundest number that fits about as well as the best.
func (s *spectrum) sharpen(period float64) float64 {
	_, harmonics := s.score(period)
	if harmonics > mostHarmonics/2 && period == math.Trunc(period) { // high harmonics have placed it well
		return period
	}
	harmonics = max(min(harmonics, mostHarmonics/2, s.steps/8, int(period/2.2)), 1)
	lag := 0.0 // the autocorrelation of the residuals, which is taken out
	logFit := func(period float64) float64 {
		log, _ := s.regress(period, harmonics, lag)
		return log
	}
	_, lag = s.regress(period, harmonics, 0)
	reach := min(0.4*period/float64(s.steps*harmonics), 0.2) * period
	best, peak := special.Climb(logFit, period, reach/4, max(period-reach, 2), period+reach, reach/200)
	options := slices.DeleteFunc(slices.Clone(familiar), func(p float64) bool { return math.Abs(p-best) > reach })
	for _, round := range append(options, math.Round(best), math.Round(period), period) {
		if logFit(round) > peak-4 {
			return round
		}
	}
	return math.Round(best*1e3) / 1e3
}

// regress fits a line and waves to the values less lag times the one before.
// It returns the log likelihood, and the autocorrelation of the residuals.
func (s *spectrum) regress(period float64, harmonics int, lag float64) (log, left float64) {
	k, n := 2*harmonics+2, s.steps
	rows := linalg.New(k+1, n)
	for t := range n {
		rows.Row(0)[t], rows.Row(1)[t] = 1, float64(t)/float64(n)
	}
	for i := 2; i < k; i++ {
		simd.Affine(rows.Row(i), rows.Row(1), 0, 2*float64(i/2*n)/period, float64(i%2)/2)
		simd.SinPi(rows.Row(i), rows.Row(i))
	}
	rest := rows.Row(k)
	simd.AddScaled(rest, s.values[1:], s.values, -lag)
	moments := rows.Gram()
	aliased := moments.Sweep(0, k, linalg.Aliased*float64(n))
	for i := range k {
		if !slices.Contains(aliased, i) {
			simd.AddScaled(rest, rest, rows.Row(i), -moments.At(k, i))
		}
	}
	squares := simd.Dot(rest, rest) + 1e-12*float64(n)
	return -float64(n) / 2 * math.Log(squares), simd.Dot(rest[1:], rest) / squares
}

// with returns cycles with one more, less any that it takes the place of.
func with(cycles []cycle, added cycle) []cycle {
	return append(slices.DeleteFunc(slices.Clone(cycles), func(c cycle) bool {
		return math.Abs(c.period/added.period-1) < 0.03 || added.period <= shortPeriod && divides(c.period, added.period)
	}), added)
}
