package segment

import (
	"context"
	"math"
	"slices"

	"github.com/occam/occam/internal/glm"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// oddsPrecision is that of the log of an exponential variable, so that
// intercepts with this prior give nearly Dirichlet(1) weights.
const oddsPrecision = 6 / (math.Pi * math.Pi)

// logitVariance is the prior variance of a log odds at a typical row, for a logistic expert and at first for a gate.
const logitVariance = 25

// A fixedGate gives every row the same chances, under a Dirichlet(1) prior.
type fixedGate struct {
	m *mixture
	// logCounts are those of the experts' rows, with the prior's one each under variational Bayes.
	logCounts, logs []float64
}

func (g *fixedGate) prepare() (cost float64) {
	total := special.LogSumExp(g.logCounts)
	g.logs = append(g.logs[:0], g.logCounts...)
	if !g.m.bayesian() {
		simd.Affine(g.logs, g.logs, total, 1, 0)
		return 0
	}
	total = math.Exp(total)
	for c, log := range g.logs {
		count := math.Exp(log)
		g.logs[c] = special.Digamma(count) - special.Digamma(total)
		cost += (count-1)*g.logs[c] - special.LogGamma(count)
	}
	return cost + special.LogGamma(total) - special.LogGamma(float64(g.m.k))
}

func (g *fixedGate) set(logs [][]float64, first int, _ *workspace) float64 {
	for c, row := range logs {
		linear(row, g.m.x, first, g.logs[c:c+1])
	}
	return 0
}

func (g *fixedGate) learn(context.Context) error {
	for c := range g.logCounts {
		g.logCounts[c] = math.Log(g.m.weight(c) + indicator(g.m.bayesian()))
	}
	return nil
}

func (g *fixedGate) logOdds() linalg.Matrix {
	odds := linalg.New(g.m.k, g.m.size())
	for c, log := range g.logCounts {
		odds.Row(c)[odds.Columns-1] = log
	}
	return odds
}

func (g *fixedGate) precisions() []float64 { return []float64{oddsPrecision} }

// A softmaxGate is a multinomial logit at its mode. The column of ones has a
// slope beside the intercept, so that a sharp gate may put its border anywhere.
type softmaxGate struct {
	m         *mixture
	precision float64
	solver    *glm.Multinomial
	fit       glm.MultinomialFit // whose coefficients are in the mixture's state
}

func newSoftmaxGate(m *mixture, state []float64) *softmaxGate {
	g := &softmaxGate{m: m, precision: 1e-3} // which only keeps maximum likelihood finite
	if m.bayesian() {
		g.precision = float64(m.size()) / logitVariance
	}
	g.fit.Coefficients = linalg.Matrix{Rows: m.k, Columns: m.size() + 1, Data: state}
	return g
}

func (g *softmaxGate) prepare() (cost float64) {
	for c := range g.m.k {
		row, last := g.fit.Coefficients.Row(c), g.m.size()
		cost += (g.precision*simd.Dot(row[:last], row) + oddsPrecision*row[last]*row[last]) / 2
	}
	return cost
}

func (g *softmaxGate) set(logs [][]float64, first int, w *workspace) float64 {
	n := len(logs[0])
	peak, sum := w.a[:n], w.b[:n]
	for c, row := range logs {
		if linear(row, g.m.x, first, g.fit.Coefficients.Row(c)); c == 0 {
			copy(peak, row)
		}
		simd.Larger(peak, peak, row)
	}
	clear(sum)
	for _, row := range logs {
		simd.Sub(row, row, peak)
	}
	for _, row := range logs {
		simd.Exp(peak, row)
		simd.Add(sum, sum, peak)
	}
	simd.Log(sum, sum)
	return simd.Sum(sum)
}

// multinomial returns the solver, which reads the mixture's shares as they change.
func (g *softmaxGate) multinomial(ctx context.Context) *glm.Multinomial {
	if g.solver == nil {
		all := glm.Block{X: g.m.x}
		for c := range g.m.k {
			all.Shares = append(all.Shares, g.m.shares.Row(c))
		}
		g.solver = glm.NewMultinomial([]glm.Block{all}, index.UpTo[int](g.m.size()), g.m.k, parallel.Threads(ctx))
		g.solver.InterceptPrecision, g.solver.Tolerance = oddsPrecision, 1e-3
	}
	return g.solver
}

func (g *softmaxGate) learn(ctx context.Context) error {
	fit, err := g.multinomial(ctx).Fit(ctx, g.precision, &g.fit)
	if err == nil {
		g.adopt(fit)
	}
	return err
}

func (g *softmaxGate) adopt(fit *glm.MultinomialFit) {
	state := g.fit.Coefficients
	copy(state.Data, fit.Coefficients.Data)
	g.fit, g.precision = *fit, fit.Precision
	g.fit.Coefficients = state
}

// logOccam returns what Laplace's integral over the coefficients adds to the objective at their mode.
func (g *softmaxGate) logOccam(ctx context.Context) (float64, error) {
	fit, err := g.multinomial(ctx).Laplace(ctx, g.precision, &g.fit)
	if err != nil {
		return 0, err
	}
	g.adopt(fit)
	return fit.LogEvidence - fit.Log, nil
}

func (g *softmaxGate) tune(ctx context.Context) (moved bool) {
	if _, err := g.logOccam(ctx); err != nil {
		return false
	}
	fit, err := g.multinomial(ctx).Tune(ctx, &g.fit)
	if moved = err == nil && fit.LogEvidence > g.fit.LogEvidence+worthTuning; moved {
		g.adopt(fit)
	}
	return moved
}

func (g *softmaxGate) logOdds() linalg.Matrix {
	odds := linalg.New(g.m.k, g.m.size())
	for c := range odds.Rows {
		copy(odds.Row(c), g.fit.Coefficients.Row(c))
		odds.Row(c)[odds.Columns-1] += g.fit.Coefficients.At(c, odds.Columns)
	}
	return odds
}

func (g *softmaxGate) precisions() []float64 {
	return append(slices.Repeat([]float64{g.precision}, g.m.size()-1), 1/(1/g.precision+1/oddsPrecision))
}
