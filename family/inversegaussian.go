package family

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/num/hyperdual"

	"github.com/occam/occam/internal/special"
)

// InverseGaussian is the distribution of the time that a drifting random walk
// takes to reach a level: √(Lambda/2πx³)·exp(−Lambda(x−Mu)²/2Mu²x), with mean Mu.
type InverseGaussian struct{ Mu, Lambda float64 }

// LogDensity implements [Distribution].
func (d InverseGaussian) LogDensity(x float64) float64 {
	if x <= 0 || math.IsInf(x, 1) {
		return never()
	}
	return (math.Log(d.Lambda/(2*math.Pi)) - 3*ln(x) - d.Lambda*reciprocal(x, d.Mu, x-d.Mu)) / 2
}

// LogTails implements [Distribution]. With a, b = √(λ/x)(x/μ ∓ 1) and R Mills's ratio,
// the lower tail is φ(a)(R(−a) + R(b)) and the upper φ(a)(R(a) − R(b)).
func (d InverseGaussian) LogTails(x float64) (lower, upper float64) {
	if x <= 0 {
		return never(), 0
	}
	root := math.Sqrt(d.Lambda / x)
	a := root * (x - d.Mu) / d.Mu
	logBell := special.TLogDensity(a, math.Inf(1))
	switch {
	case x < d.Mu && !(logBell > never()):
		return never(), 0
	case !(logBell > never()):
		return 0, never()
	case a < -0.5:
		return fromLower(logBell + math.Log(mills(-a)+mills(a+2*root)))
	}
	gap := mills(a) - mills(a+2*root)
	if middle := a + root; root < 1e-5*max(middle, 1) { // the difference cancels, so take the slope 1 − zR(z)
		gap = 2 * root * (1 - middle*mills(middle))
		if middle > 1e3 {
			gap = 2 * root / (middle*middle + 3)
		}
	}
	return fromUpper(logBell + math.Log(gap))
}

// mills returns Φ(−z)/φ(z).
func mills(z float64) float64 {
	if z < 8 {
		return math.Erfc(z/math.Sqrt2) * math.Exp(z*z/2) * math.Sqrt(math.Pi/2)
	}
	fraction := z
	for k := 16.0; k > 0; k-- {
		fraction = z + k/fraction
	}
	return 1 / fraction
}

// Quantile implements [Distribution].
func (d InverseGaussian) Quantile(p float64) float64 {
	return positiveQuantile(d, p, min(d.Mu, 2*d.Lambda), min(1, math.Sqrt(d.Mu/d.Lambda)))
}

// Sample implements [Distribution], by choosing between the two roots of λ(x−μ)²/μ²x = χ².
func (d InverseGaussian) Sample(r *rand.Rand) float64 {
	z := r.NormFloat64()
	w := d.Mu * z * z / (2 * d.Lambda)
	ratio := 1 + w + math.Sqrt(w*(w+2))
	if r.Float64()*(1+ratio) < 1 {
		return d.Mu * ratio
	}
	return d.Mu / ratio
}

func inverseGaussianForm(known Known) *naturalForm {
	drift, level := negative("-lambda/(2*mu^2)"), negative("-lambda/2")
	logRoot := func(eta Dual) Dual { return hyperdual.Scale(-0.5, logOf(-2, eta)) }          // −½ ln λ
	ratio := func(product Dual) Dual { return hyperdual.Scale(-2, hyperdual.Sqrt(product)) } // −λ/μ
	if mu, held := known["mu"]; held {
		return simpleForm(level, "(x - mu)^2/(mu^2*x)", 1, func(x float64) float64 { return reciprocal(x, mu, x-mu) },
			func(lambda float64) float64 { return -lambda / 2 }, func(eta float64) float64 { return -2 * eta }, logRoot)
	}
	if lambda, held := known["lambda"]; held {
		return simpleForm(drift, "x", 0, itself, func(mu float64) float64 { return -lambda / (2 * mu * mu) },
			func(eta float64) float64 { return math.Sqrt(-lambda / (2 * eta)) }, func(eta Dual) Dual { return ratio(hyperdual.Scale(-lambda/2, eta)) })
	}
	return &naturalForm{
		parameters: []Parameter{drift, level}, statistics: []string{"x", "1/x"},
		t: func(dst, x []float64) { dst[0], dst[1] = x[0], 1/x[0] },
		a: func(eta []Dual) Dual { return hyperdual.Add(ratio(hyperdual.Mul(eta[0], eta[1])), logRoot(eta[1])) },
		of: func(theta []float64) []float64 {
			return []float64{-theta[1] / (2 * theta[0] * theta[0]), -theta[1] / 2}
		},
		inverse: func(eta []float64) []float64 { return []float64{math.Sqrt(eta[1] / eta[0]), -2 * eta[1]} },
	}
}

func defineInverseGaussian(known Known) definition {
	def := definition{
		parameters: each(positive, "mu", "lambda"),
		support:    positives(),
		at:         func(theta []float64) Distribution { return InverseGaussian{theta[0], theta[1]} },
		information: func(v []float64) information {
			return information{[2]float64{math.Exp(v[1] - v[0]), 0.5}, 0, v[1] - v[0] - math.Ln2}
		},
		jeffreys: Jeffreys{Form: "1/sqrt(mu^3*lambda)"},
		natural:  inverseGaussianForm(known),
		needs:    logParts | reciprocalParts,
		guess: func(s *Summary) []float64 {
			return []float64{s.Mean(), min(s.Count()/s.state.Reciprocals.Spread, 1e32*s.Mean())}
		},
		likelihood: func(s *Summary, origin []float64) func([]float64) float64 {
			n, offset := s.Count(), logRatio(s.Mean(), origin[0])
			base := n * (math.Log(origin[1]/(2*math.Pi)) - 3*s.state.Logs.mean())
			return func(u []float64) float64 {
				gap := math.Expm1(offset - u[0])
				return (base + n*u[1] - origin[1]*math.Exp(u[1])*(s.state.Reciprocals.Spread+n*gap*gap/s.Mean())) / 2
			}
		},
		endless: "mu", // the likelihood levels off as μ grows
	}
	if _, held := known["mu"]; held {
		def.jeffreys = Jeffreys{Form: "1/lambda", Virtual: JeffreysNormal().Virtual()}
	} else if _, held := known["lambda"]; held {
		def.jeffreys.Form = "1/sqrt(mu^3)"
	}
	return def
}
