package segment

import (
	"context"
	"errors"
	"fmt"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/glm"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// rows are complete rows in standard units, held by column.
type rows struct {
	x linalg.Matrix // has a row for each column
	y []float64     // for a logistic target, 1 for the event and else 0
}

func newRows(columns, n int) rows { return rows{linalg.New(columns, n), make([]float64, n)} }

// pick copies some of the rows.
func (r rows) pick(which []int32) rows {
	picked := newRows(r.x.Rows, len(which))
	for j := range r.x.Rows + 1 {
		from, to := r.column(j), picked.column(j)
		for i, row := range which {
			to[i] = from[row]
		}
	}
	return picked
}

// column returns column j, or after the last of them the target.
func (r rows) column(j int) []float64 {
	if j == r.x.Rows {
		return r.y
	}
	return r.x.Row(j)
}

// at writes a row's columns into x.
func (r rows) at(row int, x []float64) {
	for j := range r.x.Rows {
		x[j] = r.x.At(j, row)
	}
}

// scan reads the table again. It visits each batch's complete rows concurrently,
// with the column of their groups if there is one, and commits them in order.
func (p *problem) scan(ctx context.Context, src table.Source, visit func(r rows, groups table.Column) (commit func(first int) error)) error {
	plan, seen := p.stats.Plan, 0
	changed := errors.New("the table changed while it was being read")
	offset, unit := p.targetScale()
	err := src.Scan(ctx, table.Request{Fields: plan.Inputs, MinRows: 4 * glm.BlockRows}, func(batch *table.Batch) (func() error, error) {
		w := p.design.Write(batch, new(bulk.Slab[float64]).Make)
		n := len(w.Used)
		r := rows{linalg.Matrix{Rows: len(p.columns), Columns: n, Data: w.X.Data[:len(p.columns)*n]}, w.Response}
		for i, j := range p.columns {
			simd.Scale(r.x.Row(i), w.X.Row(j), p.stretch)
		}
		simd.Affine(r.y, r.y, offset, 1/unit, 0)
		for i := 0; i < n && p.logistic(); i++ {
			r.y[i] = indicator(r.y[i] == p.event)
		}
		var groups table.Column
		if p.settings.By != "" {
			by := batch.Columns[plan.Carried]
			groups = table.Column{Labels: by.Labels, Codes: make([]int32, n)}
			for i, row := range w.Used {
				groups.Codes[i] = by.Codes[row]
			}
		}
		commit := visit(r, groups)
		return func() error {
			if seen += n; float64(seen) > p.n {
				return changed
			}
			return commit(seen - n)
		}, nil
	})
	if err == nil && float64(seen) != p.n {
		return changed
	}
	return err
}

// room returns memory for all the rows.
func (p *problem) room(columns int) (rows, error) {
	if p.n*float64(p.size()) > maxCells {
		return rows{}, fmt.Errorf("this fit holds its rows in memory, up to %s cells; give fewer columns with --features, or a sample of the rows", phrase.Whole(int64(maxCells)))
	}
	return newRows(columns, int(p.n)), nil
}

// put copies other's rows in, from a position on.
func (r rows) put(first int, other rows) {
	for j := range r.x.Rows + 1 {
		copy(r.column(j)[first:], other.column(j))
	}
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// linear sets dst to a law's value at the rows of x from first on.
func linear(dst []float64, x linalg.Matrix, first int, beta []float64) {
	last := len(beta) - 1
	clear(dst)
	simd.Affine(dst, dst, 0, 0, beta[last])
	for j, slope := range beta[:last] {
		simd.AddScaled(dst, dst, x.Row(j)[first:], slope)
	}
}
