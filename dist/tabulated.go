package dist

import (
	"math"
	"sync"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/special"
)

// logs holds the log density at a value, ln P(X ≤ x) and ln P(X ≥ x).
type logs [3]float64

const (
	density = iota
	below
	above
)

func exactly(d family.Distribution, x float64, whole bool) (l logs) {
	l[density] = d.LogDensity(x)
	if l[below], l[above] = d.LogTails(x); whole {
		l[above] = min(special.LogSumExp([]float64{l[above], l[density]}), 0)
	}
	return l
}

// tabulated answers for a predictive, which may average a thousand
// distributions, from polynomial pieces. Each is made when a value first falls
// in it and depends only on its place, so answers do not depend on the order of rows.
type tabulated struct {
	of    family.Distribution
	whole bool
	// The bulk of the distribution is within about spread of centre.
	centre, spread float64
	// roots are the ranges of one sign and binary exponent.
	roots [1 << 12]piece
	zero  piece
}

// tabulate takes a distribution that is cheap to place, and resembles the predictive.
func tabulate(predictive, like family.Distribution, whole bool) *tabulated {
	return &tabulated{of: predictive, whole: whole, centre: like.Quantile(0.5), spread: like.Quantile(0.99) - like.Quantile(0.01)}
}

// A piece is a list of all the numbers in its range, a polynomial, or two halves.
type piece struct {
	once   sync.Once
	listed []logs
	curve  *curve
	halves *[2]piece
}

const (
	curveNodes = 12
	mostListed = 32
	// tolerance bounds the error of a logarithm: absolutely, or relatively if it is large.
	tolerance = 1e-7
)

// A span is the numbers sign·(from + k·step) below from + width.
type span struct{ sign, from, width, step float64 }

func (t *tabulated) at(x float64) logs {
	size := math.Abs(x)
	p, s := &t.roots[math.Float64bits(x)>>52], span{sign: math.Copysign(1, x), from: math.Float64frombits(math.Float64bits(size) >> 52 << 52)}
	if s.width, s.step = s.from, s.from/(1<<52); t.whole {
		s.step = max(s.step, 1)
	}
	if x == 0 {
		p, s = &t.zero, span{1, 0, 1, 1}
	} else if s.from == 0 {
		return exactly(t.of, x, t.whole)
	}
	for {
		p.once.Do(func() { t.build(p, s) })
		switch {
		case p.listed != nil:
			return p.listed[int((size-s.from)/s.step)]
		case p.curve != nil:
			return p.curve.at((size - s.from) / s.width)
		}
		if s.width /= 2; size-s.from < s.width {
			p = &p.halves[0]
		} else {
			p, s.from = &p.halves[1], s.from+s.width
		}
	}
}

func (t *tabulated) build(p *piece, s span) {
	count := s.width / s.step
	value := func(k float64) logs { return exactly(t.of, s.sign*(s.from+k*s.step), t.whole) }
	if count <= mostListed {
		for k := range int(count) {
			p.listed = append(p.listed, value(float64(k)))
		}
		return
	}
	if distance := math.Abs(s.sign*(s.from+s.width/2)-t.centre) - s.width/2; s.width > 4*max(t.spread, distance) {
		p.halves = new([2]piece) // no polynomial would follow so much of it
		return
	}
	// Chebyshev's nodes, moved to numbers of the range; its ends, where the error is greatest, test the result.
	c := new(curve)
	for j := range curveNodes {
		k := math.Round((count - 1) * (1 - 0.98*math.Cos(math.Pi*(float64(j)+0.5)/curveNodes)) / 2)
		c.nodes[j], c.terms[j] = k/count, value(k)
	}
	c.divide()
	first, last := value(0), value(count-1)
	if c.meets(0, first, last) && c.meets((count-1)/count, last, first) {
		p.curve = c
	} else {
		p.halves = new([2]piece)
	}
}

// A curve is three polynomials in Newton's form.
type curve struct {
	nodes [curveNodes]float64
	terms [curveNodes]logs
}

// divide turns values into divided differences. Equal values differ by 0, infinite ones too.
func (c *curve) divide() {
	for order := 1; order < curveNodes; order++ {
		for j := curveNodes - 1; j >= order; j-- {
			for i, before := range c.terms[j-1] {
				if c.terms[j][i] == before {
					c.terms[j][i] = 0
				} else {
					c.terms[j][i] = (c.terms[j][i] - before) / (c.nodes[j] - c.nodes[j-order])
				}
			}
		}
	}
}

func (c *curve) at(t float64) logs {
	var a, b, d float64
	for j := curveNodes - 1; j >= 0; j-- {
		gap, term := t-c.nodes[j], &c.terms[j]
		a, b, d = a*gap+term[0], b*gap+term[1], d*gap+term[2]
	}
	return logs{a, b, d}
}

// meets reports whether the curve has the right values at one end. Where they
// hardly differ from those at the other, a small miss is their own rounding.
func (c *curve) meets(t float64, want, other logs) bool {
	allowed := tolerance
	if change := math.Abs(want[density]-other[density]) + math.Abs(want[below]-other[below]) + math.Abs(want[above]-other[above]); change < 1 {
		allowed = min(10*tolerance/(change*change), 1e-3)
	}
	for i, got := range c.at(t) {
		if got != want[i] && !(math.Abs(got-want[i])/max(1, math.Abs(want[i])) <= allowed) {
			return false
		}
	}
	return true
}
