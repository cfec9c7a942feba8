package simd

import "math"

// AddSquares sets dst = a + min(((x − origin)·scale)², most).
func AddSquares(dst, a, x []float64, origin, scale, most float64) {
	active.addSquares(dst, a[:len(dst)], x[:len(dst)], origin, scale, most)
}

// SinPi sets dst = sin πx, or 0 where x is beyond ±2⁵⁰.
func SinPi(dst, x []float64) { active.sinPi(dst, x[:len(dst)]) }

func addSquaresPortable(dst, a, x []float64, origin, scale, most float64) {
	for i := range dst {
		distance := (x[i] - origin) * scale
		dst[i] = a[i] + min(distance*distance, most)
	}
}

func sinPiPortable(dst, x []float64) {
	for i, v := range x {
		v = max(-0x1p50, min(v, 0x1p50))
		n := math.Round(v)
		dst[i] = math.Sin(math.Pi*(v-n)) * float64(1-2*(int64(n)&1))
	}
}
