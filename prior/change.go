package prior

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/formula"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/special"
)

// A change gives a model's parameters θ in terms of new ones, φ. Without definitions it is the identity.
type change struct {
	*model
	definitions []string
	density     string // of the other prior
	newNames    []string
	graph       formula.Graph
	// outputs are θ, then ∂θᵢ/∂φⱼ by rows, then the other prior's density if there is one.
	outputs []formula.Expr
}

// An image is what a change makes of a point.
type image struct {
	theta []float64
	// dropped is what rounding took off θ.
	dropped  []float64
	jacobian linalg.Matrix
	// logDet and sign are those of the Jacobian's determinant.
	logDet, sign float64
	other        float64 // the other prior's density in θ
}

func newChange(m *model, definitions []string, density string) (*change, error) {
	c, oldNames := &change{model: m, definitions: slices.Clone(definitions), density: density}, m.names()
	formulas, err := parseDefinitions(definitions, oldNames)
	if err != nil {
		return nil, err
	}
	if c.order() > maxParameters {
		return nil, occam.BadSetting("--as takes a model of at most %d parameters, but %s has %d", maxParameters, m.name, c.order())
	}
	bind := func(name string) (formula.Expr, error) {
		if value, ok := m.known[name]; ok {
			return c.graph.Number(value), nil
		}
		if name == "pi" && !slices.Contains(oldNames, name) {
			return c.graph.Number(math.Pi), nil
		}
		if !slices.Contains(c.newNames, name) {
			c.newNames = append(c.newNames, name)
		}
		return c.graph.Input(slices.Index(c.newNames, name)), nil
	}
	for i, name := range oldNames {
		if formulas[i] == nil {
			formulas[i] = &formula.Node{Op: formula.Name, Name: name}
		}
		old, err := c.graph.Add(formulas[i], bind)
		if err != nil {
			return nil, occam.BadSetting("--as for %s: %w", name, err)
		}
		c.outputs = append(c.outputs, old)
	}
	if len(c.newNames) != len(oldNames) {
		return nil, occam.BadSetting("--as is not one-to-one: it gives %s (%s) in terms of %d (%s)",
			phrase.Count(len(oldNames), "parameter"), phrase.And(oldNames), len(c.newNames), phrase.And(c.newNames))
	}
	olds := slices.Clone(c.outputs)
	for k := range c.order() * c.order() {
		c.outputs = append(c.outputs, c.graph.Derivative(olds[k/len(olds)], k%len(olds)))
	}
	if density != "" {
		other, err := m.readDensity(&c.graph, density, olds)
		if err != nil {
			return nil, err
		}
		c.outputs = append(c.outputs, other)
	}
	return c, nil
}

// parseDefinitions returns the formula of each old parameter, or nil where it stays.
func parseDefinitions(definitions, names []string) ([]*formula.Node, error) {
	formulas := make([]*formula.Node, len(names))
	for _, text := range definitions {
		name, right, ok := strings.Cut(text, "=")
		name = strings.TrimSpace(name)
		i := slices.Index(names, name)
		var err error
		switch {
		case !ok:
			err = errors.New("it needs the form 'old = formula in new ones', such as 'p = 1/(1+exp(-eta))'")
		case i < 0:
			err = fmt.Errorf("the left side must be an old parameter; %s", phrase.Suggest(name, names))
		case formulas[i] != nil:
			err = fmt.Errorf("%s is already given", name)
		default:
			formulas[i], err = formula.Parse(right)
		}
		if err != nil {
			return nil, occam.BadSetting("--as %.200q: %w", text, err)
		}
	}
	return formulas, nil
}

// readDensity adds another prior's density to a graph in which olds are the model's parameters.
func (m *model) readDensity(g *formula.Graph, text string, olds []formula.Expr) (formula.Expr, error) {
	e, err := g.Read(text, m.binder(g, m.names(), olds, "the density is over the old parameters"))
	if err != nil {
		return 0, occam.BadSetting("--density %.200q: %w", text, err)
	}
	return e, nil
}

// order is the size of the Jacobian, which the identity does without.
func (c *change) order() int {
	if len(c.definitions) == 0 {
		return 0
	}
	return len(c.parameters)
}

func (c *change) at(phi []float64) image {
	n, point := len(phi), c.graph.Point(0, c.outputs...)
	point.Set(phi)
	im := image{jacobian: linalg.New(c.order(), c.order())}
	for i, e := range c.outputs {
		switch value := point.Value(e); {
		case i < n:
			im.theta, im.dropped = append(im.theta, value.High), append(im.dropped, value.Low)
		case i < n+len(im.jacobian.Data):
			im.jacobian.Data[i-n] = value.High
		default:
			im.other = value.High
		}
	}
	if !special.Finite(im.jacobian.Data...) {
		im.logDet = math.NaN()
	} else if c.order() > 0 {
		im.logDet, im.sign = mat.LogDet(mat.NewDense(n, n, im.jacobian.Data))
	}
	return im
}

// through returns Jᵀ I J, the information on the new parameters.
func (old information) through(im image) information {
	if im.jacobian.Rows == 0 {
		return old
	}
	return information{im.jacobian.Transposed().Times(old.matrix).Times(im.jacobian), old.logRoot + im.logDet}
}

func (c *change) newInformation(im image) (information, error) {
	if err := c.checkInside(im); err != nil {
		return information{}, err
	}
	old, err := c.oldInformation(im)
	if err != nil {
		return information{}, err
	}
	return old.through(im), nil
}
