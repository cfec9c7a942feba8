package forecast

import (
	"context"
	"math"
	"slices"

	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
)

// pilot is the shape that tries out seasons and scales, since it can pass for most others.
var pilot = shape{wanders: true, drift: true, order: 1}

// A search finds the models of one history.
type search struct {
	*history
	ctx     context.Context
	horizon int
	scales  []*scaled
	// toBeat is the highest evidence among the pilots.
	toBeat float64
}

// candidates returns the models that are worth ranking. The cycles are
// proposals, which the evidence may turn down unless they are given.
func (s *search) candidates(cycles []cycle, given bool) []*candidate {
	none := newSeason(nil, 0)
	if s.low == s.high { // all zero
		return s.countModels(none)
	}
	s.scales, s.toBeat = s.history.scales(), math.Inf(-1)
	plain := s.pilots(none, nil)
	pilots, seasons := plain, []*season{none}
	if seasonal := s.chooseSeason(plain, cycles, given); len(seasonal) > 0 {
		pilots, seasons = append(seasonal, plain...), append(seasons, seasonal[0].season)
	}
	s.toBeat = highest(pilots)
	var tasks []func() *candidate
	for _, p := range pilots {
		tasks = append(tasks, s.variants(p)...)
	}
	all := append(pilots, s.run(tasks)...)
	if !s.small {
		return all
	}
	for _, c := range all {
		rounded := c.model.(*gaussian).logRounded(c.mode, s.values)
		c.logMass, c.logPeak = c.logMass+rounded-c.logPeak, rounded
	}
	return append(slices.DeleteFunc(all, func(c *candidate) bool { return !finite(c.logMass) }), s.countModels(seasons...)...)
}

func highest(candidates []*candidate) float64 {
	log := math.Inf(-1)
	for _, c := range candidates {
		log = max(log, c.logMass)
	}
	return log
}

// run fits models in parallel, and returns those that came to a mode.
func (s *search) run(tasks []func() *candidate) []*candidate {
	fitted := make([]*candidate, len(tasks))
	_ = parallel.For(s.ctx, len(tasks), func(_, i int) { fitted[i] = tasks[i]() }) // the caller looks at ctx
	return slices.DeleteFunc(fitted, func(c *candidate) bool { return c == nil })
}

func (s *search) task(m model, season *season, start guess, toBeat float64) func() *candidate {
	return func() *candidate {
		c := fitModel(s.ctx, m, len(s.present)-1, start, toBeat+season.cost())
		if c != nil {
			c.season, c.logMass = season, c.logMass-season.cost()
		}
		return c
	}
}

// cost is the log odds against having found these cycles by chance.
func (s *season) cost() (log float64) {
	for _, c := range s.cycles {
		log += c.cost
	}
	return log
}

// pilots fits the pilot on each scale.
func (s *search) pilots(season *season, start guess) []*candidate {
	var tasks []func() *candidate
	for _, data := range s.scales {
		tasks = append(tasks, s.task(newGaussian(pilot, data, season), season, start, math.Inf(-1)))
	}
	return s.run(tasks)
}

// chooseSeason adds each cycle in turn if that raises the evidence, and returns the pilots of the best season.
func (s *search) chooseSeason(plain []*candidate, cycles []cycle, given bool) (best []*candidate) {
	steps := len(s.values) + s.horizon
	if given && len(cycles) > 0 {
		return s.pilots(newSeason(cycles, steps), nil)
	}
	var kept []cycle
	for _, c := range cycles {
		trial := with(kept, c)
		if pilots := s.pilots(newSeason(trial, steps), nil); highest(pilots) > highest(best) {
			if best = pilots; highest(pilots) > highest(plain) {
				kept = trial
			}
		}
	}
	return best
}

// variants returns the other shapes on a pilot's scale and season.
func (s *search) variants(p *candidate) (tasks []func() *candidate) {
	g := p.model.(*gaussian)
	add := func(sh shape, partials []float64) {
		start := p.guess()
		delete(start, key{"level", 0})
		for lag, r := range partials {
			start[key{"partial", lag}] = math.Atanh(r)
		}
		tasks = append(tasks, s.task(newGaussian(sh, g.data, g.season), g.season, start, s.toBeat))
	}
	points := float64(g.data.points)
	if p.logMass+hopeless+points/10 > s.toBeat {
		for _, sh := range []shape{{wanders: true}, {wanders: true, drift: true}, {wanders: true, slope: true}, {wanders: true, slope: true, drift: true}} {
			add(sh, nil)
		}
	}
	// An autoregression of high order is slow to fit, so Burg's estimate must show that it has a chance.
	rest, pilotEach := g.deseasoned(p.mode)
	promising := func(logEach float64) bool {
		return !(p.logMass+points*(logEach-pilotEach)-float64(g.season.states)*1.5+12 < s.toBeat)
	}
	rest = bridged(rest)
	if partials, logEach := burg(rest); promising(logEach) {
		add(shape{order: len(partials)}, partials)
	}
	if partials, logEach := burg(changesOf(rest)); promising(logEach) {
		add(shape{summed: true, order: len(partials)}, partials)
		add(shape{summed: true, drift: true, order: len(partials)}, partials)
	}
	return tasks
}

func (s *search) countModels(seasons ...*season) []*candidate {
	var tasks []func() *candidate
	average := (simd.Sum(s.present) + 0.5) / float64(len(s.present))
	for _, season := range seasons {
		for kind := range 4 {
			m := &counting{counts: s.values, average: average, dispersed: kind&1 != 0, moves: kind&2 != 0, period: season.period()}
			tasks = append(tasks, s.task(m, season, nil, math.Inf(-1)))
		}
	}
	return s.run(tasks)
}
