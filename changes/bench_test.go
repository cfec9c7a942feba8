package changes

import (
	"math/rand/v2"
	"testing"
)

func BenchmarkFit(b *testing.B) {
	level := 0.0
	for name, values := range map[string][]float64{
		"short":  generate(200, 1, func(r *rand.Rand, _ int) float64 { return r.NormFloat64() }),
		"faults": generate(200, 1, func(r *rand.Rand, _ int) float64 { return float64(int(2 * r.ExpFloat64())) }),
		"steady": generate(100_000, 1, func(r *rand.Rand, _ int) float64 { return r.NormFloat64() }),
		"counts": generate(100_000, 1, func(r *rand.Rand, _ int) float64 { return float64(int(5 * r.ExpFloat64())) }),
		"steps": generate(100_000, 1, func(r *rand.Rand, i int) float64 {
			if i%200 == 0 {
				level = 2 * r.NormFloat64()
			}
			return level + r.NormFloat64()
		}),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := (Search{}).FitValues(b.Context(), values); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
