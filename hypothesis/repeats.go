package hypothesis

import (
	"context"
	"errors"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
)

// rowsSearched is how many rows are searched for a unit that nobody named.
const rowsSearched = 50_000

// repeats follow the values of an identifier down the rows.
type repeats struct {
	// groupOf has the group in which each value was first met.
	groupOf map[string]string
	// within counts the rows that repeat a value in its first group, and across those in another.
	within, across int
}

func (r *repeats) add(id, group string) {
	switch first, met := r.groupOf[id]; {
	case id == "":
	case !met:
		r.groupOf[id] = group
	case first == group:
		r.within++
	default:
		r.across++
	}
}

// likeUnits reports whether the values behave like users or patients: they
// outnumber the groups, repeat in 1% of the rows, and nearly all keep to one group.
func (r *repeats) likeUnits(groups int) bool {
	return len(r.groupOf) > 2*groups && 100*r.within >= len(r.groupOf)+r.within && r.within >= 9*r.across
}

// overlookedUnit returns an identifier that looks like the independent unit
// although Unit is not set, or "". A test of such rows rejects far too often.
func (s *study) overlookedUnit(ctx context.Context, src table.Source) (string, error) {
	if s.Unit != "" || s.Count != "" {
		return "", nil
	}
	ids, err := s.identifiers(src.Schema())
	if len(ids) == 0 {
		return "", err
	}
	request, seen := table.Request{Fields: ids}, make([]repeats, len(ids))
	for i := range seen {
		seen[i].groupOf = map[string]string{}
	}
	groupOf := func(*table.Batch, int) string { return "" }
	if len(s.groups) > 1 {
		request.Fields = append(request.Fields, s.request.Fields[s.by])
		groupOf = func(batch *table.Batch, row int) string { return batch.Columns[len(ids)].Text(row) }
	}
	left, enough := rowsSearched, errors.New("enough")
	err = src.Scan(occam.WithThreads(ctx, 1), request, func(batch *table.Batch) (func() error, error) {
		return func() error {
			for row := range min(batch.Rows, left) {
				for i := range seen {
					seen[i].add(batch.Columns[i].Text(row), groupOf(batch, row))
				}
			}
			if left -= batch.Rows; left <= 0 {
				return enough
			}
			return nil
		}, nil
	})
	if err != nil && !errors.Is(err, enough) {
		return "", err
	}
	if i := slices.IndexFunc(seen, func(r repeats) bool { return r.likeUnits(len(s.groups)) }); i >= 0 {
		return ids[i].Name, nil
	}
	return "", nil
}

// identifiers are the columns, read as levels, that are named like identifiers and that no setting mentions.
func (s *study) identifiers(schema table.Schema) (ids []table.Field, err error) {
	others, err := table.Selection{}.Choose(schema, -1, nil)
	if err != nil || len(others.Fields) == len(schema) {
		return nil, err
	}
	ignored, _ := schema.FindAll(s.Ignore) // the plan has checked them
	for i, field := range schema {
		isRead := func(read table.Field) bool { return read.Name == field.Name }
		if !others.Optional[field.Name] && field.Name != "" && !slices.Contains(ignored, i) && !slices.ContainsFunc(s.request.Fields, isRead) {
			ids = append(ids, table.Field{Name: field.Name, Kind: table.Levels})
		}
	}
	return ids, nil
}
