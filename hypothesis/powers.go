package hypothesis

import "math"

// powers are the weighted sums of uⁱvʲ, where u and v are pairs in standard
// deviations from their means. Those beyond i + j = 4 mean nothing.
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

// powersOf takes pairs that are centred, with their moments.
func powersOf(s sample, m pairMoments) *powers {
	scaleX, scaleY := m.x.standardising(), m.y.standardising()
	var p03, p04, p12, p13, p21, p22, p30, p31, p40 float64
	for i, x := range s.x {
		u, v := scaleX*x, scaleY*s.y[i]
		uu, vv := u*u, v*v
		wuu, wvv := uu, vv
		if s.weights != nil {
			wuu, wvv = s.weights[i]*uu, s.weights[i]*vv
		}
		p30, p21, p40, p31, p22 = p30+wuu*u, p21+wuu*v, p40+wuu*uu, p31+wuu*u*v, p22+wuu*vv
		p03, p12, p04, p13 = p03+wvv*v, p12+wvv*u, p04+wvv*vv, p13+wvv*u*v
	}
	return &powers{
		{m.y.weight, 0, m.y.squares * scaleY * scaleY, p03, p04},
		{0, m.cross * scaleX * scaleY, p12, p13},
		{m.x.squares * scaleX * scaleX, p21, p22},
		{p30, p31},
		{p40},
	}
}

// add counts the pairs of a part, in the means and deviations of the whole.
func (p *powers) add(part, whole *pairMoments) {
	var turned powers
	turned.addTurned(part.powers, part.y, whole.y)
	p.addTurned(&turned, part.x, whole.x)
}

// addTurned adds the transpose of q, whose second variable it takes from a part's standard units to the whole's.
func (p *powers) addTurned(q *powers, part, whole moments) {
	scale := whole.standardising()
	a, b := scale*part.spread(), scale*whole.distanceTo(part)
	for i := range q { // the binomial expansions of (av + b)ʲ
		m0, m1, m2, m3, m4 := q[i][0], a*q[i][1], a*a*q[i][2], a*a*a*q[i][3], a*a*a*a*q[i][4]
		p[0][i] += m0
		p[1][i] += m1 + b*m0
		p[2][i] += m2 + b*(2*m1+b*m0)
		p[3][i] += m3 + b*(3*m2+b*(3*m1+b*m0))
		p[4][i] += m4 + b*(4*m3+b*(6*m2+b*(4*m1+b*m0)))
	}
}

// inflation returns the variance of Fisher's z over what it is for normal pairs, which by
// the delta method is E[(uv − r(u²+v²)/2)²]/(1−r²)². It is 1 unless the pairs refute that.
func (p *powers) inflation(r float64) float64 {
	n, unexplained := p[0][0], 1-r*r
	ratio := (p[2][2] - r*(p[3][1]+p[1][3]) + r*r*(p[4][0]+2*p[2][2]+p[0][4])/4) / n / square(unexplained)
	// For normal pairs its standard error is 2/√n, with a long tail; the bar is six of them. Very near a line it is lost in rounding.
	if ratio > 1+12/math.Sqrt(n) && unexplained > 1e-5 {
		return ratio
	}
	return 1
}
