package segment

import (
	"context"
	"math"

	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/special"
)

func logFactorial(n int) float64 { return special.LogGamma(float64(n + 1)) }

// parameters counts those of k experts and their gate.
func (p *problem) parameters(k int) int {
	ofExpert, ofGate := p.size()+1, 1
	if p.logistic() {
		ofExpert--
	}
	if p.settings.Gate == Softmax {
		ofGate = p.size()
	}
	return k*ofExpert + (k-1)*ofGate
}

// penalty is what BIC charges.
func (p *problem) penalty(k int) float64 { return float64(p.parameters(k)) / 2 * math.Log(p.n) }

// assess scores a run in standard units. Under variational Bayes it first lets
// the evidence set the scales of the priors, and climbs on from there.
func (s *search) assess(ctx context.Context, run *em.Run[*mixture]) *attempt {
	a := s.measure(ctx, run)
	for round := 0; round < 4 && s.all.bayesian() && a.Converged; round++ {
		next, moved := s.all.carry(a.run.Fit), false
		copy(next.shares.Data, a.run.Fit.shares.Data)
		for _, f := range []factor{next.gate, next.experts} {
			if t, ok := f.(tuner); ok && t.tune(ctx) {
				moved = true
			}
		}
		if !moved {
			break
		}
		run, err := em.Climb(ctx, s.loopFor(next.k), next)
		if err != nil {
			break
		}
		tuned := s.measure(ctx, run)
		if !tuned.Converged || tuned.LogEvidence <= a.LogEvidence {
			break
		}
		a = tuned
	}
	a.trace = run.Trace
	return a
}

func (s *search) measure(ctx context.Context, run *em.Run[*mixture]) *attempt {
	m := run.Fit
	objective, err := m.expect(ctx)
	a := &attempt{K: m.k, Occupied: len(m.occupied()), Laws: len(m.occupied()), Converged: run.Converged, run: run}
	if !m.bayesian() {
		a.LogLikelihood, a.LogEvidence = m.logLikelihood, m.logLikelihood-m.penalty(m.k)
	} else {
		// The posterior has a copy of this peak for each way to number the occupied experts.
		a.LogEvidence = objective + m.experts.logOccam() + logFactorial(m.k) - logFactorial(m.k-a.Occupied)
	}
	if g, gated := m.gate.(*softmaxGate); gated && m.bayesian() && err == nil {
		if run.Trace == nil { // a sample serves for a mixture that has lost: each coefficient costs half the log of the rows
			sampled := s.few.carry(m)
			_, err = sampled.expect(ctx)
			g = sampled.gate.(*softmaxGate)
			a.LogEvidence -= float64((m.k-1)*m.size()) / 2 * math.Log(m.n/float64(len(s.few.y)))
		}
		var logOccam float64
		if err == nil {
			logOccam, err = g.logOccam(ctx)
		}
		a.LogEvidence += logOccam
	}
	if err != nil {
		return &attempt{K: m.k, err: err}
	}
	return a
}
