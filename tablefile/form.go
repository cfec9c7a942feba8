package tablefile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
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

func jsonForm(command string, names []string) *form {
	f := &form{json: true, start: fmt.Sprintf(`{"command":%s,"tables":{"rows":[`+"\n", spell.AppendJSON(nil, command)), between: ",\n", after: "}", missing: "null"}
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
	case column.Kind == table.Booleans:
		return f.appendBoolean(dst, column.Values[row])
	case column.Missing(row):
		return append(dst, f.missing...)
	}
	return f.appendText(dst, []byte(column.Text(row)))
}

func (f *form) appendBoolean(dst []byte, value float64) []byte {
	switch {
	case value == 0:
		return append(dst, "false"...)
	case math.IsNaN(value):
		return append(dst, f.missing...)
	}
	return append(dst, "true"...)
}

func (f *form) appendText(dst, text []byte) []byte {
	if f.json {
		return spell.AppendJSON(dst, text)
	}
	return spell.AppendCSV(dst, text)
}

// An echo is the input's cells of some rows, spelled as they are to be written.
type echo struct {
	text []byte
	rows []simd.Span
}

// add makes a row of what text has gained.
func (e *echo) add(text []byte) {
	e.rows, e.text = append(e.rows, simd.Span{Start: uint32(len(e.text)), End: uint32(len(text))}), text
}

// appendRows spells rows, each of its inputs and then its cells of the outputs.
func (f *form) appendRows(dst []byte, inputs *echo, outputs []table.Column) []byte {
	// Comparing kinds, which are strings, would cost as much as a cell.
	type output struct {
		before            string
		numbers, booleans bool
		values            []float64
	}
	plan := make([]output, len(outputs))
	for i, c := range outputs {
		plan[i] = output{f.before[len(f.before)-len(outputs)+i], c.Kind == table.Numbers, c.Kind == table.Booleans, c.Values}
	}
	dst = slices.Grow(dst, len(inputs.text)+16*len(inputs.rows)*len(outputs)) // a guess, so that it seldom moves
	for row, span := range inputs.rows {
		dst = append(appendShort(dst, f.between), inputs.text[span.Start:span.End]...)
		for i := range plan {
			o := &plan[i]
			switch dst = appendShort(dst, o.before); {
			case o.numbers:
				dst = spell.AppendNumber(dst, o.values[row], f.missing)
			case o.booleans:
				dst = f.appendBoolean(dst, o.values[row])
			default:
				dst = f.appendCell(dst, &outputs[i], row)
			}
		}
		dst = appendShort(dst, f.after)
	}
	return dst
}

// appendShort spares the punctuation of CSV a call to copy it.
func appendShort(dst []byte, text string) []byte {
	switch len(text) {
	case 0:
		return dst
	case 1:
		return append(dst, text[0])
	}
	return append(dst, text...)
}

// appendJSONEnd closes the document that a JSON form starts.
func appendJSONEnd(dst []byte, summary []occam.Fact, warnings []occam.Warning) []byte {
	var facts, objects [][]byte
	for _, fact := range summary {
		value, _ := json.Marshal(fact.Value) // a fact is a finite number, a bool or text
		if text, ok := fact.Value.(string); ok {
			value = spell.AppendJSON(nil, text)
		}
		facts = append(facts, fmt.Appendf(nil, "%s:%s", spell.AppendJSON(nil, fact.Name), value))
	}
	for _, warning := range warnings {
		objects = append(objects, fmt.Appendf(nil, `{"code":%s,"message":%s}`, spell.AppendJSON(nil, warning.Code), spell.AppendJSON(nil, warning.Message)))
	}
	return fmt.Appendf(dst, "\n]},\"summary\":{%s},\"warnings\":[%s]}\n", bytes.Join(facts, []byte(",")), bytes.Join(objects, []byte(",")))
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
	// commas says that the file's separator is the output's, so that only a quoted cell can hold one.
	commas bool
}

func newTextEcho(p *part, schema table.Schema, f *form) *textEcho {
	e := &textEcho{part: p, form: f, schema: schema, respelled: make([]bool, len(schema)), commas: p.text.layout.separator == ','}
	e.verbatim = !f.json && p.text.widest == len(schema) && (e.commas || len(schema) == 1)
	for i, own := range p.columns {
		n := &p.notations[own]
		e.respelled[i] = schema[i].Kind == table.Numbers && (n.mark == ',' || n.either)
		e.verbatim = e.verbatim && p.text.places[own] == i && !e.respelled[i]
	}
	return e
}

// spell copies the block's lines where it can, and else spells their cells.
func (e *textEcho) spell(out *echo, b *block) {
	text := b.text[:b.size]
	if out.text, out.rows = out.text[:0], slices.Grow(out.rows[:0], len(b.records)); e.verbatim {
		out.text = append(out.text, text...)
	}
	// One look at the whole block usually spares a look at each line.
	allPlain := e.verbatim && spell.PlainLines(text) && e.keepsCommas(text)
	for _, r := range b.records {
		cells := b.cellsOf(r)
		if (allPlain || e.verbatim && spell.Plain(text[r.start:r.end]) && e.keepsCommas(text[r.start:r.end])) && b.inert(cells) {
			out.rows = append(out.rows, simd.Span{Start: r.start, End: r.end})
			continue
		}
		dst := out.text
		for i, own := range e.columns {
			dst = e.appendCell(append(dst, e.form.before[i]...), b, cells[e.text.places[own]], i)
		}
		out.add(dst)
	}
}

// keepsCommas reports whether verbatim text has the same cells if commas are its separator.
func (e *textEcho) keepsCommas(text []byte) bool {
	return e.commas || bytes.IndexByte(text, ',') < 0
}

// inert reports whether no cell of a record needs its leading spaces dropped, or may be run as a formula.
func (b *block) inert(cells []simd.Span) bool {
	for _, place := range b.unvetted {
		cell := cells[place]
		if c := b.text[cell.Start]; spell.StartsFormula(c) && (c == ' ' || spell.MayRun(b.text[cell.Start:cell.End])) {
			return false
		}
	}
	return true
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
