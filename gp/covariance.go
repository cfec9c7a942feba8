package gp

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// points holds a column for each feature. Times are in days, and levels are numbered.
type points [][]float64

func (p points) len() int { return len(p[0]) }

func (p points) slice(from, to int) points {
	part := make(points, len(p))
	for j, column := range p {
		part[j] = column[from:to]
	}
	return part
}

func (p points) pick(rows []int) points {
	part := make(points, len(p))
	for j, column := range p {
		part[j] = index.Pick(column, rows)
	}
	return part
}

// stripSize is how many covariances are worked on together, in the first-level cache.
const stripSize = 8 * linalg.Tile

// A covariance evaluates a kernel between two sets of points, a strip of the
// first at a time. It has buffers, so it serves one goroutine.
type covariance struct {
	*kernel
	features   []feature
	parameters []parameter
	signal     [][]int
	strips     []strip // one for each part

	a, b           points // the strip is the rows from ≤ i < to of a, against b
	from, to       int
	zeros, scratch []float64
	weight, other  []float64
}

// A strip holds a part's values at unit variance, and what their derivatives need.
type strip struct {
	scales []float64 // of each feature's differences
	// The derivative by the log of a length is slope times the squared scaled distance along it.
	squares, value, slope []float64
}

func newCovariance(k *kernel, features []feature, parameters []parameter) *covariance {
	memory := make([]float64, (4+3*len(k.parts))*stripSize)
	next := func() (buffer []float64) {
		buffer, memory = memory[:stripSize:stripSize], memory[stripSize:]
		return buffer
	}
	c := &covariance{kernel: k, features: features, parameters: parameters, signal: k.signal(), zeros: next(), scratch: next(), weight: next(), other: next()}
	for _, p := range k.parts {
		s := strip{squares: next(), value: next(), slope: next()}
		if p.shape == periodic {
			s.scales = slices.Repeat([]float64{1 / p.get(keyPeriod)}, len(features))
			if axis := p.axis(features); axis >= 0 {
				clear(s.scales[:axis])
				clear(s.scales[axis+1:])
			}
		} else {
			for _, length := range p.values[keyLength] {
				s.scales = append(s.scales, math.Sqrt(p.twiceNu())/length)
			}
		}
		if p.shape == constant {
			simd.Affine(s.value, s.value, 0, 0, 1)
		}
		c.strips = append(c.strips, s)
	}
	return c
}

// eachStrip evaluates the parts on each strip of a against b, which has at most stripSize points.
func (c *covariance) eachStrip(a, b points, slopes bool, visit func(size int)) {
	c.a, c.b = a, b
	for c.from = 0; c.from < a.len(); c.from = c.to {
		c.to = min(c.from+stripSize/b.len(), a.len())
		size := (c.to - c.from) * b.len()
		for i, p := range c.parts {
			if p.shape == linear {
				c.innerProducts(i, size)
			} else if p.shape != constant && p.shape != noise {
				c.stationary(i, size, slopes)
			}
		}
		visit(size)
	}
}

// addSquares sets dst to sum plus the squared distances along a feature, scaled as a part's are.
// Distances are capped where the kernel is near 1e-90, since subnormal numbers are slow.
func (c *covariance) addSquares(dst, sum []float64, part, feature int) {
	scale, most := c.strips[part].scales[feature], 1e100
	if s := c.parts[part].shape; s == rbf {
		most = 400
	} else if s.isMatern() {
		most = 200 * 200
	}
	if c.features[feature].Levels != nil { // different levels are 1 apart
		most = min(most, scale*scale)
	}
	b := c.b[feature]
	for i, origin := range c.a[feature][c.from:c.to] {
		simd.AddSquares(dst[i*len(b):][:len(b)], sum[i*len(b):], b, origin, scale, most)
	}
}

