package gp

import (
	"cmp"
	"math"
	"slices"
)

const (
	// maxSignals is the most terms that the search adds up, noise aside.
	maxSignals = 5
	// maxSmooth is the most rows of a series on which it tries rbf, which has no linear-time route.
	maxSmooth = 1000
)

// assemble returns the sum of some products, with noise if they have none, in one order whatever theirs.
func (d *data) assemble(products [][]part) *kernel {
	if products = slices.Clone(products); !slices.ContainsFunc(products, isPlain(noise)) {
		products = append(products, []part{newPart(noise)})
	}
	byShape := func(a, b part) int {
		return cmp.Or(int(a.shape-b.shape), cmp.Compare(a.along, b.along), -slices.Compare(a.values[keyPeriod], b.values[keyPeriod]))
	}
	for i, product := range products {
		products[i] = slices.SortedStableFunc(slices.Values(product), byShape)
	}
	slices.SortStableFunc(products, func(a, b []part) int {
		return cmp.Or(byShape(a[len(a)-1], b[len(b)-1]), len(a)-len(b), slices.CompareFunc(a, b, byShape))
	})
	return d.guess(sumOf(products...), 1)
}

func isPlain(s shape) func([]part) bool {
	return func(product []part) bool { return len(product) == 1 && product[0].shape == s }
}

func isCurve(product []part) bool { return len(product) == 1 && product[0].decays() }

// curve returns a part that decays over a share of the standardised features' spread.
func (d *data) curve(s shape, apart bool, share, variance float64) part {
	p := newPart(s)
	p.apart = apart
	p.set(keyVariance, variance)
	d.setLengths(p, eachFeature(d.features, func(f feature) float64 { return f.spread }), share)
	return p
}

// line returns a linear part on the standardised features.
func (d *data) line(origin func(feature) float64) part {
	p := newPart(linear)
	p.values[keyOrigin] = eachFeature(d.features, origin)
	p.values[keyLength] = eachFeature(d.features, func(f feature) float64 { return f.spread })
	return p
}

// testsLine reports whether the rows outnumber a line's slopes and the mean. If not, the line misses only
// the direction of the mean, in which the centred target is 0, and that looks like a fit without any noise.
func (d *data) testsLine() bool { return d.len() > len(d.features)+1 }

func middle(f feature) float64 { return f.mean }

func (d *data) plainStarts(s shape, apart bool) (starts candidate) {
	for _, share := range d.shares() {
		k := d.assemble([][]part{{d.curve(s, apart, share, signalShare*d.variance())}})
		starts = append(starts, k, withNoise(k, d.variance()))
	}
	return starts
}

// with returns a model's kernel with more terms.
func (d *data) with(m *fitted, products ...[]part) *kernel {
	return d.assemble(append(m.kernel.products(), products...))
}

// replacing returns a model's kernel with other terms, or none, in place of one.
func (d *data) replacing(m *fitted, term int, products ...[]part) *kernel {
	return d.assemble(slices.Replace(m.kernel.products(), term, term+1, products...))
}

// noiseOf returns the variance of a model's noise in an average row.
func (d *data) noiseOf(k *kernel) (variance float64) {
	for _, term := range k.terms {
		if k.has(term, noise) {
			variance += k.variance(term) * d.size(k, term)
		}
	}
	return variance
}

// simpler drops a term or a factor, straightens a curve, or takes a cycle for several of a shorter one.
func (s *search) simpler(m *fitted) (candidates []candidate) {
	products := m.kernel.products()
	for t, product := range products {
		if isPlain(noise)(product) {
			continue
		}
		candidates = append(candidates, candidate{s.replacing(m, t)})
		if isCurve(product) && !slices.ContainsFunc(products, isPlain(linear)) && s.whole.testsLine() {
			candidates = append(candidates, candidate{s.replacing(m, t, []part{s.line(middle)})})
		} else if len(product) == 2 && product[1].shape == periodic {
			candidates = append(candidates, candidate{s.replacing(m, t, product[1:])})
		} else if isPlain(periodic)(product) {
			var starts candidate
			for h := 2.0; h <= 5; h++ {
				shorter := product[0].clone()
				shorter.set(keyPeriod, product[0].get(keyPeriod)/h)
				shorter.set(keyLength, product[0].get(keyLength)*h)
				if shortest, _ := s.periods(shorter); shorter.get(keyPeriod) >= shortest && !s.features[shorter.axis(s.features)].aliasesWeek(shorter.get(keyPeriod)) {
					starts = append(starts, s.replacing(m, t, []part{shorter}))
				}
			}
			candidates = append(candidates, starts)
		}
	}
	return candidates
}

