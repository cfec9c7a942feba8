package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestBitsetKernelsCountBitByBit(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for blocks := range 12 {
			var a, b, both, shifts []uint64
			var want uint64
			for range blocks {
				shift := rng.Uint64N(40)
				shifts = append(shifts, shift)
				for range BlockWords {
					x, y := rng.Uint64()|rng.Uint64(), rng.Uint64()|rng.Uint64()
					a, b, both = append(a, x), append(b, y), append(both, x&y)
					for bit := range 64 {
						want += (x & y >> bit & 1) << shift
					}
				}
			}
			dst := make([]uint64, len(a))
			if counted, kept := k.countBoth(a, b, shifts), k.intersect(dst, a, b, shifts); counted != want || kept != want || !slices.Equal(dst, both) {
				t.Fatalf("%d blocks weigh %d and %d, want %d", blocks, counted, kept, want)
			}
		}
	})
}
