package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestOrthogonalKernelsMatchTheirTwins(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for n := range 80 {
			a, b, v, w, u := normals(rng, n+9), normals(rng, n+9), normals(rng, n), normals(rng, n), normals(rng, n)
			run := func(k *kernels) []float64 {
				a, b := slices.Clone(a), slices.Clone(b)
				k.rotate(a[:n], b[:n], 0.6, -0.8)
				sum := k.reflectRow(a[:n], v, w, u, b[:n], 0.3, -1.1, 0.7)
				return append(append(a, b...), sum)
			}
			if got, want := run(k), run(&portable); !slices.EqualFunc(got, want, near) {
				t.Fatalf("of %d: got %v, want %v", n, got, want)
			}
		}
	})
}
