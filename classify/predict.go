package classify

import (
	"context"
	"math"
	"slices"

	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/table"
)

var nan = math.NaN()

// A Prediction is the likeliest class, and the probability of each.
type Prediction struct {
	Class         string
	Probabilities map[string]float64
}

// Predict classifies a row. A feature that the row lacks is missing.
func (f *Fit) Predict(row table.Row) (Prediction, error) {
	t, err := tableOf(f.stats.features, []table.Row{row})
	if err != nil {
		return Prediction{}, err
	}
	request, err := requestFor(t, f.stats.Features())
	if err != nil {
		return Prediction{}, err
	}
	var cells Row
	err = t.Scan(context.Background(), request, func(batch *table.Batch) (func() error, error) {
		for _, column := range batch.Columns {
			if column.Kind == table.Levels {
				cells.Labels = append(cells.Labels, column.Text(0))
			} else {
				cells.Numbers = append(cells.Numbers, column.Values[0])
			}
		}
		return nil, nil
	})
	if err != nil {
		return Prediction{}, err
	}
	class, probabilities, err := f.Score(cells, nil)
	p := Prediction{class, make(map[string]float64, len(probabilities))}
	for i, probability := range probabilities {
		p.Probabilities[f.classes[i]] = probability
	}
	return p, err
}

// Score returns the likeliest class of a row, and the probability of each of [Fit.Classes].
// It puts those in buffer if that has room, and then as a rule allocates nothing.
func (f *Fit) Score(row Row, buffer []float64) (class string, probabilities []float64, err error) {
	if err := row.check(f.numbers, len(f.Features)-f.numbers); err != nil {
		return "", nil, err
	}
	scores := slices.Grow(buffer[:0], len(f.classes))[:len(f.classes)]
	s := scratchPool.Get().(*scratch)
	f.scorer.scoreRow(scores, f.rowWithinFences(row, s), s)
	scratchPool.Put(s)
	if f.calibration != nil {
		f.calibration.row(scores, f.naive.logPriors)
	} else {
		softmax(scores)
	}
	best := 0
	for class, p := range scores {
		if p > scores[best] {
			best = class
		}
	}
	return f.classes[best], scores, nil
}

// probabilities takes columns for all the features, and returns a row of values for each class.
func (f *Fit) probabilities(columns []table.Column, rows int) [][]float64 {
	scores := newScores(len(f.classes), rows)
	f.scorer.score(scores, columns)
	if f.calibration != nil {
		f.calibration.apply(scores, f.naive.logPriors)
	} else {
		special.Softmax(scores, make([]float64, rows))
	}
	return scores
}

// likeliest returns each row's best class, the first of any that tie. Unless except is nil, it passes over that class.
func likeliest(scores [][]float64, except []int32) []int32 {
	best, highest := make([]int32, len(scores[0])), slices.Repeat([]float64{math.Inf(-1)}, len(scores[0]))
	for class, values := range scores {
		for row, value := range values {
			if value > highest[row] && (except == nil || except[row] != int32(class)) {
				best[row], highest[row] = int32(class), value
			}
		}
	}
	return best
}

// Inputs implements [table.Predictor]. They are the features that the model uses.
func (f *Fit) Inputs() []table.Field {
	fields := make([]table.Field, len(f.inputs))
	for i, at := range f.inputs {
		fields[i] = f.Features[at].Field
	}
	return fields
}

// Outputs are the likeliest class as the decision, and p_CLASS for each.
func (f *Fit) Outputs() []table.Field {
	fields := []table.Field{{Name: "decision", Kind: table.Levels}}
	for _, class := range f.classes {
		fields = append(fields, table.Field{Name: "p_" + class, Kind: table.Numbers})
	}
	return fields
}

// PredictBatch implements [table.Predictor]. Every row has an answer.
func (f *Fit) PredictBatch(batch *table.Batch, _ float64) ([]table.Column, table.Omissions, error) {
	return f.outputs(f.probabilities(f.placed(batch), batch.Rows)), nil, nil
}

// placed gives a batch of the inputs their places among the features, and applies the fences.
func (f *Fit) placed(batch *table.Batch) []table.Column {
	columns := make([]table.Column, len(f.Features))
	for i, at := range f.inputs {
		columns[at] = batch.Columns[i]
		columns[at].Name = f.Features[at].Name
	}
	return withinFences(columns, f.fences)
}

func (f *Fit) outputs(probabilities [][]float64) []table.Column {
	fields := f.Outputs()
	columns := []table.Column{{Field: fields[0], Codes: likeliest(probabilities, nil), Labels: f.Classes()}}
	for class, values := range probabilities {
		columns = append(columns, table.NumberColumn(fields[1+class].Name, values))
	}
	return columns
}
