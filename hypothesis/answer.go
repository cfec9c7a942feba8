package hypothesis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam/occam/internal/phrase"
)

// A claim is an effect that the answer may speak of: a column's, or one of its arms'.
type claim struct {
	of *Finding
	*Effect
}

// claims are in order of their evidence, the clearest first.
func (f *Fit) claims() []claim {
	claims := make([]claim, 0, len(f.Tests))
	for i := range f.Tests {
		test := &f.Tests[i]
		if test.Arms == nil {
			claims = append(claims, claim{test, &test.Effect})
		}
		for j := range test.Arms {
			claims = append(claims, claim{test, &test.Arms[j]})
		}
	}
	slices.SortFunc(claims, func(a, b claim) int {
		if a.Adjusted != b.Adjusted || a.PValue != b.PValue {
			return cmp.Or(cmp.Compare(a.Adjusted, b.Adjusted), cmp.Compare(a.PValue, b.PValue))
		}
		return cmp.Or(cmp.Compare(b.LogBF, a.LogBF), cmp.Compare(a.of.Name, b.of.Name), cmp.Compare(a.Group, b.Group))
	})
	return claims
}

// alpha is the level at which an effect is called clear.
func (f *Fit) alpha() float64 { return math.Round((1-f.settings.Options.Level)*1e15) / 1e15 }

func (f *Fit) isClear(c claim) bool { return c.Adjusted <= f.alpha() }

// isWeak reports whether an effect is clear although its Bayes factor favours the null, or its widened interval holds it.
func (f *Fit) isWeak(c claim) bool {
	return f.isClear(c) && (c.LogBF < 0 || c.Doubt.Code == widened && c.Lower < c.Null && c.Null < c.Upper)
}

// direction is "higher" or "lower". A clear one-sided test has the direction that it looked for.
func (f *Fit) direction(c claim) string {
	effect := c.Estimate - c.Null
	if alternative := f.settings.Options.Alternative; alternative == Less || alternative == TwoSided && cmp.Or(effect, c.Statistic) < 0 {
		return "lower"
	}
	return "higher"
}

func (f *Fit) answer(claims []claim) string {
	var sentences []string
	if f.Allocation.Broken() {
		sentences = append(sentences, fmt.Sprintf("The groups' sizes do not fit the intended split (%s), so what follows may be biased.", spellP(f.Allocation.PValue)))
	}
	if f.overlooked != "" {
		sentences = append(sentences, fmt.Sprintf("Rows repeat the same %s, so without --unit what follows may overstate the evidence.", f.overlooked))
	}
	switch first := claims[0]; {
	case len(claims) == 1:
		sentences = append(sentences, f.verdict(first), f.evidence("", first.Effect, false))
	case len(f.Tests) == 1:
		sentences = append(sentences, f.armsVerdict(claims), f.count(claims),
			f.evidence(fmt.Sprintf("Across all %d groups, ", len(claims)+1), &first.of.Effect, false))
	default:
		verdict := f.verdict(first)
		if !f.isClear(first) && first.PValue <= f.alpha() && !first.Within(f.settings.Margin) {
			verdict = "Allowing for the number of tests, t" + verdict[1:]
		}
		sentences = append(sentences, f.count(claims), verdict, f.evidence("That is the strongest result: ", first.Effect, true))
		if names := f.clearOnlyTogether(); names != nil {
			sentences = append(sentences, fmt.Sprintf("Taken all at once, the groups do differ in %s.", phrase.And(names)))
		}
	}
	return strings.Join(sentences, " ")
}

// clearOnlyTogether names the columns whose groups differ, though none clearly from the baseline.
func (f *Fit) clearOnlyTogether() (names []string) {
	isClear := func(e Effect) bool { return e.Adjusted <= f.alpha() }
	for i := range f.Tests {
		if test := &f.Tests[i]; test.Arms != nil && isClear(test.Effect) && !slices.ContainsFunc(test.Arms, isClear) {
			names = append(names, test.Name)
		}
	}
	return names
}

