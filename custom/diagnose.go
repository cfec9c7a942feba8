package custom

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/formula"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/marginal"
	"github.com/occam/occam/table"
)

// A view shows what a likelihood says about each of some rows, at one value of the parameters.
type view struct {
	*term
	inputs  [][]float64
	compute func(dst, columns [][]float64)
	// outputs are the arguments, the centre and the log density.
	outputs       [][]float64
	centres, logs []float64
	// observed are the rows' responses, as the law numbers them.
	observed []float64
	scratch  []float64
}

// view takes the graph's inputs, with nil for each parameter.
func (p *program) view(t *term, inputs [][]float64) *view {
	k, rows := len(t.arguments), len(inputs[t.input])
	v := &view{term: t, inputs: slices.Clone(inputs), observed: slices.Clone(inputs[t.input]), scratch: make([]float64, k),
		compute: p.graph.Rows(append(slices.Clone(t.arguments), t.centre, t.log)...)}
	for i := range p.priors {
		v.inputs[i] = make([]float64, rows)
	}
	for range k + 2 {
		v.outputs = append(v.outputs, make([]float64, rows))
	}
	for i := range v.observed {
		v.observed[i] += p.shift(t)
	}
	v.centres, v.logs = v.outputs[k], v.outputs[k+1]
	return v
}

// shift is 1 where levels, which are numbered from 0, are classes, which are numbered from 1.
func (p *program) shift(t *term) float64 {
	if t.law.name == "categorical" && p.column(t).Kind == table.Levels {
		return 1
	}
	return 0
}

func (v *view) set(theta []float64) {
	for i, value := range theta {
		for row := range v.inputs[i] {
			v.inputs[i][row] = value
		}
	}
	v.compute(v.outputs, v.inputs)
}

// argumentsOf returns those of a row, until the next call.
func (v *view) argumentsOf(row int) []float64 {
	for i := range v.scratch {
		v.scratch[i] = v.outputs[i][row]
	}
	return v.scratch
}

// at is nil if the row's arguments are out of range.
func (v *view) at(row int) family.Distribution { return v.law.at(v.argumentsOf(row)) }

// checkLevels refuses levels that the program would take for quantities, and notes how the others are numbered.
func (p *program) checkLevels(d *data) error {
	for i, field := range p.columns {
		levels, input := d.levels[field.Name], len(p.priors)+i
		if levels == nil {
			continue
		}
		note := fmt.Sprintf("%s is 0 for %s.", field.Name, levels[0])
		if len(levels) == 2 {
			note = fmt.Sprintf("%s is 1 for %s and 0 for %s.", field.Name, levels[1], levels[0])
		}
		for _, t := range p.responses {
			switch {
			case t.input == input && t.law.name == "categorical" && len(levels) <= len(t.arguments)+1:
				note = fmt.Sprintf("The classes of %s are, in order, %s.", field.Name, phrase.And(levels))
			case t.input == input && (t.law.name != "bernoulli" || len(levels) > 2):
				return t.fault("", "%.80q holds %s, so it needs bernoulli for two, or categorical with a probability for all but the last",
					field.Name, phrase.Count(len(levels), "level"))
			case len(levels) > 2 && slices.Contains(p.predictors(t), input):
				return t.fault(field.Name, "%.80q holds %d levels, and only two can stand in a formula, as 0 and 1; make a column for each level", field.Name, len(levels))
			}
		}
		if !slices.Contains(d.notes, note) {
			d.notes = append(d.notes, note)
		}
	}
	return nil
}

// ruledOut names a row that the model forbids whatever its parameters are, if there is one.
func (m *fitted) ruledOut(ctx context.Context, src table.Source, d *data) string {
	inputs := m.inputs(d)
	for _, t := range m.responses {
		bounds, arguments := m.withoutParameters(t, inputs), make([]float64, len(t.arguments))
		for row, x := range inputs[t.input] {
			for i := range arguments {
				arguments[i] = bounds.At(i, min(row, bounds.Columns-1))
			}
			if support := t.law.within(arguments); !support.Holds(x + m.shift(t)) {
				return fmt.Sprintf("%.80q gives only %v, but %s is %v (%s)", m.name, support, m.column(t).Name, x, d.where(ctx, src, m.column(t), row))
			}
		}
		if len(m.priors) == 0 {
			v := m.view(t, inputs)
			v.set(nil)
			if row := slices.Index(v.logs, math.Inf(-1)); row >= 0 {
				return fmt.Sprintf("%.80q has %s", m.name, m.describeRow(ctx, src, d, v, row))
			}
		}
	}
	return ""
}

// withoutParameters returns a row for each argument, which is NaN unless it bounds the response and has no parameters.
func (p *program) withoutParameters(t *term, inputs [][]float64) linalg.Matrix {
	values := linalg.New(len(t.arguments), 1)
	if t.law.most != "" {
		values = linalg.New(len(t.arguments), len(inputs[t.input]))
	}
	for i, e := range t.arguments {
		if t.law.most != "" && !slices.ContainsFunc(p.graph.Inputs(e), func(input int) bool { return input < len(p.priors) }) {
			p.graph.Rows(e)([][]float64{values.Row(i)}, inputs)
		} else {
			copy(values.Row(i), slices.Repeat([]float64{math.NaN()}, values.Columns))
		}
	}
	return values
}

