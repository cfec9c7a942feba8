package hypothesis

import (
	"fmt"
	"math"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/special"
)

// The codes of the doubts about a correlation whose pairs are far from normal.
const notNormal, widened = "not-normal", "widened"

// Correlation tests Pearson's r of n pairs against 0, with Fisher's z interval.
// The Bayes factor is exact for normal pairs, with (1+ρ)/2 ~ Beta(3, 3).
// A [Test] sees the pairs, and also widens the interval if it would be under half as wide as it should.
func (o Options) Correlation(r float64, n int64) (Outcome, error) {
	return o.run(func(t *tester) (Outcome, error) { return t.correlation(r, n, 1) })
}

// correlation is told that the variance of Fisher's z is so many times that for normal pairs.
func (t *tester) correlation(r float64, pairs int64, inflation float64) (Outcome, error) {
	n, unexplained := float64(pairs), (1-r)*(1+r)
	switch {
	case pairs < 3:
		return Outcome{}, fmt.Errorf("a correlation needs 3 or more pairs, but there are %d", pairs)
	case pairs > maxCount:
		return Outcome{}, errTooMany
	case !(math.Abs(r) <= 1):
		return Outcome{}, fmt.Errorf("a correlation lies between -1 and 1, but this is %v", r)
	case unexplained < 1e-14:
		return Outcome{}, fmt.Errorf("the pairs lie exactly on a line (r = %.0f), which leaves no noise to test against", r)
	}
	outcome := newOutcome("pearson")
	z, reach := math.Atanh(r), t.critical(math.Inf(1))/math.Sqrt(n-3)
	switch {
	case inflation > 4:
		reach *= math.Sqrt(inflation)
		outcome.Doubt = occam.Warn(widened, "heavy tails or an uneven spread make r far less certain than for normal pairs, so the interval "+
			"is over twice as wide as Fisher's; the p-value and the Bayes factor do not allow for that, and may overstate the evidence")
	case inflation > 2:
		outcome.Doubt = occam.Warn(notNormal, "heavy tails or an uneven spread make r less certain than for normal pairs; "+
			"the interval may need to be up to twice as wide, and the p-value and the Bayes factor may overstate the evidence")
	}
	outcome.Estimate, outcome.Lower, outcome.Upper = r, math.Tanh(z-reach), math.Tanh(z+reach)
	outcome.Statistic, outcome.DF = r*math.Sqrt((n-2)/unexplained), n-2
	outcome.PValue = t.Alternative.pValue(outcome.Statistic, n-2)
	outcome.LogBF = t.Alternative.logFactor(r,
		func() float64 { return t.logCorrelationFactor(math.Abs(r), n) },
		func() float64 { return t.logCorrelationAgainst(math.Abs(r), n) })
	return outcome, nil
}

// logCorrelationFactor returns ln BF under the whole prior, which has the closed form
//
//	B(½, m+3)/B(½, 3) · (1−r²)^(4−n/2) · ₂F₁(7/2, 7/2; m+7/2; r²),  m = (n−1)/2.
//
// The series is slow near r² = 1, so ₂F₁ is Euler's integral E[(1−r²v)^(−7/2)]
// for v ~ Beta(7/2, m), taken over the logarithm of v's odds w.
func (t *tester) logCorrelationFactor(r, n float64) float64 {
	m, unexplained := (n-1)/2, (1-r)*(1+r)
	logIntegral, _ := t.outer.LogIntegral(func(dst, u []float64) {
		for i := range dst {
			w := math.Exp(u[i])
			dst[i] = 3.5*(u[i]-math.Log1p(unexplained*w)) - m*math.Log1p(w)
		}
	}, math.Log(3.5/m), 0.25)
	return special.LogBeta(0.5, m+3) - special.LogBeta(0.5, 3) + (4-n/2)*(math.Log1p(-r)+math.Log1p(r)) +
		logIntegral - special.LogBeta(3.5, m)
}

// logCorrelationAgainst returns ln BF for a correlation −ρ below 0, given an r
// above. The prior is 15/8·(1−ρ²)², and the likelihood is proportional to
//
//	(1−ρ²)^((n−1)/2) · (1+ρr)^(3/2−n) · ₂F₁(½, ½; n−½; (1−ρr)/2).
func (t *tester) logCorrelationAgainst(r, n float64) float64 {
	hypergeometric := func(x float64) (sum float64) { // for x up to ½
		for k, term := 0.0, 1.0; term > 1e-17; k++ {
			sum, term = sum+term, term*x*(k+0.5)*(k+0.5)/((n-0.5+k)*(k+1))
		}
		return sum
	}
	logIntegral, _ := t.outer.LogIntegral(func(dst, u []float64) { // over the logarithm of ρ's odds
		for i := range dst {
			w := math.Exp(u[i])
			rho := w / (1 + w)
			dst[i] = u[i] - 2*math.Log1p(w) - (n+3)/2*math.Log1p(w*w/(1+2*w)) - (n-1.5)*math.Log1p(rho*r) +
				math.Log(hypergeometric((1-rho*r)/2))
		}
	}, -math.Log(n*r+math.Sqrt(n)), 0.25)
	return math.Log(15.0/8/hypergeometric(0.5)) + logIntegral
}
