package classify

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// Stats are the sufficient statistics of naive Bayes, with its settings. Their size grows
// with the classes, levels and words, but not the rows. One goroutine may use them at a time.
type Stats struct {
	settings Classifier
	features []feature
	classes  labels
	// counts are the weights of the classes' rows.
	counts        []float64
	rows, skipped int64
	leftOut       []occam.Warning
}

// MaxClasses is the most classes that a target may have.
const MaxClasses = table.MaxLevels

// NewStats returns the statistics of no rows, for tables with these columns.
func (c Classifier) NewStats(schema table.Schema) (*Stats, error) {
	c, err := c.forStats()
	if err != nil {
		return nil, err
	}
	return c.start(schema, func(*table.Choice) error { return nil })
}

// StatsFor is [Classifier.NewStats] without the columns of a table in which no label
// repeats, for gathering that table in parts. It reads few rows, and counts none.
func (c Classifier) StatsFor(ctx context.Context, src table.Source) (*Stats, error) {
	c, err := c.forStats()
	if err != nil {
		return nil, err
	}
	if c.ID != "" {
		return nil, occam.BadSetting("an event log cannot be read in parts, which would cut its sequences; give each sequence one row, and drop --id")
	}
	return c.start(src.Schema(), func(choice *table.Choice) error { return choice.LeaveOutLabels(ctx, src) })
}

func newStats(c Classifier, fields []table.Field, leftOut []occam.Warning) *Stats {
	s := &Stats{settings: c, features: make([]feature, len(fields)), leftOut: leftOut}
	for i, field := range fields {
		s.features[i] = s.settings.newFeature(field)
	}
	return s
}

// Features lists the columns that are counted, in the order that a [Row] follows.
func (s *Stats) Features() []table.Field {
	fields := make([]table.Field, len(s.features))
	for i, f := range s.features {
		fields[i] = f.Field
	}
	return fields
}

// fields are the features and, last, the target.
func (s *Stats) fields() []table.Field {
	return append(s.Features(), table.Field{Name: s.settings.Target, Kind: table.Levels})
}

// empty returns the statistics of no rows, with room for these classes.
func (s *Stats) empty(classes ...string) *Stats {
	e := newStats(s.settings, s.Features(), s.leftOut)
	e.meet(classes...)
	return e
}

// meet returns the numbers of classes, and makes room for those that are new.
func (s *Stats) meet(names ...string) []int {
	numbers := make([]int, len(names))
	for i, name := range names {
		numbers[i] = s.classes.number(name)
	}
	s.counts = grown(s.counts, len(s.classes.Names))
	for _, f := range s.features {
		f.grow(len(s.counts))
	}
	return numbers
}

func (s *Stats) tooManyClasses() error {
	return fmt.Errorf("the target %q has more than %s classes; if it is a quantity, use regress", s.settings.Target, phrase.Whole(MaxClasses))
}

// A Row holds the features of one case in the order of the schema, for the
// calls that allocate nothing. Columns that are no features have no place in it.
type Row struct {
	// Numbers are the numbers and times, the latter in seconds since 1970. NaN is missing.
	Numbers []float64
	// Labels are the levels, texts and sequences. The empty string is missing.
	Labels []string
}

// cell takes the next cell off the row, which is a number or else a label.
func (r *Row) cell(isNumber bool) (x float64, label string) {
	if isNumber {
		x, r.Numbers = r.Numbers[0], r.Numbers[1:]
		return x, ""
	}
	label, r.Labels = r.Labels[0], r.Labels[1:]
	return math.NaN(), label
}

func (r Row) check(numbers, labels int) error {
	if len(r.Numbers) != numbers || len(r.Labels) != labels {
		return fmt.Errorf("the row has %s and %s, but the features are %s and %s", phrase.Count(len(r.Numbers), "number"),
			phrase.Count(len(r.Labels), "label"), phrase.Count(numbers, "number"), phrase.Count(labels, "label"))
	}
	return nil
}

func (s *Stats) countNumbers() (numbers int) {
	for i := range s.features {
		if s.features[i].Numbers != nil {
			numbers++
		}
	}
	return numbers
}

// Learn counts one row of a class, or after an error nothing. It allocates only for a new class, level or word.
func (s *Stats) Learn(class string, row Row) error {
	if err := s.admit(class, row); err != nil {
		return err
	}
	number, known := s.classes.index[class]
	if !known {
		number = s.meet(class)[0]
	}
	s.counts[number]++
	s.rows++
	for _, f := range s.features {
		x, label := row.cell(f.Numbers != nil)
		f.addCell(number, x, label)
	}
	return nil
}

func (s *Stats) admit(class string, row Row) error {
	numbers := s.countNumbers()
	if err := row.check(numbers, len(s.features)-numbers); err != nil {
		return err
	}
	if class == "" {
		return errors.New("the row has no class")
	}
	if s.classes.refuses(class, MaxClasses) {
		return s.tooManyClasses()
	}
	for _, f := range s.features {
		if x, label := row.cell(f.Numbers != nil); math.Abs(x) > family.Largest {
			return f.tooLarge(x)
		} else if f.Levels != nil && label != "" && f.Levels.refuses(label, MaxLevels) {
			return f.tooManyLevels()
		}
	}
	return nil
}

// refuses reports whether a name would be one too many.
func (l *labels) refuses(name string, most int) bool {
	if len(l.Names) < most {
		return false
	}
	_, known := l.index[name]
	return !known
}

