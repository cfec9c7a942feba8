package custom

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam/internal/formula"
	"github.com/occam/occam/marginal"
)

// draw sets theta to a draw from the priors. A parameter whose prior has an argument out of range is NaN.
func (p *program) draw(theta []float64, r *rand.Rand) {
	for _, t := range p.drawOrder {
		arguments := t.known
		if !t.fixed() {
			arguments = t.argumentsAt(theta)
		}
		if theta[t.input] = math.NaN(); t.fixed() || t.law.at(arguments) != nil {
			theta[t.input] = t.law.member(arguments).Sample(r)
		}
		if t.law.support.Whole {
			theta[t.input] += r.Float64()
		}
	}
}

func (t *term) argumentsAt(theta []float64) []float64 {
	arguments := make([]float64, len(t.arguments))
	arguments[0] = t.values.At(arguments[1:], theta)
	return arguments
}

func (p *program) total(terms []*term) formula.Expr {
	sum := p.graph.Number(0)
	for _, t := range terms {
		sum = p.graph.Expand("a + b", map[string]formula.Expr{"a": sum, "b": t.log})
	}
	return sum
}

// model compiles the program for these rows.
func (p *program) model(d *data) marginal.Model {
	columns, weights := d.distinct(p.inputs(d))
	likelihood := p.total(p.responses)
	if weights != nil {
		likelihood = p.graph.Expand("w*x", map[string]formula.Expr{"w": p.graph.Input(len(columns)), "x": likelihood})
		columns = append(columns, weights)
	}
	m := marginal.Model{Draw: p.draw, Prior: p.density(p.total(p.priors), nil), Likelihood: p.density(likelihood, columns)}
	for _, t := range p.priors {
		support := t.law.within(t.known)
		if support.Whole {
			support.High++
		}
		m.Parameters = append(m.Parameters, marginal.Parameter{Name: t.subject, Lower: support.Low, Upper: support.High})
	}
	return m
}

// inputs returns the graph's, with nil for each parameter.
func (p *program) inputs(d *data) [][]float64 {
	inputs := make([][]float64, len(p.priors))
	for _, field := range p.columns {
		inputs = append(inputs, d.columns[field.Name])
	}
	return inputs
}

func (p *program) density(log formula.Expr, columns [][]float64) marginal.Density {
	value := p.graph.Sums(columns, log)
	density := marginal.Density{Log: func(theta []float64) float64 { return value.At(nil, theta) }}
	if !p.hasWholeParameter() {
		outputs := []formula.Expr{log}
		for i := range p.priors {
			outputs = append(outputs, p.graph.Derivative(log, i))
		}
		density.Gradient = p.graph.Sums(columns, outputs...).At
	}
	return density
}

func (p *program) hasWholeParameter() bool {
	return slices.ContainsFunc(p.priors, func(t *term) bool { return t.law.support.Whole })
}
