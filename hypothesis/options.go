// Package hypothesis asks whether there is an effect, and answers three ways at
// once: an estimate with its interval, a p-value and a Bayes factor.
//
// [Test] reads a table, chooses a test for each column by its kind, and corrects
// for their number. The methods of [Options] are the same tests on summary
// statistics and counts.
package hypothesis

import (
	"cmp"
	"errors"
	"math"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/special"
)

// An Alternative is the side on which an effect is looked for.
type Alternative string

// The alternatives. One side also cuts the Bayes factor's prior to that side.
const (
	TwoSided Alternative = "two-sided"
	Less     Alternative = "less"
	Greater  Alternative = "greater"
)

// DefaultScale is the scale of the Cauchy prior on a mean's effect, in standard deviations.
const DefaultScale = math.Sqrt2 / 2

// maxCount is the most observations that a test takes.
const maxCount = 1e12

// Options are what all tests share. The zero value is two-sided, with 95% intervals.
type Options struct {
	Alternative Alternative
	// Level is the mass of intervals, which are equal-tailed under any alternative.
	Level float64
	// Scale is that of the t tests' Cauchy prior; 0 means DefaultScale.
	Scale float64
	// EqualVariances replaces Welch's tests by Student's t and the classical F.
	EqualVariances bool
}

func (o Options) withDefaults() (Options, error) {
	o.Alternative, o.Level, o.Scale = cmp.Or(o.Alternative, TwoSided), cmp.Or(o.Level, occam.DefaultLevel), cmp.Or(o.Scale, DefaultScale)
	switch {
	case o.Alternative != TwoSided && o.Alternative != Less && o.Alternative != Greater:
		return o, occam.BadSetting("--alternative is %.80q, but must be two-sided, less or greater", o.Alternative)
	case !(0.001 <= o.Scale && o.Scale <= 1000):
		return o, occam.BadSetting("--scale is %v, but must be from 0.001 to 1000 standard deviations", o.Scale)
	}
	return o, occam.CheckLevel(o.Level)
}

// tail returns the mass beyond each end of an interval.
func (o Options) tail() float64 { return (1 - o.Level) / 2 }

// An Outcome is the result of one test. What does not apply to the test is NaN.
type Outcome struct {
	// Test names the classical test, such as "welch".
	Test string
	// Estimate is a mean, a share, a quantile, a difference of those or a
	// correlation. A test of many groups at once has none.
	Estimate float64
	occam.Interval
	// Null is the estimate's value if there is no effect.
	Null float64
	// Lift is a difference over the baseline's own value, unless that is 0.
	Lift float64
	// Statistic has DF degrees of freedom, and an F also DF2 in its denominator.
	Statistic, DF, DF2 float64
	PValue             float64
	// LogBF is the logarithm of the Bayes factor for an effect against none.
	LogBF float64
	// Doubt, if it has a code, says why a number here may mislead. Its message is a clause.
	Doubt occam.Warning
}

func newOutcome(test string) Outcome {
	none := math.NaN()
	return Outcome{Test: test, Estimate: none, Lower: none, Upper: none,
		Lift: none, Statistic: none, DF: none, DF2: none}
}

// run applies the defaults to a test, and lets no failed number through.
func (o Options) run(test func(*tester) (Outcome, error)) (Outcome, error) {
	o, err := o.withDefaults()
	if err != nil {
		return Outcome{}, err
	}
	return finished(test(&tester{Options: o}))
}

func finished(outcome Outcome, err error) (Outcome, error) {
	if err == nil && (math.IsNaN(outcome.PValue) || !special.Finite(outcome.LogBF)) {
		err = errors.New("the effect is too many standard errors wide for floating-point numbers")
	}
	if err != nil {
		return Outcome{}, err
	}
	return outcome, nil
}

// A tester is checked options, with the memory that one goroutine's integrals reuse.
type tester struct {
	Options
	outer, inner special.Rule
	sorter       index.Sorter
	// oddsFactors are remembered, since many columns have the same counts, and most do about a quantile.
	oddsFactors map[[2]tosses]float64
	// last is the latest critical value, which the next column is likely to need too.
	last struct{ df, value float64 }
}

// critical returns how many standard errors an interval reaches; df = +Inf is the normal.
func (t *tester) critical(df float64) float64 {
	if t.last.df != df {
		t.last.df, t.last.value = df, -special.TQuantile(t.tail(), df)
	}
	return t.last.value
}

// pValue returns the p-value of a t statistic; df = +Inf is the normal.
func (a Alternative) pValue(t, df float64) float64 {
	switch a {
	case Less:
		return math.Exp(special.TLogSurvival(-t, df))
	case Greater:
		return math.Exp(special.TLogSurvival(t, df))
	}
	return min(1, 2*math.Exp(special.TLogSurvival(math.Abs(t), df)))
}

// opposes reports whether an effect of this sign is on the side that is not looked for.
func (a Alternative) opposes(effect float64) bool {
	return a == Less && effect > 0 || a == Greater && effect < 0
}

// logFactor returns ln BF under a symmetric prior cut to the alternative, from
// the factors of the whole prior and of the half that opposes the effect. The
// halves average to the whole and the opposing one is the lesser, so the other
// follows by a subtraction that loses nothing.
func (a Alternative) logFactor(effect float64, whole, against func() float64) float64 {
	switch {
	case a == TwoSided:
		return whole()
	case a.opposes(effect):
		return against()
	}
	both := whole()
	return both + math.Log(2-math.Exp(against()-both))
}

func lift(difference, baseline float64) float64 {
	if baseline != 0 {
		return difference / baseline
	}
	return math.NaN()
}

// chiSquareTail returns P(χ² > x).
func chiSquareTail(x, df float64) float64 {
	_, logUpper := special.LogIncompleteGamma(df/2, x/2)
	return math.Exp(logUpper)
}
