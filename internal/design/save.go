package design

import (
	"encoding/json"
	"errors"

	"github.com/occam/occam/family"
	"github.com/occam/occam/table"
)

type savedStats struct {
	Inputs   []table.Field `json:"inputs"`
	Formulas []string      `json:"formulas,omitempty"`
	Tally
	Features []feature       `json:"features"`
	Origins  []float64       `json:"origins,omitempty"`
	Moments  *family.Moments `json:"moments"`
}

// MarshalJSON saves the plan and the statistics.
func (s *Stats) MarshalJSON() ([]byte, error) {
	saved := savedStats{s.Plan.Inputs, s.Plan.Formulas, s.Tally, s.features, s.origins, s.moments}
	if saved.Formulas == nil {
		saved.Inputs, saved.Origins = saved.Inputs[:len(s.Plan.variables)], nil
	}
	return json.Marshal(saved)
}

// UnmarshalJSON restores what MarshalJSON saved.
func (s *Stats) UnmarshalJSON(data []byte) (err error) {
	var saved savedStats
	if err := json.Unmarshal(data, &saved); err != nil {
		return err
	}
	inconsistent := errors.New("the statistics do not match their columns")
	var columns []table.Column
	for _, field := range saved.Inputs {
		columns = append(columns, table.Column{Field: field})
	}
	if _, err := table.New(columns...); err != nil || len(columns) == 0 || saved.Moments == nil {
		return inconsistent
	}
	plan := ForColumns(saved.Inputs[0], saved.Inputs[1:])
	if len(saved.Formulas) == 0 {
		saved.Origins = make([]float64, len(plan.variables))
	} else if plan, err = ForFormulas(saved.Inputs, saved.Formulas); err != nil {
		return err
	}
	*s = Stats{Plan: plan, Tally: saved.Tally, features: saved.Features, origins: saved.Origins, moments: saved.Moments}
	if s.Gaps == nil {
		s.Gaps = map[string]int64{}
	}
	if !s.consistent() {
		return inconsistent
	}
	return checkSize(int64(min(s.Count(), maxWideCells)), len(s.features))
}

func (s *Stats) consistent() bool {
	p, cells := s.Plan, map[string]int{}
	levels := make(map[string]int, len(p.keys))
	for i, key := range p.keys {
		levels[key] = len(p.levelVariables(p.products[i]))
	}
	for _, f := range s.features {
		if count, known := levels[f.Product]; !known || count != len(f.Labels) || count == 0 && f.Labels != nil {
			return false
		}
		cells[f.Product]++
	}
	return len(s.origins) == len(p.variables) && len(s.features) == s.moments.Dim() &&
		len(s.newIndex()) == len(s.features) && (s.Count() == 0 || len(cells) == len(p.keys)) &&
		s.Count() <= float64(s.Fingerprint.Rows) && s.Skipped >= 0
}
