package regress

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/design"
	"github.com/occam/occam/table"
)

// Stats are the sufficient statistics of a gaussian regression, with its settings.
// Their size does not grow with the rows. One goroutine may use them at a time.
type Stats struct {
	settings Linear
	rows     *design.Stats
	leftOut  []occam.Warning
}

// Add counts rows. Each has the target and the features; nil marks a missing cell.
func (s *Stats) Add(rows ...table.Row) error { return table.AddRows(s.AddTable, rows...) }

// AddTable counts the rows of a table, or after an error none of them.
func (s *Stats) AddTable(ctx context.Context, src table.Source) error {
	more, err := table.UntilSettled(func() (*design.Stats, error) {
		fields, err := src.Schema().Match(s.rows.Plan.Inputs)
		if err != nil {
			return nil, err
		}
		more := design.NewStats(s.rows.Plan)
		return more, more.Scan(ctx, src, fields, nil)
	})
	if err != nil {
		return err
	}
	return s.rows.Merge(more)
}

// Merge counts the rows of other, which must have the same target, columns and priors.
func (s *Stats) Merge(other *Stats) error {
	for _, family := range []Family{s.settings.Family, other.settings.Family} {
		if family != "" && family != Gaussian {
			return errNoStatistics(family)
		}
	}
	if err := s.rows.Plan.Difference(other.rows.Plan); err != nil {
		return err
	}
	ours, theirs := s.settings.modelFlags(), other.settings.modelFlags()
	for i, flag := range ours {
		if flag != theirs[i] {
			return fmt.Errorf("%s differs: %s and %s", flag[0], flag[1], theirs[i][1])
		}
	}
	if err := s.rows.Merge(other.rows); err != nil {
		return err
	}
	s.leftOut = withWarnings(s.leftOut, other.leftOut)
	return nil
}

func errNoStatistics(family Family) error {
	return fmt.Errorf("a %s regression has no sufficient statistics, so it must be fitted to all its rows at once, or else with --family gaussian", family)
}

// modelFlags spells the settings that decide what is fitted, and not only how it is searched or shown.
func (l Linear) modelFlags() [][2]string {
	set := func(names []string) string {
		return fmt.Sprintf("%q", slices.Compact(slices.Sorted(slices.Values(names))))
	}
	return [][2]string{
		{"--prior", string(cmp.Or(l.Prior, JZS))}, {"--model-prior", string(l.ModelPrior)}, {"--keep", set(l.Keep)},
		{"--effect", set(l.Effects)}, {"--baseline", set(l.Baseline)}, {"--case", fmt.Sprintf("%q", l.Case)},
	}
}

func withWarnings(warnings, more []occam.Warning) []occam.Warning {
	for _, warning := range more {
		if !slices.Contains(warnings, warning) {
			warnings = append(slices.Clip(warnings), warning)
		}
	}
	return warnings
}

// Decay multiplies the weight of every row so far by a factor above 0 and at
// most 1, so that later rows count for more. The total weight takes the place of n.
func (s *Stats) Decay(factor float64) error {
	if !(0 < factor && factor <= 1) {
		return occam.BadSetting("the factor of decay is %v, but must be above 0 and at most 1", factor)
	}
	s.rows.Decay(factor)
	return nil
}

// Fit ranks the models of the rows so far. More may be added afterwards.
func (s *Stats) Fit(ctx context.Context) (*Fit, error) { return s.clone().fit(ctx, nil) }

func (s *Stats) clone() *Stats { return &Stats{s.settings, s.rows.Clone(), s.leftOut} }
