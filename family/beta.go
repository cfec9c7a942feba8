package family

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/num/hyperdual"

	"github.com/occam/occam/internal/special"
)

// Beta has the density x^(A−1)·(1−x)^(B−1)/B(A, B), between 0 and 1.
type Beta struct{ A, B float64 }

// LogDensity implements [Distribution].
func (d Beta) LogDensity(x float64) float64 {
	if x <= 0 || x >= 1 {
		return never()
	}
	return d.logKernel(logOdds(x)) - ln(x) - math.Log1p(-x)
}

// logKernel is the log density of the log-odds or, if that is improper, the log of x^A·(1−x)^B.
func (d Beta) logKernel(odds float64) float64 {
	if !d.proper() {
		return -d.A*special.Softplus(-odds) - d.B*special.Softplus(odds)
	}
	return special.LogGammaExcess(d.A+d.B) - special.LogGammaExcess(d.A) - special.LogGammaExcess(d.B) - splitDeviance(d.A, d.B, odds)
}

// LogTails implements [Distribution].
func (d Beta) LogTails(x float64) (lower, upper float64) {
	x = min(max(x, 0), 1)
	return special.LogBetaTails(d.A, d.B, ln(x), math.Log1p(-x))
}

// Quantile implements [Distribution].
func (d Beta) Quantile(p float64) float64 { return special.BetaQuantile(p, d.A, d.B) }

// Mean returns A/(A+B).
func (d Beta) Mean() float64 { return d.A / (d.A + d.B) }

// Sample implements [Distribution].
func (d Beta) Sample(r *rand.Rand) float64 { return Dirichlet{[]float64{d.A, d.B}}.Sample(r)[0] }

func (d Beta) proper() bool { return positives().Holds(d.A) && positives().Holds(d.B) }

// centre returns the log-odds of the mean.
func (d Beta) centre() float64 { return math.Log(d.A / d.B) }

func logOfRest(x float64) float64 { return math.Log1p(-x) }

func defineBeta(known Known) definition {
	def := definition{
		parameters: each(positive, "a", "b"),
		support:    Support{0, 1, false, true, 1},
		at:         func(theta []float64) Distribution { return Beta{theta[0], theta[1]} },
		information: func(v []float64) information {
			a, b := math.Exp(v[0]), math.Exp(v[1])
			return information{[2]float64{a * a * trigammaGap(a, b), b * b * trigammaGap(b, a)},
				-a * b * special.Trigamma(a+b), 2*(v[0]+v[1]) + dirichletLogDet(a, b)}
		},
		jeffreys: Jeffreys{Form: "sqrt(trigamma(a)*trigamma(b) - trigamma(a+b)*(trigamma(a) + trigamma(b)))"},
		natural: dirichletForm([]string{"a", "b"}, []string{"log(x)", "log(1-x)"},
			func(dst, x []float64) { dst[0], dst[1] = ln(x[0]), logOfRest(x[0]) }),
		needs: ratioParts | complementParts,
		guess: func(s *Summary) []float64 {
			mean, rest := s.Mean(), s.state.Complements.mean()
			size := s.Count() / max(2*(mean*s.state.Ratios.Spread+rest*s.state.Complements.Spread), 1e-32)
			return []float64{mean * size, rest * size}
		},
		// The likelihood is that of n values at the mean, less what their spread costs.
		likelihood: func(s *Summary, origin []float64) func([]float64) float64 {
			n, left, right := s.Count(), s.state.Ratios, s.state.Complements
			logMean, logRest := math.Log(left.mean()), math.Log(right.mean())
			return func(u []float64) float64 {
				d := Beta{origin[0] * math.Exp(u[0]), origin[1] * math.Exp(u[1])}
				if !d.proper() {
					return math.NaN()
				}
				return n*(d.logKernel(logMean-logRest)-logMean-logRest) - (d.A-1)*left.Spread - (d.B-1)*right.Spread
			}
		},
	}
	beside := func(other float64) func(Dual) Dual {
		return func(free Dual) Dual { return hyperdual.Sub(LogGamma(free), LogGamma(plus(free, other))) }
	}
	if a, held := known["a"]; held {
		def.natural, def.jeffreys.Form = exponentForm("b", "log(1-x)", 1, logOfRest, beside(a)), "sqrt(trigamma(b) - trigamma(a+b))"
	} else if b, held := known["b"]; held {
		def.natural, def.jeffreys.Form = exponentForm("a", "log(x)", 0, math.Log, beside(b)), "sqrt(trigamma(a) - trigamma(a+b))"
	}
	return def
}
