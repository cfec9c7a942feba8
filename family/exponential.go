package family

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/num/hyperdual"

	"github.com/occam/occam"
)

// Exponential is the distribution of a wait without memory: Rate·e^(−Rate·x), from 0 up.
type Exponential struct{ Rate float64 }

// LogDensity implements [Distribution].
func (d Exponential) LogDensity(x float64) float64 {
	if x < 0 {
		return never()
	}
	return math.Log(d.Rate) - d.Rate*x
}

// LogTails implements [Distribution].
func (d Exponential) LogTails(x float64) (lower, upper float64) {
	return fromUpper(-d.Rate * max(x, 0))
}

// Quantile implements [Distribution].
func (d Exponential) Quantile(p float64) float64 { return -math.Log1p(-p) / d.Rate }

// Sample implements [Distribution].
func (d Exponential) Sample(r *rand.Rand) float64 { return r.ExpFloat64() / d.Rate }

// Lomax is an exponential whose rate is Gamma(Shape, Scale): P(X > x) = (1 + x/Scale)^−Shape.
type Lomax struct{ Shape, Scale float64 }

// LogDensity implements [Distribution].
func (d Lomax) LogDensity(x float64) float64 {
	if x < 0 {
		return never()
	}
	return math.Log(d.Shape/d.Scale) - (d.Shape+1)*math.Log1p(x/d.Scale)
}

// LogTails implements [Distribution].
func (d Lomax) LogTails(x float64) (lower, upper float64) {
	return fromUpper(-d.Shape * math.Log1p(max(x, 0)/d.Scale))
}

// Quantile implements [Distribution].
func (d Lomax) Quantile(p float64) float64 { return d.Scale * math.Expm1(-math.Log1p(-p)/d.Shape) }

// Sample implements [Distribution].
func (d Lomax) Sample(r *rand.Rand) float64 { return d.Quantile(r.Float64()) }

// ExponentialStats are the statistics of waits.
type ExponentialStats = Stats[exponentialRule]

// The count and the mean are all that the likelihood needs.
type exponentialRule struct{}

func (exponentialRule) read(x float64) (t, base float64, inside bool) {
	return x, 0, 0 <= x && x <= math.MaxFloat64
}

func (exponentialRule) deviance(_, _, _ float64) float64 { return 0 }

// ExponentialPrior is the conjugate Gamma(Shape, Rate) on an exponential's rate: Shape waits that sum to Rate.
type ExponentialPrior struct{ Shape, Rate float64 }

// JeffreysExponential returns the improper prior 1/rate.
func JeffreysExponential() ExponentialPrior { return ExponentialPrior{} }

// Parameter returns the distribution of the rate.
func (p ExponentialPrior) Parameter() Gamma { return Gamma(p) }

// Proper reports whether the prior integrates to 1.
func (p ExponentialPrior) Proper() bool { return Gamma(p).proper() }

// Update returns the posterior, which is the prior for further data.
func (p ExponentialPrior) Update(s ExponentialStats) (ExponentialPrior, error) {
	post := ExponentialPrior{p.Shape + s.N, p.Rate + s.N*s.mean()}
	return post, s.verdict(post.Proper())
}

// Evidence returns the density that the prior gave to the data.
func (p ExponentialPrior) Evidence(s ExponentialStats) (occam.Evidence, error) {
	post, err := p.Update(s)
	rate := Gamma(post).Mean()
	log := s.N*Exponential{rate}.LogDensity(s.mean()) + Gamma(p).logKernel(rate) - Gamma(post).logKernel(rate)
	return s.evidence(p, occam.Density, log, err)
}

// Predictive returns the distribution of the next wait, under a proper prior.
func (p ExponentialPrior) Predictive() Lomax { return Lomax{p.Shape, p.Rate} }

// Sample draws a distribution from a proper prior.
func (p ExponentialPrior) Sample(r *rand.Rand) Exponential { return Exponential{Gamma(p).Sample(r)} }

// Virtual reads the prior as an experiment.
func (p ExponentialPrior) Virtual() *Virtual {
	return &Virtual{p.Shape, fmt.Sprintf("%g observations that sum to %g", p.Shape, p.Rate)}
}

// rateForm is the natural form of a gamma's rate, which is theta[free], when its shape is known.
func rateForm(shape float64, free int) *naturalForm {
	return simpleForm(negative("-rate"), "x", free, itself, negated, negated, func(eta Dual) Dual { return hyperdual.Scale(-shape, logOf(-1, eta)) })
}

func defineExponential(Known) definition {
	return definition{
		parameters:  each(positive, "rate"),
		support:     Support{0, math.Inf(1), false, false, 1},
		at:          func(theta []float64) Distribution { return Exponential{theta[0]} },
		information: func([]float64) information { return single(1) },
		jeffreys:    Jeffreys{Form: "1/rate", Virtual: JeffreysExponential().Virtual()},
		natural:     rateForm(1, 0),
		conjugate:   "gamma",
		closed: func(s *Summary, prior Distribution, power float64) (*Posterior, error) {
			given, _ := prior.(Gamma) // the zero value is Jeffreys's
			return updateConjugate(ExponentialPrior(given), ExponentialStats{centred: s.state.Plain}, power, -s.Count()*(math.Log(s.Mean())+1),
				func(p ExponentialPrior) (Distribution, Distribution) { return p.Parameter(), p.Predictive() })
		},
		guess: func(s *Summary) []float64 { return []float64{1 / s.Mean()} },
		likelihood: func(s *Summary, origin []float64) func([]float64) float64 {
			return func(u []float64) float64 {
				return s.Count() * (math.Log(origin[0]) + u[0] - origin[0]*s.Mean()*math.Exp(u[0]))
			}
		},
	}
}
