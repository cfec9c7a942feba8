package segment

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/design"
	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/table"
)

// Kind names a multimodel in a saved file.
const Kind = "multimodel"

// Kind implements [occam.Model].
func (f *Fit) Kind() string { return Kind }

type savedFit struct {
	Settings   Multimodel    `json:"settings"`
	Statistics *design.Stats `json:"statistics"`
	Findings   *findings     `json:"findings"`
}

// MarshalJSON saves the settings, the moments of the columns and the segments. It saves no row of the data.
func (f *Fit) MarshalJSON() ([]byte, error) {
	return json.Marshal(savedFit{f.problem.settings, f.problem.stats, f.found})
}

// Decode restores a [*Fit] from its MarshalJSON. It is the decoder of [Kind] for package modelfile.
func Decode(data []byte) (occam.Model, error) {
	var saved savedFit
	if err := json.Unmarshal(data, &saved); err != nil {
		return nil, err
	}
	fit, err := saved.restore()
	if err != nil {
		return nil, err
	}
	return fit, nil
}

func (s savedFit) restore() (*Fit, error) {
	settings, err := s.Settings.withDefaults()
	if err != nil {
		return nil, fmt.Errorf("its settings are not valid: %w", err)
	}
	if s.Statistics == nil || s.Statistics.Plan.Formulas != nil || s.Statistics.EnoughRows() != nil {
		return nil, errors.New("it has no statistics of its columns")
	}
	p, err := newProblem(settings, s.Statistics)
	if err != nil {
		return nil, err
	}
	if s.Findings == nil || !s.Findings.belongTo(p) {
		return nil, errors.New("its segments do not match its statistics")
	}
	return newFit(p, s.Findings, nil)
}

func (f *findings) belongTo(p *problem) bool {
	grouped := p.settings.By != ""
	if len(f.Segments) == 0 || grouped != (len(f.Groups) > 0) || grouped == (len(f.Models) > 0) || !grouped && len(f.Segments) > MaxExperts ||
		slices.ContainsFunc(p.stats.Plan.Inputs, func(input table.Field) bool { return grouped && input.Name == p.settings.By }) {
		return false
	}
	return !slices.ContainsFunc(f.Segments, func(s piece) bool { return !s.belongsTo(p) }) &&
		!slices.ContainsFunc(f.Groups, func(g group) bool { return g.Segment < -1 || g.Segment >= len(f.Segments) || g.Rows < 1 }) &&
		!slices.ContainsFunc(f.Pairs, func(pair pair) bool { return pair.Q < 0 || pair.LogP > 0 }) &&
		!slices.ContainsFunc(f.Models, func(s score) bool {
			return s.K < 1 || s.K > MaxExperts || s.Laws < 0 || s.Laws > s.Occupied || s.Occupied > s.K
		})
}

func (s *piece) belongsTo(p *problem) bool {
	size, odds := p.size(), 0
	if p.settings.By == "" {
		odds = size
	}
	shaped := len(s.Beta) == size && len(s.Centre) == size-1 && len(s.Means) == size && len(s.Odds) == odds && len(s.Blind) < size &&
		s.Covariance.Rows == size && s.Covariance.Columns == size && len(s.Covariance.Data) == size*size &&
		!slices.ContainsFunc(s.Blind, func(direction []float64) bool { return len(direction) != size-1 })
	noisy := s.Noise > 0 && s.DF >= 1 && (s.Tails == 0 || 2 < s.Tails && s.Tails <= 2*em.MostTails)
	if p.logistic() {
		noisy = s.Noise == 0 && s.DF == 0 && s.Tails == 0 && s.Lumps == nil
	}
	share := func(v float64) bool { return 0 <= v && v <= 1 }
	var lumped float64
	for _, l := range s.Lumps {
		lumped, noisy = lumped+l.Share, noisy && odds > 0 && l.Share > 0 && l.Noise > 0 && l.Noise+l.Shift*l.Shift < 1e100
	}
	return shaped && (s.Lumps == nil || math.Abs(lumped-1) < 1e-6) && noisy && 0 < s.Rows && s.Rows <= p.n+1 && s.DF <= p.n+3*noiseShape && (s.Who == nil || share(s.Who.Covers) && share(s.Who.Inside) && share(s.Who.Outside))
}
