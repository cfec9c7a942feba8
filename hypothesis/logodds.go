package hypothesis

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// The log odds ratio ψ of two shares is N(0, s²), with ln s uniform between these.
const leastSpread, mostSpread = 0.01, 1

// logPriorOfRatio returns the log density of ψ, [Φ(ψ/least) − Φ(ψ/most)]/(ψ·ln(most/least)).
func logPriorOfRatio(psi float64) float64 {
	x := max(math.Abs(psi), 1e-100) / math.Sqrt2
	mass := math.Erf(x/leastSpread) - math.Erf(x/mostSpread)
	logMass := math.Log(mass)
	if x > mostSpread {
		logMass = math.Ln2 + special.TLogSurvival(math.Abs(psi)/mostSpread, math.Inf(1))
	}
	return logMass - math.Log(2*math.Sqrt2*x*math.Log(mostSpread/leastSpread))
}

// tosses are k events in n trials, as a likelihood of their log odds.
type tosses struct{ k, n float64 }

// logOdds returns an estimate that is always finite, and its variance.
func (c tosses) logOdds() (estimate, variance float64) {
	return math.Log((c.k + 0.5) / (c.n - c.k + 0.5)), 1/(c.k+0.5) + 1/(c.n-c.k+0.5)
}

// logLikelihood is that of log odds η, less the greatest.
func (c tosses) logLikelihood(eta float64) float64 {
	return -special.Deviance(c.k, c.n*special.Logistic(eta)) - special.Deviance(c.n-c.k, c.n*special.Logistic(-eta))
}

// logOddsFactor returns ln BF for b's share differing from a's. Their log odds
// are θ ∓ ψ/2, and the share whose log odds are θ is Beta(½, ½).
func (t *tester) logOddsFactor(a, b tosses) float64 {
	logFactor, known := t.oddsFactors[[2]tosses{a, b}]
	if !known {
		if t.oddsFactors == nil {
			t.oddsFactors = map[[2]tosses]float64{}
		}
		logFactor = t.integrateOdds(a, b)
		t.oddsFactors[[2]tosses{a, b}] = logFactor
	}
	return logFactor
}

func (t *tester) integrateOdds(a, b tosses) float64 {
	t.inner.Rough = true
	side := 1.0 // never 0: even at equal shares the likelihood leans
	if b.k/b.n < a.k/a.n {
		a, b, side = b, a, -1
	}
	pooled, _ := tosses{a.k + b.k, a.n + b.n}.logOdds()
	etaA, varianceA := a.logOdds()
	etaB, varianceB := b.logOdds()
	psi, width := etaB-etaA, math.Sqrt(varianceA+varianceB)
	null := newTwoShares(&t.inner, a, b, pooled, 0, width)
	logNull := null.logEvidence(0)

	whole := func() float64 {
		// With ψ = core·sinh u, one step serves the prior's narrow core and its wide tails.
		const core = 2 * leastSpread
		fitted := newTwoShares(&t.inner, a, b, (etaA+etaB)/2, psi, width)
		peak := psi / (1 + square(width/mostSpread))
		logIntegral, _ := t.outer.LogIntegral(func(dst, u []float64) {
			for i := range dst {
				dst[i] = fitted.logPosterior(core*math.Sinh(u[i])) + math.Log(core*math.Cosh(u[i]))
			}
		}, math.Asinh(peak/core), min(0.16, 0.45*min(width, mostSpread)/math.Hypot(core, peak)))
		return logIntegral - logNull + (fitted.logAnchor() - null.logAnchor())
	}
	against := func() float64 {
		// With ψ = −scale·exp(u − e⁻ᵘ), the integrand dies quickly at both ends.
		scale := 1 / (1/leastSpread + 1/width + max(0, psi)/(width*width))
		logIntegral, _ := t.outer.LogIntegral(func(dst, u []float64) {
			for i := range dst {
				bend := math.Exp(-u[i])
				dst[i] = null.logPosterior(-scale*math.Exp(u[i]-bend)) + u[i] - bend + math.Log1p(bend)
			}
		}, 0, 0.16)
		return math.Log(2*scale) + logIntegral - logNull
	}
	return t.Alternative.logFactor(side, whole, against)
}

// twoShares integrates θ out of the likelihood. It measures the log likelihood
// from that at an anchor (θ, ψ) near the peak, which keeps it smooth to the last
// digit however large the counts.
type twoShares struct {
	rule       *special.Rule
	theta, psi float64
	// The third factor is the prior of θ, which is half an event in one trial.
	factors [3]factor
	shift   float64 // of θ from the anchor, at the last peak
	work    []float64
	// knots are values of logEvidence at whole steps from the anchor's ψ.
	knots map[int]float64
	step  float64
}

