package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomOctets(rng *rand.Rand, n int) []Octet {
	cells := Octets(n)
	for i := range cells {
		cells[i] = Octet(normals(rng, 8))
	}
	return cells
}

func nearOctets(a, b Octet) bool {
	return slices.EqualFunc(a[:], b[:], func(x, y float64) bool { return math.Abs(x-y) <= 1e-11*(1+math.Abs(y)) })
}

func TestLockstepKernelsMatchTheirTwins(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for n := 1; n < 20; n++ {
			got, gain, z := randomOctets(rng, n*(n+1)/2+n+3), randomOctets(rng, n+1), normals(rng, n)
			want := slices.Clone(got)
			k.downdate(got[:n+1], got[n+2:], gain, z, &gain[n])
			portable.downdate(want[:n+1], want[n+2:], gain, z, &gain[n])
			var p Program
			for range n {
				p.MulAdd(rng.IntN(n), rng.IntN(n), n+1, rng.IntN(n))
			}
			k.runSteps(got, p.steps)
			portable.runSteps(want, p.steps)
			if !slices.EqualFunc(got, want, nearOctets) {
				t.Fatalf("%d rows: got %v, want %v", n, got, want)
			}
		}
	})
}
