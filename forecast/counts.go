package forecast

import (
	"math"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A counting model draws each count from a Poisson or a negative binomial, whose
// mean is a level times the factor of its place in the season. The level may
// follow the counts and return to its own mean (an INGARCH(1, 1) process):
//
//	level′ = mean + persistence·(level + gain·(y/factor − level) − mean)
//
// Each factor has a gamma prior about 1, updated by the counts as they come. A long
// cycle has too few counts at each place for that, so its first waves multiply the factor.
type counting struct {
	counts           []float64
	average          float64
	dispersed, moves bool
	season           *season

	period                                     float64   // 1 for no season
	smooth                                     []float64 // the waves' factor at each step
	mean, dispersion, gain, persistence, level float64
	// seen and expected are each place's counts and levels, with the prior's added to both.
	seen, expected []float64
}

func (c *counting) name() string {
	name := "poisson"
	if c.dispersed {
		name = "negative binomial"
	}
	if c.moves {
		name += " + level"
	}
	if c.period > 1 {
		name += " + season"
	}
	return name
}

func (c *counting) parameters() (list []parameter) {
	c.build(func(p parameter) float64 { list = append(list, p); return p.mean })
	return list
}

func (c *counting) build(next func(parameter) float64) {
	c.mean = math.Exp(next(parameter{key{"mean", 0}, math.Log(c.average), 1.5}))
	if c.dispersed {
		c.dispersion = math.Exp(next(parameter{key{"dispersion", 0}, -1, 2}))
	}
	if c.moves {
		c.gain, c.persistence = logistic(next(parameter{key{"gain", 0}, -2, 1.2})), logistic(next(parameter{key{"return", 0}, 3.5, 2}))
	}
	if c.seen == nil {
		c.period = c.season.period()
		c.seen, c.expected = make([]float64, int(math.Round(c.period))), make([]float64, int(math.Round(c.period)))
	}
	c.buildWaves(next)
	shape := 1.0
	if c.period > 1 {
		shape = math.Exp(next(parameter{key{"evenness", 0}, 2, 2}))
	}
	for i := range c.seen {
		c.seen[i], c.expected[i] = shape, shape
	}
}

// Cycles longer than countedPlaces get this many harmonics.
const countedPlaces, countedHarmonics = 12, 3

func (c *counting) buildWaves(next func(parameter) float64) {
	var sizes []float64
	for _, cycle := range c.season.cycles {
		for _, w := range cycle.waves {
			if cycle.period > countedPlaces && w.harmonic <= countedHarmonics {
				sizes = append(sizes, make([]float64, w.state+1-len(sizes))...)
				sizes[w.state] = next(parameter{key{"wave", w.state}, 0, 0.7 / w.harmonic})
			}
		}
	}
	if sizes == nil {
		return
	}
	c.smooth = c.smooth[:0]
	for t := range len(c.season.rows) / c.season.states {
		c.smooth = append(c.smooth, simd.Dot(sizes, c.season.row(t)))
	}
	simd.Exp(c.smooth, c.smooth)
}

func (c *counting) wave(t int) float64 {
	if c.smooth == nil {
		return 1
	}
	return c.smooth[t]
}

// factor returns the mean of a step's seasonal factor, and its variance over that mean squared.
func (c *counting) factor(t int) (mean, doubt float64) {
	if c.period == 1 {
		return 1, 0
	}
	i := placeIn(c.period, t)
	return c.wave(t) * c.seen[i] / c.expected[i], 1 / c.seen[i]
}

func (c *counting) score(out []*trace) {
	for _, trace := range out {
		trace.log = c.run(trace)
	}
}

func (c *counting) run(out *trace) (log float64) {
	c.build(out.reader())
	c.level = c.mean
	i := 0
	for t, y := range c.counts {
		if !math.IsNaN(y) {
			factor, doubt := c.factor(t)
			if mean, excess := c.level*factor, c.dispersion+doubt*(1+c.dispersion); t > 0 {
				variance := mean * (1 + excess*mean)
				out.errors[i], out.logVariances[i], out.precisions[i] = y-mean, math.Log1p(excess*mean), 1/variance
				log += logCount(y, mean, excess)
				i++
			}
			place, worth := placeIn(c.period, t), 1/(1+c.dispersion*c.level*c.wave(t)) // an overdispersed count says less
			c.seen[place] += worth * y
			c.expected[place] += worth * c.level * c.wave(t)
			c.level += c.gainAt(factor) * (y - c.level*factor)
		}
		c.level = c.mean + c.persistence*(c.level-c.mean)
	}
	return log
}

// gainAt weighs an error by what its place tells of the level, which is little where the factor is near 0.
func (c *counting) gainAt(factor float64) float64 { return c.gain / (1 - c.gain + c.gain*factor) }

// logCount returns the log probability of a count whose variance is mean + excess·mean².
func logCount(y, mean, excess float64) float64 {
	if excess < 1e-9 {
		return y*math.Log(mean) - mean - special.LogGamma(y+1)
	}
	log := -(y + 1/excess) * math.Log1p(excess*mean)
	if y > 0 {
		log += y*math.Log(excess*mean) - math.Log(y) - special.LogBeta(y, 1/excess)
	}
	return log
}

func (c *counting) predict(at []*trace, horizon int) (first part, locations [][]float64) {
	for i, trace := range at {
		c.run(trace)
		p := c.project(horizon)
		if locations = append(locations, p.Locations); i == 0 {
			first = p
		}
	}
	return first, locations
}

// project follows the means and variances of the counts after a run, which the recursion, being linear, gives exactly.
func (c *counting) project(horizon int) part {
	p := part{Law: countLaw, Locations: make([]float64, horizon+1), Scales: make([]float64, horizon+1)}
	var ofLevel, withSum, ofSum float64 // the level's variance, its covariance with the sum so far, and the sum's variance
	atPlace := make([]float64, len(c.seen))
	for h := range horizon {
		t := len(c.counts) + h
		factor, doubt := c.factor(t)
		mean, gain, place := c.level*factor, c.gainAt(factor), placeIn(c.period, t)
		noise := mean + (c.dispersion+doubt*(1+c.dispersion))*(mean*mean+factor*factor*ofLevel)
		variance := noise + factor*factor*ofLevel
		p.Locations[h], p.Scales[h] = mean, math.Sqrt(variance)
		p.Locations[horizon] += mean
		ofSum += variance + 2*factor*withSum + 2*doubt*mean*atPlace[place]
		atPlace[place] += mean
		withSum = c.persistence * (withSum + factor*ofLevel + gain*noise)
		ofLevel = c.persistence * c.persistence * (ofLevel + gain*gain*noise)
		c.level = c.mean + c.persistence*(c.level-c.mean)
	}
	p.Scales[horizon] = math.Sqrt(ofSum)
	return p
}
