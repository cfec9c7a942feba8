package family

import (
	"math"
	"math/rand/v2"

	"github.com/occam/occam"
)

// LogNormal is the distribution whose logarithm is Normal{Mu, Sigma}.
type LogNormal struct{ Mu, Sigma float64 }

func (d LogNormal) asT() LogT { return LogT(Normal(d).asT()) }

// LogDensity implements [Distribution].
func (d LogNormal) LogDensity(x float64) float64 { return d.asT().LogDensity(x) }

// LogTails implements [Distribution].
func (d LogNormal) LogTails(x float64) (lower, upper float64) { return d.asT().LogTails(x) }

// Quantile implements [Distribution].
func (d LogNormal) Quantile(p float64) float64 { return d.asT().Quantile(p) }

// Sample implements [Distribution].
func (d LogNormal) Sample(r *rand.Rand) float64 { return d.asT().Sample(r) }

// LogT is the distribution whose logarithm is this [StudentT].
type LogT StudentT

// LogDensity implements [Distribution].
func (d LogT) LogDensity(x float64) float64 {
	if x <= 0 {
		return never()
	}
	log := ln(x)
	return StudentT(d).LogDensity(log) - log
}

// LogTails implements [Distribution].
func (d LogT) LogTails(x float64) (lower, upper float64) {
	if x <= 0 {
		return never(), 0
	}
	return StudentT(d).LogTails(ln(x))
}

// Quantile implements [Distribution].
func (d LogT) Quantile(p float64) float64 { return math.Exp(StudentT(d).Quantile(p)) }

// Sample implements [Distribution].
func (d LogT) Sample(r *rand.Rand) float64 { return math.Exp(StudentT(d).Sample(r)) }

// LogNormalStats take positive values, and are the normal statistics of their logarithms.
type LogNormalStats = Stats[logNormalRule]

type logNormalRule struct{ normalRule }

func (logNormalRule) read(x float64) (t, base float64, inside bool) {
	log := ln(x)
	return log, -log, positives().Holds(x)
}

// LogNormalPrior is the conjugate prior: the normal's, on the logarithms.
type LogNormalPrior struct{ NormalPrior }

// JeffreysLogNormal returns the improper prior (σ²)^(−3/2).
func JeffreysLogNormal() LogNormalPrior { return LogNormalPrior{} }

// Update returns the posterior, which is the prior for further data.
func (p LogNormalPrior) Update(s LogNormalStats) (LogNormalPrior, error) {
	post, err := p.NormalPrior.Update(NormalStats{centred: s.centred, seen: s.seen})
	return LogNormalPrior{post}, err
}

// Evidence returns the density that the prior gave to the values themselves.
func (p LogNormalPrior) Evidence(s LogNormalStats) (occam.Evidence, error) {
	ofLogs, err := p.NormalPrior.Evidence(NormalStats{centred: s.centred, seen: s.seen})
	return s.evidence(p, occam.Density, ofLogs.Log, err)
}

// Predictive returns the distribution of the next value, under a proper prior.
func (p LogNormalPrior) Predictive() LogT { return LogT(p.NormalPrior.Predictive()) }

// Sample draws a distribution from a proper prior.
func (p LogNormalPrior) Sample(r *rand.Rand) LogNormal { return LogNormal(p.NormalPrior.Sample(r)) }

func defineLogNormal(known Known) definition {
	def := defineNormalOf(known, func(s *Summary) centred {
		logs := s.state.Logs
		logs.Base = -logs.N * logs.mean()
		if relative := s.Squares() / s.Mean() / s.Mean(); relative < 1e-20*logs.N {
			logs.Spread = relative // the values are so close that rounding their logarithms would tell
		}
		return logs
	}, func(t StudentT) Distribution { return LogT(t) })
	def.support, def.natural, def.needs = positives(), normalForm(known, "log(x)", math.Log), logParts
	def.at = func(theta []float64) Distribution { return LogNormal{theta[0], theta[1]} }
	return def
}
