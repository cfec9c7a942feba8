package family

import (
	"cmp"
	"math"
	"math/rand/v2"
	"sync/atomic"

	"gonum.org/v1/gonum/num/hyperdual"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/special"
)

// NegativeBinomial is the distribution of the failures before success number R,
// which need not be whole: Γ(x+R)/(Γ(R)·x!)·P^R·(1−P)ˣ. It is a Poisson whose rate varies.
type NegativeBinomial struct{ R, P float64 }

// LogDensity implements [Distribution].
func (d NegativeBinomial) LogDensity(x float64) float64 {
	if !isCount(x) {
		return never()
	}
	return logRun(d.R, x) - splitDeviance(d.R, x, logOdds(d.P))
}

// logRun returns the log probability of x failures before success r, at p = r/(r+x).
func logRun(r, x float64) float64 { return logSplit(r, x) - math.Log1p(x/r) }

// LogTails implements [Distribution].
func (d NegativeBinomial) LogTails(x float64) (lower, upper float64) {
	return runLogTails(x, d.R, logOdds(d.P))
}

func runLogTails(x, r, odds float64) (lower, upper float64) {
	switch {
	case x < 0:
		return never(), 0
	case math.IsInf(x, 1):
		return 0, never()
	}
	return special.LogBetaTails(r, math.Floor(x)+1, -special.Softplus(-odds), -special.Softplus(odds))
}

// Quantile implements [Distribution].
func (d NegativeBinomial) Quantile(p float64) float64 { return countQuantile(d, p, math.Inf(1)) }

// Sample implements [Distribution].
func (d NegativeBinomial) Sample(r *rand.Rand) float64 {
	return Poisson{Gamma{d.R, 1}.Sample(r) * (1 - d.P) / d.P}.Sample(r)
}

// BetaNegativeBinomial is a negative binomial whose probability is Beta(A, B).
type BetaNegativeBinomial struct{ R, A, B float64 }

// LogDensity implements [Distribution].
func (d BetaNegativeBinomial) LogDensity(x float64) float64 {
	if !isCount(x) {
		return never()
	}
	return logRun(d.R, x) + Beta{d.A, d.B}.logEvidence(d.R, x)
}

// LogTails implements [Distribution].
func (d BetaNegativeBinomial) LogTails(x float64) (lower, upper float64) {
	return Beta{d.A, d.B}.averageTails(func(odds float64) (float64, float64) { return runLogTails(x, d.R, odds) })
}

// Quantile implements [Distribution].
func (d BetaNegativeBinomial) Quantile(p float64) float64 { return countQuantile(d, p, math.Inf(1)) }

// Sample implements [Distribution].
func (d BetaNegativeBinomial) Sample(r *rand.Rand) float64 {
	return NegativeBinomial{d.R, Beta{d.A, d.B}.Sample(r)}.Sample(r)
}

// NegativeBinomialStats are the statistics of counts of failures, with r known. The zero value has r = 1.
type NegativeBinomialStats = Stats[runRule]

// NewNegativeBinomialStats returns the statistics of no counts, each to end at success r.
func NewNegativeBinomialStats(r float64) NegativeBinomialStats {
	if r == 1 {
		return NegativeBinomialStats{}
	}
	return NegativeBinomialStats{rule: runRule{cmp.Or(r, -1)}}
}

type runRule struct {
	// R is 0 for 1.
	R float64 `json:"r,omitempty"`
}

func (r runRule) successes() float64 { return cmp.Or(r.R, 1) }

func (r runRule) read(x float64) (t, base float64, inside bool) {
	return x, logRun(r.successes(), x), isCount(x) && positives().Holds(r.successes())
}

func (r runRule) deviance(x, mean, _ float64) float64 {
	return splitDeviance(r.successes(), x, math.Log(r.successes()/mean))
}

// NegativeBinomialPrior is the conjugate Beta(A, B) on the probability of success: A successes seen, and B failures.
type NegativeBinomialPrior struct{ A, B float64 }

// JeffreysNegativeBinomial returns the improper prior 1/(p√(1−p)), for a known r.
// It is not the binomial's: Jeffreys's rule depends on when one stops.
func JeffreysNegativeBinomial() NegativeBinomialPrior { return NegativeBinomialPrior{0, 0.5} }

// Parameter returns the distribution of the probability.
func (p NegativeBinomialPrior) Parameter() Beta { return Beta(p) }

// Proper reports whether the prior integrates to 1.
func (p NegativeBinomialPrior) Proper() bool { return Beta(p).proper() }

