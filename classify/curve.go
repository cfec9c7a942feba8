package classify

import (
	"math"
	"slices"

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
	case c.needsLog():
		c.floor, c.low = math.SmallestNonzeroFloat64, max(all.Mean*1e-100, 1/family.Largest)
	}
	for _, m := range classes {
		c.bells = append(c.bells, l.curve(m, bayes))
	}
	for _, x := range [...]float64{c.low, c.high} { // z rises with x
		u, v := c.read(x, math.Log(x))
		for _, b := range c.bells {
			z := (u - b.centre) * b.scale * v
			c.largest = max(c.largest, 1+z*z)
		}
	}
	return c
}

// needsLog reports whether the bells have a slope.
func (c *curve) needsLog() bool { return c.reading > asRootOrZero }

// clamp moves a value in to between low and high, even if it is missing.
func (c *curve) clamp(x float64) float64 {
	if x > c.high {
		return c.high
	} else if x > c.low {
		return x
	}
	return c.low
}

// read takes a clamped value with its logarithm.
func (c *curve) read(x, log float64) (u, v float64) {
	switch c.reading {
	case asItIs:
		return x, 1
	case asLog:
		return log, 1
	case overRoot:
		return x, 1 / math.Sqrt(x)
	}
	return math.Sqrt(x), 1
}

// addValue adds a value's log density to the scores, but for a heavy curve's 1 + z², which multiplies the factors.
func (c *curve) addValue(scores, factors []float64, x, log float64) {
	if !(x >= c.floor) {
		return
	}
	u, v := c.read(c.clamp(x), log)
	bells := c.bells
	scores, factors = scores[:len(bells)], factors[:len(bells)]
	for class := range bells {
		b := &bells[class]
		z := (u - b.centre) * b.scale * v
		if c.heavy {
			scores[class] += b.constant + b.slope*log
			factors[class] *= 1 + z*z
		} else {
			scores[class] += b.constant + b.slope*log - b.power*z*z
		}
	}
}

func (c *curve) addColumn(scores [][]float64, column table.Column) {
	var alone bundles
	alone.add(member{curve: c})
	alone.addColumns(scores, []table.Column{column})
}

// A bundle is curves with the same power in each class, as columns with equally many
// values have. Their factors 1 + z² are multiplied, and share one logarithm.
type bundle struct {
	members []member
	// largest bounds the product.
	largest float64
}

// A member is a curve with its place among the features, and among the numbers of a [Row].
type member struct {
	*curve
	feature, cell int
	// log is its place among those that need one, from 1.
	log int
}

type bundles struct {
	list []bundle
	// powers has those of each class, bundle after bundle.
	powers []float64
	logged []member
}

// add looks only among the latest bundles, so that time stays linear in the columns.
func (b *bundles) add(m member) {
	if m.needsLog() {
		m.log = 1 + len(b.logged)
		b.logged = append(b.logged, m)
	}
	powers := make([]float64, len(m.bells))
	for class, bell := range m.bells {
		if m.heavy {
			powers[class] = bell.power
		}
	}
	for i := max(len(b.list)-16, 0); i < len(b.list); i++ {
		if own := &b.list[i]; own.largest*m.largest < 1e300 && slices.Equal(b.powers[i*len(powers):][:len(powers)], powers) {
			own.members, own.largest = append(own.members, m), own.largest*m.largest
			return
		}
	}
	b.list, b.powers = append(b.list, bundle{[]member{m}, m.largest}), append(b.powers, powers...)
}

// addRow adds the log densities of a row's numbers, and takes their logarithms in vectors.
func (b *bundles) addRow(scores, numbers []float64, s *scratch) {
	s.values, s.row = grown(s.values, len(b.powers)), grown(s.row, 1+len(b.logged))
	factors, logs, classes := s.values[:len(b.powers)], s.row[:1+len(b.logged)], len(scores)
	logs[0] = 0
	for _, m := range b.logged {
		logs[m.log] = m.clamp(numbers[m.cell])
	}
	simd.Log(logs[1:], logs[1:])
	fill(factors, 1)
	for i := range b.list {
		for _, m := range b.list[i].members {
			m.addValue(scores, factors[i*classes:], numbers[m.cell], logs[m.log])
		}
	}
	simd.Log(factors, factors)
	for from := 0; from < len(factors); from += classes {
		for class, log := range factors[from : from+classes] {
			scores[class] -= b.powers[from+class] * log
		}
	}
}
