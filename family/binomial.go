package family

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/num/hyperdual"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/marginal"
)

// Binomial is the distribution of the successes in N trials, each with probability P.
type Binomial struct{ N, P float64 }

// LogDensity implements [Distribution].
func (d Binomial) LogDensity(x float64) float64 { return binomialLogDensity(x, d.N, logOdds(d.P)) }

func binomialLogDensity(x, n, odds float64) float64 {
	if !counts(n).Holds(x) {
		return never()
	}
	return logSplit(x, n-x) - splitDeviance(x, n-x, odds)
}

// logSplit returns the log probability of a successes and b failures at p = a/(a+b).
func logSplit(a, b float64) float64 {
	return logFactorialExcess(a+b) - logFactorialExcess(a) - logFactorialExcess(b)
}

// LogTails implements [Distribution].
func (d Binomial) LogTails(x float64) (lower, upper float64) {
	return binomialLogTails(x, d.N, logOdds(d.P))
}

func binomialLogTails(x, n, odds float64) (lower, upper float64) {
	switch x = math.Floor(x); {
	case x < 0:
		return never(), 0
	case x >= n:
		return 0, never()
	}
	return special.LogBetaTails(n-x, x+1, -special.Softplus(odds), -special.Softplus(-odds))
}

// Quantile implements [Distribution].
func (d Binomial) Quantile(p float64) float64 { return countQuantile(d, p, d.N) }

// Sample implements [Distribution].
func (d Binomial) Sample(r *rand.Rand) float64 {
	if d.N == 0 || d.P <= 0 || d.P >= 1 {
		return d.N * math.Round(d.P)
	}
	return distuv.Binomial{N: d.N, P: d.P, Src: r}.Rand()
}

// BetaBinomial is a binomial whose probability is Beta(A, B).
type BetaBinomial struct{ N, A, B float64 }

// LogDensity implements [Distribution].
func (d BetaBinomial) LogDensity(x float64) float64 {
	if !counts(d.N).Holds(x) {
		return never()
	}
	return logSplit(x, d.N-x) + Beta{d.A, d.B}.logEvidence(x, d.N-x)
}

// LogTails implements [Distribution].
func (d BetaBinomial) LogTails(x float64) (lower, upper float64) {
	return Beta{d.A, d.B}.averageTails(func(odds float64) (float64, float64) { return binomialLogTails(x, d.N, odds) })
}

// Quantile implements [Distribution].
func (d BetaBinomial) Quantile(p float64) float64 { return countQuantile(d, p, d.N) }

// Sample implements [Distribution].
func (d BetaBinomial) Sample(r *rand.Rand) float64 {
	return Binomial{d.N, Beta{d.A, d.B}.Sample(r)}.Sample(r)
}

// logEvidence returns the log of the mean of pᵃ(1−p)ᵇ under the prior d, over its greatest value.
func (d Beta) logEvidence(a, b float64) float64 {
	post := Beta{d.A + a, d.B + b}
	odds := post.centre() // likelihood × prior / posterior is the evidence at any p
	return d.logKernel(odds) - post.logKernel(odds) - splitDeviance(a, b, odds)
}

// averageTails integrates tails that depend on the log-odds of p over p ~ d.
func (d Beta) averageTails(tails func(odds float64) (lower, upper float64)) (lower, upper float64) {
	if lower, upper = tails(0); math.IsInf(lower, -1) || math.IsInf(upper, -1) {
		return lower, upper
	}
	average := func(side int) float64 {
		in, err := marginal.Quadrature{Tolerance: 1e-12}.Integrate(context.Background(), marginal.Problem{
			LogDensity: func(u []float64) float64 {
				lower, upper := tails(u[0])
				return d.logKernel(u[0]) + [2]float64{lower, upper}[side]
			}, Start: []float64{d.centre()}, Width: []float64{math.Sqrt(1/d.A + 1/d.B)}})
		if err != nil { // only where the logarithms are so far down that rounding hides the peak
			return never()
		}
		return min(in.Log, 0)
	}
	if lower = average(0); lower < -math.Ln2 {
		return fromLower(lower)
	}
	return fromUpper(average(1))
}

// BinomialStats are the statistics of counts of successes. The zero value is for one trial each.
type BinomialStats = Stats[binomialRule]

