package table

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

// A Predictor is a fitted model that answers row by row.
type Predictor interface {
	// Inputs are the columns that it reads, and Outputs those that it adds.
	Inputs() []Field
	Outputs() []Field
	// PredictBatch takes a batch of the inputs, and returns new columns of the
	// outputs. Intervals have this mass; 0 means the level it was fitted with.
	// A row that it cannot answer has its outputs missing, and counts in the omissions.
	PredictBatch(batch *Batch, level float64) ([]Column, Omissions, error)
}

// An Explainer is a predictor that can say why.
type Explainer interface {
	Predictor
	// Explain returns a predictor whose outputs go on with up to so many reasons for each answer.
	Explain(reasons int) (Predictor, error)
}

// A Preparer is a predictor whose answer for a row may depend on other rows, as in an event log.
type Preparer interface {
	Predictor
	// Prepare reads a source, and returns a predictor for its rows that gives
	// the answers of p, which is the preparer or was made from it.
	Prepare(ctx context.Context, p Predictor, src Source) (Predictor, error)
}

// A Doubter is a predictor whose fit has warnings that bear on all its predictions.
type Doubter interface {
	PredictionWarnings() []occam.Warning
}

// Doubts returns the warnings of a predictor that is a [Doubter].
func Doubts(p Predictor) []occam.Warning {
	if doubter, ok := p.(Doubter); ok {
		return slices.Clip(doubter.PredictionWarnings())
	}
	return nil
}

// A Targeter is a model that can predict any of its columns from the others.
type Targeter interface {
	// ForTarget returns a predictor of one column, which reads those of the others that the schema has.
	ForTarget(target string, schema Schema) (Predictor, error)
}

// RequestFor matches a predictor's inputs with the columns of a schema.
func RequestFor(p Predictor, schema Schema) (Request, error) {
	fields, err := schema.Match(p.Inputs())
	return Request{Fields: fields}, err
}

// Predict returns a predictor's outputs for all rows of a source, and warnings:
// its [Doubts], and about the rows that it could not answer.
func Predict(ctx context.Context, p Predictor, src Source, level float64) (*Table, []occam.Warning, error) {
	doubts := Doubts(p)
	if preparer, ok := p.(Preparer); ok {
		var err error
		if p, err = preparer.Prepare(ctx, p, src); err != nil {
			return nil, nil, err
		}
	}
	var omissions Omissions
	outputs, err := UntilSettled(func() (*Table, error) {
		request, err := RequestFor(p, src.Schema())
		if err != nil {
			return nil, err
		}
		all := NewBuilder(p.Outputs())
		omissions = nil
		err = src.Scan(ctx, request, func(batch *Batch) (func() error, error) {
			columns, more, err := p.PredictBatch(batch, level)
			return func() error { all.Append(columns); omissions.Add(more...); return nil }, err
		})
		if err != nil {
			return nil, err
		}
		return &Table{all.Columns, all.Columns[0].Len()}, nil
	})
	return outputs, append(doubts, omissions.Warnings()...), err
}

// PredictRow returns a predictor's outputs for one row, or says why there are none.
func PredictRow(p Predictor, row Row) (Row, error) {
	t, err := FromRows(row)
	if err != nil {
		return nil, err
	}
	outputs, warnings, err := Predict(context.Background(), p, t, 0)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(warnings, func(w occam.Warning) bool { return w.Code == unanswered }); i >= 0 {
		return nil, errors.New(warnings[i].Message)
	}
	return outputs.Row(0), nil
}

const unanswered = "unanswered"

// Answers are columns that were worked out from all rows of a source together,
// and have a cell for each of them.
type Answers interface {
	Outputs() []Field
	// Len returns the number of rows.
	Len() int
	// Fill sets the cells of the outputs to those of the rows from start up to
	// end. It may reuse the columns' memory, and many goroutines may call it.
	Fill(outputs []Column, start, end int)
	// Result has the command, summary and warnings that go with the rows.
	Result() occam.Result
}

// Booleans is a kind that only outputs have. Its values are 0, 1 or NaN.
const Booleans Kind = "booleans"

// An Omission counts the rows left unanswered for one cause.
type Omission struct {
	// Cause completes "because…", as in "area is missing".
	Cause string
	// Example is the first cell at fault, if there is one to show.
	Example string
	Rows    int64
}

// Omissions has one entry for each cause.
type Omissions []Omission

// Add counts more rows.
func (o *Omissions) Add(more ...Omission) {
	for _, omission := range more {
		if i := slices.IndexFunc(*o, func(known Omission) bool { return known.Cause == omission.Cause }); i >= 0 {
			(*o)[i].Rows += omission.Rows
		} else {
			*o = append(*o, omission)
		}
	}
}

// Summary counts which of so many rows were answered, and which skipped.
func (o Omissions) Summary(rows int64) []occam.Fact {
	skipped := o.rows()
	return []occam.Fact{{Name: "rows", Value: rows - skipped}, {Name: "rows_skipped", Value: skipped}}
}

func (o Omissions) rows() (sum int64) {
	for _, omission := range o {
		sum += omission.Rows
	}
	return sum
}

// Warnings describes the omissions.
func (o Omissions) Warnings() (warnings []occam.Warning) {
	for _, omission := range o {
		warning := occam.Warn(unanswered, "%s %s no prediction because %s", phrase.Count(omission.Rows, "row"), phrase.Agree(omission.Rows, "has", "have"), omission.Cause)
		if omission.Example != "" {
			warning.Message += fmt.Sprintf(", such as %.80q", omission.Example)
		}
		warning.Message += "."
		warnings = append(warnings, warning)
	}
	return warnings
}
