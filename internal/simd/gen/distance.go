package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// addSquares emits dst = a + min(((x − origin)·scale)², most).
func (s *isa) addSquares() {
	const signature = "func(dst, a, x []float64, origin, scale, most float64)"
	s.elementwise("addSquares", signature, []string{"a", "x"}, []string{"origin", "scale", "most"}, func(v []vector) vector {
		distance := s.do(build.VMULPD, s.do(build.VSUBPD, v[1], v[2]), v[3])
		return s.do(build.VADDPD, v[0], s.do(build.VMINPD, s.do(build.VMULPD, distance, distance), v[4]))
	})
}

// sinPi emits sin πx = ±sin πr for x = n + r with |r| ≤ ½, by Taylor's series to degree 21.
func (s *isa) sinPi() {
	taylor := []float64{math.Pi}
	for k := 2.0; k <= 20; k += 2 {
		taylor = append(taylor, -taylor[len(taylor)-1]*math.Pi*math.Pi/(k*(k+1)))
	}
	s.elementwise("sinPi", "func(dst, x []float64)", []string{"x"}, nil, func(v []vector) vector {
		x := s.do(build.VMINPD, s.do(build.VMAXPD, v[0], s.number(-0x1p50)), s.number(0x1p50))
		n := s.do(build.VADDPD, x, s.number(rounder))
		r := s.do(build.VSUBPD, x, s.do(build.VSUBPD, n, s.number(rounder)))
		build.VPSLLQ(operand.U8(63), n, n) // the parity becomes the sign
		return s.do(build.VMULPD, s.horner(s.do(build.VMULPD, r, r), taylor), s.do(build.VXORPD, r, n))
	})
}
