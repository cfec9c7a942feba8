package score

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// BGe's prior on standardised columns has mean 0, α_μ = 1, α_w = d + 2 and T = I/10.
// On any l of the columns it is the same prior with l in place of d.
const (
	priorScatter = 0.1
	priorDF      = 2
)

// A spread is the posterior from one group of rows: R = T + Σxxᵀ − (Σx)(Σx)ᵀ/(n + 1), and the mean.
type spread struct {
	rows  int64
	first int32
	mean  []float64
	r     linalg.Matrix
}

// newSpread takes over Σx and Σxxᵀ. T is far above the rounding of such sums of standardised values.
func newSpread(rows int64, sums []float64, products linalg.Matrix) spread {
	for i, sum := range sums {
		simd.AddScaled(products.Row(i), products.Row(i), sums, -sum/float64(rows+1))
		products.Row(i)[i] += priorScatter
	}
	simd.Scale(sums, sums, 1/float64(rows+1))
	return spread{rows: rows, mean: sums, r: products}
}

// spreads are those of the groups that some columns of levels make.
type spreads struct {
	groups []spread
	// constants[l] is the part of the term of l columns that depends only on the sizes of the groups.
	constants []float64
	// sparse is set in the table that [Table.Sparse] returns.
	sparse bool
}

func (s *spreads) withConstants() *spreads {
	s.constants = make([]float64, len(s.groups[0].mean)+1)
	for l := 1; l < len(s.constants); l++ {
		df := float64(priorDF + l)
		ofPrior := (df+float64(l)-1)/2*math.Log(priorScatter) - special.LogGamma(df/2)
		s.constants[l] = s.constants[l-1]
		for _, group := range s.groups {
			n := float64(group.rows)
			s.constants[l] += ofPrior + special.LogGamma((n+df)/2) - (math.Log(n+1)+n*math.Log(math.Pi))/2
		}
	}
	return s
}

// power returns the exponent of det R in the evidence of l columns.
func (s *spreads) power(group spread, l int) float64 {
	if s.sparse {
		return -float64(group.rows-1) / 2
	}
	return -float64(group.rows+priorDF+int64(l)) / 2
}

// A gaussian gives the terms of sets that have numbers.
type gaussian struct {
	coded
	values  [][]float64
	numbers []int // the columns of numbers
	place   []int // of each such column among them
	whole   *spreads
	kept    cache[*spreads]
	room    atomic.Int64 // for the elements of kept spreads
}

func newGaussian(all coded, values [][]float64) *gaussian {
	g := &gaussian{coded: all, values: values, place: make([]int, len(all.levels))}
	_, g.numbers = columnsOf(all.levels)
	for i, column := range g.numbers {
		g.place[column] = i
	}
	if g.room.Store(1 << 19); len(g.numbers) > 0 && values != nil {
		g.whole = g.spreadsOf(new(scratch), nil, g.numbers)
	}
	return g
}

func (g *gaussian) within(columns []int) *gaussian {
	w := newGaussian(g.coded.within(columns), nil)
	if w.values = index.Pick(g.values, columns); len(w.numbers) > 0 {
		places, all := index.Pick(g.place, index.Pick(columns, w.numbers)), g.whole.groups[0]
		w.whole = &spreads{[]spread{{rows: all.rows, mean: index.Pick(all.mean, places), r: all.r.Square(places)}}, g.whole.constants, g.whole.sparse}
	}
	return w
}

// spreadsOf sorts the rows into groups, and sums each.
func (g *gaussian) spreadsOf(s *scratch, factors, numbers []int) *spreads {
	s.grouping.set(g.coded, factors)
	ends := sized(&s.totals, len(s.grouping.first)+1)
	clear(ends)
	for _, group := range s.grouping.group {
		ends[group+1]++
	}
	for i := 1; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}
	places := s.grouping.group
	for row, group := range places {
		places[row] = uint64(ends[group])
		ends[group]++
	}
	m, gathered := len(numbers), sized(&s.gathered, len(numbers)*g.rows)
	for i, column := range numbers {
		sorted := gathered[i*g.rows:]
		for row, value := range g.values[column] {
			sorted[places[row]] = value
		}
	}
	all, memory, start := new(spreads), make([]float64, len(s.grouping.first)*(m+1)*m), int64(0)
	for group, first := range s.grouping.first {
		own := memory[group*(m+1)*m:][:(m+1)*m]
		sums, products := own[:m], linalg.Matrix{Rows: m, Columns: m, Data: own[m:]}
		for i := range m {
			x := gathered[i*g.rows:][start:ends[group]]
			sums[i] = simd.Sum(x)
			for j := range i + 1 {
				product := simd.Dot(x, gathered[j*g.rows:][start:ends[group]])
				products.Data[i*m+j], products.Data[j*m+i] = product, product
			}
		}
		all.groups = append(all.groups, newSpread(ends[group]-start, sums, products))
		all.groups[group].first, start = first, ends[group]
	}
	return all.withConstants()
}

