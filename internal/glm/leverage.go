package glm

import (
	"context"
	"math"
	"slices"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// Jeffreys finds the mode under the prior √det(XᵀWX), which for the logit is
// Firth's estimate. Its Covariance is (XᵀWX)⁻¹ there.
//
// The gradient is that of a likelihood in which a row of leverage h gains h/2
// events, and for the logit h trials. Steps follow that likelihood's curvature;
// those of the plain one overshoot where h is near 1.
func (s *Solver) Jeffreys(ctx context.Context, columns []int, start []float64) (Mode, error) {
	// Over many rows no leverage is large, and the plain curvature serves.
	tall := s.Rows() >= 1000*len(start)
	try := func(beta []float64) (trial, error) {
		plain, err := s.At(ctx, columns, beta)
		if err != nil {
			return trial{}, err
		}
		root, logDet, ok := linalg.Unpack(plain.Information, len(beta)).InverseRoot()
		if !ok {
			return trial{Log: math.Inf(-1)}, nil
		}
		largest := make([]float64, len(s.Blocks))
		gained, err := s.sum(ctx, len(beta), linalg.PackedSize(len(beta)), func(to *Point, v *vectors, block int) {
			b := s.Blocks[block]
			v.set(s.Link, b, columns, beta)
			leverages := v.leverages(b, columns, root, s.Weight)
			largest[block] = simd.Max(leverages)
			if simd.Scale(v.residual, leverages, 0.5); s.Link == Logit {
				simd.MulSub(v.residual, v.residual, leverages, v.mean)
			}
			b.addDots(to.Gradient, columns, v.residual)
			if s.Link == Logit && (!tall || largest[block] > 0.05) {
				for i, h := range leverages {
					v.root[i] *= math.Sqrt(h)
				}
				v.addInformation(to.Information, b, columns)
			}
		})
		if err != nil {
			return trial{}, err
		}
		simd.Add(gained.Gradient, gained.Gradient, plain.Gradient)
		simd.Add(gained.Information, gained.Information, plain.Information)
		t := newTrial(beta, plain.Log+logDet/2, gained.bordered())
		t.Covariance, t.LogDet, t.LogLikelihood = root.Transposed().Gram(), logDet, plain.Log
		// Both the curvature left out and its change along a step are of the order of the leverages.
		h := slices.Max(largest)
		if t.left = t.decrement * min(1, 4*h*(h+t.decrement)); tall {
			t.left /= 100 // since the largest is then far above those that count
		}
		return t, nil
	}
	first, err := try(slices.Clone(start))
	if err != nil {
		return Mode{}, err
	}
	return s.climb(first, try)
}

// leverages returns weight·wᵢ·|root·xᵢ|² for each row, for a lower triangular root. It overwrites eta.
func (v *vectors) leverages(b Block, columns []int, root linalg.Matrix, weight float64) []float64 {
	leverages, k := v.eta, len(columns)
	clear(leverages)
	n := len(leverages)
	v.rows = bulk.Resized(v.rows, simd.ProductRows*n)
	for top := 0; top <= k; top += simd.ProductRows {
		strip := linalg.Matrix{Rows: min(simd.ProductRows, k+1-top), Columns: n, Data: v.rows}
		for i := range strip.Rows {
			simd.Affine(strip.Row(i), b.Y, 0, 0, root.At(top+i, k))
		}
		for at, count := range runs(columns[:min(top+strip.Rows, k)]) {
			weights := simd.Strided{Data: root.Data[top*root.Columns+at:], Down: root.Columns, Across: 1}
			simd.AddProduct(strip.Data, n, weights, b.from(columns[at]), b.X.Columns, strip.Rows, n, count, 1)
		}
		for i := range strip.Rows {
			simd.MulAdd(leverages, leverages, strip.Row(i), strip.Row(i))
		}
	}
	simd.Mul(leverages, leverages, v.root)
	simd.Mul(leverages, leverages, v.root)
	simd.Scale(leverages, leverages, weight)
	return leverages
}

// Inflation returns how many times the coefficients' variance, by the sandwich, is
// what the likelihood says: the mean of Pearson's r²/(1−h), weighted by the leverages h.
// It also returns that mean's degrees of freedom, which are 0 if there is none.
func (s *Solver) Inflation(ctx context.Context, columns []int, beta []float64) (ratio, df float64, err error) {
	at, err := s.At(ctx, columns, beta)
	if err != nil {
		return 0, 0, err
	}
	root, _, ok := linalg.Unpack(at.Information, len(beta)).InverseRoot()
	if !ok {
		return 0, 0, nil
	}
	sums, err := s.sum(ctx, 3, 0, func(to *Point, v *vectors, block int) {
		v.set(s.Link, s.Blocks[block], columns, beta)
		for i, h := range v.leverages(s.Blocks[block], columns, root, s.Weight) {
			if r := v.residual[i] / v.root[i]; 0 < h && h < 0.99 { // a row that fits itself says nothing
				to.Gradient[0], to.Gradient[1], to.Gradient[2] = to.Gradient[0]+h*r*r/(1-h), to.Gradient[1]+h, to.Gradient[2]+h*h
			}
		}
	})
	if err != nil || !(sums.Gradient[2] > 0) {
		return 0, 0, err
	}
	weighted, total, squares := sums.Gradient[0], sums.Gradient[1], sums.Gradient[2]
	return weighted / total, total * total / squares, nil
}
