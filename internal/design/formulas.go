package design

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/formula"
	"github.com/occam/occam/table"
)

const (
	maxPower    = 12
	maxProducts = 5000
)

var errTooManyTerms = fmt.Errorf("it expands to more than the limit of %d terms", maxProducts)

// ForFormulas plans the comparison of formulas, which share their response.
func ForFormulas(schema table.Schema, formulas []string) (*Plan, error) {
	r := reader{Plan: &Plan{Formulas: slices.Clone(formulas)}, schema: schema, known: map[string]int{}, gathered: map[string]bool{}}
	for _, text := range formulas {
		if err := r.addModel(text); err != nil {
			return nil, occam.BadSetting("--formula %.200q: %w", text, err)
		}
	}
	return r.Plan, nil
}

// A reader builds a plan from formulas.
type reader struct {
	*Plan
	schema   table.Schema
	known    map[string]int // variables
	gathered map[string]bool
}

func (r *reader) addModel(text string) error {
	root, err := formula.Parse(text)
	if err != nil {
		return err
	}
	if root.Op != '~' {
		return errors.New("it needs the form 'y ~ a + b'")
	}
	response, err := r.variable(root.Args[0])
	if err != nil {
		return err
	}
	if response != 0 {
		return fmt.Errorf("it explains %s, but the first formula explains %s; evidences of different responses cannot be compared",
			r.variables[response].name, r.Response())
	}
	r.gather(product{{0, 1}})
	written, err := r.termsOf(root.Args[1])
	if err != nil {
		return err
	}
	// Contrasts between levels need the term that they are differences from.
	var terms []product
	for _, term := range written {
		if err := r.checkTerm(term); err != nil {
			return err
		}
		terms = append(terms, r.divisors(term, false, true)...)
		for _, part := range r.divisors(term, true, true)[1:] {
			r.gather(part)
		}
		if len(r.products) > maxProducts {
			return errTooManyTerms
		}
	}
	terms = slices.DeleteFunc(r.distinct(terms), func(term product) bool { return len(term) == 0 })
	for _, other := range r.models {
		if len(terms) == len(other.terms) && len(r.distinct(slices.Concat(terms, other.terms))) == len(terms) {
			return fmt.Errorf("it is the same model as %q", other.name)
		}
	}
	r.models = append(r.models, model{root.Args[1].Text, terms})
	return nil
}

func (r *reader) checkTerm(term product) error {
	divisors := 1
	for _, f := range term {
		v := &r.variables[f.variable]
		if f.variable == 0 {
			return fmt.Errorf("%s is on both sides", v.name)
		}
		if divisors *= f.power + 1; divisors > maxProducts {
			return errTooManyTerms
		}
		v.shifted = v.shifted || !v.levels && (len(term) > 1 || f.power > 1)
	}
	return nil
}

func (r *reader) gather(of product) {
	if key := r.key(of); !r.gathered[key] {
		r.gathered[key], r.products, r.keys = true, append(r.products, of), append(r.keys, key)
	}
}

func (r *reader) distinct(terms []product) []product {
	seen := map[string]bool{}
	return slices.DeleteFunc(terms, func(term product) bool {
		key := fmt.Sprint(term)
		defer func() { seen[key] = true }()
		return seen[key]
	})
}

// termsOf expands the right side of a formula.
func (r *reader) termsOf(node *formula.Node) ([]product, error) {
	switch {
	case node.Op == formula.Group, node.Op == formula.Call && node.Name == "I" && len(node.Args) == 1 && isPowerOfName(node.Args[0]):
		return r.termsOf(node.Args[0])
	case node.Op == formula.Number && node.Value == 1:
		return nil, nil
	case node.Op == formula.Number, node.Op == formula.Negate, node.Op == '-' && node.Args[1].Op == formula.Number:
		return nil, fmt.Errorf("%.80q is not a term; every model has an intercept, and arithmetic goes inside I()", node.Text)
	case node.Op == formula.Name && node.Text == ".":
		return nil, errors.New("name the terms in place of the dot, or leave out --formula to rank every subset")
	case node.Op == '^', node.Op == formula.Call && node.Name == "poly":
		return r.powers(node)
	case node.Op == formula.Name, node.Op == formula.Call:
		v, err := r.variable(node)
		return []product{{{v, 1}}}, err
	}
	left, err := r.termsOf(node.Args[0])
	if err != nil {
		return nil, err
	}
	right, err := r.termsOf(node.Args[1])
	if err != nil {
		return nil, err
	}
	return r.combine(node.Op, left, right)
}

