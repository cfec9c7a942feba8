package design

import (
	"maps"
	"slices"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/table"
)

// Rows are rows of a table in the columns of a design.
type Rows struct {
	design *Design
	// For each term: the product of its numbers, or nil for 1, and the column
	// of each row's cell (−1 if none), or nil if it has no levels. Both are nil if it is unread.
	values  [][]float64
	columns [][]int32
	unknown []bool
	arena   *arena
	// Omissions say why rows are unknown.
	Omissions table.Omissions
}

// PredictWithout says which terms have no slope, so that new rows need not have their columns.
func (d *Design) PredictWithout(useless func(term int) bool) {
	reads := map[int]bool{}
	for t, term := range d.Terms {
		d.unread = append(d.unread, useless(t))
		for i := 0; i < len(term.of) && !d.unread[t]; i++ {
			for _, input := range d.plan.variables[term.of[i].variable].inputs {
				reads[input] = true
			}
		}
	}
	d.inputs = slices.Sorted(maps.Keys(reads))
}

// Inputs returns the columns that predictions read.
func (d *Design) Inputs() []table.Field {
	fields := make([]table.Field, len(d.inputs))
	for i, input := range d.inputs {
		fields[i] = d.plan.Inputs[input]
	}
	return fields
}

// Read takes a batch of the inputs.
func (d *Design) Read(batch *table.Batch) *Rows {
	inputs := make([]table.Column, len(d.plan.Inputs))
	for i, input := range d.inputs {
		inputs[input] = batch.Columns[i]
	}
	a := arenas.Get().(*arena)
	return d.rows(d.plan.evaluate(inputs, batch.Rows, a), batch.Rows, a, d.unread)
}

// ReadSample returns a sample's rows, their responses as in [Written], and the carried input.
func (d *Design) ReadSample(s *Sample) (rows *Rows, responses, carried []float64) {
	a := new(arena)
	variables := d.plan.evaluate(s.columns, s.rows, a)
	return d.rows(variables, s.rows, a, nil), d.responses(variables[0]), s.columns[d.plan.Carried].Values
}

// Zero returns the row whose mean is the intercept: numbers at 0, and levels at their baselines.
func (d *Design) Zero() (x family.Combination) {
	variables := make([]table.Column, len(d.plan.variables))
	for i, v := range d.plan.variables {
		if variables[i] = table.NumberColumn(v.name, []float64{0}); d.Levels[v.name] != nil && v.levels {
			variables[i] = table.LevelColumn(v.name, d.Levels[v.name].Names[:1])
		}
	}
	d.rows(variables, 1, new(arena), nil).At(0, &x)
	return x
}

func (d *Design) rows(variables []table.Column, n int, a *arena, unread []bool) *Rows {
	r := &Rows{design: d, unknown: make([]bool, n), arena: a}
	checked, levels := make([]bool, len(variables)), make([][]int, len(variables))
	for t, term := range d.Terms {
		if unread != nil && unread[t] {
			r.values, r.columns = append(r.values, nil), append(r.columns, nil)
			continue
		}
		for _, f := range term.of {
			if v := f.variable; !checked[v] {
				checked[v], levels[v] = true, r.check(d.plan.variables[v], variables[v])
			}
		}
		var origins []float64
		if term.centred {
			origins = d.origins
		}
		var columns []int32
		if term.cells != nil {
			columns = r.cells(term, variables, levels)
		}
		r.values, r.columns = append(r.values, d.plan.multiply(term.of, variables, origins, a)), append(r.columns, columns)
	}
	return r
}

// check marks the rows that a variable leaves unknown, and returns the level of each of its labels.
func (r *Rows) check(v variable, column table.Column) (levels []int) {
	missing := table.Omission{Cause: v.name + " is missing"}
	unseen := table.Omission{Cause: v.name + " has a level that the model has not seen"}
	if v.program != nil {
		missing.Cause += " or not finite"
	}
	mark := func(row int, omission *table.Omission) {
		if !r.unknown[row] {
			if r.unknown[row], omission.Rows = true, omission.Rows+1; omission == &unseen && omission.Rows == 1 {
				omission.Example = column.Text(row)
			}
		}
	}
	for row, all := 0, special.Finite(simd.Sum(column.Values)); row < len(column.Values) && !all; row++ {
		if !special.Finite(column.Values[row]) {
			mark(row, &missing)
		}
	}
	for _, label := range column.Labels {
		levels = append(levels, r.design.Levels[v.name].Find(label))
	}
	for row, code := range column.Codes {
		if code < 0 {
			mark(row, &missing)
		} else if levels[code] < 0 {
			mark(row, &unseen)
		}
	}
	r.Omissions.Add(slices.DeleteFunc([]table.Omission{missing, unseen}, func(omission table.Omission) bool { return omission.Rows == 0 })...)
	return levels
}

func (r *Rows) cells(term Term, variables []table.Column, levels [][]int) []int32 {
	cells := make([]int, len(r.unknown))
	for _, v := range r.design.plan.levelVariables(term.of) {
		count := len(r.design.Levels[r.design.plan.variables[v].name].Names)
		for row, code := range variables[v].Codes {
			if !r.unknown[row] {
				cells[row] = cells[row]*count + levels[v][code]
			}
		}
	}
	columns := make([]int32, len(cells))
	for row, cell := range cells {
		if j, ok := term.cells[cell]; ok {
			columns[row] = int32(j)
		} else {
			columns[row] = -1
		}
	}
	return columns
}

// At sets x to a row, in order of column and without the zeros of indicators,
// and reports whether the row is known. Less the design's Anchor, x is centred.
func (r *Rows) At(row int, x *family.Combination) bool {
	if r.unknown[row] {
		return false
	}
	d := r.design
	x.Columns, x.Weights = x.Columns[:0], x.Weights[:0]
	for t, values := range r.values {
		if r.columns[t] == nil && values == nil {
			continue
		}
		if r.columns[t] == nil {
			j := d.Terms[t].Columns[0]
			x.Add(j, (values[row]-d.Means[j])/d.Scales[j])
		} else if j := int(r.columns[t][row]); j >= 0 && values == nil {
			x.Add(j, 1/d.Scales[j])
		} else if j >= 0 {
			x.Add(j, values[row]/d.Scales[j])
		}
	}
	return true
}

// Numbers returns the values of a term, up to a shift, or nil if it has levels.
func (r *Rows) Numbers(term int) []float64 {
	if r.columns[term] != nil {
		return nil
	}
	return r.values[term]
}

// Release lets the rows' memory be reused.
func (r *Rows) Release() { r.arena.release() }
