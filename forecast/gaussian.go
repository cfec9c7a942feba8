package forecast

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam/occam/internal/simd"
)

// A shape says which parts a Gaussian model has. Each is
//
//	y = level + season + x,  level′ = level + drift + slope + shock,
//
// where x is an autoregression, white noise if its order is 0.
type shape struct {
	// wanders gives the level shocks of its own, and summed adds x to it, so that x is the series' changes.
	wanders, summed bool
	// drift is constant unless it bends, and slope is damped.
	drift, bends, slope bool
	// saturates adds the logarithm of a logistic curve.
	saturates bool
	order     int
}

// A gaussian is a state-space model of a series, or of its logarithm.
type gaussian struct {
	shape
	data   *scaled
	season *season
	filter *filter
	scales [lanes]volatility
}

func newGaussian(s shape, data *scaled, season *season) *gaussian {
	g, first := &gaussian{shape: s, data: data, season: season, filter: newFilter(s, season, data.shifts)}, newVolatility(data)
	for lane := range g.scales { // they share their scratch memory
		g.scales[lane] = first
	}
	return g
}

func (g *gaussian) name() string {
	var parts []string
	switch {
	case g.summed && g.order == 0:
		parts = []string{"random walk"}
	case g.summed:
		parts = []string{fmt.Sprintf("AR(%d) changes", g.order)}
	case g.wanders:
		parts = []string{"level"}
	default:
		parts = []string{"mean"}
	}
	if g.bends {
		parts = append(parts, "trend")
	} else if g.drift {
		parts = append(parts, "drift")
	}
	if g.saturates {
		parts = append(parts, "logistic growth")
	}
	if g.slope {
		parts = append(parts, "damped trend")
	}
	if len(g.season.cycles) > 0 {
		parts = append(parts, "season")
	}
	if g.order > 0 && !g.summed {
		parts = append(parts, fmt.Sprintf("AR(%d)", g.order))
	}
	if g.data.logged {
		return "log: " + strings.Join(parts, " + ")
	}
	return strings.Join(parts, " + ")
}

func (g *gaussian) parameters() (list []parameter) {
	g.build(0, func(p parameter) float64 { list = append(list, p); return p.mean })
	return list
}

