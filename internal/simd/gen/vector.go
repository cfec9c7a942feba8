package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

// elementwise emits dst[i] = formula(inputs[i]..., scalars...).
func (s *isa) elementwise(name, signature string, inputs, scalars []string, formula func(v []vector) vector) {
	declare(name+s.name, signature)
	var bases []reg.Register
	for _, input := range inputs {
		bases = append(bases, slice(input))
	}
	var constants []vector
	for _, name := range scalars {
		constants = append(constants, s.scalar(name))
	}
	dst := slice("dst")
	s.each(length("dst"), 1, func(at func(reg.Register) mem, _ int) {
		var values []vector
		for _, base := range bases {
			values = append(values, s.load(at(base)))
		}
		s.store(formula(append(values, constants...)), at(dst))
	})
	leave()
}

func (s *isa) arithmetic() {
	binary := func(name string, instruction func(...op)) {
		s.elementwise(name, "func(dst, a, b []float64)", []string{"a", "b"}, nil,
			func(v []vector) vector { return s.do(instruction, v[0], v[1]) })
	}
	binary("mul", build.VMULPD)
	binary("div", build.VDIVPD)
	binary("larger", build.VMAXPD)
	s.elementwise("sqrt", "func(dst, x []float64)", []string{"x"}, nil,
		func(v []vector) vector { build.VSQRTPD(v[0], v[0]); return v[0] })
	fused := func(instruction func(...op)) func(v []vector) vector {
		return func(v []vector) vector { instruction(v[2], v[1], v[0]); return v[0] }
	}
	const ternary = "func(dst, a, b, c []float64)"
	s.elementwise("mulAdd", ternary, []string{"a", "b", "c"}, nil, fused(build.VFMADD231PD))
	s.elementwise("mulSub", ternary, []string{"a", "b", "c"}, nil, fused(build.VFNMADD231PD))
	s.elementwise("addScaled", "func(dst, a, b []float64, scale float64)", []string{"a", "b"}, []string{"scale"}, fused(build.VFMADD231PD))
	s.elementwise("affine", "func(dst, x []float64, origin, scale, offset float64)", []string{"x"}, []string{"origin", "scale", "offset"},
		func(v []vector) vector {
			result := s.do(build.VSUBPD, v[0], v[1])
			build.VFMADD213PD(v[3], v[2], result)
			return result
		})
}

// reduction emits a fold of the slice a. Step updates one accumulator.
func (s *isa) reduction(start float64, combine func(...op), step func(accumulator vector, at func(reg.Register) mem)) {
	const unroll = 4 // hides the latency of the accumulating instruction
	var accumulators [unroll]vector
	for i := range accumulators {
		accumulators[i] = s.copyOf(s.number(start))
	}
	s.each(length("a"), unroll, func(at func(reg.Register) mem, copy int) { step(accumulators[copy], at) })
	total := s.do(combine, s.do(combine, accumulators[0], accumulators[1]), s.do(combine, accumulators[2], accumulators[3]))
	s.returnFolded(combine, total)
}

func (s *isa) returnFolded(combine func(...op), total vector) {
	result := build.XMM()
	build.VMOVAPD(s.fold(combine, total), result)
	build.Store(result, build.ReturnIndex(0))
	leave()
}

// loadOr loads a vector whose lanes past the end hold filler.
func (s *isa) loadOr(from mem, filler vector) vector {
	if s.tail == nil {
		return s.load(from)
	}
	return s.blend(s.tail, s.load(from), filler)
}

func (s *isa) reductions() {
	declare("dot"+s.name, "func(a, b []float64) float64")
	a, b := slice("a"), slice("b")
	s.reduction(0, build.VADDPD, func(sum vector, at func(reg.Register) mem) {
		build.VFMADD231PD(s.load(at(a)), s.load(at(b)), sum)
	})

	declare("sumAbout"+s.name, "func(a []float64, origin float64) float64")
	a = slice("a")
	origin := s.scalar("origin")
	s.reduction(0, build.VADDPD, func(sum vector, at func(reg.Register) mem) {
		build.VADDPD(s.do(build.VSUBPD, s.loadOr(at(a), origin), origin), sum, sum)
	})

	extreme := func(name string, start float64, pick func(...op)) {
		declare(name+s.name, "func(a []float64) float64")
		a := slice("a")
		s.reduction(start, pick, func(best vector, at func(reg.Register) mem) {
			pick(best, s.loadOr(at(a), best), best) // a NaN yields the second operand, best
		})
	}
	extreme("min", math.Inf(1), build.VMINPD)
	extreme("max", math.Inf(-1), build.VMAXPD)
}
