package dist

import (
	"math"
	"strconv"

	"github.com/occam/occam/table"
)

// A Score says how a value sits in the predictive distribution.
type Score struct {
	// LogDensity is a log probability for whole numbers. It is −Inf for a value that the fit rules out.
	LogDensity float64
	// Tail is twice the chance of a value as far out on the same side, or 1 if that is more.
	Tail float64
	// CDF is the chance of a value at most this.
	CDF float64
}

// Predict scores a finite x under [Fit.Predictive], to about six digits and much faster.
func (f *Fit) Predict(x float64) Score {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return Score{math.NaN(), math.NaN(), math.NaN()}
	}
	var l logs
	if f.whole() && x != math.Floor(x) {
		l = exactly(f.predictive.of, x, true)
	} else {
		l = f.predictive.at(x)
	}
	cdf := min(math.Exp(l[below]), 1)
	if l[below] < l[above] {
		return Score{l[density], min(2*cdf, 1), cdf}
	}
	return Score{l[density], min(2*math.Exp(l[above]), 1), cdf}
}

// Inputs implements [table.Predictor].
func (f *Fit) Inputs() []table.Field {
	return []table.Field{{Name: f.stats.name(), Kind: table.Numbers}}
}

// Outputs are the log_density, tail_probability and cdf of each row's [Score].
func (f *Fit) Outputs() (fields []table.Field) {
	for _, name := range []string{"log_density", "tail_probability", "cdf"} {
		fields = append(fields, table.Field{Name: name, Kind: table.Numbers})
	}
	return fields
}

// PredictBatch implements [table.Predictor]. A value that the fit rules out
// has its tail probability, and a missing log density.
func (f *Fit) PredictBatch(batch *table.Batch, _ float64) (columns []table.Column, omissions table.Omissions, err error) {
	for _, field := range f.Outputs() {
		columns = append(columns, table.NumberColumn(field.Name, make([]float64, batch.Rows)))
	}
	whole := f.whole()
	missing, fractions := table.Omission{Cause: f.stats.name() + " is missing"}, table.Omission{Cause: f.stats.name() + " is not a whole number, as all those fitted were"}
	for row, x := range batch.Columns[0].Values {
		if math.IsNaN(x) {
			missing.Rows++
		} else if whole && x != math.Floor(x) {
			if fractions.Rows++; fractions.Example == "" {
				fractions.Example = strconv.FormatFloat(x, 'g', -1, 64)
			}
			x = math.NaN()
		}
		score := f.Predict(x)
		if math.IsInf(score.LogDensity, 0) {
			score.LogDensity = math.NaN()
		}
		columns[0].Values[row], columns[1].Values[row], columns[2].Values[row] = score.LogDensity, score.Tail, score.CDF
	}
	for _, omission := range []table.Omission{missing, fractions} {
		if omission.Rows > 0 {
			omissions.Add(omission)
		}
	}
	return columns, omissions, nil
}
