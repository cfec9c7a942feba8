package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// dotTile emits the dot products of some vectors of a with four of b, as many
// as the registers hold: 6×4 in AVX-512, 3×4 in AVX2.
func (s *isa) dotTile() {
	const columns = 4
	rows := 3
	if s.wide() {
		rows = 6
	}
	declare("dotTile"+s.name, "func(out *[24]float64, a, b []float64, stride, n int)")
	stride := build.Load(build.Param("stride"), build.GP64())
	n := build.Load(build.Param("n"), build.GP64())
	build.SHLQ(operand.U8(3), stride)

	// A pointer serves three vectors: at 0, 1 and 2 strides.
	var pointers []reg.Register
	address := func(name string, count int) []mem {
		var vectors []mem
		base := slice(name)
		for len(vectors) < count {
			if len(vectors) > 0 {
				next := build.GP64()
				build.LEAQ(mem{Base: base, Index: stride, Scale: 2}, next)
				build.ADDQ(stride, next)
				base = next
			}
			pointers = append(pointers, base)
			vectors = append(vectors, mem{Base: base}, mem{Base: base, Index: stride, Scale: 1}, mem{Base: base, Index: stride, Scale: 2})
		}
		return vectors[:count]
	}
	a, b := address("a", rows), address("b", columns)

	sums := make([][columns]vector, rows)
	for i := range sums {
		for j := range columns {
			sums[i][j] = s.zero()
		}
	}
	build.Label("loop")
	left := make([]vector, rows)
	for i := range left {
		left[i] = s.load(a[i])
	}
	for j := range columns {
		right := s.load(b[j])
		for i := range left {
			build.VFMADD231PD(right, left[i], sums[i][j])
		}
	}
	for _, pointer := range pointers {
		build.ADDQ(operand.U8(8*s.lanes), pointer)
	}
	build.SUBQ(operand.U8(s.lanes), n)
	build.JG(operand.LabelRef("loop"))

	out := build.Load(build.Param("out"), build.GP64())
	for i, row := range sums {
		build.VMOVUPD(s.foldFour(row), mem{Base: out, Disp: 8 * columns * i})
	}
	leave()
}

// foldFour returns the sums of the lanes of four vectors, side by side.
func (s *isa) foldFour(v [4]vector) reg.Register {
	pair := func(a, b vector) reg.Register { // a₀+a₁, b₀+b₁, a₂+a₃, b₂+b₃
		sum := s.do(build.VADDPD, s.do(build.VUNPCKLPD, a, b), s.do(build.VUNPCKHPD, a, b))
		if s.wide() {
			upper := build.YMM()
			build.VEXTRACTF64X4(operand.U8(1), sum, upper)
			build.VADDPD(upper, sum.AsY(), sum.AsY())
		}
		return sum.AsY()
	}
	first, second := pair(v[0], v[1]), pair(v[2], v[3])
	low, high := build.YMM(), build.YMM()
	if s.wide() {
		build.VSHUFF64X2(operand.U8(0), second, first, low)
		build.VSHUFF64X2(operand.U8(3), second, first, high)
	} else {
		build.VPERM2F128(operand.U8(0x20), second, first, low)
		build.VPERM2F128(operand.U8(0x31), second, first, high)
	}
	build.VADDPD(high, low, low)
	return low
}
