package regress

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

// Result implements [occam.Model].
func (f *Fit) Result(level float64) occam.Result {
	level = cmp.Or(level, f.stats.settings.Level)
	coefficients := f.Coefficients(level)
	tables := []occam.Table{f.modelsTable(), f.termsTable(), f.coefficientsTable(coefficients)}
	if len(f.found.Models) == 1 {
		tables[0].Title, tables[1].Title, tables[2].Title = "Model", "Terms in the model", "Coefficients"
	}
	if effects := f.Effects(level); effects != nil {
		tables = append(tables, f.effectsTable(effects))
	}
	return occam.Result{Command: "regress", Answer: f.answer(level), Notes: f.notes(level), Summary: f.summary(level),
		Tables: tables, Warnings: slices.Clone(f.Warnings), Plots: f.plots(coefficients, level)}
}

func (f *Fit) modelsTable() occam.Table {
	models := f.Models.Table()
	fitted := func(value func(m scored) float64) func(int) any {
		return func(row int) any {
			if m := f.found.Models[row]; m.RSS > 0 {
				return value(m)
			}
			return nil
		}
	}
	models.AddColumn("log_occam_factor", fitted(func(m scored) float64 { return m.LogEvidence - m.LogRatio }))
	models.AddColumn("r_squared", fitted(func(m scored) float64 { return 1 - m.RSS }))
	return models
}

func (f *Fit) termsTable() occam.Table {
	terms := occam.Table{Name: "terms", Title: "Probability that each term matters", Columns: []string{"name", "inclusion"}}
	for _, term := range f.Terms {
		terms.Rows = append(terms.Rows, []any{term.Name, term.Inclusion})
	}
	if f.found.Adjusted != nil {
		terms.AddColumn("adjusted_inclusion", func(row int) any { return f.Terms[row].Adjusted })
	}
	return terms
}

func (f *Fit) coefficientsTable(coefficients []Coefficient) occam.Table {
	table := occam.Table{Name: "coefficients", Title: "Coefficients, averaged over the models", Columns: []string{"name", "mean", "sd", "lower", "upper"}}
	for _, c := range coefficients {
		table.Rows = append(table.Rows, []any{c.Name, c.Mean, c.SD, c.Lower, c.Upper})
	}
	if f.posterior.settings.Prior == Jeffreys { // the posterior, or the normal that stands for it, is symmetric
		table.AddColumn("mode", func(row int) any { return coefficients[row].Mean })
	}
	f.addRatios(&table, func(row int) (float64, occam.Interval) { return coefficients[row].Mean, coefficients[row].Interval })
	return table
}

func (f *Fit) effectsTable(effects []Effect) occam.Table {
	table := occam.Table{Name: "effects", Title: "Effects, adjusted for all other terms", Columns: []string{"name", "estimate", "lower", "upper"}}
	for _, e := range effects {
		table.Rows = append(table.Rows, []any{e.Name, e.Estimate, e.Lower, e.Upper})
	}
	f.addRatios(&table, func(row int) (float64, occam.Interval) { return effects[row].Estimate, effects[row].Interval })
	return table
}

// addRatios adds the exponentials of estimates that are logarithms.
func (f *Fit) addRatios(table *occam.Table, estimate func(row int) (float64, occam.Interval)) {
	if name := f.ratioName(); name != "" {
		for i, column := range []string{name + "_ratio", "ratio_lower", "ratio_upper"} {
			table.AddColumn(column, func(row int) any {
				centre, bounds := estimate(row)
				return math.Exp([]float64{centre, bounds.Lower, bounds.Upper}[i])
			})
		}
	}
}

func (f *Fit) summary(level float64) []occam.Fact {
	p := f.posterior
	facts := []occam.Fact{{Name: "target", Value: f.stats.rows.Plan.Response()}, {Name: "rows", Value: f.Rows}, {Name: "rows_skipped", Value: f.RowsSkipped}}
	add := func(when bool, name string, value any) {
		if when {
			facts = append(facts, occam.Fact{Name: name, Value: value})
		}
	}
	add(p.n != float64(f.Rows), "weight", p.n)
	add(true, "family", string(f.Family))
	if p.classes != nil {
		add(true, "event", p.classes[1])
		add(true, "baseline", p.classes[0])
	}
	add(p.settings.Exposure != "", "exposure", p.settings.Exposure)
	add(f.found.Dispersion > 0, "dispersion", f.found.Dispersion)
	add(true, "prior", string(p.settings.Prior))
	add(f.found.Sample != nil, "model_prior", string(p.settings.ModelPrior))
	add(f.Search != "", "search", string(f.Search))
	add(f.Search == Exact && f.found.Sample != nil, "subsets", int64(1)<<len(p.free))
	add(f.Search == MCMC, "inclusion_error", f.found.InclusionError)
	add(p.gaussian(), "noise_sd", math.Sqrt(p.meanNoise())*p.unit)
	add(true, "level", level)
	return facts
}

func (f *Fit) notes(level float64) []string {
	p := f.posterior
	notes := []string{fmt.Sprintf("log_evidence is the log Bayes factor against the intercept-only model, named 1. Intervals hold %s.", phrase.Level(level))}
	if !slices.IsSortedFunc(f.Models, func(a, b occam.Ranked) int { return cmp.Compare(b.Evidence.Log, a.Evidence.Log) }) {
		notes[0] += " A probability also counts the model prior, under which every number of terms is as likely."
	}
	switch {
	case p.settings.Prior == Jeffreys:
		notes = append(notes, "Coefficients are at the mode of the Jeffreys posterior. That prior gives no usable evidence, so the model's is under the default one.")
	case p.settings.Prior.shrinks():
		notes = append(notes, "The prior's scale is fitted to these data, which flatters the evidence. Coefficients are shrunk towards 0, "+
			"so they are for prediction; for one term's effect use --effect.")
	case len(f.found.Models) > 1:
		notes = append(notes, "Averaging drops weak confounders, so these coefficients are for prediction; for one term's effect use --effect.")
		if p.Models == nil && slices.ContainsFunc(f.Terms, func(t Term) bool { return t.Adjusted < 0.5 }) {
			notes = append(notes, "A low inclusion rules out only a large slope. One too small for these rows to show looks like none, "+
				"and may lie outside its interval.")
		}
	}
	return append(notes, f.stats.rows.Notes(p.Design)...)
}
