package classify

import (
	"math"
	"slices"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// trainingRows is how much of each class's likelihood makes the priors proper.
const trainingRows = 3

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

// trainingShare is the power of a class's likelihood that trains the priors.
func trainingShare(weight float64) float64 { return trainingRows / max(weight, trainingRows) }

// evidence returns the fractional log evidences that each class has its own
// parameters, and that all share them. Both train on the same share of each class,
// so units cancel. Under a Jeffreys prior Laplace's integral is the peak times (2π/n)^(k/2), whatever the family.
func (l *law) evidence(classes []moments) (apart, together float64) {
	logIntegral := func(m moments) float64 { return l.peak(m) - l.parameters/2*math.Log(m.N) }
	var all, trained moments
	for _, m := range classes {
		if m.N > 0 {
			part := m.times(trainingShare(m.N))
			apart += logIntegral(m) - logIntegral(part)
			all.merge(m)
			trained.merge(part)
		}
	}
	return apart, logIntegral(all) - logIntegral(trained)
}

// A verdict is what the evidence says of a feature.
type verdict struct {
	family string
	// logFactor is the log Bayes factor for its depending on the class.
	logFactor float64
}

// choose returns the best family given the class. It is nil for a probability of each value.
func (s *numberStats) choose(classes []moments) (best *law, v verdict) {
	bestApart, bestTogether := math.Inf(-1), math.Inf(-1)
	offer := func(l *law, name string, apart, together float64) {
		if bestTogether = max(bestTogether, together); apart > bestApart+1e-9 {
			best, v.family, bestApart = l, name, apart
		}
	}
	var logFactorials float64
	trained := make([][]float64, len(s.Tallies))
	for c, counts := range s.Tallies {
		share := trainingShare(simd.Sum(counts))
		trained[c] = plus(nil, counts, share)
		for x, count := range counts {
			if count > 0 {
				logFactorials += (1 - share) * count * special.LogGamma(float64(x+1))
			}
		}
	}
	for _, l := range s.laws(classes) {
		apart, together := l.evidence(classes)
		if l == poisson {
			apart, together = apart-logFactorials, together-logFactorials
		}
		offer(l, l.name, apart, together)
	}
	if s.tallied() {
		apart, together := countsEvidence(s.Tallies)
		lessApart, lessTogether := countsEvidence(trained)
		offer(nil, categorical, apart-lessApart, together-lessTogether)
	}
	if v.logFactor = bestApart - bestTogether; best != nil && best.parameters == 2 {
		v.logFactor = s.shiftOrSpread(classes, v.logFactor, best != normal)
	}
	return best, v
}

// shiftOrSpread takes the log Bayes factor for each class having its own centre and spread, and averages it with that
// for their differing in centre alone, which is far quicker to show. With an excess kurtosis κ, what unequal spreads
// gain in likelihood is 1 + κ/2 times too large (Box 1953), and is scaled back. The two extreme values give κ.
func (s *numberStats) shiftOrSpread(classes []moments, ofBoth float64, inLogs bool) float64 {
	var all, trained spread
	var within, trainedWithin, cost, own float64
	low, high := s.Low, s.High
	if inLogs {
		low, high = math.Log(low), math.Log(high)
	}
	// fit is the part of a normal's highest log likelihood that varies.
	fit := func(n, squares float64) float64 { return -n / 2 * math.Log(squares/n) }
	for _, m := range classes {
		if inLogs {
			m.spread = m.Logs
		}
		if share := trainingShare(m.N); m.N > 0 {
			all.merge(m.spread)
			trained.merge(m.times(share).spread)
			within, trainedWithin, cost = within+m.Squares, trainedWithin+share*m.Squares, cost-math.Log(share)/2
			own += fit(m.N, m.Squares)
		}
	}
	ofShift := fit(all.N, within) - fit(all.N, all.Squares) - fit(trained.N, trainedWithin) + fit(trained.N, trained.Squares) - cost + math.Log(all.N/trained.N)/2
	// The extremes of a normal sample have z² above ln n, so only what is beyond that counts.
	var kurtosis float64
	for _, x := range []float64{low, high} {
		zz, usual := (x-all.Mean)*(x-all.Mean)/all.Squares*all.N, math.Log(max(1, all.N))
		kurtosis += max(0, zz*zz-usual*usual) / all.N
	}
	ofBoth -= max(0, own-fit(all.N, within)) * kurtosis / (2 + kurtosis)
	if !special.Finite(ofShift, ofBoth) {
		return 0
	}
	return ofBoth + special.Softplus(ofShift-ofBoth) - math.Ln2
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
