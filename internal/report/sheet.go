package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/internal/spell"
)

// missingMark stands for a value that is missing or not finite.
const missingMark = "–"

// longestCell is the most characters shown of a name, such as that of a model with thousands of terms.
const longestCell = 400

// A sheet is a table spelled for people, on a terminal or a page.
type sheet struct {
	Title  string
	Header []cell
	Rows   [][]cell
	// Footnote says what is not shown.
	Footnote string
}

type cell struct {
	Text string
	// Numeric cells are set to the right.
	Numeric bool
	// Pad, left blank after Text, lines up the decimal points of a column.
	Pad string
}

// newSheet spells the first rows of a table.
func newSheet(table occam.Table, mostRows int) sheet {
	s := sheet{Title: spell.Terminal(cmp.Or(table.Title, table.Name))}
	for _, row := range table.Rows[:min(len(table.Rows), mostRows)] {
		cells := make([]cell, len(table.Columns))
		for i, digits := range rowDigits(table.Columns, row) {
			cells[i] = newCell(valueAt(row, i), digits)
		}
		s.Rows = append(s.Rows, cells)
	}
	for i, name := range table.Columns {
		s.Header = append(s.Header, cell{Text: spell.Terminal(name), Numeric: s.align(i)})
	}
	switch more := len(table.Rows) - mostRows; {
	case more > 0:
		s.Footnote = fmt.Sprintf("… and %s; --format csv --table %s or --format json gives all.",
			phrase.Count(more, "more row"), shellWord(table.Name))
	case len(table.Rows) == 0:
		s.Footnote = "None."
	}
	return s
}

func newCell(value any, digits int) cell {
	switch v := value.(type) {
	case nil:
		return cell{Text: missingMark, Numeric: true}
	case float64:
		if !special.Finite(v) {
			return newCell(nil, digits)
		}
		return cell{Text: rounded(v, digits), Numeric: true}
	case int, int64:
		return cell{Text: fmt.Sprint(v), Numeric: true}
	case bool:
		if v {
			return cell{Text: "yes"}
		}
		return cell{Text: "no"}
	}
	text := fmt.Sprint(value)
	if start := fmt.Sprintf("%.*s", longestCell, text); len(start) < len(text) {
		text = start + "…"
	}
	return cell{Text: spell.Terminal(text)}
}

// align lines up a column on its decimal points if it holds only numbers, and reports whether it does.
func (s sheet) align(column int) (numeric bool) {
	numeric, longest := true, ""
	for _, row := range s.Rows {
		numeric = numeric && row[column].Numeric
		if tail := fraction(row[column].Text); len(tail) > len(longest) {
			longest = tail
		}
	}
	for _, row := range s.Rows {
		c := &row[column]
		if c.Numeric = numeric; numeric {
			c.Pad = longest[len(fraction(c.Text)):]
		}
	}
	return numeric
}

// fraction is what follows the whole part of a number.
func fraction(number string) string { return strings.TrimLeft(number, "-0123456789"+missingMark) }

// A fact is an item of the summary, spelled for people.
type fact struct{ Name, Value string }

func spellFacts(summary []occam.Fact) []fact {
	s := newSheet(summaryTable(summary), 1)
	facts := make([]fact, len(summary))
	for i := range facts {
		facts[i] = fact{strings.ReplaceAll(s.Header[i].Text, "_", " "), s.Rows[0][i].Text}
	}
	return facts
}
