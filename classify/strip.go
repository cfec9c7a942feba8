package classify

import (
	"math"
	"slices"
	"sync"

	"github.com/occam/occam/internal/simd"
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

// A product is what a class's scores have yet to gain: constant − power·ln(factors). Columns
// with as many values have the same power, and so their factors 1 + z² share one logarithm.
type product struct {
	factors         [stripRows]float64
	constant, power float64
	// largest bounds the factors, and is 0 if there are none.
	largest float64
}

func (p *product) multiply(scores, factors []float64, power, largest float64) {
	if p.largest > 0 && (p.power != power || p.largest*largest > 1e300) {
		p.flush(scores)
	}
	own := p.factors[:len(factors)]
	if p.largest == 0 {
		copy(own, factors)
		p.power, p.largest = power, largest
		return
	}
	simd.Mul(own, own, factors)
	p.largest *= largest
}

func (p *product) flush(scores []float64) {
	if logs := p.factors[:len(scores)]; p.largest > 0 {
		simd.Log(logs, logs)
		simd.AddScaled(scores, scores, logs, -p.power)
	}
	p.largest = 0
}

// addCurves adds the log densities of a column of values for each curve.
func addCurves(scores [][]float64, curves []*curve, values [][]float64) {
	s := stripPool.Get().(*strip)
	defer stripPool.Put(s)
	s.products = grown(s.products, len(scores))
	for from := 0; from < len(scores[0]); from += stripRows {
		to := min(from+stripRows, len(scores[0]))
		for i, c := range curves {
			s.add(scores, from, c, values[i][from:to])
		}
		for class := range scores {
			p, own := &s.products[class], scores[class][from:to]
			p.flush(own)
			simd.AddScaled(own, own, ones, p.constant)
			p.constant = 0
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
			p.multiply(own, z, b.power, c.largest)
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
	if c.reading > asRootOrZero {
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
		if value >= c.floor {
			x[i], known[i] = min(max(value, c.low), c.high), 1
		} else {
			x[i], known[i] = c.high, 0
		}
	}
	return x, known
}
