package regress

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam/internal/phrase"
)

const noTerms = "There are no terms to explain %s with, so only its mean is fitted."

func (f *Fit) answer(level float64) string {
	var answer string
	switch p := f.posterior; {
	case len(p.Models) > 1:
		answer = f.formulasAnswer()
	case p.Models != nil || p.settings.Prior.fitsFull():
		answer = f.oneModelAnswer()
	default:
		answer = f.subsetsAnswer()
	}
	if p := f.posterior; f.found.Adjusted != nil && (p.Models != nil || p.settings.Prior.fitsFull()) {
		answer = fmt.Sprintf("The counts vary %.3g times as much as Poisson's, so what follows is too certain; use --family quasipoisson. %s", f.found.Dispersion, answer)
	}
	if effects := f.Effects(level); len(effects) == 1 {
		e, what := effects[0], "effect"
		if name := f.ratioName(); name != "" {
			e.Estimate, e.Lower, e.Upper, what = math.Exp(e.Estimate), math.Exp(e.Lower), math.Exp(e.Upper), name+" ratio"
		}
		answer += fmt.Sprintf(" Adjusted for all other terms, the %s of %s is %.4g (%s interval %.4g to %.4g).",
			what, e.Name, e.Estimate, phrase.Level(level), e.Lower, e.Upper)
	}
	return answer
}

// subject names what is explained: the target, and for a logistic regression its event and baseline.
func (f *Fit) subject() string {
	response := f.stats.rows.Plan.Response()
	if classes := f.posterior.classes; classes != nil {
		return fmt.Sprintf("%s=%s (not %s)", response, classes[1], classes[0])
	}
	return response
}

// ratioName says what the coefficients are logarithms of, if anything.
func (f *Fit) ratioName() string {
	switch {
	case f.Family == Logistic:
		return "odds"
	case f.Family.counts():
		return "rate"
	}
	return ""
}

func (f *Fit) explained(model scored) string {
	if f.Family == Gaussian {
		return phrase.Percent(1-model.RSS) + " of the variance"
	}
	return phrase.Percent(1-model.RSS) + " of the deviance"
}

// chance spells a probability, which is 1 only by rounding.
func chance(p float64) string { return phrase.Percent(min(p, 0.9999)) }

// byInclusion returns the terms, the likeliest first.
func (f *Fit) byInclusion() []Term {
	return slices.SortedStableFunc(slices.Values(f.Terms), func(a, b Term) int { return cmp.Compare(b.Adjusted, a.Adjusted) })
}

func (f *Fit) subsetsAnswer() string {
	response, best, terms := f.subject(), f.found.Models[0], f.byInclusion()
	var likely, kept []string
	for _, term := range terms {
		if slices.Contains(f.stats.settings.Keep, term.Name) {
			kept = append(kept, term.Name)
		} else if term.Adjusted > 0.5 {
			likely = append(likely, fmt.Sprintf("%s (%s)", term.Name, chance(term.Adjusted)))
		}
	}
	answer := fmt.Sprintf("%s probably depends on %s", response, phrase.And(likely))
	switch {
	case len(terms) == 0:
		return fmt.Sprintf(noTerms, response)
	case len(kept) == len(terms):
		return f.oneModelAnswer()
	case len(likely) == 0:
		next := terms[slices.IndexFunc(terms, func(t Term) bool { return !slices.Contains(kept, t.Name) })]
		answer = fmt.Sprintf("No term is likely to matter for %s (the likeliest is %s, at %s)", response, next.Name, phrase.Percent(next.Adjusted))
	}
	if len(kept) > 0 {
		answer += fmt.Sprintf(", given %s", phrase.And(kept))
	}
	if f.found.Adjusted != nil {
		return fmt.Sprintf("%s, allowing for counts that vary %.3g times as much as Poisson's.", answer, f.found.Dispersion)
	}
	if len(best.Terms) == 0 {
		return fmt.Sprintf("%s. The best model has only an intercept, with probability %s.", answer, chance(best.Probability))
	}
	name := ", " + best.Name + ","
	if len(best.Terms) > 6 && len(best.Terms) == len(terms) {
		name = fmt.Sprintf(", with all %d terms,", len(terms))
	} else if len(best.Terms) > 6 {
		name = fmt.Sprintf(", with %d of the %d terms,", len(best.Terms), len(terms))
	}
	return fmt.Sprintf("%s. The best model%s has probability %s and explains %s.", answer, name, chance(best.Probability), f.explained(best))
}

func (f *Fit) formulasAnswer() string {
	best, next := f.found.Models[0], f.found.Models[1]
	answer := fmt.Sprintf("The best of the %d formulas for %s is %s, with probability %s",
		len(f.Models), f.subject(), best.Name, chance(best.Probability))
	if next.Impossible {
		return answer + "; no other can be fitted."
	}
	return fmt.Sprintf("%s: the data favour it %s over %s.", answer, phrase.Odds(best.LogEvidence-next.LogEvidence), next.Name)
}

func (f *Fit) oneModelAnswer() string {
	response, best := f.subject(), f.found.Models[0]
	name := best.Name
	switch {
	case len(f.Terms) == 0:
		return fmt.Sprintf(noTerms, response)
	case len(best.Terms) == 0:
		return fmt.Sprintf("No term helps to explain %s: the evidence is highest with every slope at 0.", response)
	case len(best.Terms) > 6 && len(best.Terms) == len(f.Terms):
		name = fmt.Sprintf("the model of all %s terms", phrase.Whole(len(f.Terms)))
	case len(best.Terms) > 6:
		name = fmt.Sprintf("the model of %s of the %s terms", phrase.Whole(len(best.Terms)), phrase.Whole(len(f.Terms)))
	}
	if f.warnsOf(noNoise) {
		return fmt.Sprintf("For %s, %s passes through every row, so its evidence says little about how well it predicts.", response, name)
	}
	if best.LogEvidence < 0 {
		return fmt.Sprintf("For %s, the data favour a constant %s over %s.", response, phrase.Odds(-best.LogEvidence), name)
	}
	answer := fmt.Sprintf("For %s, the data favour %s %s over a constant.", response, name, phrase.Odds(best.LogEvidence))
	if best.RSS > 0 {
		answer += fmt.Sprintf(" It explains %s.", f.explained(best))
	}
	return answer
}
