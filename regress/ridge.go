package regress

import (
	"context"
	"math"
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/internal/zellner"
)

// Under ridge and ard, slope j is N(0, σ²/λⱼ). With σ² at its best, the log
// evidence against the intercept-only model is
//
//	−½ ln det(I + Λ⁻¹XᵀX) − (n−1)/2·ln e,  e = 1 − yᵀX(XᵀX + Λ)⁻¹Xᵀy,
//
// and σ² = e/(n−1). The penalties λ stay within these bounds; past the upper a column is left out.
const leastPenalty, mostPenalty = 1e-11, 1e8

func (g gaussian) shrink(ctx context.Context, model *scored) (err error) {
	if columns := g.ColumnsOf(model.Terms); len(columns) > 0 && g.settings.Prior == Ridge {
		g.ridge(model, columns)
	} else if len(columns) > 0 {
		err = g.ard(ctx, model, columns)
	}
	if model.Penalties == nil {
		model.Terms, model.LogEvidence = nil, 0
	}
	if columns, _ := g.penalised(*model); g.score.Allows(len(columns)) {
		unpenalised, _ := g.solve(columns, nil)
		g.setFit(model, unpenalised.rss)
	}
	return err
}

// penalised returns the columns that a model under ridge or ard uses, with the penalty of each.
func (p *problem) penalised(model scored) (columns []int, penalties []float64) {
	if model.Penalties == nil {
		return p.ColumnsOf(model.Terms), nil
	}
	for i, j := range p.ColumnsOf(model.Terms) {
		if penalty := model.Penalties[min(i, len(model.Penalties)-1)]; penalty > 0 {
			columns, penalties = append(columns, j), append(penalties, penalty)
		}
	}
	return columns, penalties
}

// byRows reports whether it is cheaper to work with the rows' Gram matrix K = XXᵀ.
func (p *problem) byRows(columns []int) bool {
	return p.wide() && p.settings.Prior == Ridge && len(columns) > p.root.Rows
}

// kernel returns K bordered by the response.
func (p *problem) kernel(x linalg.Matrix) linalg.Matrix {
	r := x.Columns
	inner, bordered := x.Transposed().Gram(), linalg.New(r+1, r+1)
	for i, y := range p.byColumn.Row(p.y) {
		copy(bordered.Row(i), inner.Row(i))
		bordered.Row(i)[r], bordered.Row(r)[i] = y, y
	}
	return bordered
}

func (p *problem) ridge(model *scored, columns []int) {
	var resolvent linalg.Resolvent
	if p.byRows(columns) {
		resolvent = linalg.NewResolvent(p.kernel(p.rootOf(columns)))
	} else {
		resolvent = linalg.NewResolvent(p.square(columns))
	}
	logEvidence := func(logPenalty float64) float64 {
		penalty := math.Exp(logPenalty)
		logDet, quadratic := resolvent.At(penalty)
		e := 1 - quadratic
		if p.byRows(columns) {
			e = penalty * quadratic
		}
		return -logDet/2 - (p.n-1)/2*math.Log(floored(e))
	}
	// Where the columns can pass through every row, the evidence levels off as λ falls, and soon varies only by rounding.
	least := leastPenalty
	if float64(len(columns)) >= p.n-1 {
		least = 1e-6
	}
	logPenalty, best := special.Maximise(logEvidence, math.Log(least), math.Log(mostPenalty), 128, 1e-7)
	if best > 1e-7 {
		model.Penalties, model.LogEvidence = []float64{math.Exp(logPenalty)}, best
	}
}

// solveByRows is solve for one penalty, through (XᵀX + λI)⁻¹ = (I − Xᵀ(K + λI)⁻¹X)/λ.
func (p *problem) solveByRows(columns []int, penalty float64) solution {
	x := p.rootOf(columns)
	m, r := p.kernel(x), x.Columns
	for i := range r {
		m.Row(i)[i] += penalty
	}
	m.Sweep(0, r, 0)
	slopes := normal{Columns: columns, Mean: make([]float64, len(columns)), Covariance: linalg.New(r, r), Basis: x, Diagonal: 1 / penalty}
	for i := range r {
		simd.Scale(slopes.Covariance.Row(i), m.Row(i), 1/penalty)
	}
	for j := range columns {
		slopes.Mean[j] = simd.Dot(x.Row(j), m.Row(r))
	}
	return solution{slopes, floored(-penalty * m.At(r, r))}
}

// fullComponent returns the posterior of a model under ridge, ard or the Jeffreys prior.
func (p *problem) fullComponent(model scored) *component {
	c := &component{weight: model.Probability, shrinkages: []zellner.Shrinkage{{Weight: 1}}}
	if columns, penalties := p.penalised(model); p.byRows(columns) {
		c.solution = p.solveByRows(columns, slices.Min(penalties))
	} else {
		c.solution, _ = p.solve(columns, penalties)
	}
	return c
}
