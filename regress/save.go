package regress

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/design"
)

// Kind names a linear regression in a saved file.
const Kind = "linear-regression"

// Kind implements [occam.Model].
func (f *Fit) Kind() string { return Kind }

type savedStats struct {
	Settings   Linear          `json:"settings"`
	Statistics *design.Stats   `json:"statistics"`
	LeftOut    []occam.Warning `json:"left_out,omitempty"`
}

type savedFit struct {
	savedStats
	Findings *findings `json:"findings"`
}

// MarshalJSON saves the settings and the statistics.
func (s *Stats) MarshalJSON() ([]byte, error) { return json.Marshal(s.saved()) }

func (s *Stats) saved() savedStats { return savedStats{s.settings, s.rows, s.leftOut} }

// UnmarshalJSON restores what MarshalJSON saved.
func (s *Stats) UnmarshalJSON(data []byte) error {
	var saved savedStats
	if err := json.Unmarshal(data, &saved); err != nil {
		return err
	}
	return s.restore(saved)
}

func (s *Stats) restore(saved savedStats) error {
	settings, err := saved.Settings.withDefaults()
	if err != nil {
		return fmt.Errorf("its settings are not valid: %v", err)
	}
	if saved.Statistics == nil {
		return errors.New("it has no statistics")
	}
	*s = Stats{settings, saved.Statistics, saved.LeftOut}
	return nil
}

// MarshalJSON saves the settings, the statistics and what the search found. It saves no row of the data.
func (f *Fit) MarshalJSON() ([]byte, error) { return json.Marshal(savedFit{f.stats.saved(), f.found}) }

// Decode restores a [*Fit] from its MarshalJSON. It is the decoder of [Kind] for package modelfile.
func Decode(data []byte) (occam.Model, error) {
	var saved savedFit
	if err := json.Unmarshal(data, &saved); err != nil {
		return nil, err
	}
	s := new(Stats)
	if err := s.restore(saved.savedStats); err != nil {
		return nil, err
	}
	p, err := newProblem(s)
	if err != nil {
		return nil, fmt.Errorf("%v", err) // the file is at fault, not a setting
	}
	if saved.Findings == nil || !saved.Findings.belongTo(p) {
		return nil, errors.New("its findings do not match its statistics")
	}
	effects, err := p.effects()
	if err != nil {
		return nil, fmt.Errorf("%v", err)
	}
	return newFit(s, p, saved.Findings, effects), nil
}

// belongTo reports whether the findings could be those of a problem.
func (f *findings) belongTo(p *problem) bool {
	shrinks := p.settings.Prior.shrinks()
	increasing := func(list []int, limit int) bool {
		return len(list) == 0 || slices.IsSorted(list) && len(slices.Compact(slices.Clone(list))) == len(list) && list[0] >= 0 && list[len(list)-1] < limit
	}
	usable := func(terms []int, weight float64) bool {
		return increasing(terms, len(p.Terms)) && 0 <= weight && weight <= 1 && (weight == 0 || shrinks || p.score.Allows(len(p.ColumnsOf(terms))))
	}
	for _, m := range f.Models {
		if !usable(m.Terms, m.Probability) || shrinks != (len(m.Penalties) > 0) && len(m.Terms) > 0 || len(m.Penalties) > 0 && slices.Min(m.Penalties) < 0 {
			return false
		}
	}
	if slices.ContainsFunc(f.Sample, func(w weighted) bool { return w.Weight == 0 || !usable(w.Terms, w.Weight) }) {
		return false
	}
	if len(f.Models) == 0 || len(f.Inclusion) != len(p.Terms) || p.Models != nil && len(f.Models) != len(p.Models) {
		return false
	}
	if p.Models != nil || shrinks {
		return f.Sample == nil && f.Average == nil && f.Models[0].Probability > 0
	}
	a := f.Average
	return len(f.Sample) > 0 && a != nil && increasing(a.Columns, p.y) && len(a.Mean) == len(a.Columns) &&
		a.Covariance.Rows == len(a.Mean) && a.Covariance.Columns == len(a.Mean) && len(a.Covariance.Data) == len(a.Mean)*len(a.Mean)
}
