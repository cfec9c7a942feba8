package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestDowndateMatchesItsTwin(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for rows := 1; rows < 40; rows++ {
			width := Padded(rows)
			got, gain, z := normals(rng, (rows+1)*width+8), normals(rng, width), normals(rng, rows)
			want := slices.Clone(got)
			k.downdate(got[:width], got[width:], gain, z, 0.3)
			portable.downdate(want[:width], want[width:], gain, z, 0.3)
			if !slices.EqualFunc(got, want, near) {
				t.Fatalf("%d rows: got %v, want %v", rows, got, want)
			}
		}
	})
}
