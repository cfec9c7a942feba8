package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// downdate walks down eight columns at a time, so that their sums stay in registers.
func (s *isa) downdate() {
	const columns = 8
	declare("downdate"+s.name, "func(dst, m, k, z []float64, scale float64)")
	dst, m, k, z, rows, scale := slice("dst"), slice("m"), slice("k"), slice("z"), length("z"), s.scalar("scale")
	width, column, row, cell := length("dst"), build.GP64(), build.GP64(), build.GP64()
	at := func(base reg.Register, part int) mem {
		return mem{Base: base, Index: column, Scale: 8, Disp: 8 * s.lanes * part}
	}
	build.XORQ(column, column)
	build.Label("columns")
	var sums, scaled []vector
	for part := range columns / s.lanes {
		sums, scaled = append(sums, s.zero()), append(scaled, s.do(build.VMULPD, scale, at(k, part)))
	}
	build.XORQ(row, row)
	build.MOVQ(m, cell)
	build.Label("rows")
	ki, zi := s.vector(), s.vector()
	build.VBROADCASTSD(mem{Base: k, Index: row, Scale: 8}, ki)
	build.VBROADCASTSD(mem{Base: z, Index: row, Scale: 8}, zi)
	for part, sum := range sums {
		v := s.load(at(cell, part))
		build.VFNMADD231PD(ki, scaled[part], v)
		s.store(v, at(cell, part))
		build.VFMADD231PD(zi, v, sum)
	}
	build.LEAQ(mem{Base: cell, Index: width, Scale: 8}, cell)
	build.INCQ(row)
	build.CMPQ(row, rows)
	build.JL(operand.LabelRef("rows"))
	for part, sum := range sums {
		s.store(sum, at(dst, part))
	}
	build.ADDQ(operand.U8(columns), column)
	build.CMPQ(column, width)
	build.JL(operand.LabelRef("columns"))
	leave()
}
