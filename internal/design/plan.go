// Package design turns a table into the columns of a linear model: numbers,
// indicators of levels, and the products and transforms that formulas name.
//
// A [Plan] says what to compute. [Stats] gather its moments in one pass, before
// the levels or means are known. A [Design] is those moments as standardised
// columns, and turns new rows into the same columns.
package design

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/occam/occam/internal/formula"
	"github.com/occam/occam/table"
)

// A Plan never changes once it is in use.
type Plan struct {
	// Inputs are the columns to read.
	Inputs []table.Field
	// Formulas are the models to compare; if there are none, every input but the first is a term.
	Formulas []string
	// Carried is the place among the inputs of the one given to Carry.
	Carried int

	variables []variable // the first is the response
	terms     []product  // without formulas
	models    []model
	// products are what Stats gather: the response, the terms, and all that
	// they expand into when their variables are shifted.
	products []product
	keys     []string
}

// A variable is an input, or arithmetic on inputs.
type variable struct {
	name    string
	inputs  []int
	program formula.Program // nil for an input as it is
	levels  bool
	// shifted says that it is measured from an origin near its mean, because it
	// is multiplied: the powers of a year are collinear, those of year − 2000 are not.
	shifted bool
}

// A product multiplies powers of numbers and indicators of levels, in order of variable.
type product []factor

type factor struct{ variable, power int }

type model struct {
	name  string
	terms []product
}

// ForColumns plans a model with each feature as a term.
func ForColumns(target table.Field, features []table.Field) *Plan {
	p := &Plan{Inputs: append([]table.Field{target}, features...)}
	for i, field := range p.Inputs {
		p.variables = append(p.variables, variable{name: field.Name, inputs: []int{i}, levels: field.Kind == table.Levels})
		p.products, p.keys = append(p.products, product{{i, 1}}), append(p.keys, p.key(product{{i, 1}}))
	}
	p.terms = p.products[1:]
	return p
}

// Response names what is explained.
func (p *Plan) Response() string { return p.variables[0].name }

// ResponseHasLevels reports whether the response is not a number.
func (p *Plan) ResponseHasLevels() bool { return p.variables[0].levels }

// ResponseReads reports whether the response is computed from this input.
func (p *Plan) ResponseReads(input string) bool {
	return slices.ContainsFunc(p.variables[0].inputs, func(i int) bool { return p.Inputs[i].Name == input })
}

// key identifies a product in any plan with the same variables, in any order of the table's columns.
func (p *Plan) key(of product) string {
	parts := make([]string, len(of))
	for i, f := range of {
		if parts[i] = p.variables[f.variable].name; p.variables[f.variable].program == nil {
			parts[i] = "`" + strings.ReplaceAll(parts[i], "`", "``") + "`"
		}
		if f.power > 1 {
			parts[i] += "^" + strconv.Itoa(f.power)
		}
	}
	return strings.Join(parts, ":")
}

// name spells a product for people, with the levels of one of its cells if they are given.
func (p *Plan) name(of product, levels []string) string {
	parts := make([]string, len(of))
	for i, f := range of {
		v := p.variables[f.variable]
		switch parts[i] = v.name; {
		case f.power > 1:
			parts[i] += "^" + strconv.Itoa(f.power)
		case v.levels && len(levels) > 0:
			parts[i], levels = v.name+"="+levels[0], levels[1:]
		}
	}
	return strings.Join(parts, ":")
}

// levelVariables lists the factors of a product that are levels.
func (p *Plan) levelVariables(of product) (variables []int) {
	for _, f := range of {
		if p.variables[f.variable].levels {
			variables = append(variables, f.variable)
		}
	}
	return variables
}

// divisors lists what is left of a product when the powers of its numbers, its
// levels or both are lowered in every way. The empty product is first, and it itself last.
func (p *Plan) divisors(of product, numbers, levels bool) []product {
	all := []product{nil}
	for _, f := range of {
		least := f.power
		if isLevels := p.variables[f.variable].levels; isLevels && levels || !isLevels && numbers {
			least = 0
		}
		var longer []product
		for power := least; power <= f.power; power++ {
			for _, start := range all {
				if power > 0 {
					start = append(slices.Clone(start), factor{f.variable, power})
				}
				longer = append(longer, start)
			}
		}
		all = longer
	}
	return all
}

// expand writes Π(x + shift(x))^power as a weighted sum of products of the x, by the binomial theorem.
func (p *Plan) expand(of product, shift func(variable int) float64, visit func(part product, weight float64)) {
	for _, part := range p.divisors(of, true, false) {
		weight := 1.0
		for _, f := range of {
			kept := part.power(f.variable)
			for i := kept + 1; i <= f.power; i++ {
				weight *= shift(f.variable) * float64(i) / float64(i-kept)
			}
		}
		if weight != 0 {
			visit(part, weight)
		}
	}
}

func (of product) power(variable int) int {
	if i := slices.IndexFunc(of, func(f factor) bool { return f.variable == variable }); i >= 0 {
		return of[i].power
	}
	return 0
}

// with returns the interaction of two products, in which no variable repeats.
func (of product) with(other product) product {
	both := slices.Concat(of, other)
	slices.SortFunc(both, func(a, b factor) int { return cmp.Or(a.variable-b.variable, b.power-a.power) })
	return slices.CompactFunc(both, func(a, b factor) bool { return a.variable == b.variable })
}

// Difference says how two plans differ, or returns nil if their statistics can be merged.
func (p *Plan) Difference(other *Plan) error {
	if p.Response() != other.Response() {
		return fmt.Errorf("the targets differ: %q and %q", p.Response(), other.Response())
	}
	if !slices.Equal(p.Formulas, other.Formulas) {
		return fmt.Errorf("--formula differs: %q and %q", p.Formulas, other.Formulas)
	}
	for _, pair := range [][2]*Plan{{p, other}, {other, p}} {
		kinds := map[string]table.Kind{}
		for _, field := range pair[1].Inputs {
			kinds[field.Name] = field.Kind
		}
		for _, field := range pair[0].Inputs {
			if kind, ok := kinds[field.Name]; !ok {
				return fmt.Errorf("the columns differ: only one fit uses %q; fit both with the same --features", field.Name)
			} else if kind != field.Kind {
				return fmt.Errorf("column %q holds %s in one fit and %s in the other", field.Name, field.Kind, kind)
			}
		}
	}
	return nil
}
