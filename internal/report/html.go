package report

import (
	"bufio"
	_ "embed"
	"html/template"
	"io"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/spell"
)

const mostPageRows = 500

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
)

// Provenance says how a page was made.
type Provenance struct {
	// Command is the program's name and arguments, unquoted.
	Command []string
	Version string
}

// A page is what page.html shows.
type page struct {
	occam.Result
	Made    Provenance
	Style   template.CSS
	Facts   []fact
	Figures []figure
	Sheets  []sheet
}

// HTML writes all of a result as one page that runs no script and loads nothing.
func HTML(w io.Writer, r occam.Result, made Provenance) error {
	functions := template.FuncMap{"plain": spell.Terminal, "shellWord": shellWord}
	layout, err := template.New("page").Funcs(functions).Parse(pageTemplate)
	if err != nil {
		return err
	}
	p := page{Result: r, Made: made, Style: template.CSS(pageStyle), Facts: spellFacts(r.Summary)}
	for _, plot := range r.Plots {
		p.Figures = append(p.Figures, newFigure(plot))
	}
	for _, table := range r.Tables {
		p.Sheets = append(p.Sheets, newSheet(table, mostPageRows))
	}
	out := bufio.NewWriter(w)
	if err := layout.Execute(out, p); err != nil {
		return err
	}
	return out.Flush()
}
