package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func forEachImplementation(t *testing.T, test func(t *testing.T, k *kernels, rng *rand.Rand)) {
	for _, k := range available() {
		t.Run(k.name, func(t *testing.T) { test(t, &k, rand.New(rand.NewPCG(1, 2))) })
	}
}

func normals(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	return x
}

func near(a, b float64) bool { return a == b || math.Abs(a-b) <= 1e-13*(1+math.Abs(b)) }

func TestVectorKernelsMatchTheirTwins(t *testing.T) {
	operations := map[string]func(k *kernels, dst, a, b, c []float64){
		"mul":       func(k *kernels, dst, a, b, _ []float64) { k.mul(dst, a, b) },
		"div":       func(k *kernels, dst, a, b, _ []float64) { k.div(dst, a, b) },
		"larger":    func(k *kernels, dst, a, b, _ []float64) { k.larger(dst, a, b) },
		"mulAdd":    func(k *kernels, dst, a, b, c []float64) { k.mulAdd(dst, a, b, c) },
		"mulSub":    func(k *kernels, dst, a, b, c []float64) { k.mulSub(dst, a, b, c) },
		"addScaled": func(k *kernels, dst, _, b, _ []float64) { k.addScaled(dst, dst, b, -0.3) },
		"affine":    func(k *kernels, dst, a, _, _ []float64) { k.affine(dst, a, 0.7, 3, -2) },
		"exp":       func(k *kernels, dst, a, _, _ []float64) { k.exp(dst, a) },
		"sqrt":      func(k *kernels, dst, a, _, _ []float64) { k.mul(dst, a, a); k.sqrt(dst, dst) },
		"log":       func(k *kernels, dst, a, _, _ []float64) { k.mul(dst, a, a); k.log(dst, dst) },
	}
	forEachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for n := range 80 {
			skew := n % 7 // unaligned, with guards on both sides
			a, b, c := normals(rng, n+skew)[skew:], normals(rng, n), normals(rng, n)
			for name, operation := range operations {
				got := normals(rng, n+20)
				want := slices.Clone(got)
				operation(k, got[skew:skew+n], a, b, c)
				operation(&portable, want[skew:skew+n], a, b, c)
				if !slices.EqualFunc(got, want, near) {
					t.Fatalf("%s of %d: got %v, want %v", name, n, got, want)
				}
			}
			reduce := func(k *kernels) []float64 { return []float64{k.dot(a, b), k.sumAbout(a, 2.5), k.min(a), k.max(a)} }
			if got, want := reduce(k), reduce(&portable); !slices.EqualFunc(got, want, near) {
				t.Fatalf("reductions of %d: got %v, want %v", n, got, want)
			}
			if n > 0 {
				m := normals(rng, n*(n+skew))
				if got, want := k.quadratic(m, a, n+skew), portable.quadratic(m, a, n+skew); !near(got/float64(n), want/float64(n)) {
					t.Fatalf("quadratic form of %d: got %v, want %v", n, got, want)
				}
				a[rng.IntN(n)] = math.NaN()
				if k.min(a) != portable.min(a) || k.max(a) != portable.max(a) {
					t.Fatalf("extremes of %v", a)
				}
			}
		}
	})
}

func ulps(a, b float64) float64 {
	if a == b || math.IsNaN(a) && math.IsNaN(b) {
		return 0
	}
	return math.Abs(float64(int64(math.Float64bits(a) - math.Float64bits(b))))
}

func TestExpAndLogOverTheWholeRange(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	forEachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		check := func(name string, f func(dst, x []float64), x, want []float64, allowed float64) {
			got := make([]float64, len(x))
			f(got, x)
			for i := range x {
				if ulps(got[i], want[i]) > allowed {
					t.Fatalf("%s(%v) = %v, want %v", name, x[i], got[i], want[i])
				}
			}
		}
		// The finite values are mpmath's.
		check("exp", k.exp, []float64{0, 1, 709.5, 710, -745, -746, -inf, inf, nan},
			[]float64{1, math.E, 1.3549863193146328e308, inf, 5e-324, 0, 0, inf, nan}, 1)
		check("log", k.log, []float64{1, 5e-324, math.MaxFloat64, 0, math.Copysign(0, -1), -1, inf, -inf, nan},
			[]float64{0, -744.4400719213812, 709.782712893384, -inf, -inf, nan, inf, nan, nan}, 1)

		x, want := make([]float64, 200_001), make([]float64, 200_001)
		for i := range x {
			x[i] = (rng.Float64()*1460 - 748) / math.Pow10(i%4)
		}
		portable.exp(want, x)
		check("exp", k.exp, x, want, 3)
		for i := range x {
			if x[i] = math.Float64frombits(rng.Uint64() >> 1); i%2 == 0 {
				x[i] = 1 + rng.NormFloat64()/math.Pow10(1+i%13)
			}
		}
		portable.log(want, x)
		check("log", k.log, x, want, 2)
	})
}

func TestGramOnOddShapes(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for _, d := range []int{1, 2, 3, 5, 7, 12, 13, 25, 131} {
			for _, n := range []int{0, 1, 7, 8, 9, 247, 249, 1031} {
				x := normals(rng, d*n)
				got := normals(rng, d*(d+1)/2)
				before := slices.Clone(got)
				k.addGram(got, d, n, func(piece []float64, i, start int) { copy(piece, x[i*n+start:]) })
				for i := range d {
					for j := range i + 1 {
						at := i*(i+1)/2 + j
						if want := before[at] + portable.dot(x[i*n:][:n], x[j*n:][:n]); math.Abs(got[at]-want) > 1e-11 {
							t.Fatalf("%d vectors of %d: entry (%d, %d) is %v, want %v", d, n, i, j, got[at], want)
						}
					}
				}
			}
		}
	})
}

func BenchmarkGram(b *testing.B) {
	for _, k := range available() {
		for _, d := range []int{21, 201, 1000} {
			const n = 2000
			x, dst := normals(rand.New(rand.NewPCG(1, 2)), d*n), make([]float64, d*(d+1)/2)
			b.Run(fmt.Sprintf("%s/%d", k.name, d), func(b *testing.B) {
				for b.Loop() {
					k.addGram(dst, d, n, func(piece []float64, i, start int) { k.affine(piece, x[i*n+start:][:len(piece)], 1, 1, 1) })
				}
				b.ReportMetric(float64(b.N)*n*float64(d*(d+1))/b.Elapsed().Seconds()/1e9, "GFLOP/s")
			})
		}
	}
}

func BenchmarkExpLog(b *testing.B) {
	x, dst := slices.Repeat([]float64{0.3, 1.7, 25, 300}, 256), make([]float64, 1024)
	for _, k := range available() {
		for name, f := range map[string]func(dst, x []float64){"exp": k.exp, "log": k.log} {
			b.Run(k.name+"/"+name, func(b *testing.B) {
				for b.Loop() {
					f(dst, x)
				}
				b.ReportMetric(float64(b.N*len(x))/b.Elapsed().Seconds()/1e6, "M/s")
			})
		}
	}
}