// everPossible looks for one draw from the prior at which the data can happen, so that a hopeless model fails quickly.
func (m *fitted) everPossible(ctx context.Context, model marginal.Model, rows int, seed uint64) bool {
	theta, r := make([]float64, len(m.priors)), random(seed)
	for range min(max(2e8/rows, 1000), 2e5) {
		if m.draw(theta, r); special.Finite(model.Likelihood.Log(theta)) {
			return true
		} else if len(theta) == 0 || ctx.Err() != nil {
			break
		}
	}
	return false
}

// impossibleRow describes the row that the priors most often make impossible.
func (m *fitted) impossibleRow(ctx context.Context, src table.Source, d *data, seed uint64) (description string) {
	theta, r, most := make([]float64, len(m.priors)), random(seed), 0
	for _, t := range m.responses {
		v, failures := m.view(t, m.inputs(d)), make([]int, d.rows())
		for range 20 {
			m.draw(theta, r)
			v.set(theta)
			for row, log := range v.logs {
				if !special.Finite(log) {
					failures[row]++
				}
			}
		}
		if row := slices.Index(failures, slices.Max(failures)); failures[row] > most && !special.Finite(v.logs[row]) {
			most, description = failures[row], "; one draw gives "+m.describeRow(ctx, src, d, v, row)
		}
	}
	return description
}

func (m *fitted) describeRow(ctx context.Context, src table.Source, d *data, v *view, row int) string {
	return fmt.Sprintf("%s where %s is %v (%s)", v.law.spell(v.argumentsOf(row)), m.column(v.term).Name, v.observed[row], d.where(ctx, src, m.column(v.term), row))
}

// undefinedShare warns if the priors often put an argument out of range, where the likelihood counts as 0.
func (m *fitted) undefinedShare(d *data, seed uint64) []occam.Warning {
	const draws = 500
	var views []*view
	inputs := gatherAll(m.inputs(d), extremeRows(m.inputs(d)))
	for _, t := range m.responses {
		views = append(views, m.view(t, inputs))
	}
	theta, r, undefined, example := make([]float64, len(m.priors)), random(seed), 0, ""
	for range draws {
		m.draw(theta, r)
		if fault := m.undefinedAt(theta, views); fault != "" {
			undefined, example = undefined+1, fault
		}
	}
	if undefined < draws/20 {
		return nil
	}
	return []occam.Warning{occam.Warn("out-of-range", "About %.0f%% of the prior of %s puts %s out of range. The likelihood counts as 0 there, "+
		"which lowers the evidence; a prior that stays in range avoids that.", 100*float64(undefined)/draws, m.name, example)}
}

func (m *fitted) undefinedAt(theta []float64, views []*view) string {
	name := func(t *term, i int) string { return fmt.Sprintf("the %s in %s", t.law.arguments[i].Name, t.quoted()) }
	for _, t := range m.drawOrder {
		if i := t.law.outOfRange(t.argumentsAt(theta)); i >= 0 {
			return name(t, i)
		}
	}
	for _, v := range views {
		v.set(theta)
		for row := range v.observed {
			if i := v.law.outOfRange(v.argumentsOf(row)); i >= 0 {
				return name(v.term, i)
			}
		}
	}
	return ""
}

// extremeRows returns those with the least and the greatest value of each column.
func extremeRows(columns [][]float64) (rows []int) {
	for _, column := range columns {
		if column != nil {
			rows = append(rows, slices.Index(column, slices.Min(column)), slices.Index(column, slices.Max(column)))
		}
	}
	return rows
}

// doubts warns of a rough approximation, and of priors that are idle or that the data overrule.
func (m *fitted) doubts() (warnings []occam.Warning) {
	if m.posterior.Method == occam.Laplace && m.posterior.Error > 0.3 {
		warnings = append(warnings, occam.Warn("not-normal", "The posterior of %s is far from normal, and Laplace's log evidence is off by about %.2g; use --method smc.",
			m.name, m.posterior.Error))
	}
	var arguments []formula.Expr
	for _, t := range slices.Concat(m.priors, m.responses) {
		arguments = append(arguments, t.arguments...)
	}
	used := m.graph.Inputs(arguments...)
	for i, t := range m.priors {
		if !slices.Contains(used, i) {
			warnings = append(warnings, occam.Warn("unused-parameter", "In %s, %s has a prior but nothing depends on it.", m.name, t.subject))
		}
		if median := m.posterior.Quantile(i, 0.5); t.fixed() && !t.law.support.Whole && t.law.least == "" {
			// Nearness to a bound is no conflict: an exponential prior is highest there.
			prior := t.law.member(t.known)
			lower, upper := prior.LogTails(median)
			if min(lower, upper) < math.Log(1e-4) && prior.LogDensity(median) < prior.LogDensity(prior.Quantile(0.5))-3 {
				warnings = append(warnings, occam.Warn("prior-conflict", "In %s, the data put %s near %.4g, far in a tail of its prior %s. "+
					"The evidence is then mostly a verdict on that prior.", m.name, t.subject, median, t.law.spell(t.known)))
			}
		}
	}
	return warnings
}
