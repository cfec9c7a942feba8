package simd

import "math"

// portable is the twin that every other implementation is tested against.
var portable = kernels{
	name:     "portable",
	downdate: downdatePortable,
	runSteps: runStepsPortable,
	mul: func(dst, a, b []float64) {
		for i := range dst {
			dst[i] = a[i] * b[i]
		}
	},
	div: func(dst, a, b []float64) {
		for i := range dst {
			dst[i] = a[i] / b[i]
		}
	},
	larger: func(dst, a, b []float64) {
		for i := range dst {
			if a[i] > b[i] {
				dst[i] = a[i]
			} else {
				dst[i] = b[i]
			}
		}
	},
	mulAdd: func(dst, a, b, c []float64) {
		for i := range dst {
			dst[i] = a[i] + b[i]*c[i]
		}
	},
	mulSub: func(dst, a, b, c []float64) {
		for i := range dst {
			dst[i] = a[i] - b[i]*c[i]
		}
	},
	addScaled: func(dst, a, b []float64, scale float64) {
		for i := range dst {
			dst[i] = a[i] + scale*b[i]
		}
	},
	affine: func(dst, x []float64, origin, scale, offset float64) {
		for i := range dst {
			dst[i] = (x[i]-origin)*scale + offset
		}
	},
	exp: func(dst, x []float64) {
		for i, v := range x {
			if v > 709 { // math.Exp overflows early on amd64
				dst[i] = math.Exp(v-1) * math.E
			} else {
				dst[i] = math.Exp(v)
			}
		}
	},
	log: func(dst, x []float64) {
		for i, v := range x {
			if v < 0x1p-1022 { // math.Log misreads subnormals on amd64
				dst[i] = math.Log(v*0x1p54) - 54*math.Ln2
			} else {
				dst[i] = math.Log(v)
			}
		}
	},
	sqrt: func(dst, x []float64) {
		for i, v := range x {
			dst[i] = math.Sqrt(v)
		}
	},
	dot: func(a, b []float64) (sum float64) {
		for i, v := range a {
			sum += v * b[i]
		}
		return sum
	},
	rotate: rotatePortable, reflectRow: reflectRowPortable,
	runEdges: runEdgesPortable, prefetch: prefetchPortable,
	countBoth: countBothPortable, intersect: intersectPortable,
	quadratic: func(m, x []float64, stride int) (sum float64) {
		for i, v := range x {
			var dot float64
			for j, entry := range m[i*stride:][:len(x)] {
				dot += entry * x[j]
			}
			sum += v * dot
		}
		return sum
	},
	sumAbout: func(a []float64, origin float64) (sum float64) {
		for _, v := range a {
			sum += v - origin
		}
		return sum
	},
	min: func(a []float64) float64 {
		least := math.Inf(1)
		for _, v := range a {
			if v < least {
				least = v
			}
		}
		return least
	},
	max: func(a []float64) float64 {
		greatest := math.Inf(-1)
		for _, v := range a {
			if v > greatest {
				greatest = v
			}
		}
		return greatest
	},
	triangleDistances: triangleDistancesPortable, diagonalDistances: diagonalDistancesPortable, deviations: deviationsPortable,

	eliminate: eliminatePortable, addSquares: addSquaresPortable, sinPi: sinPiPortable, addStirling: addStirlingPortable,
	tileRows: 2,
	dotTile: func(out *[24]float64, a, b []float64, stride, n int) {
		a0, a1 := a[:n], a[stride:][:n]
		b0, b1, b2, b3 := b[:n], b[stride:][:n], b[2*stride:][:n], b[3*stride:][:n]
		var s0, s1, s2, s3, s4, s5, s6, s7 float64
		for k, u := range a0 {
			v := a1[k]
			s0, s4 = s0+u*b0[k], s4+v*b0[k]
			s1, s5 = s1+u*b1[k], s5+v*b1[k]
			s2, s6 = s2+u*b2[k], s6+v*b2[k]
			s3, s7 = s3+u*b3[k], s7+v*b3[k]
		}
		copy(out[:], []float64{s0, s1, s2, s3, s4, s5, s6, s7})
	},
	positions: func(dst []uint32, text []byte, set uint32) (count int) {
		var wanted [256]uint8
		for shift := 0; shift < 32; shift += 8 {
			wanted[byte(set>>shift)] = 1
		}
		for i, c := range text {
			dst[count] = uint32(i)
			count += int(wanted[c])
		}
		return count
	},
	decimals: func(dst []float64, text []byte, cells []Span, stride int, mark uint32) (declined int) {
		for i := range dst {
			dst[i] = math.NaN()
		}
		return redoDeclined(dst, text, cells, stride, byte(mark))
	},
}
