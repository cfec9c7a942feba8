// Package score gives the log evidence of a column given its parents: from
// Dirichlet priors for levels, and for numbers from the normal-Wishart prior of
// BGe within each combination of the parents that have levels.
//
// Either way it is a term for the family less a term for the parents alone, so
// terms are what is computed and kept.
package score

import (
	"math"
	"slices"
	"sync"

	"github.com/occam/occam/graph/internal/dag"
	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// Limits on a family, which keep its table of probabilities or of regressions in memory.
const (
	// MaxCells bounds the product of the levels of a column and of two or more parents.
	MaxCells = 1 << 20
	// MaxGroups bounds the combinations of levels among the parents of a column of numbers.
	MaxGroups = 5000
)

// Rows are the data to score. A slice of columns has nil for those of the other kind.
type Rows struct {
	// Levels has the number of levels of each column, or 0 for numbers.
	Levels []int
	Codes  [][]uint16
	// Weights say how often each row occurs.
	Weights []int64
	// Values are standardised. If there are any, every weight is 1.
	Values [][]float64
}

// Distinct returns each combination of levels once, with its total weight, and without any numbers.
func (r Rows) Distinct() Rows {
	factors, _ := columnsOf(r.Levels)
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.grouping.set(coded{r.Levels, r.Codes, len(r.Weights)}, factors)
	distinct := Rows{Levels: r.Levels, Codes: make([][]uint16, len(r.Levels))}
	s.grouping.total(&distinct.Weights, r.Weights)
	for _, column := range factors {
		codes, all := make([]uint16, len(s.grouping.first)), r.Codes[column]
		for i, row := range s.grouping.first {
			codes[i] = all[row]
		}
		distinct.Codes[column] = codes
	}
	return distinct
}

// A Table scores families of columns. Many goroutines may use it.
type Table struct {
	levels   []int
	jeffreys bool
	counts   *counter
	numbers  *gaussian
	// terms are shared with the tables within this one, whose columns keep their keys.
	terms *cache[term]
	keys  []uint64
	// mostOccupied bounds the combinations of a family's parents that have any rows.
	mostOccupied int
	// discounts are nil unless the table is robust.
	discounts []float64
}

// A term is the part of the evidence that one set of columns gives.
type term struct {
	log      float64
	occupied int // cells of levels
}

// New scores rows by BDeu with a sample size of 1, or else by Dirichlet(½).
func New(rows Rows, jeffreys bool) *Table {
	all := coded{rows.Levels, rows.Codes, len(rows.Weights)}
	t := &Table{levels: rows.Levels, jeffreys: jeffreys, counts: newCounter(rows), numbers: newGaussian(all, rows.Values)}
	t.terms, t.keys = new(cache[term]), make([]uint64, len(t.levels))
	for column := range t.keys {
		t.keys[column] = hashOf([]int{column}, 0)
	}
	t.mostOccupied = int(min(max(t.counts.total/2, 16), math.MaxInt32))
	return t
}

// AllowThin lifts the rule that the parents of levels must leave two rows, on
// average, to each combination that occurs. Without the rule, parents that give
// every row a cell of its own predict each level with probability 1/r, and so
// beat the empty set for any column that is nearly uniform.
func (t *Table) AllowThin() { t.mostOccupied = math.MaxInt }

// OfCorrelations scores so many rows of numbers from their correlations, which it overwrites.
func OfCorrelations(correlations linalg.Matrix, rows int64) *Table {
	simd.Scale(correlations.Data, correlations.Data, float64(rows-1))
	whole := &spreads{groups: []spread{newSpread(rows, make([]float64, correlations.Rows), correlations)}}
	t := &Table{levels: make([]int, correlations.Rows)}
	t.numbers = newGaussian(coded{levels: t.levels}, nil)
	t.numbers.whole = whole.withConstants()
	return t
}

// Columns returns the number of columns.
func (t *Table) Columns() int { return len(t.levels) }

// Within returns the table of some columns, which must be in order. Fewer
// columns have fewer distinct rows, so it is much quicker.
func (t *Table) Within(columns []int) *Table {
	within := &Table{levels: index.Pick(t.levels, columns), jeffreys: t.jeffreys, mostOccupied: t.mostOccupied,
		terms: t.terms, keys: index.Pick(t.keys, columns), discounts: index.Pick(t.discounts, columns), numbers: t.numbers.within(columns)}
	if t.counts != nil {
		within.counts = newCounter(Rows{Levels: within.levels, Codes: index.Pick(t.counts.codes, columns), Weights: t.counts.weights})
	}
	return within
}

// MayJoin reports whether the kinds of two columns allow an arrow: levels cannot depend on numbers.
func (t *Table) MayJoin(from, to int) bool { return t.levels[from] > 0 || t.levels[to] == 0 }

// Fits reports whether a family is within the limits.
func (t *Table) Fits(child int, parents []int) bool {
	return Fits(t.levels[child], len(parents), combinations(t.levels, parents))
}

// Fits reports whether a child of so many levels may have parents with so many combinations of theirs.
func Fits(levels, parents int, combinations float64) bool {
	if levels == 0 {
		return combinations <= MaxGroups
	}
	return parents <= 1 || combinations*float64(levels) <= MaxCells
}

func combinations(levels, columns []int) float64 {
	product := 1.0
	for _, column := range columns {
		product *= float64(max(levels[column], 1))
	}
	return product
}

// Family returns the log evidence of a column given its parents, which must be
// in order. It is −Inf if they cannot be its parents.
func (t *Table) Family(child int, parents []int) float64 {
	if !t.Fits(child, parents) || slices.ContainsFunc(parents, func(parent int) bool { return !t.MayJoin(parent, child) }) {
		return math.Inf(-1)
	}
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.family = dag.Toggle(s.family[:0], parents, child)
	if t.levels[child] == 0 {
		return t.term(s, s.family, 0).log - t.term(s, parents, 0).log - t.discount(s, child, parents)
	}
	ofCell, ofParents := Prior(t.jeffreys, t.levels[child], combinations(t.levels, parents))
	alone := t.term(s, parents, ofParents)
	if alone.occupied > t.mostOccupied {
		return math.Inf(-1)
	}
	return t.term(s, s.family, ofCell).log - alone.log
}

// Prior returns the Dirichlet prior's count for each cell of a family, and for each combination of the parents.
func Prior(jeffreys bool, levels int, combinations float64) (ofCell, ofParents float64) {
	if jeffreys {
		return 0.5, float64(levels) / 2
	}
	return 1 / (combinations * float64(levels)), 1 / combinations
}

// term is that of levels under a prior count, or that of numbers if the count is 0.
func (t *Table) term(s *scratch, set []int, prior float64) term {
	if t.counts == nil { // a small determinant is as quick as a cache
		return term{log: t.numbers.term(s, set)}
	}
	return t.terms.get(t.key(set, prior), func() term {
		if prior == 0 {
			return term{log: t.numbers.term(s, set)}
		}
		t.counts.tally(s, set)
		return term{s.tally.logRising(prior), s.tally.occupied()}
	})
}

func (t *Table) key(set []int, prior float64) uint64 {
	key := hashOf([]int{0}, math.Float64bits(prior))
	for _, column := range set {
		key += t.keys[column]
	}
	return key
}

// scratch is the working memory of one goroutine.
type scratch struct {
	family, factors, numbers []int
	tally                    tally
	grouping                 grouping
	cells                    []int64
	totals                   []int64
	bitsets                  []uint64
	square, gathered         []float64
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// sized returns n elements, in the memory of buffer if that is enough, and as they happen to be.
func sized[T any](buffer *[]T, n int) []T {
	*buffer = bulk.Resized(*buffer, n)
	return *buffer
}

func hashOf(set []int, seed uint64) uint64 {
	for _, column := range set {
		seed = (seed ^ seed>>29 + uint64(column) + 1) * 0xbf58476d1ce4e5b9
		seed = (seed ^ seed>>32) * 0x94d049bb133111eb
	}
	return seed
}

// A cache keeps values that depend on their keys alone, so it does not matter
// which goroutine comes first, or what is forgotten.
type cache[T any] struct {
	shards [16]struct {
		sync.Mutex
		values map[uint64]T
	}
}

func (c *cache[T]) get(key uint64, compute func() T) T {
	const mostInShard = 1 << 18
	shard := &c.shards[key>>60]
	shard.Lock()
	value, known := shard.values[key]
	shard.Unlock()
	if known {
		return value
	}
	value = compute()
	shard.Lock()
	defer shard.Unlock()
	if shard.values == nil || len(shard.values) >= mostInShard {
		shard.values = map[uint64]T{}
	}
	shard.values[key] = value
	return value
}
