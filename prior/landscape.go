package prior

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
)

// A landscape is a log density over the parameters, as a costly smooth part and a cheap one that may be sharp.
type landscape struct {
	axes   []axis
	smooth func(theta []float64) (float64, error)
	sharp  func(theta []float64) float64 // may be nil
}

// mass integrates over one parameter. Over two it only judges, and over more it can only find divergence.
func (l landscape) mass(ctx context.Context) (mass, error) {
	verdict := l.judge(ctx)
	if verdict.Propriety == Undecided || len(l.axes) == 1 && verdict.Propriety == Proper && math.IsNaN(verdict.log) {
		// The point may be too far out to start from.
		l.axes = slices.Clone(l.axes)
		for i, a := range l.axes {
			l.axes[i].centre, l.axes[i].width = a.typical(), 1
		}
		if again := l.judge(ctx); again.Propriety != Undecided {
			verdict = again
		}
	}
	return verdict, ctx.Err()
}

func (l landscape) judge(ctx context.Context) mass {
	point := make([]float64, len(l.axes))
	if len(l.axes) == 1 {
		return l.slice(ctx, point, 0, false).total(accuracy / 10)
	}
	// A slice that diverges at a point that is nothing special does so at those around it.
	for i, a := range l.axes {
		point[i], _ = a.at(a.place(a.centre) + 0.1/math.Sqrt(float64(i)+math.Pi))
	}
	for i := range l.axes {
		if verdict := l.slice(ctx, point, i, false).judge(); verdict.Propriety == Improper {
			return verdict
		}
	}
	if len(l.axes) > 2 {
		return undecided("it does not diverge along any one parameter, and more than two are not integrated")
	}
	// What diverges at an end in one order of integration may be a pole inside the range in the other.
	var verdict mass
	for inner := range 2 {
		outer := l.marginal(ctx, inner)
		found := outer.judge()
		if found.Propriety == Proper && !outer.resolvePeaks() {
			found = undecided("it may have a pole inside the range of " + outer.Name)
		}
		if found.Propriety == Improper {
			return found
		}
		if verdict.Propriety == Undecided {
			verdict = found
		}
	}
	return verdict
}

// marginal is the integral along the other of two parameters, with this one integrated out.
func (l landscape) marginal(ctx context.Context, inner int) *integral {
	return &integral{axis: l.axes[1-inner], curve: func(theta float64) (float64, error) {
		part := l.slice(ctx, []float64{theta, theta}, inner, true).total(1e-4)
		if math.IsNaN(part.log) {
			return 0, fmt.Errorf("the integral over %s %w, or out of reach, at %s = %.4g", l.axes[inner].Name, errUndefined, l.axes[1-inner].Name, theta)
		}
		return part.log, nil
	}}
}

// slice is the integral along one parameter through a point. If rough is set,
// the smooth part is interpolated between whole t, which is enough for a trend.
func (l landscape) slice(ctx context.Context, through []float64, i int, rough bool) *integral {
	point, a := slices.Clone(through), l.axes[i]
	smooth := curve(func(theta float64) (float64, error) {
		if point[i] = theta; ctx.Err() != nil {
			return 0, ctx.Err()
		}
		return l.smooth(point)
	})
	if rough {
		smooth = interpolated(smooth, a)
	}
	return &integral{axis: a, curve: func(theta float64) (float64, error) {
		value, err := smooth(theta)
		if point[i] = theta; err == nil && l.sharp != nil {
			value += l.sharp(point)
		}
		return value, err
	}}
}

func interpolated(exact curve, a axis) curve {
	knots, failures := map[float64]float64{}, map[float64]error{}
	knot := func(t float64) float64 {
		if _, ok := knots[t]; !ok {
			theta, _ := a.at(t)
			knots[t], failures[t] = exact(theta)
		}
		return knots[t]
	}
	return func(theta float64) (float64, error) {
		t := a.place(theta)
		below := math.Floor(t)
		value := knot(below)*(below+1-t) + knot(below+1)*(t-below)
		return value, cmp.Or(failures[below], failures[below+1])
	}
}
