package words

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// A mixture is weights of the hypotheses, with what they make of each word.
type mixture struct {
	weights []float64
	// sums are the words' likelihoods, and logLikelihood that of them all.
	sums          []float64
	logLikelihood float64
	curvature     linalg.Matrix
}

// fitMixture takes likelihoods in a row for each hypothesis. The weights have a flat
// prior, and Newton's method finds the mode of their logarithms, from that of a sample of the words.
func fitMixture(likelihoods linalg.Matrix) mixture {
	const stride = 16
	m := mixture{weights: slices.Repeat([]float64{1.0 / float64(hypotheses)}, hypotheses), sums: make([]float64, likelihoods.Columns)}
	if likelihoods.Columns > 256*stride {
		some := linalg.New(hypotheses, likelihoods.Columns/stride)
		for j := range hypotheses {
			for i := range some.Columns {
				some.Row(j)[i] = likelihoods.At(j, i*stride)
			}
		}
		m.weights = fitMixture(some).weights
	}
	n, logs := float64(likelihoods.Columns+hypotheses), make([]float64, len(m.sums))
	// The objective is concave, and its peak has weights that sum to 1.
	objective := func(weights []float64) (log float64) {
		clear(m.sums)
		likelihoods.AddRows(m.sums, weights)
		simd.Log(logs, m.sums)
		m.logLikelihood = simd.Sum(logs)
		for _, w := range weights {
			log += math.Log(w) - n*w
		}
		return log + m.logLikelihood
	}
	current := objective(m.weights)
	for range 200 {
		var gradient []float64
		m.curvature, gradient = scoreMoments(likelihoods, m.sums)
		system := m.curvature.Clone()
		for j, w := range m.weights {
			system.Row(j)[j] += 1 / (w * w)
			gradient[j] += 1/w - n
		}
		factor, ok := system.Cholesky()
		if !ok {
			break
		}
		step := slices.Clone(gradient)
		if factor.Solve(step); simd.Dot(step, gradient) < 1e-8*n {
			break
		}
		next, length := make([]float64, hypotheses), 1.0
		for j, w := range m.weights {
			length = min(length, 0.9*w/max(0, -step[j]))
		}
		for last := current; length > 1e-9; length /= 2 {
			simd.AddScaled(next, m.weights, step, length)
			if current = objective(next); current >= last-1e-13*n {
				break
			}
		}
		m.weights = next
	}
	return m
}

// mix turns likelihoods into posterior probabilities, and returns Laplace's approximation to the log of the mixture's evidence.
func mix(likelihoods linalg.Matrix) (logEvidence float64) {
	m := fitMixture(likelihoods)
	for j, weight := range m.weights {
		row := likelihoods.Row(j)
		simd.Div(row, row, m.sums)
		simd.Scale(row, row, weight)
	}
	// The Occam factor is det(I + information·prior covariance)^(−½), over weights that sum to 1.
	const j = float64(hypotheses)
	centring := linalg.New(hypotheses, hypotheses)
	for i := range centring.Data {
		centring.Data[i] = -1 / j
	}
	identity := linalg.New(hypotheses, hypotheses)
	for a := range hypotheses {
		centring.Row(a)[a]++
		identity.Row(a)[a] = 1
	}
	identity.AddAB(1/(j*(j+1)), centring.Times(m.curvature), centring)
	factor, _ := identity.Cholesky()
	return m.logLikelihood - factor.LogDet()/2
}

// scoreMoments returns the products and the sums of the likelihoods divided by the mixture's.
func scoreMoments(likelihoods linalg.Matrix, mixture []float64) (products linalg.Matrix, sums []float64) {
	packed, sums := make([]float64, linalg.PackedSize(hypotheses)), make([]float64, hypotheses)
	simd.AddGram(packed, hypotheses, len(mixture), func(piece []float64, j, start int) {
		simd.Div(piece, likelihoods.Row(j)[start:], mixture[start:])
		sums[j] += simd.Sum(piece)
	})
	return linalg.Unpack(packed, hypotheses), sums
}
