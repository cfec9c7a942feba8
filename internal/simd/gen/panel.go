package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// group is how many vectors of a panel's rows the distance kernels take at once.
const group = 4

func (s *isa) panel() {
	s.distances("triangleDistances", s.triangleTerms)
	s.distances("diagonalDistances", s.diagonalTerms)
	s.deviations()
}

// terms emits the loop that adds the squares for one group of rows, which start at x.
// Stride is in bytes; root and shift are copies that it may advance.
type terms func(sums [group]vector, x, stride, d, root, shift reg.Register)

// distances emits dst = |root·x − shift|² for a whole number of groups of rows.
func (s *isa) distances(name string, add terms) {
	declare(name+s.name, "func(dst, x []float64, stride int, root, shift []float64)")
	dst, n, x, d := slice("dst"), length("dst"), slice("x"), length("shift")
	stride := build.Load(build.Param("stride"), build.GP64())
	build.SHLQ(operand.U8(3), stride)
	build.Label("group")
	var sums [group]vector
	for i := range sums {
		sums[i] = s.zero()
	}
	add(sums, x, stride, d, slice("root"), slice("shift"))
	for i, sum := range sums {
		s.store(sum, s.nth(dst, i))
	}
	build.ADDQ(operand.U32(8*group*s.lanes), dst)
	build.ADDQ(operand.U32(8*group*s.lanes), x)
	build.SUBQ(operand.U8(group*s.lanes), n)
	build.JG(operand.LabelRef("group"))
	leave()
}

func (s *isa) nth(base reg.Register, i int) mem { return mem{Base: base, Disp: 8 * s.lanes * i} }

func (s *isa) spread(from mem) vector {
	v := s.vector()
	build.VBROADCASTSD(from, v)
	return v
}

func duplicate(r reg.Register) reg.Register {
	other := build.GP64()
	build.MOVQ(r, other)
	return other
}

// addScaledSquare emits sums += (shift − root·x)² for one column.
func (s *isa) addScaledSquare(sums [group]vector, x, root, shift reg.Register) {
	scale := s.spread(mem{Base: root})
	for i, sum := range sums {
		term := s.spread(mem{Base: shift})
		build.VFNMADD231PD(s.nth(x, i), scale, term)
		build.VFMADD231PD(term, term, sum)
	}
}

func (s *isa) diagonalTerms(sums [group]vector, x, stride, d, root, shift reg.Register) {
	column, left := duplicate(x), duplicate(d)
	build.Label("column")
	s.addScaledSquare(sums, column, root, shift)
	build.ADDQ(stride, column)
	build.ADDQ(operand.U8(8), root)
	build.ADDQ(operand.U8(8), shift)
	build.DECQ(left)
	build.JG(operand.LabelRef("column"))
}

// triangleTerms takes the rows of the root in pairs, which share their loads, after the first alone if d is odd.
func (s *isa) triangleTerms(sums [group]vector, x, stride, d, root, shift reg.Register) {
	row := build.GP64()
	build.MOVQ(d, row)
	build.ANDQ(operand.U8(1), row)
	build.JZ(operand.LabelRef("pair"))
	s.addScaledSquare(sums, x, root, shift)
	build.LEAQ(mem{Base: root, Index: d, Scale: 8}, root)

	build.Label("pair")
	build.CMPQ(row, d)
	build.JGE(operand.LabelRef("summed"))
	var pair [2][group]vector
	for r := range pair {
		for i := range group {
			pair[r][i] = s.spread(mem{Base: shift, Index: row, Scale: 8, Disp: 8 * r})
		}
	}
	build.ADDQ(operand.U8(2), row)
	column, entry, left := duplicate(x), duplicate(root), duplicate(row)
	build.Label("column")
	upper, lower := s.spread(mem{Base: entry}), s.spread(mem{Base: entry, Index: d, Scale: 8})
	for i := range group {
		values := s.load(s.nth(column, i))
		build.VFNMADD231PD(values, upper, pair[0][i])
		build.VFNMADD231PD(values, lower, pair[1][i])
	}
	build.ADDQ(stride, column)
	build.ADDQ(operand.U8(8), entry)
	build.DECQ(left)
	build.JG(operand.LabelRef("column"))
	for _, terms := range pair {
		for i, term := range terms {
			build.VFMADD231PD(term, term, sums[i])
		}
		build.LEAQ(mem{Base: root, Index: d, Scale: 8}, root)
	}
	build.JMP(operand.LabelRef("pair"))
	build.Label("summed")
}

// deviations emits dst = weights·(x − origin), and returns Σ dst and Σ dst·(x − origin).
func (s *isa) deviations() {
	declare("deviations"+s.name, "func(dst, x, weights []float64, origin float64) (sum, squares float64)")
	dst, x, weights, origin := slice("dst"), slice("x"), slice("weights"), s.scalar("origin")
	var totals [2][group]vector
	for i := range group {
		totals[0][i], totals[1][i] = s.zero(), s.zero()
	}
	s.each(length("dst"), group, func(at func(reg.Register) mem, copy int) {
		deviation := s.do(build.VSUBPD, s.load(at(x)), origin)
		weighted := s.do(build.VMULPD, deviation, s.load(at(weights)))
		s.store(weighted, at(dst))
		build.VADDPD(weighted, totals[0][copy], totals[0][copy])
		build.VFMADD231PD(weighted, deviation, totals[1][copy])
	})
	for i, t := range totals {
		result := build.XMM()
		build.VMOVAPD(s.fold(build.VADDPD, s.do(build.VADDPD, s.do(build.VADDPD, t[0], t[1]), s.do(build.VADDPD, t[2], t[3]))), result)
		build.Store(result, build.ReturnIndex(i))
	}
	leave()
}
