package hypothesis

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/special"
)

// Quantile tests the q quantile of values against a null value by the exact
// sign test. The interval is a pair of order statistics, which is unbounded
// where the values are too few, and the Bayes factor is that of [Options.Share].
func (o Options) Quantile(q float64, values []float64, null float64) (Outcome, error) {
	return o.onOrdered(q, [][]float64{values}, func(t *tester, groups []ordered) (Outcome, error) { return t.quantile(groups[0], null) })
}

// Quantiles tests whether groups have the same q quantile, by the likelihood
// ratio of their counts on either side of the likeliest common value. That
// assumes nothing of their shapes. For two groups it estimates the second's
// quantile minus the first's. The Bayes factor is that of [Options.Shares] or,
// for more groups, [Options.Independence] on those counts.
func (o Options) Quantiles(q float64, groups ...[]float64) (Outcome, error) {
	return o.onOrdered(q, groups, (*tester).quantiles)
}

func (o Options) onOrdered(q float64, groups [][]float64, test func(*tester, []ordered) (Outcome, error)) (Outcome, error) {
	return o.run(func(t *tester) (Outcome, error) {
		var sorted []ordered
		for i, values := range groups {
			if len(values) == 0 || slices.ContainsFunc(values, func(v float64) bool { return !special.Finite(v) }) {
				return Outcome{}, fmt.Errorf("group %d must have values, all of them finite", i+1)
			}
			sorted = append(sorted, t.newOrdered(q, slices.Clone(values), nil))
		}
		if err := checkQuantile(q); err != nil {
			return Outcome{}, err
		}
		return test(t, sorted)
	})
}

func checkQuantile(q float64) error {
	if !(0 < q && q < 1) {
		return occam.BadSetting("--quantile is %v, but must lie between 0 and 1, such as 0.5 for the median", q)
	}
	return nil
}

// ordered are n sorted values, of which the quantile q is wanted.
type ordered struct {
	q, n   float64
	values []float64
	// ranks are the running sums of the values' counts, or nil if each counts once.
	ranks []float64
}

// newOrdered sorts values in place. Nil counts are all 1.
func (t *tester) newOrdered(q float64, values, counts []float64) ordered {
	if counts == nil {
		t.sorter.SortValues(values)
		return ordered{q, float64(len(values)), values, nil}
	}
	s := ordered{q: q, values: values}
	for i, e := range t.sorter.Sort(values) {
		s.n += counts[e.From]
		values[i], s.ranks = e.Value(), append(s.ranks, s.n)
	}
	return s
}

// at returns the value of a rank from 1 to n, and an infinity beyond.
func (s ordered) at(rank float64) float64 {
	switch {
	case rank < 1 || rank > s.n:
		return math.Inf(int(math.Copysign(1, rank-1)))
	case s.ranks == nil:
		return s.values[int(rank)-1]
	}
	return s.values[sort.SearchFloat64s(s.ranks, rank)]
}

// below counts the values under x.
func (s ordered) below(x float64) float64 {
	i := sort.SearchFloat64s(s.values, x)
	if s.ranks == nil || i == 0 {
		return float64(i)
	}
	return s.ranks[i-1]
}

func (s ordered) upTo(x float64) float64 { return s.below(math.Nextafter(x, math.Inf(1))) }

// estimate interpolates between order statistics, as R and NumPy do by default.
func (s ordered) estimate() float64 {
	whole, part := math.Modf(1 + (s.n-1)*s.q)
	return s.at(whole) + part*(s.at(min(whole+1, s.n))-s.at(whole))
}

// interval covers the quantile with at most this probability beyond each end.
func (s ordered) interval(tail float64) occam.Interval {
	under, over := family.Binomial{N: s.n, P: s.q}, family.Binomial{N: s.n, P: 1 - s.q}
	return occam.Interval{Lower: s.at(under.Quantile(tail)), Upper: s.at(s.n + 1 - over.Quantile(tail))}
}

// likeliest returns the count under the quantile, from least to most, that is nearest its expectation.
// Values tied with the quantile may count on either side, which is why there is a range.
func (s ordered) likeliest(least, most float64) float64 { return max(least, min(s.n*s.q, most)) }

// misfit returns the deviance of so many values lying under the quantile.
func (s ordered) misfit(under float64) float64 {
	return 2 * (special.Deviance(under, s.n*s.q) + special.Deviance(s.n-under, s.n-s.n*s.q))
}

func (s ordered) misfitOfRank(rank float64) float64 {
	if rank < 0 || rank > s.n+1 {
		return math.Inf(1)
	}
	return s.misfit(s.likeliest(rank-1, rank))
}

