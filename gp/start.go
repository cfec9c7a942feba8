package gp

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// guess returns a kernel with starts for the values that it lacks. Lengths are a share of the features' spread.
func (d *data) guess(given *kernel, share float64) *kernel {
	k, later := given.clone(), 1.0
	for i, p := range k.parts {
		if p.shape == periodic && p.values[keyPeriod] == nil {
			_, span := d.periods(p)
			p.set(keyPeriod, span/4)
		}
		if !p.decays() || p.values[keyLength] != nil {
			continue
		}
		ratios := eachFeature(d.features, func(f feature) float64 {
			if p.apart {
				return f.spread
			}
			return 1
		})
		if slices.ContainsFunc(k.terms, func(term []int) bool { return slices.Contains(term, i) && k.has(term, periodic) }) {
			d.setLengths(p, ratios, 3)
		} else {
			d.setLengths(p, ratios, share*later)
			later /= 10 // parts that start alike would stay alike
		}
	}
	k.complete(d.features)
	for _, p := range d.variances(k) {
		if given.parts[p.part].values[keyVariance] == nil {
			p.set(k, p.centre)
		}
	}
	return k
}

// setLengths gives a part lengths in these ratios that together are a share of the features' spread.
func (d *data) setLengths(p part, ratios []float64, share float64) {
	lengths, first := slices.Clone(ratios), share*d.reach(ratios)
	for j := range lengths {
		lengths[j] = ratios[j] / ratios[0] * first
	}
	p.values[keyLength] = lengths
}

// shares are the lengths worth starting from, as shares of the spread: down to the distance between neighbours.
func (d *data) shares() (shares []float64) {
	for share := 1.5; share > math.Pow(float64(d.len()), -1/float64(len(d.features))) || len(shares) < 2; share /= 4 {
		shares = append(shares, share)
	}
	return shares
}

// withNoise returns a kernel whose noise has this variance.
func withNoise(k *kernel, variance float64) *kernel {
	k = k.clone()
	for _, term := range k.terms {
		if p := k.parts[term[0]]; len(term) == 1 && p.shape == noise {
			p.set(keyVariance, variance)
		}
	}
	return k
}

// fitFrom fits a given kernel. Its values are one start, and others follow from the data, in case they are poor.
func (s *solver) fitFrom(ctx context.Context, given *kernel, seed uint64) (*fitted, error) {
	rungs := s.ladder(s.plan(s.guess(given, 1)).stateSpace, seed)
	small := newSolver(rungs[0])
	seeds, err := small.withPeriods(ctx, given)
	if err != nil {
		return nil, err
	}
	var own, others []*kernel
	for _, k := range seeds {
		bare := k.clone()
		for _, p := range bare.parts {
			if delete(p.values, keyVariance); p.decays() {
				delete(p.values, keyLength)
			}
		}
		for _, share := range small.shares() {
			guessed := small.guess(bare, share)
			own, others = append(own, small.guess(k, share)), append(others, guessed, withNoise(guessed, s.variance()))
		}
	}
	e := effort{tries: 1, tolerance: 1e-3, floor: math.Inf(-1)}
	first, failure := small.best(ctx, distinct(own), e)
	if e.tries = 2 + len(seeds)/2; first != nil {
		e.floor = first.evidence
	}
	m, err := small.best(ctx, distinct(others), e)
	if first == nil && err != nil || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), failure)
	} else if err != nil || first != nil && first.evidence > m.evidence-0.05 {
		m = first
	}
	for _, rung := range rungs[1:] {
		solver, starts := s, []*kernel{m.kernel}
		if rung != s.data {
			solver = newSolver(rung)
		}
		if solver.plan(m.kernel).cost < 10*cheap { // a sample may have missed what is fine
			shares := rung.shares()
			starts = append(starts, s.guess(given, shares[len(shares)-1]))
		}
		if m, err = solver.best(ctx, starts, effort{1, e.tolerance, math.Inf(-1)}); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func distinct(kernels []*kernel) []*kernel {
	seen := map[string]bool{}
	return slices.DeleteFunc(kernels, func(k *kernel) bool {
		name := k.spell(-1)
		defer func() { seen[name] = true }()
		return seen[name]
	})
}

// withPeriods returns a kernel with each set of periods that is worth starting from:
// those in the data's spectrum, or if a period is given, that one and any near it.
func (s *solver) withPeriods(ctx context.Context, given *kernel) ([]*kernel, error) {
	const most = 8
	kernels, found := []*kernel{given}, map[int][]float64{}
	for i, p := range given.parts {
		axis := p.axis(s.features)
		if p.shape != periodic || axis < 0 {
			continue
		}
		if found[axis] == nil {
			smooth, err := s.best(ctx, s.plainStarts(matern52, false), effort{1, searchTolerance, math.Inf(-1)})
			if err != nil {
				return nil, err
			}
			found[axis] = s.propose(axis, smooth.alpha, true, s.loudest(axis))
		}
		periods := slices.Clone(found[axis])
		if own := p.values[keyPeriod]; own != nil {
			periods = slices.DeleteFunc(periods, func(period float64) bool { return math.Abs(math.Log(period/own[0])) > 0.25 })
			periods = slices.Insert(periods, 0, own[0])
		}
		var more []*kernel
		for _, k := range kernels {
			for _, period := range periods {
				taken := func(q part) bool { return p.values[keyPeriod] == nil && slices.Contains(q.values[keyPeriod], period) }
				if len(more) < most && !slices.ContainsFunc(k.parts, taken) {
					more = append(more, k.clone())
					more[len(more)-1].parts[i].set(keyPeriod, period)
				}
			}
		}
		if more != nil {
			kernels = more
		}
	}
	return kernels, nil
}
