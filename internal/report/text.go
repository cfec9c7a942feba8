package report

import (
	"io"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/spell"
)

const (
	usualWidth      = 100
	mostTextRows    = 60
	narrowestColumn = 16 // a table overflows rather than wrap its text tighter
	gutter          = "  "
)

// Text writes the answer, summary, tables and notes for a terminal of this
// width, which is 0 if there is none. Warnings are left to the caller.
func Text(w io.Writer, r occam.Result, width int) error {
	if width <= 0 {
		width = usualWidth
	}
	prose := min(width, usualWidth)
	blocks := []string{wrap(spell.Terminal(r.Answer), prose), factLines(spellFacts(r.Summary), prose)}
	for _, t := range r.Tables {
		s := newSheet(t, mostTextRows)
		blocks = append(blocks, joinFilled("\n", wrap(s.Title, prose), grid(s, width), wrap(s.Footnote, prose)))
	}
	for _, note := range r.Notes {
		blocks = append(blocks, wrap(spell.Terminal(note), prose))
	}
	_, err := io.WriteString(w, joinFilled("\n\n", blocks...)+"\n")
	return err
}

// joinFilled joins the parts that are not empty.
func joinFilled(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func wrap(prose string, width int) string {
	lines := strings.Split(text.WrapSoft(prose, width), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.Join(lines, "\n")
}

// hang wraps with the later lines indented, so that they are not taken for new rows.
func hang(prose string, width int) string {
	if text.StringWidth(prose) <= width {
		return prose
	}
	return strings.ReplaceAll(wrap(prose, max(width-len(gutter), 1)), "\n", "\n"+gutter)
}

// factLines puts as many whole facts on each line as fit.
func factLines(facts []fact, width int) string {
	var lines []string
	for _, f := range facts {
		item := f.Name + ": " + f.Value
		if last := len(lines) - 1; last >= 0 && text.StringWidth(lines[last]+"   "+item) <= width {
			lines[last] += "   " + item
		} else {
			lines = append(lines, hang(item, width))
		}
	}
	return strings.Join(lines, "\n")
}

// grid draws a sheet's cells under a ruled header.
func grid(s sheet, width int) string {
	if len(s.Rows) == 0 {
		return ""
	}
	writer := table.NewWriter()
	writer.SetStyle(table.Style{
		Box:     table.BoxStyle{MiddleHorizontal: "─", MiddleSeparator: gutter, MiddleVertical: gutter},
		Options: table.Options{SeparateColumns: true, SeparateHeader: true},
	})
	writer.SuppressTrailingSpaces()
	widths := columnWidths(s, width)
	configs := make([]table.ColumnConfig, len(s.Header))
	for i, header := range s.Header {
		configs[i].Number = i + 1
		if header.Numeric {
			configs[i].Align, configs[i].AlignHeader = text.AlignRight, text.AlignRight
		}
	}
	writer.SetColumnConfigs(configs)
	writer.AppendHeader(gridRow(s.Header, widths))
	for _, cells := range s.Rows {
		writer.AppendRow(gridRow(cells, widths))
	}
	return writer.Render()
}

func gridRow(cells []cell, widths []int) table.Row {
	row := make(table.Row, len(cells))
	for i, c := range cells {
		row[i] = hang(c.Text, widths[i]) + strings.Repeat(" ", len(c.Pad))
	}
	return row
}

// columnWidths narrows the widest columns of text until the sheet fits. Numbers never wrap.
func columnWidths(s sheet, width int) []int {
	widths := make([]int, len(s.Header))
	for _, cells := range append([][]cell{s.Header}, s.Rows...) {
		for i, c := range cells {
			widths[i] = max(widths[i], text.StringWidth(c.Text)+len(c.Pad))
		}
	}
	for most := width; ; most-- {
		total := -len(gutter)
		for i, header := range s.Header {
			if !header.Numeric {
				widths[i] = min(widths[i], max(most, narrowestColumn))
			}
			total += widths[i] + len(gutter)
		}
		if total <= width || most <= narrowestColumn {
			return widths
		}
	}
}
