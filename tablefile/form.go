package tablefile

import (
	"bytes"
	"math"
	"slices"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/spell"
	"github.com/occam/occam/table"
)

// A form says how rows are written.
type form struct {
	json    bool
	start   string   // before all rows
	between string   // between two rows
	before  []string // before each cell of a row
	after   string   // after each row
	missing string
}

func csvForm(names []string) *form {
	f := &form{before: slices.Repeat([]string{","}, len(names)), after: "\n"}
	f.before[0] = ""
	var header []byte
	for i, name := range names {
		header = f.appendText(append(header, f.before[i]...), []byte(name))
	}
	f.start = string(header) + f.after
	return f
}

func jsonForm(names []string) *form {
	f := &form{json: true, start: `{"command":"predict","tables":{"rows":[` + "\n", between: ",\n", after: "}", missing: "null"}
	opening := "{"
	for _, name := range names {
		f.before, opening = append(f.before, opening+string(spell.AppendJSON(nil, name))+":"), ","
	}
	return f
}

func (f *form) appendCell(dst []byte, column *table.Column, row int) []byte {
	switch {
	case column.Kind == table.Numbers:
		return spell.AppendNumber(dst, column.Values[row], f.missing)
	case column.Missing(row):
		return append(dst, f.missing...)
	}
	return f.appendText(dst, []byte(column.Text(row)))
}

// appendText does the common cells itself, and leaves the rest to package spell.
func (f *form) appendText(dst, text []byte) []byte {
	plain := isPlain(text)
	switch {
	case f.json && plain:
		return append(append(append(dst, '"'), text...), '"')
	case f.json:
		return spell.AppendJSON(dst, string(text))
	case plain && !mayRun(text) && bytes.IndexByte(text, ',') < 0:
		return append(dst, text...)
	}
	return spell.AppendCSV(dst, text)
}

// unplain is 1 for the bytes that CSV or JSON may have to quote or escape, commas aside.
var unplain = func() (table [256]byte) {
	for c := range table {
		if c < ' ' || c > '~' || c == '"' || c == ';' || c == '\\' {
			table[c] = 1
		}
	}
	return table
}()

func isPlain(text []byte) bool {
	var found byte
	for _, c := range text {
		found |= unplain[c]
	}
	return found == 0
}

// mayRun reports whether a cell starts like a formula, and is more than a sign and digits.
func mayRun(cell []byte) bool {
	if len(cell) == 0 || !spell.StartsFormula(cell[0]) {
		return false
	}
	return cell[0] != '-' || slices.ContainsFunc(cell[1:], func(c byte) bool { return !isDigit(c) && c != '.' })
}

// A textEcho writes a text file's rows in the order of the table's columns.
type textEcho struct {
	*part
	form   *form
	schema table.Schema
	// respelled marks the columns whose numbers may have a decimal comma, which
	// would be misread beside the decimal points of the predictions.
	respelled []bool
	// verbatim says that a line of the file has the cells of the output, in order.
	verbatim bool
}

func newTextEcho(p *part, schema table.Schema, f *form) *textEcho {
	e := &textEcho{p, f, schema, make([]bool, len(schema)), !f.json && p.text.layout.separator == ',' && p.text.widest == len(schema)}
	for i, own := range p.columns {
		n := &p.notations[own]
		e.respelled[i] = schema[i].Kind == table.Numbers && (n.mark == ',' || n.either)
		e.verbatim = e.verbatim && p.text.places[own] == i && !e.respelled[i]
	}
	return e
}

func (e *textEcho) appendRow(dst []byte, b *block, row int) []byte {
	r := b.records[row]
	cells := b.cellsOf(r)
	if line := b.text[r.start:r.end]; e.verbatim && isPlain(line) && !slices.ContainsFunc(cells, func(cell simd.Span) bool { return mayRun(b.text[cell.Start:cell.End]) }) {
		return append(dst, line...)
	}
	for i, own := range e.columns {
		dst = e.appendCell(append(dst, e.form.before[i]...), b, cells[e.text.places[own]], i)
	}
	return dst
}

// appendCell writes as text whatever it cannot read as a number: the predictor may not need the column.
func (e *textEcho) appendCell(dst []byte, b *block, cell simd.Span, column int) []byte {
	content := b.content(cell)
	if e.form.json && e.text.missing.has(content) {
		return append(dst, e.form.missing...)
	}
	asNumber := e.form.json && e.schema[column].Kind == table.Numbers
	if asNumber && countDigits(content) == len(content) {
		// It may be a key, whose every digit counts. JSON has no leading zeros, so 007 is text.
		if content[0] != '0' || len(content) == 1 {
			return append(dst, content...)
		}
	} else if asNumber || e.respelled[column] && bytes.ContainsAny(content, ".,") {
		if value, err := e.text.number(b, cell, &e.notations[e.columns[column]]); err == nil && !math.IsNaN(value) {
			return spell.AppendNumber(dst, value, e.form.missing)
		}
	}
	return e.form.appendText(dst, content)
}
