package reduce

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/simd"
)

// Kind names a [*Fit] in a saved file.
const Kind = "reduce"

// Kind implements [occam.Model].
func (f *Fit) Kind() string { return Kind }

type saved struct {
	Settings   Analysis        `json:"settings"`
	Columns    []string        `json:"columns"`
	LeftOut    []occam.Warning `json:"left_out,omitempty"`
	Statistics *patterns       `json:"statistics"`
	Findings   *findings       `json:"findings,omitempty"`
}

// MarshalJSON saves the settings and all the statistics, so in effect also the
// rows whose pattern of missing cells is rare.
func (s *Stats) MarshalJSON() ([]byte, error) {
	if s.columns == nil {
		return []byte("null"), nil
	}
	return json.Marshal(saved{s.settings, s.columns, s.leftOut, &s.rows, nil})
}

// UnmarshalJSON restores what MarshalJSON saved.
func (s *Stats) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	restored, found, err := restore(data)
	if err != nil {
		return err
	} else if found != nil && restored.rows.List == nil {
		return errNotSaved
	}
	*s = *restored
	return nil
}

// fewestHidden is how many rows must share a pattern for its moments not to give them away.
const fewestHidden = 10

// hideTheirRows reports whether there are statistics, and no pattern of gaps among d columns singles out a few rows.
func (ps *patterns) hideTheirRows(d int) bool {
	filled, fewest := 0, int64(math.MaxInt64)
	for _, p := range ps.List {
		if len(p.Missing) < d {
			filled, fewest = filled+1, min(fewest, p.Rows)
		}
	}
	return filled == 1 || filled > 1 && fewest >= fewestHidden
}

// MarshalJSON saves the settings, the findings and no row of the data. So it leaves out the statistics,
// and the restored fit cannot merge, if cells are missing and fewer than 10 rows share one of the patterns.
func (f *Fit) MarshalJSON() ([]byte, error) {
	s, rows := f.stats, &f.stats.rows
	if !rows.hideTheirRows(len(s.columns)) {
		rows = &patterns{Cells: rows.Cells}
	}
	return json.Marshal(saved{s.settings, s.columns, s.leftOut, rows, f.found})
}

// Decode restores a [*Fit] from its MarshalJSON. It is the decoder of [Kind] for package modelfile.
func Decode(data []byte) (occam.Model, error) {
	s, found, err := restore(data)
	if err != nil {
		return nil, err
	}
	if found == nil || !found.valid() {
		return nil, errors.New("its findings are not those of any table")
	}
	f, err := newFit(s, found)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func restore(data []byte) (*Stats, *findings, error) {
	var saved saved
	if err := json.Unmarshal(data, &saved); err != nil {
		return nil, nil, err
	}
	settings, err := saved.Settings.withDefaults()
	if err != nil {
		return nil, nil, fmt.Errorf("its settings are not valid: %w", err)
	}
	d := len(saved.Columns)
	if saved.Statistics == nil || !distinct(saved.Columns) || slices.ContainsFunc(saved.Statistics.List, func(p *pattern) bool { return !p.valid(d) }) {
		return nil, nil, errors.New("its statistics are not those of any table")
	}
	rows := new(patterns)
	if err := rows.take(saved.Statistics); err != nil {
		return nil, nil, err
	}
	return &Stats{settings, saved.Columns, saved.LeftOut, *rows}, saved.Findings, nil
}

func distinct(names []string) bool {
	return len(names) > 0 && len(slices.Compact(slices.Sorted(slices.Values(names)))) == len(names)
}

func (p *pattern) valid(d int) bool {
	if p == nil || p.Moments == nil || p.Moments.Dim() != d || p.Rows < 1 || p.Rows > 1<<53 || p.Moments.Count() > float64(p.Rows) {
		return false
	}
	previous, squares := int32(-1), p.Moments.Squares()
	for _, j := range p.Missing {
		if j <= previous || int(j) >= d || squares[j] != 0 {
			return false
		}
		previous = j
	}
	return true
}

func (f *findings) valid() bool {
	d, k := len(f.Columns), len(f.Variances)
	within := func(x []float64, n int, low, high float64) bool {
		return len(x) == n && simd.Min(x) >= low && simd.Max(x) <= high
	}
	for i, c := range f.Candidates {
		if c.K < 0 || c.K >= d || !(math.Abs(c.LogLikelihood)+math.Abs(c.LogOccamFactor) < 1e100) || i > 0 && c.logEvidence() > f.Candidates[i-1].logEvidence() {
			return false
		}
	}
	return distinct(f.Columns) && len(f.Centre) == d && within(f.Scale, d, 1e-160, 1e151) && within(f.Noise, d, 1e-200, 1e10) &&
		k < d && f.Loadings.Rows == k && f.Loadings.Columns == d && within(f.Loadings.Data, k*d, -1.01, 1.01) &&
		f.Total > 1e-10 && f.Total < 1e10 && within(f.Variances, k, 0, 1.01*f.Total) && within(f.Scree, len(f.Scree), 0, 1.01) &&
		len(f.Candidates) > 0 && f.Rows >= 2 && f.Skipped >= 0 && f.Missing >= 0
}
