package report

import (
	"bufio"
	"fmt"
	"io"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/spell"
)

// JSON writes the command, summary, tables and warnings, in the result's order and a row to a line.
func JSON(w io.Writer, r occam.Result) error {
	out := jsonWriter{bufio.NewWriter(w)}
	out.WriteString("{\n  \"command\": ")
	out.value(r.Command)
	out.WriteString(",\n  \"summary\": ")
	out.block("{}", "  ", len(r.Summary), func(i int) {
		out.key(r.Summary[i].Name)
		out.value(r.Summary[i].Value)
	})
	out.WriteString(",\n  \"tables\": ")
	out.block("{}", "  ", len(r.Tables), func(i int) {
		table := r.Tables[i]
		out.key(table.Name)
		out.block("[]", "    ", len(table.Rows), func(j int) { out.row(table.Columns, table.Rows[j]) })
	})
	out.WriteString(",\n  \"warnings\": ")
	out.block("[]", "  ", len(r.Warnings), func(i int) {
		out.row([]string{"code", "message"}, []any{r.Warnings[i].Code, r.Warnings[i].Message})
	})
	out.WriteString("\n}\n")
	return out.Flush()
}

// A jsonWriter leaves errors to Flush, which returns the first.
type jsonWriter struct{ *bufio.Writer }

// block writes n items between a pair of brackets, each on a line of its own.
func (w jsonWriter) block(brackets, indent string, n int, item func(i int)) {
	w.WriteByte(brackets[0])
	for i := range n {
		w.WriteString("\n  " + indent)
		item(i)
		if i < n-1 {
			w.WriteByte(',')
		} else {
			w.WriteString("\n" + indent)
		}
	}
	w.WriteByte(brackets[1])
}

func (w jsonWriter) row(columns []string, row []any) {
	w.WriteByte('{')
	for i, column := range columns {
		if i > 0 {
			w.WriteString(", ")
		}
		w.key(column)
		w.value(valueAt(row, i))
	}
	w.WriteByte('}')
}

func (w jsonWriter) key(name string) {
	w.value(name)
	w.WriteString(": ")
}

func (w jsonWriter) value(value any) {
	w.Write(appendExact(w.AvailableBuffer(), value, "null", spell.AppendJSON))
}

// appendExact appends a value for a program to read, in a format's own spelling of text and of what is missing.
func appendExact(dst []byte, value any, missing string, appendText func([]byte, string) []byte) []byte {
	switch v := value.(type) {
	case nil:
		return append(dst, missing...)
	case float64:
		return spell.AppendNumber(dst, v, missing)
	case bool, int, int64:
		return fmt.Append(dst, v)
	}
	return appendText(dst, fmt.Sprint(value))
}
