package hypothesis

import (
	"errors"
	"fmt"
	"math"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/internal/zellner"
)

// A Sample summarises numbers.
type Sample struct {
	// Name is for messages.
	Name string
	N    int64
	// SD has the divisor N−1.
	Mean, SD float64
	// rest is what Mean lost to rounding, which matters far from zero.
	rest float64
}

func (s Sample) minus(other Sample) float64 { return s.Mean - other.Mean + (s.rest - other.rest) }

func (s Sample) standardError() float64 { return s.SD / math.Sqrt(float64(s.N)) }

// check refuses a sample that no data have, or that has fewer than so many values.
func (s Sample) check(least int64) error {
	name := "the sample"
	if s.Name != "" {
		name = fmt.Sprintf("the group %.80q", s.Name)
	}
	switch {
	case s.N < least:
		return fmt.Errorf("%s needs %d or more values, but has %d", name, least, s.N)
	case s.N > maxCount:
		return errTooMany
	case !special.Finite(s.Mean) || !special.Finite(s.SD*s.SD) || s.SD < 0:
		return fmt.Errorf("%s has mean %v and standard deviation %v, but both must be finite and the second not negative", name, s.Mean, s.SD)
	}
	return nil
}

var (
	errTooMany  = fmt.Errorf("there are more than the %g observations that a test takes", maxCount)
	errConstant = errors.New("the values do not vary")
	errNoNoise  = errors.New("the values do not vary within the groups")
	errOneGroup = errors.New("there are fewer than two groups to compare")
)

// Mean tests a mean against a null value by Student's t. For pairs, pass the
// sample of their differences. The Bayes factor is JZS.
func (o Options) Mean(s Sample, null float64) (Outcome, error) {
	return o.run(func(t *tester) (Outcome, error) { return t.mean(s, null) })
}

// Means tests other's mean minus the baseline's by Welch's t. The Bayes factor
// is JZS at that t and its degrees of freedom.
func (o Options) Means(baseline, other Sample) (Outcome, error) {
	return o.run(func(t *tester) (Outcome, error) { return t.means(baseline, other) })
}

// ANOVA tests whether any means differ by Welch's F, whatever the alternative.
// The Bayes factor is that of a regression on the groups under the JZS prior.
func (o Options) ANOVA(groups ...Sample) (Outcome, error) {
	return o.run(func(t *tester) (Outcome, error) { return t.anova(groups) })
}

func (t *tester) mean(s Sample, null float64) (Outcome, error) {
	switch err := s.check(2); {
	case err != nil:
		return Outcome{}, err
	case !special.Finite(null):
		return Outcome{}, occam.BadSetting("--null is %v, but must be finite", null)
	case s.SD == 0:
		return Outcome{}, errConstant
	}
	n := float64(s.N)
	outcome := t.student("t", s.Mean, s.minus(Sample{Mean: null}), s.standardError(), n-1, n)
	outcome.Null = null
	return outcome, nil
}

func (t *tester) means(a, b Sample) (Outcome, error) {
	within, df, err := t.pool(a, b)
	if err != nil {
		return Outcome{}, err
	}
	return t.compare(a, b, within, df), nil
}

// compare tests b against a. Student's t takes its noise from this sum of squares.
func (t *tester) compare(a, b Sample, within, df float64) Outcome {
	na, nb := float64(a.N), float64(b.N)
	size := na * nb / (na + nb)
	name, standardError := "student", math.Sqrt(within/df/size)
	if !t.EqualVariances {
		name, standardError = "welch", math.Hypot(a.standardError(), b.standardError())
		df = 1 / (square(square(a.standardError()/standardError))/(na-1) + square(square(b.standardError()/standardError))/(nb-1))
	}
	difference := b.minus(a)
	outcome := t.student(name, difference, difference, standardError, df, size)
	outcome.Lift = lift(difference, a.Mean)
	return outcome
}

