package gp

import (
	"context"
	"math"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// A fitted is a kernel at the peak of its posterior, or at fixed values.
type fitted struct {
	kernel *kernel
	innovations
	evidence float64
	// logPrior is that of the kernel's form, up to a constant.
	logPrior float64

	// The rest is absent for fixed values.
	parameters []parameter
	gradient   []float64     // of the log posterior
	covariance linalg.Matrix // of the parameters' posterior
	sharpened  bool
	alpha      []float64 // K⁻¹y
	heldOut    float64   // the mean squared error of predicting each row from the others
}

func (m *fitted) score() float64 { return m.evidence + m.logPrior }

func (m *fitted) sd(parameter int) float64 { return math.Sqrt(m.covariance.At(parameter, parameter)) }

// posteriorSlopes are those of the log posterior, at the kernel that was last factored.
func (s *solver) posteriorSlopes(ctx context.Context, k *kernel, parameters []parameter) (slopes, error) {
	slopes, err := s.slopes(ctx, parameters)
	if err != nil {
		return slopes, err
	}
	for a, p := range parameters {
		slopes.gradient[a] -= (p.get(k) - p.centre) / (p.sd * p.sd)
		slopes.information.Row(a)[a] += 1 / (p.sd * p.sd)
	}
	if math.IsNaN(simd.Sum(slopes.gradient)) {
		return slopes, errSingular
	}
	return slopes, nil
}

// laplace sets the evidence to that of a normal posterior with this curvature, and reports whether there is one.
func (m *fitted) laplace(curvature linalg.Matrix) bool {
	factor, ok := curvature.Cholesky()
	if !ok {
		return false
	}
	m.evidence = m.logLikelihood() + logPrior(m.kernel, m.parameters) + (float64(len(m.parameters))*math.Log(2*math.Pi)-factor.LogDet())/2
	m.covariance = factor.Inverse()
	return true
}

// canSharpen reports whether a gradient for each parameter is soon had.
func (d *data) canSharpen(m *fitted) bool {
	return d.plan(m.kernel).cost*float64(len(m.parameters)) <= 2.5*cheap
}

// sharpen takes the curvature from differences of the gradient. The average information
// stays where that shows no clear peak: on a bound, or on a ridge that a normal curve would overrate.
func (s *solver) sharpen(ctx context.Context, m *fitted) {
	m.sharpened = true
	curvature := linalg.New(len(m.parameters), len(m.parameters))
	for a, p := range m.parameters {
		k, at, step := m.kernel.clone(), p.get(m.kernel), m.sd(a)/300
		if at-step < p.low || at+step > p.high {
			return
		}
		p.set(k, at+step)
		if _, err := s.factor(ctx, k); err != nil {
			return
		}
		moved, err := s.posteriorSlopes(ctx, k, m.parameters)
		if err != nil {
			return
		}
		for b, slope := range moved.gradient {
			half := (m.gradient[b] - slope) / step / 2
			curvature.Row(a)[b] += half
			curvature.Row(b)[a] += half
		}
	}
	if sharp := *m; sharp.laplace(curvature) && sharp.evidence < m.evidence+1 {
		*m = sharp
	}
}
