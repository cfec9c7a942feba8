package graph

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

// Result describes the answer, with intervals of this mass; 0 means the level of the fit.
func (a *Answer) Result(level float64) occam.Result {
	const mostSpelled, mostPlotted = 4, 8
	level = cmp.Or(level, a.level)
	result := occam.Result{Command: "query", Warnings: slices.Clone(a.Warnings), Summary: []occam.Fact{{Name: "observations", Value: len(a.given)}, {Name: "log_evidence", Value: a.LogEvidence}}}
	levels := occam.Table{Name: "answer", Title: "Probabilities", Columns: []string{"variable", "name", "probability"}}
	numbers := occam.Table{Name: "numbers", Title: "Numbers, with " + phrase.Level(level) + " intervals", Columns: []string{"variable", "mean", "sd", "lower", "upper"}}
	var clauses []string
	for i, b := range a.Beliefs {
		if i < mostPlotted {
			result.Plots = append(result.Plots, b.plot())
		}
		if b.Levels == nil {
			lower, upper := b.Quantile((1-level)/2), b.Quantile((1+level)/2)
			numbers.Rows = append(numbers.Rows, []any{b.Variable, b.Mean, b.SD, lower, upper})
			clauses = append(clauses, fmt.Sprintf("%s is about %s (%s interval %s to %s)", b.Variable,
				phrase.Rounded(b.Mean, b.SD/10), phrase.Level(level), phrase.Rounded(lower, b.SD/10), phrase.Rounded(upper, b.SD/10)))
			continue
		}
		for i, name := range b.Levels {
			levels.Rows = append(levels.Rows, []any{b.Variable, name, b.Probabilities[i]})
		}
		best := b.likeliest(1)[0]
		clauses = append(clauses, fmt.Sprintf("%s is %s with probability %s", b.Variable, b.Levels[best], phrase.Percent(b.Probabilities[best])))
	}
	if result.Answer = "With nothing observed"; len(a.given) > 0 {
		result.Answer = "Given " + listSome(a.given, 6, "observation")
	}
	if len(clauses) > mostSpelled {
		clauses = append(clauses[:mostSpelled-1], fmt.Sprintf("the tables have %d more variables", len(clauses)-mostSpelled+1))
	}
	result.Answer += ", " + phrase.And(clauses) + "."
	result.Tables = slices.DeleteFunc([]occam.Table{levels, numbers}, func(t occam.Table) bool { return t.Rows == nil })
	if len(a.given) > 0 {
		result.Notes = []string{"This is what follows from seeing those values, not from setting them."}
	}
	if math.IsNaN(a.LogEvidence) {
		result.Warnings = append(result.Warnings, occam.Warn("evidence-unchecked",
			"The observations that do not bear on the answer were too entangled to weigh, so they were not checked for being possible."))
	}
	return result
}

// likeliest returns at most so many levels, the most probable first.
func (b Belief) likeliest(most int) (levels []int) {
	for i := range b.Levels {
		levels = append(levels, i)
	}
	slices.SortStableFunc(levels, func(i, j int) int { return cmp.Compare(b.Probabilities[j], b.Probabilities[i]) })
	return levels[:min(most, len(levels))]
}

func (b Belief) plot() occam.Plot {
	const mostBars, steps = 20, 200
	plot := occam.Plot{Title: b.Variable}
	if b.Levels != nil {
		bars := occam.Layer{Mark: occam.Boxes}
		for row, level := range b.likeliest(mostBars) {
			plot.Rows = append(plot.Rows, b.Levels[level])
			bars.AddSpan(0, b.Probabilities[level], row)
		}
		if plot.X, plot.Layers = "probability", []occam.Layer{bars}; len(b.Levels) > mostBars {
			plot.Caption = fmt.Sprintf("The %d most probable of %s levels.", mostBars, phrase.Whole(len(b.Levels)))
		}
		return plot
	}
	low, high := b.mixture.Quantile(0.0005), b.mixture.Quantile(0.9995)
	density, step := occam.Layer{Mark: occam.Line}, (high-low)/steps
	for i := range steps {
		x := low + float64(i)*step
		density.Add(b.origin+b.scale*(x+step/2), (b.mixture.CDF(x+step)-b.mixture.CDF(x))/(step*b.scale))
	}
	plot.X, plot.Y, plot.Layers = b.Variable, "density", []occam.Layer{density}
	return plot
}