// build sets a lane of the filter from the parameters that next gives in turn,
// stating their priors as it asks. Variances are in units of that of the
// short-lived shocks, which [volatility] integrates out.
func (g *gaussian) build(lane int, next func(parameter) float64) {
	f := g.filter
	variance := func(p parameter) float64 { return math.Exp(2 * next(p)) }
	set := func(state int, prior, shock float64) {
		f.moment(state, state)[lane], f.shocks[state][lane] = prior, shock
	}
	shock := 1.0
	if g.wanders {
		odds := next(parameter{key{"level", 0}, -1, 2.5})
		f.shocks[f.levelAt][lane], shock = logistic(odds), logistic(-odds)
	}
	if g.bends {
		set(f.driftAt, variance(parameter{key{"trend", 0}, 0.5, 2}), variance(parameter{key{"bend", 0}, 0, 2}))
	} else if g.drift {
		set(f.driftAt, variance(parameter{key{"drift", 0}, -1.5, 1.5}), 0)
	}
	if g.slope {
		change, damping := variance(parameter{key{"slope", 0}, -2, 1.5}), logistic(next(parameter{key{"damping", 0}, 2, 1}))
		set(f.slopeAt, change/(1-damping*damping), change)
		f.damping[lane] = damping
	}
	if g.saturates {
		steps := float64(len(g.data.values))
		f.growth.rate[lane] = math.Exp(next(parameter{key{"growth", 0}, 1, 1})) / steps
		f.growth.start[lane], f.growth.unit = next(parameter{key{"saturation", 0}, -1, 2})-steps*f.growth.rate[lane], g.data.unit
	}
	var partials, coefficients, covariances [maxOrder + 1]float64
	for lag := range g.order {
		partials[lag] = math.Tanh(next(parameter{key{"partial", lag}, 0, 1 / math.Pow(float64(lag+1), 0.6)}))
	}
	stationary(partials[:g.order], shock, coefficients[:], covariances[:])
	f.shocks[f.xAt][lane] = shock
	for i := range f.lags {
		f.coefficients[i][lane] = coefficients[i]
		for j := range i + 1 { // lag 0 comes first, and then the others from the oldest
			f.moment(f.xAt+(f.lags-i)%f.lags, f.xAt+(f.lags-j)%f.lags)[lane] = covariances[i-j]
		}
	}
	for _, c := range g.season.cycles {
		i := int(c.period)
		size, change := variance(parameter{key{"size", i}, 0.5, 2}), variance(parameter{key{"change", i}, -1.5, 1.2})/c.period
		smoothness := next(parameter{key{"smoothness", i}, 2, 1.2})
		weight, harmonic := 1.0, 1.0
		for _, w := range c.waves {
			if w.harmonic != harmonic {
				weight, harmonic = math.Exp(-smoothness*math.Log(w.harmonic)/2), w.harmonic
			}
			set(w.state, size*weight*weight, change*weight)
		}
	}
	if g.season.rough() {
		f.rough[lane], f.persistence[lane] = variance(parameter{key{"rough", 0}, -1, 1.5}), logistic(next(parameter{key{"persistence", 0}, 2, 2}))
	}
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func (g *gaussian) score(out []*trace) {
	for batch := range slices.Chunk(out, lanes) {
		clear(g.filter.moments)
		for lane := range lanes {
			if lane < len(batch) {
				g.build(lane, batch[lane].reader())
			} else {
				g.filter.shocks[g.filter.xAt][lane] = 1 // an idle lane must not divide by 0
			}
		}
		g.filter.run(g.data.values, batch)
		for lane, trace := range batch {
			trace.log = g.scales[lane].score(trace) + g.data.logJacobian
		}
	}
}

func (g *gaussian) predict(at []*trace, horizon int) (p part, locations [][]float64) {
	d := g.data
	p = part{Law: plainLaw, Scales: make([]float64, horizon+1)}
	for batch := range slices.Chunk(at, lanes) {
		g.score(batch)
		df, variance := g.scales[0].last()
		// The sum's variance is that of Σ weight·y, the weights being the slopes of the way back to the values.
		first, sums := len(locations), make([]float64, len(batch))
		for range batch {
			locations = append(locations, make([]float64, horizon+1))
		}
		ofSum := g.filter.project(len(d.values), horizon, func(h int, means, spreads *simd.Octet) float64 {
			if first == 0 {
				p.Scales[h] = d.unit * math.Sqrt(variance*spreads[0])
			}
			for lane := range batch {
				locations[first+lane][h] = d.origin + d.unit*means[lane]
				term, _ := d.term(means[lane], p.Scales[h])
				sums[lane] += term
			}
			_, slope := d.term(means[0], p.Scales[h])
			return slope
		})
		if first == 0 {
			if p.Degrees, p.Scales[horizon] = df, d.unit*math.Sqrt(variance*ofSum); d.logged {
				p.Law, p.Scales[horizon] = logLaw, p.Scales[horizon]/sums[0]
			}
		}
		for lane, own := range locations[first:] {
			if own[horizon] = sums[lane]; d.logged { // a sum of lognormals is nearly lognormal
				own[horizon] = d.origin + math.Log(sums[lane]) - p.Scales[horizon]*p.Scales[horizon]/2
			}
		}
	}
	return p, locations
}

// term returns what a step is expected to add to a total, and the slope of that against its
// own scale. For a logarithm both are the lognormal's mean, less the factor e^origin.
func (d *scaled) term(mean, scale float64) (expected, slope float64) {
	switch {
	case d.logged:
		expected = math.Exp(min(max(d.unit*mean+scale*scale/2, -300), 300))
		return expected, expected
	case d.touchesZero:
		expected, _ = aboveZero(uncensored(d.origin+d.unit*mean, scale))
		_, probability := aboveZero(d.origin+d.unit*mean, scale)
		return expected, min(2*probability, 1)
	case d.floored:
		return aboveZero(d.origin+d.unit*mean, scale)
	}
	return d.origin + d.unit*mean, 1
}

// deseasoned returns the values less the waves, as they stand at the end under
// these parameters, and the model's log likelihood per point on the scale of [burg].
func (g *gaussian) deseasoned(theta []float64) (rest []float64, logEach float64) {
	out := newTrace(theta, g.data.points)
	g.score([]*trace{out})
	rest, waves := slices.Clone(g.data.values), make([]float64, g.season.states)
	for i := range waves {
		waves[i] = g.filter.moment(g.filter.states, i)[0]
	}
	for t := range rest {
		rest[t] -= simd.Dot(waves, g.season.row(t))
	}
	return rest, -simd.Sum(out.logVariances) / float64(2*g.data.points)
}

// logRounded returns the log probability of whole numbers: of the interval that
// rounds to each, and for 0 of all below ½.
func (g *gaussian) logRounded(theta, counts []float64) (log float64) {
	out, i := newTrace(theta, g.data.points), 0
	g.score([]*trace{out})
	degrees := g.data.schedules[g.scales[0].best].degrees
	for t, y := range counts {
		if t == 0 || math.IsNaN(y) {
			continue
		}
		edge := func(offset float64) float64 {
			if g.data.logged {
				offset = math.Log1p(offset / y)
			}
			return (out.errors[i] + offset/g.data.unit) * math.Sqrt(out.precisions[i])
		}
		from := math.Inf(-1)
		if y > 0 {
			from = edge(-0.5)
		}
		log += logBetween(from, edge(0.5), degrees[i])
		i++
	}
	return log
}
