package cluster

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// Kind names a clustering in a saved file.
const Kind = "clustering"

// Kind implements [occam.Model].
func (f *Fit) Kind() string { return Kind }

// saved is all of a fit but its sample of rows.
type saved struct {
	Settings Mixture `json:"settings"`
	columns
	Rows    int     `json:"rows"`
	Skipped int     `json:"skipped"`
	Hash    uint64  `json:"hash,string"`
	Scores  []score `json:"scores"` // the best first
	// The rest is of the best: its clusters, and its objective at each step.
	Parts    []part          `json:"parts"`
	Members  []members       `json:"members"`
	Trace    []float64       `json:"trace"`
	Warnings []occam.Warning `json:"warnings"`
}

// MarshalJSON saves the ranking and the clusters' parameters, and no rows.
func (f *Fit) MarshalJSON() ([]byte, error) { return json.Marshal(f.saved) }

// Decode restores a [*Fit] from its MarshalJSON. It is the decoder of [Kind] for package modelfile.
func Decode(data []byte) (occam.Model, error) {
	var v saved
	if err := json.Unmarshal(data, &v); err != nil {
		return nil, err
	}
	fit, err := v.fit()
	if err != nil {
		return nil, err
	}
	return fit, nil
}

// fit checks what was saved, and works out the rest.
func (v saved) fit() (*Fit, error) {
	f := &Fit{saved: v, Rows: int64(v.Rows), RowsSkipped: int64(v.Skipped), Warnings: v.Warnings, rows: rows{numbers: make([][]float64, len(v.Numbers))}}
	counts := map[string]map[string]float64{}
	for _, column := range v.Factors {
		if f.rows.widths = append(f.rows.widths, len(column.Levels)); column.Values != nil {
			continue
		}
		counts[column.Name] = map[string]float64{}
		for _, level := range column.Levels {
			counts[column.Name][level] = 1
		}
	}
	if err := errors.Join(v.Settings.Check(), v.checkColumns(), v.checkScores(), v.checkParts(&f.rows)); err != nil {
		return nil, err
	}
	var err error
	if f.sets, err = (table.Selection{Case: v.Settings.Case}).LevelSets(counts); err != nil {
		return nil, err
	}
	f.inputs, f.places = v.fields()
	f.coding = newCoding(f.rows.widths, 0)
	var ok bool
	if f.terms, ok = termsOf(v.Parts, &f.coding); !ok {
		return nil, errors.New("a cluster's covariance is not positive definite")
	}
	if f.Models, err = occam.Compare(f.evidences()...); err != nil {
		return nil, err
	}
	f.describe()
	return f, nil
}

func (f *Fit) evidences() (evidences []occam.Evidence) {
	v, method := &f.saved, occam.Variational
	names := table.Schema(f.inputs).Names()
	slices.Sort(names)
	of := occam.Data{Response: strings.Join(names, ", "), Measure: occam.Density, Rows: int64(v.Rows), Hash: v.Hash}
	if len(v.Numbers) == 0 {
		of.Measure = occam.Mass
	}
	if v.Settings.Method == EM {
		method = occam.BIC
	}
	for _, s := range v.Scores {
		evidences = append(evidences, occam.Evidence{Model: s.Name, Log: s.log(), Method: method, Of: of})
	}
	return evidences
}

func (s score) log() float64 {
	if s.Clusters == 0 {
		return math.Inf(-1)
	}
	return s.LogEvidence
}

func (v *saved) checkColumns() error {
	fields, _ := v.fields()
	names, valid := slices.Sorted(slices.Values(table.Schema(fields).Names())), len(fields) > 0
	for _, n := range v.Numbers {
		valid = valid && n.Scale > 0 && 1/n.Scale <= math.MaxFloat64
	}
	for _, f := range v.Factors {
		extra := len(f.Levels) - len(f.Values)
		valid = valid && len(f.Levels) >= 2 && len(f.Levels) <= table.MaxLevels && (f.Values == nil || extra == 0 || extra == 1)
	}
	if !valid || len(slices.Compact(names)) != len(fields) {
		return errors.New("its columns are not valid")
	}
	return nil
}

func (v *saved) checkScores() error {
	valid := len(v.Scores) > 0 && v.Scores[0].Clusters == len(v.Parts) && v.Rows > 0 && v.Skipped >= 0
	for i, s := range v.Scores {
		valid = valid && 0 <= s.Clusters && s.Clusters <= s.K && s.K <= MaxClusters && s.Parameters >= 0 && (i == 0 || s.log() <= v.Scores[i-1].log())
	}
	if !valid {
		return errors.New("its ranking is not valid")
	}
	return nil
}

func (v *saved) checkParts(r *rows) error {
	k, d, levels, total := len(v.Parts), len(v.Numbers), newCoding(r.widths, 0).allLevels, 0.0
	valid := k > 0 && len(v.Members) == k
	for i := 0; i < k && valid; i++ {
		p, m, size := v.Parts[i], v.Members[i], len(v.Parts[0].Covariance)
		total += p.Weight
		valid = p.Weight > 0 && len(p.Mean) == d && len(p.Covariance) == size && (size == d || size == d*d) && len(p.Shares) == levels &&
			simd.Dot(p.Mean, p.Mean) < 1e100 && simd.Max(p.Covariance) < 1e100 && simd.Min(p.Shares) > 0 && (p.Tails == 0 || 2 < p.Tails && p.Tails <= 2*em.MostTails) &&
			0 <= m.Certainty && m.Certainty <= 1 && 1 <= m.Group && m.Group <= i+1 && len(m.Missing) == d && simd.Min(m.Missing) >= 0 && simd.Max(m.Missing) <= 1
		r.eachFactor(func(_, from, to int) { valid = valid && math.Abs(simd.Sum(p.Shares[from:to])-1) < 1e-6 })
	}
	if !valid || math.Abs(total-1) > 1e-6 {
		return errors.New("its clusters are not valid")
	}
	return nil
}
