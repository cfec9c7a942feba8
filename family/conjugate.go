package family

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam/occam"
	"github.com/occam/occam/marginal"
)

// CanonicalStats are the sufficient statistics of any exponential family: the
// count and the sums of t(x) and ln h(x). Unlike [Stats] they are not centred.
type CanonicalStats struct {
	Count   float64   `json:"count"`
	Sums    []float64 `json:"sums"`
	LogBase float64   `json:"log_base"`
	seen

	family *Canonical
	x, t   []float64
}

// NewStats returns the statistics of no observations.
func (c *Canonical) NewStats() *CanonicalStats {
	return &CanonicalStats{Sums: make([]float64, len(c.Natural)), family: c, t: make([]float64, len(c.Natural))}
}

// Add counts one observation, which may be a vector.
func (s *CanonicalStats) Add(x ...float64) { s.AddWeighted(1, x...) }

// AddWeighted counts one observation with a weight of 0 or more.
func (s *CanonicalStats) AddWeighted(weight float64, x ...float64) {
	s.x = append(s.x[:0], x...) // so that x stays on the caller's stack
	if logBase := s.family.H(s.x); s.admit(reals(1).Holds(logBase), weight, x...) {
		s.family.T(s.t, s.x)
		floats.AddScaled(s.Sums, weight, s.t)
		s.Count, s.LogBase = s.Count+weight, s.LogBase+weight*logBase
	}
}

// Merge counts the observations of other, which are of the same family.
func (s *CanonicalStats) Merge(other *CanonicalStats) {
	if s.join(other.seen); len(other.Sums) != len(s.Sums) {
		s.Faults++
		return
	}
	floats.Add(s.Sums, other.Sums)
	s.Count, s.LogBase = s.Count+other.Count, s.LogBase+other.LogBase
}

// Decay multiplies the weight of every observation so far by a factor between 0 and 1.
func (s *CanonicalStats) Decay(factor float64) {
	if s.fade(factor) {
		floats.Scale(factor, s.Sums)
		s.Count, s.LogBase = s.Count*factor, s.LogBase*factor
	}
}

// A CanonicalPrior is exp(η·Sums − Count·a(η)) over the natural parameters,
// perhaps times Jeffreys's prior: as if Count observations had had those sums of t(x). It is
// normalised by quadrature, so it may have up to [marginal.MaxDimensions] parameters. It never changes.
type CanonicalPrior struct {
	family   *Canonical
	count    float64
	sums     []float64
	jeffreys bool
	// integral is nil if the prior is improper.
	integral *marginal.Integral
}

// Jeffreys returns the prior √det I(η).
func (c *Canonical) Jeffreys(ctx context.Context) (*CanonicalPrior, error) {
	return CanonicalPrior{family: c, sums: make([]float64, len(c.Natural)), jeffreys: true}.normalised(ctx)
}

// Conjugate returns the prior of count virtual observations whose t(x) have these sums.
func (c *Canonical) Conjugate(ctx context.Context, count float64, sums ...float64) (*CanonicalPrior, error) {
	if len(sums) != len(c.Natural) {
		return nil, occam.BadSetting("there are %d sums for %d statistics", len(sums), len(c.Natural))
	}
	return CanonicalPrior{family: c, count: count, sums: slices.Clone(sums)}.normalised(ctx)
}

// natural maps a point of the whole space into the domains, and returns the log Jacobian.
func (c *Canonical) natural(u []float64) (eta []float64, logSlope float64) {
	for i, p := range c.Natural {
		value, log := p.Bound(u[i])
		eta, logSlope = append(eta, value), logSlope+log
	}
	return eta, logSlope
}

func (p CanonicalPrior) normalised(ctx context.Context) (*CanonicalPrior, error) {
	in, err := marginal.Quadrature{}.Integrate(ctx, marginal.Problem{Start: make([]float64, len(p.sums)), LogDensity: func(u []float64) float64 {
		eta, log := p.family.natural(u)
		if p.jeffreys {
			_, logDet := lowerRoot(p.family.Fisher(eta))
			log += logDet / 2
		}
		if log += floats.Dot(eta, p.sums) - p.count*p.family.LogPartition(eta); math.IsInf(log, 0) {
			return math.NaN()
		}
		return log
	}})
	if p.integral = in; err != nil && err != marginal.ErrDiverges {
		return nil, err
	}
	return &p, nil
}

// Proper reports whether the prior's integral converges.
func (p *CanonicalPrior) Proper() bool { return p.integral != nil }

func (p *CanonicalPrior) logNormaliser() float64 {
	if !p.Proper() {
		return 0
	}
	return p.integral.Log
}

// Update returns the posterior, which is the prior for further data.
func (p *CanonicalPrior) Update(ctx context.Context, s *CanonicalStats) (*CanonicalPrior, error) {
	if len(s.Sums) != len(p.sums) {
		return nil, fmt.Errorf("the statistics are of another family, and so %w", ErrSupport)
	}
	post, err := CanonicalPrior{p.family, p.count + s.Count, floats.AddTo(make([]float64, len(p.sums)), p.sums, s.Sums), p.jeffreys, nil}.normalised(ctx)
	if err != nil {
		return nil, err
	}
	return post, s.verdict(post.Proper())
}

// Evidence returns the probability or density that the prior gave to the data.
// That of one observation, under a posterior, is the predictive.
func (p *CanonicalPrior) Evidence(ctx context.Context, s *CanonicalStats) (occam.Evidence, error) {
	post, err := p.Update(ctx, s)
	if err != nil {
		return occam.Evidence{}, err
	}
	measure := occam.Density
	if p.family.Whole {
		measure = occam.Mass
	}
	e, err := s.evidence(p, measure, s.LogBase+post.logNormaliser()-p.logNormaliser(), nil)
	e.Method = occam.Quadrature
	return e, err
}

// LogPredictive returns the log density of the next observation, under a proper prior.
func (p *CanonicalPrior) LogPredictive(ctx context.Context, x ...float64) (float64, error) {
	if !p.Proper() {
		return 0, ErrImproper
	}
	one := p.family.NewStats()
	if one.Add(x...); one.Faults > 0 {
		return never(), nil
	}
	e, err := p.Evidence(ctx, one)
	return e.Log, err
}

// Parameter returns the distribution of natural parameter i, under a proper prior.
func (p *CanonicalPrior) Parameter(ctx context.Context, i int) (Marginal, error) {
	if !p.Proper() {
		return nil, ErrImproper
	}
	margin, err := p.integral.Margin(ctx, i)
	if err != nil {
		return nil, improperIfDivergent(err)
	}
	return mapped{margin: margin, value: func(u float64) float64 {
		value, _ := p.family.Natural[i].Bound(u)
		return value
	}}, nil
}

// Sample draws natural parameters from a proper prior.
func (p *CanonicalPrior) Sample(r *rand.Rand) []float64 {
	eta, _ := p.family.natural(p.integral.Sample(r))
	return eta
}

// Virtual reads the prior as an experiment.
func (p *CanonicalPrior) Virtual() *Virtual {
	start := "a flat prior on the natural parameters"
	if p.jeffreys {
		start = "Jeffreys's prior"
	}
	return &Virtual{p.count, fmt.Sprintf("%g observations whose statistics sum to %g, after %s", p.count, p.sums, start)}
}

// String spells the prior.
func (p *CanonicalPrior) String() string {
	return fmt.Sprint("{", p.family.Natural, p.family.Statistics, " ", p.Virtual().Text, "}")
}
