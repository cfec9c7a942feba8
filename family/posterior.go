package family

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/marginal"
)

// A Posterior is what a column says about the free parameters of a [Family]. It never changes.
type Posterior struct {
	// Parameters are in the family's order.
	Parameters []Marginal
	// Predictive is the distribution of one more value.
	Predictive Distribution
	// Typical is one member of the family, near the middle of the posterior.
	Typical Distribution
	// LogPeak is the log likelihood of the best parameters.
	LogPeak float64

	sample func(*rand.Rand) []float64
	// logIntegral is ln ∫Lπ, and tempered the same for a power of L.
	logIntegral float64
	tempered    func(ctx context.Context, power float64) (float64, error)
	evidence    occam.Evidence
}

// Sample draws the free parameters.
func (p *Posterior) Sample(r *rand.Rand) []float64 { return p.sample(r) }

// Evidence returns ∫Lπ. Under an improper prior that has an arbitrary
// constant, and [occam.Compare] will refuse it; [Posterior.Fractional] has none.
func (p *Posterior) Evidence() occam.Evidence { return p.evidence }

// Fractional returns O'Hagan's evidence ∫Lπ / ∫Lᵇπ, in which a fraction b of
// the likelihood trains the prior. Evidences compare if they share b.
func (p *Posterior) Fractional(ctx context.Context, b float64) (occam.Evidence, error) {
	if !(0 < b && b < 1) {
		return occam.Evidence{}, occam.BadSetting("the training fraction is %v, but must lie between 0 and 1", b)
	}
	trained, err := p.tempered(ctx, b)
	if err != nil {
		return occam.Evidence{}, err
	}
	e := p.evidence
	e.Log, e.Method, e.Reference = p.logIntegral-trained, occam.Fractional, fmt.Sprintf("a training fraction of %v", b)
	return e, nil
}

// Admits returns an error that wraps [ErrSupport] unless the family could have produced the values.
func (f *Family) Admits(s *Summary) error {
	if err := s.state.verdict(true); err != nil {
		return err
	}
	low, high := s.Range()
	switch {
	case f.def.at == nil:
		return fmt.Errorf("single numbers are %w of vectors", ErrSupport)
	case f.Support.Whole && !s.Whole():
		return fmt.Errorf("fractions are %w of %v", ErrSupport, f.Support)
	case !f.Support.Holds(low):
		return fmt.Errorf("%.15g is %w of %v", low, ErrSupport, f.Support)
	case !f.Support.Holds(high):
		return fmt.Errorf("%.15g is %w of %v", high, ErrSupport, f.Support)
	}
	return nil
}

func (f *Family) canUpdate(s *Summary) error {
	switch {
	case s.Count() == 0 && s.state.Faults == 0:
		return errors.New("there are no values")
	case s.state.Skips&f.def.needs != 0:
		return fmt.Errorf("the summary was not made for %s", f.Name)
	}
	return f.Admits(s)
}

// Update returns the posterior under the Jeffreys prior: in closed form where
// there is one, and else by quadrature. On whole numbers a continuous family is [Rounded].
func (f *Family) Update(ctx context.Context, s *Summary) (p *Posterior, err error) {
	if err := f.canUpdate(s); err != nil {
		return nil, err
	}
	if low, high := s.Range(); len(f.free) == 2 && !f.Support.Whole && (low == high || s.Whole() && high-low == 1) {
		return nil, fmt.Errorf("%w: the values are so alike that they fit no worse however small the spread", ErrImproper)
	}
	s, method, intervals := s.Clone(), occam.Exact, f.round(s, s.Count())
	if f.def.closed != nil && len(f.free) > 0 && intervals == nil {
		p, err = f.inClosedForm(s, nil)
	} else {
		p, err = f.byQuadrature(ctx, s, intervals)
		method = occam.Quadrature
	}
	if err != nil {
		return nil, err
	}
	if s.Whole() && !f.Support.Whole {
		p.Predictive, p.Typical = Rounded{p.Predictive}, Rounded{p.Typical}
	}
	p.evidence = occam.Evidence{Model: f.Name, Log: p.logIntegral, Method: method, Of: s.Data()}
	if !f.Jeffreys.Proper {
		p.evidence.Reference = fmt.Sprint("the improper prior of ", f.Name, " ", f.Known)
	}
	return p, nil
}

// Conjugate names the family of the priors that [Family.UpdatePrior] takes: "beta", "gamma", or nothing.
func (f *Family) Conjugate() string {
	if len(f.free) != 1 {
		return ""
	}
	return f.def.conjugate
}

// UpdatePrior returns the posterior under a proper conjugate prior, a [Beta] or
// a [Gamma], whose evidence is exact. It does not round.
func (f *Family) UpdatePrior(s *Summary, prior Distribution) (*Posterior, error) {
	beta, _ := prior.(Beta)
	gamma, _ := prior.(Gamma)
	if !(beta.proper() && f.Conjugate() == "beta" || gamma.proper() && f.Conjugate() == "gamma") {
		return nil, occam.BadSetting("%T%+v is not a proper conjugate prior of %s", prior, prior, f.Name)
	}
	if err := f.canUpdate(s); err != nil {
		return nil, err
	}
	p, err := f.inClosedForm(s.Clone(), prior)
	if err != nil {
		return nil, err
	}
	p.evidence = occam.Evidence{Model: f.Name, Log: p.logIntegral, Method: occam.Exact, Of: s.Data()}
	if !f.Support.Whole {
		p.evidence.Of.Measure = occam.Density
	}
	return p, nil
}

func (f *Family) inClosedForm(s *Summary, prior Distribution) (*Posterior, error) {
	at := func(power float64) (*Posterior, error) {
		p, err := f.def.closed(s, prior, power)
		if err == nil && !special.Finite(p.logIntegral) {
			return nil, ErrImproper
		}
		return p, err
	}
	p, err := at(1)
	if err != nil {
		return nil, err
	}
	theta := make([]float64, len(p.Parameters))
	for i, m := range p.Parameters {
		if theta[i] = m.Mean(); f.Parameters[i].check(theta[i]) != nil {
			theta[i] = m.Quantile(0.5)
		}
	}
	p.Typical = f.At(theta)
	p.tempered = func(_ context.Context, power float64) (float64, error) {
		trained, err := at(power)
		if err != nil {
			return 0, err
		}
		return trained.logIntegral, nil
	}
	return p, nil
}

// A conjugatePrior is one of a single parameter.
type conjugatePrior[P any, R rule] interface {
	Update(Stats[R]) (P, error)
	Evidence(Stats[R]) (occam.Evidence, error)
}

// updateConjugate is the closed form of a family with one parameter. The function describe gives
// the parameter's distribution and the predictive of a posterior.
func updateConjugate[P conjugatePrior[P, R], R rule](prior P, stats Stats[R], power, logPeak float64,
	describe func(P) (parameter, predictive Distribution)) (*Posterior, error) {
	stats.scale(power)
	evidence, err := prior.Evidence(stats)
	if err != nil {
		return nil, err
	}
	posterior, _ := prior.Update(stats) // it fails only if Evidence does
	parameter, predictive := describe(posterior)
	return &Posterior{Parameters: []Marginal{parameter.(Marginal)}, Predictive: predictive, LogPeak: logPeak, logIntegral: evidence.Log,
		sample: scalar{parameter}.Sample}, nil
}

// improperIfDivergent restates a failure of quadrature.
func improperIfDivergent(err error) error {
	if errors.Is(err, marginal.ErrDiverges) {
		return fmt.Errorf("%w or too extreme: %w", ErrImproper, err)
	}
	return err
}