func isPowerOfName(node *formula.Node) bool {
	return node.Op == '^' && node.Args[0].Op == formula.Name && wholePower(node.Args[1]) > 0
}

// wholePower returns the node's value if it is a power that a term may have, else 0.
func wholePower(node *formula.Node) int {
	if node.Op == formula.Number && node.Value <= maxPower && node.Value == float64(int(node.Value)) {
		return int(node.Value)
	}
	return 0
}

func (r *reader) combine(op formula.Op, left, right []product) (terms []product, err error) {
	switch op {
	case '-':
		return slices.DeleteFunc(left, func(a product) bool {
			return slices.ContainsFunc(right, func(b product) bool { return slices.Equal(a, b) })
		}), nil
	case '+':
		terms = append(left, right...)
	case '*', ':':
		if len(left)*len(right) > 4*maxProducts {
			return nil, errTooManyTerms
		}
		if op == '*' {
			terms = slices.Concat(left, right)
		}
		for _, a := range left {
			for _, b := range right {
				terms = append(terms, a.with(b))
			}
		}
		terms = r.distinct(terms)
	default:
		return nil, fmt.Errorf("%c does not join terms; arithmetic goes inside I()", op)
	}
	if len(terms) > maxProducts {
		return nil, errTooManyTerms
	}
	return terms, nil
}

// powers expands x^k, poly(x, k), and (a + b + c)^k for interactions of up to k terms.
func (r *reader) powers(node *formula.Node) ([]product, error) {
	if len(node.Args) != 2 || wholePower(node.Args[1]) == 0 {
		return nil, fmt.Errorf("%.80q needs a whole degree from 1 to %d; other powers go inside I()", node.Text, maxPower)
	}
	base, err := r.termsOf(node.Args[0])
	degree, terms := wholePower(node.Args[1]), base
	switch {
	case err != nil:
	case len(base) > 1 && node.Op == '^':
		for ; degree > 1 && err == nil; degree-- {
			terms, err = r.combine('*', terms, base)
		}
	case len(base) != 1 || len(base[0]) != 1 || base[0][0].power != 1 || r.variables[base[0][0].variable].levels:
		err = fmt.Errorf("%.80q needs one column of numbers", node.Text)
	default:
		for power := 2; power <= degree; power++ {
			terms = append(terms, product{{base[0][0].variable, power}})
		}
		if node.Op == '^' {
			terms = terms[degree-1:]
		}
	}
	return terms, err
}

// variable returns the index of a column or of arithmetic, adding it if it is new.
func (r *reader) variable(node *formula.Node) (int, error) {
	v := variable{name: node.Text}
	bind := func(name string) (int, error) {
		at, err := r.schema.Find(name)
		if err != nil {
			return 0, err
		}
		field := r.schema[at]
		if field.Kind == table.Levels && node.Op != formula.Name {
			return 0, fmt.Errorf("%.80q needs numbers, but %q holds levels", node.Text, field.Name)
		}
		if !slices.Contains(r.Inputs, field) {
			r.Inputs = append(r.Inputs, field)
		}
		v.inputs = append(v.inputs, slices.Index(r.Inputs, field))
		return v.inputs[len(v.inputs)-1], nil
	}
	if node.Op == formula.Call && slices.Contains([]string{"factor", "as.factor", "C"}, node.Name) {
		return 0, fmt.Errorf("in place of %.80q, name the column in --categorical", node.Text)
	}
	program, err := formula.Compile(node, bind)
	if err != nil {
		return 0, err
	}
	if len(v.inputs) == 0 {
		return 0, fmt.Errorf("%.80q names no column", node.Text)
	}
	key := "arithmetic " + strings.Join(strings.Fields(node.Text), "") + fmt.Sprint(v.inputs)
	if v.program = program; node.Op == formula.Name {
		field := r.Inputs[v.inputs[0]]
		v.name, v.program, v.levels, key = field.Name, nil, field.Kind == table.Levels, "column "+field.Name
	}
	if _, ok := r.known[key]; !ok {
		r.known[key], r.variables = len(r.variables), append(r.variables, v)
	}
	return r.known[key], nil
}
