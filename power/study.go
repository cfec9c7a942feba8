// Package power plans studies. A [Study] gives any one of the power of a test,
// the size of its sample and the effect that it detects from the other two. A
// [Simulation] estimates the power of any statistic, and the error rates of any
// correction for multiple testing.
package power

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

// A Design is a two-sided test, and the meaning of its effect. The zero value is [T].
type Design string

// The designs.
const (
	T           Design = "t"           // two groups of n, whose means differ by the effect in standard deviations
	OneSample   Design = "one-sample"  // n values or paired differences, whose mean is the effect in standard deviations
	Proportions Design = "proportions" // two groups of n, whose shares are Base and Base + effect
	Correlation Design = "correlation" // n pairs whose correlation is the effect, by Fisher's z
	Rho         Design = "rho"         // n standard normal pairs whose correlation is the effect, by a [Statistic]
)

// Designs lists the designs.
func Designs() []Design { return []Design{T, OneSample, Proportions, Correlation, Rho} }

// A Statistic tests ρ = 0 for pairs (x, y) known to have mean 0 and variance 1. The zero value is [Product].
type Statistic string

// The statistics, and their laws; U and V are independent χ² with n degrees of freedom.
const (
	Difference Statistic = "difference" // Σ(x−y)/√(2n) ~ N(0, 1−ρ)
	Squares    Statistic = "squares"    // Σ(x−y)²/(2n) ~ (1−ρ)U/n
	Product    Statistic = "product"    // Σxy ~ ((1+ρ)U − (1−ρ)V)/2
)

// The limits within which the answers keep their digits.
const (
	maxN       = 1_000_000_000_000
	leastAlpha = 1e-100
	mostPower  = 0.999999999
)

// A Study is a test that is to be made.
type Study struct {
	Design Design
	// Alpha is the test's level, half in each tail; 0 means [occam.DefaultAlpha].
	Alpha float64
	// Base is the first group's share, for [Proportions] only.
	Base float64
	// Statistic is for [Rho] only.
	Statistic Statistic
}

// checked returns the study with its defaults filled in.
func (s Study) checked() (Study, error) {
	s.Design, s.Alpha = cmp.Or(s.Design, T), cmp.Or(s.Alpha, occam.DefaultAlpha)
	if s.Design == Rho {
		s.Statistic = cmp.Or(s.Statistic, Product)
	}
	switch {
	case !slices.Contains(Designs(), s.Design):
		return s, occam.BadSetting("the test is %.80q, but must be t, one-sample, proportions, correlation or rho", s.Design)
	case s.Design != Rho && s.Statistic != "":
		return s, occam.BadSetting("--statistic goes with the test rho, not with %s", s.Design)
	case s.Design == Rho && !slices.Contains([]Statistic{Difference, Squares, Product}, s.Statistic):
		return s, occam.BadSetting("--statistic is %.80q, but must be difference, squares or product", s.Statistic)
	case s.Design != Proportions && s.Base != 0:
		return s, occam.BadSetting("--base goes with the test proportions, not with %s", s.Design)
	case s.Design == Proportions && !(0 < s.Base && s.Base < 1):
		return s, occam.BadSetting("proportions needs --base, the first group's share, above 0 and below 1: such as 0.1 for 10%%")
	case 0 < s.Alpha && s.Alpha < leastAlpha:
		return s, occam.BadSetting("--alpha is %v, but must be at least %v", s.Alpha, leastAlpha)
	}
	return s, occam.CheckAlpha(s.Alpha)
}

// leastN is the smallest sample that the test can be made on.
func (s Study) leastN() int64 {
	switch s.Design {
	case T, OneSample:
		return 2
	case Correlation:
		return 4
	}
	return 1
}

// effects returns the ends of the range of effects.
func (s Study) effects() (low, high float64) {
	const nearlyOne = 1 - 1e-15
	switch s.Design {
	case T, OneSample:
		return -math.MaxFloat64, math.MaxFloat64
	case Proportions:
		return -s.Base, 1 - s.Base
	}
	return -nearlyOne, nearlyOne
}

func (s Study) checkN(n int64) error {
	if n < s.leastN() || n > maxN {
		return occam.BadSetting("--n is %d, but for %s must be from %d to %s", n, s.Design, s.leastN(), phrase.Whole(int64(maxN)))
	}
	return nil
}

func (s Study) checkEffect(effect float64) error {
	const rounding = 1e-15 // 1 − 0.9 is less than 0.1
	low, high := s.effects()
	switch {
	case math.IsNaN(effect) || math.IsInf(effect, 0):
		return occam.BadSetting("--effect is %v, but must be a finite number", effect)
	case s.Design == Proportions && (effect < low || effect > high+rounding):
		return occam.BadSetting("--effect %v takes the share from --base %v to %.6g, but that must lie from 0 to 1; the effect is the difference of the shares", effect, s.Base, s.Base+effect)
	case s.Design != Proportions && (effect < low || effect > high):
		return occam.BadSetting("--effect is %v, but a correlation must lie between -1 and 1", effect)
	}
	return nil
}

func checkPower(power float64) error {
	if !(0 < power && power <= mostPower) {
		return occam.BadSetting("--power is %v, but must be above 0 and at most %v, such as 0.8", power, mostPower)
	}
	return nil
}
