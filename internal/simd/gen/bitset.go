package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// bitset emits the weighted count of the bits that two sets share, with and
// without keeping them. Bits are counted by looking up each half of a byte.
func (s *isa) bitset() {
	nibbles := build.GLOBL("nibbles"+s.name, build.RODATA|build.NOPTR)
	for lane := 0; lane < s.lanes; lane += 2 {
		build.DATA(8*lane, operand.U64(0x0302020102010100))
		build.DATA(8*lane+8, operand.U64(0x0403030203020201))
	}
	for _, keeps := range []bool{false, true} {
		var dst mem
		if keeps {
			declare("intersect"+s.name, "func(dst, a, b, shifts []uint64) uint64")
			dst.Base = slice("dst")
		} else {
			declare("countBoth"+s.name, "func(a, b, shifts []uint64) uint64")
		}
		a, b, shifts, blocks := mem{Base: slice("a")}, mem{Base: slice("b")}, slice("shifts"), length("shifts")
		counts, low, zero, total := s.copyOf(nibbles), s.copyOf(s.bits(0x0f0f0f0f0f0f0f0f)), s.zero(), s.zero()
		build.Label("block")
		build.SUBQ(operand.U8(1), blocks)
		build.JL(operand.LabelRef("done"))
		shift := s.vector()
		build.VPBROADCASTQ(mem{Base: shifts}, shift)
		for at := 0; at < 64; at += 8 * s.lanes {
			both, high := s.do(build.VANDPD, s.copyOf(a.Offset(at)), b.Offset(at)), s.vector()
			if keeps {
				build.VMOVUPD(both, dst.Offset(at))
			}
			build.VPSRLQ(operand.U8(4), both, high)
			bytes := s.do(build.VPADDB,
				s.do(build.VPSHUFB, counts, s.do(build.VANDPD, both, low)),
				s.do(build.VPSHUFB, counts, s.do(build.VANDPD, high, low)))
			build.VPSADBW(zero, bytes, bytes)
			build.VPADDQ(s.do(build.VPSLLVQ, bytes, shift), total, total)
		}
		build.ADDQ(operand.U8(64), a.Base)
		build.ADDQ(operand.U8(64), b.Base)
		if keeps {
			build.ADDQ(operand.U8(64), dst.Base)
		}
		build.ADDQ(operand.U8(8), shifts)
		build.JMP(operand.LabelRef("block"))
		build.Label("done")
		sum := build.GP64()
		build.VMOVQ(s.fold(build.VPADDQ, total), sum)
		build.Store(sum, build.ReturnIndex(0))
		leave()
	}
}
