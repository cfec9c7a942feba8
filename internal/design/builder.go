package design

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/table"
)

// A builder makes a design from statistics.
type builder struct {
	*Design
	moments  *family.Moments // of the features, about the variables' means
	features map[string][]feature
	index    map[string]int
	squares  []float64
	known    map[string]int // terms; −1 for one that is constant
	columns  []column
}

// A column is one cell of a term.
type column struct {
	family.Combination
	levels []string
	cell   int
	scale  float64
}

// Design orders the levels and standardises the columns. It needs a row at least.
func (s *Stats) Design(selection table.Selection) (*Design, error) {
	p := s.Plan
	b := builder{Design: &Design{plan: p, origins: slices.Clone(s.origins)}, moments: s.moments,
		features: map[string][]feature{}, index: s.newIndex(), known: map[string]int{}}
	for _, f := range s.features {
		b.features[f.Product] = append(b.features[f.Product], f)
	}
	counts := map[string]map[string]float64{}
	for i, v := range p.variables {
		for _, f := range b.features[p.key(product{{i, 1}})] {
			if mean := s.moments.Mean(b.index[f.key()]); v.shifted {
				b.origins[i] += mean
			} else if v.levels && mean*s.Count() > faded(s.Count()) {
				if counts[v.name] == nil {
					counts[v.name] = map[string]float64{}
				}
				counts[v.name][f.Labels[0]] = math.Round(mean * s.Count())
			}
		}
	}
	if !slices.Equal(b.origins, s.origins) {
		b.moments = s.about(b.origins)
	}
	b.squares = b.moments.Squares()
	var err error
	if b.Levels, err = selection.LevelSets(counts); err != nil {
		return nil, err
	}
	response := b.cellsOf(p.products[0], true)
	if len(response) > 1 {
		return nil, fmt.Errorf("the target %q has %d levels, but a regression needs numbers, or two levels", p.Response(), len(response)+1)
	}
	if len(response) == 0 {
		return nil, fmt.Errorf("the target %q is constant, so there is nothing to explain", p.Response())
	}
	for _, of := range p.terms {
		b.term(of, true)
	}
	for _, m := range p.models {
		b.addModel(m)
	}
	b.standardise(append(b.columns, response...))
	b.nameCoefficients()
	return b.Design, nil
}

// faded is the weight under which a decayed level is forgotten. As the baseline
// it would leave the other levels' indicators summing to 1.
func faded(count float64) float64 { return max(1e-4, min(0.5, 1e-8*count)) }

func (b *builder) addModel(m model) {
	present := map[string]bool{"": true}
	for _, of := range m.terms {
		present[b.plan.key(of)] = true
	}
	built := Model{Name: m.name}
	for _, of := range m.terms {
		centred := !slices.ContainsFunc(b.plan.divisors(of, true, false), func(lower product) bool { return !present[b.plan.key(lower)] })
		if t := b.term(of, centred); t >= 0 {
			built.Terms = append(built.Terms, t)
		}
	}
	b.Models = append(b.Models, built)
}

// term returns the index of a term, adding it if it is new, or −1 if it is constant.
func (b *builder) term(of product, centred bool) int {
	key := fmt.Sprint(of, centred)
	if t, ok := b.known[key]; ok {
		return t
	}
	term := Term{Name: b.plan.name(of, nil), of: of, centred: centred}
	columns := b.cellsOf(of, centred)
	if len(b.plan.levelVariables(of)) > 0 {
		if term.cells = map[int]int{}; len(of) > 1 {
			columns = b.identifiable(columns, of, centred)
		}
	}
	if b.known[key] = -1; len(columns) == 0 {
		b.Constant = append(b.Constant, term.Name)
		return -1
	}
	for _, c := range columns {
		if term.cells != nil {
			term.cells[c.cell] = len(b.columns)
		}
		term.Columns, b.columns = append(term.Columns, len(b.columns)), append(b.columns, c)
	}
	b.known[key], b.Terms = len(b.Terms), append(b.Terms, term)
	return b.known[key]
}