// A factor is the likelihood of tosses at the log odds η + sign·(δθ + lean·δψ).
// The sign swaps events and the rest where need be, so that their share p is at most ½.
type factor struct {
	tosses
	eta, p, sign, lean float64
}

func newTwoShares(rule *special.Rule, a, b tosses, theta, psi, width float64) *twoShares {
	s := &twoShares{rule: rule, theta: theta, psi: psi, knots: map[int]float64{}, step: min(2*width, 0.2),
		factors: [3]factor{{tosses: a, lean: -0.5}, {tosses: b, lean: 0.5}, {tosses: tosses{0.5, 1}}}}
	for i := range s.factors {
		f := &s.factors[i]
		if f.eta, f.sign = theta+f.lean*psi, 1; f.eta > 0 {
			f.k, f.eta, f.sign = f.n-f.k, -f.eta, -1
		}
		f.p = special.Logistic(f.eta)
	}
	return s
}

// logAnchor returns the log likelihood at the anchor.
func (s *twoShares) logAnchor() (sum float64) {
	for _, f := range s.factors {
		sum += f.logLikelihood(f.eta)
	}
	return sum
}

func (s *twoShares) logPosterior(psi float64) float64 {
	if math.Abs(psi) > 100*mostSpread { // further than any count can pull
		return math.Inf(-1)
	}
	return logPriorOfRatio(psi) + s.interpolated(psi)
}

// interpolated is logEvidence by Lagrange's polynomial through ten knots. The prior's
// core needs far more values of ψ than does the likelihood, whose logarithm is nearly a parabola.
func (s *twoShares) interpolated(psi float64) float64 {
	whole := math.Floor((psi - s.psi) / s.step)
	part := (psi-s.psi)/s.step - whole
	middle := s.knot(int(whole))
	var sum, total float64
	for i, weight := range [...]float64{1, -9, 36, -84, 126, -126, 84, -36, 9, -1} {
		weight /= part - float64(i-4)
		sum, total = sum+weight*(s.knot(int(whole)+i-4)-middle), total+weight
	}
	if value := middle + sum/total; special.Finite(value) {
		return value
	}
	return s.logEvidence(psi)
}

func (s *twoShares) knot(k int) float64 {
	value, known := s.knots[k]
	if !known {
		value = s.logEvidence(s.psi + float64(k)*s.step)
		s.knots[k] = value
	}
	return value
}

// logEvidence returns the log of the integral over θ, at this ψ.
func (s *twoShares) logEvidence(psi float64) float64 {
	psi -= s.psi
	width := s.climb(psi)
	logIntegral, ok := s.rule.LogIntegral(func(dst, u []float64) { s.logLikelihoods(dst, u, psi) }, s.shift, min(0.6*width, 0.5))
	if !ok { // only so far from the peak that rounding swamps the integrand
		return math.Inf(-1)
	}
	return logIntegral
}

// climb moves to the peak in θ by Newton's method, and returns its width.
// Steps of at most 1 cannot diverge on a logistic likelihood.
func (s *twoShares) climb(psi float64) (width float64) {
	for range 500 {
		var slope, curvature float64
		for _, f := range s.factors {
			odds := math.Exp(f.eta + f.sign*(s.shift+f.lean*psi))
			q := 1 / (1 + odds)
			slope, curvature = slope+f.sign*(f.k*q-(f.n-f.k)*odds*q), curvature+f.n*odds*q*q
		}
		step := slope / curvature
		s.shift, width = s.shift+max(-1, min(step, 1)), 1/math.Sqrt(curvature)
		if math.Abs(step) < min(width, 1)/2 {
			break
		}
	}
	return width
}

// logLikelihoods sets dst to Σ k·d − n·ln(1 + p(eᵈ−1)), where each factor's log odds are d from the anchor.
func (s *twoShares) logLikelihoods(dst, thetas []float64, psi float64) {
	n := len(dst)
	s.work = slices.Grow(s.work[:0], 9*n)[:9*n]
	growth, logs, lost := s.work[:3*n], s.work[:6*n], s.work[6*n:]
	for j, f := range s.factors {
		simd.Affine(growth[j*n:][:n], thetas, -f.lean*psi, f.sign, 0)
	}
	simd.Exp(growth, growth)
	sums := logs[3*n:]
	for j, f := range s.factors {
		for i := j * n; i < (j+1)*n; i++ {
			x := f.p * (growth[i] - 1)
			sums[i] = 1 + x
			lost[i] = x - (sums[i] - 1)
		}
	}
	simd.Div(lost, lost, sums)
	simd.Log(logs, logs) // d comes back from eᵈ, so that both terms share its rounding
	simd.Add(sums, sums, lost)
	clear(dst)
	for j, f := range s.factors {
		simd.AddScaled(dst, dst, logs[j*n:], f.k)
		simd.AddScaled(dst, dst, sums[j*n:], -f.n)
	}
}
