package forecast

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/internal/timeline"
)

// A Series is the forecast of one series.
type Series struct {
	// Name is its level of the column By.
	Name string
	// Models are ranked by the evidence of all values but the first, given that one.
	Models occam.Ranking
	// Periods are the lengths of the season's cycles in steps, shortest first. There may be none.
	Periods []float64
	// Rows counts the values that were used, which of a long series are the last.
	Rows int

	logPeaks []float64 // each model's likelihood at its mode
	mixture  mixture
	// calendar has the first step to come as step 0.
	calendar timeline.Calendar
	backtest []record
	// past is the last values, for the plot of a fresh fit.
	past   []float64
	leaps  leaps
	misfit misfit
}

// Period returns the period of the season in steps, or 1 if there is none. Of
// several cycles it is the shortest, or a longer one that this divides.
func (s *Series) Period() float64 {
	var whole season
	for _, period := range s.Periods {
		whole.cycles = append(whole.cycles, cycle{period: period})
	}
	return whole.period()
}

// Horizon returns the number of steps that are forecast.
func (s *Series) Horizon() int { return len(s.mixture.Parts[0].Locations) - 1 }

// At returns the prediction for a step ahead, from 1 to the horizon.
func (s *Series) At(step int) Prediction {
	return Prediction{&s.mixture, min(max(step, 1), s.Horizon()) - 1}
}

// Time returns the time of a step ahead: a number, or for dates the seconds since 1970.
func (s *Series) Time(step int) float64 { return s.calendar.Time(step - 1) }

// Total returns the prediction for the sum over the horizon.
func (s *Series) Total() Prediction { return Prediction{&s.mixture, s.Horizon()} }

// negligible is the probability below which a model is left out of the average.
const negligible = 1e-3

// forecast fits the models to values, which end with one that is present. If that shows up leaps, it fits
// them again without the spikes and peaks and allowing for the shift, and then adds what may come of those.
func (m Forecaster) forecast(ctx context.Context, values []float64, calendar timeline.Calendar) (*Series, error) {
	cycles := calendar.Cycles()
	s, best, err := m.fitOnce(ctx, values, cycles, leaps{})
	if err != nil || best == nil || s.mixture.Whole {
		return s, err
	}
	g := best.model.(*gaussian)
	rest, _ := g.deseasoned(best.mode)
	found := findLeaps(rest, slices.Concat(cycles, s.Periods))
	if m.Spikes == Keep {
		found.spikes = nil
	}
	isYear := func(period float64) bool { return math.Abs(period/calendar.Year()-1) < 0.01 }
	var peaks yearlyPeaks
	if calendar.Year() > 0 && len(found.recurring) > 0 && (len(m.Periods) == 0 || slices.ContainsFunc(m.Periods, isYear)) {
		peaks = findPeaks(values, rest, g.data, found.recurring, calendar)
	}
	if len(found.spikes) == 0 && found.size == 0 && len(peaks) == 0 {
		return s, nil
	}
	found.spikes = slices.DeleteFunc(found.spikes, func(step int) bool { _, peak := peaks[len(values)+step]; return peak })
	calm := slices.Clone(values)
	for _, step := range found.spikes {
		calm[len(calm)+step] = math.NaN()
	}
	for t := range peaks {
		calm[t] = math.NaN()
	}
	if s, best, err = m.fitOnce(ctx, calm, cycles, found); err != nil {
		return nil, err
	}
	s.leaps, s.Rows = found, s.Rows+len(found.spikes)+len(peaks)
	if s.mixture.Whole {
		return s, nil
	}
	if best != nil {
		s.mixture.allowReturn(best, found)
	}
	if len(peaks) > 0 && !slices.ContainsFunc(s.Periods, isYear) && len(s.Periods) < maxPeriods {
		s.Periods = append(s.Periods, calendar.Year())
		slices.Sort(s.Periods)
	}
	s.mixture.addPeaks(peaks, values, calendar)
	s.mixture.allowSpikes(found.excesses(values, calm), s.Rows)
	return s, s.mixture.checkRange()
}

