package prior

import (
	"fmt"
	"math"
	"strings"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/special"
)

// An axis maps the whole line, t, onto a parameter's range, so that a power of
// the distance from either end is exponential in t.
type axis struct {
	Parameter
	// centre is a point of interest, and width is 1/√I there.
	centre, width float64
}

// unit is dθ/dt at the centre of a range without ends. The width alone would be vast in a prior's tail.
func (a axis) unit() float64 { return min(a.width, max(1, 1e-6*math.Abs(a.centre))) }

func (a axis) endless() bool { return !special.Finite(a.Lower) && !special.Finite(a.Upper) }

// at returns θ and ln dθ/dt. It measures from the nearer end, so that θ can come as close as floats allow.
func (a axis) at(t float64) (theta, logSlope float64) {
	switch {
	case a.endless():
		return a.centre + a.unit()*math.Sinh(t), math.Log(a.unit() * math.Cosh(t))
	case t > 0:
		theta, logSlope = family.Parameter{Low: -a.Upper, High: -a.Lower}.Bound(-t)
		return -theta, logSlope
	}
	return family.Parameter{Low: a.Lower, High: a.Upper}.Bound(t)
}

// place is the inverse of at.
func (a axis) place(theta float64) float64 {
	switch {
	case a.endless():
		return math.Asinh((theta - a.centre) / a.unit())
	case a.Upper-theta < theta-a.Lower:
		return -family.Parameter{Low: -a.Upper, High: -a.Lower}.Free(-theta)
	}
	return family.Parameter{Low: a.Lower, High: a.Upper}.Free(theta)
}

// farthest returns the t at which a walk in this direction ends: far out, or where θ would blur with its end.
func (a axis) farthest(direction float64) float64 {
	far := 60 + max(0, direction*a.place(a.centre), -math.Log(a.unit()))
	if a.endless() {
		far += min(math.Log(a.width/a.unit()), reach)
	}
	if end := a.end(direction); a.blursAt(direction) {
		return a.place(end - direction*min(1e-9*math.Abs(end), 1e-5*(a.Upper-a.Lower)))
	}
	return direction * far
}

// blursAt reports whether floats are too coarse to come very close to an end, as they are to any but 0.
func (a axis) blursAt(direction float64) bool {
	return special.Finite(a.end(direction)) && a.end(direction) != 0
}

func spellEnd(end float64) string {
	return strings.NewReplacer("+Inf", "∞", "-Inf", "−∞").Replace(fmt.Sprintf("%.10g", end))
}
