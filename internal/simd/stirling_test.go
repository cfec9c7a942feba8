package simd

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestStirlingIsLogGamma(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		a, x, logs, got := normals(rng, 203), make([]float64, 203), make([]float64, 203), make([]float64, 203)
		for i := range x {
			x[i] = 8 * math.Pow(1.1, float64(i))
			logs[i] = math.Log(x[i])
		}
		k.addStirling(got, a, x, logs, -2)
		for i, v := range x {
			if want, _ := math.Lgamma(v); math.Abs((a[i]-got[i])/2-want) > 3e-10+1e-15*want {
				t.Fatalf("ln Γ(%v) = %v, want %v", v, (a[i]-got[i])/2, want)
			}
		}
	})
}