// Update returns the posterior, which is the prior for further data.
func (p NegativeBinomialPrior) Update(s NegativeBinomialStats) (NegativeBinomialPrior, error) {
	post := NegativeBinomialPrior{p.A + s.N*s.rule.successes(), p.B + s.N*s.mean()}
	return post, s.verdict(post.Proper())
}

// Evidence returns the probability that the prior gave to the data.
func (p NegativeBinomialPrior) Evidence(s NegativeBinomialStats) (occam.Evidence, error) {
	_, err := p.Update(s)
	return s.evidence(p, occam.Mass, s.logLikelihood(0)+Beta(p).logEvidence(s.N*s.rule.successes(), s.N*s.mean()), err)
}

// Predictive returns the distribution of the failures before r more successes, under a proper prior.
func (p NegativeBinomialPrior) Predictive(r float64) BetaNegativeBinomial {
	return BetaNegativeBinomial{r, p.A, p.B}
}

// Sample draws the distribution of the failures before one success from a proper prior.
func (p NegativeBinomialPrior) Sample(r *rand.Rand) Geometric { return Geometric{Beta(p).Sample(r)} }

// Virtual reads the prior as an experiment, whose observations each end at a success.
func (p NegativeBinomialPrior) Virtual() *Virtual { return &Virtual{p.A, Beta(p).record()} }

// failureForm is the natural form of p, which is theta[free], when r is known.
func failureForm(r float64, free int) *naturalForm {
	return simpleForm(negative("log(1-p)"), "x", free, itself, logOfRest, func(eta float64) float64 { return -math.Expm1(eta) },
		func(eta Dual) Dual {
			odds := 1 / math.Expm1(-eta.Real)
			return hyperdual.Scale(r, chain(eta, -special.LogComplement(eta.Real), odds, odds*(1+odds)))
		})
}

// runLikelihood is a function of r alone, the likelihood at the best p for it, less the deviance of the mean.
func runLikelihood(s *Summary, origin []float64) func([]float64) float64 {
	values, odds := s.state.Tally.distinct().condensed(coarseCells), logOdds(origin[1])
	var last atomic.Pointer[[2]float64] // quadrature varies p with r held
	return func(u []float64) float64 {
		r, profile := origin[0]*math.Exp(u[0]), last.Load()
		if profile == nil || profile[0] != r {
			best := math.Log(r / s.Mean())
			profile = &[2]float64{r, values.sum(func(x float64) float64 { return logRun(r, x) - splitDeviance(r, x, best) })}
			last.Store(profile)
		}
		return profile[1] - s.Count()*splitDeviance(r, s.Mean(), odds+u[1])
	}
}

func defineNegativeBinomial(known Known) definition {
	def := definition{
		parameters: []Parameter{positive("r"), chance("p")},
		support:    counts(math.Inf(1)),
		at:         func(theta []float64) Distribution { return NegativeBinomial{theta[0], theta[1]} },
		information: func(v []float64) information {
			r, q := math.Exp(v[0]), special.Logistic(-v[1])
			excess := r * r * dispersionExcess(r, v[1])
			return information{[2]float64{r*q + excess, r * q}, -r * q, math.Log(r * q * excess)}
		},
		jeffreys: Jeffreys{Form: "sqrt(r*E[trigamma(r) - trigamma(r+x)]/(1-p) - 1)/p"},
		guess: func(s *Summary) []float64 {
			mean := max(s.Mean(), 0.5/s.Count())
			excess := max(s.Squares()/s.Count()/mean-1, 1/math.Sqrt(s.Count())) // of the variance over the mean
			return []float64{mean / excess, 1 / (1 + excess)}
		},
		likelihood: runLikelihood,
		endless:    "r",
	}
	if r, held := known["r"]; held {
		def.natural, def.conjugate = failureForm(r, 1), "beta"
		def.jeffreys = Jeffreys{Form: "1/(p*sqrt(1-p))", Virtual: JeffreysNegativeBinomial().Virtual()}
		def.closed = func(s *Summary, prior Distribution, power float64) (*Posterior, error) {
			given, _ := prior.(Beta)
			stats := statsOf(runRule{r}, s)
			return updateConjugate(cmp.Or(NegativeBinomialPrior(given), JeffreysNegativeBinomial()), stats, power, stats.logLikelihood(0),
				func(p NegativeBinomialPrior) (Distribution, Distribution) { return p.Parameter(), p.Predictive(r) })
		}
	} else if _, held := known["p"]; held {
		def.jeffreys.Form, def.endless = "sqrt(E[trigamma(r) - trigamma(r+x)])", ""
	}
	return def
}
