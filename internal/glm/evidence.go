package glm

import (
	"context"
	"math"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// Laplace is Fit with the evidence. That is approximated class by class where the whole Hessian would be too dear.
func (m *Multinomial) Laplace(ctx context.Context, precision float64, start *MultinomialFit) (*MultinomialFit, error) {
	a, err := m.ascend(ctx, precision, start)
	if err != nil {
		return nil, err
	}
	at, err := a.try(a.mode.Beta)
	if err != nil {
		return nil, err
	}
	a.mode = at.Mode
	if err := a.refresh(); err != nil {
		return nil, err
	}
	fit := a.fit()
	fit.LogEvidence = fit.Log - a.curvature.logDet/2
	return fit, nil
}

// Tune is Laplace at the precision that the evidence sets.
//
// The peak of Laplace's evidence rewards slopes for growing until the likelihood is flat, and overfits
// classes that nearly separate. MacKay's fixed point holds the curvature still, and shrinks them too
// much. The two agree when the posterior is normal; otherwise their geometric mean predicts better than either.
func (m *Multinomial) Tune(ctx context.Context, start *MultinomialFit) (*MultinomialFit, error) {
	rows, squares := m.sizes()
	if !(squares > 0) || m.classes == 1 {
		return m.Laplace(ctx, 1, start)
	}
	// The prior's variance of a logit is squares/rows/precision: at most 1e5, and at least what no data could show.
	unit := math.Log(squares / rows)
	low, high, guess := unit-math.Log(1e5), unit+math.Log(100*(1+rows)), unit-3
	if start != nil {
		guess = min(max(math.Log(start.Precision), low), high)
	}
	at := func(logPrecision float64) (*MultinomialFit, error) {
		occam.ReportProgress(ctx, "maximising the evidence", -1)
		fit, err := m.Laplace(ctx, math.Exp(logPrecision), start)
		if err == nil {
			start = fit
		}
		return fit, err
	}
	fixed, fit, err := m.fixedPoint(at, guess, low, high)
	if err != nil {
		return nil, err
	}
	peak, _ := special.Climb(func(u float64) float64 {
		if u == fixed {
			return fit.LogEvidence
		}
		if other, err := at(u); err == nil {
			return other.LogEvidence
		}
		return math.Inf(-1)
	}, fixed, 0.6, low, high, 0.31)
	if peak == fixed {
		return fit, ctx.Err()
	}
	return at((peak + fixed) / 2)
}

// fixedPoint finds the log precision at which the gap is 0, by secants between bounds that close in on it.
func (m *Multinomial) fixedPoint(at func(float64) (*MultinomialFit, error), u, low, high float64) (float64, *MultinomialFit, error) {
	const tolerance, longestMove = 0.1, 3.0
	above, below := math.Inf(1), math.Inf(-1)
	var lastU, lastGap float64
	for step := 0; ; step++ {
		fit, err := at(u)
		if err != nil {
			return 0, nil, err
		}
		gap := m.gap(fit)
		move := math.Copysign(longestMove, gap)
		if slope := (gap - lastGap) / (u - lastU); step == 0 {
			move = math.Copysign(max(math.Abs(gap), 2*tolerance), gap)
		} else if slope < 0 {
			move = -gap / slope
		}
		if gap > 0 {
			below = u
		} else {
			above = u
		}
		next := min(max(u+min(max(move, -longestMove), longestMove), low), high)
		if math.Abs(next-u) < tolerance || above-below < tolerance || step == 30 {
			return u, fit, nil
		}
		if next <= below || next >= above {
			next = (above + below) / 2
		}
		u, lastU, lastGap = next, u, gap
	}
}

// gap returns ln[γ/(α·|slopes|²)] for the precision α. MacKay's γ counts the slopes
// that the data determine, and is how fast the log determinant falls with ln α.
func (m *Multinomial) gap(fit *MultinomialFit) float64 {
	const nudge = 1e-3
	var square float64
	for c := range m.classes {
		slopes := fit.Coefficients.Row(c)[:fit.Coefficients.Columns-1]
		square += simd.Dot(slopes, slopes)
	}
	firmer := fit.curvature.under(m.priorOf(fit.Precision * math.Exp(nudge)))
	if firmer == nil || square == 0 {
		return 10
	}
	gamma := (fit.curvature.logDet - firmer.logDet) / nudge
	return math.Log(max(gamma, 1e-300) / (fit.Precision * square))
}

// sizes returns the weighted count of the rows, and the sum of their squared lengths.
func (m *Multinomial) sizes() (rows, squares float64) {
	m.weigh()
	for i, b := range m.solver.Blocks {
		square := make([]float64, b.Len())
		for j := range m.width - 1 {
			simd.MulAdd(square, square, b.X.Row(j), b.X.Row(j))
		}
		rows, squares = rows+simd.Sum(m.totals[i]), squares+simd.Dot(square, m.totals[i])
	}
	return rows, squares
}