// student is the t test of an effect, whose standard error is σ/√size.
func (t *tester) student(name string, estimate, effect, standardError, df, size float64) Outcome {
	outcome := newOutcome(name)
	reach := t.critical(df) * standardError
	outcome.Estimate, outcome.Lower, outcome.Upper = estimate, estimate-reach, estimate+reach
	outcome.Statistic, outcome.DF = effect/standardError, df
	outcome.PValue = t.Alternative.pValue(outcome.Statistic, df)
	jzs := zellner.TTest{T: outcome.Statistic, DF: df, Size: size * t.Scale * t.Scale}
	outcome.LogBF = t.Alternative.logFactor(effect,
		func() float64 { return jzs.LogFactor(&t.outer) }, func() float64 { return jzs.LogFactorAgainst(&t.outer) })
	return outcome
}

// pool checks groups, and returns their sum of squares about their own means with its degrees of freedom.
func (t *tester) pool(groups ...Sample) (within, df float64, err error) {
	if len(groups) < 2 {
		return 0, 0, errOneGroup
	}
	for _, g := range groups {
		if err := g.check(1); err != nil {
			return 0, 0, err
		}
		if g.N == 1 && !t.EqualVariances {
			return 0, 0, fmt.Errorf("%w; --equal-variances lets it borrow the others' spread", g.check(2))
		}
		within, df = within+float64(g.N-1)*g.SD*g.SD, df+float64(g.N-1)
	}
	if within == 0 {
		return 0, 0, errNoNoise
	}
	return within, df, nil
}

func (t *tester) anova(groups []Sample) (Outcome, error) {
	within, df, err := t.pool(groups...)
	if err != nil {
		return Outcome{}, err
	}
	slopes := float64(len(groups) - 1)
	between, n := spreadOfMeans(groups, func(g Sample) float64 { return float64(g.N) })
	f := between / within
	if !(f < 1e200) {
		return Outcome{}, errNoNoise
	}
	outcome := fTest("anova", f*df/slopes, slopes, df)
	if !t.EqualVariances {
		pooled := outcome.PValue
		if outcome, err = welchANOVA(groups); err != nil {
			return Outcome{}, err
		}
		if outcome.PValue > max(10*pooled, 0.01) {
			outcome.Doubt = occam.Warn("variances", "the Bayes factor assumes equal variances and may overstate the evidence; Welch's p-value does not")
		}
	}
	h, _ := zellner.NewScore(zellner.JZS, n, 0).Integrate(len(groups)-1, f, 1)
	outcome.LogBF = h + (n-1)/2*math.Log1p(f)
	return outcome, nil
}

func welchANOVA(groups []Sample) (Outcome, error) {
	var constant []string
	least := math.Inf(1)
	for _, g := range groups {
		if g.SD == 0 {
			constant = append(constant, g.Name)
		} else {
			least = min(least, g.standardError())
		}
	}
	if len(constant) > 1 {
		return Outcome{}, fmt.Errorf("the values do not vary in the groups %s; --equal-variances lets them borrow the others' spread", phrase.And(phrase.Quoted(constant)))
	}
	// F has a limit as one group's variance goes to 0, which the floor reaches.
	precision := func(g Sample) float64 { return square(least / max(g.standardError(), 1e-9*least)) }
	between, total := spreadOfMeans(groups, precision)
	k, lambda := float64(len(groups)), 0.0
	for _, g := range groups {
		lambda += square(1-precision(g)/total) / float64(g.N-1) / (k*k - 1)
	}
	return fTest("welch_anova", between/square(least)/(k-1)/(1+2*(k-2)*lambda), k-1, 1/(3*lambda)), nil
}

// spreadOfMeans returns the weighted sum of squares of the means about their weighted mean, and the sum of the weights.
func spreadOfMeans(groups []Sample, weight func(Sample) float64) (squares, total float64) {
	var all moments
	for _, g := range groups {
		all.merge(moments{weight: weight(g), origin: g.Mean, offset: g.rest})
	}
	return all.squares, all.weight
}

func fTest(name string, f, df, df2 float64) Outcome {
	outcome := newOutcome(name)
	outcome.Statistic, outcome.DF, outcome.DF2 = f, df, df2
	outcome.PValue = math.Exp(special.FLogSurvival(f, df, df2))
	return outcome
}

func square(x float64) float64 { return x * x }