// Add counts rows, or after an error none of them. Each has the target; a feature that it lacks is missing.
func (s *Stats) Add(rows ...table.Row) error {
	if len(rows) == 0 {
		return nil
	}
	t, err := tableOf(s.features, rows)
	if err != nil {
		return err
	}
	return s.AddTable(context.Background(), t)
}

// tableOf gives the features that no row names a column of gaps.
func tableOf(features []feature, rows []table.Row) (*table.Table, error) {
	t, err := table.FromRows(rows...)
	if err != nil {
		return nil, err
	}
	schema := t.Schema()
	var columns []table.Column
	for _, field := range schema {
		column, _ := t.Column(field.Name) // it is in the schema
		columns = append(columns, column)
	}
	for _, f := range features {
		if _, err := schema.Find(f.Name); err != nil {
			columns = append(columns, table.LevelColumn(f.Name, make([]string, len(rows))))
		}
	}
	return table.New(columns...)
}

// AddTable counts the rows of a table, or after an error none of them.
func (s *Stats) AddTable(ctx context.Context, src table.Source) error {
	more, err := table.UntilSettled(func() (*Stats, error) {
		more := s.empty()
		return more, more.scan(ctx, src, nil)
	})
	if err != nil {
		return err
	}
	return s.join(more, more.features)
}

// join counts the rows of other, whose features are given in the order of those of s.
func (s *Stats) join(other *Stats, features []feature) error {
	if s.classes.overflows(other.classes, MaxClasses) {
		return s.tooManyClasses()
	}
	for i, f := range s.features {
		if theirs := features[i].Levels; f.Levels != nil && theirs != nil && f.Levels.overflows(theirs.labels, MaxLevels) {
			return f.tooManyLevels()
		}
	}
	s.absorb(other, features, s.meet(other.classes.Names...))
	return nil
}

// overflows reports whether the names of both would be too many.
func (l *labels) overflows(other labels, most int) bool {
	count := len(l.Names)
	for i := 0; i < len(other.Names) && count+len(other.Names)-i > most; i++ {
		if _, known := l.index[other.Names[i]]; !known {
			count++
		}
	}
	return count > most
}

func (s *Stats) absorb(other *Stats, features []feature, classOf []int) {
	for from, to := range classOf {
		s.counts[to] += other.counts[from]
	}
	s.rows, s.skipped = s.rows+other.rows, s.skipped+other.skipped
	for i, f := range s.features {
		if f.Kind != features[i].Kind && f.empty() && !features[i].empty() { // the kind of an empty column was a guess
			f = s.settings.newFeature(table.Field{Name: f.Name, Kind: features[i].Kind})
			f.grow(len(s.counts))
			s.features[i] = f
		}
		f.merge(features[i], classOf)
	}
}

func (s *Stats) clone() *Stats {
	c := s.empty()
	c.absorb(s, s.features, c.meet(s.classes.Names...))
	return c
}

// Merge counts the rows of other, which must have the same target, features and
// options. Classes, levels and words are united. After an error s is as it was.
func (s *Stats) Merge(other *Stats) error {
	if other == s {
		other = s.clone()
	}
	theirs := other.settings.modelFlags()
	for i, flag := range s.settings.modelFlags() {
		if flag != theirs[i] {
			return fmt.Errorf("%s differs: %s and %s", flag[0], flag[1], theirs[i][1])
		}
	}
	byName, matched := map[string]feature{}, make([]feature, len(s.features))
	for _, f := range other.features {
		byName[f.Name] = f
	}
	for i, f := range s.features {
		match, found := byName[f.Name]
		if !found {
			return errOnlyInOne(f.Name)
		}
		if match.Kind != f.Kind && !match.empty() && !f.empty() {
			return fmt.Errorf("the column %q holds %s in one and %s in the other", f.Name, f.Kind, match.Kind)
		}
		matched[i] = match
		delete(byName, f.Name)
	}
	for _, f := range other.features {
		if _, left := byName[f.Name]; left {
			return errOnlyInOne(f.Name)
		}
	}
	if err := s.join(other, matched); err != nil {
		return err
	}
	for _, warning := range other.leftOut {
		if !slices.Contains(s.leftOut, warning) {
			s.leftOut = append(slices.Clip(s.leftOut), warning)
		}
	}
	return nil
}

func errOnlyInOne(name string) error {
	return fmt.Errorf("the column %q is a feature of only one; fit both with the same --features", name)
}

// modelFlags spells the settings that decide what is fitted.
func (c Classifier) modelFlags() [][2]string {
	set := func(names ...string) string { return fmt.Sprintf("%q", slices.Sorted(slices.Values(names))) }
	order := "by evidence"
	if c.Order != nil {
		order = fmt.Sprint(*c.Order)
	}
	quoted := func(name string) string { return fmt.Sprintf("%q", name) }
	return [][2]string{
		{"--target", quoted(c.Target)}, {"--estimator", string(c.Estimator)}, {"--no-select", fmt.Sprint(c.NoSelect)},
		{"--text", set(c.Text...)}, {"--sequence", quoted(c.Sequence)}, {"--id", quoted(c.ID)}, {"--order", order},
		{"--baseline", set(c.Baseline...)}, {"--case", quoted(string(c.Case))},
	}
}

// Decay multiplies the weight of every row so far by a factor above 0 and at
// most 1, so that later rows count for more. The total weight takes the place of n.
func (s *Stats) Decay(factor float64) error {
	if !(0 < factor && factor <= 1) {
		return occam.BadSetting("the factor of decay is %v, but must be above 0 and at most 1", factor)
	}
	simd.Scale(s.counts, s.counts, factor)
	for _, f := range s.features {
		f.decay(factor)
	}
	return nil
}
