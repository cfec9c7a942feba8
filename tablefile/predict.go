package tablefile

import (
	"context"
	"io"
	"sync"

	"github.com/occam/occam/table"
)

// PredictCSV streams each row as comma-separated text: the input's columns,
// then the predictor's. An input column named like an output gets the suffix
// _input. The omissions count the rows that the predictor could not answer.
func (f *Files) PredictCSV(ctx context.Context, w io.Writer, p table.Predictor, level float64) (table.Omissions, error) {
	return f.csvRows(w, p.Outputs()).predict(ctx, p, level)
}

// PredictJSON is [Files.PredictCSV] as one JSON document, whose rows are in tables.rows.
func (f *Files) PredictJSON(ctx context.Context, w io.Writer, p table.Predictor, level float64) (table.Omissions, error) {
	rows := f.jsonRows(w, "predict", p.Outputs())
	omissions, err := rows.predict(ctx, p, level)
	if err != nil {
		return nil, err
	}
	_, err = w.Write(appendJSONEnd(nil, omissions.Summary(rows.rows), append(table.Doubts(p), omissions.Warnings()...)))
	return omissions, err
}

func (w *rowWriter) predict(ctx context.Context, p table.Predictor, level float64) (omissions table.Omissions, _ error) {
	request, err := table.RequestFor(p, w.schema)
	if err != nil {
		return nil, err
	}
	buffers := sync.Pool{New: func() any { return new(chunk) }}
	err = w.write(ctx, func() error {
		omissions = nil
		return w.scan(ctx, request, func(batch *table.Batch, spellInputs func(*echo)) (func() error, error) {
			outputs, more, err := p.PredictBatch(batch, level)
			if err != nil {
				return nil, err
			}
			c := buffers.Get().(*chunk)
			spellInputs(&c.inputs)
			c.text = w.form.appendRows(c.text[:0], &c.inputs, outputs)
			return func() error {
				defer buffers.Put(c)
				omissions.Add(more...)
				return w.emit(c.text, batch.Rows)
			}, nil
		})
	})
	return omissions, err
}