// lengths gives each feature a length of its own, unless they are too many for the rows.
func (s *search) lengths(m *fitted) (candidates []candidate) {
	const mostFeatures = 40
	for t, product := range m.kernel.products() {
		if count := len(s.features); isCurve(product) && !product[0].apart && 1 < count && count <= min(mostFeatures, s.len()/3) {
			product[0].apart = true
			candidates = append(candidates, candidate{s.replacing(m, t, product)})
		}
	}
	return candidates
}

// trends adds a line, a parabola, or a curve that is smoother or rougher than those that there are.
func (s *search) trends(m *fitted) (candidates []candidate) {
	products, curves := m.kernel.products(), 0
	if len(m.kernel.signal()) >= maxSignals {
		return nil
	}
	if line, hasLine := s.line(middle), slices.ContainsFunc(products, isPlain(linear)); !hasLine && s.whole.testsLine() {
		slight := line.clone()
		slight.set(keyVariance, s.variance()/100/float64(len(s.features)))
		candidates = append(candidates, candidate{s.with(m, []part{line}), s.with(m, []part{slight})})
	} else if hasLine && !slices.ContainsFunc(products, isPlain(constant)) && !slices.ContainsFunc(products, isCurve) {
		candidates = append(candidates, candidate{s.with(m, []part{newPart(constant)}, []part{line, line})})
	}
	for _, product := range products {
		if isCurve(product) {
			curves++
		}
	}
	for _, shape := range []shape{matern52, matern12} {
		if curves >= 2 || curves == 1 && shape == matern12 && slices.ContainsFunc(products, isPlain(matern12)) {
			break
		}
		var starts candidate
		shares := s.shares()
		for i, share := range shares {
			variance := s.noiseOf(m.kernel) / 2
			if slow := 2*i < len(shares); shape == matern52 && slow && curves > 0 {
				variance = s.variance() / 2
			} else if curves > 0 && slow != (shape == matern52) {
				continue
			}
			starts = append(starts, s.with(m, []part{s.curve(shape, s.ard, share, variance)}))
		}
		candidates = append(candidates, starts)
	}
	return candidates
}

// products lets a cycle of a series change its shape or its size, and noise grow either way.
func (s *search) products(m *fitted) (candidates []candidate) {
	if !s.isSeries() {
		return nil
	}
	products := m.kernel.products()
	for t, product := range products {
		if !isPlain(periodic)(product) {
			continue
		}
		candidates = append(candidates, candidate{
			s.replacing(m, t, []part{s.curve(matern32, false, 10, 1), product[0]}),
			s.replacing(m, t, []part{s.curve(matern32, false, 1, 1), product[0]}),
		}, s.growing(m, t))
	}
	if len(m.kernel.terms) == len(m.kernel.signal())+1 {
		var starts candidate
		for _, origin := range []float64{s.features[0].low, s.features[0].high} {
			growing := newPart(noise)
			growing.set(keyVariance, s.noiseOf(m.kernel)/8)
			starts = append(starts, withNoise(s.with(m, []part{s.line(func(feature) float64 { return origin }), growing}), s.noiseOf(m.kernel)/2))
		}
		candidates = append(candidates, starts)
	}
	return candidates
}

// smoothness makes a curve one step rougher or smoother.
func (s *search) smoothness(m *fitted) []candidate {
	steps := map[shape][]shape{matern12: {matern32}, matern32: {matern52, matern12}, matern52: {matern32}, rbf: {matern52}}
	if !s.isSeries() {
		steps[matern52] = []shape{rbf, matern32}
	}
	return s.reshaped(m, steps)
}

// polish tries the shapes that would have made the search slow.
func (s *search) polish(m *fitted) []candidate {
	if s.data != s.whole || s.len() > maxSmooth {
		return nil
	}
	return s.reshaped(m, map[shape][]shape{matern52: {rbf, rq}, rbf: {rq}})
}

func (s *search) reshaped(m *fitted, steps map[shape][]shape) (candidates []candidate) {
	for t, product := range m.kernel.products() {
		for _, shape := range steps[product[0].shape] {
			if !isCurve(product) {
				continue
			}
			var starts candidate
			for _, stretch := range []float64{1, math.Pow(2, math.Copysign(1, float64(shape-product[0].shape)))} {
				p := product[0].clone() // a rougher curve needs a longer length for the same look
				for j := range p.values[keyLength] {
					p.values[keyLength][j] *= stretch
				}
				p.shape = shape
				starts = append(starts, s.replacing(m, t, []part{p}))
			}
			candidates = append(candidates, starts)
		}
	}
	return candidates
}
