package classify

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// An encoder turns features into the centred columns of a joint model: the
// standardised numbers first, and then indicators of levels.
type encoder struct {
	Numbers []standard   `json:"numbers"`
	Levels  []indicators `json:"levels"`
	// Precision is the inverse covariance of the numbers, from which gaps are filled. Without it they count as independent.
	Precision linalg.Matrix `json:"precision,omitzero"`

	// owners has the feature of each column, and cells the place of each feature in a [Row].
	owners, cells []int
}

type standard struct {
	Feature int     `json:"feature"`
	Mean    float64 `json:"mean"`
	SD      float64 `json:"sd"`
}

// indicators mark some levels of a feature. The empty name is that of a gap.
type indicators struct {
	Feature int       `json:"feature"`
	Names   []string  `json:"names"`
	Shares  []float64 `json:"shares"`
	// Scale gives the columns together a variance of up to 1 for two levels, and up to 2 for more.
	Scale float64 `json:"scale"`

	levels *levelFinder
	// marks has the column of a gap and then of each level: −1 if it has none.
	marks []int
}

const (
	// mostIndicators is how many of a feature's levels have columns; the rarer ones count as one.
	mostIndicators = 200
	// farthest bounds a standardised value.
	farthest = 1e12
)

// newEncoder has no precision yet.
func (f *Fit) newEncoder() *encoder {
	e, total := new(encoder), simd.Sum(f.stats.counts)
	for i, feature := range f.stats.features {
		switch {
		case f.naive.parts[i].term == nil:
		case feature.Numbers != nil:
			all := pool(feature.Numbers.Classes)
			e.Numbers = append(e.Numbers, standard{i, all.Mean, math.Sqrt(all.Squares / all.N)})
		case feature.Levels != nil:
			e.Levels = append(e.Levels, newIndicators(i, f.levels[i].Names, sumOf(feature.Levels.byLevel(f.levels[i])), total))
		}
	}
	e.link(f)
	return e
}

func newIndicators(feature int, names []string, counts []float64, total float64) indicators {
	if gaps := total - simd.Sum(counts); gaps > 1.5 {
		names, counts = append(slices.Clip(names), ""), append(counts, gaps)
	}
	order := index.UpTo[int32](len(names))
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(counts[b], counts[a]) })
	in := indicators{Feature: feature, Scale: math.Sqrt2}
	if order = order[:min(len(order), mostIndicators)]; len(order) == 2 {
		order, in.Scale = order[:1], 2
	}
	in.Names, in.Shares = index.Pick(names, order), index.Pick(counts, order)
	simd.Scale(in.Shares, in.Shares, 1/simd.Sum(counts))
	return in
}

// link ties the encoder to a fit's features, and reports whether it suits them.
func (e *encoder) link(f *Fit) bool {
	features := f.stats.features
	e.owners, e.cells = nil, f.stats.cells()
	for _, n := range e.Numbers {
		if n.Feature < 0 || n.Feature >= len(features) || features[n.Feature].Numbers == nil || !(n.SD > 1e-200) {
			return false
		}
		e.owners = append(e.owners, n.Feature)
	}
	for i := range e.Levels {
		in := &e.Levels[i]
		if in.Feature < 0 || in.Feature >= len(features) || f.levels[in.Feature] == nil || len(in.Shares) != len(in.Names) ||
			simd.Min(in.Shares) < 0 || simd.Max(in.Shares) > 1 || math.Abs(in.Scale) > 2 {
			return false
		}
		in.levels = f.levels[in.Feature]
		in.marks = slices.Repeat([]int{-1}, 1+len(in.levels.Names))
		for j, name := range in.Names {
			in.marks[1+in.levels.find(name)], e.owners = j, append(e.owners, in.Feature)
		}
	}
	return true
}

func (e *encoder) width() int { return len(e.owners) }

// mark returns the column of a label, or −1. A label that is not known leaves all the columns at their means.
func (in *indicators) mark(label string) (column int, known bool) {
	level := in.levels.find(label)
	return in.marks[1+level], level >= 0 || label == "" && in.marks[0] >= 0
}

// encode returns a row for each column, with NaN for a missing number.
func (e *encoder) encode(columns []table.Column, rows int) linalg.Matrix {
	x := linalg.New(e.width(), rows)
	for j, n := range e.Numbers {
		values := x.Row(j)
		if simd.Affine(values, columns[n.Feature].Values, n.Mean, 1/n.SD, 0); max(simd.Max(values), -simd.Min(values)) > farthest {
			for row, value := range values {
				values[row] = min(max(value, -farthest), farthest)
			}
		}
	}
	first, known := len(e.Numbers), make([]float64, rows)
	for _, in := range e.Levels {
		column := columns[in.Feature]
		marks, counts := make([]int, 1+len(column.Labels)), make([]bool, 1+len(column.Labels))
		marks[0], counts[0] = in.mark("")
		for code, label := range column.Labels {
			marks[1+code], counts[1+code] = in.mark(label)
		}
		for row, code := range column.Codes {
			if known[row] = 0; counts[1+code] {
				if known[row] = 1; marks[1+code] >= 0 {
					x.Row(first + marks[1+code])[row] = in.Scale
				}
			}
		}
		for j, share := range in.Shares {
			simd.AddScaled(x.Row(first+j), x.Row(first+j), known, -share*in.Scale)
		}
		first += len(in.Shares)
	}
	return x
}

// encodeRow is encode for one row. It reports whether the row has all its numbers.
func (e *encoder) encodeRow(x []float64, row Row) (whole bool) {
	whole = true
	for j, n := range e.Numbers {
		if x[j] = (row.Numbers[e.cells[n.Feature]] - n.Mean) / n.SD; !(math.Abs(x[j]) <= farthest) {
			x[j], whole = min(max(x[j], -farthest), farthest), whole && !math.IsNaN(x[j])
		}
	}
	x = x[len(e.Numbers):]
	for i := range e.Levels {
		in := &e.Levels[i]
		own := x[:len(in.Shares)]
		if column, known := in.mark(row.Labels[e.cells[in.Feature]]); !known {
			clear(own)
		} else if simd.Scale(own, in.Shares, -in.Scale); column >= 0 {
			own[column] += in.Scale
		}
		x = x[len(own):]
	}
	return whole
}
