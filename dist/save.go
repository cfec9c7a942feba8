package dist

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
)

// Kind names a choice of distribution in a saved file.
const Kind = "distribution"

// Kind implements [occam.Model].
func (f *Fit) Kind() string { return Kind }

type saved struct {
	Settings Comparison      `json:"settings"`
	Summary  *family.Summary `json:"summary"`
	Sample   sample          `json:"sample"`
	Skipped  int64           `json:"skipped"`
	// Gap is what the rows showed before they were blurred. Only a fit has it.
	Gap *gap `json:"gap,omitempty"`
}

// MarshalJSON saves the settings, the statistics and a sample of the column's
// values, as a checkpoint that loses nothing. To share, save a [Fit].
func (s *Stats) MarshalJSON() ([]byte, error) {
	return json.Marshal(saved{s.Comparison, s.summary, s.sample, s.skipped, nil})
}

// UnmarshalJSON restores what MarshalJSON saved.
func (s *Stats) UnmarshalJSON(data []byte) error { return s.restore(data, new(saved)) }

func (s *Stats) restore(data []byte, from *saved) error {
	if err := json.Unmarshal(data, from); err != nil {
		return err
	}
	p, err := from.Settings.plan()
	if err != nil {
		return fmt.Errorf("its settings are not valid: %w", err)
	}
	if from.Summary == nil || from.Skipped < 0 {
		return errors.New("it has no statistics")
	}
	low, high := from.Summary.Range()
	if from.Sample.Cut < 0 || len(from.Sample.sorted()) == 0 && from.Summary.Count() > 0 ||
		slices.ContainsFunc(from.Sample.Rows, func(row [2]float64) bool { return row[0] <= 0 || row[1] < low || row[1] > high }) {
		return errors.New("its sample does not match its statistics")
	}
	*s = Stats{p, from.Summary, from.Sample, from.Skipped}
	return nil
}

// MarshalJSON saves the fit's [Stats], from which the rest follows, with rare values pooled.
func (f *Fit) MarshalJSON() ([]byte, error) {
	s := f.stats
	low, high := s.summary.Range()
	return json.Marshal(saved{s.Comparison, s.summary.Pooled(s.candidates...), s.sample.blurred(low, high, s.summary.Whole()), s.skipped, f.gap})
}

// Decode restores a [*Fit] from its MarshalJSON. It is the decoder of [Kind] for package modelfile.
func Decode(data []byte) (occam.Model, error) {
	s, from := new(Stats), new(saved)
	if err := s.restore(data, from); err != nil {
		return nil, err
	}
	fit, err := s.fit(context.Background(), from.Gap)
	if err != nil {
		return nil, err
	}
	return fit, nil
}

// Stats returns a copy of the statistics, to which more rows may be added.
func (f *Fit) Stats() *Stats { return f.stats.clone() }

// Merge implements [occam.Merger].
func (f *Fit) Merge(ctx context.Context, others ...occam.Model) (occam.Model, error) {
	all := f.Stats()
	for i, model := range others {
		other, ok := model.(*Fit)
		if !ok {
			return nil, &occam.MergeError{Index: i, Err: fmt.Errorf("the kind of model differs: %s and %s", Kind, model.Kind())}
		}
		if err := all.Merge(other.stats); err != nil {
			return nil, &occam.MergeError{Index: i, Err: err}
		}
	}
	merged, err := all.Fit(ctx)
	if err != nil {
		return nil, err
	}
	return merged, nil
}
