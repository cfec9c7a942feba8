package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestProductsOfEveryEdge(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for rows := range 14 {
			for columns := range 70 {
				depth := rng.IntN(12)
				a, b, got := Strided{normals(rng, 14*14), 14, 1}, normals(rng, 12*71), normals(rng, 15*73)
				if columns%3 == 0 {
					a.Down, a.Across = 1, 14
				}
				want := slices.Clone(got)
				for i := range rows {
					for j := range columns {
						for l := range depth {
							want[1+73*i+j] -= 0.7 * a.Data[i*a.Down+l*a.Across] * b[71*l+j]
						}
					}
				}
				if k.addProduct(got[1:], 73, a, b, 71, rows, columns, depth, -0.7); !slices.EqualFunc(got, want, near) {
					t.Fatalf("%d by %d by %d is wrong", rows, columns, depth)
				}
				k.eliminate(got[1:1+columns], b, a.Data, 71, 3, depth, 0.4)
				if portable.eliminate(want[1:1+columns], b, a.Data, 71, 3, depth, 0.4); !slices.EqualFunc(got, want, near) {
					t.Fatalf("eliminating %d rows of %d is wrong", depth, columns)
				}
			}
		}
	})
}

func TestSquaresAndSines(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		a, x, got := normals(rng, 1003), normals(rng, 1003), make([]float64, 1003)
		k.addSquares(got, a, x, 0.3, 2, 5)
		for i, v := range x {
			if want := a[i] + min(4*(v-0.3)*(v-0.3), 5); !near(got[i], want) {
				t.Fatalf("the square of %v is %v, want %v", v, got[i], want)
			}
			x[i] = v * math.Pow10(i%12-3)
		}
		k.sinPi(got, x)
		for i, v := range x {
			if want := math.Sin(math.Pi * math.Remainder(v, 2)); math.Abs(got[i]-want) > 1e-15 {
				t.Fatalf("sin π·%v = %v, want %v", v, got[i], want)
			}
		}
		if k.sinPi(got[:2], []float64{1e300, math.Inf(-1)}); got[0] != 0 || got[1] != 0 {
			t.Errorf("far out, the sines are %v", got[:2])
		}
	})
}
