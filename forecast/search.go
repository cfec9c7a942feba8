package forecast

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// pilot is the shape that tries out seasons and scales, since it can pass for most others.
var pilot = shape{wanders: true, drift: true, order: 1}

// A search finds the models of one history.
type search struct {
	*history
	ctx     context.Context
	horizon int
	scales  []*scaled
	// found are the Gaussian models so far.
	found []*candidate
}

// candidates returns the models that are worth ranking. The cycles are
// proposals, which the evidence may turn down unless they are given.
func (s *search) candidates(cycles []cycle, given bool) []*candidate {
	none := newSeason(nil, 0)
	if s.low == s.high { // all zero
		return s.countModels(none)
	}
	s.scales = s.history.scales()
	plain, seasons := s.pilots(none, nil), []*season{none}
	if s.found = slices.Clone(plain); len(plain) > 0 {
		if first := s.chooseSeason(plain[0], cycles, given); first != nil {
			seasonal := []*candidate{first}
			if s.work(first.season) < dearest || plain[len(plain)-1].logMass+3*hopeless > plain[0].logMass {
				seasonal = s.pilots(first.season, first)
			}
			s.found, seasons = append(s.found, seasonal...), append(seasons, first.season)
			s.explore(seasonal)
		}
		s.explore(plain)
	}
	if !s.small {
		return s.found
	}
	for _, c := range s.found {
		rounded := c.model.(*gaussian).logRounded(c.mode, s.values)
		c.logMass, c.logPeak = c.logMass+rounded-c.logPeak, rounded
	}
	return append(slices.DeleteFunc(s.found, func(c *candidate) bool { return !special.Finite(c.logMass) }), s.countModels(seasons...)...)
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
		cost := season.cost()
		if g, ok := m.(*gaussian); ok && g.saturates {
			cost += ceilingCost
		}
		c := fitModel(s.ctx, m, len(s.present)-1, start, toBeat+cost)
		if c != nil {
			c.season, c.logMass = season, c.logMass-cost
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

// pilots fits the pilot on each scale, if it is not known there already, and puts the best first.
func (s *search) pilots(season *season, known *candidate) (all []*candidate) {
	var start guess
	if known != nil {
		all, start = append(all, known), known.guess()
	}
	var tasks []func() *candidate
	for _, data := range s.scales {
		if known == nil || known.model.(*gaussian).data != data {
			tasks = append(tasks, s.task(newGaussian(pilot, data, season), season, start, math.Inf(-1)))
		}
	}
	all = append(all, s.run(tasks)...)
	slices.SortStableFunc(all, byEvidence)
	return all
}

func byEvidence(a, b *candidate) int { return cmp.Compare(b.logMass, a.logMass) }

// chooseSeason adds each cycle in turn if that raises the evidence, and returns the pilot of the best season, if any.
func (s *search) chooseSeason(plain *candidate, cycles []cycle, given bool) (best *candidate) {
	var kept []cycle
	var start guess
	toBeat := math.Inf(-1)
	try := func(cycles []cycle) *candidate {
		season := newSeason(cycles, len(s.values)+s.horizon)
		return s.task(newGaussian(pilot, plain.model.(*gaussian).data, season), season, start, toBeat)()
	}
	if given && len(cycles) > 0 {
		return try(cycles)
	}
	for _, c := range cycles {
		trial := with(kept, c)
		if p := try(trial); p != nil && p.logMass > toBeat {
			if best, toBeat = p, p.logMass; p.logMass > plain.logMass {
				kept, start = trial, p.guess()
			}
		}
	}
	return best
}

// explore fits the other shapes on the first pilot's scale and season. The other scale then
// gets them all if that is cheap, and else those that would have a chance if they gained as much there.
func (s *search) explore(pilots []*candidate) {
	variants := s.run(s.variants(pilots[0]))
	s.found = append(s.found, variants...)
	var tasks []func() *candidate
	for _, other := range pilots[1:] {
		behind, toBeat := pilots[0].logMass-other.logMass, highest(s.found)
		if s.work(other.season) < cheap && pilots[0].logMass+hopeless > toBeat {
			tasks = append(tasks, s.variants(other)...)
			continue
		}
		for _, v := range variants {
			if sh := v.model.(*gaussian).shape; v.logMass-behind/2+outsider > toBeat {
				tasks = append(tasks, s.task(newGaussian(sh, other.model.(*gaussian).data, v.season), v.season, v.guess(), toBeat))
			}
		}
	}
	for _, p := range pilots { // growth by a constant factor must end some time, and may have begun to
		if g := p.model.(*gaussian); g.data.grows() && s.work(p.season) < dearest {
			start := p.guess()
			start[key{"growth", 0}] = math.Log(2.5 * g.data.unit)
			delete(start, key{"level", 0})
			tasks = append(tasks, s.task(newGaussian(shape{wanders: true, saturates: true}, g.data, p.season), p.season, start, highest(s.found)))
		}
	}
	s.found = append(s.found, s.run(tasks)...)
}

const (
	// outsider is how far behind in log evidence a model may be expected to come, and still be fitted.
	outsider = 10
	// Amounts of work. Beyond dear, autoregressions stop at dearOrder. Beyond dearest,
	// the pilot is the only model with a trend, and a scale that is far behind is dropped.
	cheap, dear, dearest = 1e4, 1e6, 1e7
	dearOrder            = 3
)

// work measures a run of the filter, in steps times squared states.
func (s *search) work(season *season) int {
	states := season.states + 3
	return len(s.values) * states * states
}

// variants returns the other shapes on a pilot's scale and season.
func (s *search) variants(p *candidate) (tasks []func() *candidate) {
	g, toBeat := p.model.(*gaussian), highest(s.found)
	add := func(sh shape, partials []float64) {
		start := p.guess()
		delete(start, key{"level", 0})
		for lag, r := range partials {
			start[key{"partial", lag}] = math.Atanh(r)
		}
		tasks = append(tasks, s.task(newGaussian(sh, g.data, g.season), g.season, start, toBeat))
	}
	points, most, trends := float64(g.data.points), maxOrder, s.work(g.season) < dearest
	// A slope can gain on the pilot at every point, and a false season helps the pilot round a curve.
	leader := slices.MinFunc(s.found, byEvidence).model.(*gaussian)
	if p.logMass+hopeless+points/10 > toBeat || leader.slope || leader.bends {
		for kind := range 4 {
			if trends || kind == 0 {
				add(shape{wanders: true, drift: kind&1 != 0, slope: kind&2 != 0}, nil)
			}
		}
		if trends {
			add(shape{wanders: true, drift: true, bends: true}, nil)
		}
	}
	if s.work(g.season) > dear {
		most = dearOrder
	}
	// An autoregression of high order is slow to fit, so Burg's estimate must show that it has a chance.
	rest, pilotEach := g.deseasoned(p.mode)
	promising := func(logEach float64) bool {
		return !(p.logMass+points*(logEach-pilotEach)-1.5*float64(g.season.states)+outsider < toBeat)
	}
	rest = bridged(rest)
	if partials, logEach := burg(rest, most); promising(logEach) {
		add(shape{order: len(partials)}, partials)
	}
	if partials, logEach := burg(changesOf(rest), most); promising(logEach) {
		add(shape{summed: true, order: len(partials)}, partials)
		if trends {
			add(shape{summed: true, drift: true, order: len(partials)}, partials)
		}
	}
	return tasks
}

func (s *search) countModels(seasons ...*season) []*candidate {
	var tasks []func() *candidate
	average := (simd.Sum(s.present) + 0.5) / float64(len(s.present))
	for _, season := range seasons {
		for kind := range 4 {
			m := &counting{counts: s.values, average: average, dispersed: kind&1 != 0, moves: kind&2 != 0, season: season}
			tasks = append(tasks, s.task(m, season, nil, math.Inf(-1)))
		}
	}
	return s.run(tasks)
}
