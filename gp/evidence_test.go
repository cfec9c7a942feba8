package gp

import (
	"math"
	"testing"

	"github.com/occam/occam"
	"github.com/occam/occam/marginal"
)

func TestEvidenceIsNearItsIntegral(t *testing.T) {
	d := scattered(t, 100, 1)
	for _, text := range []string{"noise", "linear + noise", "matern12 + noise", "matern52 + noise"} {
		given, _ := parseKernel(text)
		s := newSolver(d)
		m, err := s.fitFrom(t.Context(), given, 1)
		if err != nil {
			t.Fatal(err)
		}
		s.sharpen(t.Context(), m)
		var widths []float64
		for a := range m.parameters {
			widths = append(widths, m.sd(a))
		}
		problem := marginal.Problem{Width: widths, LogDensity: func(u []float64) float64 {
			k := m.kernel.clone()
			for a, p := range m.parameters {
				if p.set(k, u[a]); u[a] < p.low || u[a] > p.high {
					return math.Inf(-1)
				}
			}
			v, err := s.likelihood(t.Context(), k)
			if err != nil {
				return math.Inf(-1)
			}
			return v.logLikelihood() + logPrior(k, m.parameters)
		}}
		for _, p := range m.parameters {
			problem.Start = append(problem.Start, p.get(m.kernel))
		}
		integral, err := marginal.Quadrature{Tolerance: 1e-3}.Integrate(occam.WithThreads(t.Context(), 1), problem)
		if err != nil {
			t.Fatal(err)
		}
		near(t, text, m.evidence, integral.Log, 0.15)
	}
}
