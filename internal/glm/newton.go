package glm

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// ErrNoMode says that Newton's method did not converge.
var ErrNoMode = errors.New("the search for its mode did not converge; look for columns that nearly repeat others, and for extreme values")

// A Mode is the peak of a posterior, and the normal that matches it there.
type Mode struct {
	Beta       []float64
	Covariance linalg.Matrix
	// Log is the log likelihood plus the log prior without its constant, and LogLikelihood the first alone.
	Log, LogLikelihood float64
	// LogDet is that of the inverse of Covariance.
	LogDet float64
}

// Clone returns an independent copy.
func (m Mode) Clone() Mode {
	m.Beta, m.Covariance = slices.Clone(m.Beta), m.Covariance.Clone()
	return m
}

// A trial is an objective at some coefficients, with the Newton step from there.
type trial struct {
	Mode
	step []float64
	// decrement is the step's squared length in standard deviations, and left what would remain of that after it.
	decrement, left float64
	// solve, unless nil, finds those three. That is dear, so it waits until the trial is accepted.
	solve func(*trial) error
}

// newTrial solves for the step, given minus the Hessian bordered by the gradient.
func newTrial(beta []float64, log float64, bordered linalg.Matrix) trial {
	k := len(beta)
	logDet, ok := bordered.SweepAll(k)
	if !ok || math.IsNaN(log) {
		log = math.Inf(-1)
	}
	t := trial{Beta: beta, Log: log, LogDet: logDet, step: bordered.Row(k)[:k], decrement: -bordered.At(k, k)}
	t.left, t.Covariance = t.decrement, bordered.Inverse(k)
	return t
}

func (p Point) bordered() linalg.Matrix {
	return linalg.Unpack(slices.Concat(p.Information, p.Gradient, []float64{0}), len(p.Gradient)+1)
}

// climb takes Newton steps, halved until they gain, to the peak of a function.
func (s *Solver) climb(current trial, try func(beta []float64) (trial, error)) (Mode, error) {
	// Rounding leaves a floor under the decrement, the higher the worse the columns
	// are conditioned. So the longer it takes, the less is asked, down to 0.01 sd.
	const mostSteps, loosest = 500, 1e-4
	tolerance, before := s.Tolerance+1e-26*math.Abs(current.Log), 0.0
	for step := 0; step < mostSteps && !math.IsInf(current.Log, 0); step++ {
		if step > 50 && tolerance < loosest {
			tolerance *= 1.5
		}
		if solve := current.solve; solve != nil {
			current.solve = nil
			if err := solve(&current); err != nil {
				return Mode{}, err
			}
		}
		// The decrement falls a millionfold only where the curvature has all but stopped changing.
		if current.left < tolerance || current.decrement < 1e-6*min(1, before) {
			simd.Add(current.Beta, current.Beta, current.step)
			current.Log += current.decrement / 2
			return current.Mode, nil
		}
		for length := 1.0; length > 1e-30; length /= 2 {
			beta := make([]float64, len(current.Beta))
			simd.AddScaled(beta, current.Beta, current.step, length)
			next, err := try(beta)
			if err != nil {
				return Mode{}, err
			}
			if next.Log >= current.Log+0.1*length*current.decrement-1e-12*math.Abs(current.Log) {
				current, before = next, current.decrement
				break
			}
		}
	}
	return Mode{}, ErrNoMode
}

// Normal finds the mode under the prior slopes ~ N(0, precision⁻¹), which covers
// the intercept too if the precision has a row for it. It climbs
// from the first of the starts whose log posterior reaches floor, or else the last.
func (s *Solver) Normal(ctx context.Context, columns []int, precision linalg.Matrix, floor float64, starts ...[]float64) (Mode, error) {
	try := func(beta []float64) (trial, error) {
		p, err := s.At(ctx, columns, beta)
		if err != nil {
			return trial{}, err
		}
		log := p.Log
		for i := range precision.Rows {
			pull, row := simd.Dot(precision.Row(i), beta), p.Information[linalg.PackedSize(i):][:i+1]
			log, p.Gradient[i] = log-pull*beta[i]/2, p.Gradient[i]-pull
			simd.Add(row, row, precision.Row(i))
		}
		t := newTrial(beta, log, p.bordered())
		t.LogLikelihood = p.Log
		return t, nil
	}
	var start trial
	for _, beta := range starts {
		var err error
		if start, err = try(slices.Clone(beta)); err != nil {
			return Mode{}, err
		}
		if start.Log >= floor {
			break
		}
	}
	return s.climb(start, try)
}

// Sketch returns a start for Normal: the mode on a sixteenth of a long table, or else null.
func (s *Solver) Sketch(ctx context.Context, columns []int, precision linalg.Matrix, null []float64) []float64 {
	const every = 16
	sample := &Data{Link: s.Link, Weight: s.Weight * every}
	for i := every / 2; i < len(s.Blocks); i += every {
		sample.Blocks = append(sample.Blocks, s.Blocks[i])
	}
	if len(sample.Blocks) >= 2 && sample.Rows() > 50*len(null) {
		if mode, err := sample.NewSolver(s.threads).Normal(ctx, columns, precision, 0, null); err == nil {
			return mode.Beta
		}
	}
	return null
}
