package changes

import "math"

// cells are the intervals that recorded values stand for, on some scale. A density on that scale
// gives them a probability, so it can be compared with a law of counts, and ties cannot make it infinite.
type cells struct{ middles, widths []float64 }

// A scale maps the interval from low to low+width, and returns the same of its image.
type scale func(low, width float64) (float64, float64)

func (to scale) cell(middle, width float64) (float64, float64) {
	low, width := to(middle-width/2, width)
	return low + width/2, max(width, tiny)
}

func plainScale(low, width float64) (float64, float64) { return low, width }

// rootScale is the square root of the distance from the start of the least value's cell.
func rootScale(least float64) scale {
	return func(low, width float64) (float64, float64) {
		low = max(low-least+width/2, 0)
		return math.Sqrt(low), width / (math.Sqrt(low+width) + math.Sqrt(low))
	}
}

// asinhScale is straight within about a unit of the origin, and logarithmic beyond.
func asinhScale(origin, unit float64) scale {
	return func(low, width float64) (float64, float64) {
		low, width = (low-origin)/unit, width/unit
		if slope := 1 / math.Hypot(1, low+width/2); width*slope < 1e-4 {
			return math.Asinh(low), width * slope
		}
		return math.Asinh(low), math.Asinh(low+width) - math.Asinh(low)
	}
}

type tail struct {
	name string
	scale
}

// heavyTails returns the scales on which values like Student's t of 3 or of 1 degree of freedom are nearly normal.
func heavyTails(values []float64) []tail {
	middle, unit := roughQuantile(values, 0.5), roughQuantile(values, 0.75)-roughQuantile(values, 0.25)
	if unit < tiny {
		return nil
	}
	return []tail{{"heavy-tailed", asinhScale(middle, unit)}, {"very heavy-tailed", asinhScale(middle, unit/4)}}
}

// mirrored applies a scale to the values' negatives.
func mirrored(to scale) scale {
	return func(low, width float64) (float64, float64) {
		low, width = to(-low-width, width)
		return -low - width, width
	}
}

func logScale(low, width float64) (float64, float64) {
	if half := (low + width/2) / 2; low < half {
		low, width = half, low+width-half
	}
	return math.Log(max(low, tiny)), math.Log1p(width / max(low, tiny))
}

// tiny keeps widths and scales clear of underflow.
const tiny = 1e-305

// newCells takes values of at most 1 in size, and the same in order, of which three or more differ.
// The cells are as wide as the least gap between values.
func newCells(values, sorted []float64, to scale) cells {
	n, gap := len(values), math.Inf(1)
	for i := 1; i < n; i++ {
		if step := sorted[i] - sorted[i-1]; step > 0 {
			gap = min(gap, max(step, tiny))
		}
	}
	cell := func(v float64) (middle, width float64) { return to.cell(v, gap) }
	c := cells{make([]float64, n), make([]float64, n)}
	for i, v := range values {
		c.middles[i], c.widths[i] = cell(v)
	}
	// A pile at either end, like the dry days of rainfall, is censored: its cell
	// reaches as far out as the same number of the other values reach in.
	for _, at := range []func(int) float64{func(i int) float64 { return sorted[i] }, func(i int) float64 { return sorted[n-1-i] }} {
		pile := 1
		for at(pile) == at(0) {
			pile++
		}
		if pile < max(3, n/50) {
			continue
		}
		next, _ := cell(at(pile))
		inner, _ := cell(at(pile + min(pile, (n-pile)*3/4)))
		for i, v := range values {
			if v == at(0) {
				c.middles[i] -= (inner - next) / 2
				c.widths[i] += math.Abs(inner - next)
			}
		}
	}
	return c
}
