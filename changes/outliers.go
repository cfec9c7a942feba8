package changes

import (
	"math"
	"slices"
)

// A screen measures how far each value is from its neighbours. It only proposes outliers: the evidence decides.
type screen struct {
	// distances are from the median of the nearest rows, in units of spreads, which are robust local sds.
	distances, spreads []float64
}

const (
	medianWindow = 11
	spreadWindow = 48
)

// newScreen needs at least medianWindow values. No spread is below floor.
func newScreen(values []float64, floor float64) screen {
	n := len(values)
	s := screen{make([]float64, n), make([]float64, n)}
	window := slices.Sorted(slices.Values(values[:medianWindow]))
	for i, v := range values {
		if entering := i + medianWindow/2; medianWindow <= entering && entering < n {
			at := slices.Index(window, values[entering-medianWindow])
			for ; at > 0 && window[at-1] > values[entering]; at-- {
				window[at] = window[at-1]
			}
			for ; at < medianWindow-1 && window[at+1] < values[entering]; at++ {
				window[at] = window[at+1]
			}
			window[at] = values[entering]
		}
		s.distances[i] = math.Abs(v - window[medianWindow/2])
	}
	// The spread is the larger of those before and after, so the edge of a noisy segment is no outlier.
	const stride = spreadWindow / 3
	var spreads []float64
	for from := stride - spreadWindow; from < n; from += stride {
		start := max(min(from, n-spreadWindow), 0)
		window = append(window[:0], s.distances[start:min(start+spreadWindow, n)]...)
		spreads = append(spreads, max(quantile(window, 0.68), floor))
	}
	// A spread that is near the usual one gives way to it, lest its own noise leave some stretches more trimmed than others.
	usual := roughQuantile(spreads, 0.5)
	for i := range values {
		if s.spreads[i] = max(spreads[i/stride], spreads[i/stride+2]); usual/2 < s.spreads[i] && s.spreads[i] < 2*usual {
			s.spreads[i] = usual
		}
		s.distances[i] /= s.spreads[i]
	}
	return s
}

// split returns the rows within a distance, and those beyond it.
func (s screen) split(limit float64) (near, far []int) {
	for i, distance := range s.distances {
		if distance > limit {
			far = append(far, i)
		} else {
			near = append(near, i)
		}
	}
	return near, far
}

// logDensity is that of a row as an outlier beyond a limit, on either side. With u = ln(distance/limit)
// it is an even mixture of a Pareto tail, P(> u) = e^(−3u), and of one that nothing surprises, 1/(1+u).
func (s screen) logDensity(row int, limit float64) float64 {
	u := math.Log(s.distances[row] / limit)
	return math.Log((3*math.Exp(-3*u)+1/((1+u)*(1+u)))/4) - math.Log(s.distances[row]*s.spreads[row])
}

// logRates returns the log probability that a row is an outlier, and that all the other rows are not.
// The rate is what was seen; the second term also pays for learning it, as under a uniform prior on its logarithm.
func logRates(outliers, rows int) (each, others float64) {
	k, n := float64(outliers), float64(rows)
	return math.Log(k / n), (n-k)*math.Log1p(-k/n) - max(math.Log(math.Log(n)*math.Sqrt(k/(2*math.Pi))), 0)
}

// withoutOutliers is the view of the near rows.
func (s screen) withoutOutliers(c cells, limit float64) *view {
	near, far := s.split(limit)
	v := newView(c, near)
	each, others := logRates(len(far), len(c.middles))
	v.logOutliers = others
	for _, row := range far {
		v.logOutliers += each + min(s.logDensity(row, limit)+math.Log(c.widths[row]), 0)
	}
	return v
}

// withShocks is the whole view with the far steps as shocks, for a screen of its steps.
func (s screen) withShocks(whole view, limit float64) *view {
	_, far := s.split(limit)
	each, others := logRates(len(far), whole.n)
	whole.logOutliers, whole.logShock = others, make([]float64, whole.n)
	for _, step := range far {
		whole.shocks = append(whole.shocks, step+1)
		whole.logShock[step+1] = each + s.logDensity(step, limit)
	}
	return &whole
}
