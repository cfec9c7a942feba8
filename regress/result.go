package regress

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
)

// Result implements [occam.Model].
func (f *Fit) Result(level float64) occam.Result {
	level = cmp.Or(level, f.stats.settings.Level)
	coefficients := f.Coefficients(level)
	result := occam.Result{Command: "regress", Answer: f.answer(level), Notes: f.notes(level), Summary: f.summary(level),
		Warnings: slices.Clone(f.Warnings), Plots: f.plots(coefficients, level)}

	models := f.Models.Table()
	fitted := func(value func(m scored) float64) func(int) any {
		return func(row int) any {
			if m := f.found.Models[row]; m.RSS > 0 {
				return value(m)
			}
			return nil
		}
	}
	// The Occam factor is the Bayes factor over the ratio of best likelihoods, rss^(−n/2).
	models.AddColumn("log_occam_factor", fitted(func(m scored) float64 { return m.LogEvidence + f.posterior.n/2*math.Log(m.RSS) }))
	models.AddColumn("r_squared", fitted(func(m scored) float64 { return 1 - m.RSS }))
	terms := occam.Table{Name: "terms", Title: "Probability that each term matters", Columns: []string{"name", "inclusion"}}
	for _, term := range f.Terms {
		terms.Rows = append(terms.Rows, []any{term.Name, term.Inclusion})
	}
	averaged := occam.Table{Name: "coefficients", Title: "Coefficients, averaged over the models", Columns: []string{"name", "mean", "sd", "lower", "upper"}}
	if len(f.found.Models) == 1 {
		models.Title, terms.Title, averaged.Title = "Model", "Terms in the model", "Coefficients"
	}
	for _, c := range coefficients {
		averaged.Rows = append(averaged.Rows, []any{c.Name, c.Mean, c.SD, c.Lower, c.Upper})
	}
	result.Tables = []occam.Table{models, terms, averaged}
	if len(f.effects) > 0 {
		effects := occam.Table{Name: "effects", Title: "Effects, adjusted for all other terms", Columns: []string{"name", "estimate", "lower", "upper"}}
		for _, e := range f.Effects(level) {
			effects.Rows = append(effects.Rows, []any{e.Name, e.Estimate, e.Lower, e.Upper})
		}
		result.Tables = append(result.Tables, effects)
	}
	return result
}

func (f *Fit) summary(level float64) []occam.Fact {
	p := f.posterior
	facts := []occam.Fact{{Name: "target", Value: f.stats.rows.Plan.Response()}, {Name: "rows", Value: f.Rows}, {Name: "rows_skipped", Value: f.Skipped}}
	add := func(when bool, name string, value any) {
		if when {
			facts = append(facts, occam.Fact{Name: name, Value: value})
		}
	}
	add(p.n != float64(f.Rows), "weight", p.n)
	add(true, "family", "gaussian")
	add(true, "prior", string(p.settings.Prior))
	add(f.found.Sample != nil, "model_prior", string(p.settings.ModelPrior))
	add(f.Search != "", "search", string(f.Search))
	add(f.Search == Exact && f.found.Sample != nil, "subsets", int64(1)<<len(p.free))
	add(f.Search == MCMC, "inclusion_error", f.found.InclusionError)
	add(true, "noise_sd", math.Sqrt(p.meanNoise())*p.Scales[p.y])
	add(true, "level", level)
	return facts
}

func (f *Fit) answer(level float64) string {
	var answer string
	switch p := f.posterior; {
	case len(p.Models) > 1:
		answer = f.formulasAnswer()
	case p.Models != nil || p.settings.Prior.shrinks():
		answer = f.oneModelAnswer()
	default:
		answer = f.subsetsAnswer()
	}
	if effects := f.Effects(level); len(effects) == 1 {
		e := effects[0]
		answer += fmt.Sprintf(" Adjusted for all other terms, the effect of %s is %.4g (%s interval %.4g to %.4g).",
			e.Name, e.Estimate, phrase.Level(level), e.Lower, e.Upper)
	}
	return answer
}

// chance spells a probability, which is 1 only by rounding.
func chance(p float64) string { return phrase.Percent(min(p, 0.9999)) }

// byInclusion returns the terms, the likeliest first.
func (f *Fit) byInclusion() []Term {
	return slices.SortedStableFunc(slices.Values(f.Terms), func(a, b Term) int { return cmp.Compare(b.Inclusion, a.Inclusion) })
}