// subject names what is estimated.
func (f *Fit) subject(test *Finding) string {
	s, value := f.settings, test.Name
	switch {
	case s.Paired != "":
		value += " minus " + s.Paired
	case test.Event != "":
		value += " = " + test.Event
	}
	if s.Unit != "" {
		value += " (averaged within each " + s.Unit + ")"
	}
	switch {
	case test.Measure == Correlation:
		return "the correlation of " + value + " with " + s.By
	case test.Measure == Quantile && s.Quantile == 0.5:
		return "the median of " + value
	case test.Measure == Quantile:
		return fmt.Sprintf("the %v quantile of %s", s.Quantile, value)
	case test.Event != "":
		return "the share of " + value
	}
	return "the " + string(test.Measure) + " of " + value
}

// verdict says what one effect shows. Lack of evidence is never called no effect; only an interval within the margin is.
func (f *Fit) verdict(c claim) string {
	s, subject := f.settings, f.subject(c.of)
	if c.of.Measure == Mix {
		return f.mixVerdict(c)
	}
	spelled := f.spell(c)
	than, size := "than "+spelled.null, fmt.Sprintf("it is %s (%s)", spelled.estimate, spelled.interval)
	against := "against " + spelled.null
	if c.Group != "" {
		than = fmt.Sprintf("for %s = %s than for the baseline %s", s.By, c.Group, f.Baseline)
		against = fmt.Sprintf("for %s = %s against the baseline %s", s.By, c.Group, f.Baseline)
		size = fmt.Sprintf("the difference is %s (%s)%s", spelled.estimate, spelled.interval, spelled.lift)
	}
	var sentence string
	switch alternative := s.Options.Alternative; {
	case c.Within(s.Margin):
		return fmt.Sprintf("There is no effect beyond the margin of %s in %s %s: %s.", spelled.margin, subject, against, size)
	case f.isWeak(c):
		sentence = fmt.Sprintf("T%s appears %s %s, though the evidence is weak: %s.", subject[1:], f.direction(c), than, size)
	case f.isClear(c):
		sentence = fmt.Sprintf("T%s is %s %s: %s.", subject[1:], f.direction(c), than, size)
	case alternative == TwoSided:
		sentence = fmt.Sprintf("The data do not settle whether %s is higher or lower %s: %s.", subject, than, size)
	case alternative.opposes(c.Lower-c.Null) && alternative.opposes(c.Upper-c.Null):
		sentence = fmt.Sprintf("The data point away from %s being %s %s: %s.", subject, f.direction(c), than, size)
	default:
		sentence = fmt.Sprintf("The data do not settle whether %s is %s %s: %s.", subject, f.direction(c), than, size)
	}
	if s.Margin > 0 {
		sentence += fmt.Sprintf(" The interval is not within the margin of %s.", spelled.margin)
	}
	return sentence
}

// mixVerdict is the verdict on three or more levels, which has no direction.
func (f *Fit) mixVerdict(c claim) string {
	form := "The data do not settle whether the mix of %s differs between the groups of %s."
	switch {
	case f.isWeak(c):
		form = "The mix of %s appears to differ between the groups of %s, though the evidence is weak."
	case f.isClear(c):
		form = "The mix of %s differs between the groups of %s."
	}
	return fmt.Sprintf(form, c.of.Name, f.settings.By)
}

// armsVerdict gives the clearest differences of one column's arms.
func (f *Fit) armsVerdict(claims []claim) string {
	const mostArms = 4
	var arms []string
	for _, c := range claims[:min(len(claims), mostArms)] {
		spelled := f.spell(c)
		arms = append(arms, fmt.Sprintf("%s for %s (%s)", spelled.estimate, c.Group, spelled.interval))
	}
	clearest := ""
	if len(claims) > mostArms {
		clearest = fmt.Sprintf(", in the %d clearest of %s groups", mostArms, phrase.Whole(len(claims)))
	}
	return fmt.Sprintf("Against the baseline %s = %s, the difference in %s is %s%s.", f.settings.By, f.Baseline, f.subject(claims[0].of), phrase.And(arms), clearest)
}

