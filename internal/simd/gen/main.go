// Command gen writes the amd64 kernels of package simd. Each kernel is
// described once, against an instruction set that is either AVX2 or AVX-512.
package main

import (
	"github.com/mmcloughlin/avo/build"
)

func main() {
	build.ConstraintExpr("!purego")
	for _, s := range []*isa{{name: "AVX2", lanes: 4}, {name: "AVX512", lanes: 8}} {
		s.arithmetic()
		s.reductions()
		s.orthogonal()
		s.quadratic()
		s.exp()
		s.log()
		s.dotTile()
		s.lockstep()
		s.productTile()
		s.eliminate()
		s.addSquares()
		s.sinPi()
		s.addStirling()
		s.panel()
		s.positions()
		s.bitset()
		if !s.wide() {
			s.runEdges()
		}
	}
	decimals()
	prefetch()
	build.Generate()
}

// declare starts a kernel, none of which lets a pointer escape.
func declare(name, signature string) {
	build.TEXT(name, build.NOSPLIT, signature)
	build.Pragma("noescape")
}
