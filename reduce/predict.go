package reduce

import (
	"errors"
	"fmt"
	"math"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/table"
)

// Predict returns a row's place along each dimension: the posterior mean of the
// factors, or the projection on the components. Nil marks a missing cell.
func (f *Fit) Predict(row table.Row) ([]float64, error) {
	answer, err := table.PredictRow(f, row)
	if err != nil {
		return nil, err
	}
	scores := make([]float64, len(f.Components))
	for i, component := range f.Components {
		scores[i], _ = answer[component.Name].(float64)
	}
	return scores, nil
}

// Inputs implements [table.Predictor].
func (f *Fit) Inputs() []table.Field { return numberFields(f.found.Columns) }

// Outputs are the scores, named F1… or PC1….
func (f *Fit) Outputs() (fields []table.Field) {
	for _, component := range f.Components {
		fields = append(fields, table.Field{Name: component.Name, Kind: table.Numbers})
	}
	return fields
}

// PredictBatch implements [table.Predictor]. Missing cells are integrated out.
func (f *Fit) PredictBatch(batch *table.Batch, _ float64) (columns []table.Column, omissions table.Omissions, err error) {
	found, n := f.found, batch.Rows
	k, d := found.Loadings.Rows, found.Loadings.Columns
	if k == 0 {
		return nil, nil, errors.New("the fit has no dimensions, so there is nothing to score; fit with --k 1 to keep one all the same")
	}
	pca, posterior := f.stats.settings.Model == PCA, f.inference.posterior()
	weights := found.Loadings
	if !pca {
		if !posterior.condition(nil) {
			return nil, nil, fmt.Errorf("the fit cannot score rows, because %w", errNoDensity)
		}
		weights = posterior.factor.Inverse().Times(posterior.weighted)
	}
	scores := linalg.New(k, n)
	var x, part linalg.Matrix
	for start, step := 0, max(8, 1<<15/d); start < n; start += step { // a piece stays in the cache
		rows := min(step, n-start)
		zeroed(&x, d, rows)
		for j, column := range batch.Columns {
			simd.Affine(x.Row(j), column.Values[start:], found.Centre[j], 1/found.Scale[j], 0)
		}
		zeroed(&part, k, rows)
		part.AddAB(f.unit(), weights, x)
		for i := range k {
			copy(scores.Row(i)[start:], part.Row(i))
		}
	}
	row, z := make([]float64, d), make([]float64, k)
	for r := range n {
		var sum float64
		for i := range k {
			sum += scores.At(i, r)
		}
		if special.Finite(sum) {
			continue
		}
		for j, column := range batch.Columns {
			row[j] = (column.Values[r] - found.Centre[j]) / found.Scale[j]
		}
		if cause := f.scoreIncomplete(z, row, posterior); cause != "" {
			omissions.Add(table.Omission{Cause: cause, Rows: 1})
			simd.Scale(z, z, math.NaN())
		}
		for i, score := range z {
			scores.Row(i)[r] = score
		}
	}
	for i, component := range f.Components {
		columns = append(columns, table.NumberColumn(component.Name, scores.Row(i)))
	}
	return columns, omissions, nil
}

// scoreIncomplete sets z from a scaled row with gaps, which it overwrites, or says why it cannot.
func (f *Fit) scoreIncomplete(z, row []float64, p *posterior) (cause string) {
	var missing []int32
	for j, v := range row {
		if math.IsNaN(v) {
			missing, row[j] = append(missing, int32(j)), 0
		}
	}
	if len(missing) == len(row) {
		return "all its cells are missing"
	}
	if !p.condition(missing) {
		return "its cells do not determine the scores"
	}
	for i := range z {
		z[i] = simd.Dot(row, p.weighted.Row(i))
	}
	if p.factor.Solve(z); f.stats.settings.Model == PCA {
		for _, j := range missing {
			row[j] = simd.Dot(z, p.whitened.Row(int(j))) * math.Sqrt(f.found.Noise[j])
		}
		for i := range z {
			z[i] = f.unit() * simd.Dot(row, f.found.Loadings.Row(i))
		}
	}
	if !special.Finite(z...) {
		return "its values are too far from those fitted"
	}
	return ""
}
