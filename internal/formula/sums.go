package formula

import (
	"math"
	"slices"
	"sync"

	"github.com/occam/occam/internal/simd"
)

// Sums computes the totals over fixed rows of some expressions, again and again
// as their parameters change. Many goroutines may use it.
type Sums struct {
	steps     []step
	functions []function
	outputs   []Expr
	rows      int
	// before and after are steps on single numbers, and during those on vectors of rows.
	before, during, after []Expr
	// columns holds the vectors that have no parameters, and vector marks all vectors.
	columns  [][]float64
	vector   []bool
	machines sync.Pool
}

// Sums compiles the totals of the outputs. Input i is the column columns[i] or,
// if there is none, parameter i. Without any column there is one row.
//
// What has no parameters is computed here, once; what has no columns is
// computed once for all rows; and sums move inside additions and shared factors.
func (g *Graph) Sums(columns [][]float64, outputs ...Expr) *Sums {
	h := &hoister{Graph: g, inputs: columns, rows: 1,
		sums: map[Expr]Expr{}, factors: map[Expr][2]Expr{}, linears: map[Expr]linear{}, columns: map[Expr][]float64{}}
	for _, column := range columns {
		h.rows = max(h.rows, len(column))
	}
	s := &Sums{rows: h.rows}
	for _, e := range outputs {
		s.outputs = append(s.outputs, h.sum(e))
	}
	s.steps, s.functions, s.columns, s.vector = g.steps, g.functions, make([][]float64, len(g.steps)), make([]bool, len(g.steps))
	constants := make([]float64, len(g.steps))
	for _, e := range g.needs(s.outputs...) {
		s.vector[e] = !h.scalar(e)
		switch reach := h.reach(e); {
		case reach == 0:
			s.compute(constants, nil, []Expr{e})
		case reach == withParameters:
			s.before = append(s.before, e)
		case reach == withBoth || s.steps[e].op == inner:
			s.during = append(s.during, e)
			for _, argument := range s.steps[e].arguments() {
				if h.reach(argument) == withRows {
					s.columns[argument] = h.column(argument)
				}
			}
		case reach != withRows:
			s.after = append(s.after, e)
		}
	}
	s.machines.New = func() any { return s.newMachine(constants) }
	return s
}

// A machine is the memory of one evaluation.
type machine struct {
	values  []float64
	vectors [][]float64
	// spread holds a single number, once for each row.
	spread []float64
}

func (s *Sums) newMachine(constants []float64) *machine {
	n := min(s.rows, rowsAtOnce)
	m := &machine{slices.Clone(constants), make([][]float64, len(s.steps)), make([]float64, n)}
	for _, e := range s.during {
		if s.vector[e] {
			m.vectors[e] = make([]float64, n)
		}
	}
	return m
}

// At returns the first total at these parameters, and sets rest to the others.
func (s *Sums) At(rest, parameters []float64) float64 {
	m := s.machines.Get().(*machine)
	defer s.machines.Put(m)
	s.compute(m.values, parameters, s.before)
	for _, e := range s.during {
		m.values[e] = 0
	}
	for start := 0; start < s.rows && s.during != nil; start += rowsAtOnce {
		s.pass(m, start, min(rowsAtOnce, s.rows-start))
	}
	s.compute(m.values, parameters, s.after)
	for i, e := range s.outputs[1:] {
		rest[i] = m.values[e]
	}
	return m.values[s.outputs[0]]
}

// compute takes steps on single numbers.
func (s *Sums) compute(values, parameters []float64, order []Expr) {
	for _, e := range order {
		step := &s.steps[e]
		switch a, b := values[step.a], values[step.b]; step.op {
		case '+':
			values[e] = a + b
		case '-':
			values[e] = a - b
		case '*':
			values[e] = a * b
		case '/':
			values[e] = a / b
		case '^':
			values[e] = math.Pow(a, b)
		case Call:
			values[e] = s.functions[step.index].at(a)
		case Name:
			values[e] = parameters[step.index]
		case Number:
			values[e] = math.Float64frombits(step.bits)
		}
	}
}

// pass takes the steps on vectors, for n rows from start.
func (s *Sums) pass(m *machine, start, n int) {
	operand := func(e Expr) []float64 {
		switch {
		case s.columns[e] != nil:
			return s.columns[e][start : start+n]
		case s.vector[e]:
			return m.vectors[e][:n]
		}
		for i := range m.spread {
			m.spread[i] = m.values[e]
		}
		return m.spread[:n]
	}
	for _, e := range s.during {
		step, dst := &s.steps[e], m.vectors[e]
		dst = dst[:min(n, len(dst))]
		switch {
		case step.op == inner && !s.vector[step.b]:
			m.values[e] += m.values[step.b] * simd.Sum(operand(step.a))
		case step.op == inner:
			m.values[e] += simd.Dot(operand(step.a), operand(step.b))
		case step.op == Call && s.functions[step.index].name == "log1p":
			log1p(dst, operand(step.a))
		case step.op == Call:
			s.functions[step.index].apply(dst, operand(step.a))
		case step.op == '^':
			quickPower(dst, operand(step.a), operand(step.b))
		case !s.vector[step.b]:
			withNumber(dst, operand(step.a), step.op, m.values[step.b])
		case !s.vector[step.a] && step.op == '-':
			simd.Affine(dst, operand(step.b), m.values[step.a], -1, 0)
		case !s.vector[step.a] && step.op != '/':
			withNumber(dst, operand(step.b), step.op, m.values[step.a])
		default:
			operatorOf(step.op).vector(dst, operand(step.a), operand(step.b))
		}
	}
}

// withNumber sets dst = x op number.
func withNumber(dst, x []float64, op Op, number float64) {
	switch op {
	case '+':
		simd.Affine(dst, x, -number, 1, 0)
	case '-':
		simd.Affine(dst, x, number, 1, 0)
	case '*':
		simd.Scale(dst, x, number)
	case '/':
		simd.Scale(dst, x, 1/number)
	}
}

// log1p corrects the vector logarithm for the rounding of 1 + x.
func log1p(dst, x []float64) {
	simd.Affine(dst, x, 0, 1, 1)
	simd.Log(dst, dst)
	for i, v := range x {
		if sum := 1 + v; 0.5 < sum && sum < 2 {
			dst[i] += (v - (sum - 1)) / sum
		}
	}
}

// quickPower is exp(b·ln a) wherever a is positive.
func quickPower(dst, a, b []float64) {
	simd.Log(dst, a)
	simd.Mul(dst, dst, b)
	simd.Exp(dst, dst)
	for i, base := range a {
		if !(base > 0) {
			dst[i] = math.Pow(base, b[i])
		}
	}
}
