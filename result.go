package occam

import "fmt"

// A Result is an answer as data, from which text, JSON, CSV and the HTML
// report are all drawn. Values are strings, bools, ints, int64s and float64s;
// nil, NaN and infinities show as missing.
type Result struct {
	Command string
	// Answer is the finding in a plain sentence or two.
	Answer string
	// Notes say how to read the tables.
	Notes    []string
	Summary  []Fact
	Tables   []Table
	Warnings []Warning
	Plots    []Plot
}

// A Warning marks an answer as doubtful, or says what was left out of it.
type Warning struct {
	// Code is stable, for programs to test.
	Code string `json:"code"`
	// Message says what happened and what to do about it.
	Message string `json:"message"`
}

// Warn formats a [Warning].
func Warn(code, format string, args ...any) Warning {
	return Warning{code, fmt.Sprintf(format, args...)}
}

// An Interval is equal-tailed.
type Interval struct{ Lower, Upper float64 }

// A Fact is one named value of a summary.
type Fact struct {
	Name  string
	Value any
}

// A Table has a Name for programs and a Title for people.
type Table struct {
	Name, Title string
	Columns     []string
	Rows        [][]any
}

// Table returns the ranking as the table "models".
func (r Ranking) Table() Table {
	table := Table{Name: "models", Title: "Most probable models", Columns: []string{"name", "log_evidence", "probability", "method"}}
	for _, model := range r {
		table.Rows = append(table.Rows, []any{model.Name, model.Evidence.Log, model.Probability, string(model.Evidence.Method)})
	}
	return table
}

// AddColumn appends a column with the value of each row.
func (t *Table) AddColumn(name string, value func(row int) any) {
	t.Columns = append(t.Columns, name)
	for i := range t.Rows {
		t.Rows[i] = append(t.Rows[i], value(i))
	}
}
