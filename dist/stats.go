package dist

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// Stats hold all that a fit needs of a column, with its settings. Their size
// does not grow with the rows. One goroutine may use them at a time.
type Stats struct {
	plan
	summary *family.Summary
	sample  sample
	skipped int64
}

// NewStats returns the statistics of no rows. They take bare values, so they need no schema.
func (c Comparison) NewStats() (*Stats, error) {
	p, err := c.plan()
	if err != nil {
		return nil, err
	}
	return p.empty(), nil
}

// Gather returns the statistics of a table's column.
func (c Comparison) Gather(ctx context.Context, src table.Source) (*Stats, error) {
	s, err := c.NewStats()
	if err != nil {
		return nil, err
	}
	if err := s.AddTable(ctx, src); err != nil {
		return nil, err
	}
	return s, nil
}

// StatsFor returns the empty statistics that [Comparison.Gather] would start from.
func (c Comparison) StatsFor(_ context.Context, src table.Source) (*Stats, error) {
	field, err := c.find(src.Schema())
	if err != nil {
		return nil, err
	}
	c.Column = field.Name
	return c.NewStats()
}

func (p plan) empty() *Stats { return &Stats{plan: p, summary: family.SummaryFor(p.candidates...)} }

func (s *Stats) clone() *Stats { return &Stats{s.plan, s.summary.Clone(), s.sample.clone(), s.skipped} }

// name is the column's, for messages.
func (s *Stats) name() string { return cmp.Or(s.Column, unnamed) }

// present returns the values that are not missing, or the position of one that is too large.
func present(values []float64) (kept []float64, tooLarge int) {
	if max(simd.Max(values), -simd.Min(values)) > family.Largest {
		return nil, slices.IndexFunc(values, func(x float64) bool { return math.Abs(x) > family.Largest })
	}
	if math.IsNaN(simd.Sum(values)) {
		values = slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	}
	return values, -1
}

func (s *Stats) tooLarge(x float64) error {
	return fmt.Errorf("%q holds %v, but no value may be beyond ±%v; use larger units", s.name(), x, family.Largest)
}

// Add counts values, of which NaN is missing, or after an error none of them.
func (s *Stats) Add(values ...float64) error {
	kept, at := present(values)
	if at >= 0 {
		return s.tooLarge(values[at])
	}
	s.summary.Add(kept...)
	s.note(kept, len(values))
	return nil
}

// note follows the summary of some rows with their sampling. The rows so far
// seed that, so the samples of different tables are independent.
func (s *Stats) note(kept []float64, rows int) {
	s.sample.offer(kept, s.Seed, s.summary.Data().Hash)
	s.skipped += int64(rows - len(kept))
}

// AddTable counts the rows of a table, or after an error none of them.
func (s *Stats) AddTable(ctx context.Context, src table.Source) error {
	more, err := table.UntilSettled(func() (*Stats, error) { return s.empty().scan(ctx, src) })
	if err != nil {
		return err
	}
	s.Column = more.Column
	s.join(more)
	return nil
}

func (s *Stats) scan(ctx context.Context, src table.Source) (*Stats, error) {
	field, err := s.find(src.Schema())
	if err != nil {
		return nil, err
	}
	s.Column = field.Name
	return s, src.Scan(ctx, table.Request{Fields: []table.Field{field}}, func(batch *table.Batch) (func() error, error) {
		values, rows := batch.Columns[0].Values, batch.Rows
		kept, at := present(values)
		if at >= 0 {
			return nil, fmt.Errorf("%s: %w", batch.Where(at), s.tooLarge(values[at]))
		}
		summary := family.SummaryFor(s.candidates...)
		summary.Add(kept...)
		return func() error {
			s.summary.Merge(summary)
			s.note(kept, rows)
			return nil
		}, nil
	})
}

func (c Comparison) find(schema table.Schema) (table.Field, error) {
	if c.Column == "" {
		numbers := slices.DeleteFunc(slices.Clone(schema), func(f table.Field) bool { return f.Kind != table.Numbers || f.Name == "" })
		if len(numbers) == 1 {
			return numbers[0], nil
		}
		if len(schema) != 1 {
			return table.Field{}, occam.BadSetting("name the column to fit with --column; %s", phrase.Suggest("", schema.Names()))
		}
		c.Column = schema[0].Name
	}
	found, err := schema.FindFor("--column", c.Column)
	if err != nil {
		return table.Field{}, err
	}
	field := schema[found[0]]
	if field.Kind != table.Numbers {
		return field, fmt.Errorf("the column %q holds %s, but the families are distributions of numbers", field.Name, field.Kind)
	}
	return field, nil
}

func (s *Stats) join(other *Stats) {
	s.summary.Merge(other.summary)
	s.sample.merge(other.sample)
	s.skipped += other.skipped
}

// Merge counts the rows of other, which must have the same column, families and priors.
func (s *Stats) Merge(other *Stats) error {
	theirs := other.modelFlags()
	for i, flag := range s.modelFlags() {
		if flag != theirs[i] {
			return fmt.Errorf("%s differs: %s and %s", flag[0], flag[1], theirs[i][1])
		}
	}
	s.join(other)
	return nil
}

// modelFlags spells the settings that decide what is fitted, and not only how it is shown.
func (s *Stats) modelFlags() [][2]string {
	prior := "Jeffreys's"
	if s.prior != nil {
		prior = fmt.Sprint(s.candidates[0].Conjugate(), s.prior)
	}
	return [][2]string{
		{"--column", fmt.Sprintf("%q", s.name())}, {"--families", cmp.Or(strings.Join(s.Families, ","), "the default")},
		{"--known", cmp.Or(spellKnown(s.Known), "nothing")}, {"--training", fmt.Sprint(s.Training)}, {"--prior", prior},
	}
}

// Decay multiplies the weight of every row so far by a factor above 0 and at
// most 1, so that later rows count for more. The total weight takes the place of n.
func (s *Stats) Decay(factor float64) error {
	if !(0 < factor && factor <= 1) {
		return occam.BadSetting("the factor of decay is %v, but must be above 0 and at most 1", factor)
	}
	s.summary.Decay(factor)
	s.sample.decay(factor)
	return nil
}
