package prior

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/num/dual"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/formula"
	"github.com/occam/occam/internal/phrase"
)

// maxParameters bounds the parameters of a [Formula], of a [Function], and under a change.
const maxParameters = 20

// A Model is a family of distributions: a [Named] one, a [Formula] or a [Function].
type Model interface {
	compile() (*model, error)
}

// A Range is the numbers between two ends, which may be infinite.
type Range struct{ Lower, Upper float64 }

func (r Range) holds(v float64) bool { return r.Lower < v && v < r.Upper }

// end returns the end that lies in a direction.
func (r Range) end(direction float64) float64 {
	if direction < 0 {
		return r.Lower
	}
	return r.Upper
}

// typical returns a round number inside the range.
func (r Range) typical() float64 {
	switch below, above := math.IsInf(r.Lower, -1), math.IsInf(r.Upper, 1); {
	case below && above:
		return 0
	case below:
		return r.Upper - max(1, math.Abs(r.Upper))
	case above:
		return r.Lower + max(1, math.Abs(r.Lower))
	}
	return r.Lower/2 + r.Upper/2
}

// spelled gives the range as the flags do, like 0:inf.
func (r Range) spelled() string {
	return strings.NewReplacer("+Inf", "inf", "-Inf", "-inf").Replace(fmt.Sprintf("%.10g:%.10g", r.Lower, r.Upper))
}

// A Parameter lies strictly inside its range.
type Parameter struct {
	Name string
	Range
}

// A Support is where an observation can lie. It does not depend on the parameters.
type Support struct {
	Range
	// Discrete restricts it to the whole numbers, the ends included.
	Discrete bool
}

// A Formula is a model given by its log density in x, such as "log(rate) - rate*x".
type Formula struct {
	LogDensity string
	Support    Support
	Parameters []Parameter
	// Known gives values to other names in the formula.
	Known map[string]float64
}

// A Function is a model given by its log density in dual numbers, which carry its derivatives.
// For a discrete support that is long, it must extend smoothly to the x between whole numbers.
type Function struct {
	LogDensity func(x float64, theta []dual.Number) dual.Number
	Support    Support
	Parameters []Parameter
}

// A model is what all kinds of [Model] come to. Many goroutines may use it.
type model struct {
	name       string // for sentences
	parameters []Parameter
	typical    []float64 // a point to show if none is given
	known      map[string]float64
	// joint, if set, refuses a point whose coordinates are each in range.
	joint func(theta []float64) error
	// information fails where the model is no density, or the information is not finite.
	information  func(theta []float64) (information, error)
	observation  family.Support
	logDensities func(theta []float64) func(x []float64) float64
	// family is nil unless the model is a named one.
	family *family.Family
}

func (m *model) names() []string {
	names := make([]string, len(m.parameters))
	for i, p := range m.parameters {
		names[i] = p.Name
	}
	return names
}

// checkPoint says why a point is outside the parameter space.
func (m *model) checkPoint(theta []float64) error {
	for i, p := range m.parameters {
		if !p.holds(theta[i]) {
			return fmt.Errorf("%s is %v, but must lie strictly inside %v", p.Name, theta[i], p.spelled())
		}
	}
	if m.joint != nil {
		return m.joint(theta)
	}
	return nil
}

// A distribution is a model at one value of its parameters, for one goroutine.
type distribution struct {
	// logDensity also fills scores, unless it is nil, with the derivatives in the parameters.
	logDensity func(x formula.Wide, scores []float64) float64
	// hints are numbers near which the density may have a peak.
	hints []float64
	// rounds says that x is rounded to one float.
	rounds bool
}

func (f Formula) compile() (*model, error) {
	m, err := newModel("--logpdf", f.Support, f.Parameters)
	if err != nil {
		return nil, err
	}
	m.known = maps.Clone(f.Known)
	var g formula.Graph
	inputs := append(m.names(), "x")
	for _, name := range inputs {
		if _, ok := f.Known[name]; ok {
			return nil, occam.BadSetting("--known gives a value to %s, which is the observation or a --param", name)
		}
	}
	if slices.Index(inputs, "x") < len(f.Parameters) {
		return nil, occam.BadSetting("--param cannot be x, which is the observation")
	}
	logDensity, err := g.Read(f.LogDensity, m.binder(&g, inputs, inputsOf(&g, len(inputs)), "the observation is x, and each parameter needs a --param"))
	if err != nil {
		return nil, occam.BadSetting("--logpdf %.200q: %w", f.LogDensity, err)
	}
	var slopes []formula.Expr
	for i, p := range f.Parameters {
		if !g.Uses(logDensity, i) {
			return nil, occam.BadSetting("--param %s does not appear in --logpdf, so the data say nothing about it", p.Name)
		}
		slopes = append(slopes, g.Derivative(logDensity, i))
	}
	outputs := append(slices.Clone(slopes), logDensity)
	return m.derivedFrom(f.Support, func(theta []float64) distribution {
		point := g.Point(len(theta), outputs...)
		point.Set(theta)
		return distribution{hints: point.Constants(), logDensity: func(x formula.Wide, scores []float64) float64 {
			point.Vary(x)
			for i := range scores {
				scores[i] = point.Value(slopes[i]).High
			}
			return point.Value(logDensity).High
		}}
	}), nil
}

