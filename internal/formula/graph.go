package formula

import (
	"fmt"
	"math"
	"slices"
)

// A Graph holds arithmetic over numbered inputs, and its derivatives. Equal
// parts are stored, and so computed, once. The zero value is empty.
type Graph struct {
	steps     []step // each after its arguments
	known     map[step]Expr
	functions []function
}

// An Expr is an expression in a [Graph].
type Expr int

type step struct {
	op    Op
	index int    // the input of a Name, or the function of a Call
	bits  uint64 // the value of a Number
	a, b  Expr
}

func (s step) arguments() []Expr {
	switch s.op {
	case Number, Name:
		return nil
	case Call:
		return []Expr{s.a}
	}
	return []Expr{s.a, s.b}
}

// Add reads arithmetic into the graph. The function bind gives each name its
// meaning; pi is the constant unless bind knows it.
func (g *Graph) Add(node *Node, bind func(name string) (Expr, error)) (Expr, error) {
	return g.add(node, bind, false)
}

// Read parses arithmetic and adds it.
func (g *Graph) Read(text string, bind func(name string) (Expr, error)) (Expr, error) {
	node, err := Parse(text)
	if err != nil {
		return 0, err
	}
	return g.Add(node, bind)
}

func (g *Graph) add(node *Node, bind func(name string) (Expr, error), internal bool) (Expr, error) {
	switch node.Op {
	case Number:
		return g.Number(node.Value), nil
	case Name:
		e, err := bind(node.Name)
		if err != nil && node.Text == "pi" {
			return g.Number(math.Pi), nil
		}
		return e, err
	}
	a, err := g.add(node.Args[0], bind, internal)
	switch {
	case err != nil || node.Op == Group:
		return a, err
	case node.Op == Negate:
		return g.negate(a), nil
	case node.Op == Call:
		index, err := g.function(node, internal)
		return g.intern(step{op: Call, index: index, a: a}), err
	case operatorOf(node.Op).vector == nil:
		return 0, fmt.Errorf("%c has no meaning in the arithmetic of %.80q", node.Op, node.Text)
	}
	b, err := g.add(node.Args[1], bind, internal)
	return g.apply(node.Op, a, b), err
}

// Input returns the expression that is input i.
func (g *Graph) Input(i int) Expr { return g.intern(step{op: Name, index: i}) }

// Number returns a constant.
func (g *Graph) Number(value float64) Expr {
	return g.intern(step{op: Number, bits: math.Float64bits(value)})
}

func (g *Graph) intern(s step) Expr {
	if g.known == nil {
		g.known, g.functions = map[step]Expr{}, functions()
	}
	e, ok := g.known[s]
	if !ok {
		e = Expr(len(g.steps))
		g.known[s], g.steps = e, append(g.steps, s)
	}
	return e
}

func (g *Graph) is(e Expr, value float64) bool {
	return g.steps[e].op == Number && math.Float64frombits(g.steps[e].bits) == value
}

// apply joins two expressions, with only those shortcuts that keep a NaN.
func (g *Graph) apply(op Op, a, b Expr) Expr {
	switch {
	case (op == '+' || op == '-') && g.is(b, 0), (op == '*' || op == '/' || op == '^') && g.is(b, 1):
		return a
	case op == '+' && g.is(a, 0), op == '*' && g.is(a, 1):
		return b
	case op == '^' && g.is(b, 2):
		op, b = '*', a
	}
	return g.intern(step{op: op, a: a, b: b})
}

func (g *Graph) negate(e Expr) Expr { return g.apply('*', g.Number(-1), e) }

// needs returns the steps that the outputs rest on, in the order to compute them.
func (g *Graph) needs(outputs ...Expr) (order []Expr) {
	needed := make([]bool, len(g.steps))
	for _, e := range outputs {
		needed[e] = true
	}
	for e, n := range slices.Backward(needed) {
		for _, argument := range g.steps[e].arguments() {
			needed[argument] = needed[argument] || n
		}
	}
	for e := range needed {
		if needed[e] {
			order = append(order, Expr(e))
		}
	}
	return order
}

// Uses reports whether an input appears in e.
func (g *Graph) Uses(e Expr, input int) bool {
	for _, part := range g.needs(e) {
		if s := g.steps[part]; s.op == Name && s.index == input {
			return true
		}
	}
	return false
}
