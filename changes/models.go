package changes

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/occam/occam/internal/simd"
)

// A model is a law with every parameter that its segments share fixed. Those parameters have
// discrete priors, so that the posterior is a finite mixture, each part of which the filter sums.
type model struct {
	law
	view  *view
	group *group
	// elaborate models are many, and are tried only on the views where plain ones do well.
	elaborate bool
	position  int // in the catalogue
}

// A group is the models that go by one name, and have equal shares of its prior weight.
type group struct {
	name    string
	weight  float64
	members int
	// discrete says that the laws are of counts, and independent that their rows have no memory.
	discrete, independent bool
	// whole is the view on the same scale that has no outliers or shocks.
	whole *view
}

func (m *model) logPrior() float64 { return math.Log(m.group.weight / float64(m.group.members)) }

// A dependence is a kind of memory, with its prior weight.
type dependence struct {
	name     string
	weight   float64
	memories []*memory
}

var dependences = sync.OnceValue(func() []dependence {
	var first, second, noisy []*memory
	for step := -4; step <= 15; step++ {
		if step != 0 {
			first = append(first, newMemory(math.Tanh(0.2*float64(step))))
		}
	}
	for step := range 7 {
		for _, partial := range []float64{-0.9, -0.75, -0.55, -0.3, 0.3} {
			second = append(second, newMemory(math.Tanh(0.4*float64(step)), partial))
		}
	}
	for _, decay := range []float64{0.6, 0.8, 0.9, 0.95, 0.98} {
		for _, share := range []float64{0.1, 0.2, 0.35, 0.5, 0.7, 0.85} {
			noisy = append(noisy, noisyMemory(decay, share))
		}
	}
	return []dependence{{"", 8, []*memory{newMemory()}}, {" AR(1)", 5, first}, {" AR(2)", 1, second}, {" ARMA(1,1)", 2, noisy}}
})

// A catalogue is all the models of one series.
type catalogue []*model

func (c *catalogue) add(g group, v *view, elaborate bool, laws ...law) {
	g.members = len(laws)
	for _, l := range laws {
		*c = append(*c, &model{l, v, &g, elaborate, len(*c)})
	}
}

// A support is the kind of value that a series holds.
type support string

const (
	measurements support = "measurements"
	wholeCounts  support = "counts"
	twoValues    support = "two values"
)

// mostEvents is the greatest total of counts whose log factorials keep four decimals.
const mostEvents = 1e10

// newCatalogue lists the models for values that are not all the same.
func newCatalogue(values []float64) (c catalogue, kind support) {
	low, high := simd.Min(values), simd.Max(values)
	if !slices.ContainsFunc(values, func(v float64) bool { return v != low && v != high }) {
		v := &view{n: len(values), counts: make([]float64, len(values))}
		for i, value := range values {
			if value == high {
				v.counts[i] = 1
			}
		}
		c.add(group{name: "bernoulli", weight: 1, discrete: true, independent: true, whole: v}, v, false, binary{v, false})
		c.add(group{name: "markov chain", weight: 1, discrete: true, whole: v}, v, false, binary{v, true})
		c.addNoiseless(values, 1)
		return c, twoValues
	}
	kind = measurements
	var events []float64
	if low >= 0 && simd.Sum(values) <= mostEvents && !slices.ContainsFunc(values, func(v float64) bool { return v != math.Floor(v) }) {
		kind, events = wholeCounts, values
	}
	scaled, _ := shrunk(values)
	sorted := slices.Sorted(slices.Values(scaled))
	on := func(to scale) cells { return newCells(scaled, sorted, to) }
	plain := on(plainScale)
	c.addScreened("normal", plain, events)
	if low > 0 && high > 1.5*low { // over a narrower range a logarithm is straight
		c.addScreened("lognormal", on(logScale), nil)
	}
	// The other scales straighten skew and heavy tails.
	least, most, middle := sorted[0], sorted[len(sorted)-1], sorted[len(sorted)/2]
	c.addNormal(group{name: "root-normal", weight: 2}, newView(on(rootScale(least)), nil), "")
	c.addNormal(group{name: "left-skewed", weight: 1}, newView(on(mirrored(rootScale(-most))), nil), "")
	if middle-least > tiny {
		c.addNormal(group{name: "skewed", weight: 1}, newView(on(asinhScale(least, (middle-least)/4)), nil), "")
	}
	for _, tail := range heavyTails(scaled) {
		c.addNormal(group{name: tail.name, weight: 1}, newView(on(tail.scale), nil), "")
	}
	c.addHeavyInnovations(plain)
	c.addNoiseless(values, 32)
	return c, kind
}

// shrunk returns values times 2^−exponent, of which none is then above 1 in size.
func shrunk(values []float64) (scaled []float64, exponent int) {
	_, exponent = math.Frexp(max(simd.Max(values), -simd.Min(values)))
	scaled = make([]float64, len(values))
	for i, v := range values {
		scaled[i] = math.Ldexp(v, -exponent)
	}
	return scaled, exponent
}

