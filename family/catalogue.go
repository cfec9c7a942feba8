package family

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

// Known gives values by name: those that a family needs, such as a binomial's
// n, and any parameters that are to be held fixed.
type Known = map[string]float64

// A Family is an entry of the catalogue, with its known values filled in. It
// never changes. Wherever a method takes theta, that is the free Parameters, in their order.
type Family struct {
	Name       string
	Known      Known
	Parameters []Parameter
	Support    Support
	Jeffreys   Jeffreys
	// Canonical is nil unless it is an exponential family.
	Canonical *Canonical

	def definition
	// fixed holds all of the definition's parameters, and free says which of them theta replaces.
	fixed []float64
	free  []int
}

// Jeffreys describes a family's Jeffreys prior, √det I(θ).
type Jeffreys struct {
	// Form spells it, like "Beta(1/2, 1/2)" or, if improper, like "1/sigma^2". It is empty if there is none.
	Form   string
	Proper bool
	// LogNormaliser is ln ∫√det I, if it is proper.
	LogNormaliser float64
	// Virtual is nil unless the prior is conjugate.
	Virtual *Virtual
}

// A Virtual experiment would have led to a conjugate prior, starting from the
// one that has seen nothing: Beta(0, 0), Gamma(0, 0) or Dirichlet(0).
type Virtual struct {
	Observations float64
	// Text says what they showed, like "0.5 successes and 0.5 failures".
	Text string
}

type entry struct {
	name   string
	needs  []string
	define func(Known) definition
}

func catalogue() []entry {
	return []entry{
		{"bernoulli", nil, defineBernoulli},
		{"binomial", []string{"n"}, defineBinomial},
		{"categorical", []string{"k"}, defineCategorical},
		{"multinomial", []string{"k", "n"}, defineMultinomial},
		{"poisson", nil, definePoisson},
		{"geometric", nil, defineGeometric},
		{"negative-binomial", nil, defineNegativeBinomial},
		{"hypergeometric", []string{"N", "n"}, defineHypergeometric},
		{"normal", nil, defineNormal},
		{"lognormal", nil, defineLogNormal},
		{"exponential", nil, defineExponential},
		{"gamma", nil, defineGamma},
		{"beta", nil, defineBeta},
		{"inverse-gaussian", nil, defineInverseGaussian},
		{"weibull", nil, defineWeibull},
		{"multivariate-normal", []string{"d"}, defineMultivariateNormal},
		{"dirichlet", []string{"k"}, defineDirichlet},
	}
}

// Names lists the families of the catalogue.
func Names() (names []string) {
	for _, e := range catalogue() {
		names = append(names, e.name)
	}
	return names
}

func find(name string) (entry, error) {
	if i := slices.Index(Names(), name); i >= 0 {
		return catalogue()[i], nil
	}
	return entry{}, occam.BadSetting("there is no family %.80q; %s", name, phrase.Suggest(name, Names()))
}

// Takes returns the values that must be known for a family, and the parameters that may be.
func Takes(name string) (needs, may []string, err error) {
	e, err := find(name)
	if err != nil {
		return nil, nil, err
	}
	// Only the families with parameters of a fixed number can have some held.
	if def := e.define(Known{"n": 1, "N": 1, "k": 2, "d": 1}); def.information != nil {
		for _, p := range def.parameters {
			may = append(may, p.Name)
		}
	}
	return e.needs, may, nil
}

// Lookup returns the family of a name, such as "gamma" or "negative-binomial".
// A fault in the name or in the known values is an [*occam.SettingError].
func Lookup(name string, known Known) (*Family, error) {
	e, err := find(name)
	if err != nil {
		return nil, err
	}
	if err := e.checkKnown(known); err != nil {
		return nil, err
	}
	def := e.define(known)
	if def.fault != nil {
		return nil, def.fault
	}
	f := &Family{Name: name, Known: maps.Clone(known), Support: def.support, Jeffreys: def.jeffreys, def: def, fixed: make([]float64, len(def.parameters))}
	for i, p := range def.parameters {
		value, held := known[p.Name]
		if f.fixed[i] = value; !held {
			f.Parameters, f.free = append(f.Parameters, p), append(f.free, i)
		} else if err := p.check(value); err != nil {
			return nil, occam.BadSetting("--known %w", err)
		}
	}
	if len(f.free) == 0 {
		f.Jeffreys = Jeffreys{Form: "a point", Proper: true}
	} else if def.natural != nil {
		f.Canonical = f.canonical()
	}
	return f, nil
}

