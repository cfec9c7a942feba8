package changes

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/timeline"
)

// Kind names a search for changes in a saved file.
const Kind = "changes"

// Kind implements [occam.Model].
func (f *Fit) Kind() string { return Kind }

type saved struct {
	Settings Search            `json:"settings"`
	Spelling timeline.Spelling `json:"spelling"`
	Skipped  int64             `json:"skipped"`
	Warnings []occam.Warning   `json:"warnings,omitempty"`
	Series   []savedSeries     `json:"series"`
}

type savedSeries struct {
	Series
	Models []savedModel `json:"models"`
}

type savedModel struct {
	Name        string            `json:"name"`
	LogEvidence float64           `json:"log_evidence"`
	Method      occam.Method      `json:"method"`
	Probability float64           `json:"probability"`
	Of          occam.Fingerprint `json:"of"`
}

// MarshalJSON saves what was found, and not the series.
func (f *Fit) MarshalJSON() ([]byte, error) {
	to := saved{f.settings, f.spelling, f.RowsSkipped, f.Warnings, nil}
	for _, s := range f.Series {
		series := savedSeries{Series: *s}
		for _, m := range s.Models {
			series.Models = append(series.Models, savedModel{m.Name, m.Evidence.Log, m.Evidence.Method, m.Probability, m.Evidence.Of.Fingerprint})
		}
		to.Series = append(to.Series, series)
	}
	return json.Marshal(to)
}

// Decode restores a [*Fit] from its MarshalJSON. It is the decoder of [Kind] for package modelfile.
func Decode(data []byte) (occam.Model, error) {
	var from saved
	if err := json.Unmarshal(data, &from); err != nil {
		return nil, err
	}
	if err := errors.Join(from.Settings.Check(), occam.CheckLevel(from.Settings.Level), from.Spelling.Check()); err != nil {
		return nil, fmt.Errorf("its settings are not valid: %w", err)
	}
	if len(from.Series) == 0 || len(from.Series) > 1 && from.Settings.By == "" || from.Skipped < 0 {
		return nil, errors.New("its count of series or of rows is not valid")
	}
	fit := &Fit{settings: from.Settings, spelling: from.Spelling, RowsSkipped: from.Skipped, Warnings: from.Warnings}
	for _, s := range from.Series {
		for _, m := range s.Models {
			of := occam.Data{Response: from.Settings.Value, Measure: occam.Mass, Fingerprint: m.Of}
			evidence := occam.Evidence{Model: m.Name, Log: m.LogEvidence, Method: m.Method, Of: of}
			s.Series.Models = append(s.Series.Models, occam.Ranked{Name: m.Name, Evidence: evidence, Probability: m.Probability})
		}
		if !s.valid() {
			return nil, errors.New("its segments or probabilities are not valid")
		}
		for _, segment := range s.Segments {
			fit.Rows += int64(segment.Rows)
		}
		fit.Series = append(fit.Series, &s.Series)
	}
	return fit, nil
}

func (s *Series) valid() bool {
	if len(s.Segments) == 0 || len(s.Numbers) == 0 {
		return false
	}
	probabilities, times := []float64{s.None}, slices.Clone(s.Outliers)
	changes := slices.Clone(s.Changes)
	for i, g := range s.Segments {
		if g.Rows < 1 || g.Rows > MaxRows || g.Start > g.End || i > 0 && g.Start <= s.Segments[i-1].End || g.SD < 0 || g.Error < 0 || g.Worth < 1 || g.Worth > 1e3*MaxRows ||
			g.Floor != nil && g.Mean < *g.Floor || g.Ceiling != nil && (g.Floor == nil || *g.Floor >= *g.Ceiling || g.Mean > *g.Ceiling) ||
			g.Floor != nil && g.Ceiling == nil && (*g.Floor != 0 || g.Mean > mostEvents) {
			return false
		}
		changes = append(changes, g.Onset...)
	}
	for _, c := range changes {
		probabilities, times = append(probabilities, c.Probability), append(times, c.Time)
	}
	for _, n := range s.Numbers {
		probabilities = append(probabilities, n.Probability)
	}
	for _, m := range s.Models {
		probabilities = append(probabilities, m.Probability)
	}
	return slices.Min(probabilities) >= 0 && slices.Max(probabilities) <= 1 &&
		!slices.ContainsFunc(s.Numbers, func(n Number) bool { return n.Changes < 0 }) &&
		!slices.ContainsFunc(times, func(t float64) bool { return t < s.Segments[0].Start || t > s.Segments[len(s.Segments)-1].End })
}