// fitOnce takes the calendar's cycles as proposals, beside any that the values suggest.
// It also returns the best model, unless the series is constant.
func (m Forecaster) fitOnce(ctx context.Context, values, calendar []float64, known leaps) (*Series, *candidate, error) {
	h := newHistory(values, mostSteps)
	if n := len(h.present); n < leastPoints && len(values) > mostSteps {
		return nil, nil, fmt.Errorf("its last %s steps hold only %s; correct any stray time", phrase.Whole(mostSteps), phrase.Count(n, "value"))
	} else if n < leastPoints {
		return nil, nil, fmt.Errorf("it has only %s, and a forecast needs %d", phrase.Count(n, "value"), leastPoints)
	}
	var cycles []cycle
	if lines := newSpectrum(h.spectral(), 0); len(m.Periods) == 0 {
		cycles = lines.propose(calendar)
	} else {
		for _, period := range m.Periods {
			if period >= float64(len(h.values)) {
				return nil, nil, fmt.Errorf("it spans %s, which do not complete the --period of %v", phrase.Count(len(h.values), "step"), period)
			} else if period > 1 {
				cycles = append(cycles, lines.cycle(period, 0))
			}
		}
	}
	h = h.recent(cycles)
	h.shifts = known.shocks(len(h.values), m.Horizon)
	s := &Series{Rows: len(h.present), mixture: mixture{Floored: h.floored(), Whole: h.small}}
	if h.low == h.high && h.low != 0 {
		return s, nil, s.repeat(h.low, m.Horizon)
	}
	candidates := (&search{history: h, ctx: ctx, horizon: m.Horizon}).candidates(cycles, len(m.Periods) > 0)
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	} else if len(candidates) == 0 {
		return nil, nil, errors.New("no model could be fitted to it")
	}
	if err := s.average(h, candidates, m); err != nil {
		return nil, nil, err
	}
	best := slices.MinFunc(candidates, byEvidence)
	s.misfit = best.misfit(h)
	return s, best, s.mixture.checkRange()
}

// spectral returns the values in which a season shows best: the logarithms, if there are any.
func (h *history) spectral() []float64 {
	if h.low == h.high {
		return make([]float64, len(h.values))
	}
	scales := h.scales()
	return scales[len(scales)-1].values
}

// constantModel names the only model of a series that never varies.
const constantModel = "constant"

func (s *Series) repeat(value float64, horizon int) error {
	locations := append(slices.Repeat([]float64{value}, horizon), value*float64(horizon))
	s.mixture.Parts = []part{{Weight: 1, Law: plainLaw, Degrees: 1, Locations: locations, Scales: make([]float64, horizon+1)}}
	s.Models, _ = occam.Compare(occam.Evidence{Model: constantModel, Method: occam.Exact}) // one finite evidence
	s.logPeaks = []float64{0}
	return s.mixture.checkRange()
}

func (m *mixture) checkRange() error {
	for i, p := range m.Parts {
		if i == 0 && p.Law == logLaw && !special.Finite(math.Exp(simd.Max(p.Locations))) || !special.Finite(simd.Max(p.Locations)+simd.Max(p.Scales)) ||
			!special.Finite(simd.Min(p.Locations)) || slices.ContainsFunc(p.Scales, math.IsNaN) {
			return errors.New("its forecast is beyond the range of numbers; divide the column by a power of ten, or shorten --horizon")
		}
	}
	return nil
}

// average ranks the candidates, and mixes their forecasts by their probabilities.
func (s *Series) average(h *history, candidates []*candidate, m Forecaster) (err error) {
	data := occam.Data{Response: m.Value, Measure: occam.Density}
	if data.Add(h.present[1:]...); h.small {
		data.Measure = occam.Mass
	}
	evidences, named := make([]occam.Evidence, len(candidates)), map[string]*candidate{}
	for i, c := range candidates {
		evidences[i], named[c.name()] = occam.Evidence{Model: c.name(), Log: c.logMass, Method: occam.Laplace, Of: data}, c
	}
	if s.Models, err = occam.Compare(evidences...); err != nil {
		return err
	}
	var kept, seasonal float64
	var cycles []cycle
	for _, model := range s.Models {
		c := named[model.Name]
		if s.logPeaks = append(s.logPeaks, c.logPeak); len(c.season.cycles) > 0 {
			seasonal, cycles = seasonal+model.Probability, c.season.cycles
		}
		if model.Probability >= negligible {
			p := c.forecast(m.Horizon)
			if h.touchesZero() {
				p.censor()
			}
			p.Weight, kept = model.Probability, kept+model.Probability
			s.mixture.Parts = append(s.mixture.Parts, p)
		}
	}
	for i := range s.mixture.Parts {
		s.mixture.Parts[i].Weight /= kept
	}
	if seasonal > 0.5 || len(m.Periods) > 0 {
		for _, c := range cycles {
			s.Periods = append(s.Periods, c.period)
		}
	}
	return nil
}
