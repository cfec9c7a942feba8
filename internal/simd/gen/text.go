package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// positions emits the search for four bytes in whole lines of 64.
func (s *isa) positions() {
	declare("positions"+s.name, "func(dst []uint32, text []byte, set uint32) int")
	set := build.Load(build.Param("set"), build.GP32())
	var wanted [4]vector
	for i := range wanted {
		one := build.XMM()
		wanted[i] = s.vector()
		build.VMOVD(set, one)
		build.VPBROADCASTB(one, wanted[i])
		build.SHRL(operand.U8(8), set)
	}
	listBits(func(line mem) reg.Register { return s.match(line, wanted) })
}

// listBits ends a kernel that lists in dst the bits that find sets for each line of text.
// Positions are written eight at a time, wanted or not, to spare a branch for each.
func listBits(find func(line mem) reg.Register) {
	dst, text, n := slice("dst"), slice("text"), length("text")
	i, count := build.GP64(), build.GP64()
	build.XORQ(i, i)
	build.XORQ(count, count)

	build.Label("line")
	build.CMPQ(i, n)
	build.JGE(operand.LabelRef("done"))
	found := find(mem{Base: text, Index: i, Scale: 1})
	out, hits := build.GP64(), build.GP64()
	build.LEAQ(mem{Base: dst, Index: count, Scale: 4}, out)
	build.POPCNTQ(found, hits)
	build.ADDQ(hits, count)
	build.Label("eight")
	for k := range 8 {
		position := build.GP64()
		build.TZCNTQ(found, position)
		build.ADDQ(i, position)
		build.MOVL(position.As32(), mem{Base: out, Disp: 4 * k})
		build.BLSRQ(found, found)
	}
	build.LEAQ(mem{Base: out, Disp: 32}, out)
	build.JNZ(operand.LabelRef("eight"))
	build.ADDQ(operand.U8(64), i)
	build.JMP(operand.LabelRef("line"))

	build.Label("done")
	build.Store(count, build.ReturnIndex(0))
	leave()
}

// match returns a bit for each of 64 bytes, set where it is one of the wanted.
func (s *isa) match(line mem, wanted [4]vector) reg.Register {
	found := build.GP64()
	if s.wide() {
		bytes, any := s.load(line), build.K()
		build.VPCMPEQB(wanted[0], bytes, any)
		for _, w := range wanted[1:] {
			same := build.K()
			build.VPCMPEQB(w, bytes, same)
			build.KORQ(same, any, any)
		}
		build.KMOVQ(any, found)
		return found
	}
	upper := build.GP64()
	for half, bits := range []reg.GPVirtual{found, upper} {
		bytes := s.load(line.Offset(32 * half))
		any := s.do(build.VPCMPEQB, bytes, wanted[0])
		for _, w := range wanted[1:] {
			build.VPOR(s.do(build.VPCMPEQB, bytes, w), any, any)
		}
		build.VPMOVMSKB(any, bits.As32())
	}
	build.SHLQ(operand.U8(32), upper)
	build.ORQ(upper, found)
	return found
}