func inputsOf(g *formula.Graph, n int) []formula.Expr {
	inputs := make([]formula.Expr, n)
	for i := range inputs {
		inputs[i] = g.Input(i)
	}
	return inputs
}

// binder reads these names as their meanings, and others as the model's known values.
func (m *model) binder(g *formula.Graph, names []string, meanings []formula.Expr, advice string) func(string) (formula.Expr, error) {
	return func(name string) (formula.Expr, error) {
		if i := slices.Index(names, name); i >= 0 {
			return meanings[i], nil
		}
		if value, ok := m.known[name]; ok {
			return g.Number(value), nil
		}
		return 0, fmt.Errorf("%.80q is unknown (%s); %s", name, advice, phrase.Suggest(name, names))
	}
}

func (f Function) compile() (*model, error) {
	if f.LogDensity == nil {
		return nil, occam.BadSetting("the Function has no LogDensity")
	}
	m, err := newModel("the log density", f.Support, f.Parameters)
	if err != nil {
		return nil, err
	}
	return m.derivedFrom(f.Support, func(theta []float64) distribution {
		duals := make([]dual.Number, len(theta))
		along := func(x float64, moving int) dual.Number {
			for i, v := range theta {
				if duals[i] = (dual.Number{Real: v}); i == moving {
					duals[i].Emag = 1
				}
			}
			return f.LogDensity(x, duals)
		}
		return distribution{hints: theta, rounds: true, logDensity: func(x formula.Wide, scores []float64) float64 {
			value := along(x.High, 0)
			for i := range scores {
				if scores[i] = value.Emag; i > 0 {
					scores[i] = along(x.High, i).Emag
				}
			}
			return value.Real
		}}
	}), nil
}

func newModel(name string, support Support, parameters []Parameter) (*model, error) {
	m := &model{name: name, parameters: slices.Clone(parameters)}
	switch {
	case !(support.Lower < support.Upper):
		return nil, occam.BadSetting("--support is %v, but needs a lower end and a higher one, such as 0:inf", support.spelled())
	case support.Discrete && (support.Lower != math.Round(support.Lower) || support.Upper != math.Round(support.Upper)):
		return nil, occam.BadSetting("--support is %v, but with --discrete its ends must be whole", support.spelled())
	case len(parameters) == 0 || len(parameters) > maxParameters:
		return nil, occam.BadSetting("--param is needed for each parameter, of which there can be from 1 to %d, such as --param rate=0:inf", maxParameters)
	}
	for i, p := range parameters {
		if slices.Index(m.names(), p.Name) < i {
			return nil, occam.BadSetting("--param names %.80q twice", p.Name)
		}
		if !(p.Lower < p.Upper) {
			return nil, occam.BadSetting("--param %s has the range %v, but needs a lower end and a higher one", p.Name, p.spelled())
		}
		m.typical = append(m.typical, p.typical())
	}
	return m, nil
}

// derivedFrom completes a model whose information is computed from its log density.
func (m *model) derivedFrom(support Support, at func(theta []float64) distribution) *model {
	m.information = func(theta []float64) (information, error) { return m.expectedInformation(support, at(theta), theta) }
	m.observation = family.Support{Low: support.Lower, High: support.Upper, Whole: support.Discrete, Size: 1}
	m.logDensities = func(theta []float64) func([]float64) float64 {
		d := at(theta)
		return func(x []float64) float64 { return d.logDensity(formula.Wide{High: x[0]}, nil) }
	}
	return m
}

// logLikelihood returns that of observations, each of which is the next so many numbers.
func (m *model) logLikelihood(data []float64) (func(theta []float64) float64, error) {
	if len(data)%m.observation.Size != 0 {
		return nil, fmt.Errorf("--data has %s, but each observation of %s is %d of them", phrase.Count(len(data), "number"), m.name, m.observation.Size)
	}
	if i := slices.IndexFunc(data, func(x float64) bool { return !m.observation.Holds(x) }); i >= 0 {
		return nil, fmt.Errorf("--data has %v, but the support of %s is the %v", data[i], m.name, m.observation)
	}
	logLikelihood := func(theta []float64) (sum float64) {
		logDensity := m.logDensities(theta)
		for x := range slices.Chunk(data, m.observation.Size) {
			sum += logDensity(x)
		}
		return sum
	}
	if m.observation.Size > 1 && math.IsInf(logLikelihood(m.typical), -1) {
		return nil, fmt.Errorf("--data has an observation whose numbers do not add up as those of %s must", m.name)
	}
	return logLikelihood, nil
}

// spellPoint gives "mu = 1, sigma = 2".
func spellPoint(names []string, values []float64) string {
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = fmt.Sprintf("%s = %.10g", name, values[i])
	}
	if len(parts) > 8 {
		parts = append(parts[:6], "and so on")
	}
	return strings.Join(parts, ", ")
}
