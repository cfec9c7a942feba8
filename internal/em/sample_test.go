package em

import (
	"math"
	"slices"
	"testing"
)

func TestSampleGivesEveryPositionTheSameChance(t *testing.T) {
	const n, size, draws = 9, 4, 20_000
	var counts [n]float64
	for seed := range uint64(draws) {
		picked := Sample(n, size, seed)
		if !slices.IsSorted(picked) || len(slices.Compact(picked)) != size {
			t.Fatalf("the sample is %v", picked)
		}
		for _, i := range picked {
			counts[i]++
		}
	}
	for i, count := range counts {
		if math.Abs(count/draws-1.0*size/n) > 0.015 {
			t.Errorf("position %d is in %v of the samples", i, count/draws)
		}
	}
	if all := Sample(3, 5, 1); !slices.Equal(all, []int32{0, 1, 2}) {
		t.Errorf("5 of 3 are %v", all)
	}
}
