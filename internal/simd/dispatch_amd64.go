//go:build !purego

package simd

import "golang.org/x/sys/cpu"

// available lists the implementations that this processor runs, fastest first.
func available() []kernels {
	x86 := &cpu.X86
	if !(x86.HasAVX2 && x86.HasFMA && x86.HasBMI1 && x86.HasBMI2 && x86.HasPOPCNT) {
		return []kernels{portable}
	}
	avx2 := kernels{
		name: "AVX2",
		mul:  mulAVX2, div: divAVX2, larger: largerAVX2, mulAdd: mulAddAVX2, mulSub: mulSubAVX2,
		addScaled: addScaledAVX2, affine: affineAVX2, exp: expAVX2, log: logAVX2, sqrt: sqrtAVX2,
		rotate: rotateAVX2, reflectRow: reflectRowAVX2,
		runEdges: runEdgesAVX2, prefetch: prefetchAVX2,
		countBoth: countBothAVX2, intersect: intersectAVX2,
		dot: dotAVX2, quadratic: quadraticAVX2, sumAbout: sumAboutAVX2, min: minAVX2, max: maxAVX2,
		triangleDistances: triangleDistancesAVX2, diagonalDistances: diagonalDistancesAVX2, deviations: deviationsAVX2,
		productColumns: 8, productTile: productTileAVX2, eliminate: eliminateAVX2, addSquares: addSquaresAVX2, sinPi: sinPiAVX2, addStirling: addStirlingAVX2,
		downdate: downdateAVX2, runSteps: runStepsAVX2,
		tileRows: 3, dotTile: dotTileAVX2, positions: positionsAVX2, decimals: decimalsAVX2,
	}
	if !(x86.HasAVX512F && x86.HasAVX512DQ && x86.HasAVX512BW && x86.HasAVX512VL) {
		return []kernels{avx2, portable}
	}
	avx512 := kernels{
		name: "AVX-512",
		mul:  mulAVX512, div: divAVX512, larger: largerAVX512, mulAdd: mulAddAVX512, mulSub: mulSubAVX512,
		addScaled: addScaledAVX512, affine: affineAVX512, exp: expAVX512, log: logAVX512, sqrt: sqrtAVX512,
		rotate: rotateAVX512, reflectRow: reflectRowAVX512,
		runEdges: runEdgesAVX2, prefetch: prefetchAVX2,
		countBoth: countBothAVX512, intersect: intersectAVX512,
		dot: dotAVX512, quadratic: quadraticAVX512, sumAbout: sumAboutAVX512, min: minAVX512, max: maxAVX512,
		triangleDistances: triangleDistancesAVX512, diagonalDistances: diagonalDistancesAVX512, deviations: deviationsAVX512,
		productColumns: 32, productTile: productTileAVX512, eliminate: eliminateAVX512, addSquares: addSquaresAVX512, sinPi: sinPiAVX512, addStirling: addStirlingAVX512,
		downdate: downdateAVX512, runSteps: runStepsAVX512,
		tileRows: 6, dotTile: dotTileAVX512, positions: positionsAVX512,
		decimals: decimalsAVX2, // a cell fills no more than 128 bits
	}
	return []kernels{avx512, avx2, portable}
}
