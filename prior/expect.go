package prior

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/formula"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/special"
)

// Expectations are taken along rays that leave each anchor, in u, the logarithm
// of the distance from it. In u every scale looks alike, and both a power-law
// tail and a singularity at the anchor decay exponentially.
const (
	reach      = 340   // the largest |u|, at which a distance can still be squared
	rung       = 8     // the step in u of the first look along a ray
	negligible = 1e-16 // of the largest value of an integrand
	tolerance  = 1e-7  // of the error estimate, which is far above the error
	// A discrete ray's terms are added one by one so far. Beyond, a mass that
	// still counts varies so slowly that its sum is an integral.
	termsAdded = 1024
)

// An expectation gathers the moments of the score.
type expectation struct {
	distribution
	moments
	discrete, thorough bool
	largest            []float64 // of each integrand so far
	v                  []float64
}

// A ray covers the distances from an anchor up to a length, in one direction.
type ray struct {
	*expectation
	anchor, direction, length float64
	// rungs are values of u, and heights the integrands there.
	rungs   []float64
	heights [][]float64
	// cutShort says that the ray goes on past its last rung.
	cutShort bool
	// alive and holes are the u at which the density had mass, and was no number.
	alive, holes []float64
}

func expect(d distribution, support Support, parameters int, thorough bool) moments {
	size := linalg.PackedSize(parameters + 1)
	e := &expectation{distribution: d, moments: moments{make([]special.Integral, size), math.NaN()},
		discrete: support.Discrete, thorough: thorough, largest: make([]float64, size), v: make([]float64, parameters+1)}
	rays := e.rays(support)
	for _, r := range rays {
		if support.Discrete {
			r.addTerms()
		} else {
			r.survey(r.nearest(), math.Log(r.length))
		}
	}
	var panels []special.Panel
	for _, r := range rays {
		for i := range len(r.rungs) - 1 {
			if e.counts(r.heights[i]) || e.counts(r.heights[i+1]) {
				panels = append(panels, special.Panel{F: r.integrand, From: r.rungs[i], To: r.rungs[i+1]})
			}
		}
	}
	special.Integrate(e.sums, panels, tolerance)
	for _, r := range rays {
		r.findHole(rays)
		if last := len(r.rungs) - 1; last >= 0 {
			if !support.Discrete && e.counts(r.heights[0]) {
				r.addBeyond(0, -1)
			}
			if r.cutShort && e.counts(r.heights[last]) {
				r.addBeyond(last, 1)
			}
		}
	}
	return e.moments
}

// rays share out the support among the anchors. A discrete ray to the right
// starts at its anchor, one to the left just below, and the length counts terms.
func (e *expectation) rays(support Support) (rays []*ray) {
	add := func(anchor, direction, length float64) {
		if length > 0 {
			rays = append(rays, &ray{expectation: e, anchor: anchor, direction: direction, length: length})
		}
	}
	if count := support.Upper - support.Lower + 1; support.Discrete && count <= termsAdded {
		e.thorough = true
		add(support.Lower, 1, count)
		return rays
	}
	points := anchors(e.distribution, support, e.thorough)
	last := len(points) - 1
	add(points[0], -1, points[0]-support.Lower)
	for i, point := range points[:last] {
		gap := points[i+1] - point
		half := gap / 2
		if support.Discrete {
			half = math.Ceil(half)
		}
		add(point, 1, half)
		add(points[i+1], -1, gap-half)
	}
	if support.Discrete {
		support.Upper++
	}
	add(points[last], 1, support.Upper-points[last])
	if support.Discrete {
		for _, r := range rays {
			r.anchor += min(r.direction, 0)
		}
	}
	return rays
}

// scoresAt fills v with 1 and the scores at a distance, and returns the log density.
func (r *ray) scoresAt(distance float64) float64 {
	r.v[0] = 1
	return r.logDensity(formula.Wide{High: r.anchor}.Plus(r.direction*distance), r.v[1:])
}

