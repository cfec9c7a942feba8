package reduce

import (
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
)

// Result implements [occam.Model]. It has no intervals.
func (f *Fit) Result(float64) occam.Result {
	return occam.Result{Command: "reduce", Answer: f.answer(), Notes: f.notes(), Summary: f.summary(),
		Tables: []occam.Table{f.modelsTable(), f.componentsTable(), f.loadingsTable()}, Warnings: slices.Clone(f.Warnings), Plots: f.plots()}
}

func (f *Fit) explained() float64 { return min(1, simd.Sum(f.found.Variances)/f.found.Total) }

func (f *Fit) answer() string {
	noun, k, best := f.stats.settings.Model.noun(), len(f.Components), f.found.Candidates[0].K
	columns := phrase.Count(len(f.Columns), "column")
	if len(f.Models) == 1 && best == 0 && k == 0 {
		return fmt.Sprintf("No %s can be identified from these %s of %s.", noun, phrase.Count(f.Rows, "row"), columns)
	}
	count := phrase.Count(best, noun)
	if best == 0 {
		count = "no " + noun + "s"
	}
	answer := fmt.Sprintf("The evidence favours %s in the %s, with probability %s", count, columns, phrase.Percent(min(f.Models[0].Probability, 1-1e-12)))
	if len(f.Models) > 1 && f.Models[1].Probability >= 0.05 {
		answer += fmt.Sprintf("; %s has %s", f.Models[1].Name, phrase.Percent(f.Models[1].Probability))
	}
	const fewRows = 80 // with which weak dimensions are often missed, and the evidence is sure of it
	if f.Rows < fewRows {
		answer += ", though so few rows may hide weaker ones"
	}
	share := phrase.Percent(f.explained())
	switch {
	case k != best:
		return fmt.Sprintf("%s. The %d that --k asks for %s for %s of the variance.", answer, k, phrase.Agree(k, "accounts", "account"), share)
	case k == 0:
		return answer + ". What structure there is cannot be told from noise."
	}
	return fmt.Sprintf("%s. %s for %s of the variance.", answer, phrase.Agree(k, "It accounts", "They account"), share)
}

func (f *Fit) summary() []occam.Fact {
	settings := f.stats.settings
	facts := []occam.Fact{{Name: "k", Value: len(f.Components)}, {Name: "model", Value: string(settings.Model)}, {Name: "rows", Value: f.Rows},
		{Name: "rows_skipped", Value: f.RowsSkipped}, {Name: "columns", Value: len(f.Columns)}, {Name: "missing_cells", Value: f.found.Missing},
		{Name: "explained", Value: f.explained()}}
	if settings.Model == Factor {
		return append(facts, occam.Fact{Name: "rotation", Value: string(settings.Rotation)})
	}
	return append(facts, occam.Fact{Name: "standardized", Value: settings.Standardize}, occam.Fact{Name: "noise_sd", Value: math.Sqrt(f.found.Noise[0]) * f.unit()})
}

func (f *Fit) modelsTable() occam.Table {
	models, candidates := f.Models.Table(), f.found.Candidates
	models.AddColumn("log_likelihood", func(row int) any { return candidates[row].LogLikelihood })
	models.AddColumn("log_occam_factor", func(row int) any { return candidates[row].LogOccamFactor })
	if f.stats.settings.Model == Factor || f.found.Missing > 0 {
		models.AddColumn("converged", func(row int) any { return candidates[row].Converged })
	}
	return models
}

func (f *Fit) componentsTable() occam.Table {
	components := occam.Table{Name: "components", Title: "Dimensions", Columns: []string{"name", "variance", "share", "cumulative"}}
	var sum float64
	for _, c := range f.Components {
		sum = min(1, sum+c.Share)
		components.Rows = append(components.Rows, []any{c.Name, c.Variance, c.Share, sum})
	}
	return components
}

func (f *Fit) loadingsTable() occam.Table {
	loadings := occam.Table{Name: "loadings", Title: "Loadings", Columns: []string{"name"}}
	for j := 0; j < len(f.Columns) && len(f.Components) > 0; j++ {
		loadings.Rows = append(loadings.Rows, []any{f.Columns[j]})
	}
	for _, c := range f.Components {
		loadings.AddColumn(c.Name, func(row int) any { return c.Loadings[row] })
	}
	if f.Uniqueness != nil {
		loadings.AddColumn("uniqueness", func(row int) any { return f.Uniqueness[row] })
	}
	return loadings
}

func (f *Fit) notes() (notes []string) {
	switch settings := f.stats.settings; {
	case len(f.Components) == 0:
	case settings.Model == PCA:
		notes = append(notes, "Loadings are unit eigenvectors. PCA takes every column to have the same noise, and counts unequal noises as dimensions; --model factor does not.")
	default:
		notes = append(notes, "Loadings are correlations of factors with columns, and uniqueness is the share of a column's variance that the factors leave.")
		if len(f.Components) > 1 {
			notes[0] += " Any rotation of the factors fits as well."
		}
	}
	if slices.ContainsFunc(f.found.Candidates, func(c candidate) bool { return !c.Converged }) {
		notes = append(notes, "A candidate that did not converge was stopped behind the best, and its likelihood is a lower bound.")
	}
	if f.found.Missing > 0 {
		notes = append(notes, "Missing cells are integrated out, which is right unless their being missing depends on their own values.")
	}
	if !f.stats.rows.hideTheirRows(len(f.stats.columns)) {
		notes = append(notes, "Once saved, this fit can predict but not merge, since statistics with these gaps would give rows away.")
	}
	return notes
}
