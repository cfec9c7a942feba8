package forecast

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/timeline"
)

// Kind names a forecast in a saved file.
const Kind = "forecast"

// Kind implements [occam.Model].
func (f *Fit) Kind() string { return Kind }

type saved struct {
	Settings Forecaster      `json:"settings"`
	Rows     int64           `json:"rows"`
	Skipped  int64           `json:"skipped"`
	Failed   int             `json:"failed"`
	Warnings []occam.Warning `json:"warnings"`
	Series   []savedSeries   `json:"series"`
}

type savedSeries struct {
	Name     string            `json:"name"`
	Rows     int               `json:"rows"`
	Periods  []float64         `json:"periods"`
	Calendar timeline.Calendar `json:"calendar"`
	Measure  occam.Measure     `json:"measure"`
	Scored   occam.Fingerprint `json:"scored"`
	Models   []savedModel      `json:"models"`
	Mixture  mixture           `json:"mixture"`
	Backtest []record          `json:"backtest,omitempty"`
}

type savedModel struct {
	Name        string       `json:"name"`
	LogEvidence float64      `json:"log_evidence"`
	LogPeak     float64      `json:"log_peak"`
	Method      occam.Method `json:"method"`
}

// MarshalJSON saves the rankings and the predictive distributions, and none of the series' values.
func (f *Fit) MarshalJSON() ([]byte, error) {
	to := saved{Settings: f.settings, Rows: f.Rows, Skipped: f.RowsSkipped, Failed: f.failed, Warnings: f.Warnings}
	for _, s := range f.Series {
		data := s.Models[0].Evidence.Of
		own := savedSeries{s.Name, s.Rows, s.Periods, s.calendar, data.Measure, data.Fingerprint, nil, s.mixture, s.backtest}
		for i, model := range s.Models {
			own.Models = append(own.Models, savedModel{model.Name, model.Evidence.Log, s.logPeaks[i], model.Evidence.Method})
		}
		to.Series = append(to.Series, own)
	}
	return json.Marshal(to)
}

// Decode restores a [*Fit] from its MarshalJSON. It is the decoder of [Kind] for package modelfile.
func Decode(data []byte) (occam.Model, error) {
	var from saved
	if err := json.Unmarshal(data, &from); err != nil {
		return nil, err
	}
	m := from.Settings
	if err := errors.Join(m.Check(), occam.CheckLevel(m.Level)); err != nil {
		return nil, fmt.Errorf("its settings are not valid: %w", err)
	}
	if m.Horizon == 0 || len(from.Series) == 0 || m.By == "" && len(from.Series) > 1 || min(from.Rows, from.Skipped, int64(from.Failed)) < 0 {
		return nil, errors.New("its counts are not valid")
	}
	f := &Fit{Rows: from.Rows, RowsSkipped: from.Skipped, Warnings: from.Warnings, settings: m, failed: from.Failed}
	for _, own := range from.Series {
		s, err := own.restore(m)
		if err != nil {
			return nil, err
		}
		f.Series = append(f.Series, s)
	}
	return f, nil
}

func (from savedSeries) restore(m Forecaster) (s *Series, err error) {
	s = &Series{Name: from.Name, Rows: from.Rows, Periods: from.Periods, calendar: from.Calendar, mixture: from.Mixture, backtest: from.Backtest}
	var evidences []occam.Evidence
	for _, model := range from.Models {
		s.logPeaks = append(s.logPeaks, model.LogPeak)
		evidences = append(evidences, occam.Evidence{Model: model.Name, Log: model.LogEvidence, Method: model.Method,
			Of: occam.Data{Response: m.Value, Measure: from.Measure, Fingerprint: from.Scored}})
	}
	if err := from.Calendar.Check(); err != nil {
		return nil, err
	}
	switch {
	case !from.Calendar.Reaches(0) || !from.Calendar.Reaches(m.Horizon-1):
		return nil, errors.New("its times are out of range")
	case s.Rows < leastPoints || (Forecaster{Periods: s.Periods}).Check() != nil || slices.Contains(s.Periods, 1):
		return nil, errors.New("its rows or periods are not valid")
	case len(evidences) == 0 || slices.ContainsFunc(evidences, func(e occam.Evidence) bool {
		return e.Log > evidences[0].Log || e.Method != occam.Laplace && e.Method != occam.Exact
	}):
		return nil, errors.New("its ranking is not valid")
	case len(s.backtest) != 0 && len(s.backtest) != 2 || slices.ContainsFunc(s.backtest, record.damaged):
		return nil, errors.New("its backtest is not valid")
	case s.mixture.damaged(m.Horizon):
		return nil, errors.New("its predictions are not valid")
	}
	s.Models, err = occam.Compare(evidences...)
	return s, err
}

func (r record) damaged() bool {
	return min(r.MAE, r.RMSE, r.Scale) < 0 || len(r.Depths) == 0 || !slices.IsSorted(r.Depths) || r.Depths[0] < 0 || r.Depths[len(r.Depths)-1] > 1
}

func (m *mixture) damaged(horizon int) bool {
	total := 0.0
	for _, p := range m.Parts {
		if p.Weight <= 0 || len(p.Locations) != horizon+1 || len(p.Scales) != horizon+1 || slices.Min(p.Scales) < 0 {
			return true
		}
		switch total += p.Weight; p.Law {
		case plainLaw, logLaw:
			if p.Degrees < 1 || p.Degrees > mostSteps+1 {
				return true
			}
		case countLaw:
			if !m.Whole || min(slices.Min(p.Locations), slices.Min(p.Scales)) < 1e-100 || max(slices.Max(p.Locations), slices.Max(p.Scales)) > 1e100 {
				return true
			}
		default:
			return true
		}
	}
	return math.Abs(total-1) > 1e-9 || m.Whole && !m.Floored || m.checkRange() != nil
}
