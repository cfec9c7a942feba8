package dist

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/phrase"
)

// Result implements [occam.Model].
func (f *Fit) Result(level float64) occam.Result {
	level = cmp.Or(level, f.stats.Level)
	list := f.Parameters(level)
	models := f.Models.Table()
	models.Title = phrase.Agree(len(f.Models), "Family", "Most probable families")
	models.AddColumn("log_occam_factor", func(row int) any {
		if math.Abs(f.Models[row].Evidence.Log) > 1e13 { // the difference would be all rounding
			return nil
		}
		return f.Models[row].Evidence.Log - (1-f.Fraction)*f.ranked[row].posterior.LogPeak
	})
	parameters := occam.Table{Name: "parameters", Title: "Parameters", Columns: []string{"model", "name", "mean", "median", "lower", "upper"}}
	for _, p := range list {
		parameters.Rows = append(parameters.Rows, []any{p.Model, p.Name, p.Mean, p.Median, p.Lower, p.Upper})
	}
	summary := []occam.Fact{{Name: "rows", Value: f.Rows}, {Name: "rows_skipped", Value: f.RowsSkipped},
		{Name: "column", Value: f.stats.name()}, {Name: "best", Value: f.Models[0].Name}, {Name: "prior", Value: cmp.Or(f.stats.Prior, "jeffreys")}}
	if f.Fraction > 0 {
		summary = append(summary, occam.Fact{Name: "training_fraction", Value: f.Fraction})
	}
	if len(f.stats.Known) > 0 {
		summary = append(summary, occam.Fact{Name: "known", Value: spellKnown(f.stats.Known)})
	}
	return occam.Result{Command: "dist", Answer: f.answer(list[:len(f.ranked[0].Parameters)], level), Notes: f.notes(list, level),
		Summary: append(summary, occam.Fact{Name: "level", Value: level}), Tables: []occam.Table{models, parameters},
		Warnings: slices.Clone(f.Warnings), Plots: []occam.Plot{f.histogram(), f.quantilePlot()}}
}

func spellKnown(known family.Known) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(known)) {
		parts = append(parts, fmt.Sprintf("%s=%v", name, known[name]))
	}
	return strings.Join(parts, ",")
}

// spell gives the median and interval, to the digit at which they part.
func (p Parameter) spell() string {
	number := func(x float64) string {
		digits := 3
		if width := p.Upper - p.Lower; width > 0 && x != 0 {
			digits = min(max(digits, int(math.Floor(math.Log10(math.Abs(x)))-math.Floor(math.Log10(width)))+2), 15)
		}
		short, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64)
		if size := math.Abs(short); 1e-4 <= size && size < 1e15 {
			return strconv.FormatFloat(short, 'f', -1, 64)
		}
		return strconv.FormatFloat(short, 'g', -1, 64)
	}
	return fmt.Sprintf("%s %s (%s to %s)", p.Name, number(p.Median), number(p.Lower), number(p.Upper))
}

// rival is the probability from which a family is named beside the best.
const rival = 0.05

func (f *Fit) answer(best []Parameter, level float64) string {
	const mostSpelt = 4
	name, top := f.stats.name(), f.Models[0]
	var estimates, rivals []string
	for _, p := range best[:min(len(best), mostSpelt)] {
		estimates = append(estimates, p.spell())
	}
	for _, m := range f.Models[1:] {
		if m.Probability >= rival {
			rivals = append(rivals, fmt.Sprintf("%s (%s)", m.Name, phrase.Percent(m.Probability)))
		}
	}
	var text string
	switch alone := len(f.Models) == 1; {
	case alone && f.fitsBadly:
		text = fmt.Sprintf("The only family fitted, %s, does not describe %s well.", top.Name, name)
	case alone:
		text = fmt.Sprintf("The only family fitted to %s is %s.", name, top.Name)
	case f.fitsBadly:
		text = fmt.Sprintf("None of the %d families describes %s well; the best is %s (%s).", len(f.Models), name, top.Name, phrase.Percent(top.Probability))
	default:
		text = fmt.Sprintf("Of %d families, the most probable for %s is %s (%s)", len(f.Models), name, top.Name, phrase.Percent(top.Probability))
		if len(rivals) > 0 {
			text += fmt.Sprintf(", but %s cannot be ruled out", phrase.And(rivals))
		}
		text += "."
	}
	if len(estimates) == 0 || len(best) > mostSpelt {
		return text
	}
	return fmt.Sprintf("%s With %s bounds, the %s has %s.", text, phrase.Level(level), top.Name, phrase.And(estimates))
}

func (f *Fit) notes(parameters []Parameter, level float64) (notes []string) {
	if f.Fraction > 0 && len(f.Models) > 1 {
		notes = append(notes, "Probabilities compare only the families listed. Each has its Jeffreys prior, trained on the same fraction of the likelihood.")
	}
	if f.whole() && slices.ContainsFunc(f.ranked, func(c *candidate) bool { return !c.Support.Whole }) {
		notes = append(notes, "The values are whole numbers, so a continuous family gives each the probability of rounding to it.")
	}
	note := fmt.Sprintf("Lower and upper bound each parameter's %s posterior interval.", phrase.Level(level))
	if slices.ContainsFunc(parameters, func(p Parameter) bool { return math.IsInf(p.Mean, 0) }) {
		note += " A missing mean is infinite; use the median."
	}
	return append(notes, note)
}
