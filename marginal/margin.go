package marginal

import (
	"math"
	"sort"

	"github.com/occam/occam/internal/special"
)

// A Margin is the distribution of one coordinate, with the others integrated out.
type Margin struct {
	line
	// below holds the mass up to each node.
	below []float64
}

func newMargin(l line) *Margin {
	m := &Margin{l, make([]float64, len(l.nodes))}
	for i := 1; i < len(l.nodes); i++ {
		m.below[i] = m.below[i-1] + m.mass(i-1, 1)
	}
	return m
}

// Mean returns the mean of g(u). It is infinite if the tails of g outgrow those of the density.
func (m *Margin) Mean(g func(u float64) float64) float64 {
	var sum, size, end float64
	for i, n := range m.nodes {
		if share := m.share(n); share > 0 {
			term := share * g(m.place(n.t))
			sum, size = sum+term, size+math.Abs(term)
			if (i == 0 || i == len(m.nodes)-1) && math.Abs(term) > math.Abs(end) {
				end = term
			}
		}
	}
	if math.Abs(end) > worstError*m.step*size {
		return math.Copysign(math.Inf(1), end)
	}
	return sum
}

// Quantile returns the u with P(U ≤ u) = p. Tails beyond the tolerance of the quadrature are cut off.
func (m *Margin) Quantile(p float64) float64 {
	if len(m.nodes) < 2 {
		return m.at
	}
	wanted := p * m.below[len(m.below)-1]
	i := min(max(sort.SearchFloat64s(m.below, wanted), 1), len(m.below)-1) - 1
	wanted = min(wanted-m.below[i], m.mass(i, 1))
	part := special.Solve(func(part float64) float64 { return m.mass(i, part) - wanted }, 0, 1)
	return m.place(m.nodes[i].t + part*m.step)
}

// mass integrates over a part of the step after node i, by Gauss–Legendre's rule of four points.
func (m *Margin) mass(i int, part float64) (sum float64) {
	for _, g := range [2][2]float64{{0.3399810435848563, 0.6521451548625461}, {0.8611363115940526, 0.3478548451374538}} {
		sum += g[1] * (m.density(i, part*(1-g[0])/2) + m.density(i, part*(1+g[0])/2))
	}
	return sum * part / 2
}

// density interpolates between nodes i and i+1. The log density is nearly a
// parabola, so a polynomial through up to eight nodes follows it closely; nodes
// beyond a cliff would only spoil that.
func (m *Margin) density(i int, part float64) float64 {
	const cliff = 30
	level := max(m.nodes[i].log, m.nodes[i+1].log)
	usable := func(j int) bool { return 0 <= j && j < len(m.nodes) && m.nodes[j].log > level-cliff }
	if !usable(i) || !usable(i+1) {
		return 0
	}
	from, to := i, i+1
	for from > i-3 && usable(from-1) {
		from--
	}
	for to < i+4 && usable(to+1) {
		to++
	}
	var log float64
	for j := from; j <= to; j++ {
		term := m.nodes[j].log - m.log
		for k := from; k <= to; k++ {
			if k != j {
				term *= (part + float64(i-k)) / float64(j-k)
			}
		}
		log += term
	}
	return math.Exp(log)
}
