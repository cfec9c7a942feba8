// Package decide turns probabilities of classes into the action of least expected loss.
package decide

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/table"
)

// Losses say what each action costs when each class is the truth. Actions need
// not be classes, and a negative loss is a gain.
type Losses struct {
	Classes, Actions []string
	// Values has a row for each class, and in it a loss for each action.
	Values [][]float64
}

// ReadLosses reads a table whose first column names the classes, and whose others are the actions.
func ReadLosses(ctx context.Context, src table.Source) (Losses, error) {
	return table.UntilSettled(func() (losses Losses, err error) {
		fields := slices.Clone(src.Schema())
		if len(fields) < 2 {
			return losses, errors.New("losses need a column of classes, and a column for each action")
		}
		for i := range fields {
			fields[i].Kind = table.Numbers
		}
		fields[0].Kind, losses.Actions = table.Levels, fields[1:].Names()
		err = src.Scan(ctx, table.Request{Fields: fields}, func(batch *table.Batch) (func() error, error) {
			return func() error {
				for row := range batch.Rows {
					var values []float64
					for _, action := range batch.Columns[1:] {
						values = append(values, action.Values[row])
					}
					losses.Classes, losses.Values = append(losses.Classes, batch.Columns[0].Text(row)), append(losses.Values, values)
				}
				return nil
			}, nil
		})
		return losses, err
	})
}

// For returns the losses of just these classes, in their order, or says what is wrong with them.
func (l Losses) For(classes []string) (Losses, error) {
	if len(l.Actions) == 0 || len(l.Values) != len(l.Classes) {
		return Losses{}, errors.New("losses need an action, and a row of values for each class")
	}
	for i, class := range l.Classes {
		if slices.Contains(l.Classes[:i], class) {
			return Losses{}, fmt.Errorf("the class %.80q has two rows of losses", class)
		}
	}
	chosen := Losses{Classes: slices.Clone(classes), Actions: slices.Clone(l.Actions)}
	for _, class := range classes {
		row, err := table.FindLevel(l.Classes, class)
		if err != nil {
			return Losses{}, fmt.Errorf("the class %.80q has no row of losses; name it in the first column", class)
		}
		for a, action := range l.Actions {
			if values := l.Values[row]; a >= len(values) || !special.Finite(values[a]) {
				return Losses{}, fmt.Errorf("the action %.80q has no loss for the class %.80q", action, class)
			}
		}
		chosen.Values = append(chosen.Values, slices.Clone(l.Values[row]))
	}
	return chosen, nil
}

// Best returns the action of least expected loss, given the probability of each class. Ties go to the first.
func (l Losses) Best(probabilities []float64) (action int, expected float64) {
	expected = math.Inf(1)
	for a := range l.Actions {
		var loss, size float64
		for class, p := range probabilities {
			loss, size = loss+p*l.Values[class][a], size+p*math.Abs(l.Values[class][a])
		}
		if loss < expected-1e-14*size { // rounding must not break a tie
			action, expected = a, loss
		}
	}
	return action, expected
}

// A Classifier is a predictor whose outputs are a decision, and then the probability of each class.
type Classifier interface {
	table.Predictor
	// Classes is empty if the model turns out not to predict classes.
	Classes() []string
}

// With returns a predictor that decides by these losses, and adds the output expected_loss.
func With(p table.Predictor, losses Losses) (table.Predictor, error) {
	classifier, ok := p.(Classifier)
	if !ok || len(classifier.Classes()) == 0 {
		return nil, errors.New("losses need a model of classes, and this one predicts numbers")
	}
	losses, err := losses.For(classifier.Classes())
	if err != nil {
		return nil, err
	}
	return decider{p, losses}, nil
}

type decider struct {
	table.Predictor
	losses Losses
}

func (d decider) Outputs() []table.Field {
	return append(slices.Clip(d.Predictor.Outputs()), table.Field{Name: "expected_loss", Kind: table.Numbers})
}

func (d decider) PredictBatch(batch *table.Batch, level float64) ([]table.Column, table.Omissions, error) {
	columns, omissions, err := d.Predictor.PredictBatch(batch, level)
	if err != nil {
		return nil, nil, err
	}
	decisions, expected := &columns[0], slices.Repeat([]float64{math.NaN()}, batch.Rows)
	decisions.Labels = d.losses.Actions
	probabilities := make([]float64, len(d.losses.Classes))
	for row := range batch.Rows {
		if decisions.Missing(row) {
			continue
		}
		for class := range probabilities {
			probabilities[class] = columns[1+class].Values[row]
		}
		action, loss := d.losses.Best(probabilities)
		decisions.Codes[row], expected[row] = int32(action), loss
	}
	return append(columns, table.NumberColumn("expected_loss", expected)), omissions, nil
}
