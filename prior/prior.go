// Package prior derives the Jeffreys prior, √det I(θ), of a named family or of
// any log density. It says whether the prior and a posterior are proper, and
// carries this or any other prior through a change of parameters.
package prior

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/formula"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/special"
)

// Jeffreys says which prior to derive, and where to look at it.
type Jeffreys struct {
	Model Model
	// As gives old parameters in terms of new ones, like "p = 1/(1+exp(-eta))".
	As []string
	// At is the point, in the new parameters. If it is empty, a typical one is chosen.
	At map[string]float64
	// Density is the formula of another prior over the old parameters, to change alike.
	Density string
	// Data are independent observations, whose posterior is checked for being
	// proper. Those of a family of vectors follow one another.
	Data []float64
}

// A Prior is a Jeffreys prior, in the new parameters. Many goroutines may use it.
type Prior struct {
	// Parameters names the coordinates of At, and the rows and columns of Fisher.
	Parameters []string
	At         []float64
	// Fisher is the information in one observation, and SqrtDet the root of its determinant.
	// An entry that a change loses in rounding is NaN, with a warning.
	Fisher  *mat.SymDense
	SqrtDet float64
	// Propriety is that of the prior, and Posterior that of the posterior given the data.
	Propriety, Posterior Propriety
	// Density is the normalised prior at the point. It is NaN if the prior is
	// improper, and for a [Formula] or [Function] of several parameters.
	Density float64
	// Transformed is what the other prior's density becomes at the point, or NaN without one.
	Transformed float64
	Warnings    []occam.Warning

	change          *change
	image           image
	mass, posterior mass
	observations    int
	chosePoint      bool
	axes            []axis
	branches        []branch
}

// Derive finds the prior.
func (j Jeffreys) Derive(ctx context.Context) (*Prior, error) {
	if j.Model == nil {
		return nil, occam.BadSetting("there is no model; name a family, or give --logpdf")
	}
	m, err := j.Model.compile()
	if err != nil {
		return nil, err
	}
	p := &Prior{Transformed: math.NaN(), observations: len(j.Data) / m.observation.Size, chosePoint: len(j.At) == 0}
	if p.change, err = newChange(m, j.As, j.Density); err != nil {
		return nil, err
	}
	p.Parameters = slices.Clone(p.change.newNames)
	if p.At, err = p.change.point(j.At); err != nil {
		return nil, err
	}
	if err := p.checkChange(); err != nil {
		return nil, err
	}
	if err := p.evaluate(); err != nil {
		return nil, err
	}
	occam.ReportProgress(ctx, "integrating the prior", -1)
	if err := p.integrate(ctx, j.Data); err != nil {
		return nil, err
	}
	if j.Density != "" {
		if err := p.transform(ctx, j.Density); err != nil {
			return nil, err
		}
	}
	return p, ctx.Err()
}

// LogDensity returns the prior's logarithm at any point, given in the order of
// Parameters. It is normalised if Density is, and otherwise it is ln √det I.
func (p *Prior) LogDensity(point ...float64) (float64, error) {
	if len(point) != len(p.Parameters) {
		return 0, occam.BadSetting("the point has %s, but the parameters are %s", phrase.Count(len(point), "value"), phrase.And(p.Parameters))
	}
	im := p.change.at(point)
	info, err := p.change.newInformation(im)
	if err == nil && !(info.logRoot < math.Inf(1)) {
		err = errTooFarOut
	}
	return info.logRoot - p.logNormaliser(), err
}

func (p *Prior) logNormaliser() float64 {
	if math.IsNaN(p.mass.log) {
		return 0
	}
	return p.mass.log
}

// point orders the values of the new parameters, or chooses some.
func (c *change) point(at map[string]float64) ([]float64, error) {
	if len(at) == 0 {
		return c.typicalPoint()
	}
	for _, name := range slices.Sorted(maps.Keys(at)) {
		if !slices.Contains(c.newNames, name) {
			return nil, occam.BadSetting("--at names %.80q, but it needs just %s", name, phrase.And(c.newNames))
		}
	}
	phi := make([]float64, len(c.newNames))
	for i, name := range c.newNames {
		var ok bool
		if phi[i], ok = at[name]; !ok || !special.Finite(phi[i]) {
			return nil, occam.BadSetting("--at needs a finite value for %s", name)
		}
	}
	if err := c.checkInside(c.at(phi)); err != nil {
		if len(c.definitions) > 0 {
			return nil, occam.BadSetting("--at: under --as, at %s, %w", spellPoint(c.newNames, phi), err)
		}
		return nil, occam.BadSetting("--at: %w", err)
	}
	return phi, nil
}

func (c *change) typicalPoint() ([]float64, error) {
	for _, guess := range []float64{0, 1, 0.5, 2, 0.1, -1} {
		phi := slices.Repeat([]float64{guess}, len(c.newNames))
		for j, name := range c.newNames {
			if i := slices.Index(c.names(), name); i >= 0 {
				phi[j] = c.typical[i]
			}
		}
		if im := c.at(phi); c.checkInside(im) == nil && special.Finite(im.logDet) {
			return phi, nil
		}
	}
	return nil, occam.BadSetting("--at is needed, with a value for %s", phrase.And(c.newNames))
}

