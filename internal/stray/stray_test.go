package stray

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func TestFindsOnlyRareValuesBeyondAWideGap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	rating := func() float64 { return float64(1 + random.IntN(5)) }
	for name, c := range map[string]struct {
		draw  func() float64
		added []float64
		want  int
	}{
		"normal":         {random.NormFloat64, []float64{15, math.NaN()}, 0},
		"skewed":         {func() float64 { return math.Exp(random.NormFloat64()) }, nil, 0},
		"slips":          {random.NormFloat64, []float64{1e3, 1e9, -500}, 3},
		"a code":         {rating, slices.Repeat([]float64{99}, 40), 40},
		"a common value": {rating, slices.Repeat([]float64{99}, 100), 0},
		"a rare event":   {func() float64 { return 0 }, []float64{1, 1}, 0},
		"nothing":        {math.NaN, nil, 0},
	} {
		cells := slices.Clone(c.added)
		for range 1000 {
			cells = append(cells, c.draw())
		}
		for _, size := range []int{7, 2000} {
			var ends Ends
			for chunk := range slices.Chunk(cells, size) {
				ends.Add(chunk)
			}
			if _, _, got := ends.Bulk(math.MaxInt); got != c.want {
				t.Errorf("%s: %d strays, want %d", name, got, c.want)
			}
			slices.Reverse(cells)
		}
	}
}

func TestOnlyCodesAndValuesBeyondAGulfAreErrors(t *testing.T) {
	var ends Ends
	for i := range 500 {
		ends.Add([]float64{float64(i) / 1000})
	}
	ends.Add([]float64{-9, -9, -99.9, 40, 99, 909, 1e7})
	errors, doubtful := ends.sorted()
	if !reflect.DeepEqual(errors, map[float64]int{-99.9: 1, 99: 1, 1e7: 1, -9: 2}) || !reflect.DeepEqual(doubtful, map[float64]int{40: 1, 909: 1}) {
		t.Error(errors, doubtful)
	}
}