// NewBinomialStats returns the statistics of no counts, each to be of n trials.
func NewBinomialStats(n float64) BinomialStats { return BinomialStats{rule: binomialRule{n - 1}} }

type binomialRule struct {
	// Further is the number of trials after the first.
	Further float64 `json:"further_trials"`
}

func (r binomialRule) read(x float64) (t, base float64, inside bool) {
	return x, logSplit(x, r.Further+1-x), counts(r.Further+1).Holds(x) && isCount(r.Further)
}

func (r binomialRule) deviance(x, mean, _ float64) float64 {
	return special.Deviance(x, mean) + special.Deviance(r.Further+1-x, max(r.Further+1-mean, 0x1p-53*mean))
}

// BinomialPrior is the conjugate Beta(A, B) on the probability of success: A successes seen, and B failures.
type BinomialPrior struct{ A, B float64 }

// JeffreysBinomial returns the prior Beta(½, ½).
func JeffreysBinomial() BinomialPrior { return BinomialPrior{0.5, 0.5} }

// Parameter returns the distribution of the probability.
func (p BinomialPrior) Parameter() Beta { return Beta(p) }

// Proper reports whether the prior integrates to 1.
func (p BinomialPrior) Proper() bool { return Beta(p).proper() }

func outcomes(s BinomialStats) (successes, failures float64) {
	return s.N * s.mean(), s.N * max(-s.above(s.rule.Further+1), 0)
}

// Update returns the posterior, which is the prior for further data.
func (p BinomialPrior) Update(s BinomialStats) (BinomialPrior, error) {
	successes, failures := outcomes(s)
	post := BinomialPrior{p.A + successes, p.B + failures}
	return post, s.verdict(post.Proper())
}

// Evidence returns the probability that the prior gave to the data.
func (p BinomialPrior) Evidence(s BinomialStats) (occam.Evidence, error) {
	_, err := p.Update(s)
	return s.evidence(p, occam.Mass, s.logLikelihood(0)+Beta(p).logEvidence(outcomes(s)), err)
}

// Predictive returns the distribution of the successes in n more trials, under a proper prior.
func (p BinomialPrior) Predictive(n float64) BetaBinomial { return BetaBinomial{n, p.A, p.B} }

// Sample draws the distribution of one trial from a proper prior.
func (p BinomialPrior) Sample(r *rand.Rand) Bernoulli { return Bernoulli{Beta(p).Sample(r)} }

// Virtual reads the prior as an experiment, whose observations are single trials.
func (p BinomialPrior) Virtual() *Virtual { return &Virtual{p.A + p.B, Beta(p).record()} }

func (d Beta) record() string { return fmt.Sprintf("%g successes and %g failures", d.A, d.B) }

// softplus returns ln(1 + eˣ).
func softplus(x Dual) Dual {
	return chain(x, special.Softplus(x.Real), special.Logistic(x.Real), special.Logistic(x.Real)*special.Logistic(-x.Real))
}

func defineBinomial(known Known) definition {
	n := known["n"]
	return definition{
		parameters:  each(chance, "p"),
		support:     counts(n),
		at:          func(theta []float64) Distribution { return Binomial{n, theta[0]} },
		information: func(v []float64) information { return single(n * special.Logistic(v[0]) * special.Logistic(-v[0])) },
		jeffreys:    Jeffreys{"Beta(1/2, 1/2)", true, math.Log(math.Pi * math.Sqrt(n)), JeffreysBinomial().Virtual()},
		natural: simpleForm(unbounded("log(p/(1-p))"), "x", 0, itself, logOdds, special.Logistic,
			func(eta Dual) Dual { return hyperdual.Scale(n, softplus(eta)) }),
		conjugate: "beta",
		closed: func(s *Summary, prior Distribution, power float64) (*Posterior, error) {
			given, _ := prior.(Beta)
			stats := statsOf(binomialRule{n - 1}, s)
			return updateConjugate(cmp.Or(BinomialPrior(given), JeffreysBinomial()), stats, power, stats.logLikelihood(0),
				func(p BinomialPrior) (Distribution, Distribution) { return p.Parameter(), p.Predictive(n) })
		},
	}
}