// spreadsFor returns spreads that cover some numbers, and turns those into
// their places there. Small spreads of all the numbers are kept for other sets.
func (g *gaussian) spreadsFor(s *scratch, factors, numbers []int) *spreads {
	const fewNumbers = 24
	all, m := g.whole, len(g.numbers)
	if len(factors) > 0 {
		all = nil
		if size := int64(combinations(g.levels, factors)) * int64(m*m); m <= fewNumbers && size <= 1<<13 {
			all = g.kept.get(hashOf(factors, 0), func() *spreads {
				if g.room.Add(-size) < 0 {
					return nil
				}
				return g.spreadsOf(s, factors, g.numbers)
			})
		}
	}
	if all == nil {
		all = g.spreadsOf(s, factors, numbers)
		for i := range numbers {
			numbers[i] = i
		}
		return all
	}
	for i, column := range numbers {
		numbers[i] = g.place[column]
	}
	return all
}

// divide sets the factors and numbers of the scratch to those of a set.
func (g *gaussian) divide(s *scratch, set []int) {
	s.factors, s.numbers = s.factors[:0], s.numbers[:0]
	for _, column := range set {
		if g.levels[column] > 0 {
			s.factors = append(s.factors, column)
		} else {
			s.numbers = append(s.numbers, column)
		}
	}
}

// term returns the log evidence of a set's numbers, given its levels.
func (g *gaussian) term(s *scratch, set []int) float64 {
	if g.divide(s, set); len(s.numbers) == 0 {
		return 0
	}
	all, l := g.spreadsFor(s, s.factors, s.numbers), len(s.numbers)
	sum, square := all.constants[l], sized(&s.square, l*l+l)
	for _, group := range all.groups {
		sum += all.power(group, l) * logDet(group.r, s.numbers, square)
	}
	return sum
}

// logDet is that of a few rows and columns of R, by LDLᵀ: at these sizes vectors would not pay.
// R is at least T, so the pivots are positive.
func logDet(r linalg.Matrix, places []int, room []float64) (log float64) {
	l, product := len(places), 1.0
	scaled := room[l*l:] // the present row of L·D
	for i, place := range places {
		from, row := r.Row(place), room[i*l:][:i+1]
		pivot := from[place]
		for j := range i {
			x, earlier := from[places[j]], room[j*l:][:j+1]
			for k, factor := range earlier[:j] {
				x -= factor * scaled[k]
			}
			scaled[j], row[j] = x, x*earlier[j]
			pivot -= x * row[j]
		}
		if row[i], product = 1/pivot, product*pivot; product > 1e200 {
			log, product = log+math.Log(product), 1
		}
	}
	return log + math.Log(product)
}

// A Regression is the posterior mean of a column's line and noise, on standardised columns.
type Regression struct {
	// Cell is the combination of the parents' levels, with the last running fastest.
	Cell      int       `json:"cell"`
	Rows      int64     `json:"rows"`
	Intercept float64   `json:"intercept"`
	Slopes    []float64 `json:"slopes,omitempty"`
	Variance  float64   `json:"variance"`
}

// Regressions returns one for each combination of the parents' levels that has rows, in order.
func (t *Table) Regressions(child int, parents []int) (regressions []Regression) {
	g, s := t.numbers, new(scratch)
	g.divide(s, append(slices.Clone(parents), child))
	k := len(s.numbers) - 1
	for _, group := range g.spreadsFor(s, s.factors, s.numbers).groups {
		swept, mean := group.r.Square(s.numbers), index.Pick(group.mean, s.numbers)
		swept.Sweep(0, k, 0)
		slopes := swept.Row(k)[:k]
		regressions = append(regressions, Regression{g.cell(s.factors, group.first), group.rows,
			mean[k] - simd.Dot(slopes, mean), slopes, swept.At(k, k) / float64(group.rows+priorDF+int64(k)-1)})
	}
	slices.SortFunc(regressions, func(a, b Regression) int { return a.Cell - b.Cell })
	return regressions
}
