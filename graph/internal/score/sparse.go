package score

import "math"

// BGe's prior expects a thirtieth of the variance that standardised columns have, and counts as several rows.
// So it rewards any parents that fit closely, and among many columns of few rows some always do.

// Sparse returns the table to search if it has numbers alone and no more rows than columns, and otherwise nil.
// In it a family of k parents scores −(n − 1)/2·ln(1 − R²) + k·ln(odds·T/√2n): the likelihood of the
// rows themselves, and for each arrow its prior odds and about the Occam factor that BGe gives a first one.
func (t *Table) Sparse(odds float64) *Table {
	if t.counts != nil || t.numbers.whole.groups[0].rows > int64(t.Columns()) {
		return nil
	}
	whole := &spreads{groups: t.numbers.whole.groups, sparse: true}
	ofArrow := math.Log(odds * priorScatter / math.Sqrt(2*float64(whole.groups[0].rows)))
	for l := range t.Columns() + 1 {
		whole.constants = append(whole.constants, ofArrow*float64(l*(l-1)/2))
	}
	sparse := &Table{levels: t.levels, numbers: newGaussian(t.numbers.coded, nil)}
	sparse.numbers.whole = whole
	return sparse
}
