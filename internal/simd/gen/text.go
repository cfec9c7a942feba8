package main

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// positions emits the search for four bytes in whole lines of 64. Positions
// are written eight at a time, wanted or not, to spare a branch for each.
func (s *isa) positions() {
	declare("positions"+s.name, "func(dst []uint32, text []byte, set uint32) int")
	dst, text, n := slice("dst"), slice("text"), length("text")
	set := build.Load(build.Param("set"), build.GP32())
	var wanted [4]vector
	for i := range wanted {
		one := build.XMM()
		wanted[i] = s.vector()
		build.VMOVD(set, one)
		build.VPBROADCASTB(one, wanted[i])
		build.SHRL(operand.U8(8), set)
	}
	i, count := build.GP64(), build.GP64()
	build.XORQ(i, i)
	build.XORQ(count, count)

	build.Label("line")
	build.CMPQ(i, n)
	build.JGE(operand.LabelRef("done"))
	found := s.match(mem{Base: text, Index: i, Scale: 1}, wanted)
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

// table places bytes in memory and returns a register that points to them.
func table(name string, bytes []byte) reg.Register {
	data := build.GLOBL(name, build.RODATA|build.NOPTR)
	for i := 0; i < len(bytes); i += 8 {
		build.DATA(i, operand.U64(binary.LittleEndian.Uint64(bytes[i:])))
	}
	pointer := build.GP64()
	build.LEAQ(data, pointer)
	return pointer
}

// repeated returns 16 bytes that repeat a pattern.
func repeated(pattern ...byte) vector {
	bytes := make([]byte, 16)
	for i := range bytes {
		bytes[i] = pattern[i%len(pattern)]
	}
	v := build.XMM()
	build.VMOVDQU(mem{Base: table(fmt.Sprintf("repeat_%x", pattern), bytes)}, v)
	return v
}

// decimals emits the conversion of cells that hold an optional minus and up
// to 16 characters: digits, with at most one decimal mark. Any other cell
// gives NaN and is counted. With a mark there are at most 15 digits, which a
// float64 holds exactly, so one division by an exact power of ten rounds
// correctly; without one, the conversion is the only rounding.
func decimals() {
	declare("decimalsAVX2", "func(dst []float64, text []byte, cells []struct{ Start, End uint32 }, stride int, mark uint32) int")

	// Row m of each table is for a mark at byte m of the 16 that end the cell; 16 stands for none.
	var rows []byte
	for m := range 17 {
		for i := range 16 { // a shuffle that closes the gap
			if m < 16 && i <= m {
				i--
			}
			rows = append(rows, byte(i))
		}
		divisor := math.Pow10(max(0, 15-m))
		rows = binary.LittleEndian.AppendUint64(rows, math.Float64bits(divisor))
		rows = binary.LittleEndian.AppendUint64(rows, math.Float64bits(-divisor))
	}
	byMark := table("byMark", rows)
	var window [32]byte // the 16 bytes at offset n keep the last n
	for i := 16; i < 32; i++ {
		window[i] = 0xff
	}
	keepLast := table("keepLast", window[:])
	zeros, pastNine := repeated('0'), repeated(0x80-10)
	tens, hundreds, myriads := repeated(10, 1), repeated(100, 0, 1, 0), repeated(0x10, 0x27, 1, 0)
	marks, clear := build.XMM(), build.XMM()
	build.VMOVD(build.Load(build.Param("mark"), build.GP32()), marks)
	build.VPBROADCASTB(marks, marks)
	build.VPSUBB(zeros, marks, marks)
	build.VPXOR(clear, clear, clear)

	dst, last, text, cell := slice("dst"), length("dst"), slice("text"), slice("cells")
	build.LEAQ(mem{Base: dst, Index: last, Scale: 8}, last)
	stride := build.Load(build.Param("stride"), build.GP64())
	declined := build.GP64()
	build.XORQ(declined, declined)
	decline := operand.LabelRef("decline")

	build.Label("cell")
	start, size, negative := build.GP64(), build.GP64(), build.GP64()
	build.MOVL(mem{Base: cell}, start.As32())
	build.MOVL(mem{Base: cell, Disp: 4}, size.As32())
	build.CMPQ(size, operand.U8(16))
	build.JB(decline)
	digits := build.XMM()
	build.VMOVDQU(mem{Base: text, Index: size, Scale: 1, Disp: -16}, digits)
	build.SUBQ(start, size)
	build.JLE(decline)
	build.XORL(negative.As32(), negative.As32())
	build.CMPB(mem{Base: text, Index: start, Scale: 1}, operand.U8('-'))
	build.SETEQ(negative.As8())
	build.SUBQ(negative, size)
	build.CMPQ(size, operand.U8(16))
	build.JA(decline)
	build.VPSUBB(zeros, digits, digits)
	build.VPAND(mem{Base: keepLast, Index: size, Scale: 1}, digits, digits)

	isMark, at, scratch := build.XMM(), build.GP64(), build.GP64()
	build.VPCMPEQB(marks, digits, isMark)
	build.VPMOVMSKB(isMark, at.As32())
	build.POPCNTL(at.As32(), scratch.As32())
	build.CMPQ(scratch, size) // no digit at all
	build.JAE(decline)
	build.ORL(operand.U32(1<<16), at.As32())
	build.TZCNTL(at.As32(), at.As32())
	build.SHLL(operand.U8(5), at.As32())
	build.ADDQ(byMark, at)
	build.VPSHUFB(mem{Base: at}, digits, digits)
	others := build.XMM() // a second mark shows here too
	build.VPADDUSB(pastNine, digits, others)
	build.VPMOVMSKB(others, scratch.As32())
	build.TESTL(scratch.As32(), scratch.As32())
	build.JNZ(decline)

	build.VPMADDUBSW(tens, digits, digits)
	build.VPMADDWD(hundreds, digits, digits)
	build.VPACKUSDW(digits, digits, digits)
	build.VPMADDWD(myriads, digits, digits)
	whole, low := build.GP64(), build.GP64()
	build.VMOVQ(digits, low)
	build.MOVL(low.As32(), whole.As32())
	build.SHRQ(operand.U8(32), low)
	build.IMUL3Q(operand.U32(100_000_000), whole, whole)
	build.ADDQ(low, whole)
	value := build.XMM()
	build.VCVTSI2SDQ(whole, clear, value)
	build.VDIVSD(mem{Base: at, Index: negative, Scale: 8, Disp: 16}, value, value)
	build.VMOVSD(value, mem{Base: dst})

	build.Label("next")
	build.LEAQ(mem{Base: cell, Index: stride, Scale: 8}, cell)
	build.ADDQ(operand.U8(8), dst)
	build.CMPQ(dst, last)
	build.JB(operand.LabelRef("cell"))
	build.Store(declined, build.ReturnIndex(0))
	build.RET()

	build.Label("decline")
	nan := build.GP64()
	build.MOVQ(operand.U64(math.Float64bits(math.NaN())), nan)
	build.MOVQ(nan, mem{Base: dst})
	build.INCQ(declined)
	build.JMP(operand.LabelRef("next"))
}
