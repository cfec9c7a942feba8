package classify

import (
	"math"
	"slices"
	"sync"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// stripRows is how many rows are scored at a time, to stay in the first-level cache.
const stripRows = 256

// A strip is the memory for scoring some rows.
type strip struct {
	x, known, u, v, log, z [stripRows]float64
	products               []product
}

var (
	stripPool = sync.Pool{New: func() any { return new(strip) }}
	ones      = slices.Repeat([]float64{1}, stripRows)
)

// A product is what a class's scores have yet to gain from a bundle: constant − power·ln(factors).
type product struct {
	factors  [stripRows]float64
	constant float64
}

// addColumns adds the log densities of the members' columns.
func (b *bundles) addColumns(scores [][]float64, columns []table.Column) {
	s := stripPool.Get().(*strip)
	defer stripPool.Put(s)
	s.products = grown(s.products, len(scores))
	for from := 0; from < len(scores[0]); from += stripRows {
		to := min(from+stripRows, len(scores[0]))
		for i, bundle := range b.list {
			for class := range scores {
				copy(s.products[class].factors[:to-from], ones)
				s.products[class].constant = 0
			}
			for _, m := range bundle.members {
				s.add(scores, from, m.curve, columns[m.feature].Values[from:to])
			}
			for class := range scores {
				logs, own := s.products[class].factors[:to-from], scores[class][from:to]
				simd.Log(logs, logs)
				simd.Affine(logs, logs, 0, -b.powers[i*len(scores)+class], s.products[class].constant)
				simd.Add(own, own, logs)
			}
		}
	}
}

// add scores the values of the rows that start at from, but leaves some of the sum in the products.
func (s *strip) add(scores [][]float64, from int, c *curve, values []float64) {
	x, known := s.clean(c, values)
	u, roots, logs := s.read(c, x)
	if known != nil && logs != nil {
		simd.Mul(logs, logs, known)
	}
	z := s.z[:len(x)]
	for class, b := range c.bells {
		p, own := &s.products[class], scores[class][from:from+len(x)]
		if known == nil && roots == nil {
			simd.AddSquares(z, ones, u, b.centre, b.scale, math.Inf(1))
		} else {
			simd.Affine(z, u, b.centre, b.scale, 0)
			if roots != nil {
				simd.Div(z, z, roots)
			}
			if known != nil {
				simd.Mul(z, z, known)
			}
			simd.MulAdd(z, ones, z, z)
		}
		if c.heavy {
			simd.Mul(p.factors[:len(z)], p.factors[:], z)
		} else {
			simd.Sub(z, z, ones)
			simd.AddScaled(own, own, z, -b.power)
		}
		if logs != nil {
			simd.AddScaled(own, own, logs, b.slope)
		}
		if known == nil {
			p.constant += b.constant
		} else {
			simd.AddScaled(own, own, known, b.constant)
		}
	}
}

// read is [curve.read] for many values. Roots, which are 1/v, and logs are nil if the bells do not need them.
func (s *strip) read(c *curve, x []float64) (u, roots, logs []float64) {
	if c.needsLog() {
		logs = s.log[:len(x)]
		simd.Log(logs, x)
	}
	switch u = x; c.reading {
	case asRoot, asRootOrZero:
		u = s.u[:len(x)]
		simd.Sqrt(u, x)
	case asLog:
		u = logs
	case overRoot:
		roots = s.v[:len(x)]
		simd.Sqrt(roots, x)
	}
	return u, roots, logs
}

// clean returns values between the curve's low and high and, unless all count, 1 for each that does.
func (s *strip) clean(c *curve, values []float64) (x, known []float64) {
	if simd.Min(values) >= c.low && simd.Max(values) <= c.high && !math.IsNaN(simd.Sum(values)) {
		return values, nil
	}
	x, known = s.x[:len(values)], s.known[:len(values)]
	for i, value := range values {
		x[i], known[i] = c.clamp(value), 0
		if value >= c.floor {
			known[i] = 1
		}
	}
	return x, known
}
