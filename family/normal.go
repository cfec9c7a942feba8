package family

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/num/hyperdual"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/special"
)

// Normal has the density exp(−(x−Mu)²/2Sigma²)/(Sigma√2π).
type Normal struct{ Mu, Sigma float64 }

func (d Normal) asT() StudentT { return StudentT{d.Mu, d.Sigma, math.Inf(1)} }

// LogDensity implements [Distribution].
func (d Normal) LogDensity(x float64) float64 { return d.asT().LogDensity(x) }

// LogTails implements [Distribution].
func (d Normal) LogTails(x float64) (lower, upper float64) { return d.asT().LogTails(x) }

// Quantile implements [Distribution].
func (d Normal) Quantile(p float64) float64 { return d.asT().Quantile(p) }

// Sample implements [Distribution].
func (d Normal) Sample(r *rand.Rand) float64 { return d.asT().Sample(r) }

// NormalStats are the count, the mean and the sum of squares about it.
type NormalStats = Stats[normalRule]

type normalRule struct{}

func (normalRule) read(x float64) (t, base float64, inside bool) { return x, 0, math.Abs(x) <= Largest }
func (normalRule) deviance(x, mean, gap float64) float64         { return squared(x, mean, gap) }

// normalLogLikelihood takes the sample's mean less the distribution's, and ln σ.
func (c centred) normalLogLikelihood(gap, logSigma float64) float64 {
	precision := math.Exp(-logSigma)
	return c.Base - c.N*(logSigma+math.Log(2*math.Pi)/2) - (c.Spread+c.N*gap*gap)*precision*precision/2
}

// NormalPrior is the conjugate prior σ² ~ InvGamma(DF/2, Squares/2) and μ|σ² ~ N(Mean, σ²/Count).
type NormalPrior struct{ Count, Mean, DF, Squares float64 }

// JeffreysNormal returns the joint prior (σ²)^(−3/2), which is improper in σ² as
// well as in μ. Its posterior has n degrees of freedom, and is proper unless all values are equal.
func JeffreysNormal() NormalPrior { return NormalPrior{} }

// Proper reports whether the prior integrates to 1.
func (p NormalPrior) Proper() bool { return p.Count > 0 && p.precision().proper() }

func (p NormalPrior) precision() Gamma { return Gamma{p.DF / 2, p.Squares / 2} }

// Mu returns the distribution of μ.
func (p NormalPrior) Mu() StudentT {
	return StudentT{p.Mean, math.Sqrt(p.Squares / p.DF / p.Count), p.DF}
}

// Sigma returns the distribution of σ.
func (p NormalPrior) Sigma() Marginal { return inverseRoot(p.precision()) }

// inverseRoot is the distribution of 1/√X for a gamma X.
type inverseRoot Gamma

func (d inverseRoot) Quantile(p float64) float64 {
	return math.Sqrt(d.Rate / special.GammaQuantile(1-p, d.Shape))
}

func (d inverseRoot) Mean() float64 {
	if d.Shape <= 0.5 {
		return math.Inf(1)
	}
	return math.Sqrt(d.Rate/math.Pi) * math.Exp(special.LogBeta(d.Shape-0.5, 0.5))
}

// Update returns the posterior, which is the prior for further data.
func (p NormalPrior) Update(s NormalStats) (NormalPrior, error) {
	all := centred{N: p.Count, Origin: p.Mean}
	all.merge(s.centred, squared)
	post := NormalPrior{all.N, all.mean(), p.DF + s.N, p.Squares + all.Spread}
	return post, s.verdict(post.Proper())
}

// logNormaliser returns the log integral of σ⁻¹·exp(−Count(μ−Mean)²/2σ²) times the
// inverse gamma's kernel, or 0 if the prior is improper.
func (p NormalPrior) logNormaliser() float64 {
	if !p.Proper() {
		return 0
	}
	a := p.DF / 2
	return math.Log(2*math.Pi/p.Count)/2 + special.LogGammaExcess(a) - a*(math.Log(p.Squares/p.DF)+1)
}

// Evidence returns the density that the prior gave to the data.
func (p NormalPrior) Evidence(s NormalStats) (occam.Evidence, error) {
	post, err := p.Update(s)
	return s.evidence(p, occam.Density, post.logNormaliser()-p.logNormaliser()-s.N*math.Log(2*math.Pi)/2+s.Base, err)
}

// Predictive returns the distribution of the next value, under a proper prior.
func (p NormalPrior) Predictive() StudentT {
	return StudentT{p.Mean, math.Sqrt(p.Squares / p.DF * (1 + 1/p.Count)), p.DF}
}

// Sample draws a distribution from a proper prior.
func (p NormalPrior) Sample(r *rand.Rand) Normal {
	sigma := 1 / math.Sqrt(p.precision().Sample(r))
	return Normal{Normal{p.Mean, sigma / math.Sqrt(p.Count)}.Sample(r), sigma}
}

