package regress

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/design"
	"github.com/occam/occam/internal/linalg"
)

// Kind names a regression in a saved file.
const Kind = "regression"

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
		return nil, err
	}
	if saved.Findings == nil || !saved.Findings.belongTo(p) {
		return nil, errors.New("its findings do not match its statistics")
	}
	return newFit(s, p, saved.Findings, 1), nil
}

func increasing(list []int, limit int) bool {
	return len(list) == 0 || slices.IsSorted(list) && len(slices.Compact(slices.Clone(list))) == len(list) && list[0] >= 0 && list[len(list)-1] < limit
}

// belongTo reports whether the findings could be those of a problem.
func (f *findings) belongTo(p *problem) bool {
	shrinks := p.settings.Prior.shrinks()
	usable := func(terms []int, weight float64) bool {
		return increasing(terms, len(p.Terms)) && 0 <= weight && weight <= 1 && (weight == 0 || shrinks || p.score.Allows(len(p.ColumnsOf(terms))))
	}
	badModel := func(m scored) bool {
		return !usable(m.Terms, m.Probability) || (m.Penalties != nil) != (shrinks && len(m.Terms) > 0) ||
			m.Penalties != nil && (len(m.Penalties) == 0 || slices.Min(m.Penalties) < 0)
	}
	switch {
	case len(f.Models) == 0 || p.Models != nil && len(f.Models) != len(p.Models) || slices.ContainsFunc(f.Models, badModel),
		len(f.Inclusion) != len(p.Terms) || f.Adjusted != nil && len(f.Adjusted) != len(p.Terms),
		slices.ContainsFunc(f.Sample, func(w weighted) bool { return w.Weight == 0 || !usable(w.Terms, w.Weight) }),
		p.gaussian() != (len(f.Normals) == 0) || slices.ContainsFunc(f.Normals, func(n weightedNormal) bool { return !(n.Weight > 0 && n.belongsTo(p)) }),
		slices.ContainsFunc(f.Effects, func(e effect) bool { return e.InverseDF < 0 || e.InverseDF > 1 }):
		return false
	case p.Models != nil || p.settings.Prior.fitsFull():
		return f.Sample == nil && f.Average == nil && f.Models[0].Probability > 0 && (p.settings.Prior != Jeffreys || p.score.Allows(p.y))
	}
	return len(f.Sample) > 0 && f.Average != nil && f.Average.belongsTo(p)
}

func (n *normal) belongsTo(p *problem) bool {
	shaped := func(m linalg.Matrix, rows, columns int) bool {
		return m.Rows == rows && m.Columns == columns && columns >= 0 && len(m.Data) == rows*columns
	}
	k := len(n.Columns)
	if n.Basis.Data != nil {
		if k = n.Basis.Columns; k > design.MaxColumns || !shaped(n.Basis, len(n.Columns), k) {
			return false
		}
	}
	return increasing(n.Columns, p.y+1) && len(n.Mean) == len(n.Columns) && shaped(n.Covariance, k, k)
}
