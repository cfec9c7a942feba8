package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type (
	op     = operand.Op
	mem    = operand.Mem
	vector = reg.VecVirtual
)

// Predicates of VCMPPD.
const (
	equal    = 0x00
	notBelow = 0x15 // true of NaN
	below    = 0x11
)

// isa hides what differs between the instruction sets: width and masking.
type isa struct {
	name      string
	lanes     int
	tail      op // while not nil, the mask that confines loads and stores
	constants map[uint64]mem
	ramp      *mem
}

func (s *isa) wide() bool { return s.lanes == 8 }

func (s *isa) vector() vector {
	if s.wide() {
		return build.ZMM()
	}
	return build.YMM()
}

// do emits result = instruction(a, b), with the operands in the order of the formula.
func (s *isa) do(instruction func(...op), a vector, b op) vector {
	result := s.vector()
	instruction(b, a, result)
	return result
}

func (s *isa) copyOf(source op) vector {
	v := s.vector()
	build.VMOVUPD(source, v)
	return v
}

func (s *isa) zero() vector {
	v := s.vector()
	build.VXORPD(v, v, v)
	return v
}

// bits returns a vector in memory with the same bits in every lane.
func (s *isa) bits(value uint64) mem {
	if s.constants == nil {
		s.constants = map[uint64]mem{}
	}
	if _, ok := s.constants[value]; !ok {
		s.constants[value] = build.GLOBL(fmt.Sprintf("c%s_%016x", s.name, value), build.RODATA|build.NOPTR)
		for lane := range s.lanes {
			build.DATA(8*lane, operand.U64(value))
		}
	}
	return s.constants[value]
}

func (s *isa) number(value float64) mem { return s.bits(math.Float64bits(value)) }

// scalar broadcasts the float64 parameter of that name. Loading it first would
// take an SSE instruction, which among wide ones stalls for hundreds of cycles.
func (s *isa) scalar(name string) vector {
	param, err := build.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	v := s.vector()
	build.VBROADCASTSD(param.Addr, v)
	return v
}

func (s *isa) load(from mem) vector {
	if s.tail == nil {
		return s.copyOf(from)
	}
	v := s.vector()
	if s.wide() {
		build.VMOVUPD_Z(from, s.tail, v)
	} else {
		build.VMASKMOVPD(from, s.tail, v)
	}
	return v
}

func (s *isa) store(v vector, to mem) {
	switch {
	case s.tail == nil:
		build.VMOVUPD(v, to)
	case s.wide():
		build.VMOVUPD(v, s.tail, to)
	default:
		build.VMASKMOVPD(v, s.tail, to)
	}
}

// blend takes chosen in the lanes of mask, and otherwise in the rest.
func (s *isa) blend(mask, chosen op, otherwise vector) vector {
	v := s.vector()
	if s.wide() {
		build.VBLENDMPD(chosen, otherwise, mask, v)
	} else {
		build.VBLENDVPD(mask, chosen, otherwise, v)
	}
	return v
}

// where returns the mask of the lanes in which a compares so with b.
func (s *isa) where(a vector, predicate uint8, b op) op {
	var mask op = build.YMM()
	if s.wide() {
		mask = build.K()
	}
	build.VCMPPD(operand.U8(predicate), b, a, mask)
	return mask
}

// firstLanes returns the mask of the first n lanes, for n below s.lanes.
func (s *isa) firstLanes(n reg.Register) op {
	if s.wide() {
		bits, mask := build.GP64(), build.K()
		build.MOVQ(operand.I32(-1), bits)
		build.BZHIQ(n, bits, bits)
		build.KMOVW(bits.As32(), mask)
		return mask
	}
	if s.ramp == nil {
		ramp := build.GLOBL("ramp", build.RODATA|build.NOPTR)
		for lane := range s.lanes {
			build.DATA(8*lane, operand.U64(lane))
		}
		s.ramp = &ramp
	}
	mask := build.YMM()
	build.VMOVQ(n, mask.AsX())
	build.VPBROADCASTQ(mask.AsX(), mask)
	build.VPCMPGTQ(*s.ramp, mask, mask)
	return mask
}

// slice returns the address of the slice parameter of that name.
func slice(name string) reg.Register { return build.Load(build.Param(name).Base(), build.GP64()) }

func length(name string) reg.Register { return build.Load(build.Param(name).Len(), build.GP64()) }

// each emits body over n elements: unroll vectors at a time, then one at a
// time, then once under a mask. Body is given the way to address a slice's
// current vector, and which of the unrolled copies it is.
func (s *isa) each(n reg.Register, unroll int, body func(at func(reg.Register) mem, copy int)) {
	i := build.GP64()
	build.XORQ(i, i)
	emit := func(copy int) {
		body(func(base reg.Register) mem { return mem{Base: base, Index: i, Scale: 8, Disp: 8 * s.lanes * copy} }, copy)
	}
	widths := []int{unroll, 1}
	if unroll == 1 {
		widths = widths[1:]
	}
	for _, width := range widths {
		top, end := fmt.Sprintf("by%d", width), fmt.Sprintf("after%d", width)
		step := operand.U8(width * s.lanes)
		build.Label(top)
		build.CMPQ(n, step)
		build.JL(operand.LabelRef(end))
		for copy := range width {
			emit(copy)
		}
		build.ADDQ(step, i)
		build.SUBQ(step, n)
		build.JMP(operand.LabelRef(top))
		build.Label(end)
	}
	build.TESTQ(n, n)
	build.JZ(operand.LabelRef("done"))
	s.tail = s.firstLanes(n)
	emit(0)
	s.tail = nil
	build.Label("done")
}

// fold combines the lanes of v into the lowest.
func (s *isa) fold(combine func(...op), v vector) reg.Register {
	other := build.YMM()
	if s.wide() {
		build.VEXTRACTF64X4(operand.U8(1), v, other)
		combine(other, v.AsY(), v.AsY())
	}
	if s.wide() {
		build.VEXTRACTF64X2(operand.U8(1), v.AsY(), other.AsX())
	} else {
		build.VEXTRACTF128(operand.U8(1), v, other.AsX())
	}
	combine(other.AsX(), v.AsX(), v.AsX())
	build.VUNPCKHPD(v.AsX(), v.AsX(), other.AsX())
	combine(other.AsX(), v.AsX(), v.AsX())
	return v.AsX()
}

func leave() {
	build.VZEROUPPER()
	build.RET()
}
