package regress

import (
	"context"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/design"
	"github.com/occam/occam/table"
)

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
