package regress

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/table"
)

// Predict returns the distribution of the target in a new row, noise included, averaged over the models.
func (f *Fit) Predict(row table.Row) (prediction family.TMixture, err error) {
	t, err := table.FromRows(row)
	if err != nil {
		return prediction, err
	}
	request, err := table.RequestFor(f, t.Schema())
	if err != nil {
		return prediction, err
	}
	predict := func(batch *table.Batch) (func() error, error) {
		gaps := f.each(batch, func(_ int, m family.TMixture, _, _ float64) { prediction = m })
		if len(gaps) > 0 {
			return nil, fmt.Errorf("there is no prediction because %s", gaps[0].Cause)
		}
		return nil, nil
	}
	if len(request.Fields) == 0 {
		_, err = predict(&table.Batch{Rows: 1})
	} else {
		err = t.Scan(context.Background(), request, predict)
	}
	return prediction, err
}

// each visits the rows that can be predicted, with a mixture that lasts until the next visit.
func (f *Fit) each(batch *table.Batch, visit func(row int, m family.TMixture, mean, sd float64)) table.Gaps {
	p, s, x := f.posterior, new(scratch), new(family.Combination)
	rows, unit, offset := p.Read(batch), p.Scales[p.y], p.Means[p.y]
	defer rows.Release()
	for row := range batch.Rows {
		if !rows.At(row, x) {
			continue
		}
		m, mean, variance := p.response(x, 1, s)
		if m.Transform(0, unit, offset); !(m.Parts[0].Scale < math.Inf(1)) {
			rows.Gaps.Add(table.Gap{Cause: "its values are too far from those fitted", Rows: 1})
			continue
		}
		visit(row, m, mean*unit+offset, math.Sqrt(variance)*unit)
	}
	return rows.Gaps
}

// Inputs implements [table.Predictor].
func (f *Fit) Inputs() []table.Field { return f.posterior.Inputs() }

// Outputs are the mean, sd, lower and upper of the predictive distribution.
func (f *Fit) Outputs() (fields []table.Field) {
	for _, name := range []string{"mean", "sd", "lower", "upper"} {
		fields = append(fields, table.Field{Name: name, Kind: table.Numbers})
	}
	return fields
}

// PredictBatch implements [table.Predictor].
func (f *Fit) PredictBatch(batch *table.Batch, level float64) (columns []table.Column, gaps table.Gaps, err error) {
	if level != 0 {
		if err := occam.CheckLevel(level); err != nil {
			return nil, nil, err
		}
	}
	for _, field := range f.Outputs() {
		columns = append(columns, table.NumberColumn(field.Name, slices.Repeat([]float64{math.NaN()}, batch.Rows)))
	}
	lower := f.posterior.lowerTail(level)
	gaps = f.each(batch, func(row int, m family.TMixture, mean, sd float64) {
		bounds := interval(m, lower)
		if math.IsInf(sd, 1) {
			sd = math.NaN()
		}
		columns[0].Values[row], columns[1].Values[row], columns[2].Values[row], columns[3].Values[row] = mean, sd, bounds.Lower, bounds.Upper
	})
	return columns, gaps, nil
}
