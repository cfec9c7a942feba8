package gp

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
)

// Description says what the best kernel is in words, like "a smooth trend plus a cycle of 12".
func (f *Fit) Description() string {
	var terms []string
	for _, term := range f.kernel.signal() {
		if words := f.data.describe(f.kernel.product(term)); !slices.Contains(terms, words) {
			terms = append(terms, words)
		}
	}
	if len(terms) > 1 {
		terms = slices.DeleteFunc(terms, func(words string) bool { return words == aConstant })
	}
	return cmp.Or(strings.Join(terms, " plus "), "noise alone")
}

const aConstant = "a constant"

// describe takes a product's cycle or else its curve as the subject, and the other parts as what changes it.
func (d *data) describe(product []part) string {
	var cycles []string
	var curve *part // the shortest
	lines, origin := 0, 0.0
	for _, p := range product {
		switch {
		case p.shape == linear:
			lines, origin = lines+1, p.get(keyOrigin)
		case p.shape == periodic:
			cycles = append(cycles, d.describeCycle(p))
		case p.decays() && (curve == nil || p.get(keyLength) < curve.get(keyLength)):
			curve = &p
		}
	}
	words := strings.Join(cycles, " times ")
	switch {
	case cycles != nil && curve != nil && d.isSeries() && curve.get(keyLength) < d.features[0].span():
		words += " that changes over about " + d.features[0].distance(curve.get(keyLength), 2)
	case cycles != nil && curve != nil:
		words += " that changes slowly"
	case cycles != nil:
	case curve != nil:
		words = d.describeCurve(*curve)
	case lines == 0:
		return aConstant
	case len(d.features) == 1 && !d.isSeries():
		return "a value for each level of " + d.features[0].Name
	default:
		words = "a " + []string{"linear", "quadratic", "cubic", "polynomial"}[min(lines, 4)-1]
		if d.isSeries() {
			return words + " trend"
		}
		return words + " function of the features"
	}
	switch f := d.features[0]; {
	case lines == 0:
		return words
	case d.isSeries() && lines == 1 && curve == nil && origin <= f.low:
		return words + " that grows"
	case d.isSeries() && lines == 1 && curve == nil && origin >= f.high:
		return words + " that shrinks"
	}
	return words + ", of changing size"
}

func (d *data) describeCycle(p part) string {
	axis := p.axis(d.features)
	if axis < 0 {
		return "a cycle of " + digits(p.get(keyPeriod), 3)
	}
	f, period := d.features[axis], p.get(keyPeriod)
	words := "a cycle of " + f.distance(period, 3)
	for name, days := range map[string]float64{"an hourly": 1.0 / 24, "a daily": 1, "a weekly": 7, "a yearly": 365.25} {
		if f.isTime() && math.Abs(period/days-1) < 0.01 {
			words = name + " cycle"
		}
	}
	if len(d.features) > 1 {
		words += " in " + f.Name
	}
	return words
}

func (d *data) describeCurve(p part) string {
	texture := cmp.Or(map[shape]string{matern32: "fairly smooth", matern12: "rough"}[p.shape], "smooth")
	if f := d.features[0]; d.isSeries() && p.get(keyLength) >= f.span()/5 {
		if p.shape == matern12 {
			return "a wandering level"
		}
		return "a " + texture + " trend"
	} else if d.isSeries() {
		return texture + " variation over about " + f.distance(p.get(keyLength), 2)
	}
	var names []string
	rates := eachFeature(d.features, func(f feature) float64 { return f.spread })
	simd.Div(rates, rates, p.values[keyLength])
	least := simd.Max(rates) / 30
	order := slices.DeleteFunc(descending(rates), func(j int) bool { return rates[j] < least })
	slices.Sort(order[:min(len(order), mostNamed)])
	for _, j := range order {
		names = append(names, d.features[j].Name)
	}
	return fmt.Sprintf("a %s function of %s", texture, firstOf(names, "feature"))
}

// descending returns the places of the values, the largest first. Those that differ only by rounding keep their order.
func descending(values []float64) []int {
	return sortedPlaces(len(values), func(a, b int) int { return cmp.Compare(float32(values[b]), float32(values[a])) })
}

// describeNoise gives the size of the noise, or nothing if there is none.
func (d *data) describeNoise(k *kernel) string {
	if !k.hasNoise() {
		return ""
	}
	if f := d.features[0]; d.isSeries() {
		ends, c := make([]float64, 2), newCovariance(k, d.features, nil)
		for _, term := range k.terms {
			if k.has(term, noise) {
				v := c.termVariances(term, points{{f.low, f.high}})
				ends[0], ends[1] = ends[0]+v[0], ends[1]+v[1]
			}
		}
		if first, last := digits(math.Sqrt(ends[0]), 2), digits(math.Sqrt(ends[1]), 2); first != last {
			return fmt.Sprintf("noise whose sd goes from %s to %s", first, last)
		}
	}
	return "noise of sd " + digits(math.Sqrt(d.noiseOf(k)), 2)
}

// distance spells a distance along the feature, with a unit of time if it has one.
func (f feature) distance(v float64, count int) string {
	if !f.isTime() {
		return digits(v, count)
	}
	unit, days := "second", 1.0/86400
	for i, size := range []float64{1.0 / 1440, 1.0 / 24, 1, 365.25} {
		if v >= 2*size {
			unit, days = []string{"minute", "hour", "day", "year"}[i], size
		}
	}
	return digits(v/days, count) + " " + unit + "s"
}

// digits spells a positive number to so many digits, without trailing zeros.
func digits(v float64, count int) string {
	text := phrase.Rounded(v, v*math.Pow(10, float64(1-count)))
	if strings.Contains(text, ".") && !strings.Contains(text, "e") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}
