package design

import (
	"fmt"
	"maps"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
)

// LeaveOutBlanks drops optional columns that cost rows and say nothing, and
// reports whether there were any, so that the table must be read again.
func (s *Stats) LeaveOutBlanks(choice *table.Choice) bool {
	var empty []string
	gappy := slices.DeleteFunc(s.Gappiest(), func(name string) bool { return !choice.Optional[name] })
	for _, name := range gappy {
		if s.Gaps[name] == s.Skipped && s.Count() == 0 {
			empty = append(empty, name)
		}
	}
	if len(empty) > 0 {
		choice.LeaveOut(empty, "empty", "empty")
		return true
	}
	// With one such column gone there are more rows, in which the others may vary.
	i := slices.IndexFunc(gappy, s.IsConstant)
	if i >= 0 {
		choice.LeaveOut(gappy[i:i+1], "constant", "constant apart from its gaps")
	}
	return i >= 0
}

// EnoughRows refuses statistics of too few rows for any regression.
func (s *Stats) EnoughRows() error {
	if s.Count() >= 3 {
		return nil
	}
	if s.Skipped > 0 {
		return fmt.Errorf("a regression needs 3 complete rows, but there are too few: %s; leave out columns with --ignore", s.describeGaps())
	}
	return fmt.Errorf("a regression needs 3 rows, but there are too few: %.3g", s.Count())
}

// Warnings name the terms and count the rows that the design of these statistics does without.
func (s *Stats) Warnings(d *Design) (warnings []occam.Warning) {
	if len(d.Constant) > 0 {
		warnings = append(warnings, table.LeftOut(d.Constant, "constant", "constant"))
	}
	if s.Skipped > 0 {
		warnings = append(warnings, occam.Warn("rows-skipped", "Rows with a gap were skipped for all models: %s.", s.describeGaps()))
	}
	return warnings
}

func (s *Stats) describeGaps() string {
	var worst []string
	names := s.Gappiest()
	for _, name := range names[:min(5, len(names))] {
		worst = append(worst, fmt.Sprintf("%.80q in %s", name, phrase.Whole(s.Gaps[name])))
	}
	if len(names) > len(worst) {
		worst = append(worst, phrase.Count(len(names)-len(worst), "more column"))
	}
	return fmt.Sprintf("%s of %s rows lack a value (%s)", phrase.Whole(s.Skipped), phrase.Whole(s.Skipped+s.Fingerprint.Rows), phrase.And(worst))
}

// Classes names the baseline and the event of a response with two values, and
// gives the event as [Written] does. Unless it is named, the event is the later.
func (s *Stats) Classes(d *Design, named string) (classes []string, event float64, err error) {
	name, values := s.Plan.Response(), slices.Sorted(slices.Values(s.Responses))
	if s.Plan.ResponseHasLevels() {
		classes, values = slices.Clone(d.Levels[name].Names), []float64{0, 1}
	} else {
		numbers := table.NumberColumn(name, values)
		classes = []string{numbers.Text(0), numbers.Text(1)}
	}
	at := 1
	if named != "" {
		if at, err = table.FindLevel(classes, named); err != nil {
			return nil, 0, occam.BadSetting("--event is %.80q, but %q is %s", named, name, phrase.Or(phrase.Quoted(classes)))
		}
	}
	return []string{classes[1-at], classes[at]}, values[at], nil
}

// Notes say what the coefficients of levels and of times are measured from.
func (s *Stats) Notes(d *Design) (notes []string) {
	var baselines, times []string
	for _, column := range slices.Sorted(maps.Keys(d.Levels)) {
		if names := d.Levels[column].Names; len(names) > 1 && column != s.Plan.Response() {
			baselines = append(baselines, column+"="+names[0])
		}
	}
	if len(baselines) > 0 {
		notes = append(notes, fmt.Sprintf("Levels are compared with %s.", phrase.And(baselines)))
	}
	for _, field := range s.Plan.Inputs {
		if field.Kind == table.Times {
			times = append(times, field.Name)
		}
	}
	if len(times) > 0 {
		notes = append(notes, fmt.Sprintf("Times (%s) count in days since 1970.", phrase.And(times)))
	}
	return notes
}
