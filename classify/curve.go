package classify

import (
	"math"

	"github.com/occam/occam/family"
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
	// largest bounds 1 + z² in every class.
	largest float64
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
	for _, x := range [...]float64{c.low, c.high} { // z rises with x
		u, v, _ := c.read(x)
		for _, b := range c.bells {
			z := (u - b.centre) * b.scale * v
			c.largest = max(c.largest, 1+z*z)
		}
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

func (c *curve) addColumn(scores [][]float64, column table.Column) {
	addCurves(scores, []*curve{c}, [][]float64{column.Values})
}
