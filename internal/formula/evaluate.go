package formula

import (
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
)

// A Program computes an expression for each row of dst, from columns at least as long.
type Program func(dst []float64, columns [][]float64)

// Compile turns arithmetic into a program. The function bind gives each name its column.
func Compile(node *Node, bind func(name string) (column int, err error)) (Program, error) {
	switch node.Op {
	case Number:
		return func(dst []float64, _ [][]float64) {
			for i := range dst {
				dst[i] = node.Value
			}
		}, nil
	case Name:
		column, err := bind(node.Name)
		return func(dst []float64, columns [][]float64) { copy(dst, columns[column]) }, err
	}
	first, err := Compile(node.Args[0], bind)
	if err != nil || node.Op == Group {
		return first, err
	}
	if node.Op == Call || node.Op == Negate {
		apply, err := unary(node)
		return func(dst []float64, columns [][]float64) { first(dst, columns); apply(dst, dst) }, err
	}
	apply := binary(node.Op)
	if apply == nil {
		return nil, fmt.Errorf("%c has no meaning in the arithmetic of %.80q", node.Op, node.Text)
	}
	second, err := Compile(node.Args[1], bind)
	return func(dst []float64, columns [][]float64) {
		first(dst, columns)
		other := make([]float64, len(dst))
		second(other, columns)
		apply(dst, dst, other)
	}, err
}

type function struct {
	name  string
	apply func(dst, x []float64)
}

func functions() []function {
	each := func(f func(float64) float64) func(dst, x []float64) {
		return func(dst, x []float64) {
			for i := range dst {
				dst[i] = f(x[i])
			}
		}
	}
	return []function{
		{"I", func(_, _ []float64) {}}, {"log", simd.Log}, {"exp", simd.Exp}, {"sqrt", each(math.Sqrt)}, {"abs", each(math.Abs)},
		{"log2", each(math.Log2)}, {"log10", each(math.Log10)}, {"log1p", each(math.Log1p)}, {"sin", each(math.Sin)}, {"cos", each(math.Cos)},
	}
}

func unary(node *Node) (func(dst, x []float64), error) {
	if node.Op == Negate {
		return func(dst, x []float64) { simd.Scale(dst, x, -1) }, nil
	}
	known := functions()
	i := slices.IndexFunc(known, func(f function) bool { return f.name == node.Name })
	switch {
	case i < 0:
		var names []string
		for _, f := range known {
			names = append(names, f.name)
		}
		return nil, fmt.Errorf("there is no function %.80q; %s", node.Name, phrase.Suggest(node.Name, names))
	case len(node.Args) != 1:
		return nil, fmt.Errorf("%s takes one argument", node.Name)
	}
	return known[i].apply, nil
}

func binary(op Op) func(dst, a, b []float64) {
	switch op {
	case '+':
		return simd.Add
	case '-':
		return simd.Sub
	case '*':
		return simd.Mul
	case '/':
		return simd.Div
	case '^':
		return func(dst, a, b []float64) {
			for i := range dst {
				dst[i] = math.Pow(a[i], b[i])
			}
		}
	}
	return nil
}
