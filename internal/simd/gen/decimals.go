package main

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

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

// Where the parts of the decimals' table start, and the number of powers of five that fit in 63 bits.
const (
	keepLast = 17 * 32
	fives    = keepLast + 32
	mostFive = 27
)

func decimalsTable() (bytes []byte) {
	// Row m is for a mark at byte m of 16; 16 stands for none.
	for m := range 17 {
		for i := range 16 { // a shuffle that closes the gap
			if m < 16 && i <= m {
				i--
			}
			bytes = append(bytes, byte(i))
		}
		divisor := math.Pow10(max(0, 15-m))
		bytes = binary.LittleEndian.AppendUint64(bytes, math.Float64bits(divisor))
		bytes = binary.LittleEndian.AppendUint64(bytes, math.Float64bits(-divisor))
	}
	for i := range 32 { // the 16 bytes at offset n keep the last n
		bytes = append(bytes, byte(-(i / 16)))
	}
	for i, power := 0, uint64(1); i <= mostFive; i, power = i+1, 5*power {
		bytes = binary.LittleEndian.AppendUint64(bytes, power)
	}
	return bytes
}

// A decimalReader holds what the conversion of all cells shares.
type decimalReader struct {
	table, text, cell                                      reg.Register
	zeros, pastNine, tens, hundreds, myriads, marks, clear vector
}

const decline = operand.LabelRef("decline")

// decimals emits the conversion of cells that hold an optional minus and up to
// 32 characters: digits that fit in 64 bits, with at most one decimal mark. Any
// other cell gives NaN and is counted.
func decimals() {
	declare("decimalsAVX2", "func(dst []float64, text []byte, cells []struct{ Start, End uint32 }, stride int, mark uint32) int")
	r := decimalReader{table: table("decimals", decimalsTable()), zeros: repeated('0'), pastNine: repeated(0x80 - 10),
		tens: repeated(10, 1), hundreds: repeated(100, 0, 1, 0), myriads: repeated(0x10, 0x27, 1, 0), marks: build.XMM(), clear: build.XMM()}
	build.VMOVD(build.Load(build.Param("mark"), build.GP32()), r.marks)
	build.VPBROADCASTB(r.marks, r.marks)
	build.VPSUBB(r.zeros, r.marks, r.marks)
	build.VPXOR(r.clear, r.clear, r.clear)

	dst, last := slice("dst"), length("dst")
	r.text, r.cell = slice("text"), slice("cells")
	build.LEAQ(mem{Base: dst, Index: last, Scale: 8}, last)
	stride := build.Load(build.Param("stride"), build.GP64())
	declined := build.GP64()
	build.XORQ(declined, declined)

	build.Label("cell")
	start, size, negative := build.GP64(), build.GP64(), build.GP64()
	build.MOVL(mem{Base: r.cell}, start.As32())
	build.MOVL(mem{Base: r.cell, Disp: 4}, size.As32())
	build.CMPQ(size, operand.U8(16))
	build.JB(decline)
	digits := build.XMM()
	build.VMOVDQU(mem{Base: r.text, Index: size, Scale: 1, Disp: -16}, digits)
	build.SUBQ(start, size)
	build.JLE(decline)
	build.XORL(negative.As32(), negative.As32())
	build.CMPB(mem{Base: r.text, Index: start, Scale: 1}, operand.U8('-'))
	build.SETEQ(negative.As8())
	build.SUBQ(negative, size)
	build.CMPQ(size, operand.U8(16))
	build.JA(operand.LabelRef("long"))
	build.VMOVSD(r.short(digits, size, negative), mem{Base: dst})

	build.Label("next")
	build.LEAQ(mem{Base: r.cell, Index: stride, Scale: 8}, r.cell)
	build.ADDQ(operand.U8(8), dst)
	build.CMPQ(dst, last)
	build.JB(operand.LabelRef("cell"))
	build.Store(declined, build.ReturnIndex(0))
	build.RET()

	build.Label("long")
	build.VMOVSD(r.long(digits, size, negative), mem{Base: dst})
	build.JMP(operand.LabelRef("next"))

	build.Label(string(decline))
	nan := build.GP64()
	build.MOVQ(operand.U64(math.Float64bits(math.NaN())), nan)
	build.MOVQ(nan, mem{Base: dst})
	build.INCQ(declined)
	build.JMP(operand.LabelRef("next"))
}

