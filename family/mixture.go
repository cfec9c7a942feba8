package family

import (
	"math"
	"sync"

	"github.com/occam/occam/internal/special"
)

// A TShape is what all mixtures of t distributions with the same degrees of
// freedom share. Many goroutines may use it.
type TShape struct {
	df    float64
	table func() *special.TTable
}

// NewTShape takes degrees of freedom of 2 or more.
func NewTShape(df float64) *TShape {
	return &TShape{df, sync.OnceValue(func() *special.TTable { return special.NewTTable(df) })}
}

// A Tail is a probability p with its quantile of the standard t.
type Tail struct{ p, t float64 }

// Tail prepares for many quantiles at the same p.
func (s *TShape) Tail(p float64) Tail { return Tail{p, special.TQuantile(p, s.df)} }

// Opposite returns the tail at 1 − p.
func (t Tail) Opposite() Tail { return Tail{1 - t.p, -t.t} }

// A TPart is one t distribution of a mixture. A Scale of 0 is a point mass.
type TPart struct{ Weight, Centre, Scale float64 }

// A TMixture is a weighted average of t distributions. The weights sum to 1.
type TMixture struct {
	Shape *TShape
	Parts []TPart
}

// MeanAndVariance returns the first two moments.
func (m TMixture) MeanAndVariance() (mean, variance float64) {
	var within float64
	for _, part := range m.Parts {
		mean += part.Weight * (part.Centre - m.Parts[0].Centre)
		within += part.Weight * part.Scale * part.Scale
	}
	mean += m.Parts[0].Centre
	for _, part := range m.Parts {
		variance += part.Weight * (part.Centre - mean) * (part.Centre - mean)
	}
	if within > 0 {
		variance += within * StudentT{Scale: 1, DF: m.Shape.df}.Variance()
	}
	return mean, variance
}

// MoveTo shifts and stretches the parts, in place, to this mean and finite variance.
func (m TMixture) MoveTo(mean, variance float64) {
	ownMean, ownVariance := m.MeanAndVariance()
	m.Transform(ownMean, math.Sqrt(variance/ownVariance), mean)
}

// Transform makes it, in place, the distribution of (X − origin)·scale + offset, for a positive scale.
func (m TMixture) Transform(origin, scale, offset float64) {
	for i, part := range m.Parts {
		m.Parts[i].Centre, m.Parts[i].Scale = (part.Centre-origin)*scale+offset, part.Scale*scale
	}
}

// CDF returns P(X ≤ x), to within 1e-9.
func (m TMixture) CDF(x float64) float64 {
	cdf, _ := m.at(x)
	return cdf
}

func (m TMixture) at(x float64) (cdf, density float64) {
	table := m.Shape.table()
	for _, part := range m.Parts {
		if part.Scale > 0 {
			inverse := 1 / part.Scale
			c, d := table.At((x - part.Centre) * inverse)
			cdf, density = cdf+part.Weight*c, density+part.Weight*d*inverse
		} else if x >= part.Centre {
			cdf += part.Weight
		}
	}
	return cdf, density
}

// Quantile returns the least x with P(X ≤ x) ≥ p.
func (m TMixture) Quantile(p float64) float64 { return m.QuantileAt(m.Shape.Tail(p)) }

// QuantileAt is Quantile for a prepared probability.
func (m TMixture) QuantileAt(tail Tail) float64 {
	// It lies between the parts' own quantiles, and usually near their mean.
	low, high, x, atom := math.Inf(1), math.Inf(-1), 0.0, math.NaN()
	for _, part := range m.Parts {
		q := part.Centre + part.Scale*tail.t
		if low, high, x = min(low, q), max(high, q), x+part.Weight*q; part.Scale == 0 {
			atom = q
		}
	}
	if low == high {
		return low
	}
	if !math.IsNaN(atom) && m.CDF(math.Nextafter(atom, math.Inf(-1))) < tail.p && tail.p <= m.CDF(atom) {
		return atom
	}
	// Newton's method, with bisection for a step that leaves the bracket.
	for range 100 {
		cdf, density := m.at(x)
		miss := cdf - tail.p
		if miss < 0 {
			low = x
		} else {
			high = x
		}
		if x -= miss / density; !(low <= x && x <= high) {
			x = low + (high-low)/2
		} else if math.Abs(miss) < 1e-4*min(tail.p, 1-tail.p) {
			break // the step just taken squares the error
		}
	}
	return x
}
