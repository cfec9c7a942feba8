package segment

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/design"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/stray"
	"github.com/occam/occam/table"
)

// A problem is a regression in standard units: its columns, and a numeric
// target, have mean 0 and variance 1. A vector of coefficients has a slope for
// each column and, last, the intercept.
type problem struct {
	settings Multimodel
	stats    *design.Stats
	design   *design.Design
	// columns are those of the design that repeat no others.
	columns []int
	// spread is XᵀX/n, with the intercept's column of ones.
	spread linalg.Matrix
	// unexplained is 1 − R² for one line through all rows.
	unexplained float64
	n, stretch  float64 // stretch takes the design's columns to variance 1
	// classes are the baseline and the event of a logistic target, and event is the latter as a response.
	classes []string
	event   float64
	// groupBaselines are the settings' baselines that no feature has.
	groupBaselines []string
	warnings       []occam.Warning
}

// survey reads the table once, for its levels and scales.
func (m Multimodel) survey(ctx context.Context, src *stray.Source) (*problem, error) {
	target, choice, err := m.choose(ctx, src.Source)
	if err != nil {
		return nil, err
	}
	var stats *design.Stats
	for stats == nil || stats.LeaveOutBlanks(choice) || src.Blank() {
		plan := design.ForColumns(target, choice.Fields)
		if m.By != "" {
			plan.Carry(table.Field{Name: m.By, Kind: table.Levels})
		}
		stats = design.NewStats(plan)
		if err := stats.Scan(ctx, src, plan.Inputs, nil); err != nil {
			return nil, err
		}
	}
	if err := stats.EnoughRows(); err != nil {
		return nil, err
	}
	var ofGroups []string
	m.Baseline = slices.DeleteFunc(slices.Clone(m.Baseline), func(baseline string) bool {
		if _, err := stats.Design(table.Selection{Baseline: []string{baseline}, Case: m.Case}); m.By == "" || err == nil {
			return false
		}
		ofGroups = append(ofGroups, baseline)
		return true
	})
	p, err := newProblem(m, stats)
	if err != nil {
		return nil, err
	}
	p.groupBaselines, p.warnings = ofGroups, slices.Concat(choice.Warnings, src.Warnings, stats.Warnings(p.design), p.warnings)
	return p, nil
}

// choose finds the target and the features, and respells the settings' columns as the table does.
func (m *Multimodel) choose(ctx context.Context, src table.Source) (target table.Field, choice *table.Choice, err error) {
	schema, err := m.Read(src.Schema())
	if err != nil {
		return target, nil, err
	}
	at, err := schema.FindFor("--target", m.Target)
	if err != nil {
		return target, nil, err
	}
	target, selection := schema[at[0]], m.Selection
	if m.Target = target.Name; m.By != "" {
		by, err := schema.FindFor("--by", m.By)
		if err != nil {
			return target, nil, err
		}
		if m.By = schema[by[0]].Name; m.By == m.Target {
			return target, nil, occam.BadSetting("%q is the target, so it cannot also be --by", m.By)
		}
		selection.Ignore = append(slices.Clip(m.Ignore), m.By)
	}
	if choice, err = selection.Choose(schema, at[0], nil); err != nil {
		return target, nil, err
	}
	return target, choice, choice.LeaveOutLabels(ctx, src)
}

func newProblem(m Multimodel, stats *design.Stats) (*problem, error) {
	d, err := stats.Design(m.Selection)
	if err != nil {
		return nil, err
	}
	d.PredictWithout(func(int) bool { return false })
	p := &problem{settings: m, stats: stats, design: d, n: stats.Count(), stretch: math.Sqrt(stats.Count())}
	if err := cmp.Or(p.checkSize(), p.readTarget()); err != nil {
		return nil, err
	}
	y := d.Columns()
	correlations := linalg.Matrix{Rows: y + 1, Columns: y + 1, Data: d.Moments.Scatter()}
	swept := correlations.Clone()
	aliased := swept.Sweep(0, y, linalg.Aliased)
	var repeats []string
	for j := range y {
		if slices.Contains(aliased, j) {
			repeats = append(repeats, d.Coefficients[j].Name)
		} else {
			p.columns = append(p.columns, j)
		}
	}
	if repeats != nil {
		p.warnings = append(p.warnings, table.LeftOut(repeats, "aliased", "a combination of earlier columns"))
	}
	p.spread, p.unexplained = withIntercept(correlations.Square(p.columns), 1), max(leastNoise, swept.At(y, y))
	return p, nil
}

func (p *problem) checkSize() error {
	size := p.design.Columns() + 1
	if size <= maxCoefficients && float64(size) < p.n {
		return nil
	}
	fault := fmt.Sprintf("there are only %s", phrase.Count(int64(p.n), "row"))
	if size > maxCoefficients {
		fault = fmt.Sprintf("the limit is %d", maxCoefficients)
	}
	widest := slices.MaxFunc(p.design.Terms, func(a, b design.Term) int { return len(a.Columns) - len(b.Columns) })
	remedy := "choose fewer with --features, such as those that occam regress finds to matter"
	if 2*len(widest.Columns) > size {
		remedy = fmt.Sprintf("%q has %s levels, so leave it out with --ignore, or group by it with --by", widest.Name, phrase.Whole(len(widest.Columns)+1))
	}
	return fmt.Errorf("a law would have %s coefficients, but %s; %s", phrase.Whole(size), fault, remedy)
}

// readTarget settles the family, and for a logistic one the event.
func (p *problem) readTarget() (err error) {
	m, levels := &p.settings, p.stats.Plan.ResponseHasLevels()
	twoValued := levels || len(p.stats.Responses) == 2
	if twoValued {
		m.Family = cmp.Or(m.Family, Logistic)
	}
	switch m.Family = cmp.Or(m.Family, Gaussian); {
	case m.Family == Logistic && twoValued:
		p.classes, p.event, err = p.stats.Classes(p.design, m.Event)
	case m.Family == Logistic:
		err = fmt.Errorf("--family logistic needs a target with two values, but %q has more", m.Target)
	case levels:
		err = fmt.Errorf("the target %q holds levels, but --family gaussian needs numbers", m.Target)
	case m.Event != "":
		err = occam.BadSetting("--event is for a target with two values, but %q is fitted as numbers", m.Target)
	}
	return err
}

// size returns the number of coefficients in a law.
func (p *problem) size() int { return len(p.columns) + 1 }

func (p *problem) logistic() bool { return p.classes != nil }

// targetScale returns what undoes the standardising of a law's value.
func (p *problem) targetScale() (offset, unit float64) {
	if p.logistic() {
		return 0, 1
	}
	y := p.design.Columns()
	return p.design.Means[y], p.design.Scales[y] / p.stretch
}

// columnScale returns what undoes the standardising of column j.
func (p *problem) columnScale(j int) (offset, unit float64) {
	return p.design.Means[p.columns[j]], p.design.Scales[p.columns[j]] / p.stretch
}

func (p *problem) columnName(j int) string { return p.design.Coefficients[p.columns[j]].Name }

func (p *problem) term(j int) int { return p.design.Coefficients[p.columns[j]].Term }

// withIntercept borders a matrix with zeros, and a last element.
func withIntercept(m linalg.Matrix, corner float64) linalg.Matrix {
	bordered := linalg.New(m.Rows+1, m.Rows+1)
	for i := range m.Rows {
		copy(bordered.Row(i), m.Row(i))
	}
	bordered.Row(m.Rows)[m.Rows] = corner
	return bordered
}
