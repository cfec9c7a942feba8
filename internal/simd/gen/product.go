package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const productRows = 6

func integer(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// inBytes loads a parameter that counts float64s.
func inBytes(name string) reg.Register {
	r := integer(name)
	build.SHLQ(operand.U8(3), r)
	return r
}

// productTile emits c += scale·a·b for as much of c as the registers hold: six
// rows of four vectors in AVX-512, and of two in AVX2. Elements of a are
// broadcast, so it may lie either way and neither factor needs packing.
func (s *isa) productTile() {
	declare("productTile"+s.name, "func(c, a, b *float64, cStride, aDown, aAcross, bStride, rows, columns, depth int, scale float64, ahead *float64, lines int)")
	ahead, lines := integer("ahead"), integer("lines")
	build.Label("fetch")
	build.DECQ(lines)
	build.JL(operand.LabelRef("fetched"))
	build.PREFETCHT1(mem{Base: ahead})
	build.ADDQ(operand.U8(64), ahead)
	build.JMP(operand.LabelRef("fetch"))
	build.Label("fetched")
	widest := 2
	if s.wide() {
		widest = 4
	}
	columns := integer("columns")
	build.CMPQ(columns, operand.U8(widest*s.lanes))
	build.JE(operand.LabelRef("whole"))
	for vectors := 1; vectors <= widest; vectors++ {
		name := fmt.Sprint("of", vectors)
		build.CMPQ(columns, operand.U8(s.lanes))
		build.JG(operand.LabelRef("wider_" + name))
		s.productOf(name, vectors, s.firstLanes(columns))
		build.Label("wider_" + name)
		build.SUBQ(operand.U8(s.lanes), columns)
	}
	build.Label("whole")
	s.productOf("whole", widest, nil)
}

// productOf emits the tile for a number of vectors, the last of which may be masked.
func (s *isa) productOf(name string, vectors int, mask op) {
	at := func(base reg.Register, j int) mem {
		if s.tail = nil; j == vectors-1 {
			s.tail = mask
		}
		return mem{Base: base, Disp: 8 * s.lanes * j}
	}
	// Rows past the last repeat the first, and are not stored.
	a, rows, down := integer("a"), integer("rows"), inBytes("aDown")
	left := []mem{{Base: a}}
	for i := 1; i < productRows; i++ {
		offset := build.GP64()
		build.XORQ(offset, offset)
		build.CMPQ(rows, operand.U8(i))
		build.CMOVQGT(down, offset)
		build.IMUL3Q(operand.U8(i), offset, offset)
		left = append(left, mem{Base: a, Index: offset, Scale: 1})
	}
	sums := make([][]vector, productRows)
	for i := range sums {
		for range vectors {
			sums[i] = append(sums[i], s.zero())
		}
	}
	b, across, stride, depth := integer("b"), inBytes("aAcross"), inBytes("bStride"), integer("depth")
	build.Label("loop_" + name)
	right := make([]vector, vectors)
	for j := range right {
		right[j] = s.load(at(b, j))
	}
	for i, row := range sums {
		factor := s.vector()
		build.VBROADCASTSD(left[i], factor)
		for j, sum := range row {
			build.VFMADD231PD(right[j], factor, sum)
		}
	}
	build.ADDQ(across, a)
	build.ADDQ(stride, b)
	build.DECQ(depth)
	build.JG(operand.LabelRef("loop_" + name))

	// All rows are read before any is written, as a load waits for a masked store that it overlaps.
	stride, scale := inBytes("cStride"), s.vector()
	parameter, _ := build.Param("scale").Resolve()
	build.VBROADCASTSD(parameter.Addr, scale) // MOVSD cannot reach the registers that are left
	eachRow := func(end string, visit func(sum vector, element mem)) {
		c, rows := integer("c"), integer("rows")
		for _, row := range sums {
			for j, sum := range row {
				visit(sum, at(c, j))
			}
			build.ADDQ(stride, c)
			build.DECQ(rows)
			build.JZ(operand.LabelRef(end))
		}
		build.Label(end)
	}
	eachRow("read_"+name, func(sum vector, element mem) { build.VFMADD213PD(s.load(element), scale, sum) })
	eachRow("written_"+name, s.store)
	s.tail = nil
	leave()
}

// eliminate emits dst = scale·(dst − Σ weights[k·step]·(row k)) for k below count.
func (s *isa) eliminate() {
	declare("eliminate"+s.name, "func(dst, rows, weights []float64, stride, step, count int, scale float64)")
	dst, stride, step, scale := slice("dst"), inBytes("stride"), inBytes("step"), s.scalar("scale")
	copies := 0
	s.each(length("dst"), 1, func(at func(reg.Register) mem, _ int) {
		copies++
		next, test := fmt.Sprint("next", copies), fmt.Sprint("test", copies)
		sum, weight := s.load(at(dst)), s.vector()
		rows, weights, count := slice("rows"), slice("weights"), integer("count")
		build.JMP(operand.LabelRef(test))
		build.Label(next)
		build.VBROADCASTSD(mem{Base: weights}, weight)
		build.VFNMADD231PD(s.load(at(rows)), weight, sum)
		build.ADDQ(stride, rows)
		build.ADDQ(step, weights)
		build.Label(test)
		build.DECQ(count)
		build.JGE(operand.LabelRef(next))
		s.store(s.do(build.VMULPD, sum, scale), at(dst))
	})
	leave()
}
