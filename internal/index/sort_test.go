package index

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortIsAStableSort(t *testing.T) {
	r, s := rand.New(rand.NewPCG(1, 2)), new(Sorter)
	for name, draw := range map[string]func() float64{
		"normal":     r.NormFloat64,
		"ties":       func() float64 { return math.Round(r.NormFloat64()) }, // with both zeros
		"every size": func() float64 { return math.Ldexp(r.NormFloat64(), r.IntN(2200)-1100) },
		"close":      func() float64 { return 1e9 + 1e-6*r.Float64() },
		"ends": func() float64 {
			return math.Copysign([]float64{0, 5e-324, 1e-310, math.MaxFloat64, math.Inf(1)}[r.IntN(5)], r.NormFloat64())
		},
	} {
		for _, n := range []int{0, 1, 25, 20_000} {
			values := make([]float64, n)
			for i := range values {
				values[i] = draw()
			}
			want := UpTo[int](n)
			slices.SortStableFunc(want, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
			if !slices.EqualFunc(s.Sort(values), want, func(e Entry, at int) bool { return e.From == at && e.Value() == values[at] }) {
				t.Errorf("%s: %d values are out of order", name, n)
			}
		}
	}
}

func TestNaNsDoNotDisorderTheNumbers(t *testing.T) {
	values := slices.Repeat([]float64{2, math.NaN(), -1, math.Copysign(math.NaN(), -1), 0}, 20)
	new(Sorter).SortValues(values)
	if numbers := slices.DeleteFunc(values, math.IsNaN); len(numbers) != 60 || !slices.IsSorted(numbers) {
		t.Error(numbers)
	}
}
