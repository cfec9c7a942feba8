package regress

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/table"
)

// A recording spares a logistic regression the second parsing of its files. It
// keeps the batches of a scan for as long as the target, their first column, has two values.
type recording struct {
	table.Source
	// fields is nil unless the batches are all of the rows.
	fields  []table.Field
	batches []recordedBatch
	// spent is the memory of the batches that have been replayed.
	spent  [][]float64
	mutex  sync.Mutex
	memory bulk.Slab[float64]
}

type recordedBatch struct {
	*table.Batch
	memory []float64
}

// mostRecorded bounds the cells that may be held in vain, to 1 GB.
const mostRecorded = 1 << 27

func (l Linear) recorded(src table.Source) table.Source {
	if _, inMemory := src.(*table.Table); inMemory || l.Family != "" && l.Family != Logistic {
		return src
	}
	return &recording{Source: src}
}

func (r *recording) Scan(ctx context.Context, request table.Request, visit table.Visit) error {
	if r.fields != nil && slices.Equal(r.fields, request.Fields) {
		return r.replay(ctx, visit)
	}
	r.fields, r.batches = nil, nil
	var cells atomic.Int64
	err := r.Source.Scan(ctx, request, func(batch *table.Batch) (func() error, error) {
		commit, err := visit(batch)
		if cells.Load() <= mostRecorded && (len(batch.Columns) == 0 || !hasTwoValues(batch.Columns[0])) {
			cells.Add(mostRecorded + 1)
		}
		if cells.Add(int64(batch.Rows*len(batch.Columns))) > mostRecorded {
			return commit, err
		}
		kept := r.copyOf(batch)
		return func() error {
			if r.batches = append(r.batches, kept); commit == nil {
				return nil
			}
			return commit()
		}, err
	})
	if r.fields = request.Fields; err != nil || cells.Load() > mostRecorded {
		r.fields, r.batches = nil, nil
	}
	return err
}

// replay serves one scan, and leaves the memory of each batch to reuse.
func (r *recording) replay(ctx context.Context, visit table.Visit) error {
	r.fields = nil
	return parallel.Ordered(ctx, func(int) (parallel.Work, error) {
		if len(r.batches) == 0 {
			return nil, nil
		}
		batch := r.batches[0]
		r.batches[0], r.batches = recordedBatch{}, r.batches[1:]
		return func() (func() error, error) {
			commit, err := visit(batch.Batch)
			r.mutex.Lock()
			defer r.mutex.Unlock()
			r.spent = append(r.spent, batch.memory)
			return commit, err
		}, nil
	})
}

// reuse returns n cells to write over. Fresh pages would cost as much as parsing does.
func (r *recording) reuse(n int) []float64 {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for i, memory := range slices.Backward(r.spent) {
		if len(memory) >= n {
			r.spent = slices.Delete(r.spent, i, i+1)
			return memory[:n]
		}
	}
	r.spent = r.spent[max(0, len(r.spent)-8):]
	return r.memory.Make(n)
}

// hasTwoValues reports whether a column has no more than that. Labels may yet fold, so any levels pass.
func hasTwoValues(c table.Column) bool {
	seen := make([]float64, 0, 3)
	for _, v := range c.Values {
		if !math.IsNaN(v) && !slices.Contains(seen, v) {
			if seen = append(seen, v); len(seen) > 2 {
				return false
			}
		}
	}
	return true
}

// copyOf has no Where: the first scan has found whatever is wrong with a row.
func (r *recording) copyOf(batch *table.Batch) recordedBatch {
	values := r.memory.Make(batch.Rows * len(batch.Columns))
	kept := recordedBatch{&table.Batch{Rows: batch.Rows}, values}
	for _, c := range batch.Columns {
		if n := copy(values, c.Values); c.Values != nil {
			c.Values, values = values[:n:n], values[n:]
		}
		c.Codes, c.Labels = slices.Clone(c.Codes), slices.Clone(c.Labels)
		kept.Columns = append(kept.Columns, c)
	}
	return kept
}
