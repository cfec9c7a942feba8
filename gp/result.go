package gp

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

// mostListed is how many of a search's kernels the table shows.
const mostListed = 10

// Result implements [occam.Model]. Its plots are dear, so they come from [Fit.Plots].
func (f *Fit) Result(level float64) occam.Result {
	level = cmp.Or(level, f.found.Level)
	route := "dense"
	if f.data.plan(f.kernel).stateSpace {
		route = "state-space"
	}
	summary := []occam.Fact{
		{Name: "rows", Value: f.Rows}, {Name: "rows_skipped", Value: f.RowsSkipped}, {Name: "target", Value: f.data.target.Name},
		{Name: "mean", Value: f.data.target.mean}, {Name: "description", Value: f.Description()}, {Name: "kernel", Value: f.Kernel()},
		{Name: "route", Value: route}, {Name: "level", Value: level},
	}
	tables := []occam.Table{f.modelsTable()}
	if !f.found.Fixed {
		summary = append(summary, occam.Fact{Name: "held_out_r_squared", Value: f.explained()})
		tables = append(tables, f.parametersTable(level))
	}
	if f.found.Tried > 0 {
		summary = append(summary, occam.Fact{Name: "kernels_tried", Value: f.found.Tried})
	}
	return occam.Result{Command: "gp", Answer: f.answer(), Notes: f.notes(), Summary: summary, Tables: tables, Warnings: slices.Clone(f.found.Warnings)}
}

// explained is the share of the target's variance that is predicted when each row is left out in turn.
func (f *Fit) explained() float64 { return 1 - f.found.HeldOut/f.data.variance() }

func (f *Fit) answer() string {
	target, best, what := f.data.target.Name, f.Models[0], f.Description()
	hasSignal := len(f.kernel.signal()) > 0
	if noise := f.data.describeNoise(f.kernel); !hasSignal {
		what = noise + " about its mean"
	} else if noise != "" {
		what += ", with " + noise
	}
	var answer string
	switch {
	case f.found.Tried > 0:
		if answer = fmt.Sprintf("%s is best described as %s.", target, what); !hasSignal {
			answer = fmt.Sprintf("No pattern in %s is clear: it is best described as %s.", target, what)
		}
		if f.found.Sampled > 0 { // near rivals may have been left behind
			answer += fmt.Sprintf(" That kernel is the best of the %d tried", f.found.Tried)
		} else {
			answer += fmt.Sprintf(" That kernel has probability %s among the %d tried", phrase.Percent(best.Probability), f.found.Tried)
		}
		if i := slices.IndexFunc(f.Models, func(m occam.Ranked) bool { return m.Name == noise.String() }); i > 0 {
			answer += ", and the data favour it " + phrase.Odds(best.Evidence.Log-f.Models[i].Evidence.Log) + " over noise alone"
		}
		answer += "."
	case len(f.Models) > 1:
		answer = fmt.Sprintf("The best of the %d kernels describes %s as %s. It has probability %s: the data favour it %s over %s.",
			len(f.Models), target, what, phrase.Percent(best.Probability), phrase.Odds(best.Evidence.Log-f.Models[1].Evidence.Log), f.Models[1].Name)
	default:
		answer = fmt.Sprintf("The kernel describes %s as %s. Its log evidence is %.2f.", target, what, best.Evidence.Log)
	}
	if explained := f.explained(); !f.found.Fixed && hasSignal && explained > 0 {
		answer += fmt.Sprintf(" Predicting each row from the others, it explains %s of the variance.", phrase.Percent(explained))
	}
	return answer
}

func (f *Fit) notes() (notes []string) {
	if !f.found.Fixed {
		notes = append(notes, "log_likelihood is at the fitted hyperparameters; log_evidence also pays for fitting them.")
	}
	if f.found.Tried > 0 {
		notes = append(notes, fmt.Sprintf("The most probable kernel is first, though another may have more evidence: each part divides a kernel's prior odds by %d, "+
			"and a growing cycle or noise by more. The search is greedy, and lists only kernels that came near the best at some point.", partOdds))
	}
	if f.found.Sampled > 0 {
		notes = append(notes, fmt.Sprintf("It started on a sample of %s. Only the kernels listed were fitted to all rows, and the probabilities are among those.", phrase.Count(f.found.Sampled, "row")))
	}
	if slices.ContainsFunc(f.data.features, feature.isTime) {
		notes = append(notes, "Lengths and periods along dates are in days.")
	}
	return notes
}

func (f *Fit) modelsTable() occam.Table {
	models := f.Models.Table()
	if f.found.Tried > 0 {
		models.Rows = models.Rows[:min(len(models.Rows), mostListed)]
	}
	likelihoods := map[string]float64{}
	for _, s := range f.found.Scores {
		likelihoods[s.Name] = s.LogLikelihood
	}
	models.AddColumn("log_likelihood", func(row int) any { return likelihoods[f.Models[row].Name] })
	models.AddColumn("log_occam_factor", func(row int) any { return f.Models[row].Evidence.Log - likelihoods[f.Models[row].Name] })
	return models
}

func (f *Fit) parametersTable(level float64) occam.Table {
	parameters := occam.Table{Name: "parameters", Title: "Hyperparameters of the best kernel", Columns: []string{"part", "name", "estimate", "lower", "upper"}}
	for _, e := range f.found.Estimates {
		factor := math.Exp(reachOf(level, math.Inf(1)) * e.LogSD)
		parameters.Rows = append(parameters.Rows, []any{e.Part, e.Name, e.Value, e.Value / factor, e.Value * factor})
	}
	return parameters
}
