package forecast

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam/occam/internal/simd"
)

// allowReturn adds the chance that a shift is only a burst: 1/k² once it has held for k values.
// The best model, whose part is the first, then goes back by as much as it leapt.
func (m *mixture) allowReturn(best *candidate, l leaps) {
	g := best.model.(*gaussian)
	if l.size == 0 || len(g.data.values)+l.shift < 1 {
		return
	}
	rest, _ := g.deseasoned(best.mode)
	before, since := slices.DeleteFunc(rest[:len(rest)+l.shift], math.IsNaN), slices.DeleteFunc(rest[len(rest)+l.shift:], math.IsNaN)
	leap := g.data.unit * (since[0] - before[len(before)-1])
	back := m.Parts[0].clone()
	horizon := len(back.Locations) - 1
	simd.Affine(back.Locations, back.Locations, leap, 1, 0)
	if back.Law == plainLaw {
		back.Locations[horizon] -= leap * float64(horizon-1)
	}
	back.Weight = 1
	m.admit(1/float64(max(len(since)*len(since), 4)), back)
}

// excesses returns how far each spike lies from the line between its neighbours, in the calm values that lack it.
// A lone one that is many times that line is taken for an error, such as a slipped decimal point.
func (l leaps) excesses(values, calm []float64) (sizes []float64) {
	const slip = 5
	first := slices.IndexFunc(calm, func(v float64) bool { return !math.IsNaN(v) })
	line := bridged(calm[first:])
	for _, step := range l.spikes {
		usual := line[max(len(line)+step, 0)]
		if size := values[len(values)+step] - usual; len(l.spikes) > 1 || math.Abs(size) < slip*math.Abs(usual) {
			sizes = append(sizes, size)
		}
	}
	return sizes
}

// rareSpikes is the share of the values up to which spikes do not matter to the interval of a step.
const rareSpikes = 0.02

// allowSpikes lets spikes like those that were left out of so many values come again as often: in the
// total, since a sum of many steps is likely to have some, and in each step unless they are rare.
func (m *mixture) allowSpikes(sizes []float64, values int) {
	if len(sizes) == 0 {
		return
	}
	// Each comes again a Poisson number of times. These are the moments of their sum, given that there is any.
	horizon, count := len(m.Parts[0].Locations)-1, float64(len(sizes))
	moments := func(steps int) (chance, mean, sd float64) {
		each := float64(steps) / float64(values)
		chance = -math.Expm1(-each * count)
		mean, root := each/chance*simd.Sum(sizes), math.Sqrt(each/chance)*floats.Norm(sizes, 2)
		return chance, mean, root * math.Sqrt(max(1-(1-chance)*(mean/root)*(mean/root), 0))
	}
	inTotal, totalMean, totalSD := moments(horizon)
	inStep, mean, sd := moments(1)
	if count < 2 || count <= rareSpikes*float64(values) {
		inStep = 0
	}
	var spiked []part
	for _, p := range m.Parts {
		p = p.clone()
		p.add(horizon, totalMean, totalSD)
		everywhere := p.clone()
		for step := range horizon {
			everywhere.add(step, mean, sd)
		}
		p.Weight, everywhere.Weight = p.Weight*(1-inStep/inTotal), p.Weight*inStep/inTotal
		spiked = append(spiked, p, everywhere)
	}
	m.admit(min(inTotal, 1-negligible), slices.DeleteFunc(spiked, func(p part) bool { return p.Weight <= 0 })...)
}

// add adds an independent amount to a step of a Gaussian model, or to its total, by its moments.
func (p part) add(step int, mean, sd float64) {
	location, scale := &p.Locations[step], &p.Scales[step]
	if p.Law == plainLaw {
		*location, *scale = *location+mean, math.Hypot(*scale, sd)
		return
	}
	old := math.Exp(*location)
	centre := max(old+mean, old/10)
	spread := math.Log(math.Hypot(1, sd/centre)) // half the variance of the logarithm
	*location, *scale = math.Log(centre)-spread, math.Hypot(*scale*min(old/centre, 1), math.Sqrt(2*spread))
}

// admit gives a share of the probability to more parts, whose weights add up to 1.
func (m *mixture) admit(share float64, more ...part) {
	for i := range m.Parts {
		m.Parts[i].Weight *= 1 - share
	}
	for _, p := range more {
		p.Weight *= share
		m.Parts = append(m.Parts, p)
	}
}

func (p part) clone() part {
	p.Locations, p.Scales = slices.Clone(p.Locations), slices.Clone(p.Scales)
	return p
}
