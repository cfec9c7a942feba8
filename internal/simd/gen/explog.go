package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

const (
	// ln 2 in two parts, the first short enough that its multiples are exact.
	ln2High = 0x1.62e42fep-1
	ln2Low  = math.Ln2 - ln2High
	// Adding rounder leaves the nearest whole number in the low bits of a float64.
	rounder = 0x1.8p52
)

// horner evaluates the polynomial with these coefficients, lowest first.
func (s *isa) horner(x vector, coefficients []float64) vector {
	last := len(coefficients) - 1
	sum := s.copyOf(s.number(coefficients[last]))
	for i := last - 1; i >= 0; i-- {
		build.VFMADD213PD(s.number(coefficients[i]), x, sum)
	}
	return sum
}

// exp emits eˣ = 2ⁿ·eʳ with |r| ≤ ½ ln 2, and eʳ by Taylor's series to degree 13.
func (s *isa) exp() {
	taylor := []float64{1}
	for k, factorial := 1.0, 1.0; k <= 13; k++ {
		factorial *= k
		taylor = append(taylor, 1/factorial)
	}
	round := func(x vector, scale float64) vector {
		n := s.copyOf(s.number(rounder))
		build.VFMADD231PD(s.number(scale), x, n)
		return s.do(build.VSUBPD, n, s.number(rounder))
	}
	twoTo := func(n vector) vector {
		power := s.do(build.VADDPD, n, s.number(rounder+1023))
		build.VPSLLQ(operand.U8(52), power, power)
		return power
	}
	s.elementwise("exp", "func(dst, x []float64)", []string{"x"}, nil, func(v []vector) vector {
		// A product that underflows takes several times as long, so lanes whose result is 0 work on 0 instead.
		vanishes := s.where(v[0], below, s.number(-746))
		r := s.blend(vanishes, s.number(0), v[0])
		// With x as the second operand, the clamp lets NaN through.
		r = s.do(build.VMINPD, s.copyOf(s.number(710)), r)
		n := round(r, math.Log2E)
		build.VFNMADD231PD(s.number(ln2High), n, r)
		build.VFNMADD231PD(s.number(ln2Low), n, r)
		// 2ⁿ in two factors reaches subnormals and infinity.
		half := round(n, 0.5)
		result := s.do(build.VMULPD, s.horner(r, taylor), twoTo(half))
		return s.blend(vanishes, s.number(0), s.do(build.VMULPD, result, twoTo(s.do(build.VSUBPD, n, half))))
	})
}

// log emits ln x = e·ln 2 + ln(1+f), with 1+f in [√½, √2). For t = f/(2+f),
// ln(1+f) = 2 atanh t = f − t·(f − t²·(2/3 + 2t²/5 + …)).
func (s *isa) log() {
	var series []float64
	for k := 3.0; k <= 23; k += 2 {
		series = append(series, 2/k)
	}
	one, rootHalf := math.Float64bits(1), math.Float64bits(math.Sqrt2/2)
	s.elementwise("log", "func(dst, x []float64)", []string{"x"}, nil, func(v []vector) vector {
		x := v[0]
		subnormal := s.where(x, below, s.number(0x1p-1022))
		normal := s.do(build.VMULPD, x, s.blend(subnormal, s.number(0x1p54), s.copyOf(s.number(1))))
		bias := s.blend(subnormal, s.number(0x1p52+1023+54), s.copyOf(s.number(0x1p52+1023)))

		bits := s.do(build.VPADDQ, normal, s.bits(one-rootHalf))
		e := s.vector()
		build.VPSRLQ(operand.U8(52), bits, e)
		e = s.do(build.VSUBPD, s.do(build.VORPD, e, s.number(0x1p52)), bias)
		f := s.do(build.VPADDQ, s.do(build.VANDPD, bits, s.bits(1<<52-1)), s.bits(rootHalf))
		f = s.do(build.VSUBPD, f, s.number(1))

		t := s.do(build.VDIVPD, f, s.do(build.VADDPD, f, s.number(2)))
		square := s.do(build.VMULPD, t, t)
		small := s.horner(square, series)
		build.VFNMADD213PD(f, square, small)
		build.VFMSUB213PD(s.do(build.VMULPD, e, s.number(ln2Low)), t, small)
		result := s.do(build.VSUBPD, f, small)
		build.VFMADD231PD(s.number(ln2High), e, result)

		result = s.blend(s.where(x, notBelow, s.number(math.Inf(1))), x, result)
		result = s.blend(s.where(x, equal, s.number(0)), s.number(math.Inf(-1)), result)
		return s.blend(s.where(x, below, s.number(0)), s.number(math.NaN()), result)
	})
}
