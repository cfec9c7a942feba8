package family

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam/internal/special"
)

// An Average is a mixture of any distributions: a predictive over the nodes of
// a posterior, or over models.
type Average struct {
	Parts []Distribution
	// LogWeights are the logarithms of weights that sum to 1.
	LogWeights []float64
	// Whole says that the parts are of whole numbers.
	Whole bool
}

// Add includes a part.
func (m *Average) Add(part Distribution, weight float64) {
	m.Parts, m.LogWeights = append(m.Parts, part), append(m.LogWeights, math.Log(weight))
}

// LogDensity implements [Distribution].
func (m Average) LogDensity(x float64) float64 {
	terms := slices.Clone(m.LogWeights)
	for i, part := range m.Parts {
		terms[i] += part.LogDensity(x)
	}
	return special.LogSumExp(terms)
}

// LogTails implements [Distribution].
func (m Average) LogTails(x float64) (lower, upper float64) {
	lowers, uppers := slices.Clone(m.LogWeights), slices.Clone(m.LogWeights)
	for i, part := range m.Parts {
		lower, upper := part.LogTails(x)
		lowers[i], uppers[i] = lowers[i]+lower, uppers[i]+upper
	}
	if lower, upper = special.LogSumExp(lowers), special.LogSumExp(uppers); lower < upper {
		return fromLower(lower)
	}
	return fromUpper(upper)
}

// Quantile implements [Distribution]. It searches from the quantile of the heaviest part.
func (m Average) Quantile(p float64) float64 {
	main := m.heaviest()
	guess := main.Quantile(p)
	if p == 0 || p == 1 || len(m.Parts) == 1 {
		return guess
	}
	if m.Whole {
		return m.wholeQuantile(p, guess)
	}
	// Near 0 a density may be infinite, so the steps start no larger than the guess.
	step := min((main.Quantile(0.75)-main.Quantile(0.25))/8, math.Abs(guess)/2)
	return special.Quantile(m.LogTails, p, guess, max(step, 1e-300))
}

func (m Average) heaviest() Distribution {
	return m.Parts[slices.Index(m.LogWeights, slices.Max(m.LogWeights))]
}

func (m Average) wholeQuantile(p, guess float64) float64 {
	low := guess
	for step := 1.0; edgeOf(m, low-1).lower >= math.Log(p); step *= 2 {
		low -= step
	}
	return low + countQuantile(shifted{m, low}, p, math.Inf(1))
}

// shifted has the tails of X − by.
type shifted struct {
	Distribution
	by float64
}

func (s shifted) LogTails(x float64) (lower, upper float64) { return s.Distribution.LogTails(x + s.by) }

// Sample implements [Distribution].
func (m Average) Sample(r *rand.Rand) float64 {
	left := r.Float64()
	for i, logWeight := range m.LogWeights {
		if left -= math.Exp(logWeight); left < 0 {
			return m.Parts[i].Sample(r)
		}
	}
	return m.Parts[len(m.Parts)-1].Sample(r)
}
