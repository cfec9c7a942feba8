package marginal

import (
	"math"
)

// A Parameter lies strictly between its bounds, which may be infinite; if both
// are 0 it takes any value. Estimators work on the whole line: in the log of its
// distance from a single bound, or in its log-odds between two.
type Parameter struct {
	Name         string
	Lower, Upper float64
}

func (p Parameter) bounds() (lower, upper float64) {
	if p.Lower == 0 && p.Upper == 0 {
		return math.Inf(-1), math.Inf(1)
	}
	return p.Lower, p.Upper
}

// at returns the parameter at the coordinate u, which it rises with, and also
// dθ/du, ln dθ/du and the derivative of that.
func (p Parameter) at(u float64) (theta, slope, logSlope, bending float64) {
	lower, upper := p.bounds()
	switch hasLower, hasUpper := !math.IsInf(lower, 0), !math.IsInf(upper, 0); {
	case hasLower && hasUpper:
		odds := math.Exp(-math.Abs(u))
		near := (upper - lower) * odds / (1 + odds) // the distance to the nearer bound
		if theta, slope = lower+near, near/(1+odds); u > 0 {
			theta = upper - near
		}
		if logSlope = math.Log(slope); slope < 1e-300 {
			logSlope = math.Log(upper-lower) - math.Abs(u)
		}
		return theta, slope, logSlope, math.Copysign((1-odds)/(1+odds), -u)
	case hasLower:
		slope = math.Exp(u)
		return lower + slope, slope, u, 1
	case hasUpper:
		slope = math.Exp(-u)
		return upper - slope, slope, -u, -1
	}
	return u, 1, 0, 0
}

func (p Parameter) value(u float64) float64 {
	theta, _, _, _ := p.at(u)
	return theta
}

// Bound returns the parameter at a point of the whole line, and the log of its derivative there.
func (p Parameter) Bound(u float64) (theta, logSlope float64) {
	theta, _, logSlope, _ = p.at(u)
	return theta, logSlope
}

// Free inverts [Parameter.Bound].
func (p Parameter) Free(theta float64) (u float64) {
	lower, upper := p.bounds()
	if math.IsInf(lower, 0) && math.IsInf(upper, 0) {
		return theta
	}
	if !math.IsInf(lower, 0) {
		u += math.Log(theta - lower)
	}
	if !math.IsInf(upper, 0) {
		u -= math.Log(upper - theta)
	}
	return u
}

// holds reports whether theta is inside the bounds, and no subnormal distance from them.
func (p Parameter) holds(theta float64) bool {
	const least = 1e-300
	lower, upper := p.bounds()
	return theta-lower > least && upper-theta > least
}
