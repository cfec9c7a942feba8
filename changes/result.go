package changes

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/timeline"
)

// Result implements [occam.Model].
func (f *Fit) Result(level float64) occam.Result {
	level = cmp.Or(level, f.settings.Level)
	r := occam.Result{Command: "changes", Warnings: slices.Clone(f.Warnings), Plots: f.plots(level)}
	var changes int
	var changed []string
	for _, s := range f.Series {
		if changes += len(s.Segments) - 1; len(s.Segments) > 1 {
			changed = append(changed, s.Name)
		}
	}
	r.Tables = timeline.Stack(f.settings.By, len(f.Series), func(i int) (string, []occam.Table) { return f.Series[i].Name, f.tables(f.Series[i], level) })
	r.Tables = slices.DeleteFunc(r.Tables, func(t occam.Table) bool { return t.Name == "outliers" && t.Rows == nil })
	r.Summary = []occam.Fact{{Name: "rows", Value: f.Rows}, {Name: "rows_skipped", Value: f.RowsSkipped}, {Name: "changes", Value: changes}}
	if s := f.Series[0]; f.settings.By == "" {
		r.Answer = f.answer(s, level)
		r.Summary = append(r.Summary, occam.Fact{Name: "probability", Value: s.probabilityOf(changes)},
			occam.Fact{Name: "probability_none", Value: s.None}, occam.Fact{Name: "model", Value: s.Model})
	} else {
		r.Answer = fmt.Sprintf("%s most probably changed in %s of the %s series of %s", f.settings.Value, phrase.Whole(len(changed)), phrase.Whole(len(f.Series)), f.settings.By)
		if len(changed) > 0 {
			r.Answer += ": " + few(changed)
		}
		r.Answer += "."
		r.Summary = append(r.Summary, occam.Fact{Name: "series", Value: len(f.Series)})
	}
	if changes > 0 {
		r.Notes = []string{fmt.Sprintf("A time's probability is that a new segment starts at exactly that row, so a sure change may be spread over several. "+
			"From earliest to latest is a %s interval for a segment's start, and from lower to upper one for its mean.", phrase.Level(level))}
	}
	return r
}

// few lists the first items, and counts the rest.
func few(items []string) string {
	const most = 6
	if len(items) > most {
		items = append(slices.Clone(items[:most-1]), phrase.Whole(len(items)-most+1)+" more")
	}
	return phrase.And(items)
}

func (f *Fit) answer(s *Series, level float64) string {
	name, changes, sure := f.settings.Value, len(s.Segments)-1, phrase.Percent(s.Numbers[0].Probability)
	var text string
	switch {
	case s.Model == constantModel:
		return fmt.Sprintf("%s never changes: every value is %v.", name, s.Segments[0].Mean)
	case changes == 0 && s.None >= 0.5:
		text = fmt.Sprintf("%s shows no abrupt change (probability %s).", name, sure)
	case changes == 0:
		text = fmt.Sprintf("Whether %s changed is not clear: no change is likelier than any one number of them, but has a probability of only %s.", name, sure)
	case changes < s.Numbers[0].Changes:
		text = fmt.Sprintf("%s probably changed at about %s. With changes too faint to place, the most probable number is %s (%s).",
			name, f.starts(s), phrase.Whole(s.Numbers[0].Changes), sure)
	case changes > s.Numbers[0].Changes:
		text = fmt.Sprintf("%s probably changed at about %s. How often is not clear: %s or more has probability %s.",
			name, f.starts(s), phrase.Count(changes, "time"), phrase.Percent(s.atLeast(changes)))
	case changes == 1:
		before, after := s.Segments[0], s.Segments[1]
		text = fmt.Sprintf("%s most probably changed once (%s), at %s", name, sure, f.when(after.Start))
		if when := after.When(level); when.Lower < when.Upper {
			text += fmt.Sprintf(" (%s interval %s to %s)", phrase.Level(level), f.spelling.Text(when.Lower), f.spelling.Text(when.Upper))
		}
		unit := math.Pow(10, math.Floor(math.Log10(cmp.Or(max(before.SD, after.SD), math.Abs(after.Mean-before.Mean))/20)))
		spell := func(v float64) string {
			if math.Abs(v) < unit/2 {
				v = 0 // and not −0.0
			}
			return phrase.Rounded(v, 1.5*unit)
		}
		text += fmt.Sprintf(": its mean went from %s to %s, and its sd from %s to %s.", spell(before.Mean), spell(after.Mean), spell(before.SD), spell(after.SD))
	default:
		text = fmt.Sprintf("%s most probably changed %s times (%s), at about %s.", name, phrase.Whole(changes), sure, f.starts(s))
	}
	if changes > 0 && s.None >= 0.05 {
		text += fmt.Sprintf(" That it did not change at all has probability %s.", phrase.Percent(s.None))
	}
	if strings.Contains(s.Model, "AR(") || strings.Contains(s.Model, "ARMA") || strings.Contains(s.Model, "autoregression") || strings.Contains(s.Model, "markov") {
		text += " Neighbouring values are correlated, so the series can wander without a change."
	}
	if n := len(s.Outliers); n > 0 {
		text += fmt.Sprintf(" %s set aside as %s.", phrase.Count(n, "value")+phrase.Agree(n, " is", " are"), phrase.Agree(n, "an outlier", "outliers"))
	}
	return text
}

