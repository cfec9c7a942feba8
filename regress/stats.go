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

// NewStats returns the statistics of no rows, for tables with these columns.
func (l Linear) NewStats(schema table.Schema) (*Stats, error) {
	s, _, err := l.start(schema, func(*table.Choice) error { return nil })
	return s, err
}

// StatsFor returns the empty statistics that [Linear.Gather] would start from. It reads few rows, and counts none.
func (l Linear) StatsFor(ctx context.Context, src table.Source) (*Stats, error) {
	if l.Family != "" && l.Family != Gaussian {
		return nil, errNoStatistics(l.Family)
	}
	s, _, err := l.start(src.Schema(), func(c *table.Choice) error { return c.LeaveOutLabels(ctx, src) })
	return s, err
}

// start plans the statistics. Without formulas, narrow may leave out more of the features.
func (l Linear) start(schema table.Schema, narrow func(*table.Choice) error) (*Stats, *table.Choice, error) {
	l, err := l.withDefaults()
	if err != nil {
		return nil, nil, err
	}
	if schema, err = l.Read(schema); err != nil {
		return nil, nil, err
	}
	target, wanted, err := l.findColumns(schema)
	if err != nil {
		return nil, nil, err
	}
	s, choice := &Stats{settings: l}, new(table.Choice)
	if l.Formulas != nil {
		plan, err := design.ForFormulas(schema, l.Formulas)
		if err != nil {
			return nil, nil, err
		}
		if l.Target != "" && !plan.ResponseReads(l.Target) {
			return nil, nil, occam.BadSetting("--target is %q, but --formula explains %s", l.Target, plan.Response())
		}
		s.follow(plan, choice)
		return s, choice, nil
	}
	selection := l.Selection
	if at, _ := schema.Find(l.Exposure); l.Exposure != "" && l.Features == nil && !slices.Contains(wanted, at) {
		selection.Ignore = append(slices.Clip(l.Ignore), l.Exposure)
	}
	if choice, err = selection.Choose(schema, target, wanted); err == nil {
		err = narrow(choice)
	}
	if err != nil {
		return nil, nil, err
	}
	s.follow(design.ForColumns(schema[target], choice.Fields), choice)
	return s, choice, nil
}

// findColumns respells the settings' columns as the schema does, and returns
// where the target is, and the terms that must be among the features.
func (l *Linear) findColumns(schema table.Schema) (target int, wanted []int, err error) {
	find := func(flag string, name *string) (at int) {
		if *name == "" || err != nil {
			return 0
		}
		var found []int
		if found, err = schema.FindFor(flag, *name); err != nil {
			return 0
		}
		*name = schema[found[0]].Name
		return found[0]
	}
	target = find("--target", &l.Target)
	if find("--exposure", &l.Exposure); err == nil && l.Exposure != "" && l.Exposure == l.Target {
		err = occam.BadSetting("%q is the target, so it cannot also be the --exposure", l.Target)
	}
	for i := range l.Keep {
		wanted = append(wanted, find("--keep", &l.Keep[i]))
	}
	for i, name := range l.Effects {
		if _, missing := schema.Find(name); missing == nil || l.Formulas == nil { // a formula's terms need not be columns
			wanted = append(wanted, find("--effect", &l.Effects[i]))
		}
	}
	return target, wanted, err
}

// follow starts the statistics afresh.
func (s *Stats) follow(plan *design.Plan, choice *table.Choice) {
	if s.settings.Exposure != "" {
		plan.Carry(table.Field{Name: s.settings.Exposure, Kind: table.Numbers})
	}
	s.rows, s.leftOut = design.NewStats(plan), choice.Warnings
}

// Gather returns the statistics of a table, with the features that Fit would choose.
func (l Linear) Gather(ctx context.Context, src table.Source) (*Stats, error) {
	s, _, err := l.gather(ctx, src)
	return s, err
}

func (l Linear) gather(ctx context.Context, src table.Source) (s *Stats, sample *design.Sample, err error) {
	s, err = table.UntilSettled(func() (*Stats, error) {
		s, choice, err := l.start(src.Schema(), func(c *table.Choice) error { return c.LeaveOutLabels(ctx, src) })
		for err == nil {
			plan := s.rows.Plan
			sample = design.NewSample(plan, l.Seed)
			if err = s.rows.Scan(ctx, src, plan.Inputs, sample); err != nil || !s.rows.LeaveOutBlanks(choice) {
				break
			}
			s.follow(design.ForColumns(plan.Inputs[0], choice.Fields), choice)
		}
		return s, err
	})
	if err != nil {
		return nil, nil, err
	}
	return s, sample, nil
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