// checkChange makes sure that the change is one-to-one.
func (p *Prior) checkChange() (err error) {
	if len(p.change.definitions) == 0 {
		return nil
	}
	p.branches, err = p.change.branches(p.At)
	if slices.ContainsFunc(p.branches, func(b branch) bool { return b.partial }) {
		p.warn("partial-change", "--as reaches only a part of the old parameters' range; whether the prior is proper, and its normaliser, are still those of the whole range")
	}
	return err
}

// evaluate finds the information at the point, and the axes through it.
func (p *Prior) evaluate() error {
	c := p.change
	p.image = c.at(p.At)
	old, err := c.oldInformation(p.image)
	if err != nil {
		return &occam.SettingError{Err: err}
	}
	info := old.through(p.image)
	p.Fisher, p.SqrtDet = mat.NewSymDense(len(p.At), info.matrix.Data), math.Exp(info.logRoot)
	if !special.Finite(math.Log(p.SqrtDet)) || !special.Finite(info.matrix.Data...) {
		return occam.BadSetting("at %s, the Fisher information or its determinant is beyond the range of floating point; --at chooses another point", spellPoint(p.Parameters, p.At))
	}
	p.blankWhatCancelled(old)
	for i, parameter := range c.parameters {
		a := axis{parameter, p.image.theta[i], 1 / math.Sqrt(old.matrix.At(i, i))}
		if !parameter.holds(a.centre) {
			a.centre = c.typical[i]
		}
		p.axes = append(p.axes, a)
	}
	return nil
}

// blankWhatCancelled removes the information on a new parameter that is a tiny difference of the old ones'.
func (p *Prior) blankWhatCancelled(old information) {
	for j := range p.change.order() {
		var bound float64
		for i := range p.At {
			bound += math.Abs(p.image.jacobian.At(i, j)) * math.Sqrt(old.matrix.At(i, i))
		}
		if p.Fisher.At(j, j) < linalg.Aliased*bound*bound {
			p.warn("information-lost", "the information on %s is lost in rounding at this point, so its entries are left out; √det I is not affected", p.Parameters[j])
			for k := range p.At {
				p.Fisher.SetSym(j, k, math.NaN())
			}
		}
	}
}

// integrate decides whether the prior and the posterior are proper.
func (p *Prior) integrate(ctx context.Context, data []float64) (err error) {
	m := p.change.model
	density := landscape{axes: p.axes, smooth: func(theta []float64) (float64, error) {
		if err := m.checkPoint(theta); err != nil {
			return 0, err
		}
		info, err := m.information(theta)
		return info.logRoot, err
	}}
	if len(data) > 0 {
		if density.sharp, err = m.logLikelihood(data); err != nil {
			return err
		}
	}
	if m.family != nil {
		p.mass = m.closedMass()
	} else if p.mass, err = (landscape{axes: p.axes, smooth: density.smooth}).mass(ctx); err != nil {
		return err
	}
	if p.Propriety, p.Density = p.mass.Propriety, math.Exp(math.Log(p.SqrtDet)-p.mass.log); p.Propriety == Undecided {
		p.warn("propriety-undecided", "whether the prior is proper could not be decided: %s", p.mass.why)
	}
	switch {
	case len(data) == 0:
		return nil
	case p.Propriety == Proper && m.observation.Whole: // the likelihood is at most 1
		p.posterior.Propriety = Proper
	default:
		p.posterior, err = density.mass(ctx)
	}
	if p.Posterior = p.posterior.Propriety; p.Posterior == Undecided {
		p.warn("posterior-undecided", "whether the posterior is proper could not be decided: %s", p.posterior.why)
	}
	return err
}

// transform carries the other prior to the point, and checks that it is a density.
func (p *Prior) transform(ctx context.Context, text string) error {
	m := p.change.model
	if p.Transformed = p.image.other * math.Exp(p.image.logDet); !(p.Transformed >= 0) || !special.Finite(p.Transformed) {
		return occam.BadSetting("--density is %v at %s, but a density is finite and not negative", p.image.other, spellPoint(m.names(), p.image.theta))
	}
	if len(p.axes) > 1 {
		return nil
	}
	var g formula.Graph
	density, err := m.readDensity(&g, text, inputsOf(&g, 1))
	if err != nil {
		return err
	}
	point := g.Point(0, density)
	total, err := landscape{axes: p.axes, smooth: func(theta []float64) (float64, error) {
		point.Set(theta)
		return math.Log(point.Value(density).High), nil
	}}.mass(ctx)
	if total.Propriety == Improper {
		p.warn("density-improper", "--density is improper, since its integral diverges %s; it is changed as it stands", total.why)
	} else if math.Abs(total.log) > 1e-4 {
		p.warn("density-unnormalised", "--density integrates to %.6g, not to 1; it is changed as it stands", math.Exp(total.log))
	}
	return err
}

func (p *Prior) warn(code, format string, args ...any) {
	p.Warnings = append(p.Warnings, occam.Warning{Code: code, Message: fmt.Sprintf(format, args...)})
}