// addNormal adds the normal models of a view, in a group for each kind of memory. The suffix ends their names.
func (c *catalogue) addNormal(g group, v *view, suffix string) {
	for i, d := range dependences() {
		var laws []law
		for _, m := range d.memories {
			if v.shocks == nil || m.lagOne > 0 && len(m.predictors) <= 3 {
				laws = append(laws, newNormal(v, m))
			}
		}
		c.add(group{name: g.name + d.name + suffix, weight: g.weight * d.weight, independent: i == 0, whole: cmp.Or(g.whole, v)}, v, i > 1, laws...)
	}
	if v.shocks == nil {
		// It is centred on an estimate of the variance, which its smaller weight pays for.
		c.add(group{name: g.name + " of steady spread" + suffix, weight: 3 * g.weight, independent: true, whole: cmp.Or(g.whole, v)}, v, false, newSteadyNormal(v))
	}
}

// addHeavyInnovations adds an AR(1) whose innovations, and not its values, have heavy tails.
// Of the grid of coefficients only the one with the least absolute innovations is tried.
func (c *catalogue) addHeavyInnovations(plain cells) {
	n, first := len(plain.middles), dependences()[1]
	z, u := make([]float64, n), make([]float64, n)
	simd.Affine(z, plain.middles, roughQuantile(plain.middles, 0.5), 1, 0)
	innovate := func(m *memory) (size float64) {
		u[0] = z[0]
		simd.AddScaled(u[1:], z[1:], z, -m.lagOne)
		for _, v := range u[1:] {
			size += math.Abs(v)
		}
		return size
	}
	sizes := make([]float64, len(first.memories))
	for i, m := range first.memories {
		sizes[i] = innovate(m)
	}
	best := first.memories[slices.Index(sizes, slices.Min(sizes))]
	innovate(best)
	for _, tail := range heavyTails(u) {
		bent := cells{make([]float64, n), make([]float64, n)}
		for i, width := range plain.widths {
			bent.middles[i], bent.widths[i] = tail.cell(u[i], width)
		}
		v := newView(bent, nil)
		v.prewhitened = best.lagOne
		name := "AR(1) with " + tail.name + " innovations"
		c.add(group{name: name, weight: first.weight / float64(len(sizes)), whole: v}, v, false, newNormal(v, newMemory()))
	}
}

// addScreened adds the normal models of one scale, with and without outliers, and given events the models of counts too.
func (c *catalogue) addScreened(name string, all cells, events []float64) {
	whole := newView(all, nil)
	addView := func(v *view, suffix string, weight float64) {
		c.addNormal(group{name: name, weight: weight, whole: whole}, v, suffix)
		if events != nil && v.shocks == nil {
			v.setCounts(events)
			c.addCounts(v, whole, suffix, weight)
		}
	}
	addView(whole, "", 4)
	if whole.n <= medianWindow {
		return
	}
	steps := make([]float64, whole.n-1)
	simd.Sub(steps, whole.z[1:], whole.z)
	ofValues := newScreen(all.middles, roughQuantile(all.widths, 0.5)/2)
	ofSteps := newScreen(steps, max(math.Sqrt(6*roughQuantile(whole.rounding, 0.5)), tiny))
	var outliers, shocks int
	for i, limit := range []float64{4.5, 2.5} {
		degree := []string{" with far", " with"}[i]
		if _, far := ofValues.split(limit); len(far) > outliers {
			outliers = len(far)
			addView(ofValues.withoutOutliers(all, limit), degree+" outliers", 1)
		}
		if _, far := ofSteps.split(limit); len(far) > shocks {
			shocks = len(far)
			addView(ofSteps.withShocks(*whole, limit), degree+" shocks", 1)
		}
	}
}

func (c *catalogue) addCounts(v, whole *view, suffix string, weight float64) {
	// A size gives the mean count a variance of 1 + excess times itself.
	var sizes []float64
	for excess := 0.125; excess <= max(4*simd.Dot(v.counts, v.counts)/float64(v.n)/v.mean-4*v.mean, 1); excess *= math.Sqrt2 {
		sizes = append(sizes, v.mean/excess)
	}
	for _, family := range []struct {
		name  string
		sizes []float64
	}{{"poisson", []float64{math.Inf(1)}}, {"negative-binomial", sizes}} {
		var plain, fed []law
		for i, size := range family.sizes {
			plain = append(plain, newCounts(v, feedback{}, size))
			for _, strength := range []float64{0.2, 0.4, 0.6, 0.75, 0.9} {
				for _, fading := range []float64{0, 0.5, 0.8} {
					if i%2 == 0 && v.mean < mostFedMean {
						fed = append(fed, newCounts(v, feedback{strength, fading}, size))
					}
				}
			}
		}
		g := group{name: family.name + suffix, weight: 8 * weight, discrete: true, independent: true, whole: whole}
		c.add(g, v, false, plain...)
		g.name, g.independent = family.name+" autoregression"+suffix, false
		c.add(g, v, true, fed...)
	}
}

// mostFedMean is the mean count from which the normal models' memories serve as well as feedback.
const mostFedMean = 30