func (f *Fit) subsetsAnswer() string {
	response, best, terms := f.stats.rows.Plan.Response(), f.found.Models[0], f.byInclusion()
	var likely, kept []string
	for _, term := range terms {
		if slices.Contains(f.stats.settings.Keep, term.Name) {
			kept = append(kept, term.Name)
		} else if term.Inclusion > 0.5 {
			likely = append(likely, fmt.Sprintf("%s (%s)", term.Name, chance(term.Inclusion)))
		}
	}
	answer := fmt.Sprintf("%s probably depends on %s", response, phrase.And(likely))
	switch {
	case len(terms) == 0:
		return fmt.Sprintf("There are no terms to explain %s with, so only its mean is fitted.", response)
	case len(kept) == len(terms):
		return f.oneModelAnswer()
	case len(likely) == 0:
		next := terms[slices.IndexFunc(terms, func(t Term) bool { return !slices.Contains(kept, t.Name) })]
		answer = fmt.Sprintf("No term is likely to matter for %s (the likeliest is %s, at %s)", response, next.Name, phrase.Percent(next.Inclusion))
	}
	if len(kept) > 0 {
		answer += fmt.Sprintf(", given %s", phrase.And(kept))
	}
	if len(best.Terms) == 0 {
		return fmt.Sprintf("%s. The best model has only an intercept, with probability %s.", answer, chance(best.Probability))
	}
	name := ", " + best.Name + ","
	if len(best.Terms) > 6 && len(best.Terms) == len(terms) {
		name = fmt.Sprintf(", with all %d terms,", len(terms))
	} else if len(best.Terms) > 6 {
		name = fmt.Sprintf(", with %d of the %d terms,", len(best.Terms), len(terms))
	}
	return fmt.Sprintf("%s. The best model%s has probability %s and explains %s of the variance.",
		answer, name, chance(best.Probability), phrase.Percent(1-best.RSS))
}

func (f *Fit) formulasAnswer() string {
	best, next := f.found.Models[0], f.found.Models[1]
	answer := fmt.Sprintf("The best of the %d formulas for %s is %s, with probability %s",
		len(f.Models), f.stats.rows.Plan.Response(), best.Name, chance(best.Probability))
	if next.Impossible {
		return answer + "; no other can be fitted."
	}
	return fmt.Sprintf("%s: the data favour it %s over %s.", answer, phrase.Odds(best.LogEvidence-next.LogEvidence), next.Name)
}

func (f *Fit) oneModelAnswer() string {
	response, best := f.stats.rows.Plan.Response(), f.found.Models[0]
	name := best.Name
	switch {
	case len(best.Terms) == 0 && len(f.Terms) > 0:
		return fmt.Sprintf("No term helps to explain %s: the evidence is highest with every slope at 0.", response)
	case len(best.Terms) > 6 && len(best.Terms) == len(f.Terms):
		name = fmt.Sprintf("the model of all %s terms", phrase.Whole(len(f.Terms)))
	case len(best.Terms) > 6:
		name = fmt.Sprintf("the model of %s of the %s terms", phrase.Whole(len(best.Terms)), phrase.Whole(len(f.Terms)))
	}
	if slices.ContainsFunc(f.found.Warnings, func(w occam.Warning) bool { return w.Code == noNoise }) {
		return fmt.Sprintf("For %s, %s passes through every row, so its evidence says little about how well it predicts.", response, name)
	}
	if best.LogEvidence < 0 {
		return fmt.Sprintf("For %s, the data favour a constant %s over %s.", response, phrase.Odds(-best.LogEvidence), name)
	}
	answer := fmt.Sprintf("For %s, the data favour %s %s over a constant.", response, name, phrase.Odds(best.LogEvidence))
	if best.RSS > 0 {
		answer += fmt.Sprintf(" It explains %s of the variance.", phrase.Percent(1-best.RSS))
	}
	return answer
}

func (f *Fit) notes(level float64) []string {
	p := f.posterior
	notes := []string{fmt.Sprintf("log_evidence is the log Bayes factor against the intercept-only model, named 1. Intervals hold %s.", phrase.Level(level))}
	if !slices.IsSortedFunc(f.Models, func(a, b occam.Ranked) int { return cmp.Compare(b.Evidence.Log, a.Evidence.Log) }) {
		notes[0] += " A probability also counts the model prior, under which every number of terms is as likely."
	}
	switch {
	case p.settings.Prior.shrinks():
		notes = append(notes, "The prior's scale is fitted to these data, which flatters the evidence. Coefficients are shrunk towards 0, "+
			"so they are for prediction; for one term's effect use --effect.")
	case len(f.found.Models) > 1:
		notes = append(notes, "Averaging drops weak confounders, so these coefficients are for prediction; for one term's effect use --effect.")
	}
	var baselines, times []string
	for _, column := range slices.Sorted(maps.Keys(p.Levels)) {
		if names := p.Levels[column].Names; len(names) > 1 {
			baselines = append(baselines, column+"="+names[0])
		}
	}
	if len(baselines) > 0 {
		notes = append(notes, fmt.Sprintf("Levels are compared with %s.", phrase.And(baselines)))
	}
	for _, field := range f.stats.rows.Plan.Inputs {
		if field.Kind == table.Times {
			times = append(times, field.Name)
		}
	}
	if len(times) > 0 {
		notes = append(notes, fmt.Sprintf("Times (%s) count in days since 1970.", phrase.And(times)))
	}
	return notes
}