func (t *tester) quantile(s ordered, null float64) (Outcome, error) {
	if !special.Finite(null) {
		return Outcome{}, occam.BadSetting("--null is %v, but must be finite", null)
	}
	under := max(s.below(null), min(binomial(s.n, s.q).mode, s.upTo(null)))
	sign, err := t.share(Count{int64(s.n - under), int64(s.n)}, 1-s.q)
	sign.Test, sign.Estimate, sign.Interval, sign.Null = "sign", s.estimate(), s.interval(t.tail()), null
	return qualified(sign, s), err
}

// qualified makes an interval hold its estimate, and doubts an outcome that rests on a thin tail.
func qualified(outcome Outcome, groups ...ordered) Outcome {
	outcome.Lower, outcome.Upper = min(outcome.Lower, outcome.Estimate), max(outcome.Upper, outcome.Estimate)
	thin := func(s ordered) bool { return s.n*min(s.q, 1-s.q) < 4.99 }
	if slices.ContainsFunc(groups, thin) || math.IsInf(outcome.Upper-outcome.Lower, 0) {
		outcome.Doubt = occam.Warn("thin-tail", "so few values lie beyond the quantile that even a large effect may not show, and an interval may have no end; "+
			"get more rows, or use a --quantile nearer 0.5")
	}
	return outcome
}

func (t *tester) quantiles(groups []ordered) (Outcome, error) {
	if len(groups) < 2 {
		return Outcome{}, errOneGroup
	}
	best := commonQuantile{groups: groups, misfit: math.Inf(1)}
	best.search(math.Inf(-1), math.Inf(1))
	counts := make([][]float64, len(groups))
	for i, s := range groups {
		if s.n > maxCount {
			return Outcome{}, errTooMany
		}
		under := s.likeliest(s.below(best.value), s.upTo(best.value))
		counts[i] = []float64{s.n - under, under}
	}
	outcome := newOutcome("quantile")
	if len(groups) > 2 {
		c, err := newContingency(counts)
		if err != nil {
			return Outcome{}, err
		}
		outcome.Statistic, outcome.DF = best.misfit, float64(len(groups)-1)
		outcome.PValue, outcome.LogBF = chiSquareTail(best.misfit, outcome.DF), c.logFactor()
		return qualified(outcome, groups...), nil
	}
	a, b := groups[0], groups[1]
	outcome.Estimate = b.estimate() - a.estimate()
	outcome.Lift = lift(outcome.Estimate, a.estimate())
	allowed := square(t.critical(math.Inf(1)))
	outcome.Lower, outcome.Upper = -widestGap(b, a, allowed), widestGap(a, b, allowed)
	outcome.Statistic = math.Copysign(math.Sqrt(best.misfit), counts[1][0]/b.n-counts[0][0]/a.n) + 0
	outcome.PValue = t.Alternative.pValue(outcome.Statistic, math.Inf(1))
	outcome.LogBF = t.logOddsFactor(tosses{counts[0][0], a.n}, tosses{counts[1][0], b.n})
	return qualified(outcome, a, b), nil
}

// widestGap returns the most by which b's quantile can exceed a's, within this misfit.
func widestGap(a, b ordered, allowed float64) float64 {
	low, start := math.Ceil(a.n*a.q), math.Ceil(b.n*b.q)
	high := start
	for b.misfitOfRank(high+1) <= allowed {
		high++
	}
	widest := math.Inf(-1)
	for ; high >= start; high-- {
		for left := allowed - b.misfitOfRank(high); a.misfitOfRank(low-1) <= left; {
			low--
		}
		widest = max(widest, b.at(high)-a.at(low))
	}
	return widest
}

// A commonQuantile is the value that fits best as the quantile of all groups.
type commonQuantile struct {
	groups        []ordered
	value, misfit float64
}

// search is branch and bound over the values from low to high.
func (c *commonQuantile) search(low, high float64) {
	first, last := math.Inf(1), math.Inf(-1)
	for _, s := range c.groups {
		first, last = min(first, s.at(s.below(low)+1)), max(last, s.at(s.upTo(high)))
	}
	if first > last {
		return
	}
	if first == last {
		if misfit := c.leastMisfit(first, last); misfit < c.misfit {
			c.value, c.misfit = first, misfit
		}
		return
	}
	middle := max(first, min(first/2+last/2, math.Nextafter(last, first)))
	halves := [2][2]float64{{first, middle}, {math.Nextafter(middle, last), last}}
	bounds := [2]float64{c.leastMisfit(first, middle), c.leastMisfit(halves[1][0], last)}
	order := [2]int{0, 1}
	if bounds[1] < bounds[0] {
		order = [2]int{1, 0}
	}
	for _, i := range order {
		if bounds[i] < c.misfit {
			c.search(halves[i][0], halves[i][1])
		}
	}
}

// leastMisfit lets each group choose its own quantile from low to high.
func (c *commonQuantile) leastMisfit(low, high float64) (sum float64) {
	for _, s := range c.groups {
		sum += s.misfit(s.likeliest(s.below(low), s.upTo(high)))
	}
	return sum
}
