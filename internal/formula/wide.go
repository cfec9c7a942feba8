package formula

import (
	"cmp"
	"math"
	"sync"

	"github.com/occam/occam/internal/special"
)

// A Wide is the unrounded sum of two floats, of which High is the nearest to it.
// It tells 1 − 10⁻²⁰⁰ from 1, which a density that is singular at 1 needs, and
// keeps the digits that the large terms of a log density cancel.
type Wide struct{ High, Low float64 }

// sum returns a + b exactly (Knuth's two-sum).
func sum(a, b float64) Wide {
	s := a + b
	if s-s != 0 {
		return Wide{High: s}
	}
	part := s - a
	return Wide{s, (a - (s - part)) + (b - part)}
}

// corrected adds a correction to a value that is larger or 0, unless overflow has spoilt it.
func corrected(value, correction float64) Wide {
	s := value + correction
	if s-s != 0 {
		return Wide{High: value}
	}
	return Wide{s, correction - (s - value)}
}

// Plus returns x + y.
func (x Wide) Plus(y float64) Wide { return x.add(Wide{High: y}) }

func (x Wide) add(y Wide) Wide {
	s := sum(x.High, y.High)
	return corrected(s.High, s.Low+x.Low+y.Low)
}

func (x Wide) sub(y Wide) Wide { return x.add(y.scaled(-1)) }

// scaled multiplies by ± a power of 2.
func (x Wide) scaled(by float64) Wide { return Wide{x.High * by, x.Low * by} }

func (x Wide) abs() Wide { return x.scaled(math.Copysign(1, x.High)) }

func (x Wide) mul(y Wide) Wide {
	product := float64(x.High * y.High)
	return corrected(product, math.FMA(x.High, y.High, -product)+x.High*y.Low+x.Low*y.High)
}

func (x Wide) div(y Wide) Wide {
	q := x.High / y.High
	return corrected(q, (math.FMA(-q, y.High, x.High)+x.Low-q*y.Low)/y.High)
}

func (x Wide) sqrt() Wide {
	root := math.Sqrt(x.High)
	return corrected(root, (math.FMA(-root, root, x.High)+x.Low)/(2*root))
}

func (x Wide) exp() Wide {
	if math.Abs(x.High) < 0.5 {
		return sum(1, math.Expm1(x.High))
	}
	value := math.Exp(x.High)
	return corrected(value, value*x.Low)
}

// log is good to about 22 digits: ln x = k ln 2 − ln c + ln(1 + z), with x = 2ᵏ(1+z)/c and a tabulated c that makes z small.
func (x Wide) log() Wide {
	if !(0 < x.High && x.High <= math.MaxFloat64) {
		return Wide{High: math.Log(x.High)}
	}
	fraction, k := math.Frexp(x.High)
	if fraction < math.Sqrt2/2 {
		fraction, k = 2*fraction, k-1
	}
	steps := int(logSteps/fraction + 0.5)
	c := float64(steps) / logSteps
	product := float64(fraction * c)
	z := sum(product-1, math.FMA(fraction, c, -product))
	if x.Low != 0 {
		z = z.Plus(math.Ldexp(x.Low, -k) * c)
	}
	w := z.High
	square := float64(w * w)
	rest := square*w*(1.0/3-w*(1.0/4-w*(1.0/5-w*(1.0/6-w*(1.0/7-w*(1.0/8-w/9)))))) - math.FMA(w, w, -square)/2 + z.Low/(1+w)
	series, ln2 := sum(w, -square/2), Wide{math.Ln2, 2.3190468138462996e-17}
	return ln2.mul(Wide{High: float64(k)}).sub(logTable()[steps]).add(Wide{series.High, series.Low + rest})
}

const logSteps = 256

// logTable holds ln(i/logSteps) = 2 artanh z, for i/logSteps = (1+z)/(1−z) from 1/√2 to √2.
var logTable = sync.OnceValue(func() *[3 * logSteps / 2]Wide {
	var table [3 * logSteps / 2]Wide
	for i := 2 * logSteps / 3; i < len(table); i++ {
		z := Wide{High: float64(i - logSteps)}.div(Wide{High: float64(i + logSteps)})
		for n, power := 1.0, z.scaled(2); n < 40; n, power = n+2, power.mul(z).mul(z) {
			table[i] = table[i].add(power.div(Wide{High: n}))
		}
	}
	return &table
})

func (x Wide) logBase() Wide { return Wide{cmp.Or(x.High, 1), x.Low}.log() }

func logTo(base float64) func(Wide) Wide {
	return func(x Wide) Wide { return x.log().div(Wide{High: base}.log()) }
}

func (x Wide) pow(y Wide) Wide {
	switch value := math.Pow(x.High, y.High); {
	case value-value != 0 || value == 0 || x.High == 0 || math.IsInf(x.High, 0) || math.IsInf(y.High, 0):
		return Wide{High: value}
	case y.Low == 0 && y.High == math.Round(y.High) && 0 < y.High && y.High <= 64:
		product := Wide{High: 1}
		for n := int(y.High); n > 0; n, x = n/2, x.mul(x) {
			if n%2 == 1 {
				product = product.mul(x)
			}
		}
		return product
	default:
		return x.abs().log().mul(y).exp().scaled(sign(value))
	}
}

// logGamma takes the terms of Stirling's series that grow in wide arithmetic.
func (x Wide) logGamma() Wide {
	if !(30 < x.High && x.High <= math.MaxFloat64) {
		return Wide{High: special.LogGamma(x.High)}
	}
	return x.log().Plus(-1).mul(x).Plus(special.LogGammaExcess(x.High))
}

func (x Wide) digamma() Wide {
	if !(1000 < x.High && x.High <= math.MaxFloat64) {
		return Wide{High: digamma(x.High)}
	}
	w := 1 / (x.High * x.High)
	return x.log().sub(Wide{High: 0.5}.div(x)).Plus(-w * (1.0/12 - w/120))
}

func (x Wide) tanh() Wide {
	if x.High < 0 {
		return x.abs().tanh().scaled(-1)
	}
	e := x.scaled(-2).exp()
	return Wide{High: 1}.sub(e).div(e.Plus(1))
}

func (x Wide) sin() Wide { return onCircle(x.sincos()) }

func (x Wide) cos() Wide {
	sin, cos := x.sincos()
	return onCircle(cos, sin)
}

func (x Wide) sincos() (sin, cos float64) {
	sin, cos = math.Sincos(x.High)
	return sin + cos*x.Low, cos - sin*x.Low
}

// onCircle returns a, with its distance from ±1 taken from a² + b² = 1.
func onCircle(a, b float64) Wide {
	if math.Abs(a) < 0.9 {
		return Wide{High: a}
	}
	return sum(1, -b*b/(1+math.Abs(a))).scaled(math.Copysign(1, a))
}
