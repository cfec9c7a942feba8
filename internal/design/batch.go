package design

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/table"
)

// An arena lends vectors until it is released, so that a pass makes no garbage.
type arena struct {
	vectors [][]float64
	lent    int
}

var arenas = sync.Pool{New: func() any { return new(arena) }}

// spareMoments are those of batches that have been merged.
var spareMoments = sync.Pool{New: func() any { return new(family.Moments) }}

func (a *arena) vector(n int) []float64 {
	if a.lent == len(a.vectors) {
		a.vectors = append(a.vectors, nil)
	}
	a.vectors[a.lent] = bulk.Resized(a.vectors[a.lent], n)
	a.lent++
	return a.vectors[a.lent-1]
}

func (a *arena) release() {
	a.lent = 0
	arenas.Put(a)
}

// evaluate computes the variables whose inputs are present. Times count in days.
func (p *Plan) evaluate(inputs []table.Column, rows int, a *arena) []table.Column {
	numbers := make([][]float64, len(inputs))
	for i, input := range inputs {
		if numbers[i] = input.Values; input.Kind == table.Times {
			numbers[i] = a.vector(rows)
			simd.Scale(numbers[i], input.Values, 1.0/table.SecondsPerDay)
		}
	}
	variables := make([]table.Column, len(p.variables))
	for i, v := range p.variables {
		switch {
		case slices.ContainsFunc(v.inputs, func(input int) bool { return inputs[input].Kind == "" }):
		case v.levels:
			variables[i] = inputs[v.inputs[0]]
		case v.program == nil:
			variables[i] = table.NumberColumn(v.name, numbers[v.inputs[0]])
		default:
			variables[i] = table.NumberColumn(v.name, a.vector(rows))
			v.program(variables[i].Values, numbers)
		}
	}
	return variables
}

// multiply returns the product of a term's numbers, each less its origin, or nil if it has none.
func (p *Plan) multiply(of product, variables []table.Column, origins []float64, a *arena) (values []float64) {
	for _, f := range of {
		x := variables[f.variable].Values
		if x == nil {
			continue
		}
		if origins != nil && origins[f.variable] != 0 {
			shifted := a.vector(len(x))
			simd.Affine(shifted, x, origins[f.variable], 1, 0)
			x = shifted
		}
		for range f.power {
			if values == nil {
				values = x
				continue
			}
			both := a.vector(len(x))
			simd.Mul(both, values, x)
			values = both
		}
	}
	return values
}

// completeRows returns the rows without a missing cell, and counts the cells missing in each input.
func (p *Plan) completeRows(batch *table.Batch, gaps map[string]int64) (rows []int32) {
	incomplete := make([]bool, batch.Rows)
	for i, column := range batch.Columns {
		if special.Finite(simd.Sum(column.Values)) && !slices.Contains(column.Codes, -1) {
			continue
		}
		var missing int64
		for row, v := range column.Values {
			if math.IsNaN(v) {
				incomplete[row], missing = true, missing+1
			}
		}
		for row, code := range column.Codes {
			if code < 0 {
				incomplete[row], missing = true, missing+1
			}
		}
		if missing > 0 {
			gaps[p.Inputs[i].Name] = missing
		}
	}
	rows = make([]int32, 0, batch.Rows)
	for row, skip := range incomplete {
		if !skip {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

// complete returns which rows have no missing cell, and the inputs of just those.
func (p *Plan) complete(batch *table.Batch, gaps map[string]int64, a *arena) (used []int32, inputs []table.Column) {
	if used = p.completeRows(batch, gaps); len(used) == batch.Rows {
		return used, batch.Columns
	}
	inputs = slices.Clone(batch.Columns)
	for i, column := range inputs {
		if column.Kind == table.Levels {
			inputs[i].Codes = index.Pick(column.Codes, used)
		} else {
			values := a.vector(len(used))
			for n, row := range used {
				values[n] = column.Values[row]
			}
			inputs[i].Values = values
		}
	}
	return used, inputs
}

// summarise returns the statistics of a batch of the inputs, and the rows that it used.
func (p *Plan) summarise(batch *table.Batch) (*Stats, []int32, error) {
	a := arenas.Get().(*arena)
	defer a.release()
	s := NewStats(p)
	used, inputs := p.complete(batch, s.Gaps, a)
	if s.Skipped = int64(batch.Rows - len(used)); len(used) == 0 {
		return s, nil, nil
	}
	variables := p.evaluate(inputs, len(used), a)
	for i, v := range p.variables {
		values := variables[i].Values
		if v.program != nil {
			if row := slices.IndexFunc(values, func(x float64) bool { return !special.Finite(x) }); row >= 0 {
				return nil, nil, fmt.Errorf("%s: %s is %v; change the formula, or leave out such rows", batch.Where(int(used[row])), v.name, values[row])
			}
		}
		if v.shifted {
			s.origins[i] = values[0] + simd.SumAbout(values, values[0])/float64(len(values))
		}
	}
	if s.Fingerprint.Add(variables[0].Values...); p.ResponseHasLevels() {
		s.Fingerprint.Rows = int64(len(used)) // which labels are one level is not yet known
	}
	s.noteResponses(variables[0].Values)
	return s, used, s.setMoments(variables, len(used), a)
}

func (s *Stats) setMoments(variables []table.Column, rows int, a *arena) error {
	p := s.Plan
	blocks := make([]family.Block, len(p.products))
	for i, of := range p.products {
		codes, cells, err := p.cellsOf(of, variables)
		if err != nil {
			return err
		}
		blocks[i] = family.Block{Values: p.multiply(of, variables, s.origins, a), Codes: codes, Width: len(cells)}
		for _, labels := range cells {
			s.features = append(s.features, feature{p.keys[i], labels})
		}
	}
	if err := checkSize(int64(rows), len(s.features)); err != nil {
		return err
	}
	s.moments = spareMoments.Get().(*family.Moments)
	s.moments.Set(rows, blocks...)
	squares := s.moments.Squares()
	for i, b := range blocks {
		own := squares[:b.Width]
		if !special.Finite(simd.Sum(own)) || b.Codes == nil && own[0] < 1e-280 && simd.Min(b.Values) < simd.Max(b.Values) {
			return fmt.Errorf("the values of %q are too large or too small to square; change its unit", p.name(p.products[i], nil))
		}
		squares = squares[b.Width:]
	}
	return nil
}

// cellsOf numbers the combinations of labels that occur in a product. One
// without levels has a single cell, and no codes.
func (p *Plan) cellsOf(of product, variables []table.Column) (codes []int32, cells [][]string, err error) {
	cells = [][]string{nil}
	for _, v := range p.levelVariables(of) {
		column, before := variables[v], cells
		if len(before)*len(column.Labels) > 1<<22 {
			return nil, nil, tooManyLevels(p.name(of, nil))
		}
		if codes == nil {
			codes = make([]int32, len(column.Codes))
		}
		numbered := make([]int32, len(before)*len(column.Labels)) // each cell's code, plus 1
		cells = nil
		for row, code := range column.Codes {
			cell := &numbered[int(codes[row])*len(column.Labels)+int(code)]
			if *cell == 0 {
				if len(cells) == table.MaxLevels {
					return nil, nil, tooManyLevels(p.name(of, nil))
				}
				cells = append(cells, append(slices.Clip(before[codes[row]]), column.Labels[code]))
				*cell = int32(len(cells))
			}
			codes[row] = *cell - 1
		}
	}
	return codes, cells, nil
}
