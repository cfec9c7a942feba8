package classify

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
)

// A fence bounds a column of numbers. A value beyond it is wild, like −99999 for a gap, and counts as missing.
type fence struct {
	Name string  `json:"name"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// Clamps moves such a value to the fence instead.
	Clamps bool `json:"clamps,omitzero"`

	cell int // in a [Row]
}

func (b fence) excludes(x float64) bool { return x < b.Low || x > b.High }

func (b fence) apply(x float64) float64 {
	switch {
	case !b.excludes(x):
		return x
	case b.Clamps:
		return min(max(x, b.Low), b.High)
	}
	return nan
}

// fewestFenced is how many values it takes to call any of them far.
const fewestFenced = 20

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
	named := f.stats.settings.Model != Auto
	var sorter index.Sorter
	for i, feature := range f.stats.features {
		s := feature.Numbers
		if s == nil || f.naive.parts[i].term == nil || fillsMost(rows.columns[i].Values, s.Low, s.High) {
			continue
		}
		values := slices.DeleteFunc(slices.Clone(rows.columns[i].Values), math.IsNaN)
		if sorter.SortValues(values); len(values) < fewestFenced {
			continue
		}
		b := newFence(feature.Name, values)
		// A named model is fitted again only if they make most of the variance.
		inside := slices.DeleteFunc(slices.Clone(values), b.excludes)
		if all, tame := pool(s.Classes), spreadOf(inside, inside); named && all.Squares/all.N < 2*tame.Squares/tame.N {
			continue
		}
		// Many different values beyond the fence are a population of their own.
		wild := slices.Compact(slices.DeleteFunc(slices.Clone(values), func(x float64) bool { return !b.excludes(x) }))
		// So is a class that lies out there, which may be too rare for the sample or the folds to show.
		if slices.ContainsFunc(s.Classes, func(m moments) bool {
			return m.N >= 2 && max(b.Low-m.Mean, m.Mean-b.High) > math.Sqrt(m.Squares/m.N)
		}) {
			continue
		}
		if b.Low < b.High && (b.excludes(s.Low) || b.excludes(s.High)) && len(wild) <= max(3, len(values)/100) {
			fences, seen = append(fences, b), seen || len(wild) > 0
		}
	}
	return fences, seen
}

// fillsMost reports whether values fill most of their range, so that none is wild and they need not be sorted.
func fillsMost(values []float64, low, high float64) bool {
	const bins = 32
	filled, scale := uint64(0), bins/(high-low)
	for _, x := range values {
		if x >= low {
			if filled |= 1 << uint((x-low)*scale); bits.OnesCount64(filled) > bins/2 {
				return true
			}
		}
	}
	return false
}

// findClamps returns Tukey's outer fences, three interquartile ranges beyond the quartiles, for the columns with
// heavy tails: those whose sd is over twice their mean absolute deviation. For a normal that ratio is 1.25.
func findClamps(rows examples) (fences []fence) {
	for _, column := range rows.columns {
		values := slices.DeleteFunc(slices.Clone(column.Values), math.IsNaN)
		if len(values) < fewestFenced {
			continue
		}
		s, deviations := spreadOf(values, make([]float64, len(values))), 0.0
		for _, x := range values {
			deviations += math.Abs(x - s.Mean)
		}
		if math.Sqrt(s.Squares/s.N) <= 2*deviations/s.N {
			continue
		}
		slices.Sort(values)
		if low, high := values[len(values)/4], values[len(values)-1-len(values)/4]; low < high {
			fences = append(fences, fence{Name: column.Name, Low: low - 3*(high-low), High: high + 3*(high-low), Clamps: true})
		}
	}
	return fences
}

// tame sets wild values aside unless that is clearly worse. For Auto it then clamps heavy tails if that is clearly better.
func (c Classifier) tame(ctx context.Context, src table.Source, f *Fit, rows training) (*Fit, error) {
	if c.Model == Naive { // it must be the merge of its parts, which would not agree on what is wild
		return f, nil
	}
	var kept []fence
	var warnings []occam.Warning
	try := func(fences []fence, leastGain float64, code, format string) error {
		if fences == nil {
			return nil
		}
		all := slices.Concat(kept, fences)
		next, within, err := c.fit(ctx, fenced{src, all})
		if err != nil {
			return ctx.Err() // the fit so far stands
		}
		before, errBefore := f.heldOutScore(ctx, rows.examples)
		after, errAfter := next.heldOutScore(ctx, within.examples)
		if errBefore == nil && errAfter == nil && after-before > leastGain {
			var names []string
			for _, b := range fences {
				names = append(names, b.Name)
			}
			f, rows, kept = next, within, all
			warnings = append(warnings, occam.Warn(code, format, phrase.And(phrase.Quoted(names))))
		}
		return ctx.Err()
	}
	wild, seen := f.findFences(rows.examples)
	leastGain := math.Inf(-1) // rows without a wild value cannot judge
	if seen {
		leastGain = -clearly
	}
	if err := try(wild, leastGain, "wild", "Some values of %s lie far from all the others, and count as missing here and in prediction."); err != nil {
		return nil, err
	}
	var clamps []fence
	if c.Model == Auto {
		clamps = findClamps(rows.examples)
	}
	if err := try(clamps, clearly, "clamped", "The far values of %s are pulled in to 3 interquartile ranges beyond the quartiles, which predicts better."); err != nil {
		return nil, err
	}
	if kept == nil {
		return f, nil
	}
	f.fences, f.passed = kept, append(f.passed, warnings...)
	f.linkFences()
	f.settle()
	return f, nil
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

// withinFences applies the fences in turn. It changes nothing that it is given.
func withinFences(columns []table.Column, fences []fence) []table.Column {
	columns = slices.Clone(columns)
	for _, b := range fences {
		if i := slices.IndexFunc(columns, func(c table.Column) bool { return c.Name == b.Name }); i >= 0 {
			columns[i].Values = slices.Clone(columns[i].Values)
			for row, x := range columns[i].Values {
				columns[i].Values[row] = b.apply(x)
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
		row.Numbers[b.cell] = b.apply(row.Numbers[b.cell])
	}
	return row
}

// fenced is a source seen through fences.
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
