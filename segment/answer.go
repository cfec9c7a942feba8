package segment

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

// explained names what the laws give.
func (p *problem) explained() string {
	if p.logistic() {
		return fmt.Sprintf("log odds of %s=%s", p.settings.Target, p.classes[1])
	}
	return p.settings.Target
}

// longestAnswer is how many letters may describe the segments; past it the answer leaves their laws, and then who is in them, to the table.
const longestAnswer = 330

// With fewer rows than this, laws that are alike often pass for one, and the evidence is sure of it.
const fewRows = 80

// caveats are the warnings that would make the answer misleading if it left them out.
var caveats = []struct{ code, text string }{{alikeCode, "Two of them may differ only in noise"}, {unevenCode, "Within a segment the groups still differ"},
	{skewedCode, "Skewed noise makes that number unsure"}, {unplacedCode, "Some groups fit no law"}, {misfitCode, "Some rows fit badly"}}

func (f *Fit) answer() string {
	sentences := []string{f.verdict()}
	for _, caveat := range caveats {
		if f.warns(caveat.code) {
			sentences = append(sentences, caveat.text+"; see the warning.")
		}
	}
	if f.Rows < fewRows && len(f.Models) > 1 {
		sentences = append(sentences, "So few rows may hide more.")
	}
	if len(f.Segments) == 1 && 2*f.tested() < len(f.found.Groups) {
		sentences = append(sentences, "Most groups are too small to show a law, so look also for hidden ones, without --by.")
	}
	if len(f.Segments) == 1 {
		return strings.Join(append(sentences, "The law is "+f.equation(0)+"."), " ")
	}
	var full, brief []string
	for i, s := range f.Segments {
		who := phrase.Percent(s.Rows/float64(f.Rows)) + " of rows" + f.where(i)
		full, brief = append(full, fmt.Sprintf("Segment %s (%s) has %s.", s.Name, who, f.equation(i))), append(brief, fmt.Sprintf("Segment %s has %s.", s.Name, who))
	}
	fits := func(list []string) bool { return utf8.RuneCountInString(strings.Join(list, " ")) <= longestAnswer }
	switch {
	case fits(full):
		sentences = append(sentences, full...)
	case fits(brief):
		sentences = append(append(sentences, brief...), "The table has their laws.")
	default:
		sentences = append(sentences, "The table has each segment's rows and law.")
	}
	if f.gated() && !slices.ContainsFunc(f.Segments, func(s Segment) bool { return s.Who != "" }) {
		sentences = append(sentences, "No simple rule on the features says which row follows which.")
	}
	return strings.Join(sentences, " ")
}

func (f *Fit) warns(code string) bool {
	return slices.ContainsFunc(f.Warnings, func(w occam.Warning) bool { return w.Code == code })
}

// equation spells a segment's law with its noise.
func (f *Fit) equation(i int) string {
	switch s := f.Segments[i]; {
	case f.problem.logistic():
		return "log odds = " + s.Law
	case f.found.Segments[i].Exact:
		return f.problem.settings.Target + " = " + s.Law + ", exactly"
	case f.found.Segments[i].Lumps != nil:
		return f.problem.settings.Target + " = " + s.Law + ", with skewed noise of sd " + threeDigits(s.Noise, math.Inf(1))
	default:
		return f.problem.settings.Target + " = " + s.Law + ", with noise of sd " + threeDigits(s.Noise, math.Inf(1))
	}
}

// where goes on from a segment's share of the rows to which they are.
func (f *Fit) where(i int) string {
	switch rule := f.found.Segments[i].Who; {
	case f.levels != nil:
		return ": " + f.Segments[i].Who
	case rule == nil:
		return ""
	case rule.Inside >= 0.5 && rule.Covers >= 0.5:
		return ", mostly where " + rule.Where
	default:
		return ", commoner where " + rule.Where
	}
}

func (f *Fit) gated() bool { return f.problem.settings.Gate == Softmax && f.problem.size() > 1 }

// verdict says how many laws there are, and how sure that is.
func (f *Fit) verdict() string {
	p, k := f.problem, len(f.Segments)
	subject := p.settings.Target
	if p.logistic() {
		subject = fmt.Sprintf("%s=%s (not %s)", subject, p.classes[1], p.classes[0])
	}
	if f.levels != nil {
		groups := fmt.Sprintf("the %s groups of %s", phrase.Whole(len(f.found.Groups)), p.settings.By)
		if k == 1 {
			return fmt.Sprintf("These rows do not sort %s into different laws of %s, so one is fitted to them.", groups, subject)
		}
		return fmt.Sprintf("%s follows %s laws that can be told apart among %s.", subject, phrase.Whole(k), groups)
	}
	laws := phrase.Count(k, "linear law")
	if p.logistic() {
		laws = phrase.Count(k, "logistic law")
	}
	if k == 1 {
		laws = "one" + strings.TrimPrefix(laws, "1")
	}
	verdict := subject + " is best described by " + laws
	switch best := f.score(f.Models[0].Name); {
	case p.settings.MinK == p.settings.MaxK && k == p.settings.MinK:
		return fmt.Sprintf("%s is fitted by %s, as asked.", subject, laws)
	case len(f.Models) > 1 && f.score(f.Models[1].Name).Occupied == 0:
		return fmt.Sprintf("%s is fitted by %s, since with more an expert always collapsed onto a few rows or values.", subject, laws)
	case !best.Converged:
		return fmt.Sprintf("%s among the fits that converged; %s scored higher, but did not.", verdict, modelName(best.K))
	case best.Laws != k || k < p.settings.MinK:
		return fmt.Sprintf("%s: no more can be told apart in the fit of %s.", verdict, modelName(best.K))
	case f.warns(skewedCode): // under which the probability is far too high
		return verdict + "."
	}
	return fmt.Sprintf("%s (probability %s among k = %d to %d).", verdict, phrase.Percent(min(f.Probability, 0.9999)), p.settings.MinK, p.settings.MaxK)
}

func (f *Fit) score(model string) score {
	return f.found.Models[slices.IndexFunc(f.found.Models, func(s score) bool { return modelName(s.K) == model })]
}

func (f *Fit) notes(level float64) []string {
	p := f.problem
	notes := []string{fmt.Sprintf("s_score is 1 for two parts with the same coefficients, and falls to 0 as they differ; p_value is not adjusted. Intervals hold %s, given these segments.", phrase.Level(level))}
	if f.levels != nil {
		notes = append(notes, "Groups are merged when nothing tells them apart, which for small ones does not show that they are the same.")
	} else if len(f.Segments) > 1 {
		notes = append(notes, "Several lines also fit one curve, or noise that is not normal, so segments need not be separate populations.")
	}
	if slices.ContainsFunc(f.found.Segments, func(s piece) bool { return s.Lumps != nil }) {
		notes = append(notes, "Experts that overlap, with the same slopes and the same gate, are one law with skewed noise.")
	}
	if f.tails() > 0 {
		notes = append(notes, "The noise is Student's t, which takes in outliers. The fewer its degrees of freedom, the heavier its tails.")
	}
	if slices.ContainsFunc(f.found.Models, func(s score) bool { return !s.Converged }) {
		notes = append(notes, "A model that has not converged was stopped once it could not win, unless a warning names it. One without evidence collapsed from every start.")
	}
	if slices.ContainsFunc(f.Segments, func(s Segment) bool { return strings.HasSuffix(s.Law, "…") }) {
		notes = append(notes, "A law shows its strongest terms, with the others at the segment's means.")
	}
	return append(notes, p.stats.Notes(p.design)...)
}
