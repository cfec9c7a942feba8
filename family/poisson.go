package family

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/num/hyperdual"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/special"
)

// Poisson is the distribution of a count of independent events: Rateˣ·e^−Rate/x!.
type Poisson struct{ Rate float64 }

// LogDensity implements [Distribution].
func (d Poisson) LogDensity(x float64) float64 {
	if !isCount(x) {
		return never()
	}
	return -logFactorialExcess(x) - special.Deviance(x, d.Rate)
}

// LogTails implements [Distribution].
func (d Poisson) LogTails(x float64) (lower, upper float64) {
	switch {
	case x < 0:
		return never(), 0
	case math.IsInf(x, 1):
		return 0, never()
	}
	upper, lower = special.LogIncompleteGamma(math.Floor(x)+1, d.Rate)
	return lower, upper
}

// Quantile implements [Distribution].
func (d Poisson) Quantile(p float64) float64 { return countQuantile(d, p, math.Inf(1)) }

// Sample implements [Distribution].
func (d Poisson) Sample(r *rand.Rand) float64 {
	if d.Rate > 1e12 { // rejection would compare logarithms that have lost their digits
		return math.Round(d.Rate + math.Sqrt(d.Rate)*r.NormFloat64())
	}
	return distuv.Poisson{Lambda: d.Rate, Src: r}.Rand()
}

// PoissonStats are the statistics of counts.
type PoissonStats = Stats[poissonRule]

type poissonRule struct{}

func (poissonRule) read(x float64) (t, base float64, inside bool) {
	return x, -logFactorialExcess(x), isCount(x)
}

func (poissonRule) deviance(x, mean, _ float64) float64 { return special.Deviance(x, mean) }

// PoissonPrior is the conjugate Gamma(Shape, Rate) on a Poisson's rate: Shape events seen in Rate observations.
type PoissonPrior struct{ Shape, Rate float64 }

// JeffreysPoisson returns the improper prior 1/√rate.
func JeffreysPoisson() PoissonPrior { return PoissonPrior{0.5, 0} }

// Parameter returns the distribution of the rate.
func (p PoissonPrior) Parameter() Gamma { return Gamma(p) }

// Proper reports whether the prior integrates to 1.
func (p PoissonPrior) Proper() bool { return Gamma(p).proper() }

// Update returns the posterior, which is the prior for further data.
func (p PoissonPrior) Update(s PoissonStats) (PoissonPrior, error) {
	post := PoissonPrior{p.Shape + s.N*s.mean(), p.Rate + s.N}
	return post, s.verdict(post.Proper())
}

// Evidence returns the probability that the prior gave to the data.
func (p PoissonPrior) Evidence(s PoissonStats) (occam.Evidence, error) {
	post, err := p.Update(s)
	rate := Gamma(post).Mean() // likelihood × prior / posterior is the evidence at any rate
	log := s.logLikelihood(special.Deviance(s.mean(), rate)) + Gamma(p).logKernel(rate) - Gamma(post).logKernel(rate)
	return s.evidence(p, occam.Mass, log, err)
}

// Predictive returns the distribution of the next count, under a proper prior.
func (p PoissonPrior) Predictive() NegativeBinomial {
	return NegativeBinomial{p.Shape, p.Rate / (p.Rate + 1)}
}

// Sample draws a distribution from a proper prior.
func (p PoissonPrior) Sample(r *rand.Rand) Poisson { return Poisson{Gamma(p).Sample(r)} }

// Virtual reads the prior as an experiment.
func (p PoissonPrior) Virtual() *Virtual {
	return &Virtual{p.Rate, fmt.Sprintf("%g events in %g observations", p.Shape, p.Rate)}
}

func definePoisson(Known) definition {
	return definition{
		parameters:  each(positive, "rate"),
		support:     counts(math.Inf(1)),
		at:          func(theta []float64) Distribution { return Poisson{theta[0]} },
		information: func(v []float64) information { return single(math.Exp(v[0])) },
		jeffreys:    Jeffreys{Form: "1/sqrt(rate)", Virtual: JeffreysPoisson().Virtual()},
		natural:     simpleForm(unbounded("log(rate)"), "x", 0, itself, math.Log, math.Exp, hyperdual.Exp),
		conjugate:   "gamma",
		closed: func(s *Summary, prior Distribution, power float64) (*Posterior, error) {
			given, _ := prior.(Gamma)
			stats := statsOf(poissonRule{}, s)
			return updateConjugate(cmp.Or(PoissonPrior(given), JeffreysPoisson()), stats, power, stats.logLikelihood(0),
				func(p PoissonPrior) (Distribution, Distribution) { return p.Parameter(), p.Predictive() })
		},
	}
}
