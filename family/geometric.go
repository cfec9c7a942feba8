package family

import (
	"math"
	"math/rand/v2"

	"github.com/occam/occam/internal/special"
)

// Geometric is the distribution of the failures before the first success: P·(1−P)ˣ.
type Geometric struct{ P float64 }

// LogDensity implements [Distribution].
func (d Geometric) LogDensity(x float64) float64 { return NegativeBinomial{1, d.P}.LogDensity(x) }

// LogTails implements [Distribution].
func (d Geometric) LogTails(x float64) (lower, upper float64) {
	if x < 0 {
		return never(), 0
	}
	return fromUpper((math.Floor(x) + 1) * math.Log1p(-d.P))
}

// Quantile implements [Distribution].
func (d Geometric) Quantile(p float64) float64 { return countQuantile(d, p, math.Inf(1)) }

// Sample implements [Distribution].
func (d Geometric) Sample(r *rand.Rand) float64 {
	return math.Floor(-r.ExpFloat64() / math.Log1p(-d.P))
}

// GeometricStats are the statistics of runs of failures: those of a negative binomial with r = 1.
type GeometricStats = NegativeBinomialStats

// JeffreysGeometric returns the improper prior 1/(p√(1−p)).
func JeffreysGeometric() NegativeBinomialPrior { return JeffreysNegativeBinomial() }

func defineGeometric(Known) definition {
	def := defineNegativeBinomial(Known{"r": 1})
	def.parameters, def.guess, def.likelihood = each(chance, "p"), nil, nil
	def.at = func(theta []float64) Distribution { return Geometric{theta[0]} }
	def.information = func(v []float64) information { return single(special.Logistic(-v[0])) }
	def.natural = failureForm(1, 0)
	return def
}
