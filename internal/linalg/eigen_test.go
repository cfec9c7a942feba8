package linalg

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// scatterOfRank returns XXᵀ for n rows of so many normal numbers.
func scatterOfRank(rng *rand.Rand, n, rank int) Matrix {
	x := New(n, rank)
	for i := range x.Data {
		x.Data[i] = rng.NormFloat64()
	}
	return x.Gram()
}

func TestEigenvectorsAreOrthonormalAndValuesAreGonums(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{1, 2, 3, 8, 21, 70} {
		filled := func(at func(i, j int) float64) Matrix {
			m := New(n, n)
			for i := range m.Data {
				m.Data[i] = at(max(i/n, i%n), min(i/n, i%n))
			}
			return m
		}
		full := scatterOfRank(rng, n, 2*n)
		for name, m := range map[string]Matrix{
			"full": full, "singular": scatterOfRank(rng, n, 2), "zero": New(n, n),
			"ones":       filled(func(_, _ int) float64 { return 1 }),
			"tied":       filled(func(i, j int) float64 { return 0.5 + float64(1-min(1, i-j)) }),
			"indefinite": filled(func(i, j int) float64 { return float64((i - j) % 2) }),
			"huge":       filled(func(i, j int) float64 { return 1e100 * full.At(i, j) }),
			"tiny":       filled(func(i, j int) float64 { return 1e-100 * full.At(i, j) }),
		} {
			var oracle mat.EigenSym
			oracle.Factorize(mat.NewSymDense(n, m.Data), false)
			want := oracle.Values(nil)
			slices.Reverse(want)
			tolerance := 1e-13 * max(want[0], -want[n-1])
			e := NewEigen(m.Clone())
			values, vectors := e.Leading(n)
			if _, few := e.Leading(n / 2); !slices.Equal(values, e.Values()) || !slices.Equal(few.Data, vectors.Data[:n/2*n]) {
				t.Errorf("%s %d: the results depend on how many vectors are asked for", name, n)
			}
			images, inner := vectors.Times(m), vectors.Gram()
			for i, value := range values {
				inner.Row(i)[i]--
				for j := range n {
					if !(math.Abs(value-want[i]) <= tolerance && math.Abs(images.At(i, j)-value*vectors.At(i, j)) <= tolerance && math.Abs(inner.At(i, j)) < 1e-13) {
						t.Fatalf("%s %d: pair %d is wrong: value %v, want %v", name, n, i, value, want[i])
					}
				}
			}
		}
	}
}

func TestGradedMatrixKeepsItsSmallEigenvalues(t *testing.T) {
	const n = 6
	m := scatterOfRank(rand.New(rand.NewPCG(3, 4)), n, 20)
	want := math.Log(mat.Det(mat.NewDense(n, n, m.Data))) + 6*n*(n-1)*math.Ln10
	for i := range m.Data {
		m.Data[i] *= math.Pow(1e6, float64(i/n+i%n))
	}
	var got float64
	for _, value := range NewEigen(m).Values() {
		got += math.Log(value)
	}
	if !(math.Abs(got-want) < 1e-10) {
		t.Errorf("the log determinant is %v, want %v", got, want)
	}
}

func BenchmarkEigen(b *testing.B) {
	for _, n := range []int{20, 200, 1000} {
		m := scatterOfRank(rand.New(rand.NewPCG(1, 2)), n, 2*n)
		for _, k := range []int{0, 10, n} {
			b.Run(fmt.Sprintf("%d vectors of %d", k, n), func(b *testing.B) {
				for b.Loop() {
					NewEigen(m.Clone()).Leading(k)
				}
			})
		}
	}
}
