package design

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
)

// Stats are the moments of a plan's products over the complete rows. A product
// with levels has a column for each combination of labels met so far.
type Stats struct {
	Plan *Plan
	Tally
	features []feature
	index    map[string]int // of features, made when first needed
	origins  []float64      // of each variable
	moments  *family.Moments
}

// A Tally is what is counted beside the moments.
type Tally struct {
	// Fingerprint identifies the responses of the rows used.
	Fingerprint occam.Fingerprint `json:"fingerprint"`
	// Responses are the first three distinct ones.
	Responses []float64 `json:"responses"`
	Skipped   int64     `json:"skipped"`
	// Gaps counts the missing cells of each input that has any.
	Gaps map[string]int64 `json:"gaps"`
}

// A feature is one column of the moments.
type feature struct {
	Product string   `json:"term"`
	Labels  []string `json:"labels,omitempty"`
}

func (f feature) key() string {
	if f.Labels == nil {
		return f.Product
	}
	return f.Product + "\x00" + strings.Join(f.Labels, "\x00")
}

// The limits on the size of a design.
const (
	MaxColumns   = 6000
	maxWideCells = 1e8 // rows × columns, where the columns are more and over twice the rows
)

func checkSize(rows int64, columns int) error {
	if columns > MaxColumns && (2*rows >= int64(columns) || rows*int64(columns) > maxWideCells) {
		return fmt.Errorf("the terms make more than the limit of %s columns, counting each level; choose fewer with --features or --ignore",
			phrase.Whole(MaxColumns))
	}
	return nil
}

func tooManyLevels(term string) error {
	return fmt.Errorf("%q has more than the limit of %s levels; leave it out with --ignore", term, phrase.Whole(table.MaxLevels))
}

// NewStats returns the statistics of no rows.
func NewStats(p *Plan) *Stats {
	return &Stats{Plan: p, Gaps: map[string]int64{}, origins: make([]float64, len(p.variables)), moments: new(family.Moments)}
}

// Clone returns an independent copy.
func (s *Stats) Clone() *Stats {
	clone := *s
	clone.Responses, clone.Gaps, clone.features = slices.Clone(s.Responses), maps.Clone(s.Gaps), slices.Clone(s.features)
	clone.index, clone.origins, clone.moments = nil, slices.Clone(s.origins), s.moments.Clone()
	return &clone
}

// Count returns the weight of the rows used.
func (s *Stats) Count() float64 { return s.moments.Count() }

// Gappiest names the inputs with missing cells, from the most to the fewest.
func (s *Stats) Gappiest() []string {
	return slices.SortedFunc(maps.Keys(s.Gaps), func(a, b string) int { return cmp.Or(cmp.Compare(s.Gaps[b], s.Gaps[a]), cmp.Compare(a, b)) })
}

// IsConstant reports whether an input that is a term has one value in all the rows used.
func (s *Stats) IsConstant(input string) bool {
	key := s.Plan.keys[slices.IndexFunc(s.Plan.Inputs, func(f table.Field) bool { return f.Name == input })]
	i := slices.IndexFunc(s.features, func(f feature) bool { return f.Product == key })
	return i >= 0 && s.moments.Squares()[i] == 0
}

// Scan adds the rows of a source whose columns are named as in the request, and offers them to a sample unless that is nil.
func (s *Stats) Scan(ctx context.Context, src table.Source, fields []table.Field, sample *Sample) error {
	// Merging a batch takes about as long as a hundred of its rows.
	request := table.Request{Fields: fields, MinRows: 1000}
	return src.Scan(ctx, request, func(batch *table.Batch) (func() error, error) {
		part, used, err := s.Plan.summarise(batch)
		return func() error {
			if sample != nil {
				sample.offer(batch, used)
			}
			defer spareMoments.Put(part.moments)
			return s.Merge(part)
		}, err
	})
}

func (s *Stats) noteResponses(values []float64) {
	for i := 0; i < len(values) && len(s.Responses) < 3; i++ {
		if !slices.Contains(s.Responses, values[i]) {
			s.Responses = append(s.Responses, values[i])
		}
	}
}

// Merge counts the rows of other, whose plan must have no [Plan.Difference].
// After an error s is as it was.
func (s *Stats) Merge(other *Stats) error {
	if other.Count() > 0 {
		moments := other.moments
		if s.Count() == 0 && s.Plan.Formulas != nil {
			copy(s.origins, other.origins)
		} else if !slices.Equal(s.origins, other.origins) {
			moments = other.about(s.origins)
		}
		if !slices.EqualFunc(s.features, other.features, func(a, b feature) bool { return a.Product == b.Product && slices.Equal(a.Labels, b.Labels) }) {
			places, err := s.admit(other)
			if err != nil {
				return err
			}
			moments = moments.Map(places)
		}
		s.moments.Merge(moments)
	}
	s.Fingerprint.Merge(other.Fingerprint)
	s.noteResponses(other.Responses)
	s.Skipped += other.Skipped
	for input, missing := range other.Gaps {
		s.Gaps[input] += missing
	}
	return nil
}

// admit adds the features that only other has, and returns where each of ours is among its.
func (s *Stats) admit(other *Stats) ([]family.Combination, error) {
	all, places := slices.Clip(s.features), make([]family.Combination, len(s.features))
	for theirs, f := range other.features {
		ours, known := s.find(f)
		if !known {
			ours, all, places = len(all), append(all, f), append(places, family.Combination{})
		}
		places[ours].Add(theirs, 1)
	}
	if len(all) == len(s.features) {
		return places, nil
	}
	cells := map[string]int{}
	for _, f := range all {
		if cells[f.Product]++; cells[f.Product] > table.MaxLevels {
			return nil, tooManyLevels(s.Plan.name(s.Plan.products[slices.Index(s.Plan.keys, f.Product)], nil))
		}
	}
	if err := checkSize(s.Fingerprint.Rows+other.Fingerprint.Rows, len(all)); err != nil {
		return nil, err
	}
	s.features, s.index = all, nil
	return places, nil
}

func (s *Stats) find(f feature) (int, bool) {
	if s.index == nil {
		s.index = s.newIndex()
	}
	i, ok := s.index[f.key()]
	return i, ok
}

func (s *Stats) newIndex() map[string]int {
	index := make(map[string]int, len(s.features))
	for i, f := range s.features {
		index[f.key()] = i
	}
	return index
}

// about returns the moments as they would be with the variables measured from other origins.
func (s *Stats) about(origins []float64) *family.Moments {
	index, combinations := s.newIndex(), make([]family.Combination, len(s.features))
	for i, f := range s.features {
		of := s.Plan.products[slices.Index(s.Plan.keys, f.Product)]
		s.Plan.addExpansion(&combinations[i], index, of, f.Labels, func(v int) float64 { return s.origins[v] - origins[v] })
	}
	return s.moments.Map(combinations)
}

// addExpansion adds one cell of a product, with its variables shifted, to a combination of features.
func (p *Plan) addExpansion(to *family.Combination, index map[string]int, of product, labels []string, shift func(variable int) float64) {
	p.expand(of, shift, func(part product, weight float64) {
		if len(part) == 0 {
			to.Constant += weight
		} else {
			to.Add(index[feature{p.key(part), labels}.key()], weight)
		}
	})
}

// Decay multiplies the weight of every row so far.
func (s *Stats) Decay(factor float64) {
	s.moments.Decay(factor)
	if factor != 1 { // the same rows with other weights are other data
		s.Fingerprint.Hash = s.Fingerprint.Hash*0x9e3779b97f4a7c15 + math.Float64bits(factor)
	}
}
