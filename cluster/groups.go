package cluster

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam/occam/internal/simd"
)

// A group is some clusters with no gap between them. A mixture spends several
// normals on one mass that is skewed, heavy-tailed or flat, but then the rows
// do not thin out between them.
type group struct {
	part               // the moments of them all
	clusters []int     // rising
	chances  []float64 // of the sample's rows
}

// findGroups joins the two groups that overlap most among those that no gap
// parts, and so on until all are parted, much as in Hennig (2010).
func (in *input) findGroups(s *sample, parts []part) []*group {
	type pair struct {
		a, b    *group
		overlap float64 // the share of the smaller one that the other claims
	}
	var groups []*group
	var pairs []pair
	add := func(g *group) {
		for _, other := range groups {
			const least = 0.01 // which normals five standard deviations apart have
			overlap := simd.Dot(g.chances, other.chances) / min(simd.Sum(g.chances), simd.Sum(other.chances))
			if overlap > least && len(in.numbers) > 0 && in.alikeInLevels(g.part, other.part) {
				pairs = append(pairs, pair{other, g, overlap})
			}
		}
		slices.SortStableFunc(pairs, func(p, q pair) int { return cmp.Compare(q.overlap, p.overlap) })
		groups = append(groups, g)
	}
	for i, p := range parts {
		add(&group{p, []int{i}, s.chances[i]})
	}
	for len(pairs) > 0 {
		a, b := pairs[0].a, pairs[0].b
		if pairs = pairs[1:]; slices.Contains(groups, a) && slices.Contains(groups, b) && !in.parted(s, a, b) {
			groups = slices.DeleteFunc(groups, func(g *group) bool { return g == a || g == b })
			add(join(a, b))
		}
	}
	slices.SortFunc(groups, func(a, b *group) int { return a.clusters[0] - b.clusters[0] })
	return groups
}

func join(a, b *group) *group {
	share := b.Weight / (a.Weight + b.Weight)
	blend := func(a, b []float64) []float64 {
		both := make([]float64, len(a))
		simd.Scale(both, a, 1-share)
		simd.AddScaled(both, both, b, share)
		return both
	}
	g := &group{part{a.Weight + b.Weight, blend(a.Mean, b.Mean), blend(a.Covariance, b.Covariance), blend(a.Shares, b.Shares), a.Tails},
		slices.Sorted(slices.Values(slices.Concat(a.clusters, b.clusters))), make([]float64, len(a.chances))}
	step := make([]float64, len(a.Mean))
	simd.Sub(step, b.Mean, a.Mean)
	g.shape().addOuter(g.Covariance, step, share*(1-share))
	simd.Add(g.chances, a.chances, b.chances)
	return g
}

// alikeInLevels reports whether the factors do little to tell two parts apart, by Bhattacharyya's coefficient.
func (r *rows) alikeInLevels(a, b part) bool {
	overlap := 1.0
	r.eachFactor(func(_, from, to int) {
		var sum float64
		for l := from; l < to; l++ {
			sum += math.Sqrt(a.Shares[l] * b.Shares[l])
		}
		overlap *= sum
	})
	return overlap > 0.8
}

// parted reports whether the rows of two groups thin out between them, along Fisher's discriminant.
func (in *input) parted(s *sample, a, b *group) bool {
	shape, d := a.shape(), len(a.Mean)
	pooled, step, direction := make([]float64, shape.size()), make([]float64, d), make([]float64, d)
	simd.Add(pooled, a.Covariance, b.Covariance)
	simd.Sub(step, b.Mean, a.Mean)
	var v inverse
	if !v.set(shape, pooled, true) {
		return true
	}
	shape.times(direction, v.precision, step)
	// The kernel is wide enough to blur the steps between rounded values.
	var grain float64
	for j, weight := range direction {
		grain += weight * weight * in.steps[j] * in.steps[j]
	}
	ends := func(g *group) (centre, width float64) {
		shape.times(step, g.Covariance, direction)
		return simd.Dot(g.Mean, direction), max(0.4*math.Sqrt(simd.Dot(step, direction)), 0.5*math.Sqrt(grain))
	}
	from, fromWidth := ends(a)
	to, toWidth := ends(b)
	places, kernel, weights := s.along(direction), make([]float64, len(a.chances)), make([]float64, len(a.chances))
	simd.Add(weights, a.chances, b.chances)
	var heights []height
	for u := -0.125; u <= 1.125; u += 0.0625 {
		width := fromWidth + min(max(u, 0), 1)*(toWidth-fromWidth)
		simd.Affine(kernel, places, from+u*(to-from), 1/width, 0)
		simd.Mul(kernel, kernel, kernel)
		simd.Scale(kernel, kernel, -0.5)
		simd.Exp(kernel, kernel)
		simd.Mul(kernel, kernel, weights)
		heights = append(heights, height{simd.Sum(kernel) / width, simd.Dot(kernel, kernel) / width / width})
	}
	for i, valley := range heights {
		if slices.ContainsFunc(heights[:i], valley.isBelow) && slices.ContainsFunc(heights[i:], valley.isBelow) {
			return true
		}
	}
	return false
}

// A height is a kernel estimate of the density of rows.
type height struct{ mean, variance float64 }

// isBelow reports whether h is lower than the peak by a fifth, and by more than chance would make it.
func (h height) isBelow(peak height) bool {
	const standardErrors = 2.33 // 1% for one comparison, as the peaks and the valley are chosen from several
	return h.mean < 0.8*peak.mean && peak.mean-h.mean > standardErrors*math.Sqrt(h.variance+peak.variance)
}
