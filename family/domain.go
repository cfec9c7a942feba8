package family

import (
	"fmt"
	"math"

	"github.com/occam/occam"
	"github.com/occam/occam/marginal"
)

// A Parameter lies strictly between Low and High, which may be infinite. A Whole one may also equal them.
type Parameter struct {
	Name      string
	Low, High float64
	Whole     bool
}

func unbounded(name string) Parameter { return Parameter{name, math.Inf(-1), math.Inf(1), false} }
func positive(name string) Parameter  { return Parameter{name, 0, math.Inf(1), false} }
func negative(name string) Parameter  { return Parameter{name, math.Inf(-1), 0, false} }
func chance(name string) Parameter    { return Parameter{name, 0, 1, false} }

func each(domain func(name string) Parameter, names ...string) (list []Parameter) {
	for _, name := range names {
		list = append(list, domain(name))
	}
	return list
}

func (p Parameter) check(value float64) error {
	if domain := (Support{p.Low, p.High, p.Whole, !p.Whole, 1}); !domain.Holds(value) {
		return occam.BadSetting("%s is %v, but must be among the %v", p.Name, value, domain)
	}
	return nil
}

func (p Parameter) line() marginal.Parameter { return marginal.Parameter{Lower: p.Low, Upper: p.High} }

// Free maps the domain onto the whole line: by the log of the distance from
// one bound, or by the log-odds between two.
func (p Parameter) Free(value float64) float64 { return p.line().Free(value) }

// Bound is the inverse of [Parameter.Free]. It also returns the log of its derivative.
func (p Parameter) Bound(v float64) (value, logSlope float64) { return p.line().Bound(v) }

// slope is the derivative of Bound where it gives this value.
func (p Parameter) slope(value float64) float64 {
	_, logSlope := p.Bound(p.Free(value))
	return math.Exp(logSlope)
}

// moved returns Bound(Free(origin) + u), without the rounding of a large logarithm.
func (p Parameter) moved(origin, u float64) float64 {
	if p.Low == 0 && math.IsInf(p.High, 1) {
		return origin * math.Exp(u)
	}
	value, _ := p.Bound(p.Free(origin) + u)
	return value
}

// A Support is the values that an observation may take.
type Support struct {
	Low, High float64
	// Whole allows only whole numbers, and Open leaves out the bounds.
	Whole, Open bool
	// Size is how many numbers make one observation.
	Size int
}

func counts(highest float64) Support { return Support{0, highest, true, false, 1} }
func positives() Support             { return Support{0, math.Inf(1), false, true, 1} }
func reals(size int) Support         { return Support{math.Inf(-1), math.Inf(1), false, true, size} }

// Holds reports whether x may be observed.
func (s Support) Holds(x float64) bool {
	onBound := (x == s.Low || x == s.High) && !s.Open && !math.IsInf(x, 0)
	return (s.Low < x && x < s.High || onBound) && (!s.Whole || x == math.Floor(x))
}

// String describes it, like "numbers above 0".
func (s Support) String() string {
	kind, bounded := "numbers", !math.IsInf(s.High, 1)
	if s.Whole {
		kind = "whole numbers"
	}
	switch {
	case math.IsInf(s.Low, -1) && !bounded:
		return "finite " + kind
	case s.Open && bounded:
		return fmt.Sprintf("%s strictly between %v and %v", kind, s.Low, s.High)
	case s.Open:
		return fmt.Sprintf("%s above %v", kind, s.Low)
	case bounded:
		return fmt.Sprintf("%s from %.15g to %.15g", kind, s.Low, s.High)
	}
	return fmt.Sprintf("%s from %v up", kind, s.Low)
}