// fill sets dst to p·v·vᵀ at a distance, times exp(logWidth). What is no number counts as 0.
func (r *ray) fill(dst []float64, distance, u, logWidth float64) {
	root := math.Exp((r.scoresAt(distance) + logWidth) / 2)
	for i := range r.v {
		r.v[i] *= root
	}
	if !special.Finite(r.v...) {
		if clear(dst); root != 0 {
			r.holes = append(r.holes, u)
		}
		return
	}
	if root > 1e-4 {
		r.alive = append(r.alive, u)
	}
	for i, a := range r.v {
		for j, b := range r.v[:i+1] {
			dst[linalg.PackedIndex(i, j)] = a * b
		}
	}
}

func (r *ray) integrand(dst []float64, u float64) { r.fill(dst, math.Exp(u), u, u) }

// findHole notes a point that is no number next to one with mass. Further out, it is harmless overflow.
func (r *ray) findHole(rays []*ray) {
	if len(r.holes) == 0 {
		return
	}
	if !r.discrete && len(r.holes) == len(r.rungs) && slices.ContainsFunc(rays, func(other *ray) bool { return other.anchor == r.anchor && other.alive != nil }) {
		r.undefined = r.anchor
	}
	for _, hole := range r.holes {
		if slices.ContainsFunc(r.alive, func(u float64) bool { return math.Abs(u-hole) < 0.7 }) {
			r.undefined = r.anchor + r.direction*math.Exp(hole)
			return
		}
	}
}

// counts reports whether some integrand is not negligible, and notes the largest.
func (e *expectation) counts(heights []float64) (counts bool) {
	for i, height := range heights {
		e.largest[i] = max(e.largest[i], math.Abs(height))
		counts = counts || math.Abs(height) > negligible*e.largest[i]
	}
	return counts
}

// nearest returns the least u at which the density can be evaluated.
func (r *ray) nearest() float64 {
	if r.rounds && r.anchor != 0 && !special.Finite(r.scoresAt(0)) {
		return float64(math.Ilogb(r.anchor)-30) * math.Ln2
	}
	return -reach
}

// survey looks at every rung. An endless ray ends where it has died away, before rounding can revive it.
func (r *ray) survey(from, to float64) {
	counted := false
	for u, last := from, min(to, reach); from < last; u = min(u+rung, last) {
		heights := make([]float64, len(r.sums))
		r.integrand(heights, u)
		r.rungs, r.heights = append(r.rungs, u), append(r.heights, heights)
		counts := r.counts(heights)
		endless := math.IsInf(to, 1) && !r.thorough
		// A ratio of gamma functions loses its digits long before a heavy tail of counts has died.
		r.cutShort = u == reach || endless && r.discrete && u > 20 && r.lawAt(u, 1).decays()
		if u == last || r.cutShort || endless && counted && !counts {
			return
		}
		counted = counts || r.discrete
	}
}

// addTerms sums a discrete ray's first terms, and leaves the rest to the integral in
// Σ f(k) from N = ∫ f from N−½ + f′(N−½)/24. At the far end that correction cancels the next ray's.
func (r *ray) addTerms() {
	term, before := make([]float64, len(r.sums)), make([]float64, len(r.sums))
	for k, idle := 0.0, 0; k < r.length; k++ {
		term, before = before, term
		holes := len(r.holes)
		if r.fill(term, k, math.Log1p(k), 0); len(r.holes) > holes && k == 0 && r.length <= termsAdded {
			r.undefined = r.anchor
		}
		if k == termsAdded {
			for i := range term {
				r.sums[i].Value += (term[i] - before[i]) / 24
			}
			r.survey(math.Log(k-0.5), math.Log(r.length-0.5))
			return
		}
		for i, value := range term {
			r.sums[i].Add(special.Integral{Value: value, Size: math.Abs(value)})
		}
		if idle++; r.counts(term) {
			idle = 0
		} else if idle > 16 && math.IsInf(r.length, 1) && !r.thorough {
			return
		}
	}
}
