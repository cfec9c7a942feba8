// Package report draws an [occam.Result] as text, JSON, CSV or an HTML page.
// It knows no model, and treats every string of a result as a user's text.
package report

import (
	"github.com/occam/occam"
)

// valueAt reads a short row as ending in missing values.
func valueAt(row []any, column int) any {
	if column < len(row) {
		return row[column]
	}
	return nil
}

// summaryTable returns the summary as a table of one row.
func summaryTable(facts []occam.Fact) occam.Table {
	table := occam.Table{Name: "summary", Rows: [][]any{nil}}
	for _, fact := range facts {
		table.AddColumn(fact.Name, func(int) any { return fact.Value })
	}
	return table
}
