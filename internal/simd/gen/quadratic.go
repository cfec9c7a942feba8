package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// quadratic emits xᵀ·m·x for an x that is not empty. It folds the lanes once, not once a row.
func (s *isa) quadratic() {
	declare("quadratic"+s.name, "func(m, x []float64, stride int) float64")
	row, x, next, rows := slice("m"), slice("x"), slice("x"), length("x")
	stride, total := build.Load(build.Param("stride"), build.GP64()), s.zero()
	build.Label("row")
	sum := s.zero()
	s.each(length("x"), 1, func(at func(reg.Register) mem, _ int) {
		build.VFMADD231PD(s.load(at(row)), s.load(at(x)), sum)
	})
	weight := s.vector()
	build.VBROADCASTSD(mem{Base: next}, weight)
	build.VFMADD231PD(weight, sum, total)
	build.LEAQ(mem{Base: row, Index: stride, Scale: 8}, row)
	build.ADDQ(operand.U8(8), next)
	build.DECQ(rows)
	build.JNZ(operand.LabelRef("row"))
	s.returnFolded(build.VADDPD, total)
}
