package power

import (
	"fmt"
	"math"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

// Result describes a plan that a [Study] made, with what other powers would take and the power curves.
func (p Plan) Result() occam.Result {
	result := occam.Result{Command: "power", Answer: p.answer() + p.exactTest(), Notes: []string{p.method()},
		Summary: p.summary(), Tables: []occam.Table{p.targets()}, Warnings: p.warnings(),
		Plots: []occam.Plot{p.againstEffect(), p.againstSize()}}
	if p.solved == forN && p.N == p.leastN() {
		result.Notes = append(result.Notes, "No smaller sample can be tested.")
	}
	return result
}

func (p Plan) summary() []occam.Fact {
	facts := []occam.Fact{{Name: "test", Value: string(p.Design)}}
	switch p.Design {
	case Proportions:
		facts = append(facts, occam.Fact{Name: "base", Value: p.Base})
	case Rho:
		facts = append(facts, occam.Fact{Name: "statistic", Value: string(p.Statistic)})
	}
	facts = append(facts, []occam.Fact{{Name: "effect", Value: p.Effect}, {Name: "n", Value: p.N},
		{Name: "power", Value: p.Power}, {Name: "alpha", Value: p.Alpha}, {Name: "solved_for", Value: string(p.solved)}}...)
	if p.Target > 0 {
		facts = append(facts, occam.Fact{Name: "target_power", Value: p.Target})
	}
	return facts
}

func (p Plan) answer() string {
	test := fmt.Sprintf("a two-sided test at alpha %v", p.Alpha)
	if p.Design == Rho {
		test += " by the statistic " + string(p.Statistic)
	}
	switch {
	case p.solved == forN:
		return fmt.Sprintf("It takes %s to detect %s with %s power, in %s.", p.size(), p.effect(), percent(p.Target), test)
	case p.solved == forEffect:
		return fmt.Sprintf("With %s, the least positive effect that %s detects with %s power is %s.", p.size(), test, percent(p.Target), p.effect())
	case p.Effect == 0:
		return fmt.Sprintf("With no effect, %s rejects %s of the time, whatever the size of the sample.", test, percent(p.Alpha))
	}
	return fmt.Sprintf("With %s, %s has %s power to detect %s.", p.size(), test, roundedPower(p.Power), p.effect())
}

// exactTest says what Fisher's test needs for the same power, if it would fall short by a point
// or more. It is much like the normal test with a correction for continuity (Fleiss's formula).
func (p Plan) exactTest() string {
	n, gap := float64(p.N), math.Abs(p.Effect)
	if p.Design != Proportions || gap == 0 {
		return ""
	}
	if p.Power-p.formula(math.Pow(max(0, n-1/gap), 2)/n)(p.Effect) < 0.01 {
		return ""
	}
	needed := math.Ceil(n / 4 * math.Pow(1+math.Sqrt(1+4/(n*gap)), 2))
	return fmt.Sprintf(" Fisher's exact test, which occam test makes, needs about %s in each group for that power.", phrase.Whole(int64(needed)))
}

// percent spells a share that was given, without rounding it.
func percent(share float64) string { return fmt.Sprintf("%.10g%%", 100*share) }

// roundedPower never claims certainty, which rounding alone can reach.
func roundedPower(power float64) string { return phrase.Percent(min(max(power, 1e-9), 1-1e-9)) }

func (p Plan) size() string {
	switch p.Design {
	case T, Proportions:
		return fmt.Sprintf("%s in each group (%s in all)", phrase.Count(p.N, "observation"), phrase.Whole(2*p.N))
	case OneSample:
		return phrase.Count(p.N, "observation")
	}
	return phrase.Count(p.N, "pair")
}

func (p Plan) effect() string {
	size := fmt.Sprint(p.Effect)
	if p.solved == forEffect {
		size = fmt.Sprintf("%.*g", digitsToTell(p.Effect, 1-p.Effect), p.Effect) // a correlation must not round to 1
	}
	deviations := " standard deviations"
	if math.Abs(p.Effect) == 1 {
		deviations = " standard deviation"
	}
	switch p.Design {
	case T:
		return "a difference in means of " + size + deviations
	case OneSample:
		return "a mean " + size + deviations + " from the null value"
	case Proportions:
		return fmt.Sprintf("a change in share from %s to %.*g%%", percent(p.Base), digitsToTell(p.Base, p.Effect), 100*(p.Base+p.Effect))
	}
	return "a correlation of " + size
}

// digitsToTell returns the significant digits, 4 or more, that show two of a gap beside a value.
func digitsToTell(value, gap float64) int {
	return int(min(15, max(4, 2+math.Ceil(math.Log10(value/math.Abs(gap))))))
}

func (p Plan) method() string {
	const tails = " Power counts rejections in both tails."
	switch p.Design {
	case T:
		return "This is exact for Student's t on normal groups of equal size and spread." + tails
	case OneSample:
		return "This is exact for Student's t on normal values. For pairs, the standard deviation is that of their differences." + tails
	case Proportions:
		return "This is the normal approximation, with the pooled variance under the null hypothesis." + tails
	case Correlation:
		return "This is Fisher's approximation for normal pairs: atanh r is normal, with variance 1/(n−3). Heavy tails cost a few points of power." + tails
	}
	return "This is exact for normal pairs known to have mean 0 and variance 1; if those are estimated, use the test correlation." + tails
}

// Below these sizes the normal approximations are rough.
const (
	leastEvents = 5
	leastPairs  = 10
)

func (p Plan) warnings() []occam.Warning {
	other := p.Base + p.Effect
	switch rarest := float64(p.N) * max(0, min(p.Base, 1-p.Base, other, 1-other)); {
	case p.Design == Proportions && rarest < leastEvents:
		return []occam.Warning{occam.Warn("approximate", "A group expects only %.2g of its rarer outcome, so the normal approximation is rough and an exact test may have less power; allow a larger n.", rarest)}
	case p.Design == Correlation && p.N < leastPairs:
		return []occam.Warning{occam.Warn("approximate", "Fisher's approximation is rough for fewer than %d pairs; allow a larger n.", leastPairs)}
	case p.Statistic == Difference:
		return []occam.Warning{occam.Warn("biased", "The statistic difference gains nothing from a larger n, and rejects less often under a positive correlation than under none; use --statistic product or squares.")}
	case p.Design == Rho && p.Power < p.Alpha*(1-1e-6):
		return []occam.Warning{occam.Warn("biased", "The test rejects less often at this effect than with none; use a larger n, or another --statistic.")}
	}
	return nil
}

// targets leaves a cell missing where its power cannot be reached.
func (p Plan) targets() occam.Table {
	table := occam.Table{Name: "targets", Title: "For each power, the n that this effect needs, and the least effect that this n detects", Columns: []string{"power", "n", "effect"}}
	for _, power := range []float64{0.5, 0.8, 0.9, 0.95, 0.99} {
		row := []any{power, nil, nil}
		if plan, err := p.SampleSize(p.Effect, power*(1-1e-12)); err == nil { // a solved effect meets its power only to rounding
			row[1] = plan.N
		}
		if plan, err := p.LeastEffect(p.N, power); err == nil {
			row[2] = plan.Effect
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}
