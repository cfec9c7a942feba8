package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

// orthogonal emits the inner loops of Givens rotations and Householder reflections.
func (s *isa) orthogonal() {
	declare("rotate"+s.name, "func(a, b []float64, cos, sin float64)")
	a, b, cos, sin := slice("a"), slice("b"), s.scalar("cos"), s.scalar("sin")
	s.each(length("a"), 1, func(at func(reg.Register) mem, _ int) {
		x, y := s.load(at(a)), s.load(at(b))
		first, second := s.do(build.VMULPD, x, cos), s.do(build.VMULPD, y, cos)
		build.VFMADD231PD(y, sin, first)
		build.VFNMADD231PD(x, sin, second)
		s.store(first, at(a))
		s.store(second, at(b))
	})
	leave()

	declare("reflectRow"+s.name, "func(a, v, w, u, p []float64, vi, wi, ui float64) float64")
	a = slice("a")
	v, w, u, p := slice("v"), slice("w"), slice("u"), slice("p")
	vi, wi, ui := s.scalar("vi"), s.scalar("wi"), s.scalar("ui")
	s.reduction(0, build.VADDPD, func(sum vector, at func(reg.Register) mem) {
		row, product := s.load(at(a)), s.load(at(p))
		build.VFNMADD231PD(s.load(at(w)), vi, row)
		build.VFNMADD231PD(s.load(at(v)), wi, row)
		build.VFMADD231PD(row, ui, product)
		build.VFMADD231PD(s.load(at(u)), row, sum)
		s.store(row, at(a))
		s.store(product, at(p))
	})
}
