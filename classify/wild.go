package classify

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// A fence bounds a column of numbers. A value beyond it is wild, like −99999 for a gap, and counts as missing.
type fence struct {
	Name string  `json:"name"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`

	cell int // in a [Row]
}

func (b fence) excludes(x float64) bool { return x < b.Low || x > b.High }

// newFence grows a range from the middle fifth of some sorted values, taking
// in the nearer neighbour for as long as that is within ten times its width.
func newFence(name string, sorted []float64) fence {
	const widths = 10
	for low, high := 2*len(sorted)/5, 3*len(sorted)/5; ; {
		below, above, reach := math.Inf(1), math.Inf(1), widths*(sorted[high]-sorted[low])
		if low > 0 {
			below = sorted[low] - sorted[low-1]
		}
		if high+1 < len(sorted) {
			above = sorted[high+1] - sorted[high]
		}
		switch gap := min(below, above); {
		case math.IsInf(gap, 1) || gap > reach && reach > 0:
			return fence{Name: name, Low: sorted[low] - reach, High: sorted[high] + reach}
		case below < above:
			low--
		default:
			high++
		}
	}
}

// findFences returns those of the columns that have wild values, and whether any of those is among the rows.
func (f *Fit) findFences(rows examples) (fences []fence, seen bool) {
	const fewestValues, bins = 20, 32
	for i, feature := range f.stats.features {
		s := feature.Numbers
		if s == nil || f.naive.parts[i].term == nil {
			continue
		}
		// Values that fill most of their range need not be sorted.
		var filled uint64
		scale := bins / (s.High - s.Low)
		for _, x := range rows.columns[i].Values {
			if x >= s.Low {
				filled |= 1 << uint((x-s.Low)*scale)
			}
		}
		if bits.OnesCount64(filled) > bins/2 {
			continue
		}
		values := slices.DeleteFunc(slices.Clone(rows.columns[i].Values), math.IsNaN)
		if slices.Sort(values); len(values) < fewestValues {
			continue
		}
		b := newFence(feature.Name, values)
		// Many different values beyond the fence are a population of their own.
		wild := slices.Compact(slices.DeleteFunc(slices.Clone(values), func(x float64) bool { return !b.excludes(x) }))
		if b.Low < b.High && (b.excludes(s.Low) || b.excludes(s.High)) && len(wild) <= max(3, len(values)/100) {
			fences, seen = append(fences, b), seen || len(wild) > 0
		}
	}
	return fences, seen
}

// tame returns the fit of Auto without the wild values, unless there are none or f predicts clearly better with them.
func (c Classifier) tame(ctx context.Context, src table.Source, f *Fit, rows examples) (*Fit, error) {
	fences, seen := f.findFences(rows)
	if fences == nil {
		return f, nil
	}
	tamed, _, err := c.fit(ctx, fenced{src, fences})
	if err != nil {
		return nil, err
	}
	if seen && (f.Models[0].LogScore-tamed.Models[0].LogScore)*simd.Sum(f.check.tally(len(f.classes)).rows) > clearly {
		return f, nil
	}
	var names []string
	for _, b := range fences {
		names = append(names, b.Name)
	}
	tamed.fences, tamed.passed = fences, append(tamed.passed, occam.Warn("wild", "Some values of %s lie far from all the others, and count as missing "+
		"here and in prediction. A fit that names its --model keeps them.", phrase.And(phrase.Quoted(names))))
	tamed.linkFences()
	tamed.settle()
	return tamed, nil
}

// linkFences reports whether each fence is that of a feature.
func (f *Fit) linkFences() bool {
	cells := f.stats.cells()
	for i, b := range f.fences {
		at := slices.IndexFunc(f.stats.features, func(feature feature) bool { return feature.Name == b.Name && feature.Numbers != nil })
		if at < 0 || !(b.Low < b.High) {
			return false
		}
		f.fences[i].cell = cells[at]
	}
	return true
}

// withinFences returns the columns with their wild values missing. It changes nothing that it is given.
func withinFences(columns []table.Column, fences []fence) []table.Column {
	columns = slices.Clone(columns)
	for _, b := range fences {
		if i := slices.IndexFunc(columns, func(c table.Column) bool { return c.Name == b.Name }); i >= 0 {
			columns[i].Values = slices.Clone(columns[i].Values)
			for row, x := range columns[i].Values {
				if b.excludes(x) {
					columns[i].Values[row] = nan
				}
			}
		}
	}
	return columns
}

// rowWithinFences is withinFences for one row.
func (f *Fit) rowWithinFences(row Row, s *scratch) Row {
	if f.fences != nil {
		s.numbers = append(s.numbers[:0], row.Numbers...)
		row.Numbers = s.numbers
	}
	for _, b := range f.fences {
		if b.excludes(row.Numbers[b.cell]) {
			row.Numbers[b.cell] = nan
		}
	}
	return row
}

// fenced is a source whose wild values are missing.
type fenced struct {
	table.Source
	fences []fence
}

func (s fenced) Scan(ctx context.Context, request table.Request, visit table.Visit) error {
	return s.Source.Scan(ctx, request, func(batch *table.Batch) (func() error, error) {
		within := *batch
		within.Columns = withinFences(batch.Columns, s.fences)
		return visit(&within)
	})
}
