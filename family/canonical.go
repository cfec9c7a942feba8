package family

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/num/hyperdual"

	"github.com/occam/occam/internal/special"
)

// A Dual is a number that carries its first and second derivatives. Package hyperdual has its arithmetic.
type Dual = hyperdual.Number

// Canonical is an exponential family in its natural parameters η:
//
//	p(x | η) = h(x)·exp(η·t(x) − a(η)).
//
// Those three functions define a family of one's own, and its methods derive the rest.
type Canonical struct {
	// Natural names the natural parameters and gives their domains. Statistics, which may be nil, spell each t(x).
	Natural    []Parameter
	Statistics []string
	// Whole says that p is a probability, not a density.
	Whole bool
	// H returns ln h(x), which is −Inf outside the support.
	H func(x []float64) float64
	// T sets dst to t(x).
	T func(dst, x []float64)
	// A is the log-partition function.
	A func(eta []Dual) Dual
}

// along evaluates A with its derivatives along coordinates i and j; −1 is none.
func (c *Canonical) along(eta []float64, i, j int) Dual {
	duals := make([]Dual, len(eta))
	for k, value := range eta {
		if duals[k].Real = value; k == i {
			duals[k].E1mag = 1
		}
		if k == j {
			duals[k].E2mag = 1
		}
	}
	return c.A(duals)
}

// LogPartition returns a(η).
func (c *Canonical) LogPartition(eta []float64) float64 { return c.along(eta, -1, -1).Real }

// LogDensity returns ln p(x | η).
func (c *Canonical) LogDensity(eta []float64, x ...float64) float64 {
	logBase := c.H(x)
	if math.IsInf(logBase, -1) {
		return logBase
	}
	t := make([]float64, len(eta))
	c.T(t, x)
	return logBase + floats.Dot(eta, t) - c.LogPartition(eta)
}

// Mean returns the mean of t(x), which is the gradient of a.
func (c *Canonical) Mean(eta []float64) []float64 {
	mean := make([]float64, len(eta))
	for i := range mean {
		mean[i] = c.along(eta, i, -1).E1mag
	}
	return mean
}

// Fisher returns the information about η, which is the Hessian of a and the covariance of t(x).
func (c *Canonical) Fisher(eta []float64) *mat.SymDense {
	matrix := mat.NewSymDense(len(eta), nil)
	for i := range eta {
		for j := range i + 1 {
			matrix.SetSym(i, j, c.along(eta, i, j).E1E2mag)
		}
	}
	return matrix
}

// LogGamma is ln Γ(x) for a positive [Dual], which package hyperdual lacks.
func LogGamma(x Dual) Dual {
	return chain(x, special.LogGamma(x.Real), special.Digamma(x.Real), special.Trigamma(x.Real))
}

// chain applies a function to x, given its value and two derivatives there.
func chain(x Dual, value, slope, curvature float64) Dual {
	return Dual{Real: value, E1mag: slope * x.E1mag, E2mag: slope * x.E2mag, E1E2mag: slope*x.E1E2mag + curvature*x.E1mag*x.E2mag}
}

func plus(x Dual, constant float64) Dual { return hyperdual.Add(x, Dual{Real: constant}) }
func over(x, y Dual) Dual                { return hyperdual.Mul(x, hyperdual.Inv(y)) }

// logOf returns ln(scale·x).
func logOf(scale float64, x Dual) Dual {
	return chain(x, math.Log(scale*x.Real), 1/x.Real, -1/(x.Real*x.Real))
}

// A naturalForm is how a family's file gives its canonical form. It leaves out
// h, which is whatever remains of the density.
type naturalForm struct {
	parameters []Parameter
	statistics []string
	t          func(dst, x []float64)
	a          func(eta []Dual) Dual
	// of takes all the parameters, and inverse returns the free ones.
	of, inverse func([]float64) []float64
	// inside is a value of the natural parameters, if Bound(0) of each is not.
	inside []float64
}

// simpleForm is that of one free parameter, which is theta[free].
func simpleForm(p Parameter, statistic string, free int, t, of, inverse func(float64) float64, a func(Dual) Dual) *naturalForm {
	return &naturalForm{
		parameters: []Parameter{p}, statistics: []string{statistic},
		t:       func(dst, x []float64) { dst[0] = t(x[0]) },
		a:       func(eta []Dual) Dual { return a(eta[0]) },
		of:      func(theta []float64) []float64 { return []float64{of(theta[free])} },
		inverse: func(eta []float64) []float64 { return []float64{inverse(eta[0])} },
	}
}

func itself(x float64) float64  { return x }
func negated(x float64) float64 { return -x }

// lessOne is the natural parameter of a positive exponent.
func lessOne(name string) Parameter { return Parameter{name + " - 1", -1, math.Inf(1), false} }

// exponentForm is the simple form in which the statistic is a logarithm, and the parameter its exponent.
func exponentForm(name, statistic string, free int, t func(float64) float64, a func(exponent Dual) Dual) *naturalForm {
	return simpleForm(lessOne(name), statistic, free, t, func(v float64) float64 { return v - 1 }, func(eta float64) float64 { return eta + 1 },
		func(eta Dual) Dual { return a(plus(eta, 1)) })
}

func (f *Family) canonical() *Canonical {
	form := f.def.natural
	c := &Canonical{Natural: form.parameters, Statistics: form.statistics, Whole: f.Support.Whole, T: form.t, A: form.a}
	eta := form.inside
	for _, p := range form.parameters[len(eta):] {
		value, _ := p.Bound(0)
		eta = append(eta, value)
	}
	member, logPartition := f.member(form.inverse(eta)), c.LogPartition(eta)
	scratch := sync.Pool{New: func() any { return new(make([]float64, len(eta))) }}
	c.H = func(x []float64) float64 {
		logDensity := member.LogDensity(x)
		if math.IsInf(logDensity, -1) {
			return logDensity
		}
		t := scratch.Get().(*[]float64)
		defer scratch.Put(t)
		form.t(*t, x)
		return logDensity - floats.Dot(eta, *t) + logPartition
	}
	return c
}
