package forecast

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// familiar are the periods that rows numbered 1, 2, 3… most often have. Together they get half the prior.
var familiar = []float64{4, 5, 7, 12, 24, 48, 52, 96, 168, 336, 365}

// propose returns the cycles worth trying: those of the calendar, and then any others that stand out.
func (s *spectrum) propose(calendar []float64) (cycles []cycle) {
	for _, period := range calendar {
		logOdds, _ := s.score(period)
		if period <= 0.8*float64(s.steps) && period <= shortPeriod || period <= 0.67*float64(s.steps) && logOdds > -0.3 {
			// A year of 52.18 weeks keeps its lines, in case 52 fits them better.
			if cycles = append(cycles, s.cycle(period, 0)); period == math.Trunc(period) || period > 1000 {
				s = s.without(cycles[len(cycles)-1])
			}
		}
	}
	longest := (s.steps + 1 + len(s.gone)) / 2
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
	for round := 0; round < 3 && s.steps >= 4; round++ {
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
		s = s.without(s.cycle(period, cost(period)))
	}
	return cycles
}

// simplest returns the fraction of a period to try first: the shortest that keeps most of its odds,
// or a whole one with far more than its share, as a day has of a week's. A period with few of
// its harmonics lit has only gathered the lines of others, and gives way to the best of them.
func (s *spectrum) simplest(period float64) float64 {
	logOdds, harmonics := s.score(period)
	whole, excess := period, logOdds/4
	line, highest := period, s.logOdds[s.bin(1/period)]
	for parts := math.Floor(period / 2); parts >= 2; parts-- {
		own, _ := s.score(period / parts)
		if own >= 0.6*logOdds {
			return period / parts
		}
		if more := own - logOdds/parts; more > excess && harmonics > mostHarmonics && math.Mod(period, parts) == 0 {
			whole, excess = period/parts, more
		}
		if alone := s.logOdds[s.bin(parts/period)]; alone > highest {
			line, highest = period/parts, alone
		}
	}
	if whole == period && s.lit(period) < 0.25 {
		return line
	}
	return whole
}

// lit returns the share of a period's scoring harmonics that stand out.
func (s *spectrum) lit(period float64) (share float64) {
	_, harmonics := s.score(period)
	for k := 1; k <= harmonics; k++ {
		if s.logOdds[s.bin(float64(k)/period)] > 0 {
			share += 1 / float64(harmonics)
		}
	}
	return share
}

// sharpen refines a period by least squares on its first harmonics, since a spectrum places a
// line only roughly. It returns the roundest number that fits about as well as the best.
func (s *spectrum) sharpen(period float64) float64 {
	_, harmonics := s.score(period)
	if harmonics > mostHarmonics/2 && s.lit(period) >= 0.25 && period == math.Trunc(period) { // high harmonics have placed it well
		return period
	}
	harmonics = max(min(harmonics, mostHarmonics/2, s.steps/8, int(period/2.2)), 1)
	rest, tiny := s.residuals(period, harmonics, 0), 1e-12*float64(s.steps)
	lag := simd.Dot(rest[1:], rest) / (simd.Dot(rest, rest) + tiny) // their autocorrelation is taken out
	logFit := func(period float64) float64 {
		rest := s.residuals(period, harmonics, lag)
		return -float64(s.steps) / 2 * math.Log(simd.Dot(rest, rest)+tiny)
	}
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

// with returns cycles with one more, less any that it takes the place of.
func with(cycles []cycle, added cycle) []cycle {
	return append(slices.DeleteFunc(slices.Clone(cycles), func(c cycle) bool {
		return math.Abs(c.period/added.period-1) < 0.03 || added.period <= shortPeriod && divides(c.period, added.period)
	}), added)
}