func (c *covariance) stationary(i, size int, slopes bool) {
	p, s := c.parts[i], c.strips[i]
	squares, value, slope, u := s.squares[:size], s.value[:size], s.slope[:size], c.scratch[:size]
	for j, sum := 0, c.zeros; j < len(c.features); j, sum = j+1, squares {
		c.addSquares(squares, sum, i, j)
	}
	if p.isMatern() {
		simd.Sqrt(u, squares)
		simd.Scale(slope, u, -1)
		simd.Exp(slope, slope)
	}
	switch p.shape {
	case rbf:
		simd.Scale(value, squares, -0.5)
		if simd.Exp(value, value); slopes {
			copy(slope, value)
		}
	case rq:
		alpha := p.get(keyAlpha)
		simd.Affine(u, squares, 0, 0.5/alpha, 1)
		simd.Log(value, u)
		simd.Scale(value, value, -alpha)
		if simd.Exp(value, value); slopes {
			simd.Div(slope, value, u)
		}
	case matern12:
		if copy(value, slope); slopes {
			simd.Affine(u, u, 0, 1, 1e-150) // where u is 0, so is the square that the slope multiplies
			simd.Div(slope, slope, u)
		}
	case matern32:
		simd.MulAdd(value, slope, u, slope)
	case matern52:
		simd.Affine(u, u, -1, 1.0/3, 0)
		simd.Mul(value, squares, slope)
		simd.Mul(slope, slope, u)
		simd.Scale(value, value, 1.0/3)
		simd.AddScaled(value, value, slope, 3)
	case periodic: // here squares become the distance in periods, and slope the exponent
		simd.Sqrt(squares, squares)
		simd.SinPi(u, squares)
		simd.AddSquares(slope, c.zeros, u, 0, math.Sqrt2/p.get(keyLength), 200)
		simd.Scale(value, slope, -1)
		simd.Exp(value, value)
	}
}

func (c *covariance) innerProducts(i, size int) {
	s, origins, width := c.strips[i], c.parts[i].values[keyOrigin], c.b.len()
	clear(s.value[:size])
	for j, scale := range s.scales {
		b := c.scratch[:width]
		simd.Affine(b, c.b[j], origins[j], scale, 0)
		for row, a := range c.a[j][c.from:c.to] {
			value, weight := s.value[row*width:][:width], (a-origins[j])*scale
			if c.features[j].Levels != nil { // the product of two indicators
				simd.AddSquares(b, c.zeros, c.b[j], a, 1, 1)
				simd.Affine(b, b, 1, -scale, 0)
				weight = scale
			}
			simd.AddScaled(value, value, b, weight)
		}
	}
}

// productOf multiplies the strips of a term's parts, but for one, into dst or a part's own strip. It returns nil for 1.
func (c *covariance) productOf(dst []float64, term []int, except int) (product []float64) {
	for _, i := range term {
		if value := c.strips[i].value[:len(dst)]; i != except && product == nil {
			product = value
		} else if i != except {
			simd.Mul(dst, product, value)
			product = dst
		}
	}
	return product
}

// fill sets dst to the covariances of different rows at a and at b, which leave out the noise.
func (c *covariance) fill(dst linalg.Matrix, a, b points) {
	if len(c.signal) == 0 {
		clear(dst.Data)
		return
	}
	c.eachStrip(a, b, false, func(size int) {
		rows, sum := dst.Slice(c.from, c.to).Data, c.zeros
		for _, term := range c.signal {
			simd.AddScaled(rows, sum, c.productOf(c.scratch[:size], term, -1), c.variance(term))
			sum = rows
		}
	})
}

// fillOwn sets dst to the covariances of some rows with themselves.
func (c *covariance) fillOwn(dst linalg.Matrix, x points) {
	c.fill(dst, x, x)
	for i, v := range c.variances(c.scratch[:x.len()], x) {
		dst.Row(i)[i] = v
	}
}

// variances sets dst to the variance of a row at each of up to stripSize points, noise included.
func (c *covariance) variances(dst []float64, x points) []float64 {
	clear(dst)
	for _, term := range c.terms {
		simd.Add(dst, dst, c.termVariances(term, x))
	}
	return dst
}

func (c *covariance) termVariances(term []int, x points) []float64 {
	product, sum := c.weight[:x.len()], c.other[:x.len()]
	simd.Affine(product, c.zeros, 0, 0, c.variance(term))
	for _, i := range term {
		if c.parts[i].shape != linear {
			continue
		}
		clear(sum)
		for j, scale := range c.strips[i].scales {
			if c.features[j].Levels != nil {
				simd.Affine(sum, sum, 0, 1, scale*scale)
			} else {
				simd.AddSquares(sum, sum, x[j], c.parts[i].values[keyOrigin][j], scale, math.Inf(1))
			}
		}
		simd.Mul(product, product, sum)
	}
	return product
}
