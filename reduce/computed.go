package reduce

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// computedColumns names the columns that are exact linear functions of the rest, such
// as a total or a copy in other units. Factors would collapse onto them, to gain a
// likelihood without bound. It names none if so few columns would remain that factors
// can fit the whole table exactly. The complete rows decide, if they are enough.
func (p *problem) computedColumns(complete *pattern) (names []string) {
	const spareRows = 10
	d, rows := int64(len(p.names)), complete.Rows
	if p.Model != Factor || complete.Missing != nil || rows < spareRows || rows < p.rows && rows < 2*d+3*spareRows {
		return nil
	}
	s := p.scatterOf(complete)
	weights := mapped(s.diagonal, func(v float64) float64 { return inverseRoot(cmp.Or(v, 1)) })
	// Of columns that could equally go, those last by name do, so that their order does not matter.
	order := index.UpTo[int](len(p.names))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(p.names[b], p.names[a]) })
	find := s.copies
	if rows >= d+spareRows && s.dense.Rows > 0 {
		find = s.combinations
	}
	found := find(weights, order)
	if len(p.names)-len(found) <= p.mostDimensions() {
		return nil
	}
	for _, j := range slices.Sorted(slices.Values(found)) {
		names = append(names, p.names[j])
	}
	return names
}

// combinations returns a column for each linear relation: the one that weighs most in it,
// as a total does beside its parts, or else the first in order. It overwrites the scatter.
func (s *scatter) combinations(weights []float64, order []int) (found []int) {
	d := len(weights)
	scaleBothSides(s.dense, weights)
	for j := range d {
		s.dense.Row(j)[j] = 1 // also of a column that varies only in incomplete rows
	}
	aliased, relations := s.dense.Sweep(0, d, linalg.Aliased), linalg.New(0, d)
	for _, j := range aliased {
		relation := s.dense.Row(j) // its regression on the columns that were swept
		for _, other := range aliased {
			relation[other] = 0
		}
		relation[j] = -1
		relations.Extend(relation)
	}
	for range relations.Rows {
		shares := (&scatter{root: relations}).withDiagonal(d).diagonal
		most := simd.Max(shares)
		j := order[slices.IndexFunc(order, func(j int) bool { return shares[j] >= (1-1e-4)*most })]
		found = append(found, j)
		// Keep the relations that do not involve it.
		column, along := make([]float64, relations.Rows), make([]float64, d)
		for i := range column {
			column[i] = relations.At(i, j) / math.Sqrt(shares[j])
		}
		relations.AddRows(along, column)
		for i, v := range column {
			simd.AddScaled(relations.Row(i), relations.Row(i), along, -v)
		}
	}
	return found
}

// copies returns the columns whose correlation with a later one in order is ±1.
// Those have the same correlations with any mixtures of the columns, but for their sign.
func (s *scatter) copies(weights []float64, order []int) (found []int) {
	const probes, tolerance = 4, 1e-7
	images := s.times(arbitrary(probes, len(weights), 0), weights).Transposed()
	fixSigns(images)
	reach, key := tolerance*simd.Max(images.Data), func(place int) float64 { return images.At(order[place], 0) }
	alike := func(a, b int) bool {
		return slices.EqualFunc(images.Row(order[a]), images.Row(order[b]), func(x, y float64) bool { return math.Abs(x-y) <= reach })
	}
	places, gone := index.UpTo[int](len(order)), make([]bool, len(order))
	slices.SortFunc(places, func(a, b int) int { return cmp.Compare(key(a), key(b)) })
	for i, a := range places {
		for _, b := range places[i+1:] {
			if gone[a] || key(b)-key(a) > reach {
				break
			} else if !gone[b] && alike(a, b) {
				gone[min(a, b)], found = true, append(found, order[min(a, b)])
			}
		}
	}
	return found
}
