package table

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

// How much of the predictions a preview shows.
const (
	previewRows   = 40
	previewInputs = 8
)

// Preview describes a predictor's answers for a source, in bounded memory: how
// many rows it answers, and the first of them beside their inputs.
func Preview(ctx context.Context, p Predictor, src Source, level float64) (occam.Result, error) {
	return UntilSettled(func() (occam.Result, error) {
		request, err := RequestFor(p, src.Schema())
		if err != nil {
			return occam.Result{}, err
		}
		var rows int64
		var omissions Omissions
		shown := min(len(request.Fields), previewInputs)
		first := NewBuilder(slices.Concat(request.Fields[:shown], p.Outputs()))
		err = src.Scan(ctx, request, func(batch *Batch) (func() error, error) {
			outputs, more, err := p.PredictBatch(batch, level)
			return func() error {
				if rows < previewRows {
					first.Append(slices.Concat(batch.Columns[:shown], outputs))
				}
				omissions.Add(more...)
				rows += int64(batch.Rows)
				return nil
			}, err
		})
		result := describePredictions(first.Columns[:shown], first.Columns[shown:], rows, omissions)
		result.Warnings = append(Doubts(p), omissions.Warnings()...)
		return result, err
	})
}

func describePredictions(inputs, outputs []Column, rows int64, omissions Omissions) occam.Result {
	answered, shown := rows-omissions.rows(), int(min(rows, previewRows))
	result := occam.Result{Command: "predict",
		Answer:  fmt.Sprintf("The model predicts %s of the %s.", phrase.Whole(answered), phrase.Count(rows, "row")),
		Summary: omissions.Summary(rows)}
	listed := occam.Table{Name: "rows", Title: "Predictions", Rows: make([][]any, shown)}
	listed.AddColumn("row", func(row int) any { return row + 1 })
	for _, column := range slices.Concat(inputs, outputs) {
		listed.AddColumn(column.Name, column.Cell)
	}
	if result.Tables = []occam.Table{listed}; int64(shown) < rows {
		result.Notes = []string{fmt.Sprintf("These are the first %d rows; --format csv gives all.", shown)}
	}
	named := map[string][]float64{}
	for _, column := range outputs {
		named[column.Name] = column.Values
	}
	if named["mean"] != nil && named["lower"] != nil && named["upper"] != nil {
		plot := occam.Plot{Title: "Predictions", X: "prediction", Caption: "The mean and interval of each row, noise included."}
		ranges, means := occam.Layer{Mark: occam.Ranges}, occam.Layer{Mark: occam.Points}
		for row := range shown {
			plot.Rows = append(plot.Rows, "row "+strconv.Itoa(row+1))
			ranges.AddSpan(named["lower"][row], named["upper"][row], row)
			means.Add(named["mean"][row], float64(row))
		}
		plot.Layers = []occam.Layer{ranges, means}
		result.Plots = []occam.Plot{plot}
	}
	return result
}

// Cell returns a cell as a value for a table of an [occam.Result].
func (c Column) Cell(row int) any {
	switch {
	case c.Kind == Numbers:
		return c.Values[row]
	case c.Kind != Booleans:
		return c.Text(row)
	case c.Missing(row):
		return nil
	}
	return c.Values[row] != 0
}
