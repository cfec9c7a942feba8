package hypothesis

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/special"
)

// A Count is how often an event happened, in so many trials.
type Count struct{ Events, Trials int64 }

func (c Count) floats() (events, trials float64) { return float64(c.Events), float64(c.Trials) }

func (c Count) share() float64 { return float64(c.Events) / float64(c.Trials) }

func (c Count) check() error {
	switch {
	case c.Trials < 1 || c.Events < 0 || c.Events > c.Trials:
		return fmt.Errorf("%d events in %d trials is no count; it needs a trial, and from none to all of them as events", c.Events, c.Trials)
	case c.Trials > maxCount:
		return errTooMany
	}
	return nil
}

// posterior returns the share's distribution under Jeffreys's prior.
func (c Count) posterior() family.Beta {
	return family.Beta{A: float64(c.Events) + 0.5, B: float64(c.Trials-c.Events) + 0.5}
}

// credible returns the posterior's interval, with this mass beyond each end.
func (c Count) credible(tail float64) occam.Interval {
	return occam.Interval{Lower: c.posterior().Quantile(tail), Upper: c.posterior().Quantile(1 - tail)}
}

// wilson returns how far Wilson's interval, of z standard errors, reaches below and above the share.
func (c Count) wilson(z float64) (below, above float64) {
	k, n := c.floats()
	pull, reach := z*z*(0.5-k/n), z*math.Sqrt(k*(n-k)/n+z*z/4)
	return (reach - pull) / (n + z*z), (reach + pull) / (n + z*z)
}

// Share tests an event's share against a null value by the exact binomial test,
// with Jeffreys's interval. The Bayes factor's prior is Beta(½, ½).
func (o Options) Share(c Count, null float64) (Outcome, error) {
	return o.run(func(t *tester) (Outcome, error) { return t.share(c, null) })
}

// Shares tests other's share minus the baseline's by Fisher's exact test, with
// Newcombe's interval. In the Bayes factor the log odds ratio is N(0, s²), with
// s log-uniform from 0.01 to 1.
func (o Options) Shares(baseline, other Count) (Outcome, error) {
	return o.run(func(t *tester) (Outcome, error) { return t.shares(baseline, other) })
}

func (t *tester) share(c Count, null float64) (Outcome, error) {
	if err := c.check(); err != nil {
		return Outcome{}, err
	}
	if !(0 < null && null < 1) {
		return Outcome{}, occam.BadSetting("--null is %v, but a share's must lie between 0 and 1", null)
	}
	k, n := c.floats()
	outcome := newOutcome("binomial")
	outcome.Estimate, outcome.Null, outcome.Statistic, outcome.Interval = k/n, null, k, c.credible(t.tail())
	// With no event or nothing else, the interval reaches the estimate.
	outcome.Lower, outcome.Upper = min(outcome.Lower, k/n), max(outcome.Upper, k/n)
	law := binomial(n, null)
	outcome.PValue = law.pValue(k, t.Alternative)

	outcome.LogBF = family.BetaBinomial{N: n, A: 0.5, B: 0.5}.LogDensity(k) - law.LogDensity(k)
	// Cutting the prior to a side multiplies the factor by how much the data raised that side's probability.
	priorBelow, priorAbove := Count{}.posterior().LogTails(null)
	switch below, above := c.posterior().LogTails(null); t.Alternative {
	case Less:
		outcome.LogBF += below - priorBelow
	case Greater:
		outcome.LogBF += above - priorAbove
	}
	return outcome, nil
}

func (t *tester) shares(a, b Count) (Outcome, error) {
	if err := errors.Join(a.check(), b.check()); err != nil {
		return Outcome{}, err
	}
	outcome := newOutcome("fisher")
	difference := b.share() - a.share()
	z := t.critical(math.Inf(1))
	belowA, aboveA := a.wilson(z)
	belowB, aboveB := b.wilson(z)
	outcome.Estimate, outcome.Lift = difference, lift(difference, a.share())
	outcome.Lower, outcome.Upper = difference-math.Hypot(belowB, aboveA), difference+math.Hypot(aboveB, belowA)
	ka, na := a.floats()
	kb, nb := b.floats()
	if oddsRatio := kb * (na - ka) / (ka * (nb - kb)); special.Finite(oddsRatio) {
		outcome.Statistic = oddsRatio
	}
	outcome.PValue = hypergeometric(ka+kb, nb, na).pValue(kb, t.Alternative)
	outcome.LogBF = t.logOddsFactor(tosses{ka, na}, tosses{kb, nb})
	return outcome, nil
}

// Independence tests whether groups differ in their shares of some levels by
// Pearson's χ², whatever the alternative. Each group has a count for each level.
// The Bayes factor is of a Dirichlet(½) for each group against one for all.
// Groups and levels that never occur are left out.
func (o Options) Independence(groups [][]int64) (Outcome, error) {
	return o.run(func(*tester) (Outcome, error) {
		counts := make([][]float64, len(groups))
		for i, group := range groups {
			for _, count := range group {
				counts[i] = append(counts[i], float64(count))
			}
			if len(group) != len(groups[0]) || slices.ContainsFunc(group, func(count int64) bool { return count < 0 }) {
				return Outcome{}, fmt.Errorf("group %d must have %d counts like the first, none negative", i+1, len(groups[0]))
			}
		}
		return independence(counts)
	})
}
