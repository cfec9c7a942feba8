package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// runEdges emits the search for the starts and ends of words in whole lines of 64. Both widths use that of AVX2.
func (s *isa) runEdges() {
	const eachByte = 0x0101010101010101
	declare("runEdges"+s.name, "func(dst []uint32, text []byte) int")
	// within moves a range of bytes to the bottom of the signed ones.
	within := func(bytes vector, first, count uint64) vector {
		return s.do(build.VPCMPGTB, s.copyOf(s.bits((0x80+count)*eachByte)), s.do(build.VPADDB, bytes, s.bits((0x80-first)*eachByte)))
	}
	carry := build.GP64()
	build.XORQ(carry, carry)
	listBits(func(line mem) reg.Register {
		runs, edges := build.GP64(), build.GP64()
		for half, bits := range []reg.GPVirtual{runs, edges} {
			bytes := s.load(line.Offset(32 * half))
			letters := within(s.do(build.VORPD, bytes, s.bits(0x20*eachByte)), 'a', 26)
			build.VPMOVMSKB(s.do(build.VORPD, s.do(build.VORPD, letters, within(bytes, '0', 10)), bytes), bits.As32())
		}
		build.SHLQ(operand.U8(32), edges)
		build.ORQ(edges, runs)
		build.LEAQ(mem{Base: carry, Index: runs, Scale: 2}, edges)
		build.XORQ(runs, edges)
		build.SHRQ(operand.U8(63), runs)
		build.MOVQ(runs, carry)
		return edges
	})
}

func prefetch() {
	declare("prefetchAVX2", "func(base *byte, size int, places []uint32)")
	base, size := build.Load(build.Param("base"), build.GP64()), build.Load(build.Param("size"), build.GP64())
	places, n, place := slice("places"), length("places"), build.GP64()
	build.Label("next")
	build.SUBQ(operand.U8(1), n)
	build.JL(operand.LabelRef("done"))
	build.MOVL(mem{Base: places, Index: n, Scale: 4}, place.As32())
	build.IMULQ(size, place)
	build.PREFETCHT0(mem{Base: base, Index: place, Scale: 1})
	build.JMP(operand.LabelRef("next"))
	build.Label("done")
	build.RET()
}
