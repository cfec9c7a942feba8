package classify

import (
	"math"
	"sync"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// A bell is the form that every continuous family's log density takes:
//
//	constant + slope·ln x − power·ln(1 + z²),    z = (u − centre)·scale·v,
//
// where u and v are functions of x. Under maximum likelihood z² stands for ln(1 + z²).
type bell struct{ centre, scale, power, slope, constant float64 }

// A reading says what u and v are.
type reading int

const (
	asItIs       reading = iota // u = x
	asRootOrZero                // u = √x, and no slope
	asRoot                      // u = √x
	asLog                       // u = ln x
	overRoot                    // u = x, v = 1/√x
)

// A curve is the density of a column of numbers in each class.
type curve struct {
	reading reading
	bells   []bell
	heavy   bool // with the logarithm
	// Values under floor are outside the support, and count as missing. Others are moved
	// in to between low and high, which keeps z² finite.
	floor, low, high float64
}

func newCurve(l *law, classes []moments, bayes bool) *curve {
	all := pool(classes)
	reach := 1e12 * math.Sqrt(all.Squares/all.N)
	c := &curve{reading: l.reading, heavy: bayes, floor: math.Inf(-1), low: all.Mean - reach, high: all.Mean + reach}
	switch {
	case l.reading == asRootOrZero:
		c.floor, c.low = 0, 0
	case l.reading > asRootOrZero:
		c.floor, c.low = math.SmallestNonzeroFloat64, max(all.Mean*1e-100, 1/family.Largest)
	}
	for _, m := range classes {
		c.bells = append(c.bells, l.curve(m, bayes))
	}
	return c
}

// read returns what the bells need of a value that is at least the floor.
func (c *curve) read(x float64) (u, v, log float64) {
	if x < c.low || x > c.high {
		x = min(max(x, c.low), c.high)
	}
	switch c.reading {
	case asItIs:
		return x, 1, 0
	case asRootOrZero:
		return math.Sqrt(x), 1, 0
	case asRoot:
		return math.Sqrt(x), 1, math.Log(x)
	case asLog:
		log = math.Log(x)
		return log, 1, log
	}
	return x, 1 / math.Sqrt(x), math.Log(x)
}

// addCell leaves the logarithms to s, which takes those of a whole row at once.
func (c *curve) addCell(scores []float64, x float64, _ string, s *scratch) {
	if !(x >= c.floor) {
		return
	}
	u, v, log := c.read(x)
	scores = scores[:len(c.bells)]
	if !c.heavy {
		for class, b := range c.bells {
			z := (u - b.centre) * b.scale * v
			scores[class] += b.constant + b.slope*log - b.power*z*z
		}
		return
	}
	bases, powers := s.reserve(len(c.bells))
	for class := range c.bells {
		b := &c.bells[class]
		z := (u - b.centre) * b.scale * v
		bases[class], powers[class] = 1+z*z, b.power
		scores[class] += b.constant + b.slope*log
	}
}

// stripRows is how many rows are scored at a time, to stay in the first-level cache.
const stripRows = 256

type strips struct{ x, known, u, v, log, z [stripRows]float64 }

var stripPool = sync.Pool{New: func() any { return new(strips) }}

func (c *curve) addColumn(scores [][]float64, column table.Column) {
	s := stripPool.Get().(*strips)
	defer stripPool.Put(s)
	for from := 0; from < len(column.Values); from += stripRows {
		x, known := c.clean(column.Values[from:min(from+stripRows, len(column.Values))], s)
		n := len(x)
		u, v, log, z := x, s.v[:n], s.log[:n], s.z[:n]
		if c.reading > asRootOrZero {
			simd.Log(log, x)
		}
		switch c.reading {
		case asRoot, asRootOrZero:
			u = s.u[:n]
			simd.Sqrt(u, x)
		case asLog:
			u = log
		case overRoot:
			simd.Sqrt(v, x)
		}
		for class, b := range c.bells {
			if simd.Affine(z, u, b.centre, b.scale, 0); c.reading == overRoot {
				simd.Div(z, z, v)
			}
			if simd.Mul(z, z, z); c.heavy {
				simd.Affine(z, z, 0, 1, 1)
				simd.Log(z, z)
			}
			if simd.Affine(z, z, 0, -b.power, b.constant); c.reading > asRootOrZero {
				simd.AddScaled(z, z, log, b.slope)
			}
			if sum := scores[class][from : from+n]; known == nil {
				simd.Add(sum, sum, z)
			} else {
				simd.MulAdd(sum, sum, z, known)
			}
		}
	}
}

// clean returns values between low and high and, unless all count, 1 for each that does.
func (c *curve) clean(values []float64, s *strips) (x, known []float64) {
	if simd.Min(values) >= c.low && simd.Max(values) <= c.high && !math.IsNaN(simd.Sum(values)) {
		return values, nil
	}
	x, known = s.x[:len(values)], s.known[:len(values)]
	for i, value := range values {
		if x[i], known[i] = c.high, 0; value >= c.floor {
			x[i], known[i] = min(max(value, c.low), c.high), 1
		}
	}
	return x, known
}
