package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// An octet is eight float64s: one vector of AVX-512, or two of AVX2.
const octetBytes = 64

// parts visits the vectors of an octet, with the way to address each.
func (s *isa) parts(visit func(part int, at func(base, offset reg.Register) mem)) {
	for part := range 8 / s.lanes {
		visit(part, func(base, offset reg.Register) mem {
			if offset == nil {
				return mem{Base: base, Disp: 8 * s.lanes * part}
			}
			return mem{Base: base, Index: offset, Scale: 1, Disp: 8 * s.lanes * part}
		})
	}
}

func (s *isa) lockstep() {
	s.runSteps()
	s.downdate()
}

func (s *isa) runSteps() {
	declare("runSteps"+s.name, "func(cells [][8]float64, steps [][4]uint32)")
	cells, step, left := slice("cells"), slice("steps"), length("steps")
	build.Label("step")
	var offsets [4]reg.GPVirtual
	for i := range offsets {
		offsets[i] = build.GP64()
		build.MOVL(mem{Base: step, Disp: 4 * i}, offsets[i].As32())
	}
	s.parts(func(_ int, at func(base, offset reg.Register) mem) {
		v := s.load(at(cells, offsets[1]))
		build.VFMADD231PD(at(cells, offsets[3]), s.load(at(cells, offsets[2])), v)
		s.store(v, at(cells, offsets[0]))
	})
	build.ADDQ(operand.U8(16), step)
	build.DECQ(left)
	build.JNZ(operand.LabelRef("step"))
	leave()
}

// downdate walks the triangle by rows. An element adds to the products of both its row and its column.
func (s *isa) downdate() {
	declare("downdate"+s.name, "func(dst, m, k [][8]float64, z []float64, scale *[8]float64)")
	dst, cell, k, zi, left := slice("dst"), slice("m"), slice("k"), slice("z"), length("z")
	scale, z, zj, row, column := build.Load(build.Param("scale"), build.GP64()), slice("z"), build.GP64(), build.GP64(), build.GP64()
	var totals, scaled, sums [2]vector
	s.parts(func(part int, _ func(base, offset reg.Register) mem) { totals[part] = s.zero() })
	update := func(part int, at func(base, offset reg.Register) mem) vector {
		v := s.load(at(cell, nil))
		build.VFNMADD231PD(at(k, column), scaled[part], v)
		s.store(v, at(cell, nil))
		return v
	}
	build.XORQ(row, row)
	build.Label("row")
	ofRow, ofColumn := s.vector(), s.vector()
	build.VBROADCASTSD(mem{Base: zi}, ofRow)
	s.parts(func(part int, at func(base, offset reg.Register) mem) {
		scaled[part], sums[part] = s.do(build.VMULPD, s.load(at(k, row)), at(scale, nil)), s.zero()
	})
	build.XORQ(column, column)
	build.MOVQ(z, zj)
	build.JMP(operand.LabelRef("test"))
	build.Label("column")
	build.VBROADCASTSD(mem{Base: zj}, ofColumn)
	s.parts(func(part int, at func(base, offset reg.Register) mem) {
		v := update(part, at)
		build.VFMADD231PD(ofColumn, v, sums[part])
		build.VFMADD213PD(at(dst, column), ofRow, v)
		s.store(v, at(dst, column))
	})
	build.ADDQ(operand.U8(octetBytes), cell)
	build.ADDQ(operand.U8(octetBytes), column)
	build.ADDQ(operand.U8(8), zj)
	build.Label("test")
	build.CMPQ(column, row)
	build.JL(operand.LabelRef("column"))
	s.parts(func(part int, at func(base, offset reg.Register) mem) {
		v := update(part, at)
		build.VFMADD213PD(sums[part], ofRow, v)
		s.store(v, at(dst, row))
		build.VFMADD231PD(ofRow, s.do(build.VADDPD, v, sums[part]), totals[part])
	})
	build.ADDQ(operand.U8(octetBytes), cell)
	build.ADDQ(operand.U8(octetBytes), row)
	build.ADDQ(operand.U8(8), zi)
	build.DECQ(left)
	build.JNZ(operand.LabelRef("row"))
	s.parts(func(part int, at func(base, offset reg.Register) mem) { s.store(totals[part], at(dst, row)) })
	leave()
}
