package hypothesis

import (
	"math"

	"github.com/occam/occam/internal/simd"
)

// powers are the weighted sums of uⁱvʲ up to i + j = 4, where u and v are pairs in standard deviations from their means.
type powers [5][5]float64

// spread has the divisor n.
func (m moments) spread() float64 { return math.Sqrt(m.squares / m.weight) }

// standardising returns the factor that takes a distance from the mean to standard deviations, or 0 if there are none.
func (m moments) standardising() float64 {
	if m.squares == 0 {
		return 0
	}
	return 1 / m.spread()
}

// powersOf takes pairs that are centred, with their moments. It spoils the sample.
func powersOf(s sample, m pairMoments) *powers {
	u, v, p := s.x, s.y, new(powers)
	simd.Scale(u, u, m.x.standardising())
	simd.Scale(v, v, m.y.standardising())
	p[0][0], p[1][1] = m.y.weight, weightedDot(u, v, s.weights)
	for len(u) > 0 {
		var room [2][256]float64
		n := min(len(u), len(room[0]))
		uu, vv, weights := room[0][:n], room[1][:n], s.weights[:min(n, len(s.weights))]
		simd.Mul(uu, u[:n], u[:n])
		simd.Mul(vv, v[:n], v[:n])
		dot := func(a, b []float64) float64 { return weightedDot(a[:n], b[:n], weights) }
		p[2][0], p[3][0], p[2][1], p[4][0] = p[2][0]+dot(u, u), p[3][0]+dot(uu, u), p[2][1]+dot(uu, v), p[4][0]+dot(uu, uu)
		p[0][2], p[0][3], p[1][2], p[0][4] = p[0][2]+dot(v, v), p[0][3]+dot(vv, v), p[1][2]+dot(vv, u), p[0][4]+dot(vv, vv)
		p[2][2] += dot(uu, vv)
		simd.Mul(u[:n], u[:n], v[:n])
		p[3][1], p[1][3] = p[3][1]+dot(uu, u), p[1][3]+dot(vv, u)
		u, v, s.weights = u[n:], v[n:], s.weights[len(weights):]
	}
	return p
}

// add counts the pairs of a part, in the means and deviations of the whole.
func (p *powers) add(part, whole pairMoments) {
	x, y := expansions(part.x, whole.x), expansions(part.y, whole.y)
	for i := range p {
		for j := range len(p) - i {
			for k, a := range x[i][:i+1] {
				for l, b := range y[j][:j+1] {
					p[i][j] += a * b * part.powers[k][l]
				}
			}
		}
	}
}

// expansions gives each power of a value standardised in the whole, as a polynomial in that value standardised in the part.
func expansions(part, whole moments) (terms [5][5]float64) {
	slope, shift := part.spread()*whole.standardising(), whole.distanceTo(part)*whole.standardising()
	terms[0][0] = 1
	for i := range len(terms) - 1 {
		for k, term := range terms[i][:i+1] {
			terms[i+1][k] += shift * term
			terms[i+1][k+1] += slope * term
		}
	}
	return terms
}

// inflation returns the variance of Fisher's z over what it is for normal pairs, which by
// the delta method is E[(uv − r(u²+v²)/2)²]/(1−r²)². It is 1 unless the pairs refute that.
func (p *powers) inflation(r float64) float64 {
	n, unexplained := p[0][0], 1-r*r
	ratio := (p[2][2] - r*(p[3][1]+p[1][3]) + r*r*(p[4][0]+2*p[2][2]+p[0][4])/4) / n / square(unexplained)
	// For normal pairs its standard error is 2/√n. Very near a line it is lost in rounding.
	if ratio > 1+4/math.Sqrt(n) && unexplained > 1e-5 {
		return ratio
	}
	return 1
}
