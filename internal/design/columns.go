package design

import (
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// Written are the complete rows of a batch, for models that have no sufficient statistics.
type Written struct {
	// Used says which of the batch's rows they are.
	Used []int32
	// X has a row for each centred column.
	X linalg.Matrix
	// Response is a number, or the index of a level.
	Response []float64
}

// Write takes a batch of the plan's inputs, which the statistics have already accepted.
func (d *Design) Write(batch *table.Batch, allocate func(n int) []float64) Written {
	a := arenas.Get().(*arena)
	used, inputs := d.plan.complete(batch, map[string]int64{}, a)
	variables := d.plan.evaluate(inputs, len(used), a)
	rows := d.rows(variables, len(used), a, nil)
	defer rows.Release()
	w := Written{used, linalg.Matrix{Rows: d.Columns(), Columns: len(used), Data: allocate(d.Columns() * len(used))}, d.responses(variables[0])}
	for t, term := range d.Terms {
		values := rows.values[t]
		for i := 0; i < len(term.Columns) && term.cells != nil; i++ {
			clear(w.X.Row(term.Columns[i]))
		}
		for row, j := range rows.columns[t] {
			if j >= 0 && values == nil {
				w.X.Row(int(j))[row] = 1
			} else if j >= 0 {
				w.X.Row(int(j))[row] = values[row]
			}
		}
		for _, j := range term.Columns {
			if term.cells != nil {
				values = w.X.Row(j)
			}
			simd.Affine(w.X.Row(j), values, d.Means[j], 1/d.Scales[j], 0)
		}
	}
	return w
}

// responses returns a copy of the response's numbers, or the index of each one's level.
func (d *Design) responses(response table.Column) []float64 {
	values, levels := slices.Clone(response.Values), make([]float64, len(response.Labels))
	for i, label := range response.Labels {
		levels[i] = float64(d.Levels[d.plan.Response()].Find(label))
	}
	for _, code := range response.Codes {
		values = append(values, levels[code])
	}
	return values
}

// Indicators reports whether a term's columns each mark one level, or one combination of levels.
func (d *Design) Indicators(term int) bool {
	return len(d.plan.levelVariables(d.Terms[term].of)) == len(d.Terms[term].of)
}

// Carry adds an input that a row must have, but that is no term.
func (p *Plan) Carry(field table.Field) {
	if p.Carried = slices.Index(p.Inputs, field); p.Carried < 0 {
		p.Carried, p.Inputs = len(p.Inputs), append(p.Inputs, field)
	}
}
