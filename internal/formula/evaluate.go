package formula

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
)

// A Program computes an expression for each row of dst, from columns at least as long.
type Program func(dst []float64, columns [][]float64)

// Compile turns arithmetic into a program. The function bind gives each name its column.
func Compile(node *Node, bind func(name string) (column int, err error)) (Program, error) {
	var g Graph
	e, err := g.Add(node, func(name string) (Expr, error) {
		column, err := bind(name)
		return g.Input(column), err
	})
	if err != nil {
		return nil, err
	}
	rows := g.Rows(e)
	return func(dst []float64, columns [][]float64) { rows([][]float64{dst}, columns) }, nil
}

// rowsAtOnce keeps the intermediate vectors in the cache.
const rowsAtOnce = 256

// Rows compiles expressions to vector operations. The function returned fills
// dst[i] with outputs[i] for each row, reading input j from columns[j]. Many
// goroutines may call it.
func (g *Graph) Rows(outputs ...Expr) func(dst, columns [][]float64) {
	steps, functions, order := g.steps, g.functions, g.needs(outputs...)
	scratch := sync.Pool{New: func() any {
		vectors := make([][]float64, len(steps))
		for _, e := range order {
			if steps[e].op != Name {
				vectors[e] = slices.Repeat([]float64{math.Float64frombits(steps[e].bits)}, rowsAtOnce)
			}
		}
		return &vectors
	}}
	return func(dst, columns [][]float64) {
		kept := scratch.Get().(*[][]float64)
		defer scratch.Put(kept)
		vectors := *kept
		for start := 0; start < len(dst[0]); start += rowsAtOnce {
			n := min(rowsAtOnce, len(dst[0])-start)
			for _, e := range order {
				switch s := steps[e]; s.op {
				case Number:
				case Name:
					vectors[e] = columns[s.index][start:]
				case Call:
					functions[s.index].apply(vectors[e][:n], vectors[s.a])
				default:
					operatorOf(s.op).vector(vectors[e][:n], vectors[s.a], vectors[s.b])
				}
			}
			for i, e := range outputs {
				copy(dst[i][start:], vectors[e][:n])
			}
		}
	}
}

// A Point evaluates expressions at one point at a time, in [Wide] arithmetic.
// It is for one goroutine.
type Point struct {
	steps     []step
	functions []function
	values    []Wide
	// order is all the steps, and moving those that depend on the input that varies.
	order, moving []Expr
}

// Point prepares to evaluate the outputs, quickly if only this one input varies.
func (g *Graph) Point(varies int, outputs ...Expr) *Point {
	p := &Point{steps: g.steps, functions: g.functions, values: make([]Wide, len(g.steps)), order: g.needs(outputs...)}
	moves := make([]bool, len(g.steps))
	for _, e := range p.order {
		s := g.steps[e]
		if s.op == Name && s.index == varies || slices.ContainsFunc(s.arguments(), func(a Expr) bool { return moves[a] }) {
			moves[e], p.moving = true, append(p.moving, e)
		}
	}
	return p
}

// Set evaluates at these inputs. Any beyond them are 0.
func (p *Point) Set(inputs []float64) {
	for _, e := range p.order {
		var input Wide
		if s := p.steps[e]; s.op == Name && s.index < len(inputs) {
			input.High = inputs[s.index]
		}
		p.compute(e, input)
	}
}

// Vary evaluates again, with a new value of the input that varies.
func (p *Point) Vary(input Wide) {
	for _, e := range p.moving {
		p.compute(e, input)
	}
}

// Value returns one of the outputs.
func (p *Point) Value(e Expr) Wide { return p.values[e] }

// Constants returns the values of all the parts that stay as they are under [Point.Vary].
func (p *Point) Constants() (values []float64) {
	for _, e := range p.order {
		if _, moves := slices.BinarySearch(p.moving, e); !moves {
			values = append(values, p.values[e].High)
		}
	}
	return values
}

func (p *Point) compute(e Expr, input Wide) {
	switch s := &p.steps[e]; {
	case s.op == Number:
		p.values[e] = Wide{High: math.Float64frombits(s.bits)}
	case s.op == Name:
		p.values[e] = input
	case s.op != Call:
		p.values[e] = operatorOf(s.op).wide(p.values[s.a], p.values[s.b])
	case p.functions[s.index].wide != nil:
		p.values[e] = p.functions[s.index].wide(p.values[s.a])
	default:
		p.values[e] = Wide{High: p.functions[s.index].at(p.values[s.a].High)}
	}
}

// Value returns the number that text such as 1/6, 2*pi or -inf stands for.
func Value(text string) (float64, error) { return ValueWith(text, nil) }

// ValueWith is [Value] with names for some numbers.
func ValueWith(text string, known map[string]float64) (float64, error) {
	var g Graph
	e, err := g.Read(strings.TrimPrefix(strings.TrimSpace(text), "+"), func(name string) (Expr, error) {
		if value, ok := known[name]; ok {
			return g.Number(value), nil
		}
		if strings.EqualFold(name, "inf") {
			return g.Number(math.Inf(1)), nil
		}
		return 0, fmt.Errorf("%.80q is not a number", name)
	})
	if err != nil {
		return 0, err
	}
	p := g.Point(0, e)
	if p.Set(nil); math.IsNaN(p.Value(e).High) {
		return 0, fmt.Errorf("%.80q is not a number", text)
	}
	return p.Value(e).High, nil
}
