package classify

import (
	"math"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// trainingRows is how much of each class's likelihood makes the priors proper.
const trainingRows = 3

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
