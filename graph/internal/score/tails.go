package score

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// Each combination of levels gives a number its own noise. With an excess kurtosis κ, the log
// likelihood ratio for unequal noise is 1 + κ/2 times what normal errors would give (Box 1953),
// so unrelated levels seem to be parents. A robust table scales that part of the evidence back.

// Robust returns the table to search, and the columns whose tails it allows for.
func (t *Table) Robust() (robust *Table, heavy []int) {
	g := t.numbers
	if t.counts == nil || len(g.numbers) == 0 {
		return t, nil
	}
	robust = new(*t)
	robust.discounts = make([]float64, len(t.levels))
	all, errors := g.whole.groups[0], make([]float64, g.rows)
	factor, ok := all.r.Cholesky()
	for i, column := range g.numbers {
		kurtosis := excessKurtosis(g.values[column], errors)
		if weights := make([]float64, len(g.numbers)); ok { // other numbers may hide the tails of its errors
			weights[i] = 1
			factor.Solve(weights)
			clear(errors)
			for j, other := range g.numbers {
				simd.AddScaled(errors, errors, g.values[other], weights[j])
			}
			kurtosis = max(kurtosis, excessKurtosis(errors, errors))
		}
		if kurtosis > max(1, 3*math.Sqrt(24/float64(g.rows))) { // beyond chance
			robust.discounts[column], heavy = kurtosis/(2+kurtosis), append(heavy, column)
		}
	}
	if heavy == nil {
		return t, nil
	}
	return robust, heavy
}

// excessKurtosis takes centred values.
func excessKurtosis(x, squares []float64) float64 {
	simd.Mul(squares, x, x)
	sum := simd.Sum(squares)
	return float64(len(x))*simd.Dot(squares, squares)/(sum*sum) - 3
}

// discount returns what a robust table takes off the evidence of a number's family, which is in the scratch.
func (t *Table) discount(s *scratch, child int, parents []int) float64 {
	if t.discounts == nil || t.discounts[child] == 0 || !slices.ContainsFunc(parents, func(parent int) bool { return t.levels[parent] > 0 }) {
		return 0
	}
	return t.discounts[child] * (t.unevenness(s, s.family) - t.unevenness(s, parents))
}

// unevenness is the log likelihood that a set's numbers gain if each group has its own covariance.
func (t *Table) unevenness(s *scratch, set []int) float64 {
	return t.terms.get(t.key(set, -1), func() (u term) {
		if t.numbers.divide(s, set); len(s.numbers) == 0 {
			return u
		}
		all, l := t.numbers.spreadsFor(s, s.factors, s.numbers), len(s.numbers)
		square := sized(&s.square, l*l+l)
		for _, group := range all.groups {
			u.log += group.fit(l, logDet(group.r, s.numbers, square))
		}
		pooled := all.pooled()
		u.log -= pooled.fit(l, logDet(pooled.r, s.numbers, square))
		return u
	}).log
}

// fit is the log likelihood of l columns at their own covariance, without its constant.
func (s spread) fit(l int, logDet float64) float64 {
	n := float64(s.rows)
	return -n / 2 * (logDet - float64(l)*math.Log(n))
}

// pooled adds up the groups' scatters about their own means.
func (s *spreads) pooled() spread {
	sum := spread{r: linalg.New(s.groups[0].r.Rows, s.groups[0].r.Rows)}
	for _, group := range s.groups {
		sum.rows += group.rows
		simd.Add(sum.r.Data, sum.r.Data, group.r.Data)
	}
	return sum
}
