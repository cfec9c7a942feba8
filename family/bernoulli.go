package family

import (
	"math/rand/v2"
)

// Bernoulli is 1 with probability P, and else 0.
type Bernoulli struct{ P float64 }

// LogDensity implements [Distribution].
func (d Bernoulli) LogDensity(x float64) float64 { return Binomial{1, d.P}.LogDensity(x) }

// LogTails implements [Distribution].
func (d Bernoulli) LogTails(x float64) (lower, upper float64) { return Binomial{1, d.P}.LogTails(x) }

// Quantile implements [Distribution].
func (d Bernoulli) Quantile(p float64) float64 {
	if p <= 1-d.P {
		return 0
	}
	return 1
}

// Sample implements [Distribution].
func (d Bernoulli) Sample(r *rand.Rand) float64 { return d.Quantile(1 - r.Float64()) }

// BernoulliStats are the statistics of 0s and 1s: those of a binomial with one trial.
type BernoulliStats = BinomialStats

// JeffreysBernoulli returns the prior Beta(½, ½).
func JeffreysBernoulli() BinomialPrior { return JeffreysBinomial() }

func defineBernoulli(Known) definition {
	def := defineBinomial(Known{"n": 1})
	def.at = func(theta []float64) Distribution { return Bernoulli{theta[0]} }
	return def
}
