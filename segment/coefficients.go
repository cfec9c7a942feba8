package segment

import (
	"cmp"
	"math"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/special"
)

// A Coefficient is one of a segment's law, for the uncentred column in its own unit.
// Its numbers are NaN if the segment's rows do not determine it.
type Coefficient struct {
	Segment, Name string
	Mean, SD      float64
	occam.Interval
}

// Coefficients lists each segment's intercept and slopes, with intervals of this mass; 0 means the level of the fit.
func (f *Fit) Coefficients(level float64) (all []Coefficient) {
	p, tail := f.problem, (1+cmp.Or(level, f.problem.settings.Level))/2
	offset, unit := p.targetScale()
	for i, s := range f.found.Segments {
		reach := special.TQuantile(tail, s.df())
		p.eachCoefficient(s.Centre, func(name string, x []float64, per float64) {
			mean, variance, known := s.combine(x)
			mean, sd := mean*unit/per+offset*x[len(x)-1], math.Sqrt(variance)*unit/per
			if !known {
				mean, sd = math.NaN(), math.NaN()
			}
			all = append(all, Coefficient{segmentName(i), name, mean, sd, occam.Interval{Lower: mean - reach*sd, Upper: mean + reach*sd}})
		})
	}
	return all
}

// eachCoefficient visits the intercept and the slopes as people know them. Each
// is a combination x of those about a centre in standard units, divided by per.
func (p *problem) eachCoefficient(centre []float64, visit func(name string, x []float64, per float64)) {
	x := make([]float64, p.size())
	for j := range centre {
		offset, unit := p.columnScale(j)
		x[j] = -offset/unit - centre[j]
	}
	x[len(centre)] = 1
	visit("(intercept)", x, 1)
	for j := range centre {
		_, unit := p.columnScale(j)
		clear(x)
		x[j] = 1
		visit(p.columnName(j), x, unit)
	}
}