// probabilityOf returns that of a number of changes, or nil if it is too small to be listed.
func (s *Series) probabilityOf(changes int) any {
	if i := slices.IndexFunc(s.Numbers, func(n Number) bool { return n.Changes == changes }); i >= 0 {
		return s.Numbers[i].Probability
	}
	return nil
}

func (s *Series) atLeast(changes int) (probability float64) {
	for _, n := range s.Numbers {
		if n.Changes >= changes {
			probability += n.Probability
		}
	}
	return min(probability, 1)
}

func (f *Fit) starts(s *Series) string {
	var times []string
	for _, segment := range s.Segments[1:] {
		times = append(times, f.when(segment.Start))
	}
	return few(times)
}

func (f *Fit) when(time float64) string {
	if f.settings.Time == "" {
		return "row " + f.spelling.Text(time)
	}
	return f.spelling.Text(time)
}

func (f *Fit) tables(s *Series, level float64) []occam.Table {
	cell := f.spelling.Cell
	changes := occam.Table{Name: "changes", Title: "Probable times of change", Columns: []string{"time", "probability", "starts_segment"}}
	for _, c := range s.Changes {
		changes.Rows = append(changes.Rows, []any{cell(c.Time), c.Probability, s.startsSegment(c.Time)})
	}
	segments := occam.Table{Name: "segments", Title: "Segments", Columns: []string{"start", "end", "rows", "mean", "lower", "upper", "sd", "earliest", "latest"}}
	for i, segment := range s.Segments {
		mean, when := segment.Interval(level), segment.When(level)
		var earliest, latest any
		if i > 0 {
			earliest, latest = cell(when.Lower), cell(when.Upper)
		}
		segments.Rows = append(segments.Rows, []any{cell(segment.Start), cell(segment.End), segment.Rows, segment.Mean, mean.Lower, mean.Upper, segment.SD, earliest, latest})
	}
	numbers := occam.Table{Name: "numbers", Title: "How many changes", Columns: []string{"changes", "probability"}}
	for _, n := range s.Numbers {
		numbers.Rows = append(numbers.Rows, []any{n.Changes, n.Probability})
	}
	models := slices.DeleteFunc(slices.Clone(s.Models), func(m occam.Ranked) bool { return m.Probability < listedModel }).Table()
	outliers := occam.Table{Name: "outliers", Title: "Outliers", Columns: []string{"time"}}
	for _, time := range s.Outliers {
		outliers.Rows = append(outliers.Rows, []any{cell(time)})
	}
	return []occam.Table{changes, segments, numbers, models, outliers}
}
