package segment

import (
	"context"
	"math"
	"slices"

	"github.com/occam/occam/internal/glm"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// logisticExperts are logistic regressions at their modes.
type logisticExperts struct {
	m     *mixture
	betas linalg.Matrix
	// scale is the precision of the prior on each coefficient.
	scale float64
	// blocks are the rows for each expert, weighted by its shares.
	blocks [][]glm.Block
	// logDets are those of each posterior's precision over the prior's.
	logDets []float64
}

func newLogisticExperts(m *mixture, state []float64) *logisticExperts {
	e := &logisticExperts{m: m, betas: linalg.Matrix{Rows: m.k, Columns: m.size(), Data: state}, logDets: make([]float64, m.k)}
	// Without any prior the likelihood would rise for ever, towards experts that are steps.
	if e.scale = 1.0 / 100; m.bayesian() {
		e.scale = float64(m.size()) / logitVariance
	}
	for c := range m.k {
		e.blocks = append(e.blocks, glm.Block{X: m.x, Y: m.y, Weights: m.shares.Row(c)}.Split())
	}
	return e
}

func (e *logisticExperts) prepare() float64 {
	return e.scale * simd.Dot(e.betas.Data, e.betas.Data) / 2
}

func (e *logisticExperts) add(logs [][]float64, block int, w *workspace) {
	from, to := e.m.span(block)
	for c, row := range logs {
		simd.Add(row, row, logBernoulli(e.m.y[from:to], e.m.x, from, e.betas.Row(c), w))
	}
}

// logBernoulli returns ln P(y) = yη − max(η, 0) − ln(1 + e^−|η|) for the rows of x from first on, in the workspace.
func logBernoulli(y []float64, x linalg.Matrix, first int, beta []float64, w *workspace) []float64 {
	eta, logs, tail := w.a[:len(y)], w.b[:len(y)], w.c[:len(y)]
	linear(eta, x, first, beta)
	clear(logs)
	simd.Larger(logs, logs, eta)
	simd.AddScaled(tail, eta, logs, -2)
	simd.Exp(tail, tail)
	simd.Affine(tail, tail, 0, 1, 1)
	simd.Log(tail, tail)
	simd.Add(logs, logs, tail)
	simd.MulSub(logs, logs, eta, y)
	simd.Scale(logs, logs, -1)
	return logs
}

func (e *logisticExperts) learn(ctx context.Context) error {
	_, err := e.fit(ctx)
	return err
}

// fit finds the modes, and returns the log evidence of the target given the shares.
func (e *logisticExperts) fit(ctx context.Context) (logEvidence float64, err error) {
	prior := linalg.New(e.m.size(), e.m.size())
	for j := range prior.Rows {
		prior.Row(j)[j] = e.scale
	}
	for c, blocks := range e.blocks {
		mode, err := logit(ctx, blocks, prior, e.betas.Row(c))
		if err != nil {
			return 0, err
		}
		copy(e.betas.Row(c), mode.Beta)
		e.logDets[c] = mode.LogDet - float64(prior.Rows)*math.Log(e.scale)
		logEvidence += mode.Log - e.logDets[c]/2
	}
	return logEvidence, nil
}

// tune only widens the prior. Were a gate alone free to be steep, it would pass one steep law off as two flat ones.
func (e *logisticExperts) tune(ctx context.Context) (moved bool) {
	best, err := e.fit(ctx)
	for err == nil && e.scale > 1e-5 {
		kept, wider := slices.Clone(e.betas.Data), 0.0
		e.scale /= 3
		if wider, err = e.fit(ctx); err != nil || wider < best+worthTuning {
			e.scale *= 3
			copy(e.betas.Data, kept)
			break
		}
		best, moved = wider, true
	}
	return moved
}

func (e *logisticExperts) precision(int) float64 { return e.scale }

func (e *logisticExperts) law(c int) law { return law{Beta: e.betas.Row(c)} }

func (e *logisticExperts) logOccam() float64 { return -simd.Sum(e.logDets) / 2 }