// cellsOf returns a product's columns that vary: one for each combination of levels that are not baselines.
func (b *builder) cellsOf(of product, centred bool) (columns []column) {
	cells, variables := map[int]*column{}, b.plan.levelVariables(of)
	for _, f := range b.features[b.plan.key(of)] {
		next, baseline := column{}, false
		for i, v := range variables {
			set := b.Levels[b.plan.variables[v].name]
			level := max(0, set.Find(f.Labels[i]))
			next.cell, next.levels, baseline = next.cell*len(set.Names)+level, append(next.levels, set.Names[level]), baseline || level == 0
		}
		if baseline {
			continue
		}
		if cells[next.cell] == nil {
			cells[next.cell] = &next
		}
		b.plan.addExpansion(&cells[next.cell].Combination, b.index, of, f.Labels, func(v int) float64 {
			if centred {
				return 0
			}
			return b.origins[v]
		})
	}
	for _, cell := range slices.Sorted(maps.Keys(cells)) {
		if c := cells[cell]; b.measure(c) {
			columns = append(columns, *c)
		}
	}
	return columns
}

// measure sets a column's scale, and reports whether it varies by more than rounding.
func (b *builder) measure(c *column) bool {
	mean, squares := c.Weights[0]*b.moments.Mean(c.Columns[0]), c.Weights[0]*c.Weights[0]*b.squares[c.Columns[0]]
	if len(c.Columns) > 1 {
		alone := b.moments.Map([]family.Combination{c.Combination})
		mean, squares = alone.Mean(0), alone.Squares()[0]
	}
	c.scale = math.Sqrt(squares)
	return c.scale > 4e-16*math.Abs(mean)*math.Sqrt(b.moments.Count())
}

// identifiable drops the cells of an interaction that its lower terms already
// span, as happens when some combination of levels has no rows.
func (b *builder) identifiable(cells []column, of product, centred bool) (kept []column) {
	var all []column
	lower := b.plan.divisors(of, centred, true)
	for _, part := range lower[:len(lower)-1] {
		all = append(all, b.cellsOf(part, centred)...)
	}
	first, all := len(all), append(all, cells...)
	scatter := linalg.Matrix{Rows: len(all), Columns: len(all), Data: b.scaled(all).Scatter()}
	aliased := scatter.Sweep(0, len(all), linalg.Aliased)
	for i, c := range cells {
		if !slices.Contains(aliased, first+i) {
			kept = append(kept, c)
		}
	}
	return kept
}

func (b *builder) scaled(columns []column) *family.Moments {
	combinations := make([]family.Combination, len(columns))
	for i, c := range columns {
		combinations[i].Constant = c.Constant / c.scale
		for n, feature := range c.Columns {
			combinations[i].Add(feature, c.Weights[n]/c.scale)
		}
	}
	return b.moments.Map(combinations)
}

func (b *builder) standardise(columns []column) {
	b.Moments = b.scaled(columns)
	for _, c := range columns {
		mean := c.Constant
		for n, feature := range c.Columns {
			mean += c.Weights[n] * b.moments.Mean(feature)
		}
		b.Means, b.Scales = append(b.Means, mean), append(b.Scales, c.scale)
	}
	for _, term := range b.Terms {
		if term.cells != nil && b.Anchor == nil {
			b.Anchor = make([]float64, len(columns))
		}
		for _, j := range term.cells {
			b.Anchor[j] = b.Means[j] / b.Scales[j]
		}
	}
}

// nameCoefficients expands centred products into the raw ones that formulas name.
func (b *builder) nameCoefficients() {
	named := map[string]int{}
	key := func(of product, c column) string { return fmt.Sprint(of, c.cell) }
	for t, term := range b.Terms {
		for _, j := range term.Columns {
			c := Coefficient{Name: b.plan.name(term.of, b.columns[j].levels), Term: t, Step: b.Scales[j] / math.Sqrt(b.moments.Count()-1)}
			if len(b.columns[j].levels) == len(term.of) {
				c.Step = 1
			}
			if _, ok := named[key(term.of, b.columns[j])]; !ok {
				named[key(term.of, b.columns[j])], b.Coefficients = len(b.Coefficients), append(b.Coefficients, c)
			}
		}
	}
	for _, term := range b.Terms {
		shift := func(v int) float64 {
			if term.centred {
				return -b.origins[v]
			}
			return 0
		}
		for _, j := range term.Columns {
			b.plan.expand(term.of, shift, func(part product, weight float64) {
				if i, ok := named[key(part, b.columns[j])]; ok {
					b.Coefficients[i].Add(j, weight/b.Scales[j])
				}
			})
		}
	}
}
