package hypothesis

import (
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

// Result describes the fit.
func (f *Fit) Result() occam.Result {
	claims := f.claims()
	r := occam.Result{Command: "test", Answer: f.answer(claims), Summary: f.summary(), Notes: f.notes(claims),
		Warnings: slices.Clone(f.Warnings), Plots: f.plots(claims)}
	tables := []occam.Table{f.clearestTable(claims), f.testTable(), f.armTable(), f.groupTable(Share), f.groupTable(Mean), f.groupTable(Quantile)}
	if f.Allocation != nil {
		tables = append(tables, f.Allocation.table())
	}
	untested := occam.Table{Name: "untested", Title: "Not tested", Columns: []string{"name", "reason"}}
	for _, column := range f.Untested {
		untested.Rows = append(untested.Rows, []any{column.Name, column.Err.Error()})
	}
	r.Tables = slices.DeleteFunc(append(tables, untested), func(t occam.Table) bool { return len(t.Rows) == 0 })
	return r
}

func (f *Fit) summary() []occam.Fact {
	s := f.settings
	facts := []occam.Fact{{Name: "rows", Value: f.Rows}, {Name: "rows_skipped", Value: f.RowsSkipped}}
	add := func(name string, value any, applies bool) {
		if applies {
			facts = append(facts, occam.Fact{Name: name, Value: value})
		}
	}
	first := &f.Tests[0]
	add("by", s.By, s.By != "")
	add("baseline", f.Baseline, f.Baseline != "")
	add("event", first.Event, len(f.Tests) == 1 && first.Event != "")
	add("unit", s.Unit, s.Unit != "")
	add("quantile", s.Quantile, s.Quantile != 0)
	add("margin", s.Margin, s.Margin != 0)
	add("alternative", string(s.Options.Alternative), true)
	add("adjust", string(s.Adjust), len(f.Tests) > 1 || first.Arms != nil)
	if f.Allocation != nil {
		add("split_p_value", f.Allocation.PValue, true)
	}
	return facts
}

// effectColumns lead with what a reader decides by, which must not scroll out of sight.
var effectColumns = []string{"estimate", "lower", "upper", "lift", "p_value", "p_adjusted", "log_bf", "test", "statistic", "df"}

// effectRow leaves room for the columns that only some tables have.
func effectRow(e *Effect, names ...any) []any {
	row := append(make([]any, 0, len(names)+len(effectColumns)+2), names...)
	return append(row, e.Estimate, e.Lower, e.Upper, e.Lift, e.PValue, e.Adjusted, e.LogBF, e.Test, e.Statistic, e.DF)
}

// clearestTable lists the strongest of many effects, which the order of the columns would bury. Of few it has no rows.
func (f *Fit) clearestTable(claims []claim) occam.Table {
	const listed = 20
	t := occam.Table{Name: "clearest", Title: fmt.Sprintf("The %d strongest of %s results", listed, phrase.Whole(len(claims))),
		Columns: []string{"name", "estimate", "lower", "upper", "lift", "p_adjusted", "log_bf"}}
	if len(claims) > listed {
		for _, c := range claims[:listed] {
			t.Rows = append(t.Rows, []any{f.label(c), c.Estimate, c.Lower, c.Upper, c.Lift, c.Adjusted, c.LogBF})
		}
	}
	return t
}

func (f *Fit) anyTest(has func(*Finding) bool) bool {
	for i := range f.Tests {
		if has(&f.Tests[i]) {
			return true
		}
	}
	return false
}

func (f *Fit) testTable() occam.Table {
	t := occam.Table{Name: "tests", Title: "Tests", Columns: slices.Concat([]string{"name"}, effectColumns), Rows: make([][]any, len(f.Tests))}
	for i := range f.Tests {
		t.Rows[i] = effectRow(&f.Tests[i].Effect, f.Tests[i].Name)
	}
	t.AddColumn("n", func(i int) any { return f.Tests[i].N })
	if f.anyTest(func(test *Finding) bool { return !math.IsNaN(test.DF2) }) {
		t.AddColumn("df2", func(i int) any { return f.Tests[i].DF2 })
	}
	if len(f.Tests) > 1 && f.anyTest(func(test *Finding) bool { return test.Event != "" }) {
		t.AddColumn("event", func(i int) any { return orMissing(f.Tests[i].Event) })
	}
	if f.anyTest(func(test *Finding) bool { return test.Arms != nil }) && f.anyTest(func(test *Finding) bool { return test.Group != "" }) {
		t.AddColumn("group", func(i int) any { return orMissing(f.Tests[i].Group) })
	}
	f.addMargin(&t, func(i int) *Effect { return &f.Tests[i].Effect })
	return t
}

func orMissing(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func (f *Fit) addMargin(t *occam.Table, effect func(row int) *Effect) {
	if f.settings.Margin > 0 {
		t.AddColumn("within_margin", func(row int) any {
			if math.IsNaN(effect(row).Estimate) {
				return nil
			}
			return effect(row).Within(f.settings.Margin)
		})
	}
}

func (f *Fit) armTable() occam.Table {
	t := occam.Table{Name: "comparisons", Title: "Each group against the baseline " + f.Baseline, Columns: slices.Concat([]string{"name", "group"}, effectColumns)}
	var arms []*Effect
	for i := range f.Tests {
		for j := range f.Tests[i].Arms {
			arm := &f.Tests[i].Arms[j]
			t.Rows, arms = append(t.Rows, effectRow(arm, f.Tests[i].Name, arm.Group)), append(arms, arm)
		}
	}
	f.addMargin(&t, func(i int) *Effect { return arms[i] })
	return t
}

// groupTable lists the groups of the columns of one measure.
func (f *Fit) groupTable(measure Measure) occam.Table {
	t := map[Measure]occam.Table{
		Share:    {Name: "groups", Title: "Groups' rates", Columns: []string{"name", "n", "rate", "lower", "upper", "p_best", "expected_loss"}},
		Mean:     {Name: "means", Title: "Groups' means", Columns: []string{"name", "n", "mean", "lower", "upper", "sd"}},
		Quantile: {Name: "quantiles", Title: "Groups' quantiles", Columns: []string{"name", "n", "quantile", "lower", "upper"}},
	}[measure]
	t.Columns = append(t.Columns, "value")
	for i := range f.Tests {
		test := &f.Tests[i]
		if test.Measure != measure || f.Baseline == "" {
			continue
		}
		for _, g := range test.Groups {
			row := []any{g.Name, g.N, g.Estimate, g.Lower, g.Upper}
			switch measure {
			case Share:
				row = append(row, g.PBest, g.ExpectedLoss)
			case Mean:
				row = append(row, g.SD)
			}
			t.Rows = append(t.Rows, append(row, test.Name))
		}
	}
	return t
}

func (f *Fit) notes(claims []claim) []string {
	notes := []string{"log_bf is the natural log of the Bayes factor: above 0 it favours an effect, and below 0 the null."}
	if len(claims) > 1 {
		notes[0] += " Only p_adjusted is corrected for the number of tests; the intervals and Bayes factors are not."
	}
	if f.Tests[0].Measure == Correlation {
		notes = append(notes, fmt.Sprintf("%q was read as a quantity. If its values name groups, pass it to --categorical.", f.settings.By))
	}
	if f.settings.Options.Alternative != TwoSided {
		notes = append(notes, "Intervals are two-sided, and so is a test of three or more groups at once.")
	}
	if f.Baseline != "" && f.anyTest(func(test *Finding) bool { return test.Measure == Share && test.Groups != nil }) {
		notes = append(notes, "p_best is the chance that a group's rate is the highest, given the data so far. It takes the rates to be unrelated, "+
			"so with few events in groups that are much alike it flatters the leader. It is not a rule for stopping: ending a test when it first looks high picks false winners, so fix the sample size in advance.")
	}
	if f.Baseline != "" && len(f.Tests)+len(f.Untested) > maxDescribed {
		notes = append(notes, fmt.Sprintf("The groups' own estimates are listed for up to %d columns; choose some with --value.", maxDescribed))
	}
	return notes
}
