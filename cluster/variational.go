package cluster

import (
	"math"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// The priors, on standardised columns, with Λ a component's precision in the form's shape:
//
//	weights ~ Dirichlet(1)
//	mean | Λ ~ N(0, (κΛ)⁻¹)
//	Λ ~ Wishart with ν degrees of freedom and mean ν·Ψ⁻¹
//	Ψ ~ Wishart with a degrees of freedom and a round mean, if several matrices share it; else Ψ is round
//
// The scalars κ, ν, a and the round scale maximise the bound; all else is integrated over.
type hyperprior struct {
	kappa, df     float64
	topDF, round  float64   // a, and the mean of Ψ as a multiple of the identity
	centre        []float64 // the mean of Ψ/ν given the rows, which is the covariance that components shrink to
	inverse       inverse   // of the centre
	sumPrecisions []float64
}

const (
	hyperScalars = 4
	// hyperUnit brings the logarithms of the scalars to the scale of the rest of the state.
	hyperUnit = 0.02
	// levelPrior is the Dirichlet's parameter for each level, which is Jeffreys's.
	levelPrior = 0.5
)

// mostKappa bounds the weight of the prior mean. The prior puts a mean at a squared
// distance of d/κ from the centre, in its cluster's own metric. Were that allowed to be
// small, components would cost nothing and the evidence could not count them.
func (c *climber) mostKappa() float64 { return min(1, float64(c.d)/200) }

// shared reports whether Ψ is a matrix that the spreads inform together.
func (c *climber) shared() bool { return len(c.spreads) > 1 && c.own.dim() > 1 }

// mostDF keeps the prior from outweighing the rows.
func (c *climber) mostDF() float64 { return float64(c.own.order + c.n) }

func (c *climber) loadPrior() {
	h, v := &c.hyper, c.priorState()
	scalar := func(i int) float64 { return math.Exp(v[i] / hyperUnit) }
	degrees := func(i int) float64 { return min(max(scalar(i), float64(c.own.order)), c.mostDF()) }
	h.kappa, h.df, h.topDF, h.round = min(scalar(0), c.mostKappa()), degrees(1), degrees(2), scalar(3)
	if h.centre = v[hyperScalars:]; !c.shared() {
		clear(h.centre)
		c.own.addIdentity(h.centre, h.round/h.df)
	}
}

func (c *climber) storePrior() {
	h := &c.hyper
	for i, scalar := range [hyperScalars]float64{h.kappa, h.df, h.topDF, h.round} {
		c.priorState()[i] = hyperUnit * math.Log(scalar)
	}
}

// startPrior centres the prior on the pooled covariance of the first statistics.
func (c *climber) startPrior() {
	c.loadPrior()
	h, total := &c.hyper, 0.0
	clear(h.centre)
	for _, s := range c.spreads {
		simd.Add(h.centre, h.centre, s.scatter)
		total += s.count
	}
	simd.Scale(h.centre, h.centre, 1/total)
	variance := max(c.own.trace(h.centre)/float64(c.own.dim()), 1e-20)
	c.own.addIdentity(h.centre, variance/total)
	if h.kappa, h.df, h.topDF = min(variance, c.mostKappa()), float64(c.own.order), float64(c.own.order); c.shared() {
		h.df += min(float64(c.n)/float64(2*c.k), 100)
	}
	h.round = variance * h.df
	c.storePrior()
}

// infer is the variational M step. It sets the terms to the expected log
// densities under the parameters' posterior, returns that posterior's
// divergence from the prior, and then fits the prior to it for the next step.
func (c *climber) infer() (divergence float64, err error) {
	divergence = c.inferLevels()
	total, k := simd.Sum(c.counts), float64(c.k)
	divergence += special.LogGamma(total+k) - special.LogGamma(k)
	inverses, corrections := make([]*inverse, c.k), make([]float64, c.k)
	if c.d > 0 {
		more, err := c.inferNumbers(inverses, corrections)
		if err != nil {
			return 0, err
		}
		divergence += more
	}
	digammaTotal := special.Digamma(total + k)
	for i, count := range c.counts {
		logWeight := special.Digamma(count+1) - digammaTotal
		if divergence += count*logWeight - special.LogGamma(count+1); c.d == 0 {
			inverses[i] = &c.variance
		}
		c.terms[i].set(&c.coding, inverses[i], logWeight+corrections[i], c.parts[i], c.logs[i*c.allLevels:])
	}
	return divergence, nil
}

// inferNumbers gives each component its expected precision, and what its
// expected log density has beyond that of the normal with this precision.
func (c *climber) inferNumbers(inverses []*inverse, corrections []float64) (divergence float64, err error) {
	c.loadPrior()
	h, d, dim := &c.hyper, float64(c.d), float64(c.own.dim())
	if !h.inverse.set(c.own, h.centre, false) {
		return 0, errCollapsed
	}
	logDetCentre := h.inverse.logDet
	if c.shared() {
		posteriorDF := h.topDF + float64(len(c.spreads))*h.df
		logDetCentre += c.own.logDetExcess(posteriorDF)
		logDet := logDetCentre + dim*math.Log(h.df) // of Ψ
		divergence = c.own.wishart(posteriorDF, -h.inverse.logDet-dim*math.Log(h.df)).logDensity(logDet, posteriorDF*dim) -
			c.own.wishart(h.topDF, -dim*math.Log(h.round)).logDensity(logDet, h.topDF/h.round*h.df*c.own.trace(h.centre))
	}
	for i, p := range c.parts {
		s, shrunk := &c.spreads[i%len(c.spreads)], c.loads[i]/(c.loads[i]+h.kappa)
		if i < len(c.spreads) {
			simd.AddScaled(s.covariance, s.scatter, h.centre, h.df)
		}
		if c.own == c.kept {
			c.own.addOuter(s.covariance, p.Mean, h.kappa*shrunk)
		} else {
			s.covariance[0] += h.kappa * shrunk * simd.Dot(p.Mean, p.Mean)
		}
		simd.Scale(p.Mean, p.Mean, shrunk)
	}

	prior, sumLogDets := c.own.wishart(h.df, logDetCentre), 0.0
	h.sumPrecisions = bulk.Resized(h.sumPrecisions, c.own.size())
	clear(h.sumPrecisions)
	for i := range c.spreads {
		s := &c.spreads[i]
		df := h.df + s.count
		simd.Scale(s.covariance, s.covariance, 1/df)
		v, ok := c.invert(s)
		if !ok || c.isFlat(s.covariance, &s.inverse) {
			return 0, errCollapsed
		}
		excess := c.own.logDetExcess(df)
		logDet := excess - s.logDet
		divergence += c.own.wishart(df, s.logDet).logDensity(logDet, df*dim) - prior.logDensity(logDet, h.df*simd.Dot(h.centre, s.precision))
		simd.Add(h.sumPrecisions, h.sumPrecisions, s.precision)
		sumLogDets += logDet
		for j := i; j < c.k; j += len(c.spreads) {
			inverses[j], corrections[j] = v, excess*d/dim/2
		}
	}

	distances, whitened := 0.0, make([]float64, c.d)
	for i, p := range c.parts {
		weight := h.kappa + c.loads[i]
		c.kept.times(whitened, inverses[i].root, p.Mean)
		distance := d/weight + simd.Dot(whitened, whitened) // E μᵀΛμ
		divergence += (h.kappa*distance - d + d*math.Log(weight/h.kappa)) / 2
		c.terms[i].blur, distances = d/weight, distances+distance
	}
	h.kappa = min(float64(c.k)*d/distances, c.mostKappa())
	return divergence, c.refitPrior(logDetCentre, sumLogDets)
}

// refitPrior maximises the bound over what the precisions' prior has, given their posteriors.
func (c *climber) refitPrior(logDetCentre, sumLogDets float64) error {
	h, dim, count := &c.hyper, float64(c.own.dim()), float64(len(c.spreads))
	defer c.storePrior()
	if !c.shared() {
		df, scale := c.own.roundest(sumLogDets/count, c.own.trace(h.sumPrecisions)/count, c.mostDF())
		h.df, h.round = df, df*scale
		return nil
	}
	topDF, scale := c.own.roundest(logDetCentre+dim*math.Log(h.df), h.df*c.own.trace(h.centre), c.mostDF())
	h.topDF, h.round = topDF, 1/scale
	// Given ν, Ψ is Wishart with a + Kν degrees of freedom and mean (a + Kν)·B⁻¹, where B = ΣΛ + I·a/round.
	c.own.addIdentity(h.sumPrecisions, h.topDF/h.round)
	if !h.inverse.set(c.own, h.sumPrecisions, true) {
		return errCollapsed
	}
	h.df = em.Peak(float64(c.own.order), c.mostDF(), func(df float64) float64 {
		posteriorDF := h.topDF + count*df
		return sumLogDets/count - h.inverse.logDet + dim*math.Log(posteriorDF/df) + c.own.logDetExcess(posteriorDF) - c.own.logDetExcess(df)
	})
	simd.Scale(h.centre, h.inverse.precision, h.topDF/h.df+count)
	return nil
}

// inferLevels sets the expected logarithms and the means of the shares, and
// returns their divergence. A factor either has shares of its own in each
// component or the same in all, at even odds; the bound takes the likelier.
func (c *climber) inferLevels() (divergence float64) {
	var pooled []float64
	c.eachFactor(func(f, from, to int) {
		pooled = bulk.Resized(pooled, to-from)
		clear(pooled)
		var separate float64
		for _, p := range c.parts {
			simd.Add(pooled, pooled, p.Shares[from:to])
			separate += levelEvidence(p.Shares[from:to])
		}
		together := levelEvidence(pooled)
		c.apart[f] = separate > together
		if divergence -= max(separate, together); c.k > 1 {
			divergence += math.Ln2
		}
		for i, p := range c.parts {
			counts, logs := p.Shares[from:to], c.logs[i*c.allLevels:][from:to]
			if i == 0 || c.apart[f] {
				if !c.apart[f] {
					copy(counts, pooled)
				}
				digammaTotal := special.Digamma(simd.Sum(counts) + levelPrior*float64(len(counts)))
				for l, count := range counts {
					logs[l] = special.Digamma(count+levelPrior) - digammaTotal
				}
				divergence += simd.Dot(counts, logs)
			} else {
				copy(counts, pooled)
				copy(logs, c.logs[from:to])
			}
		}
	})
	for _, p := range c.parts {
		c.smooth(p.Shares, levelPrior)
	}
	return divergence
}

var logGammaLevelPrior = special.LogGamma(levelPrior)

// levelEvidence returns the log probability of a sequence of levels with these counts.
func levelEvidence(counts []float64) (log float64) {
	for _, count := range counts {
		if count > 1e-14 {
			log += special.LogGamma(count+levelPrior) - logGammaLevelPrior
		}
	}
	prior := levelPrior * float64(len(counts))
	return log + special.LogGamma(prior) - special.LogGamma(simd.Sum(counts)+prior)
}
