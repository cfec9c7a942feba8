package bayes

import (
	"math"

	"github.com/occam/occam/internal/special"
)

// logBinomial returns ln P(S = s) for n trials at this rate. The count s need not be whole.
func logBinomial(s, n, rate float64) float64 {
	log := -special.Deviance(s, n*rate) - special.Deviance(n-s, n*(1-rate))
	if 0 < s && s < n {
		log += special.LogGammaExcess(n) - special.LogGammaExcess(s) - special.LogGammaExcess(n-s) + math.Log(n/s/(n-s))
	}
	return log
}

// logTails returns ln P(S ≤ s) and ln P(S > s).
func logTails(s, n, rate float64) (lower, upper float64) {
	switch {
	case s < 0, rate == 1 && s < n:
		return math.Inf(-1), 0
	case s >= n, rate == 0:
		return 0, math.Inf(-1)
	}
	return special.LogBetaTails(n-s, s+1, math.Log1p(-rate), math.Log(rate))
}