// Virtual reads the prior as an experiment.
func (p NormalPrior) Virtual() *Virtual {
	if p == (NormalPrior{}) {
		return &Virtual{0, "no observations"}
	}
	return &Virtual{p.Count, fmt.Sprintf("%g observations with mean %g, and %g whose squared deviations sum to %g", p.Count, p.Mean, p.DF, p.Squares)}
}

// normalForm is the natural form of a normal y, which is a function of x that is spelt so.
func normalForm(known Known, spelt string, y func(x float64) float64) *naturalForm {
	precision := negative("-1/(2*sigma^2)")
	toPrecision := func(sigma float64) float64 { return -0.5 / (sigma * sigma) }
	toSigma := func(eta float64) float64 { return math.Sqrt(-0.5 / eta) }
	logSigma := func(eta Dual) Dual { return hyperdual.Scale(-0.5, logOf(-2, eta)) }
	if sigma, held := known["sigma"]; held {
		variance := sigma * sigma
		return simpleForm(unbounded("mu/sigma^2"), spelt, 0, y, func(mu float64) float64 { return mu / variance },
			func(eta float64) float64 { return eta * variance }, func(eta Dual) Dual { return hyperdual.Scale(variance/2, hyperdual.Mul(eta, eta)) })
	}
	if mu, held := known["mu"]; held {
		return simpleForm(precision, "("+spelt+" - mu)^2", 1, func(x float64) float64 { return (y(x) - mu) * (y(x) - mu) }, toPrecision, toSigma, logSigma)
	}
	return &naturalForm{
		parameters: []Parameter{unbounded("mu/sigma^2"), precision}, statistics: []string{spelt, spelt + "^2"},
		t: func(dst, x []float64) { dst[0], dst[1] = y(x[0]), y(x[0])*y(x[0]) },
		a: func(eta []Dual) Dual {
			return hyperdual.Sub(logSigma(eta[1]), hyperdual.Scale(0.25, hyperdual.Mul(eta[0], over(eta[0], eta[1]))))
		},
		of: func(theta []float64) []float64 {
			return []float64{theta[0] / (theta[1] * theta[1]), toPrecision(theta[1])}
		},
		inverse: func(eta []float64) []float64 { return []float64{-eta[0] / (2 * eta[1]), toSigma(eta[1])} },
	}
}

// defineNormalOf defines the families that are normal in some function of x.
// The function stats gives the statistics of that, and lift turns its distribution into x's.
func defineNormalOf(known Known, stats func(*Summary) centred, lift func(StudentT) Distribution) definition {
	def := definition{
		parameters: []Parameter{unbounded("mu"), positive("sigma")},
		information: func(v []float64) information {
			return information{[2]float64{math.Exp(-2 * v[1]), 2}, 0, math.Ln2 - 2*v[1]}
		},
		jeffreys: Jeffreys{Form: "1/sigma^2", Virtual: JeffreysNormal().Virtual()},
		guess: func(s *Summary) []float64 {
			c, gap := stats(s), 0.0
			if mu, held := known["mu"]; held {
				gap = c.above(mu)
			}
			return []float64{c.mean(), max(math.Sqrt(c.Spread/c.N+gap*gap), 1e-150)}
		},
		likelihood: func(s *Summary, origin []float64) func([]float64) float64 {
			c, logSigma := stats(s), math.Log(origin[1])
			return func(u []float64) float64 { return c.normalLogLikelihood(c.above(origin[0])-u[0], logSigma+u[1]) }
		},
	}
	if _, held := known["sigma"]; held {
		def.jeffreys.Form = "1"
	} else if _, held := known["mu"]; held {
		def.jeffreys.Form = "1/sigma"
	} else {
		def.closed = func(s *Summary, _ Distribution, power float64) (*Posterior, error) {
			return normalPosterior(NormalStats{centred: stats(s)}, power, lift)
		}
	}
	return def
}

func normalPosterior(stats NormalStats, power float64, lift func(StudentT) Distribution) (*Posterior, error) {
	stats.scale(power)
	evidence, err := JeffreysNormal().Evidence(stats)
	post, _ := JeffreysNormal().Update(stats)
	return &Posterior{
		Parameters: []Marginal{post.Mu(), post.Sigma()}, Predictive: lift(post.Predictive()),
		LogPeak: stats.normalLogLikelihood(0, math.Log(stats.Spread/stats.N)/2), logIntegral: evidence.Log,
		sample: func(r *rand.Rand) []float64 {
			d := post.Sample(r)
			return []float64{d.Mu, d.Sigma}
		},
	}, err
}

func defineNormal(known Known) definition {
	def := defineNormalOf(known, func(s *Summary) centred { return s.state.Plain }, func(t StudentT) Distribution { return t })
	def.support, def.natural = reals(1), normalForm(known, "x", itself)
	def.at = func(theta []float64) Distribution { return Normal{theta[0], theta[1]} }
	return def
}
