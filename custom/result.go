package custom

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

// Result describes the fit, with intervals of this mass; 0 means 0.95.
func (f *Fit) Result(level float64) occam.Result {
	level = cmp.Or(level, occam.DefaultLevel)
	best := f.Models[0]
	r := occam.Result{Command: "evidence", Answer: f.answer(), Notes: slices.Clone(f.data.notes), Warnings: f.Warnings, Plots: f.plots(level),
		Tables: []occam.Table{f.modelTable(), f.parameterTable(level)},
		Summary: []occam.Fact{{Name: "response", Value: best.Evidence.Of.Response}, {Name: "rows", Value: f.Rows},
			{Name: "rows_skipped", Value: f.RowsSkipped}, {Name: "best", Value: best.Name}}}
	r.Notes = append(r.Notes, "Intervals assume that their model is true. If the rows have more skew or heavier tails than its family, that of a spread is too narrow.")
	if len(f.Models) > 1 {
		r.Summary = append(r.Summary, occam.Fact{Name: "log_bf", Value: best.Evidence.Log - f.Models[1].Evidence.Log})
		r.Notes = append(r.Notes, "The probabilities assume that one of these models is true. They depend on the priors: one that is ten times too wide costs its model a factor of ten.")
	}
	if slices.ContainsFunc(f.Models, func(m occam.Ranked) bool { return m.Evidence.Method == occam.Laplace }) {
		r.Notes = append(r.Notes, "error is how far importance sampling moves Laplace's log evidence; it cannot show a mode that was missed.")
	}
	return r
}

func (f *Fit) answer() string {
	best := f.Models[0]
	of := fmt.Sprintf("%s of %s", phrase.Count(f.Rows, "row"), best.Evidence.Of.Response)
	if len(f.Models) == 1 {
		answer := fmt.Sprintf("The log evidence of %s for %s is %.2f", best.Name, of, best.Evidence.Log)
		if best.Evidence.Error >= 0.005 {
			answer += fmt.Sprintf(" ± %.2f", best.Evidence.Error)
		}
		return answer + ". It has meaning only beside that of another --model." + f.caveat()
	}
	next := f.Models[1]
	lead, doubt := best.Evidence.Log-next.Evidence.Log, 2*math.Hypot(best.Evidence.Error, next.Evidence.Error)
	switch {
	case math.IsInf(lead, 1):
		return fmt.Sprintf("Only %s allows the %s.", best.Name, of) + f.caveat()
	case lead <= max(doubt, 0.05):
		return fmt.Sprintf("On %s, %s and %s are about equally probable, at %s and %s.", of, best.Name, next.Name, percent(best), percent(next)) + f.caveat()
	}
	answer := fmt.Sprintf("On %s, %s is the most probable model, at %s. The data favour it over %s %s", of, best.Name, percent(best), next.Name, phrase.Odds(lead))
	if lead < math.Log(3) {
		answer += ", which settles little"
	}
	return answer + "." + f.caveat()
}

// percent never rounds to certainty.
func percent(m occam.Ranked) string { return phrase.Percent(min(m.Probability, 1-1e-9)) }

func (f *Fit) caveat() (caveat string) {
	if len(f.Failed) > 0 {
		caveat = fmt.Sprintf(" That leaves out %s, whose evidence could not be found and may be higher.", phrase.And(f.Failed))
	}
	if slices.ContainsFunc(f.Warnings, func(w occam.Warning) bool { return w.Code == "poor-fit" }) {
		return fmt.Sprintf(" But %s fits badly.", f.Models[0].Name) + caveat
	}
	return caveat
}

func (f *Fit) modelTable() occam.Table {
	table := f.Models.Table()
	table.AddColumn("error", func(i int) any { return f.Models[i].Evidence.Error })
	table.AddColumn("log_occam_factor", func(i int) any { return f.Models[i].Evidence.Log - f.fitted[f.Models[i].Name].bestFit })
	return table
}

func (f *Fit) parameterTable(level float64) occam.Table {
	table := occam.Table{Name: "parameters", Title: fmt.Sprintf("Parameters, with %s intervals", phrase.Level(level)),
		Columns: []string{"model", "name", "mean", "median", "lower", "upper"}}
	for _, model := range f.Models {
		for _, e := range f.Parameters(model.Name, level) {
			table.Rows = append(table.Rows, []any{model.Name, e.Name, e.Mean, e.Median, e.Lower, e.Upper})
		}
	}
	return table
}
