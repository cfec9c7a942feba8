package classify

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// Stats are the sufficient statistics of naive Bayes, with its settings. Their size grows
// with the classes, levels and words, but not the rows. One goroutine may use them at a time.
// The zero value is an empty accumulator, which takes its settings from the first [Stats.Merge].
type Stats struct {
	settings Classifier
	features []feature
	classes  labels
	// counts are the weights of the classes' rows.
	counts        []float64
	rows, skipped int64
	leftOut       []occam.Warning
}

func (s *Stats) isZero() bool { return s.settings.Target == "" }

var errZero = errors.New("these statistics have no settings; start them with Classifier.NewStats")

// maxClasses is the most classes that a target may have.
const maxClasses = table.MaxLevels

// NewStats returns the statistics of no rows, for tables with these columns.
func (c Classifier) NewStats(schema table.Schema) (*Stats, error) {
	c, err := c.forStats()
	if err != nil {
		return nil, err
	}
	return c.start(schema, func(*table.Choice) error { return nil })
}

// StatsFor returns the empty statistics that [Classifier.Gather] would start from, for gathering a table in parts.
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

// classNumber is meet for one class, and allocates only if that is new.
func (s *Stats) classNumber(name string) int {
	if number, known := s.classes.index[name]; known {
		return number
	}
	return s.meet(name)[0]
}

func (s *Stats) tooManyClasses() error {
	return fmt.Errorf("the target %q has more than %s classes; if it is a quantity, use regress", s.settings.Target, phrase.Whole(maxClasses))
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

// cells returns each feature's place among the numbers or the labels of a [Row].
func (s *Stats) cells() []int {
	cells, numbers := make([]int, len(s.features)), 0
	for i, f := range s.features {
		if f.Numbers == nil {
			cells[i] = i - numbers
		} else {
			cells[i] = numbers
			numbers++
		}
	}
	return cells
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
	number := s.classNumber(class)
	s.counts[number]++
	s.rows++
	for _, f := range s.features {
		x, label := row.cell(f.Numbers != nil)
		f.addCell(number, x, label)
	}
	return nil
}

func (s *Stats) admit(class string, row Row) error {
	if s.isZero() {
		return errZero
	}
	numbers := s.countNumbers()
	if err := row.check(numbers, len(s.features)-numbers); err != nil {
		return err
	}
	if class == "" {
		return errors.New("the row has no class")
	}
	if s.classes.refuses(class, maxClasses) {
		return s.tooManyClasses()
	}
	for _, f := range s.features {
		if x, label := row.cell(f.Numbers != nil); math.Abs(x) > family.Largest {
			return f.tooLarge(x)
		} else if f.Levels != nil && label != "" && f.Levels.refuses(label, maxLevels) {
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
	if s.isZero() {
		return errZero
	}
	more, err := table.UntilSettled(func() (*Stats, error) {
		more := s.empty()
		return more, more.scan(ctx, src, nil)
	})
	if err != nil {
		return err
	}
	return s.join(more, more.features)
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
