package classify

import (
	"math"
	"slices"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/special"
)

// A law is a family that a column of numbers may follow within each class.
type law struct {
	name       string
	parameters float64
	// peak is the highest log likelihood of some values, without the factorials of counts.
	peak func(moments) float64
	// A continuous family has a curve of a reading, and one of counts a distribution.
	reading reading
	curve   func(m moments, bayes bool) bell
	counts  func(m moments, bayes bool) family.Distribution
}

// dispersed describes a family in which some function of x is normal about a centre, with
// a Jacobian of a power of x. Squares sums that function's squares, in the unit given.
func dispersed(name string, r reading, power float64, squares func(moments) float64, place func(moments) (centre, unit float64)) *law {
	return &law{name: name, parameters: 2, reading: r,
		peak: func(m moments) float64 {
			return m.N * (power*m.Logs.Mean - (math.Log(2*math.Pi*squares(m)/m.N)+1)/2)
		},
		curve: func(m moments, bayes bool) bell {
			centre, unit := place(m)
			sd := math.Sqrt(squares(m) / m.N)
			if !bayes {
				return bell{centre, 1 / (sd * unit), 0.5, power, -math.Log(sd * math.Sqrt(2*math.Pi))}
			}
			sd *= math.Sqrt(1 + 1/m.N)
			return bell{centre, 1 / (sd * unit * math.Sqrt(m.N)), (m.N + 1) / 2, power, special.TLogDensity(0, m.N) - math.Log(sd)}
		}}
}

// gammaShape solves ln a − ψ(a) = ln x̄ − mean ln x, with that gap stretched by a factor.
func gammaShape(m moments, stretch float64) (shape, gap float64) {
	gap = max(math.Log(m.Mean)-m.Logs.Mean, 1e-12) * stretch
	shape = (3 - gap + math.Sqrt((gap-3)*(gap-3)+24*gap)) / (12 * gap)
	for range 2 {
		shape = 1 / (1/shape - (math.Log(shape)-special.Digamma(shape)-gap)/(shape*shape*special.TrigammaExcess(shape)))
	}
	return shape, gap
}

// gammaCurve has a known shape, and its rate fitted or integrated out.
func gammaCurve(m moments, shape float64, bayes bool) bell {
	if sum := m.N * m.Mean; bayes {
		return bell{0, 1 / math.Sqrt(sum), (m.N + 1) * shape, shape - 1, -shape*math.Log(sum) - special.LogBeta(shape, m.N*shape)}
	}
	return bell{0, math.Sqrt(shape / m.Mean), 1, shape - 1, shape*math.Log(shape/m.Mean) - special.LogGamma(shape)}
}

func xLogX(x float64) float64 { return x * math.Log(max(x, 1e-300)) }

// never stands for a frequency of 0 under maximum likelihood, so that no class is impossible.
const never = 1e-12

var (
	normal = dispersed("normal", asItIs, 0, func(m moments) float64 { return m.Squares },
		func(m moments) (float64, float64) { return m.Mean, 1 })
	lognormal = dispersed("lognormal", asLog, -1, func(m moments) float64 { return max(m.Logs.Squares, 1e-12*m.N) },
		func(m moments) (float64, float64) { return m.Logs.Mean, 1 })
	inverseGaussian = dispersed("inverse-gaussian", overRoot, -1.5, func(m moments) float64 { return max(m.Inverses-m.N/m.Mean, 1e-12*m.N/m.Mean) },
		func(m moments) (float64, float64) { return m.Mean, m.Mean })
	gamma = &law{name: "gamma", parameters: 2, reading: asRoot,
		peak: func(m moments) float64 {
			shape, gap := gammaShape(m, 1)
			return -m.N * (shape*gap + special.LogGammaExcess(shape) + m.Logs.Mean)
		},
		curve: func(m moments, bayes bool) bell {
			stretch := 1.0
			if bayes { // as a t is wider than its normal
				stretch += 2 / max(m.N, 1)
			}
			shape, _ := gammaShape(m, stretch)
			return gammaCurve(m, shape, bayes)
		}}
	exponential = &law{name: "exponential", parameters: 1, reading: asRootOrZero,
		peak:  func(m moments) float64 { return -m.N * (math.Log(m.Mean) + 1) },
		curve: func(m moments, bayes bool) bell { return gammaCurve(m, 1, bayes) }}
	poisson = &law{name: "poisson", parameters: 1,
		peak: func(m moments) float64 { return m.N * (xLogX(m.Mean) - m.Mean) },
		counts: func(m moments, bayes bool) family.Distribution {
			if bayes {
				return family.PoissonPrior{Shape: m.N*m.Mean + 0.5, Rate: m.N}.Predictive()
			}
			return family.Poisson{Rate: max(m.Mean, never)}
		}}
	geometric = &law{name: "geometric", parameters: 1,
		peak: func(m moments) float64 { return m.N * (xLogX(m.Mean) - xLogX(1+m.Mean)) },
		counts: func(m moments, bayes bool) family.Distribution {
			if bayes {
				return family.NegativeBinomialPrior{A: m.N, B: m.N*m.Mean + 0.5}.Predictive(1)
			}
			return family.Geometric{P: 1 / (1 + max(m.Mean, never))}
		}}
)

// laws lists the families that could have given the values, the normal first.
func (s *numberStats) laws(classes []moments) []*law {
	laws := []*law{normal}
	all := func(holds func(moments) bool) bool {
		return !slices.ContainsFunc(classes, func(m moments) bool { return m.N > 0 && !holds(m) })
	}
	// Values within a percent of each other are as good as normal, and the other statistics would cancel.
	if s.positive() && all(func(m moments) bool { return m.Squares > 1e-4*m.N*m.Mean*m.Mean }) {
		laws = append(laws, lognormal, gamma, inverseGaussian)
	}
	if s.tallied() {
		return append(laws, poisson, geometric)
	}
	if !s.plain && s.Low >= 0 && all(func(m moments) bool { return m.Mean > 1/family.Largest }) {
		laws = append(laws, exponential)
	}
	return laws
}

// fit returns the column's part in a naive model.
func (s *numberStats) fit(estimator Estimator) (term, verdict) {
	if estimator == KDE {
		return s.fitKernels()
	}
	rounding := 0.0
	if !s.plain && !s.Fractions { // so that a density is comparable with the probability of a count
		rounding = 1.0 / 12
	}
	classes, bayes := s.mended(rounding), estimator == Bayes
	best, v := s.choose(classes)
	if best == nil {
		return &countTerm{logs: logFrequencies(s.Tallies, bayes)}, v
	}
	withPooled(classes)
	if best.counts != nil {
		return newCountTerm(best, classes, bayes, int(s.High)), v
	}
	return newCurve(best, classes, bayes), v
}

// withPooled gives the classes without values the moments of all.
func withPooled(classes []moments) {
	all := pool(classes)
	for c, m := range classes {
		if m.N == 0 {
			classes[c] = all
		}
	}
}
