package family

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/num/hyperdual"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam/occam/internal/special"
)

// Gamma has the density Rate^Shape·x^(Shape−1)·e^(−Rate·x)/Γ(Shape), above 0.
type Gamma struct{ Shape, Rate float64 }

// LogDensity implements [Distribution].
func (d Gamma) LogDensity(x float64) float64 {
	if x <= 0 {
		return never()
	}
	if d.Rate*x < 1e-300 {
		return d.Shape*math.Log(d.Rate) + (d.Shape-1)*ln(x) - special.LogGamma(d.Shape)
	}
	return -special.Deviance(d.Shape, d.Rate*x) - special.LogGammaExcess(d.Shape) - ln(x)
}

// LogTails implements [Distribution].
func (d Gamma) LogTails(x float64) (lower, upper float64) {
	return special.LogIncompleteGamma(d.Shape, d.Rate*x)
}

// Quantile implements [Distribution].
func (d Gamma) Quantile(p float64) float64 { return special.GammaQuantile(p, d.Shape) / d.Rate }

// Mean returns Shape/Rate.
func (d Gamma) Mean() float64 { return d.Shape / d.Rate }

// Sample implements [Distribution].
func (d Gamma) Sample(r *rand.Rand) float64 {
	return distuv.Gamma{Alpha: d.Shape, Beta: d.Rate, Src: r}.Rand()
}

func (d Gamma) proper() bool { return positives().Holds(d.Shape) && positives().Holds(d.Rate) }

// logKernel is the log density or, if that is improper, the log of x^(Shape−1)·e^(−Rate·x).
func (d Gamma) logKernel(x float64) float64 {
	if d.proper() {
		return d.LogDensity(x)
	}
	return (d.Shape-1)*ln(x) - d.Rate*x
}

// expm1Minus returns eˣ − 1 − x.
func expm1Minus(x float64) float64 {
	if math.Abs(x) < 0.1 {
		return -special.Log1pMinus(math.Expm1(x))
	}
	return math.Expm1(x) - x
}

func gammaForm() *naturalForm {
	return &naturalForm{
		parameters: []Parameter{lessOne("shape"), negative("-rate")}, statistics: []string{"log(x)", "x"},
		t: func(dst, x []float64) { dst[0], dst[1] = ln(x[0]), x[0] },
		a: func(eta []Dual) Dual {
			shape := plus(eta[0], 1)
			return hyperdual.Sub(LogGamma(shape), hyperdual.Mul(shape, logOf(-1, eta[1])))
		},
		of:      func(theta []float64) []float64 { return []float64{theta[0] - 1, -theta[1]} },
		inverse: func(eta []float64) []float64 { return []float64{eta[0] + 1, -eta[1]} },
	}
}

func defineGamma(known Known) definition {
	def := definition{
		parameters: each(positive, "shape", "rate"),
		support:    positives(),
		at:         func(theta []float64) Distribution { return Gamma{theta[0], theta[1]} },
		information: func(v []float64) information {
			a := math.Exp(v[0])
			excess := a * a * special.TrigammaExcess(a)
			return information{[2]float64{a + excess, a}, -a, v[0] + math.Log(excess)}
		},
		jeffreys: Jeffreys{Form: "sqrt(shape*trigamma(shape) - 1)/rate"},
		natural:  gammaForm(),
		needs:    ratioParts,
		guess: func(s *Summary) []float64 {
			d := max(s.state.Ratios.Spread/s.Count(), 1e-32)
			shape := (3 + math.Sqrt(9+12*d)) / (12 * d) // from ln a − ψ(a) ≈ 1/2a + 1/12a²
			if given, held := known["shape"]; held {
				shape = given
			}
			return []float64{shape, shape / s.Mean()}
		},
		likelihood: func(s *Summary, origin []float64) func([]float64) float64 {
			n, spread := s.Count(), s.state.Ratios.Spread
			sumOfLogs, offset := n*math.Log(s.Mean())-spread, logRatio(origin[1]*s.Mean(), origin[0])
			return func(u []float64) float64 {
				a := origin[0] * math.Exp(u[0])
				return -a*(spread+n*expm1Minus(u[1]-u[0]+offset)) - n*special.LogGammaExcess(a) - sumOfLogs
			}
		},
	}
	if shape, held := known["shape"]; held {
		def.natural, def.jeffreys = rateForm(shape, 1), Jeffreys{Form: "1/rate", Virtual: JeffreysExponential().Virtual()}
	} else if rate, held := known["rate"]; held {
		def.jeffreys.Form = "sqrt(trigamma(shape))"
		def.natural = exponentForm("shape", "log(x)", 0, math.Log, func(shape Dual) Dual {
			return hyperdual.Sub(LogGamma(shape), hyperdual.Scale(math.Log(rate), shape))
		})
	}
	return def
}
