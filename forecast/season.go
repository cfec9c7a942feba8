package forecast

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam/occam/internal/simd"
)

const (
	// shortPeriod is the longest that has all its harmonics.
	shortPeriod = 24
	// mostHarmonics bounds those of a longer one, whose finer detail is left to the rough part.
	mostHarmonics = 12
)

// A cycle is one period of a season.
type cycle struct {
	period    float64
	harmonics int
	// cost is the log odds against it before the data, from having searched for it.
	cost  float64
	waves []wave
}

// A wave is a sine or a cosine, whose coefficient is a state.
type wave struct {
	state            int
	frequency, phase float64 // in turns
	harmonic         float64
}

// A season is any number of cycles. It never changes.
type season struct {
	cycles []cycle
	states int
	// rows hold the waves at each step.
	rows []float64
}

// newSeason lays cycles over so many steps. A frequency that two share belongs to the shorter.
func newSeason(cycles []cycle, steps int) *season {
	s := &season{cycles: slices.SortedFunc(slices.Values(cycles), func(a, b cycle) int { return cmp.Compare(a.period, b.period) })}
	var all []wave
	for i := range s.cycles {
		c := &s.cycles[i]
		c.waves = nil
		for k := 1; k <= c.harmonics; k++ {
			frequency := float64(k) / c.period
			if slices.ContainsFunc(all, func(w wave) bool { return math.Abs(w.frequency-frequency) < 1e-9 }) {
				continue
			}
			for _, phase := range []float64{0, 0.25} {
				if w := (wave{len(all), frequency, phase, float64(k)}); phase == 0 || frequency != 0.5 {
					all, c.waves = append(all, w), append(c.waves, w)
				}
			}
		}
	}
	s.states, s.rows = len(all), make([]float64, steps*len(all))
	halfTurns := s.rows
	for t := range steps {
		for i, w := range all {
			halfTurns[t*len(all)+i] = 2*(w.frequency*float64(t)-w.phase) + 0.5
		}
	}
	simd.SinPi(s.rows, halfTurns)
	return s
}

func (s *season) row(t int) []float64 { return s.rows[t*s.states:][:s.states] }

// period returns the period of the whole: the shortest cycle, or a longer one that it divides. It is 1 for none.
func (s *season) period() float64 {
	period := 1.0
	for i, c := range s.cycles {
		if i == 0 || divides(period, c.period) {
			period = c.period
		}
	}
	return period
}

func divides(short, long float64) bool { return math.Abs(math.Remainder(long/short, 1)) < 1e-3 }

func (s *season) longest() float64 { return s.cycles[len(s.cycles)-1].period }

// rough reports whether each place in the longest cycle has a part of its own, beside the waves.
func (s *season) rough() bool { return len(s.cycles) > 0 && s.longest() > shortPeriod }

func (s *season) places() int { return int(math.Round(s.longest())) }

func (s *season) place(t int) int { return placeIn(s.longest(), t) }

// placeIn returns which of the round(period) places of a cycle a step falls on.
func placeIn(period float64, t int) int {
	places := math.Round(period)
	return int(float64(t)*(places/period)+0.5) % int(places)
}
