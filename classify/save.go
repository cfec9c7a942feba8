package classify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/table"
)

// Kind names a classifier in a saved file.
const Kind = "classifier"

// Kind implements [occam.Model].
func (f *Fit) Kind() string { return Kind }

type savedStats struct {
	Settings Classifier      `json:"settings"`
	Classes  []string        `json:"classes"`
	Counts   []float64       `json:"counts"`
	Rows     int64           `json:"rows"`
	Skipped  int64           `json:"skipped"`
	Features []feature       `json:"features"`
	LeftOut  []occam.Warning `json:"left_out,omitempty"`
}

type savedFit struct {
	savedStats
	Joint       *joint          `json:"joint,omitempty"`
	Calibration *calibration    `json:"calibration,omitempty"`
	Check       *check          `json:"check,omitempty"`
	Fences      []fence         `json:"fences,omitempty"`
	Models      []Score         `json:"models,omitempty"`
	Passed      []occam.Warning `json:"passed,omitempty"`
}

func (s *Stats) saved() savedStats {
	return savedStats{s.settings, s.classes.Names, s.counts, s.rows, s.skipped, s.features, s.leftOut}
}

// MarshalJSON saves the settings and the statistics. Those of the estimator KDE hold values of the columns.
func (s *Stats) MarshalJSON() ([]byte, error) {
	if s.isZero() {
		return []byte("null"), nil
	}
	return json.Marshal(s.saved())
}

// UnmarshalJSON restores what MarshalJSON saved.
func (s *Stats) UnmarshalJSON(data []byte) error {
	var saved *savedStats
	if err := json.Unmarshal(data, &saved); err != nil || saved == nil {
		return err
	}
	restored, err := saved.restore()
	if err == nil {
		*s = *restored
		s.settings.Model = Naive
	}
	return err
}

func (saved savedStats) restore() (*Stats, error) {
	settings, err := saved.Settings.withDefaults()
	if err != nil {
		return nil, fmt.Errorf("its settings are not valid: %w", err)
	}
	s := &Stats{settings, saved.Features, labels{Names: saved.Classes}, saved.Counts, saved.Rows, saved.Skipped, saved.LeftOut}
	if !s.classes.restore() || len(s.counts) != len(saved.Classes) || len(s.counts) > maxClasses || !areWeights(s.counts) ||
		s.skipped < 0 || s.rows < 0 || (s.rows == 0) != (len(s.counts) == 0) {
		return nil, errors.New("its classes are not those of any rows")
	}
	names := map[string]bool{settings.Target: true}
	for _, f := range s.features {
		if names[f.Name] || !f.restore(settings.newFeature(f.Field), len(s.counts)) {
			return nil, fmt.Errorf("its statistics of %.80q are not those of any rows", f.Name)
		}
		names[f.Name] = true
	}
	return s, nil
}

// restore reports whether the statistics are valid, and of the same kind as blank's.
func (f feature) restore(blank feature, classes int) bool {
	kinds := func(f feature) [4]bool {
		return [...]bool{f.Numbers != nil, f.Levels != nil, f.Words != nil, f.Chains != nil}
	}
	switch {
	case f.Field != blank.Field || kinds(f) != kinds(blank):
		return false
	case f.Numbers != nil:
		f.Numbers.plain, f.Numbers.kernels = blank.Numbers.plain, blank.Numbers.kernels
		return (f.Kind == table.Numbers || f.Kind == table.Times) && f.Numbers.valid(classes)
	case f.Levels != nil:
		return f.Levels.restore() && len(f.Levels.Counts) == classes &&
			!slices.ContainsFunc(f.Levels.Counts, func(counts []float64) bool { return len(counts) > len(f.Levels.Names) || !areWeights(counts) })
	case f.Words != nil:
		return f.Words.Classes() <= classes
	}
	return f.Chains.Classes() <= classes && f.Chains.Order() <= blank.Chains.Order()
}

// MarshalJSON saves the [Stats], a joint model's parameters and how well the model did.
func (f *Fit) MarshalJSON() ([]byte, error) {
	return json.Marshal(savedFit{f.stats.saved(), f.joint, f.calibration, f.check, f.fences, f.Models, f.passed})
}

// Decode restores a [*Fit] from its MarshalJSON. It is the decoder of [Kind] for package modelfile.
func Decode(data []byte) (occam.Model, error) {
	var saved savedFit
	if err := json.Unmarshal(data, &saved); err != nil {
		return nil, err
	}
	s, err := saved.restore()
	if err != nil {
		return nil, err
	}
	f, err := s.fit(context.Background(), (*Stats).take)
	if err != nil {
		return nil, err
	}
	f.Models, f.findings = saved.Models, findings{saved.Joint, saved.Calibration, saved.Check, saved.Fences, saved.Passed}
	if !slices.Equal(f.classes, saved.Classes) || !f.consistent() {
		return nil, errors.New("its model does not match its statistics")
	}
	f.settle()
	return f, nil
}

// consistent links saved findings to the fit, and reports whether they could be its own.
func (f *Fit) consistent() bool {
	asked, kept := f.stats.settings.Model, Naive
	if j := f.joint; j != nil {
		if kept = j.Model; !kept.isJoint() || j.Encoder == nil || !j.Encoder.link(f) || !j.valid(len(f.classes)) {
			return false
		}
		j.link(f)
	}
	if f.check != nil && !f.check.valid(len(f.classes)) || !f.linkFences() {
		return false
	}
	if asked != Auto {
		return kept == asked && f.Models == nil && f.calibration == nil
	}
	return len(f.Models) > 0 && f.Models[0].Model == kept && f.check != nil && f.calibration != nil && f.calibration.valid()
}

func (j *joint) valid(classes int) bool {
	d, numbers, precision := j.Encoder.width(), len(j.Encoder.Numbers), j.Encoder.Precision
	if precision.Rows != 0 && (precision.Rows != numbers || precision.Columns != numbers || len(precision.Data) != numbers*numbers ||
		!moderate(precision.Data) || !new(linalg.Cholesky).Factor(plusDiagonal(precision, -1e-9))) {
		return false
	}
	if p := j.Planes; j.Model != Quadratic {
		return p != nil && j.Bowls == nil && p.Rows == classes && p.Columns == d+1 && len(p.Data) == classes*(d+1) && moderate(p.Data)
	}
	return j.Planes == nil && j.Bowls != nil && len(j.Bowls.Classes) == classes && j.Bowls.prepare(d)
}
