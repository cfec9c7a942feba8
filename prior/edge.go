package prior

import (
	"errors"
	"math"
	"slices"

	"github.com/occam/occam/internal/special"
)

// nearEnd is the distance from an end of its range, as a share of that end,
// within which a float holds too few digits of that distance.
const nearEnd = 0x1p-28

// crowdedEnd returns the end to which parameter i is too near for a float, and the signed distance from it.
func (c *change) crowdedEnd(im image, i int) (end, distance float64, ok bool) {
	for _, inwards := range []float64{1, -1} {
		end := c.parameters[i].end(-inwards)
		distance := im.theta[i] - end + im.dropped[i]
		if im.dropped[i] != 0 && special.Finite(end) && 0 < inwards*distance && inwards*distance < nearEnd*math.Abs(end) &&
			c.parameters[i].holds(end+1e3*inwards*nearEnd*math.Abs(end)) {
			return end, distance, true
		}
	}
	return 0, 0, false
}

// checkInside says why an image is outside the parameter space.
func (c *change) checkInside(im image) error {
	theta := slices.Clone(im.theta)
	for i := range theta {
		if end, distance, ok := c.crowdedEnd(im, i); ok {
			theta[i] = end + math.Copysign(nearEnd*end, distance)
		}
	}
	return c.checkPoint(theta)
}

var errTooFarOut = errors.New("the point is too near the edge of the parameter space for floating point; choose another with --at")

// oldInformation is that at θ.
func (c *change) oldInformation(im image) (info information, err error) {
	if !slices.ContainsFunc(im.dropped, func(v float64) bool { return v != 0 }) {
		return c.information(im.theta)
	}
	logs, err := c.atImage(im, func(theta []float64) ([]float64, error) {
		var err error
		info, err = c.information(theta)
		logs := []float64{info.logRoot}
		for _, v := range info.matrix.Data {
			logs = append(logs, math.Log(math.Abs(v)))
		}
		return logs, err
	})
	if err != nil {
		return information{}, err
	}
	info.logRoot = logs[0]
	for k, v := range info.matrix.Data {
		if log := logs[k+1]; log != math.Log(math.Abs(v)) {
			info.matrix.Data[k] = math.Copysign(math.Exp(log), v)
		}
	}
	return info, nil
}

// atImage evaluates f at θ, which may be nearer to an end than a float can tell, like p at a log-odds of 40.
// There it follows f = a + b·ln d + c·d, in the distance d from the end, from three points nearby.
func (c *change) atImage(im image, f func(theta []float64) ([]float64, error)) (_ []float64, err error) {
	blurred := slices.Clone(im.theta)
	for i := range blurred {
		end, distance, ok := c.crowdedEnd(im, i)
		if blurred[i] += im.dropped[i] / accuracy; !ok {
			continue
		}
		first := math.Copysign(nearEnd*end, distance)
		var seen [3][]float64
		for k := range seen {
			moved := image{theta: slices.Clone(im.theta), dropped: slices.Clone(im.dropped)}
			moved.theta[i], moved.dropped[i] = end+math.Ldexp(first, k), 0
			if seen[k], err = c.atImage(moved, f); err != nil {
				return nil, err
			}
		}
		return extrapolate(seen, distance/first)
	}
	if c.joint != nil && c.joint(blurred) != nil {
		return nil, errTooFarOut
	}
	return f(im.theta)
}

// extrapolate takes values at the distances 1, 2 and 4 to one below 1.
func extrapolate(seen [3][]float64, distance float64) ([]float64, error) {
	values := seen[0]
	for k, v := range values {
		linear := v - 2*seen[1][k] + seen[2][k]
		if !special.Finite(linear) { // the logarithm of a zero
			continue
		}
		// Were this term large, it could be some other that is not in the law.
		if math.Abs(linear) > accuracy/10*max(1, math.Abs(v)) {
			return nil, errTooFarOut
		}
		values[k] += (seen[1][k]-v-linear)*math.Log2(distance) + linear*(distance-1)
	}
	return values, nil
}
