package bulk

import (
	"slices"
	"testing"
)

func TestBuffersAreZeroAndApart(t *testing.T) {
	var slab Slab[float64]
	var buffers [][]float64
	for i, n := range []int{0, 5, 300_000, 300_001, 0, 1, 77, 5_000_000, 100_000, 3} {
		buffer := slab.Make(n)
		if len(buffer) != n || cap(buffer) != n || slices.ContainsFunc(buffer, func(v float64) bool { return v != 0 }) {
			t.Fatalf("buffer %d is not %d zeros", i, n)
		}
		for j := range buffer {
			buffer[j] = float64(i)
		}
		buffers = append(buffers, buffer)
	}
	for i, buffer := range buffers {
		if slices.ContainsFunc(buffer, func(v float64) bool { return v != float64(i) }) {
			t.Errorf("buffer %d was overwritten", i)
		}
	}
}
