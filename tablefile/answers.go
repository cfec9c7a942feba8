package tablefile

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/occam/occam/table"
)

// AnswersCSV is [Files.PredictCSV] for answers that were worked out from these files.
func (f *Files) AnswersCSV(ctx context.Context, w io.Writer, answers table.Answers) error {
	return f.csvRows(w, answers.Outputs()).answer(ctx, answers)
}

// AnswersJSON is [Files.AnswersCSV] as one JSON document, whose rows are in tables.rows.
func (f *Files) AnswersJSON(ctx context.Context, w io.Writer, answers table.Answers) error {
	result := answers.Result()
	if err := f.jsonRows(w, result.Command, answers.Outputs()).answer(ctx, answers); err != nil {
		return err
	}
	_, err := w.Write(appendJSONEnd(nil, result.Summary, result.Warnings))
	return err
}

var errOtherRows = errors.New("the rows are not those that the answers were worked out from; did a file change while it was being read?")

func (w *rowWriter) answer(ctx context.Context, answers table.Answers) error {
	return w.write(ctx, func() error {
		r := &relay{rowWriter: w, answers: answers}
		if err := w.scan(ctx, table.Request{}, r.visit); err != nil {
			return err
		}
		for c := r.take(); c != nil; c = r.take() {
			r.finish(c)
			c.finished = true
		}
		if r.placed != answers.Len() {
			return errOtherRows
		}
		return r.flush()
	})
}

// A relay spells answers in parallel, though a batch learns which rows it holds
// only in its commit, when all earlier ones have been counted. So a visit sets
// its own batch's inputs aside, and adds the answers to an earlier batch's.
type relay struct {
	*rowWriter
	answers table.Answers
	// Only commits use placed, the rows counted, and unwritten, their chunks in order.
	placed    int
	unwritten []*chunk

	mutex          sync.Mutex
	waiting, spare []*chunk
}

// A chunk is a batch on its way out.
type chunk struct {
	inputs     echo
	start, end int // among all rows
	outputs    []table.Column
	text       []byte
	finished   bool
}

func (r *relay) visit(batch *table.Batch, spellInputs func(*echo)) (commit func() error, err error) {
	earlier := r.take()
	if earlier != nil {
		r.finish(earlier)
	}
	own := r.pop(&r.spare)
	if own == nil {
		own = &chunk{outputs: table.NewBuilder(r.answers.Outputs()).Columns}
	}
	spellInputs(&own.inputs)
	own.finished = false
	return func() error {
		own.start, own.end = r.placed, r.placed+batch.Rows
		if r.placed = own.end; r.placed > r.answers.Len() {
			return errOtherRows
		}
		r.unwritten = append(r.unwritten, own)
		r.push(&r.waiting, own)
		if earlier != nil {
			earlier.finished = true
		}
		return r.flush()
	}, nil
}

// take returns the earliest chunk that waits for its answers, or nil.
func (r *relay) take() *chunk { return r.pop(&r.waiting) }

func (r *relay) finish(c *chunk) {
	r.answers.Fill(c.outputs, c.start, c.end)
	c.text = r.form.appendRows(c.text[:0], &c.inputs, c.outputs)
}

// flush writes the chunks that are finished and next in order.
func (r *relay) flush() error {
	for ; len(r.unwritten) > 0 && r.unwritten[0].finished; r.unwritten = r.unwritten[1:] {
		c := r.unwritten[0]
		if err := r.emit(c.text, c.end-c.start); err != nil {
			return err
		}
		r.push(&r.spare, c)
	}
	return nil
}

func (r *relay) push(queue *[]*chunk, c *chunk) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	*queue = append(*queue, c)
}

func (r *relay) pop(queue *[]*chunk) (c *chunk) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(*queue) > 0 {
		c, *queue = (*queue)[0], (*queue)[1:]
	}
	return c
}
