package special

import "math"

// Solve returns a root of f between low and high, to rounding, by
// Chandrupatla's blend of bisection and inverse quadratic interpolation. The
// values of f may be infinite. The result is NaN if f has the same sign at
// both ends, or is NaN on the way.
func Solve(f func(float64) float64, low, high float64) float64 {
	return narrow(f, low, high, f(low), f(high))
}

// SolveRising returns the root of an increasing f, which it brackets by
// doubling steps from a guess. It is ±Inf if the sign of f never changes.
func SolveRising(f func(float64) float64, guess, step float64) float64 {
	a, fa := guess, f(guess)
	for step = math.Copysign(step, -fa); fa != 0; step *= 2 {
		b := a + step
		if math.IsInf(b, 0) {
			return b
		}
		fb := f(b)
		if !sameSign(fa, fb) || step == 0 {
			return narrow(f, a, b, fa, fb)
		}
		a, fa = b, fb
	}
	return a
}

func sameSign(a, b float64) bool { return a > 0 && b > 0 || a < 0 && b < 0 }

// narrow keeps the root between a, the newest point, and b; c is the point that was dropped last.
func narrow(f func(float64) float64, a, b, fa, fb float64) float64 {
	for t := 0.5; !sameSign(fa, fb) && !math.IsNaN(fa) && !math.IsNaN(fb); {
		best, least := a, fa
		if math.Abs(fb) < math.Abs(fa) {
			best, least = b, fb
		}
		margin := (0x1p-52*math.Abs(best) + 0x1p-1022) / math.Abs(b-a)
		if least == 0 || !(margin < 0.5) {
			return best
		}
		x := a + min(max(t, margin), 1-margin)*(b-a)
		if x == a || x == b {
			x = a/2 + b/2
		}
		c, fc, fx := a, fa, f(x)
		if !sameSign(fx, fa) {
			c, fc, b, fb = b, fb, a, fa
		}
		a, fa, t = x, fx, 0.5
		if xi, phi := (a-b)/(c-b), (fa-fb)/(fc-fb); phi*phi < xi && (1-phi)*(1-phi) < 1-xi {
			t = fa/(fb-fa)*fc/(fb-fc) + (c-a)/(b-a)*fa/(fc-fa)*fb/(fc-fb)
		}
	}
	return math.NaN()
}
