package power

import (
	"cmp"
	"fmt"
	"math"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/special"
)

// A Plan is a study with its size, an effect, and its power to detect that.
type Plan struct {
	// Study has its defaults filled in.
	Study
	// N counts the observations in each group, or the pairs.
	N      int64
	Effect float64
	// Power is the chance of rejecting the null hypothesis, in either tail.
	Power float64
	// Target is the power that was asked for, or 0.
	Target float64

	solved unknown
}

// An unknown is the one of the three that was solved for.
type unknown string

const (
	forPower  unknown = "power"
	forN      unknown = "n"
	forEffect unknown = "effect"
)

// Power returns the plan that has this effect and size.
func (s Study) Power(effect float64, n int64) (Plan, error) {
	s, err := s.checked()
	if err = cmp.Or(err, s.checkEffect(effect), s.checkN(n)); err != nil {
		return Plan{}, err
	}
	return s.plan(effect, n, 0, forPower)
}

// SampleSize returns the plan with the least n that has this power to detect
// the effect. It is an error if none up to 10¹² has.
func (s Study) SampleSize(effect, power float64) (Plan, error) {
	s, err := s.checked()
	if err = cmp.Or(err, s.checkEffect(effect), checkPower(power)); err != nil {
		return Plan{}, err
	}
	// Doubling brackets the size, and halving finds it. A biased test's power may
	// dip under alpha at first, but rises once it has passed its starting value.
	short, enough := s.leastN()-1, s.leastN()
	for ; s.curve(enough)(effect) < power; short, enough = enough, min(2*enough, maxN) {
		if enough == maxN {
			return Plan{}, s.noSize(effect, power)
		}
	}
	for enough-short > 1 {
		if middle := (short + enough) / 2; s.curve(middle)(effect) < power {
			short = middle
		} else {
			enough = middle
		}
	}
	return s.plan(effect, enough, power, forN)
}

func (s Study) noSize(effect, power float64) error {
	most := s.curve(maxN)(effect)
	switch {
	case effect == 0:
		return occam.BadSetting("no n reaches --power %v: with --effect 0 the power is alpha, %v, at every n; give the least effect that would matter", power, s.Alpha)
	case s.Statistic == Difference:
		return occam.BadSetting("no n reaches --power %v: that of --statistic difference is %.4g at every n; use --statistic product or squares", power, most)
	}
	return occam.BadSetting("no n up to %s reaches --power %v with --effect %v: the power there is %.4g; give a larger effect", phrase.Whole(int64(maxN)), power, effect, most)
}

// LeastEffect returns the plan with the least positive effect that n
// observations have this power to detect. It is an error if there is none.
func (s Study) LeastEffect(n int64, power float64) (Plan, error) {
	s, err := s.checked()
	if err = cmp.Or(err, s.checkN(n), checkPower(power)); err != nil {
		return Plan{}, err
	}
	if power <= s.Alpha {
		return Plan{}, occam.BadSetting("--power is %v, but must be above --alpha, %v, which is the power with no effect at all", power, s.Alpha)
	}
	// The power need not rise with the effect, so the first crossing is sought in small steps.
	curve, below, most := s.curve(n), 0.0, s.Alpha
	for effect := range s.risingEffects {
		reached := curve(effect)
		if !(reached < power) {
			return s.plan(special.Solve(func(e float64) float64 { return curve(e) - power }, below, effect), n, power, forEffect)
		}
		below, most = effect, max(most, reached)
	}
	if s.Statistic == Difference {
		return Plan{}, occam.BadSetting("no positive effect reaches --power %v: a positive correlation only lowers that of --statistic difference; use --statistic product or squares", power)
	}
	return Plan{}, occam.BadSetting("no positive effect reaches --power %v with --n %d: the most is about %.3g; give a larger n", power, n, most)
}

// risingEffects steps through the positive effects, by doubling but for a
// finite range's upper part, which it crosses in 64 even steps.
func (s Study) risingEffects(yield func(float64) bool) {
	_, high := s.effects()
	for effect := min(1, high) / (1 << 30); yield(effect) && effect < high; {
		effect = min(2*effect, effect+high/64, high)
	}
}

func (s Study) plan(effect float64, n int64, target float64, solved unknown) (Plan, error) {
	power := s.curve(n)(effect)
	if math.IsNaN(power) {
		return Plan{}, fmt.Errorf("the power of %s at --effect %v, --n %d and --alpha %v could not be computed; try less extreme values", s.Design, effect, n, s.Alpha)
	}
	return Plan{s, n, effect, power, target, solved}, nil
}
