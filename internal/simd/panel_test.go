package simd

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestPanelKernelsMatchTheirFormulas(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		var p, scratch Panel
		for _, d := range []int{1, 2, 3, 6, 7, 10, 13, 30, 5} {
			for _, n := range []int{256, 0, 1, 31, 33, 100} {
				p.Resize(d, n)
				for j := range d {
					copy(p.Column(j), normals(rng, n))
				}
				for _, size := range []int{d, d * d} {
					at := func(i, j int) (index int, held bool) {
						if size == d {
							return i, i == j
						}
						return i*d + j, j <= i
					}
					root, origin, weights := make([]float64, size), normals(rng, d), normals(rng, n)
					for cell := range d * d {
						if index, held := at(cell/d, cell%d); held {
							root[index] = rng.NormFloat64()
						}
					}
					distances, sums, squares := make([]float64, p.Span()), make([]float64, d), make([]float64, size)
					k.squaredDistances(&p, distances, root, origin)
					k.addMoments(&p, sums, squares, weights, origin, &scratch)
					for row, w := range weights {
						for i := range d {
							term, deviation := -origin[i], p.Column(i)[row]-origin[i]
							for j := range d {
								if index, held := at(i, j); held {
									term += root[index] * p.Column(j)[row]
									squares[index] -= w * deviation * (p.Column(j)[row] - origin[j])
								}
							}
							distances[row], sums[i] = distances[row]-term*term, sums[i]-w*deviation
						}
					}
					for _, errors := range [][]float64{distances[:n], sums, squares} {
						if worst := portable.dot(errors, errors); !(math.Sqrt(worst) < 1e-10) {
							t.Fatalf("%d rows of %d columns, root of %d: errors %v", n, d, size, errors)
						}
					}
				}
			}
		}
	})
}

func BenchmarkPanel(b *testing.B) {
	const d, n = 10, 256
	rng := rand.New(rand.NewPCG(1, 2))
	var p, scratch Panel
	p.Resize(d, n)
	square, vector, sums, rows := normals(rng, d*d), normals(rng, d), make([]float64, d), normals(rng, n)
	b.Run("distances", func(b *testing.B) {
		for b.Loop() {
			p.SquaredDistances(rows, square, vector)
		}
	})
	b.Run("moments", func(b *testing.B) {
		for b.Loop() {
			p.AddMoments(sums, square, rows, vector, &scratch)
		}
	})
}
