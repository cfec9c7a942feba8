package reduce

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// A problem is the statistics of the columns that vary, as (x − centre)/scale.
type problem struct {
	Analysis
	names         []string
	centre, scale []float64
	// variances are those of the scaled cells that are there.
	variances []float64
	// n is the weight of the rows, and counts that of each column's cells.
	n      float64
	counts []float64
	// logUnits turns a log likelihood into the data's units.
	logUnits float64
	// One of these is set.
	complete *scatter
	gappy    *gappy

	rows, skipped, missing int64
	warnings               []occam.Warning
}

// newProblem leaves out the computed columns, which it finds itself if none are given.
func newProblem(s *Stats, computed ...string) (*problem, error) {
	p := &problem{Analysis: s.settings, warnings: slices.Clone(s.leftOut)}
	used, err := p.chooseColumns(s, computed)
	if err != nil {
		return nil, err
	}
	rows, d := &s.rows, len(used)
	if d < len(s.columns) {
		if rows = new(patterns); rows.take(s.rows.pick(used)) != nil {
			rows = s.rows.pick(used) // too large to unite, which only saves time
		}
	}
	var list []*pattern
	for _, part := range rows.List {
		if len(part.Missing) == d {
			p.skipped += part.Rows
			continue
		}
		if p.rows, p.missing = p.rows+part.Rows, p.missing+part.Rows*int64(len(part.Missing)); part.Moments.Count() > 0 {
			list, p.n = append(list, part), p.n+part.Moments.Count()
		}
	}
	if p.n < 2 {
		return nil, errors.New("the rows have decayed to less than the weight of 2")
	}
	if p.skipped > 0 {
		p.warnings = append(p.warnings, occam.Warn("rows-skipped", "Skipped %s with no value in any column used.", phrase.Count(p.skipped, "row")))
	}
	p.chooseScales()
	slices.SortStableFunc(list, func(a, b *pattern) int { return len(a.Missing) - len(b.Missing) })
	if len(list) > 1 || list[0].Missing != nil {
		p.gappy = p.newGappy(list)
	} else {
		p.complete = p.scatterOf(list[0])
	}
	if computed == nil {
		if computed = p.computedColumns(list[0]); computed != nil {
			return newProblem(s, computed...)
		}
	}
	return p, nil
}

// chooseColumns returns those that vary, and notes their counts, means and variances.
func (p *problem) chooseColumns(s *Stats, computed []string) (used []int, err error) {
	d, rows := len(s.columns), int64(0)
	counts, means, squares := make([]float64, d), make([]float64, d), make([]float64, d)
	for _, part := range s.rows.List {
		rows += part.Rows
		n, missing := part.Moments.Count(), part.Missing
		for j, within := range part.Moments.Squares() {
			if len(missing) > 0 && int(missing[0]) == j {
				missing = missing[1:]
			} else if n > 0 {
				apart, share := part.Moments.Mean(j)-means[j], n/(counts[j]+n)
				squares[j] += within + counts[j]*share*apart*apart
				counts[j], means[j] = counts[j]+n, means[j]+share*apart
			}
		}
	}
	if rows < 2 {
		return nil, fmt.Errorf("there %s %s, but finding dimensions takes at least 2", phrase.Agree(rows, "is", "are"), phrase.Count(rows, "row"))
	}
	var empty, constant []string
	for j, name := range s.columns {
		switch size := math.Abs(means[j]); {
		case slices.Contains(computed, name):
		case counts[j] == 0:
			empty = append(empty, name)
		case squares[j] == 0 && (size == 0 || size > 1e-140) || counts[j] <= 1:
			constant = append(constant, name)
		case !(1e-290 < squares[j] && squares[j] < 1e300):
			return nil, fmt.Errorf("the spread of %q is outside the limits of about 1e-140 to 1e150; give it in other units", name)
		default:
			used, p.names = append(used, j), append(p.names, name)
			p.counts, p.centre, p.variances = append(p.counts, counts[j]), append(p.centre, means[j]), append(p.variances, squares[j]/counts[j])
		}
	}
	if used == nil {
		return nil, errors.New("every column of numbers is constant or empty, so there is nothing to reduce")
	}
	if empty != nil {
		p.warnings = append(p.warnings, table.LeftOut(empty, "empty", "empty"))
	}
	if constant != nil {
		p.warnings = append(p.warnings, table.LeftOut(constant, "constant", "constant"))
	}
	if computed != nil {
		p.warnings = append(p.warnings, table.LeftOut(computed, "computed", "an exact copy or combination of other columns"))
	}
	return used, nil
}

// raw reports whether the columns keep their relative sizes.
func (a Analysis) raw() bool { return a.Model == PCA && !a.Standardize }

func (p *problem) chooseScales() {
	widest := simd.Max(p.variances)
	for j, variance := range p.variances {
		square := variance
		if p.Standardize {
			square *= p.counts[j] / (p.counts[j] - 1)
		} else if p.raw() {
			square = widest
		}
		p.scale, p.variances[j] = append(p.scale, math.Sqrt(square)), variance/square
		p.logUnits -= p.counts[j] * math.Log(square) / 2
	}
}

// scatterOf returns the scaled scatter of a pattern about its own mean, over the weight of all rows.
func (p *problem) scatterOf(part *pattern) *scatter {
	d := len(p.names)
	weights := make([]float64, d)
	for j, scale := range p.scale {
		weights[j] = 1 / (scale * math.Sqrt(p.n))
	}
	s := &scatter{n: p.n}
	if root := part.Moments.Root(); root != nil && len(root) < d*d || part.Rows == 1 {
		s.root = linalg.Matrix{Rows: len(root) / d, Columns: d, Data: root}
		scaleColumns(s.root, weights)
	} else {
		s.dense = linalg.Matrix{Rows: d, Columns: d, Data: part.Moments.Scatter()}
		scaleBothSides(s.dense, weights)
	}
	return s.withDiagonal(d)
}
