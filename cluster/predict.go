package cluster

import (
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/table"
)

// Predict returns the probability that a row belongs to each of the clusters.
// A cell that is missing, or a level that is new, is integrated out.
func (f *Fit) Predict(row table.Row) ([]float64, error) {
	answer, err := table.PredictRow(f, row)
	if err != nil {
		return nil, err
	}
	var chances []float64
	for _, field := range f.Outputs()[1:] {
		chance, _ := answer[field.Name].(float64)
		chances = append(chances, chance)
	}
	return chances, nil
}

// Inputs implements [table.Predictor].
func (f *Fit) Inputs() []table.Field { return slices.Clone(f.inputs) }

// fields returns the columns that are read, the numbers first, and where each factor is among them.
func (c *columns) fields() (fields []table.Field, places []int) {
	numbers := map[string]int{}
	for j, column := range c.Numbers {
		fields, numbers[column.Name] = append(fields, table.Field{Name: column.Name, Kind: table.Numbers}), j
	}
	for _, column := range c.Factors {
		if j, ok := numbers[column.Name]; ok && column.hasOthers() {
			places = append(places, j)
			continue
		}
		field := table.Field{Name: column.Name, Kind: table.Levels}
		if column.Values != nil {
			field.Kind = table.Numbers
		}
		fields, places = append(fields, field), append(places, len(fields))
	}
	return fields, places
}

// Outputs are the likeliest cluster, counted from 1, and the probability of each: p_1, p_2….
func (f *Fit) Outputs() []table.Field {
	fields := []table.Field{{Name: "cluster", Kind: table.Numbers}}
	for i := range f.saved.Parts {
		fields = append(fields, table.Field{Name: fmt.Sprint("p_", i+1), Kind: table.Numbers})
	}
	return fields
}

// PredictBatch implements [table.Predictor]. It gives no intervals, and ignores their level.
func (f *Fit) PredictBatch(batch *table.Batch, _ float64) (columns []table.Column, omissions table.Omissions, err error) {
	r := rows{widths: f.rows.widths}
	for j := range f.saved.Numbers {
		r.numbers = append(r.numbers, slices.Clone(batch.Columns[j].Values))
	}
	for u, column := range f.saved.Factors {
		j := f.places[u]
		if r.levels = append(r.levels, column.code(batch.Columns[j], f.sets[column.Name])); j < len(r.numbers) {
			r.numbers[j] = column.others(r.numbers[j])
		}
	}
	for j, column := range f.saved.Numbers {
		column.standardise(r.numbers[j])
	}
	for _, field := range f.Outputs() {
		columns = append(columns, table.NumberColumn(field.Name, slices.Repeat([]float64{math.NaN()}, batch.Rows)))
	}
	var tooFar int64
	r.packIn(f.coding, index.UpTo[int32](batch.Rows)).each(f.terms, func(b *block, w *workspace) bool {
		for i, row := range b.order {
			if !special.Finite(w.logDensity[i]) {
				tooFar++
				continue
			}
			columns[0].Values[row] = float64(likeliest(w.chances, i) + 1)
			for c, chances := range w.chances {
				columns[c+1].Values[row] = chances[i]
			}
		}
		return true
	})
	if tooFar > 0 {
		omissions.Add(table.Omission{Cause: "its values are too far from those fitted", Rows: tooFar})
	}
	return columns, omissions, nil
}
