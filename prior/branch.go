package prior

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/special"
)

// A branch is the stretch of one new parameter, the others held, over which a
// change is one-to-one. It may end where the old parameters reach the edge of
// their space, as p = sin(a)^2 does, but may not turn back inside it.
type branch struct {
	// places are values along the stretch, and thetas their images.
	places []float64
	thetas [][]float64
	// partial says that the stretch stops short of the edge.
	partial bool
}

// branches follows each new parameter both ways from a point.
func (c *change) branches(phi []float64) ([]branch, error) {
	start := c.at(phi)
	if !special.Finite(start.logDet) || singular(start.jacobian, start.logDet) {
		return nil, occam.BadSetting("--as is not one-to-one at %s: its Jacobian is singular or not finite there", spellPoint(c.newNames, phi))
	}
	branches := make([]branch, len(phi))
	for j := range branches {
		for _, direction := range []float64{-1, 1} {
			if err := c.follow(&branches[j], phi, j, direction); err != nil {
				return nil, err
			}
		}
	}
	return branches, nil
}

// singular reports whether a determinant is lost in rounding, whatever the units of rows and columns.
func singular(jacobian linalg.Matrix, logDet float64) bool {
	for range 2 {
		jacobian = jacobian.Transposed()
		for i := range jacobian.Rows {
			row := jacobian.Row(i)
			size := max(slices.Max(row), -slices.Min(row))
			for k := range row {
				row[k] /= size
			}
			logDet -= math.Log(size)
		}
	}
	return logDet < math.Log(1e-13)
}

// follow walks in growing steps until the change fails to go on, and then closes in on that place.
func (c *change) follow(b *branch, from []float64, j int, direction float64) error {
	phi, start := slices.Clone(from), c.at(from)
	good, last, before := from[j], start, start
	step, steepest := direction*1e-9*cmp.Or(math.Abs(good), 1e-21), start.logDet
	var closing, folds, undefined bool
	for good+step != good && math.Abs(step) < 1e60 && math.Abs(step) > 1e-300 {
		phi[j] = good + step
		next := c.at(phi)
		valid := c.checkInside(next) == nil && special.Finite(next.logDet)
		if valid && next.sign == start.sign && advances(last, next, j, direction) {
			good, before, last, steepest = phi[j], last, next, max(steepest, next.logDet)
			b.places, b.thetas = append(b.places, good), append(b.thetas, next.theta)
		} else {
			// Where a change has levelled off, the sign of its slope is rounding.
			folds = folds || valid && next.sign != start.sign && next.logDet > steepest-levelled
			closing, undefined = true, slices.ContainsFunc(next.theta, math.IsNaN)
		}
		if closing {
			step /= 2
		} else {
			step *= 1.1
		}
	}
	if !c.restsInside(start, before, last) {
		return nil
	}
	if folds {
		return occam.BadSetting("--as is not one-to-one: it turns back near %s = %.7g, so that two of its values give the same distribution",
			c.newNames[j], good+from[j]-from[j]) // the sum rounds off what is left of 0
	}
	b.partial = b.partial || undefined || last.logDet < steepest-levelled // and not just overflow
	return nil
}

// levelled is the fall in the logarithm of the Jacobian at which a change has stopped moving.
const levelled = 30

// restsInside reports whether a walk's last two images agree, at a point from which θ could go on.
func (c *change) restsInside(start, before, last image) bool {
	further := slices.Clone(last.theta)
	for i, theta := range last.theta {
		travelled := theta - start.theta[i]
		if further[i] += accuracy * travelled; math.Abs(theta-before.theta[i]) > accuracy*math.Abs(travelled) || math.Abs(theta) > 1e50*(1+math.Abs(start.theta[i])) {
			return false
		}
	}
	return c.checkPoint(further) == nil
}

// advances reports whether a step went the way that the slope pointed, as it does not across a pole.
func advances(from, to image, j int, direction float64) bool {
	for i := range from.theta {
		if (to.theta[i]-from.theta[i])*from.jacobian.At(i, j)*direction > 0 {
			return true
		}
	}
	return slices.Equal(from.theta, to.theta)
}
