package glm

import (
	"context"
	"math"
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// An ascent is one climb to a multinomial's mode. Conjugate gradients find each
// Newton step, guided by a curvature that may be old or approximate.
type ascent struct {
	*Multinomial
	ctx       context.Context
	precision float64
	prior     []float64 // the precision of each coefficient
	curvature *curvature
	// spent counts the products since the curvature was measured.
	spent float64
	mode  Mode
}

func (m *Multinomial) ascend(ctx context.Context, precision float64, start *MultinomialFit) (*ascent, error) {
	a := &ascent{Multinomial: m, ctx: ctx, precision: precision, prior: m.priorOf(precision)}
	beta := make([]float64, len(a.prior))
	if start != nil {
		copy(beta, m.turn(start.Coefficients, m.width, linalg.Matrix.AddABt).Data)
		if c := start.curvature; c != nil && c.span == m.span {
			a.curvature = c.under(a.prior)
		}
	}
	m.weigh()
	m.solver.Tolerance = m.Tolerance
	first, err := a.try(beta)
	if err == nil {
		a.mode, err = m.solver.climb(first, a.try)
	}
	return a, err
}

func (m *Multinomial) priorOf(precision float64) []float64 {
	return slices.Repeat(append(slices.Repeat([]float64{precision}, m.width-1), m.InterceptPrecision), m.classes)
}

// turn multiplies the slopes by the span, to take them into or out of it.
func (m *Multinomial) turn(from linalg.Matrix, width int, addProduct func(to linalg.Matrix, scale float64, a, b linalg.Matrix)) linalg.Matrix {
	if m.span == nil {
		return from
	}
	to := linalg.New(m.classes, width)
	for c := range m.classes {
		vector := func(row []float64) linalg.Matrix {
			return linalg.Matrix{Rows: 1, Columns: len(row) - 1, Data: row[:len(row)-1]}
		}
		addProduct(vector(to.Row(c)), 1, vector(from.Row(c)), *m.span)
		to.Row(c)[width-1] = from.At(c, from.Columns-1)
	}
	return to
}

func (a *ascent) fit() *MultinomialFit {
	fit := &MultinomialFit{Coefficients: a.matrix(a.mode.Beta), Precision: a.precision, Log: a.mode.Log, curvature: a.curvature}
	if a.span != nil {
		fit.Coefficients = a.turn(fit.Coefficients, a.span.Columns+1, linalg.Matrix.AddAB)
	}
	fit.LogLikelihood = fit.Log + a.penalty(a.mode.Beta)
	return fit
}

func (a *ascent) penalty(beta []float64) (sum float64) {
	for i, b := range beta {
		sum += a.prior[i] * b * b / 2
	}
	return sum
}

func (a *ascent) try(beta []float64) (trial, error) {
	p, err := a.at(a.ctx, beta)
	if err != nil || math.IsNaN(p.Log) {
		return trial{Log: math.Inf(-1)}, err
	}
	simd.MulSub(p.Gradient, p.Gradient, a.prior, beta)
	return trial{Beta: beta, Log: p.Log - a.penalty(beta), solve: func(t *trial) (err error) {
		if t.step, err = a.step(p.Gradient); err == nil {
			t.decrement = simd.Dot(t.step, p.Gradient)
			t.left = t.decrement
		}
		return err
	}}, nil
}

// refresh measures the curvature at the last trial.
func (a *ascent) refresh() error {
	c, err := a.measure(a.ctx)
	if err != nil {
		return err
	}
	if a.curvature, a.spent = c.under(a.prior), 0; a.curvature == nil {
		return ErrNoMode
	}
	return nil
}

// step returns Newton's step from the last trial, the more exactly the nearer
// the mode is. It measures the curvature anew once making do has cost as much.
func (a *ascent) step(gradient []float64) ([]float64, error) {
	fresh := a.curvature == nil || a.spent+1 >= a.curvature.cost
	if fresh {
		if err := a.refresh(); err != nil {
			return nil, err
		}
	}
	direction := a.curvature.solve(gradient)
	if fresh && a.curvature.exact {
		return direction, nil
	}
	step, residual := make([]float64, len(gradient)), slices.Clone(gradient)
	square := simd.Dot(residual, direction)
	enough := max(square*min(0.03, math.Sqrt(square)), min(square, a.Tolerance)/30)
	for i := 0; i < 200 && square > enough; i++ {
		product, err := a.times(a.ctx, direction)
		if err != nil {
			return nil, err
		}
		a.spent++
		simd.MulAdd(product, product, a.prior, direction)
		length := square / simd.Dot(direction, product)
		simd.AddScaled(step, step, direction, length)
		simd.AddScaled(residual, residual, product, -length)
		guided, last := a.curvature.solve(residual), square
		square = simd.Dot(residual, guided)
		simd.AddScaled(direction, guided, direction, square/last)
	}
	return step, nil
}
