package formula

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A function of one argument. All that the package knows of it is here.
type function struct {
	name string
	at   func(x float64) float64
	// derivative is a formula in the argument x and the value y. Only first derivatives are taken.
	derivative string
	// vector, if set, is a quicker form of at, and wide a more precise one.
	vector func(dst, x []float64)
	wide   func(x Wide) Wide
	// internal marks a function that only derivatives may use.
	internal bool
}

func functions() []function {
	return []function{
		{name: "I", at: func(x float64) float64 { return x }, derivative: "1", wide: func(x Wide) Wide { return x }},
		{name: "log", at: math.Log, derivative: "1/x", vector: simd.Log, wide: Wide.log},
		{name: "exp", at: math.Exp, derivative: "y", vector: simd.Exp, wide: Wide.exp},
		{name: "sqrt", at: math.Sqrt, derivative: "0.5/y", wide: Wide.sqrt},
		{name: "abs", at: math.Abs, derivative: "sign(x)", wide: Wide.abs},
		{name: "log2", at: math.Log2, derivative: "1/(x*log(2))", wide: logTo(2)},
		{name: "log10", at: math.Log10, derivative: "1/(x*log(10))", wide: logTo(10)},
		{name: "log1p", at: math.Log1p, derivative: "1/(1+x)", wide: func(x Wide) Wide { return x.Plus(1).log() }},
		{name: "expm1", at: math.Expm1, derivative: "exp(x)", wide: func(x Wide) Wide { return x.exp().Plus(-1) }},
		{name: "sin", at: math.Sin, derivative: "cos(x)", wide: Wide.sin},
		{name: "cos", at: math.Cos, derivative: "-sin(x)", wide: Wide.cos},
		{name: "tanh", at: math.Tanh, derivative: "(1-y)*(1+y)", wide: Wide.tanh},
		{name: "lgamma", at: special.LogGamma, derivative: "digamma(x)", wide: Wide.logGamma},
		{name: "digamma", at: digamma, wide: Wide.digamma, internal: true},
		{name: "sign", at: sign, internal: true},
		{name: "logBase", at: logBase, wide: Wide.logBase, internal: true},
	}
}

func digamma(x float64) float64 {
	if x < 0 {
		return special.Digamma(1-x) - math.Pi/math.Tan(math.Pi*x)
	}
	return special.Digamma(x)
}

// logBase is the ln x in d(xᵇ)/db = xᵇ ln x, a product that tends to 0 with x.
func logBase(x float64) float64 { return math.Log(cmp.Or(x, 1)) }

func sign(x float64) float64 {
	if x == 0 {
		return 0
	}
	return math.Copysign(1, x)
}

// function returns the index of the function that a node calls.
func (g *Graph) function(call *Node, internal bool) (int, error) {
	i := slices.IndexFunc(g.functions, func(f function) bool { return f.name == call.Name && (internal || !f.internal) })
	switch {
	case i < 0:
		var names []string
		for _, f := range g.functions {
			if !f.internal {
				names = append(names, f.name)
			}
		}
		return 0, fmt.Errorf("there is no function %.80q; %s", call.Name, phrase.Suggest(call.Name, names))
	case len(call.Args) != 1:
		return 0, fmt.Errorf("%s takes one argument", call.Name)
	}
	return i, nil
}

func (f *function) apply(dst, x []float64) {
	if f.vector != nil {
		f.vector(dst, x)
		return
	}
	for i := range dst {
		dst[i] = f.at(x[i])
	}
}

// An operator has two arguments.
type operator struct {
	vector func(dst, a, b []float64)
	wide   func(a, b Wide) Wide
}

// operatorOf returns the zero value for what is not arithmetic.
func operatorOf(op Op) operator {
	switch op {
	case '+':
		return operator{simd.Add, Wide.add}
	case '-':
		return operator{simd.Sub, Wide.sub}
	case '*':
		return operator{simd.Mul, Wide.mul}
	case '/':
		return operator{simd.Div, Wide.div}
	case '^':
		return operator{power, Wide.pow}
	}
	return operator{}
}

func power(dst, a, b []float64) {
	for i := range dst {
		dst[i] = math.Pow(a[i], b[i])
	}
}
