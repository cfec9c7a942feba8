package classify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
)

func (m Model) spelled() string {
	if m == Naive {
		return "naive Bayes"
	}
	return "the " + string(m) + " model"
}

// clearly is the lead, in the log probability of all held-out rows, that makes odds of 20 to 1.
const clearly = 3

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func (f *Fit) answer() string {
	target := f.stats.settings.Target
	if len(f.classes) == 1 {
		return fmt.Sprintf("Every %s so far has the %s %s.", f.unit(), target, f.classes[0])
	}
	if f.Models != nil {
		return f.autoAnswer()
	}
	if len(f.inputs) == 0 {
		return fmt.Sprintf("No feature, taken alone, shows evidence of depending on %s, so naive Bayes predicts only how common each class is.", target)
	}
	answer := fmt.Sprintf("%s predicts %s from %s.", capital(f.Model.spelled()), target, f.usedFeatures())
	if f.check != nil {
		t := f.check.tally(len(f.classes))
		answer += fmt.Sprintf(" It is right for %s of %s that it was fitted to, which flatters it (the commonest class: %s); --model auto tests it on others.",
			phrase.Percent(t.accuracy()), phrase.Count(int64(simd.Sum(t.rows)), f.unit()), phrase.Percent(t.baseline()))
	}
	return answer
}

func (f *Fit) usedFeatures() string {
	var names []string
	for _, i := range f.byEvidence() {
		if f.Features[i].Used {
			names = append(names, f.Features[i].Name)
		}
	}
	if len(names) > 4 {
		return fmt.Sprintf("%s, of which %s tell most on their own", phrase.Count(len(names), "feature"), phrase.And(names[:3]))
	}
	return phrase.And(names)
}

func (f *Fit) autoAnswer() string {
	best, t, target := f.Models[0], f.check.tally(len(f.classes)), f.stats.settings.Target
	var blind float64 // the log score of the classes' shares
	for class, rows := range t.rows {
		blind += rows * f.naive.logPriors[class] / simd.Sum(t.rows)
	}
	right := fmt.Sprintf("is right for %s of held-out %ss, against %s for always naming the commonest class.",
		phrase.Percent(best.Accuracy), f.unit(), phrase.Percent(t.baseline()))
	if (best.LogScore-blind)*simd.Sum(t.rows) < clearly {
		return fmt.Sprintf("No model clearly predicts %s better than how common each class is. The best, %s, %s", target, best.Model.spelled(), right)
	}
	if len(f.Models) == 1 {
		return fmt.Sprintf("Naive Bayes predicts %s from %s. It %s", target, f.usedFeatures(), right)
	}
	answer := fmt.Sprintf("Of %d models, %s predicts %s best. It %s", len(f.Models), best.Model.spelled(), target, right)
	if unread := f.onlyForNaive(); unread != nil { // so a difference is not the cost of the assumption
		return answer + fmt.Sprintf(" Only naive Bayes reads %s.", phrase.And(unread))
	}
	naive := f.Models[max(slices.IndexFunc(f.Models, func(s Score) bool { return s.Model == Naive }), 0)]
	switch cost := best.LogScore - naive.LogScore; {
	case best.Model == Naive:
		return answer + " So the naive assumption costs nothing here."
	case cost < 2*naive.Error:
		return answer + fmt.Sprintf(" Naive Bayes is right for %s, and its probabilities are not clearly worse.", phrase.Percent(naive.Accuracy))
	default:
		return answer + fmt.Sprintf(" Naive Bayes is right for %s; its assumption costs %.2g in log score.", phrase.Percent(naive.Accuracy), cost)
	}
}

// onlyForNaive names the texts and sequences.
func (f *Fit) onlyForNaive() (names []string) {
	for i, feature := range f.Features {
		if f.tokensOf(i) != nil {
			names = append(names, feature.Name)
		}
	}
	return names
}
