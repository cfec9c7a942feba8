package marginal

import (
	"context"
	"math"
)

// A peak is the top of a function of one coordinate. Its width is that of the normal curve like it.
type peak struct{ at, width, log float64 }

// A search ends when the function is within some depth of its top on both sides.
const (
	roughly = 3
	closely = 1e-4
)

// Maximum returns the highest value of the log density, in up to
// [MaxDimensions] coordinates. Where it only levels off, that level is returned.
func (p Problem) Maximum() float64 {
	highest, guesses, w := p.LogDensity(p.Start), p.guesses(), p.walk(context.Background())
	w.f = func(u []float64) float64 {
		log := p.LogDensity(u)
		if log > highest || math.IsNaN(highest) {
			highest = log
		}
		return log
	}
	if len(p.Start) > 0 {
		w.climb(0, &guesses, closely)
	}
	return highest
}

// climb finds the peak along an axis, with later coordinates at their own
// peaks, and updates the guesses. A rough search, which places a rule, weighs
// those peaks by their widths as Laplace's approximation does.
func (w *walk) climb(axis int, guesses *[MaxDimensions]peak, depth float64) peak {
	best, highest := *guesses, math.Inf(-1)
	top := search(func(u float64) float64 {
		if w.u[axis] = u; axis == len(w.u)-1 {
			return w.f(w.u)
		}
		near := best
		inner := w.climb(axis+1, &near, depth)
		if depth == roughly {
			inner.log += math.Log(inner.width)
		}
		if inner.log > highest {
			best, highest = near, inner.log
		}
		return inner.log
	}, guesses[axis], depth)
	*guesses = best
	guesses[axis] = top
	return top
}

type point struct{ u, log float64 }

// search brackets the peak of f by growing steps, and then draws the lower side in.
func search(f func(float64) float64, guess peak, depth float64) peak {
	unknown := false
	at := func(u float64) point {
		if log := f(u); !math.IsNaN(log) {
			return point{u, log}
		}
		unknown = true
		return point{u, math.Inf(-1)}
	}
	a, b, c := at(guess.at-guess.width), at(guess.at), at(guess.at+guess.width)
	for range 45 {
		if a.log > b.log && a.log > c.log {
			a, b, c = at(a.u-3*(b.u-a.u)), a, b
		} else if c.log > b.log {
			a, b, c = b, c, at(c.u+3*(c.u-b.u))
		} else if !(b.log-min(a.log, c.log) > depth/30) {
			a, c = at(a.u-3*(b.u-a.u)), at(c.u+3*(c.u-b.u))
		} else {
			break
		}
	}
	if math.IsInf(b.log, -1) && unknown {
		b.log = math.NaN()
	}
	depth += 1e-14 * math.Abs(b.log)
	for range 100 {
		var next point
		if c.log < a.log {
			a, c = c, a
		}
		if drop := b.log - a.log; drop > depth {
			next = at(b.u + min(max(math.Sqrt(depth/6/drop), 0.15), 0.4)*(a.u-b.u))
		} else if top := vertex(a, b, c, 0); top.log-b.log > depth/6 {
			if next = at(top.at); (next.u > b.u) != (a.u > b.u) {
				a, c = c, a
			}
		} else {
			break
		}
		if next.log > b.log {
			b, c = next, b
		} else {
			a = next
		}
	}
	return vertex(a, b, c, guess.width)
}

// vertex returns the top of the parabola through three points, of which b is between the others and highest.
func vertex(a, b, c point, fallback float64) peak {
	left, right := (a.log-b.log)/(a.u-b.u), (c.log-b.log)/(c.u-b.u)
	curvature := 2 * (left - right) / (c.u - a.u)
	if !(0 < curvature && curvature < math.Inf(1)) || b.log < max(a.log, c.log) {
		return peak{b.u, fallback, b.log}
	}
	shift := left/curvature + (a.u-b.u)/2
	// A lopsided peak takes the width of its steeper side.
	width := min(1/math.Sqrt(curvature), 100*math.Abs(c.u-a.u))
	for _, side := range []point{a, c} {
		width = min(width, math.Abs(side.u-b.u-shift)/math.Sqrt(2*(b.log+curvature*shift*shift/2-side.log))+math.Abs(shift))
	}
	return peak{b.u + shift, width, b.log + curvature*shift*shift/2}
}
