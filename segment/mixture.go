package segment

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A mixture is a fit of k experts in progress. It is an [em.Leaper] and an [em.Checker].
type mixture struct {
	*data
	k int
	// heavy makes the noise of linear experts Student's t.
	heavy bool
	// state is the gate's parameters and then the experts'.
	state   []float64
	gate    gate
	experts experts
	// shares has a row for each expert: its responsibility for each row, at the last E step.
	shares linalg.Matrix
	// logLikelihood is that step's sum over the rows, which under variational Bayes is an expectation.
	logLikelihood float64
}

// A factor is the gate or the experts: one of the two terms in the log weight of a row under an expert.
type factor interface {
	// prepare reads the parameters, and returns what they cost: their divergence
	// from the prior or, where they are a point, minus their log prior without its constant.
	prepare() (cost float64)
	// learn improves the parameters, given the shares.
	learn(ctx context.Context) error
}

// A tuner is a factor at its mode, whose prior's scale the evidence sets.
type tuner interface {
	// tune moves to a better scale given the shares, if that gains enough to matter.
	tune(ctx context.Context) (moved bool)
}

// worthTuning is such a gain, in nats.
const worthTuning = 0.2

type gate interface {
	factor
	// set writes a block's log weights, and returns the sum of their log normalisers.
	set(logs [][]float64, first int, w *workspace) float64
	// logOdds has a row of coefficients for each expert.
	logOdds() linalg.Matrix
	// precisions are those of the prior on such a row; a gate that reads no column has only the intercept's.
	precisions() []float64
}

type experts interface {
	factor
	// add adds a block's log densities.
	add(logs [][]float64, block int, w *workspace)
	// law returns an expert's coefficients and noise.
	law(c int) law
	// precision is that of the prior on each of its coefficients.
	precision(c int) float64
	// logOccam is what the cost leaves out of the evidence.
	logOccam() float64
}

func (d *data) bayesian() bool { return d.settings.Method == Variational }

func (d *data) newMixture(k int) *mixture {
	m := &mixture{data: d, k: k, shares: linalg.New(k, len(d.y))}
	gated, ofGate, ofExperts := d.settings.Gate == Softmax && k > 1 && d.size() > 1, k, k*d.size()
	if gated {
		ofGate = k * (d.size() + 1)
	}
	if !d.logistic() {
		ofExperts = 2 + k*linearStateSize(d.size())
	}
	m.state = make([]float64, ofGate+ofExperts)
	if m.gate = (&fixedGate{m: m, logCounts: m.state[:ofGate]}); gated {
		m.gate = newSoftmaxGate(m, m.state[:ofGate])
	}
	if d.logistic() {
		m.experts = newLogisticExperts(m, m.state[ofGate:])
	} else {
		m.experts = newLinearExperts(m, m.state[ofGate:])
	}
	return m
}

// State implements [em.Leaper].
func (m *mixture) State() []float64 { return m.state }

// Step implements [em.Climber].
func (m *mixture) Step(ctx context.Context) (objective float64, err error) {
	if objective, err = m.expect(ctx); err != nil {
		return 0, err
	}
	return objective, m.learn(ctx)
}

// expect sets the shares, and returns the objective.
func (m *mixture) expect(ctx context.Context) (float64, error) {
	cost := m.gate.prepare() + m.experts.prepare()
	sum, err := m.sum(ctx, 1, func(to []float64, block int, w *workspace) {
		from, end := m.span(block)
		w.logs = w.logs[:0]
		for c := range m.k {
			w.logs = append(w.logs, m.shares.Row(c)[from:end])
		}
		to[0] -= m.gate.set(w.logs, from, w)
		m.experts.add(w.logs, block, w)
		special.Softmax(w.logs, w.a[:end-from])
		to[0] += simd.Sum(w.a[:end-from])
		for _, shares := range w.logs {
			simd.Affine(shares, shares, 0, 1, 1e-100) // subnormal products would be slow
		}
	})
	if err != nil {
		return 0, err
	}
	if m.logLikelihood = sum[0]; !special.Finite(sum[0] - cost) {
		return 0, em.ErrFell
	}
	return sum[0] - cost, nil
}

func (m *mixture) learn(ctx context.Context) error {
	if err := m.experts.learn(ctx); err != nil {
		return err
	}
	return m.gate.learn(ctx)
}

func (m *mixture) weight(c int) float64 { return simd.Sum(m.shares.Row(c)) }

// occupied lists the experts that hold at least half a row, the largest first.
func (m *mixture) occupied() []int {
	held := slices.DeleteFunc(index.UpTo[int](m.k), func(c int) bool { return m.weight(c) < 0.5 })
	slices.SortStableFunc(held, func(a, b int) int { return cmp.Compare(m.weight(b), m.weight(a)) })
	return held
}

// The ways in which an expert collapses.
var (
	errFewRows   = errors.New("an expert rests on too few rows")
	errFewValues = errors.New("an expert rests on a few repeated values of the target")
)

// Check implements [em.Checker]. A law can pass through as many rows as it has
// parameters, and by luck close to a few more, where its likelihood has no useful bound.
// Maximum likelihood has no prior to discount that, so it needs three rows for each coefficient.
func (m *mixture) Check() error {
	held, parameters, widest := m.occupied(), m.size()+1, 0.0
	if len(held) < m.k && !m.bayesian() {
		return errFewRows
	}
	for _, c := range held {
		widest = max(widest, m.experts.law(c).Noise)
	}
	for _, c := range held {
		noise := m.experts.law(c).Noise
		exact := noise <= max(1.001*m.floor, 1e3*leastNoise)
		switch {
		case len(held) == 1:
		case m.weight(c) <= float64(parameters), !m.bayesian() && m.weight(c) < float64(3*m.size()):
			return errFewRows
		case m.logistic():
		case (exact || noise < widest/tightRatio) && !m.holdsDistinct(c, 3*parameters, m.x.Rows):
			return errFewRows
		case exact && !m.holdsDistinct(c, parameters+1, 0):
			return errFewValues
		}
	}
	return nil
}

// tightRatio is how much less noise variance than another makes an expert suspect.
const tightRatio = 16

// holdsDistinct reports whether an expert has most of so many rows that differ in the target or in the first columns.
func (m *mixture) holdsDistinct(c, enough, columns int) bool {
	seen := map[[2]float64]bool{}
	for row, share := range m.shares.Row(c) {
		if share > 0.5 {
			key := [2]float64{m.y[row]}
			for j := range columns {
				key[1] += m.x.At(j, row) / (math.Pi + float64(j))
			}
			if seen[key] = true; len(seen) >= enough {
				return true
			}
		}
	}
	return false
}