func (e entry) checkKnown(known Known) error {
	_, may, _ := Takes(e.name)
	for _, name := range slices.Sorted(maps.Keys(known)) {
		if all := slices.Concat(e.needs, may); !slices.Contains(all, name) {
			return occam.BadSetting("--known gives %.80q, but %s takes only %s", name, e.name, phrase.And(all))
		}
	}
	limits := map[string][2]float64{"n": {1, 1e15}, "N": {1, 1e15}, "k": {2, 1000}, "d": {1, 40}}
	for _, name := range e.needs {
		value, given := known[name]
		if !given {
			return occam.BadSetting("%s needs a value for %s, as in --known %s=10", e.name, name, name)
		}
		if limit := limits[name]; !isCount(value) || value < limit[0] || value > limit[1] {
			return occam.BadSetting("--known %s is %v, but must be a whole number from %v to %v", name, value, limit[0], limit[1])
		}
	}
	return nil
}

// complete puts the known parameters among the free ones.
func (f *Family) complete(theta []float64) []float64 {
	all := slices.Clone(f.fixed)
	for i, at := range f.free {
		all[at] = theta[i]
	}
	return all
}

// Check returns a [*occam.SettingError] that names the parameter, if theta is not in the family.
func (f *Family) Check(theta []float64) error {
	if len(theta) != len(f.Parameters) {
		return occam.BadSetting("%s has %s, not %d", f.Name, phrase.Count(len(f.Parameters), "free parameter"), len(theta))
	}
	for i, p := range f.Parameters {
		if err := p.check(theta[i]); err != nil {
			return err
		}
	}
	if f.def.check != nil {
		return f.def.check(f.complete(theta))
	}
	return nil
}

// At returns one member of the family, or nil if its observations are vectors.
func (f *Family) At(theta []float64) Distribution {
	if f.def.at == nil {
		return nil
	}
	return f.def.at(f.complete(theta))
}

func (f *Family) member(theta []float64) Joint {
	if f.def.at == nil {
		return f.def.joint(theta)
	}
	return scalar{f.At(theta)}
}

// LogDensity returns the log density of one observation, which has Support.Size numbers.
func (f *Family) LogDensity(theta []float64, x ...float64) float64 {
	return f.member(theta).LogDensity(x)
}

// Sample draws one observation.
func (f *Family) Sample(theta []float64, r *rand.Rand) []float64 { return f.member(theta).Sample(r) }

// Fisher returns the information of one observation, in closed form, and the
// log of its determinant, which keeps its digits where the matrix is nearly
// singular. The Jeffreys prior is exp(logDet/2).
func (f *Family) Fisher(theta []float64) (matrix *mat.SymDense, logDet float64, err error) {
	switch {
	case len(f.free) == 0:
		return nil, 0, occam.BadSetting("--known fixes every parameter of %s, so there is none to have a prior", f.Name)
	case f.def.fisher == nil && f.def.information == nil:
		return nil, 0, occam.BadSetting("%s has no Fisher information, as its %s is a whole number", f.Name, f.Parameters[0].Name)
	}
	if err := f.Check(theta); err != nil {
		return nil, 0, err
	}
	if f.def.fisher != nil {
		matrix, logDet = f.def.fisher(theta)
		return matrix, logDet, nil
	}
	v := f.complete(theta)
	for i, p := range f.def.parameters {
		v[i] = p.Free(v[i])
	}
	info := f.def.information(v)
	matrix, logDet = mat.NewSymDense(len(theta), nil), f.logDet(info)
	for i, p := range f.Parameters {
		slope := p.slope(theta[i])
		matrix.SetSym(i, i, info.diagonal[f.free[i]]/slope/slope)
		if logDet -= 2 * math.Log(slope); i == 1 {
			matrix.SetSym(0, 1, info.cross/slope/f.Parameters[0].slope(theta[0]))
		}
	}
	return matrix, logDet, nil
}

// logDet is that of the free parameters' part of the information.
func (f *Family) logDet(info information) float64 {
	switch len(f.free) {
	case 0:
		return 0
	case len(f.fixed):
		return info.logDet
	}
	return math.Log(info.diagonal[f.free[0]])
}

// Natural returns the natural parameters of theta, in an exponential family.
func (f *Family) Natural(theta []float64) []float64 { return f.def.natural.of(f.complete(theta)) }

// FromNatural is the inverse of [Family.Natural].
func (f *Family) FromNatural(eta []float64) []float64 { return f.def.natural.inverse(eta) }