// read returns the whole number in the last size of 16 characters, or in all
// if size is nil, and the offset of the table's row for their mark.
func (r decimalReader) read(digits vector, size reg.Register, needsDigit bool) (whole, row reg.GPVirtual) {
	if build.VPSUBB(r.zeros, digits, digits); size != nil {
		build.VPAND(mem{Base: r.table, Index: size, Scale: 1, Disp: keepLast}, digits, digits)
	}
	isMark, row, scratch := build.XMM(), build.GP64(), build.GP64()
	build.VPCMPEQB(r.marks, digits, isMark)
	if build.VPMOVMSKB(isMark, row.As32()); needsDigit {
		build.POPCNTL(row.As32(), scratch.As32())
		build.CMPQ(scratch, size)
		build.JAE(decline)
	}
	build.ORL(operand.U32(1<<16), row.As32())
	build.TZCNTL(row.As32(), row.As32())
	build.SHLL(operand.U8(5), row.As32())
	build.VPSHUFB(mem{Base: r.table, Index: row, Scale: 1}, digits, digits)
	others := build.XMM() // a second mark shows here too
	build.VPADDUSB(r.pastNine, digits, others)
	build.VPMOVMSKB(others, scratch.As32())
	build.TESTL(scratch.As32(), scratch.As32())
	build.JNZ(decline)

	build.VPMADDUBSW(r.tens, digits, digits)
	build.VPMADDWD(r.hundreds, digits, digits)
	build.VPACKUSDW(digits, digits, digits)
	build.VPMADDWD(r.myriads, digits, digits)
	whole = build.GP64()
	build.VMOVQ(digits, scratch)
	build.MOVL(scratch.As32(), whole.As32())
	build.SHRQ(operand.U8(32), scratch)
	build.IMUL3Q(operand.U32(100_000_000), whole, whole)
	build.ADDQ(scratch, whole)
	return whole, row
}

// short converts up to 16 characters. With a mark there are at most 15 digits,
// which a float64 holds exactly, so one division by an exact power of ten
// rounds correctly; without one, the conversion is the only rounding.
func (r decimalReader) short(digits vector, size, negative reg.GPVirtual) vector {
	whole, row := r.read(digits, size, true)
	value := build.XMM()
	build.VCVTSI2SDQ(whole, r.clear, value)
	build.ADDQ(r.table, row)
	build.VDIVSD(mem{Base: row, Index: negative, Scale: 8, Disp: 16}, value, value)
	return value
}

// long converts more, as the last 16 characters and those before them.
func (r decimalReader) long(lowDigits vector, size, negative reg.GPVirtual) vector {
	const unmarked = 16 * 32
	end, highDigits := build.GP64(), build.XMM()
	build.MOVL(mem{Base: r.cell, Disp: 4}, end.As32())
	build.CMPQ(end, operand.U8(32))
	build.JB(decline)
	build.SUBQ(operand.U8(16), size)
	build.CMPQ(size, operand.U8(16))
	build.JA(decline)
	build.VMOVDQU(mem{Base: r.text, Index: end, Scale: 1, Disp: -32}, highDigits)
	high, highRow := r.read(highDigits, size, false)
	whole, places := r.read(lowDigits, nil, false)

	// Of the 32 characters the mark is number 16 + row/32 or highRow/32, and places follow it.
	build.MOVQ(operand.U64(1e15), reg.RAX)
	build.CMPQ(places, operand.U32(unmarked))
	build.JE(operand.LabelRef("lowUnmarked"))
	build.CMPQ(highRow, operand.U32(unmarked))
	build.JNE(decline)
	build.ADDQ(operand.U32(unmarked), places)
	build.JMP(operand.LabelRef("join"))
	build.Label("lowUnmarked")
	build.MOVQ(operand.U64(1e16), reg.RAX)
	build.MOVQ(operand.U32(31*32), places)
	build.CMPQ(highRow, operand.U32(unmarked))
	build.CMOVQNE(highRow, places)
	build.Label("join")
	build.SHRQ(operand.U8(5), places)
	build.XORQ(operand.U8(31), places)
	build.CMPQ(places, operand.U8(mostFive))
	build.JA(decline)
	build.MULQ(high)
	build.JC(decline)
	build.ADDQ(reg.RAX, whole)
	build.JC(decline)
	return r.quotient(whole, places, negative)
}

// quotient is the vector form of package simd's function of that name, with a sign.
func (r decimalReader) quotient(whole, places, negative reg.GPVirtual) vector {
	divisor, shift, exponent := build.GP64(), build.GP64(), negative
	build.MOVQ(mem{Base: r.table, Index: places, Scale: 8, Disp: fives}, divisor)
	build.SHLQ(operand.U8(11), exponent)
	build.ADDQ(operand.U32(1023-62), exponent)
	build.SUBQ(places, exponent)
	build.LZCNTQ(divisor, shift)
	build.SHLXQ(shift, divisor, divisor)
	build.ADDQ(shift, exponent)
	build.LZCNTQ(whole, shift)
	build.SHLXQ(shift, whole, reg.RAX)
	build.SUBQ(shift, exponent)
	build.SHLQ(operand.U8(52), exponent)
	build.MOVQ(reg.RAX, reg.RDX)
	build.SHRQ(operand.U8(2), reg.RDX)
	build.SHLQ(operand.U8(62), reg.RAX)
	build.DIVQ(divisor)
	build.NEGQ(reg.RDX)
	build.SETCS(reg.DL)
	build.ORB(reg.DL, reg.AL)
	value, scale := build.XMM(), build.XMM()
	build.VCVTSI2SDQ(reg.RAX, r.clear, value)
	build.VMOVQ(exponent, scale)
	build.VMULSD(scale, value, value)
	return value
}
