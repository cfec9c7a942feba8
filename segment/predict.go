package segment

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/table"
)

// A Prediction is the distribution of one row's target.
type Prediction struct {
	// Mean is the probability of the event if the target is logistic, and then SD and the interval are 0.
	Mean, SD float64
	occam.Interval
	// Segment is the place among [Fit.Segments] of the row's likeliest.
	Segment int
}

// Predict answers one row, with an interval at the level of the fit.
func (f *Fit) Predict(row table.Row) (Prediction, error) {
	answer, err := table.PredictRow(f, row)
	if err != nil {
		return Prediction{}, err
	}
	value := func(name string) float64 {
		if v, ok := answer[name].(float64); ok {
			return v
		}
		return math.NaN()
	}
	segment := int(value("segment")) - 1
	if f.problem.logistic() {
		return Prediction{Mean: value("p_" + f.problem.classes[1]), Segment: segment}, nil
	}
	return Prediction{value("mean"), value("sd"), occam.Interval{Lower: value("lower"), Upper: value("upper")}, segment}, nil
}

// Inputs implements [table.Predictor].
func (f *Fit) Inputs() []table.Field {
	inputs := f.problem.design.Inputs()
	if by := f.problem.settings.By; by != "" {
		inputs = append(inputs, table.Field{Name: by, Kind: table.Levels})
	}
	return inputs
}

// Classes returns the baseline and the event of a logistic target, and otherwise nothing.
func (f *Fit) Classes() []string { return slices.Clone(f.problem.classes) }

// Outputs are the mean, sd, lower and upper of the predictive distribution; or, for
// a logistic target, the likelier class as the decision, and p_CLASS for each. The
// row's segment follows, and for a mixture the gate's segment_probability of that one.
func (f *Fit) Outputs() (fields []table.Field) {
	names := []string{"mean", "sd", "lower", "upper", "segment"}
	if classes := f.problem.classes; classes != nil {
		fields, names = []table.Field{{Name: "decision", Kind: table.Levels}}, []string{"p_" + classes[0], "p_" + classes[1], "segment"}
	}
	if f.problem.settings.By == "" {
		names = append(names, "segment_probability")
	}
	for _, name := range names {
		fields = append(fields, table.Field{Name: name, Kind: table.Numbers})
	}
	return fields
}

// PredictionWarnings are those of the fit's warnings that put its predictions in doubt.
func (f *Fit) PredictionWarnings() []occam.Warning {
	return slices.DeleteFunc(slices.Clone(f.Warnings), func(w occam.Warning) bool { return w.Code != unevenCode })
}

// PredictBatch implements [table.Predictor].
func (f *Fit) PredictBatch(batch *table.Batch, level float64) (columns []table.Column, omissions table.Omissions, err error) {
	p := f.problem
	level = cmp.Or(level, p.settings.Level)
	if err := occam.CheckLevel(level); err != nil {
		return nil, nil, err
	}
	var numbers [][]float64
	for _, field := range f.Outputs() {
		if field.Kind == table.Levels {
			columns = append(columns, table.Column{Field: field, Codes: slices.Repeat([]int32{-1}, batch.Rows), Labels: f.Classes()})
		} else {
			numbers = append(numbers, slices.Repeat([]float64{math.NaN()}, batch.Rows))
			columns = append(columns, table.NumberColumn(field.Name, numbers[len(numbers)-1]))
		}
	}
	rows, own := p.design.Read(batch), f.groupSegments(batch)
	defer rows.Release()
	o, x, sparse := f.newOutcome(level), make([]float64, p.size()), new(family.Combination)
	for row := range batch.Rows {
		if !rows.At(row, sparse) {
			continue
		}
		p.standardise(x, sparse)
		omission := table.Omission{Rows: 1}
		if own == nil {
			omission.Cause = o.mix(x)
		} else if by := batch.Columns[len(batch.Columns)-1]; by.Missing(row) {
			omission.Cause = p.settings.By + " is missing"
		} else if segment := own[by.Codes[row]]; segment < 0 {
			omission.Cause, omission.Example = p.settings.By+" is a group that is in no segment", by.Text(row)
		} else {
			omission.Cause = o.single(x, segment)
		}
		if omission.Cause != "" {
			rows.Omissions.Add(omission)
			continue
		}
		values := o.values()
		for i, column := range numbers {
			column[row] = values[i]
		}
		if p.logistic() {
			columns[0].Codes[row] = int32(indicator(values[1] > values[0]))
		}
	}
	return columns, rows.Omissions, nil
}

// groupSegments returns the segment of each of a batch's labels, or nil for a mixture.
func (f *Fit) groupSegments(batch *table.Batch) []int {
	if f.levels == nil {
		return nil
	}
	labels := batch.Columns[len(batch.Columns)-1].Labels
	segments := make([]int, len(labels))
	for i, label := range labels {
		if segments[i] = f.levels.Find(label); segments[i] >= 0 {
			segments[i] = f.segmentOf[segments[i]]
		}
	}
	return segments
}

// standardise writes a row of the design into x, with a 1 for the intercept.
func (p *problem) standardise(x []float64, row *family.Combination) {
	next := 0
	for j, column := range p.columns {
		for next < len(row.Columns) && row.Columns[next] < column {
			next++
		}
		if x[j] = 0; next < len(row.Columns) && row.Columns[next] == column {
			x[j] = row.Weights[next]
		}
		if p.design.Anchor != nil {
			x[j] -= p.design.Anchor[column]
		}
		x[j] *= p.stretch
	}
	x[len(p.columns)] = 1
}
