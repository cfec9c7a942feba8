package regress

import (
	"context"
	"math"
	"slices"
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
	batches []*table.Batch
}

// mostRecorded bounds the cells that are held twice, to 256 MB.
const mostRecorded = 1 << 25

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
	var memory bulk.Slab[float64]
	var cells atomic.Int64
	err := r.Source.Scan(ctx, request, func(batch *table.Batch) (func() error, error) {
		commit, err := visit(batch)
		if cells.Load() <= mostRecorded && (len(batch.Columns) == 0 || !hasTwoValues(batch.Columns[0])) {
			cells.Add(mostRecorded + 1)
		}
		if cells.Add(int64(batch.Rows*len(batch.Columns))) > mostRecorded {
			return commit, err
		}
		kept := copyOf(batch, &memory)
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

// replay serves one scan, and lets go of each batch as it does.
func (r *recording) replay(ctx context.Context, visit table.Visit) error {
	r.fields = nil
	return parallel.Ordered(ctx, func(int) (parallel.Work, error) {
		if len(r.batches) == 0 {
			return nil, nil
		}
		batch := r.batches[0]
		r.batches[0], r.batches = nil, r.batches[1:]
		return func() (func() error, error) { return visit(batch) }, nil
	})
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
func copyOf(batch *table.Batch, memory *bulk.Slab[float64]) *table.Batch {
	kept, values := &table.Batch{Rows: batch.Rows}, memory.Make(batch.Rows*len(batch.Columns))
	for _, c := range batch.Columns {
		if n := copy(values, c.Values); c.Values != nil {
			c.Values, values = values[:n:n], values[n:]
		}
		c.Codes, c.Labels = slices.Clone(c.Codes), slices.Clone(c.Labels)
		kept.Columns = append(kept.Columns, c)
	}
	return kept
}
