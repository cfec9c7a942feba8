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
func (l leaps) excesses(values, calm []float64) (sizes []float64) {
	first := slices.IndexFunc(calm, func(v float64) bool { return !math.IsNaN(v) })
	line := bridged(calm[first:])
	for _, step := range l.spikes {
		sizes = append(sizes, values[len(values)+step]-line[max(len(line)+step, 0)])
	}
	return sizes
}

// allowSpikes lets the total hold spikes like those that were left out of so many values, unless there was only one.
// They are too rare to matter to the interval of a step, but a sum of many steps is likely to have some.
func (m *mixture) allowSpikes(sizes []float64, values int) {
	if len(sizes) < 2 {
		return
	}
	// Each comes again a Poisson number of times. These are the moments of their sum, given that there is any.
	horizon := len(m.Parts[0].Locations) - 1
	each := float64(horizon) / float64(values)
	chance := -math.Expm1(-each * float64(len(sizes)))
	mean, root := each/chance*simd.Sum(sizes), math.Sqrt(each/chance)*floats.Norm(sizes, 2)
	sd := root * math.Sqrt(max(1-(1-chance)*(mean/root)*(mean/root), 0))
	var spiked []part
	for _, p := range m.Parts {
		p = p.clone()
		p.addToTotal(mean, sd)
		spiked = append(spiked, p)
	}
	m.admit(min(chance, 1-negligible), spiked...)
}

// addToTotal adds an independent amount to a Gaussian model's total, by its moments.
func (p part) addToTotal(mean, sd float64) {
	location, scale := &p.Locations[len(p.Locations)-1], &p.Scales[len(p.Scales)-1]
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
