package report

import (
	"bufio"
	"io"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/spell"
)

// CSV writes the named table at full precision; "" means the first. The
// summary counts as a last table, "summary", of one row.
func CSV(w io.Writer, r occam.Result, table string) error {
	chosen, err := findTable(r, table)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w) // Flush returns the first error
	out.Write(appendRecord(nil, len(chosen.Columns), func(i int) any { return chosen.Columns[i] }))
	for _, row := range chosen.Rows {
		out.Write(appendRecord(out.AvailableBuffer(), len(chosen.Columns), func(i int) any { return valueAt(row, i) }))
	}
	return out.Flush()
}

func findTable(r occam.Result, name string) (occam.Table, error) {
	var names []string
	for _, table := range append(slices.Clip(r.Tables), summaryTable(r.Summary)) {
		if name == "" || name == table.Name {
			return table, nil
		}
		names = append(names, table.Name)
	}
	return occam.Table{}, occam.BadSetting("--table: there is no table %.80q; %s", name, phrase.Suggest(name, names))
}

func appendRecord(dst []byte, cells int, value func(i int) any) []byte {
	missing := ""
	if cells == 1 {
		missing = `""` // readers skip an empty line
	}
	for i := range cells {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendExact(dst, value(i), missing, appendCell)
	}
	return append(dst, '\n')
}

func appendCell(dst []byte, text string) []byte { return spell.AppendCSV(dst, []byte(text)) }
