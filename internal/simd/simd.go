// Package simd holds the vector kernels. Each has a portable twin in Go and,
// on amd64, generated AVX2 and AVX-512 forms, of which the widest that the
// processor has is used. GODEBUG=cpu.avx512f=off or cpu.all=off narrows the
// choice, and the build tag purego leaves only the twins.
//
// Inputs must be at least as long as dst, and dst may be one of them.
package simd

//go:generate go run -C gen . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg simd

// kernels is one implementation of everything.
type kernels struct {
	name           string
	mul, div       func(dst, a, b []float64)
	larger         func(dst, a, b []float64)
	mulAdd, mulSub func(dst, a, b, c []float64)
	addScaled      func(dst, a, b []float64, scale float64)
	affine         func(dst, x []float64, origin, scale, offset float64)
	exp, log, sqrt func(dst, x []float64)
	dot            func(a, b []float64) float64
	rotate         func(a, b []float64, cos, sin float64)
	reflectRow     func(a, v, w, u, p []float64, vi, wi, ui float64) float64
	runEdges       func(dst []uint32, text []byte) int
	prefetch       func(base *byte, size int, places []uint32)
	countBoth      func(a, b, shifts []uint64) uint64
	intersect      func(dst, a, b, shifts []uint64) uint64
	quadratic      func(m, x []float64, stride int) float64
	sumAbout       func(a []float64, origin float64) float64
	downdate       func(dst, m, k []Octet, z []float64, scale *Octet)
	runSteps       func(cells []Octet, steps [][4]uint32)
	min, max       func(a []float64) float64
	tileRows       int
	dotTile        func(out *[24]float64, a, b []float64, stride, n int)
	productColumns int
	productTile    func(c, a, b *float64, cStride, aDown, aAcross, bStride, rows, columns, depth int, scale float64, ahead *float64, lines int)
	eliminate      func(dst, rows, weights []float64, stride, step, count int, scale float64)
	addSquares     func(dst, a, x []float64, origin, scale, most float64)
	sinPi          func(dst, x []float64)
	addStirling    func(dst, a, x, logs []float64, scale float64)
	positions      func(dst []uint32, text []byte, set uint32) int
	decimals       func(dst []float64, text []byte, cells []Span, stride int, mark uint32) int

	triangleDistances, diagonalDistances func(dst, x []float64, stride int, root, shift []float64)
	deviations                           func(dst, x, weights []float64, origin float64) (sum, squares float64)
}

var active = available()[0]

// Name returns the instruction set in use.
func Name() string { return active.name }

// Add sets dst = a + b.
func Add(dst, a, b []float64) { AddScaled(dst, a, b, 1) }

// Sub sets dst = a − b.
func Sub(dst, a, b []float64) { AddScaled(dst, a, b, -1) }

// Mul sets dst = a·b.
func Mul(dst, a, b []float64) { active.mul(dst, a[:len(dst)], b[:len(dst)]) }

// Div sets dst = a/b.
func Div(dst, a, b []float64) { active.div(dst, a[:len(dst)], b[:len(dst)]) }

// Larger sets dst = a where a > b, and b elsewhere.
func Larger(dst, a, b []float64) { active.larger(dst, a[:len(dst)], b[:len(dst)]) }

// MulAdd sets dst = a + b·c.
func MulAdd(dst, a, b, c []float64) { active.mulAdd(dst, a[:len(dst)], b[:len(dst)], c[:len(dst)]) }

// MulSub sets dst = a − b·c.
func MulSub(dst, a, b, c []float64) { active.mulSub(dst, a[:len(dst)], b[:len(dst)], c[:len(dst)]) }

// AddScaled sets dst = a + scale·b.
func AddScaled(dst, a, b []float64, scale float64) {
	active.addScaled(dst, a[:len(dst)], b[:len(dst)], scale)
}

// Affine sets dst = (x − origin)·scale + offset.
func Affine(dst, x []float64, origin, scale, offset float64) {
	active.affine(dst, x[:len(dst)], origin, scale, offset)
}

// Scale sets dst = x·scale.
func Scale(dst, x []float64, scale float64) { Affine(dst, x, 0, scale, 0) }

// Exp sets dst = eˣ.
func Exp(dst, x []float64) { active.exp(dst, x[:len(dst)]) }

// Log sets dst = ln x.
func Log(dst, x []float64) { active.log(dst, x[:len(dst)]) }

// Sqrt sets dst = √x.
func Sqrt(dst, x []float64) { active.sqrt(dst, x[:len(dst)]) }

// Dot returns Σ aᵢbᵢ over the length of a.
func Dot(a, b []float64) float64 { return active.dot(a, b[:len(a)]) }

// Quadratic returns xᵀ·m·x, for a matrix whose rows start stride apart.
func Quadratic(m, x []float64, stride int) float64 {
	if len(x) == 0 {
		return 0
	}
	return active.quadratic(m[:(len(x)-1)*stride+len(x)], x, stride)
}

// Sum returns Σ aᵢ.
func Sum(a []float64) float64 { return active.sumAbout(a, 0) }

// SumAbout returns Σ (aᵢ − origin).
func SumAbout(a []float64, origin float64) float64 { return active.sumAbout(a, origin) }

// Min returns the least element that is not NaN, or +Inf.
func Min(a []float64) float64 { return active.min(a) }

// Max returns the greatest element that is not NaN, or −Inf.
func Max(a []float64) float64 { return active.max(a) }
