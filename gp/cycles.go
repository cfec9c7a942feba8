package gp

import (
	"math"
	"slices"
)

// firstCycles tries a few periods beside a smooth curve, whether or not they stand out.
func (s *search) firstCycles() []candidate {
	if i := slices.IndexFunc(s.models, func(m *fitted) bool { return len(m.kernel.signal()) > 0 }); i >= 0 {
		return s.cyclesOf(s.models[i], s.isSeries())
	}
	return nil
}

// cycles adds a cycle that stands out in what a model leaves.
func (s *search) cycles(m *fitted) []candidate { return s.cyclesOf(m, false) }

func (s *search) cyclesOf(m *fitted, eager bool) (candidates []candidate) {
	const mostFeatures = 12
	for axis := 0; axis < len(s.features) && len(s.features) <= mostFeatures; axis++ {
		var hidden []float64
		if s.isSeries() && s.plan(m.kernel).cost <= cheap {
			hidden = slices.DeleteFunc(s.loudest(axis), func(period float64) bool {
				follows := func(product []part) bool { return isCurve(product) && product[0].get(keyLength) < period }
				return !eager && !slices.ContainsFunc(m.kernel.products(), follows)
			})
		}
		for _, period := range s.propose(axis, m.alpha, eager, hidden) {
			cycle := newPart(periodic)
			if cycle.set(keyPeriod, period); len(s.features) > 1 {
				cycle.along = s.features[axis].Name
			}
			known := false
			for i, p := range m.kernel.parts {
				if p.shape != periodic || p.along != cycle.along {
					continue
				}
				own, span := p.get(keyPeriod), s.features[axis].span()
				known = known || samePeriod(own/max(1, math.Round(own/period)), period, span/2)
				// The model's cycle may be a harmonic of the true one, as the new one is.
				for h := 2.0; h <= 4 && !known; h++ {
					if samePeriod(h*own/max(1, math.Round(h*own/period)), period, span) {
						longer := m.kernel.clone()
						longer.parts[i].set(keyPeriod, h*own)
						longer.parts[i].set(keyLength, min(p.get(keyLength), 1.5)/math.Sqrt(h))
						candidates = append(candidates, candidate{s.assemble(longer.products())})
						break
					}
				}
			}
			if !known && len(m.kernel.signal()) < maxSignals {
				candidates = append(candidates, s.withCycle(m, cycle))
			}
		}
	}
	return candidates
}

// withCycle also starts with the model's curves made slower than the cycle, which they may have been following.
func (s *search) withCycle(m *fitted, cycle part) (starts candidate) {
	axis := cycle.axis(s.features)
	for _, slowest := range []float64{0, 3 * cycle.get(keyPeriod), s.features[axis].span()} {
		slower := &fitted{kernel: m.kernel.clone()}
		for _, product := range slower.kernel.products() {
			if isCurve(product) && (product[0].apart || s.isSeries()) {
				product[0].values[keyLength][axis] = max(product[0].values[keyLength][axis], slowest)
			}
		}
		for _, variance := range []float64{s.noiseOf(m.kernel), s.variance()} {
			cycle.set(keyVariance, variance)
			cycle.set(keyLength, 1.5)
			starts = append(starts, s.with(slower, []part{cycle}))
		}
	}
	return distinct(starts)
}

// growthRates is how many origins are tried on each side.
const growthRates = 3

// growing multiplies a cycle by a line that is 0 at or beyond either end of the rows.
func (s *search) growing(m *fitted, term int) (starts candidate) {
	f := s.features[0]
	for _, beyond := range [growthRates]float64{0, f.span() / 3, f.span()} {
		for _, origin := range []float64{f.low - beyond, f.high + beyond} {
			cycle := m.kernel.product(m.kernel.terms[term])[0].clone()
			cycle.set(keyVariance, cycle.get(keyVariance)/(1+math.Pow((origin-f.mean)/f.spread, 2)))
			starts = append(starts, s.replacing(m, term, []part{s.line(func(feature) float64 { return origin }), cycle}))
		}
	}
	return starts
}
