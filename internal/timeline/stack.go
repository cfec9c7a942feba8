package timeline

import (
	"slices"

	"github.com/occam/occam"
)

// Stack joins the tables of so many series, which each has alike. Unless by is empty, a first column of that name tells them apart.
func Stack(by string, count int, of func(series int) (name string, tables []occam.Table)) []occam.Table {
	_, stacked := of(0)
	if by == "" {
		return stacked
	}
	stacked = slices.Clone(stacked)
	if slices.ContainsFunc(stacked, func(t occam.Table) bool { return slices.Contains(t.Columns, by) }) {
		by += "_input"
	}
	for i, t := range stacked {
		stacked[i].Columns, stacked[i].Rows = append([]string{by}, t.Columns...), nil
	}
	for series := range count {
		name, tables := of(series)
		for i, t := range tables {
			for _, row := range t.Rows {
				stacked[i].Rows = append(stacked[i].Rows, append([]any{name}, row...))
			}
		}
	}
	return stacked
}
