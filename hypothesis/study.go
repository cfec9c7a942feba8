package hypothesis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
)

// A study is a test matched to a table, and what has been read from it.
// The names in its Test are as the table spells them.
type study struct {
	Test
	columns []column
	// request has the columns, and then the keys, whose places are −1 if there is none.
	request                 table.Request
	by, paired, count, unit int
	// correlates says that By holds numbers other than 0 and 1.
	correlates bool
	census
	// groups are the levels of By, or one without a name. groupOf has the group of each label of the census, or −1.
	groups   []string
	groupOf  []int
	warnings []occam.Warning
	// overlooked is an identifier that looks like the independent unit, or "".
	overlooked string
}

// A column is one to be tested.
type column struct {
	table.Field
	// optional says that nobody asked for it by name.
	optional bool
	tally
	// levels are nil for numbers. The event is one of them, or −1.
	levels *table.LevelSet
	event  int
	err    error
}

func (t Test) plan(ctx context.Context, src table.Source) (*study, error) {
	schema, err := t.Read(src.Schema())
	if err != nil {
		return nil, err
	}
	s := &study{Test: t}
	keys := []struct {
		flag  string
		name  *string
		place *int
		kind  table.Kind
	}{{"--by", &s.By, &s.by, ""}, {"--paired", &s.Paired, &s.paired, table.Numbers},
		{"--count", &s.Count, &s.count, table.Numbers}, {"--unit", &s.Unit, &s.unit, table.Levels}}
	var fields []table.Field
	roles := map[string]string{}
	for _, key := range keys {
		if *key.place = -1; *key.name == "" {
			continue
		}
		found, err := schema.FindFor(key.flag, *key.name)
		if err != nil {
			return nil, err
		}
		field := schema[found[0]]
		if key.kind == table.Numbers && field.Kind != table.Numbers {
			return nil, fmt.Errorf("%s needs numbers, but column %q holds %s", key.flag, field.Name, field.Kind)
		}
		if err := assign(roles, field.Name, key.flag); err != nil {
			return nil, err
		}
		*key.name, *key.place, field.Kind = field.Name, len(fields), cmp.Or(key.kind, field.Kind)
		fields = append(fields, field)
	}
	s.correlates = s.by >= 0 && fields[s.by].Kind == table.Times
	if err := s.chooseColumns(ctx, src, schema, roles); err != nil {
		return nil, err
	}
	for _, key := range keys {
		if *key.place >= 0 {
			*key.place += len(s.columns)
		}
	}
	s.request.MinRows = 50 // so that even a very wide batch outweighs its summary
	for _, c := range s.columns {
		s.request.Fields = append(s.request.Fields, c.Field)
	}
	s.request.Fields = append(s.request.Fields, fields...)
	return s, nil
}

// assign gives a column its one role.
func assign(roles map[string]string, name, flag string) error {
	switch other, taken := roles[name]; {
	case other == flag:
		return occam.BadSetting("%s names %q twice", flag, name)
	case taken:
		return occam.BadSetting("%s and %s both name %q", other, flag, name)
	}
	roles[name] = flag
	return nil
}

func (s *study) chooseColumns(ctx context.Context, src table.Source, schema table.Schema, roles map[string]string) error {
	if len(s.Values) > 0 {
		found, valuesErr := schema.FindFor("--value", s.Values...)
		ignored, ignoreErr := schema.FindFor("--ignore", s.Ignore...)
		err := cmp.Or(valuesErr, ignoreErr)
		for _, i := range ignored {
			roles[schema[i].Name] = "--ignore"
		}
		for _, i := range found {
			err = cmp.Or(err, assign(roles, schema[i].Name, "--value"))
			s.columns = append(s.columns, column{Field: schema[i]})
		}
		return err
	}
	selection := s.Selection
	selection.Ignore = slices.AppendSeq(slices.Clone(s.Ignore), maps.Keys(roles))
	choice, err := selection.Choose(schema, -1, nil)
	if err == nil {
		err = choice.LeaveOutLabels(ctx, src)
	}
	if err != nil {
		return err
	}
	if len(choice.Fields) == 0 {
		return errors.New("no column is left to test; name one with --value")
	}
	s.columns, s.warnings = make([]column, len(choice.Fields)), choice.Warnings
	for i, field := range choice.Fields {
		s.columns[i] = column{Field: field, optional: choice.Optional[field.Name]}
	}
	return nil
}

// read tallies the columns, and settles their levels and the groups.
func (s *study) read(ctx context.Context, src table.Source) error {
	// Numbers are taken for two groups until a row refutes it, as the first few usually do.
	err := s.tallyRows(ctx, src)
	if errors.Is(err, errNotGroups) {
		s.correlates = true
		err = s.tallyRows(ctx, src)
	}
	if err != nil {
		return err
	}
	if s.correlates && (s.Quantile != 0 || len(s.Split) > 0) {
		return occam.BadSetting("--quantile and --split need groups, but %q holds %s; pass --categorical if they name groups", s.By, s.request.Fields[s.by].Kind)
	}
	if err := s.settleLevels(); err != nil {
		return err
	}
	// Once their events are known, levels can be read as 0 and 1.
	switch {
	case s.unit >= 0:
		return s.tallyUnits(ctx, src)
	case s.correlates && slices.ContainsFunc(s.columns, func(c column) bool { return c.levels != nil && c.event >= 0 }):
		return s.tallyRows(ctx, src)
	}
	return nil
}
