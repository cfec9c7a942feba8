package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
)

// addStirling emits dst = a + scale·((x − ½)·logs − x + ½ ln 2π + 1/12x − 1/360x³ + 1/1260x⁵).
func (s *isa) addStirling() {
	const signature = "func(dst, a, x, logs []float64, scale float64)"
	s.elementwise("addStirling", signature, []string{"a", "x", "logs"}, []string{"scale"}, func(v []vector) vector {
		inverse := s.do(build.VDIVPD, s.copyOf(s.number(1)), v[1])
		sum := s.horner(s.do(build.VMULPD, inverse, inverse), []float64{1.0 / 12, -1.0 / 360, 1.0 / 1260})
		build.VFMADD213PD(s.number(math.Log(2*math.Pi)/2), inverse, sum)
		sum = s.do(build.VSUBPD, sum, v[1])
		build.VFMADD231PD(v[2], s.do(build.VSUBPD, v[1], s.number(0.5)), sum)
		build.VFMADD213PD(v[0], v[3], sum)
		return sum
	})
}
