package hypothesis

import (
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A contingency is a table of counts, with its margins.
type contingency struct {
	groups [][]float64 // those that occur
	totals []float64   // of each level
	levels int         // that occur
	n      float64
}

func newContingency(groups [][]float64) (contingency, error) {
	c := contingency{groups: slices.DeleteFunc(slices.Clone(groups), func(g []float64) bool { return simd.Sum(g) == 0 })}
	if len(c.groups) < 2 {
		return c, errOneGroup
	}
	c.totals = make([]float64, len(groups[0]))
	for _, group := range c.groups {
		simd.Add(c.totals, c.totals, group)
	}
	for _, total := range c.totals {
		if total > 0 {
			c.n, c.levels = c.n+total, c.levels+1
		}
	}
	switch {
	case c.levels < 2:
		return c, errConstant
	case c.n > maxCount:
		return c, errTooMany
	}
	return c, nil
}

// eachCell visits the counts, with what independence expects of them.
func (c contingency) eachCell(visit func(count, expected float64)) {
	for _, group := range c.groups {
		share := simd.Sum(group) / c.n
		for level, total := range c.totals {
			if total > 0 {
				visit(group[level], share*total)
			}
		}
	}
}

func independence(groups [][]float64) (Outcome, error) {
	c, err := newContingency(groups)
	if err != nil {
		return Outcome{}, err
	}
	outcome := newOutcome("chi_square")
	outcome.Statistic, outcome.DF = 0, float64((len(c.groups)-1)*(c.levels-1))
	thin, least := 0, math.Inf(1)
	c.eachCell(func(count, expected float64) {
		outcome.Statistic += square(count-expected) / expected
		if least = min(least, expected); expected < 5 {
			thin++
		}
	})
	outcome.PValue, outcome.LogBF = chiSquareTail(outcome.Statistic, outcome.DF), c.logFactor()
	if least < 1 || 5*thin > len(c.groups)*c.levels { // Cochran's rule
		outcome.Doubt = occam.Warn("sparse", "some expected counts are too small for the χ² p-value; trust the Bayes factor, which is exact, or merge rare levels")
	}
	return outcome, nil
}

// logFactor returns ln BF of a Dirichlet(½) for each group against one for all,
// as the log likelihood ratio plus the Occam factors, so that no large terms cancel.
func (c contingency) logFactor() float64 {
	logFactor := -c.logOccamFactor(c.totals)
	for _, group := range c.groups {
		logFactor += c.logOccamFactor(group)
	}
	c.eachCell(func(count, expected float64) { logFactor += special.Deviance(count, expected) })
	return logFactor
}

// logOccamFactor returns the log of the evidence of counts over their greatest likelihood.
func (c contingency) logOccamFactor(counts []float64) float64 {
	// The excess is ln[Γ(x+prior)/Γ(prior)] − x ln x + x.
	excess := func(x, prior float64) float64 {
		if x == 0 {
			return 0
		}
		return special.LogGammaExcess(x) - special.LogBeta(x, prior)
	}
	logFactor := -excess(simd.Sum(counts), float64(c.levels)/2)
	for _, count := range counts {
		logFactor += excess(count, 0.5)
	}
	return logFactor
}
