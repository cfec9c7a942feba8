package family

import (
	"math"
	"math/rand/v2"
	"sync/atomic"

	"gonum.org/v1/gonum/num/hyperdual"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// Weibull is a distribution of lifetimes, with P(X > x) = exp(−(x/Scale)^Shape).
type Weibull struct{ Shape, Scale float64 }

// LogDensity implements [Distribution].
func (d Weibull) LogDensity(x float64) float64 {
	if x <= 0 || math.IsInf(x, 1) {
		return never()
	}
	z := d.Shape * logRatio(x, d.Scale)
	return math.Log(d.Shape) - ln(x) + z - math.Exp(z)
}

// LogTails implements [Distribution].
func (d Weibull) LogTails(x float64) (lower, upper float64) {
	z := d.Shape * logRatio(max(x, 0), d.Scale)
	if z < -40 {
		return z, -math.Exp(z)
	}
	return fromUpper(-math.Exp(z))
}

// Quantile implements [Distribution].
func (d Weibull) Quantile(p float64) float64 { return d.Scale * math.Pow(-math.Log1p(-p), 1/d.Shape) }

// Sample implements [Distribution].
func (d Weibull) Sample(r *rand.Rand) float64 { return d.Scale * math.Pow(r.ExpFloat64(), 1/d.Shape) }

// powers gives ln Σ(x/top)ᵏ, the one sum in the likelihood that has no sufficient statistic.
type powers struct {
	top           float64
	logs, weights []float64 // of x/top
	last          atomic.Pointer[[2]float64]
}

func powersOf(s *Summary) *powers {
	t := s.state.Tally.distinct().condensed(fineCells)
	p := &powers{top: s.state.High, logs: t.X, weights: t.Weight}
	for i, x := range t.X {
		p.logs[i] = logRatio(x, p.top)
	}
	return p
}

func (p *powers) logSum(k float64) float64 {
	if last := p.last.Load(); last != nil && last[0] == k {
		return last[1]
	}
	terms := make([]float64, len(p.logs))
	simd.Scale(terms, p.logs, k)
	simd.Exp(terms, terms)
	log := math.Log(simd.Dot(terms, p.weights))
	p.last.Store(&[2]float64{k, log})
	return log
}

func defineWeibull(known Known) definition {
	const skew, spread = 1 - special.EulerGamma, math.Pi * math.Pi / 6
	def := definition{
		parameters: each(positive, "shape", "scale"),
		support:    positives(),
		at:         func(theta []float64) Distribution { return Weibull{theta[0], theta[1]} },
		information: func(v []float64) information {
			k := math.Exp(v[0])
			return information{[2]float64{skew*skew + spread, k * k}, -skew * k, math.Log(spread) + 2*v[0]}
		},
		jeffreys: Jeffreys{Form: "1/scale"},
		needs:    logParts | tallyParts,
		guess: func(s *Summary) []float64 {
			shape, held := known["shape"]
			if !held {
				shape = min(math.Sqrt(spread*s.Count()/s.state.Logs.Spread), 1e16)
			}
			p := powersOf(s)
			return []float64{shape, p.top * math.Exp((p.logSum(shape)-math.Log(s.Count()))/shape)}
		},
		likelihood: func(s *Summary, origin []float64) func([]float64) float64 {
			p, n := powersOf(s), s.Count()
			sumOfLogs, offset := simd.Dot(p.logs, p.weights), logRatio(p.top, origin[1])
			return func(u []float64) float64 {
				k, above := origin[0]*math.Exp(u[0]), offset-u[1]
				return n*(math.Log(k)-s.state.Logs.mean()) + k*(sumOfLogs+n*above) - math.Exp(k*above+p.logSum(k))
			}
		},
		endless: "scale", // for a small enough shape, its tail falls more slowly than 1/scale
	}
	if k, held := known["shape"]; held { // then xᵏ is exponential
		def.endless, def.jeffreys.Virtual = "", JeffreysNormal().Virtual()
		def.natural = simpleForm(negative("-1/scale^shape"), "x^shape", 1, func(x float64) float64 { return math.Pow(x, k) },
			func(scale float64) float64 { return -math.Pow(scale, -k) }, func(eta float64) float64 { return math.Pow(-eta, -1/k) },
			func(eta Dual) Dual { return hyperdual.Scale(-1, logOf(-1, eta)) })
	} else if _, held := known["scale"]; held {
		def.jeffreys.Form = "1/shape"
	}
	return def
}
