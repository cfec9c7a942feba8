package special

import "math"

// Climb returns the place and height of the peak of f between low and high
// that is uphill from a guess. It brackets the peak by doubling steps, and closes
// in by parabolas until it is known within tolerance. It suits an f too dear for [Maximise].
func Climb(f func(float64) float64, guess, step, low, high, tolerance float64) (at, value float64) {
	type point struct{ x, y float64 }
	try := func(x float64) point {
		x = min(max(x, low), high)
		return point{x, f(x)}
	}
	best := try(guess)
	var sides [2]point // the nearest on the left and on the right
	var known [2]bool
	// admit keeps the better of p and best, and makes the other a side.
	admit := func(p point) {
		if p.y > best.y {
			p, best = best, p
		}
		side := 0
		if p.x > best.x {
			side = 1
		}
		sides[side], known[side] = p, true
	}
	for side, end := range [2]float64{low, high} {
		for reach := math.Copysign(step, float64(side)-0.5); !known[side]; reach *= 2 {
			if best.x == end {
				sides[side], known[side] = best, true
			} else {
				admit(try(best.x + reach))
			}
		}
	}
	for widths := [2]float64{math.Inf(1), math.Inf(1)}; ; {
		left, right := best.x-sides[0].x, sides[1].x-best.x
		if max(left, right) <= 2*tolerance {
			return best.x, best.y
		}
		wider := right
		if left > right {
			wider = -left
		}
		fallLeft, fallRight := (best.y-sides[0].y)*right, (best.y-sides[1].y)*left
		move := (fallLeft*right - fallRight*left) / (2 * (fallLeft + fallRight))
		if math.IsNaN(move) || left+right > widths[0]/2 { // no parabola, or a slow one
			move = 0.382 * wider
		}
		if math.Abs(move) < tolerance {
			move = math.Copysign(tolerance, wider)
		}
		widths = [2]float64{widths[1], left + right}
		admit(try(best.x + move))
	}
}

// Maximise finds the highest point of f on a grid of so many steps, from the
// top down, and then halves the step about it until that is under tolerance.
func Maximise(f func(float64) float64, low, high float64, steps int, tolerance float64) (at, value float64) {
	at, value = high, math.Inf(-1)
	try := func(x float64) {
		if x < low-tolerance || x > high {
			return
		}
		if v := f(x); v > value {
			at, value = x, v
		}
	}
	step := (high - low) / float64(steps)
	for i := range steps + 1 {
		try(high - float64(i)*step)
	}
	for step /= 2; step > tolerance; step /= 2 {
		centre := at
		if try(centre + step); at == centre {
			try(centre - step)
		}
	}
	return at, value
}
