package classify

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/markov"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/words"
	"github.com/occam/occam/table"
)

// mostColumns is the most classes for which a table has a column each.
const mostColumns = 50

// Result implements [occam.Model]. A classifier has no intervals, so it ignores the level.
func (f *Fit) Result(float64) occam.Result {
	s := f.stats
	r := occam.Result{Command: "classify", Answer: f.answer(), Warnings: slices.Clone(f.Warnings), Plots: f.plots(), Summary: []occam.Fact{
		{Name: "target", Value: s.settings.Target}, {Name: "rows", Value: s.rows}, {Name: "rows_skipped", Value: s.skipped},
		{Name: "classes", Value: len(f.classes)}, {Name: "model", Value: string(f.Model)},
	}}
	fact := func(name string, value any) { r.Summary = append(r.Summary, occam.Fact{Name: name, Value: value}) }
	switch f.Model {
	case Naive:
		fact("estimator", string(s.settings.Estimator))
	case Logistic:
		fact("prior_sd", f.joint.Prior)
	default:
		fact("prior_rows", f.joint.Prior)
	}
	if f.Models != nil {
		fact("folds", f.check.Folds)
		r.Tables = append(r.Tables, f.modelsTable())
		r.Notes = append(r.Notes, "log_score is the mean log probability that a model gave to the true class of a held-out row, after calibration; 0 is "+
			"perfect. error is the standard error of its distance from the best. The best of several is a little flattered by its own score.")
	}
	r.Tables = append(r.Tables, f.featuresTable())
	r.Notes = append(r.Notes, "log_bayes_factor is the evidence that a feature, taken alone, depends on the class; above 3 is strong. "+
		"A low probability does not rule out a weak dependence.")
	for i, feature := range f.Features {
		switch model := f.tokensOf(i).(type) {
		case *markov.Scorer:
			fact("order", model.Chosen.Order)
			r.Tables = append(r.Tables, ordersTable(model))
		case *words.Scorer:
			if model.LeftOut > 0 {
				r.Warnings = append(r.Warnings, occam.Warn("rare-words", "Left out the %s rarest words of %q, which has too many for so many classes.",
					phrase.Whole(model.LeftOut), feature.Name))
			}
		}
	}
	for _, t := range []occam.Table{f.cluesTable(), f.classesTable(), f.confusionTable(), f.coefficientsTable()} {
		if t.Rows != nil {
			r.Tables = append(r.Tables, t)
		}
	}
	return r
}

func (f *Fit) modelsTable() occam.Table {
	t := occam.Table{Name: "models", Title: "Models, by cross-validation", Columns: []string{"name", "log_score", "error", "accuracy", "uncalibrated"}}
	for _, s := range f.Models {
		t.Rows = append(t.Rows, []any{string(s.Model), s.LogScore, s.Error, s.Accuracy, s.Uncalibrated})
	}
	return t
}

// byEvidence lists the features, the most telling first.
func (f *Fit) byEvidence() []int32 {
	order := index.UpTo[int32](len(f.Features))
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(f.Features[b].LogBF, f.Features[a].LogBF) })
	return order
}

func (f *Fit) featuresTable() occam.Table {
	t := occam.Table{Name: "features", Title: "Features", Columns: []string{"name", "family", "log_bayes_factor", "probability", "used"}}
	for _, i := range f.byEvidence() {
		feature := f.Features[i]
		t.Rows = append(t.Rows, []any{feature.Name, feature.Family, feature.LogBF, 1 / (1 + math.Exp(-feature.LogBF)), feature.Used})
	}
	return t
}

func ordersTable(model *markov.Scorer) occam.Table {
	t := occam.Table{Name: "orders", Title: "Orders of the chain", Columns: []string{"order", "log_evidence", "probability", "concentration"}}
	probabilities := make([]float64, len(model.Orders))
	for i, order := range model.Orders {
		probabilities[i] = order.LogEvidence
	}
	softmax(probabilities)
	for i, order := range model.Orders {
		t.Rows = append(t.Rows, []any{order.Order, order.LogEvidence, probabilities[i], order.Concentration})
	}
	return t
}

func (f *Fit) cluesTable() occam.Table {
	t := occam.Table{Name: "clues", Title: "Telling words and transitions", Columns: []string{"feature", "class", "clue", "log_odds"}}
	for _, i := range f.inputs {
		if model := f.tokensOf(i); model != nil && len(f.classes) > 1 {
			for class, clues := range model.Telling(5) {
				for _, clue := range clues {
					t.Rows = append(t.Rows, []any{f.Features[i].Name, f.classes[class], clue.Name, clue.LogOdds})
				}
			}
		}
	}
	return t
}

func (f *Fit) classesTable() occam.Table {
	t := occam.Table{Name: "classes", Title: "Classes", Columns: []string{"name", "rows", "share"}}
	for class, count := range f.stats.counts {
		var rows any = count
		if !isFraction(count) {
			rows = int64(count)
		}
		t.Rows = append(t.Rows, []any{f.classes[class], rows, count / simd.Sum(f.stats.counts)})
	}
	if f.check != nil {
		checked := f.check.tally(len(f.classes))
		t.Title += ", with recall and precision on " + f.checkedRows()
		t.AddColumn("recall", func(class int) any { return checked.right[class] / checked.rows[class] })
		t.AddColumn("precision", func(class int) any { return checked.right[class] / checked.decided[class] })
	}
	return t
}

func (f *Fit) checkedRows() string {
	if f.check.Folds > 0 {
		return "held-out " + f.unit() + "s"
	}
	return "fitted " + f.unit() + "s"
}

// perClass starts a table with a column for each class.
func (f *Fit) perClass(name, title, first, prefix string) occam.Table {
	t := occam.Table{Name: name, Title: title, Columns: []string{first}}
	for _, class := range f.classes {
		t.Columns = append(t.Columns, prefix+class)
	}
	return t
}

func (f *Fit) confusionTable() (t occam.Table) {
	if f.check == nil || len(f.classes) > mostColumns {
		return t
	}
	t = f.perClass("confusion", "Decisions on "+f.checkedRows(), "truth", "as_")
	for _, class := range f.classes {
		t.Rows = append(t.Rows, append([]any{class}, slices.Repeat([]any{int64(0)}, len(f.classes))...))
	}
	for _, cell := range f.check.Confusion {
		t.Rows[cell.Truth][1+cell.Decision] = cell.Rows
	}
	return t
}

func (f *Fit) coefficientsTable() (t occam.Table) {
	if f.joint == nil || f.joint.Planes == nil || len(f.classes) > mostColumns {
		return t
	}
	t = f.perClass("coefficients", "Slopes of each class's log probability per unit, less their mean, before calibration", "name", "for_")
	slopes := f.joint.Planes.Transposed()
	add := func(name string, unit float64) {
		row, cells := slopes.Row(len(t.Rows)), []any{name}
		for _, slope := range row {
			cells = append(cells, (slope-simd.Sum(row)/float64(len(row)))*unit)
		}
		t.Rows = append(t.Rows, cells)
	}
	for _, n := range f.joint.Encoder.Numbers {
		add(f.Features[n.Feature].Name, unitOf(f.Features[n.Feature].Kind)/n.SD)
	}
	for _, in := range f.joint.Encoder.Levels {
		for _, level := range in.Names {
			add(f.Features[in.Feature].Name+"="+cmp.Or(level, "(missing)"), in.Scale)
		}
	}
	return t
}

// unitOf makes a day the unit of time.
func unitOf(kind table.Kind) float64 {
	if kind == table.Times {
		return table.SecondsPerDay
	}
	return 1
}
