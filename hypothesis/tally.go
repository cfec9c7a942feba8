package hypothesis

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// mostCells bounds a table of levels by groups.
const mostCells = 1 << 20

// A tally is the sufficient statistics of a column, under each label of the census.
type tally struct {
	rows int64
	// numbers are for a column that is read as numbers, and counts, by its own labels, for any other.
	numbers []numbers
	counts  map[string][]float64
	// graded says that some number is neither 0 nor 1.
	graded bool
	// size is that of the greatest number subtracted, to which a difference's rounding is relative.
	size float64
}

// numbers are the moments of some values y, with x for a correlation, or the values themselves for a quantile.
type numbers struct {
	pairMoments
	values, weights []float64
}

func (n *numbers) merge(other numbers) {
	n.pairMoments.merge(other.pairMoments)
	n.values, n.weights = append(n.values, other.values...), append(n.weights, other.weights...)
}

// A sample is room for one column's numbers under one label. Without counts or a correlation, weights or x are nil.
type sample struct{ y, x, weights []float64 }

// summarise spoils the sample. It keeps a copy of the values if asked to.
func (s sample) summarise(keep bool) (n numbers) {
	if keep {
		n.values, n.weights = slices.Clone(s.y), slices.Clone(s.weights)
	}
	if n.y = momentsOf(s.y, s.weights); s.x != nil {
		n.x = momentsOf(s.x, s.weights)
		n.cross = weightedDot(s.x, s.y, s.weights)
		n.powers = powersOf(s, n.pairMoments)
	}
	return n
}

// A cell is the count of a column's label in a run.
type cell struct {
	label string
	run   int
	count float64
}

// A part is a batch's share of a tally.
type part struct {
	rows    int64
	numbers []numbers // for each run
	cells   []cell
	graded  bool
}

// tallyRows tallies every column afresh, in one parallel pass.
func (s *study) tallyRows(ctx context.Context, src table.Source) error {
	for i := range s.columns {
		s.columns[i].tally = tally{}
	}
	return s.scan(ctx, src, func(g *grouped) func() error {
		parts, size := s.tallyBatch(g), 0.0
		if s.paired >= 0 {
			size = max(simd.Max(g.Columns[s.paired].Values), -simd.Min(g.Columns[s.paired].Values))
		}
		return func() error {
			for i := range s.columns {
				c := &s.columns[i]
				c.size = max(c.size, size)
				c.add(parts[i], g.runs, len(s.labels))
			}
			return nil
		}
	})
}

func (s *study) tallyBatch(g *grouped) []part {
	parts, summaries := make([]part, len(s.columns)), make([]numbers, len(s.columns)*len(g.runs))
	room := sample{y: make([]float64, g.Rows)}
	if g.counts != nil {
		room.weights = make([]float64, g.Rows)
	}
	if s.correlates {
		room.x = make([]float64, g.Rows)
	}
	for i := range parts {
		p := &parts[i]
		values := s.numbersOf(g, i)
		if values == nil {
			p.cells, p.rows = g.countLabels(g.Columns[i])
			continue
		}
		p.numbers = summaries[i*len(g.runs):][:len(g.runs)]
		for n, r := range g.runs {
			picked, rows := s.pick(room, g, values, r.rows)
			p.rows += rows
			p.graded = p.graded || slices.ContainsFunc(picked.y, func(v float64) bool { return v*(1-v) != 0 })
			p.numbers[n] = picked.summarise(s.Quantile != 0 && s.unit < 0)
		}
	}
	return parts
}

// numbersOf returns the numbers that are tested in a column: its own, their
// differences from Paired, or 1 for its event and else 0. For other levels it returns nil.
func (s *study) numbersOf(g *grouped, i int) []float64 {
	c, cells := &s.columns[i], &g.Columns[i]
	switch {
	case c.levels != nil && c.event >= 0:
		return c.indicator(cells)
	case c.Kind == table.Levels:
		return nil
	case s.paired < 0:
		return cells.Values
	}
	differences := make([]float64, g.Rows)
	simd.Sub(differences, cells.Values, g.Columns[s.paired].Values)
	return differences
}

func (c *column) indicator(cells *table.Column) []float64 {
	values := make([]float64, cells.Len())
	if cells.Kind != table.Levels {
		if copy(values, cells.Values); c.levels.Names[c.event] == "0" {
			simd.Affine(values, values, 0, -1, 1)
		}
		return values
	}
	byCode := make([]float64, 1+len(cells.Labels))
	byCode[0] = math.NaN()
	for code, label := range cells.Labels {
		if c.levels.Find(label) == c.event {
			byCode[1+code] = 1
		}
	}
	for row, code := range cells.Codes {
		values[row] = byCode[1+code]
	}
	return values
}

// pick copies into room those of the rows that have a value and count, and returns how many have a value.
func (s *study) pick(room sample, g *grouped, values []float64, rows []int32) (picked sample, present int64) {
	n := 0
	if room.weights == nil { // the usual case, in a tighter loop
		var x []float64
		if room.x != nil {
			x = g.Columns[s.by].Values
		}
		for _, row := range rows {
			if x != nil {
				room.x[n] = x[row]
			}
			if room.y[n] = values[row]; !math.IsNaN(values[row]) {
				n++
			}
		}
		return sample{y: room.y[:n], x: room.x[:min(n, len(room.x))]}, int64(n)
	}
	for _, row := range rows {
		if math.IsNaN(values[row]) {
			continue
		}
		if room.y[n] = values[row]; room.x != nil {
			room.x[n] = g.Columns[s.by].Values[row]
		}
		room.weights[n] = g.counts[row]
		if present++; g.counts[row] > 0 {
			n++
		}
	}
	return sample{room.y[:n], room.x[:min(n, len(room.x))], room.weights[:n]}, present
}

// countLabels counts a column's labels in each run, and the rows that have one.
func (g *grouped) countLabels(c table.Column) (cells []cell, rows int64) {
	place := make([]int, len(c.Labels)) // of each label's latest cell, from 1
	for n, r := range g.runs {
		first := len(cells)
		for _, row := range r.rows {
			code := c.Codes[row]
			if code < 0 {
				continue
			}
			if place[code] <= first {
				cells = append(cells, cell{label: c.Labels[code], run: n})
				place[code] = len(cells)
			}
			cells[place[code]-1].count += g.weight(row)
			rows++
		}
	}
	return cells, rows
}

// add counts a part, given how many labels the census has by now.
func (c *column) add(p part, runs []run, labels int) {
	c.rows, c.graded = c.rows+p.rows, c.graded || p.graded
	if p.numbers != nil {
		c.numbers = widen(c.numbers, labels)
	}
	for n, summary := range p.numbers {
		c.numbers[runs[n].id].merge(summary)
	}
	for _, cell := range p.cells {
		if c.counts == nil {
			c.counts = map[string][]float64{}
		}
		if len(c.counts) > min(table.MaxLevels, mostCells/labels) {
			c.err = fmt.Errorf("it has more than %d levels", min(table.MaxLevels, mostCells/labels))
			return
		}
		counts := widen(c.counts[cell.label], labels)
		counts[runs[cell.run].id] += cell.count
		c.counts[cell.label] = counts
	}
}

// widen appends zero values until there are n.
func widen[T any](s []T, n int) []T { return append(s, make([]T, max(0, n-len(s)))...) }

// all returns the moments of a column's numbers under every label.
func (t *tally) all() (all pairMoments) {
	for _, n := range t.numbers {
		all.merge(n.pairMoments)
	}
	return all
}
