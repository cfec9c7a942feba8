package cluster

import (
	"math"

	"github.com/occam/occam/internal/simd"
)

// groups numbers the parts from 1 so that those with no gap between them share
// a number. A mixture spends several normals on one skewed or heavy-tailed
// group, but then its density has no valley between them. So each part joins
// the highest one that it can climb to without going down by more than a fifth.
func groups(parts []part, r *rows) []int {
	numeric := make([]part, len(parts))
	var centres [][]float64
	for i, p := range parts {
		numeric[i], centres = part{Weight: p.Weight, Mean: p.Mean, Covariance: p.Covariance}, append(centres, p.Mean)
	}
	parent := make([]int, len(parts))
	for i := range parent {
		parent[i] = i
	}
	if terms, ok := termsOf(numeric, new(coding)); ok && len(r.numbers) > 0 {
		heights := logDensityAt(numeric, centres)
		for i := range parts {
			for j := range parts {
				if heights[j] > heights[parent[i]] && alikeInLevels(parts[i], parts[j], r) &&
					simd.Min(logDensityAt(numeric, ridge(&terms[i], &terms[j]))) > heights[i]+math.Log(0.8) {
					parent[i] = j
				}
			}
		}
	}
	numbers, numberOf := make([]int, len(parts)), map[int]int{}
	for i := range parts {
		top := i
		for parent[top] != top {
			top = parent[top]
		}
		if numberOf[top] == 0 {
			numberOf[top] = len(numberOf) + 1
		}
		numbers[i] = numberOf[top]
	}
	return numbers
}

// alikeInLevels reports whether the factors do little to tell two parts apart, by Bhattacharyya's coefficient.
func alikeInLevels(a, b part, r *rows) bool {
	overlap := 1.0
	r.eachFactor(func(_, from, to int) {
		var sum float64
		for l := from; l < to; l++ {
			sum += math.Sqrt(a.Shares[l] * b.Shares[l])
		}
		overlap *= sum
	})
	return overlap > 0.8
}

// ridge returns points of the curve between two normals' means on which every
// peak and saddle of their mixtures lies: (Λ₁ + tΛ₂)⁻¹(Λ₁μ₁ + tΛ₂μ₂) (Ray and Lindsay 2005).
func ridge(a, b *term) (points [][]float64) {
	d := len(a.mean)
	s := shapeOf(d, len(a.precision))
	sum, pull, step := make([]float64, s.size()), make([]float64, d), make([]float64, d)
	simd.Sub(step, b.mean, a.mean)
	s.times(pull, b.precision, step)
	// The curve is walked about the t at which the two have like volumes.
	var v inverse
	for u := -6.0; u <= 6; u += 0.5 {
		t := math.Exp(u + (b.logDet-a.logDet)/float64(2*d))
		if simd.AddScaled(sum, a.precision, b.precision, t); v.set(s, sum, true) {
			point := make([]float64, d)
			s.times(step, v.precision, pull)
			simd.AddScaled(point, a.mean, step, t)
			points = append(points, point)
		}
	}
	return points
}

// logDensityAt returns the log density of a mixture without factors at some points.
func logDensityAt(parts []part, points [][]float64) []float64 {
	r := rows{numbers: make([][]float64, len(parts[0].Mean))}
	for _, point := range points {
		for j, v := range point {
			r.numbers[j] = append(r.numbers[j], v)
		}
	}
	return r.pack(upTo(len(points))).collect(parts, logDensities)
}

// upTo returns the first n rows.
func upTo(n int) []int32 {
	order := make([]int32, n)
	for i := range order {
		order[i] = int32(i)
	}
	return order
}
