package adjust

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
)

// How much of the table a description lists.
const (
	listedRows   = 40
	listedLabels = 3
)

// Result gives the answer and its summary. [Fit.Describe] adds rows and plots.
func (f *Fit) Result() occam.Result {
	return occam.Result{Command: "adjust", Answer: f.answer(), Warnings: slices.Clone(f.Warnings), Notes: []string{f.Method.assumption()},
		Summary: []occam.Fact{{Name: "rows", Value: f.Rows}, {Name: "rows_skipped", Value: f.RowsSkipped},
			{Name: "method", Value: string(f.Method)}, {Name: "alpha", Value: f.Alpha}, {Name: "rejected", Value: f.Rejected}}}
}

func (f *Fit) answer() string {
	rate := "the false discovery rate"
	if f.Method.FamilyWise() {
		rate = "the chance of any false rejection"
	}
	how, tested := fmt.Sprintf("The %s correction, which holds %s to %.6g%%,", f.Method.Name(), rate, 100*f.Alpha), phrase.Whole(f.Rows)
	const caution = " That is a lack of evidence, and does not show that there is no effect."
	switch {
	case f.Rows == 1 && f.Rejected == 1:
		return how + " rejects the only null hypothesis."
	case f.Rows == 1:
		return how + " does not reject the only null hypothesis." + caution
	case f.Rejected == 0:
		return fmt.Sprintf("%s rejects none of the %s null hypotheses.%s", how, tested, caution)
	}
	return fmt.Sprintf("%s rejects %s of the %s null hypotheses.", how, phrase.Whole(f.Rejected), tested)
}

func (m Method) assumption() string {
	const everyTest = " The table must hold every test that was made, not only the promising ones."
	if m == BH || m == Hochberg {
		other := BY
		if m.FamilyWise() {
			other = Holm
		}
		return fmt.Sprintf("The guarantee needs tests that are independent or positively dependent; that of --method %s does not.%s", other, everyTest)
	}
	return "The guarantee holds however the tests depend on each other." + everyTest
}

// Describe reads the fitted table again, and adds to [Fit.Result] the rows with
// the smallest p-values, named by the first few other columns, and the plots.
func (f *Fit) Describe(ctx context.Context, src table.Source) (occam.Result, error) {
	d, err := table.UntilSettled(func() (*description, error) { return f.reread(ctx, src) })
	if err != nil {
		return occam.Result{}, err
	}
	sorted, err := sortedValues(ctx, d.pieces)
	if err != nil {
		return occam.Result{}, err
	}
	if d.rows != f.Len() || int64(len(sorted)) != f.Rows {
		return occam.Result{}, errors.New("the table is not the one that was adjusted; did a file change while it was being read?")
	}
	result := f.Result()
	result.Tables = []occam.Table{f.list(d)}
	result.Plots = []occam.Plot{f.Method.plotSorted(sorted, f.Alpha)}
	if f.Rows >= leastForHistogram {
		result.Plots = append(result.Plots, histogram(sorted))
	}
	if f.Rejected > 0 && f.Rejected < f.Rows {
		result.Answer += fmt.Sprintf(" The largest p-value rejected is %.4g.", sorted[f.Rejected-1])
	}
	if len(d.least) < f.Len() {
		result.Notes = append(result.Notes, fmt.Sprintf("%s of the %s %s listed; --format csv gives all.",
			phrase.Whole(len(d.least)), phrase.Count(f.Len(), "row"), phrase.Agree(len(d.least), "is", "are")))
	}
	return result, nil
}

// A description is what a second reading gathers.
type description struct {
	fields table.Schema // the labels, and last the p-values
	rows   int
	pieces [][]float64
	least  []listedRow
}

type listedRow struct {
	row   int
	p     float64
	cells []any
}

func (f *Fit) reread(ctx context.Context, src table.Source) (*description, error) {
	d := new(description)
	for _, field := range src.Schema() {
		if len(d.fields) < listedLabels && !slices.Contains([]string{f.Column, "row", "p_adjusted", "reject"}, field.Name) {
			d.fields = append(d.fields, table.Field{Name: field.Name, Kind: table.Levels}) // as which any cell can be read
		}
	}
	d.fields = append(d.fields, f.field())
	return d, src.Scan(ctx, table.Request{Fields: d.fields}, func(batch *table.Batch) (func() error, error) {
		p := slices.Clone(batch.Columns[len(d.fields)-1].Values)
		return func() error { d.add(batch, p); return nil }, nil
	})
}

func (d *description) add(batch *table.Batch, p []float64) {
	for row, value := range p {
		if math.IsNaN(value) || len(d.least) == listedRows && value >= d.least[listedRows-1].p {
			continue
		}
		listed := listedRow{row: d.rows + row, p: value}
		for _, column := range batch.Columns {
			listed.cells = append(listed.cells, column.Cell(row))
		}
		at, _ := slices.BinarySearchFunc(d.least, listed, func(a, b listedRow) int { return cmp.Or(cmp.Compare(a.p, b.p), a.row-b.row) })
		d.least = slices.Insert(d.least, at, listed)[:min(len(d.least)+1, listedRows)]
	}
	d.rows, d.pieces = d.rows+len(p), append(d.pieces, p)
}

func (f *Fit) list(d *description) occam.Table {
	listed := occam.Table{Name: "rows", Title: "The smallest p-values",
		Columns: slices.Concat([]string{"row"}, d.fields.Names(), table.Schema(f.Outputs()).Names())}
	outputs := table.NewBuilder(f.Outputs()).Columns
	for _, least := range d.least {
		f.Fill(outputs, least.row, least.row+1)
		listed.Rows = append(listed.Rows, slices.Concat([]any{least.row + 1}, least.cells, []any{outputs[0].Cell(0), outputs[1].Cell(0)}))
	}
	return listed
}
