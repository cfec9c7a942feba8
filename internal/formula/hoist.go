package formula

import (
	"maps"
	"math"
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// inner is the sum over the rows of a·b. Only a hoister makes it.
const inner Op = '&'

// A reach is what an expression varies with.
type reach byte

const (
	withParameters reach = 1 << iota
	withRows
	withInner // it needs a sum over the rows
	withBoth  = withParameters | withRows
)

// A hoister rewrites sums over rows so that as little as possible is left to do for each row.
type hoister struct {
	*Graph
	inputs  [][]float64
	rows    int
	reaches []reach
	// The rest are caches.
	sums    map[Expr]Expr
	factors map[Expr][2]Expr
	linears map[Expr]linear
	columns map[Expr][]float64
	roots   []root
}

func (h *hoister) reach(e Expr) reach {
	for _, s := range h.steps[len(h.reaches):] {
		var r reach
		for _, argument := range s.arguments() {
			r |= h.reaches[argument]
		}
		switch {
		case s.op == inner:
			r = withParameters | withInner
		case s.op == Name && s.index < len(h.inputs) && h.inputs[s.index] != nil:
			r = withRows
		case s.op == Name:
			r = withParameters
		}
		h.reaches = append(h.reaches, r)
	}
	return h.reaches[e]
}

func (h *hoister) scalar(e Expr) bool { return h.reach(e)&withRows == 0 }

// remember caches a function of an expression, which keeps shared parts from being visited again and again.
func remember[T any](cache map[Expr]T, e Expr, compute func() T) T {
	value, ok := cache[e]
	if !ok {
		value = compute()
		cache[e] = value
	}
	return value
}

// column returns the values of an expression that has no parameters.
func (h *hoister) column(e Expr) []float64 {
	return remember(h.columns, e, func() []float64 {
		if s := h.steps[e]; s.op == Name {
			return h.inputs[s.index]
		}
		values := make([]float64, h.rows)
		h.Rows(e)([][]float64{values}, h.inputs)
		return values
	})
}

// sum returns Σe, with the sum carried inside additions and past factors that all rows share.
func (h *hoister) sum(e Expr) Expr {
	return remember(h.sums, e, func() Expr {
		switch s := h.steps[e]; {
		case h.scalar(e):
			return h.apply('*', h.Number(float64(h.rows)), e)
		case h.reach(e) == withRows:
			return h.Number(simd.Sum(h.column(e)))
		case s.op == '+' || s.op == '-':
			return h.apply(s.op, h.sum(s.a), h.sum(s.b))
		}
		switch shared, rest := h.factor(e); {
		case rest != e:
			return h.apply('*', shared, h.sum(rest))
		case h.steps[e].op == '*':
			return h.dot(h.steps[e].a, h.steps[e].b)
		}
		return h.intern(step{op: inner, a: e, b: h.Number(1)})
	})
}

// factor splits a product into what all rows share and the rest.
func (h *hoister) factor(e Expr) (shared, rest Expr) {
	both := remember(h.factors, e, func() [2]Expr {
		s, one := h.steps[e], h.Number(1)
		switch {
		case h.scalar(e):
			return [2]Expr{e, one}
		case h.reach(e) == withRows || s.op != '*' && s.op != '/':
			return [2]Expr{one, e}
		}
		sharedA, restA := h.factor(s.a)
		sharedB, restB := h.factor(s.b)
		return [2]Expr{h.apply(s.op, sharedA, sharedB), h.apply(s.op, restA, restB)}
	})
	return both[0], both[1]
}

// A linear expression is a sum of columns, each with a coefficient that all rows share. The column 1 is among them.
type linear map[Expr]Expr

// linear returns nil if e is not.
func (h *hoister) linear(e Expr) linear {
	return remember(h.linears, e, func() linear {
		s, terms := h.steps[e], linear{}
		switch shared, rest := h.factor(e); {
		case h.reach(rest)&withParameters == 0:
			terms[rest] = shared
		case rest != e && h.linear(rest) != nil:
			for _, column := range slices.Sorted(maps.Keys(h.linear(rest))) {
				terms[column] = h.apply('*', shared, h.linear(rest)[column])
			}
		case (s.op == '+' || s.op == '-') && h.linear(s.a) != nil && h.linear(s.b) != nil:
			maps.Copy(terms, h.linear(s.a))
			for _, column := range slices.Sorted(maps.Keys(h.linear(s.b))) {
				terms[column] = h.apply(s.op, h.coefficient(terms, column), h.linear(s.b)[column])
			}
		default:
			return nil
		}
		return terms
	})
}

func (h *hoister) coefficient(terms linear, column Expr) Expr {
	if c, ok := terms[column]; ok {
		return c
	}
	return h.Number(0)
}

// A root stands in for the rows of some columns: it has few rows, but the same Gram matrix.
type root struct {
	columns []Expr
	rows    linalg.Matrix
}

// rootOf gives √n times the means, and below them the R of the centred columns' QR.
func (h *hoister) rootOf(columns []Expr) linalg.Matrix {
	if i := slices.IndexFunc(h.roots, func(r root) bool { return slices.Equal(r.columns, columns) }); i >= 0 {
		return h.roots[i].rows
	}
	k, n := len(columns), float64(h.rows)
	centred, rows := linalg.New(h.rows, k), linalg.New(k+1, k)
	for j, column := range columns {
		values := h.column(column)
		mean := values[0] + simd.SumAbout(values, values[0])/n
		for i, v := range values {
			centred.Row(i)[j] = v - mean
		}
		rows.Row(0)[j] = mean * math.Sqrt(n)
	}
	centred.Triangulate()
	copy(rows.Data[k:], centred.Data)
	h.roots = append(h.roots, root{columns, rows})
	return rows
}

// dot returns Σab. If both are linear, as the residuals of a linear model are, it needs no pass over the rows.
func (h *hoister) dot(a, b Expr) Expr {
	left, right := h.linear(a), h.linear(b)
	columns := slices.AppendSeq(slices.Collect(maps.Keys(left)), maps.Keys(right))
	slices.Sort(columns)
	// A step on one number costs about what a vector operation does on some tens of rows.
	if columns = slices.Compact(columns); left == nil || right == nil || h.rows < 32*len(columns) {
		return h.intern(step{op: inner, a: a, b: b})
	}
	rows, sum := h.rootOf(columns), h.Number(0)
	for i := range rows.Rows {
		sides := [2]Expr{h.Number(0), h.Number(0)}
		for j, value := range rows.Row(i) {
			for side, terms := range []linear{left, right} {
				if c, ok := terms[columns[j]]; ok && value != 0 {
					sides[side] = h.apply('+', sides[side], h.apply('*', h.Number(value), c))
				}
			}
		}
		sum = h.apply('+', sum, h.apply('*', sides[0], sides[1]))
	}
	return sum
}