// label names a claim among the others.
func (f *Fit) label(c claim) string {
	name := c.of.Name
	if c.of.Event != "" {
		name += " = " + c.of.Event
	}
	switch {
	case c.of.Arms == nil:
		return name
	case len(f.Tests) == 1:
		return c.Group
	}
	return name + " in " + c.Group
}

// count says which of several effects are clear, and in which direction.
func (f *Fit) count(claims []claim) string {
	s, clear, within := f.settings, 0, 0
	var weak []string
	byDirection := map[string][]string{}
	for _, c := range claims {
		if c.Within(s.Margin) {
			within++
		}
		if f.isWeak(c) {
			weak = append(weak, f.label(c))
		}
		if f.isClear(c) {
			direction := f.direction(c)
			if c.of.Measure == Mix {
				direction = "a different mix"
			}
			clear, byDirection[direction] = clear+1, append(byDirection[direction], f.label(c))
		}
	}
	of := phrase.Count(len(claims), "test")
	switch first := claims[0]; {
	case len(f.Tests) == 1:
		of = phrase.Count(len(claims), "comparison")
	case first.of.Measure == Correlation:
		of = phrase.Count(len(claims), "correlation") + " with " + s.By
	case f.Baseline != "":
		of = fmt.Sprintf("%s against the baseline %s = %s", phrase.Count(len(claims), "comparison"), s.By, f.Baseline)
	}
	sentence := fmt.Sprintf("Of %s, none is clear after the %s correction", of, s.Adjust.Name())
	if clear > 0 {
		sentence = fmt.Sprintf("Of %s, %s %s clear after the %s correction: %s", of, phrase.Whole(clear), phrase.Agree(clear, "is", "are"),
			s.Adjust.Name(), listDirections(byDirection, claims[0].of.Measure == Correlation))
	} else if within < len(claims) {
		sentence += ", which does not rule effects out"
	}
	if weak != nil {
		sentence += fmt.Sprintf(". The evidence is weak for %s, where the Bayes factor or the interval leaves room for the null", phrase.And(weak))
	}
	if within > 0 {
		sentence += fmt.Sprintf(". %s %s within the margin", phrase.Count(within, "interval"), phrase.Agree(within, "lies", "lie"))
	} else if s.Margin > 0 {
		sentence += ". No interval lies within the margin"
	}
	return sentence + "."
}

func listDirections(byDirection map[string][]string, correlations bool) string {
	var parts []string
	for _, direction := range [][2]string{{"higher", "positive"}, {"lower", "negative"}, {"a different mix", ""}} {
		if word, names := direction[0], byDirection[direction[0]]; names != nil {
			if correlations {
				word = direction[1]
			}
			parts = append(parts, word+" for "+phrase.And(names))
		}
	}
	return strings.Join(parts, "; ")
}

// evidence gives the p-value and the Bayes factor, after the start of a sentence.
func (f *Fit) evidence(start string, e *Effect, adjusted bool) string {
	p := spellP(e.PValue)
	if adjusted {
		p = "adjusted " + spellP(e.Adjusted)
	}
	if f.settings.Options.Alternative != TwoSided && !math.IsNaN(e.Estimate) {
		p = "one-sided " + p
	}
	favoured := "neither side"
	switch odds := phrase.Odds(math.Abs(e.LogBF)); {
	case math.Abs(e.LogBF) < math.Log(1.05): // the odds would read 1.0 to 1
	case e.LogBF < 0:
		favoured = "the null " + odds
	default:
		favoured = "an effect " + odds
	}
	return fmt.Sprintf("%s%s, and the Bayes factor favours %s.", cmp.Or(start, "Here "), p, favoured)
}
