package bayes

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/special"
)

const (
	surprising = 1e-3 // a record this far into the tails of the best hypothesis earns a warning
	plotSteps  = 200
	mostCurves = 12
)

// Result describes the posterior.
func (p *Posterior) Result() occam.Result {
	best := p.Beliefs[0]
	r := occam.Result{Command: "bayes", Answer: p.answer(), Tables: []occam.Table{p.table()}, Warnings: p.warnings(),
		Summary: []occam.Fact{{Name: "successes", Value: p.Successes}, {Name: "trials", Value: p.Trials},
			{Name: "best", Value: best.Name}, {Name: "log_bf", Value: best.Evidence.Log - p.Beliefs[1].Evidence.Log}},
		Notes: []string{"The probabilities assume that one of these hypotheses is true, and that the trials are independent and were all reported."}}
	if p.selected() {
		r.Summary = append(r.Summary, occam.Fact{Name: "best_of", Value: p.bestOf}, occam.Fact{Name: "screen", Value: p.screen})
		r.Notes = append(r.Notes, "base_rate is the probability before the selection, and prior that after it.")
	}
	if p.Trials > 0 {
		r.Plots = append(r.Plots, p.beliefPlot())
	}
	return r
}

func (p *Posterior) selected() bool { return p.bestOf > 1 }

func spellRecord(successes, trials int64) string {
	return fmt.Sprintf("%s %s in %s", phrase.Whole(successes), phrase.Agree(successes, "success", "successes"), phrase.Count(trials, "trial"))
}

func (p *Posterior) answer() string {
	best, next := p.Beliefs[0], p.Beliefs[1]
	answer := fmt.Sprintf("After %s, ", spellRecord(p.Successes, p.Trials))
	if p.Trials == 0 {
		answer = "Before any trial, "
	}
	if best.Probability-next.Probability < 1e-12 {
		answer += fmt.Sprintf("%s and %s are equally probable, at %s each.", best.Name, next.Name, best.percent())
	} else {
		answer += fmt.Sprintf("%s is the most probable hypothesis, at %s against %s for %s.", best.Name, best.percent(), next.percent(), next.Name)
	}
	switch logBF := best.Evidence.Log - next.Evidence.Log; {
	case math.IsInf(logBF, 1):
		answer += fmt.Sprintf(" The record rules out %s.", next.Name)
	case logBF > 0.05:
		answer += fmt.Sprintf(" The record favours %s over %s %s.", best.Name, next.Name, phrase.Odds(logBF))
	case logBF < -0.05:
		answer += fmt.Sprintf(" The record favours %s %s, which is not enough to overcome its prior of %s.", next.Name, phrase.Odds(-logBF), next.spellPrior())
	}
	if p.selected() {
		favoured := slices.MaxFunc(p.Beliefs, func(a, b Belief) int { return cmp.Compare(a.gain(), b.gain()) })
		answer += fmt.Sprintf(" Being the best of %s on %s took the prior of %s from %.3g to %.3g.",
			phrase.Whole(p.bestOf), phrase.Count(p.screen, "earlier trial"), favoured.Name, favoured.BaseRate, favoured.Prior)
	}
	return answer
}

// percent never rounds to certainty, or to impossibility what has only underflowed.
func (b Belief) percent() string {
	if math.IsInf(b.LogPrior+b.Evidence.Log, -1) {
		return phrase.Percent(0)
	}
	return phrase.Percent(min(max(b.Probability, 1e-9), 1-1e-9))
}

func (b Belief) spellPrior() string {
	if b.Prior == 0 && b.BaseRate > 0 {
		return "under 1e-300"
	}
	return fmt.Sprintf("%.3g", b.Prior)
}

// gain is what the selection added to the hypothesis's probability.
func (b Belief) gain() float64 { return b.Prior - b.BaseRate }

func (p *Posterior) table() occam.Table {
	ranking := make(occam.Ranking, len(p.Beliefs))
	for i, b := range p.Beliefs {
		ranking[i] = occam.Ranked{Name: b.Name, Evidence: b.Evidence, Probability: b.Probability}
	}
	table := ranking.Table()
	table.Title = "Hypotheses"
	table.AddColumn("rate", func(i int) any { return p.Beliefs[i].Rate })
	if p.selected() {
		table.AddColumn("base_rate", func(i int) any { return p.Beliefs[i].BaseRate })
	}
	table.AddColumn("prior", func(i int) any { return p.Beliefs[i].Prior })
	return table
}

func (p *Posterior) warnings() (warnings []occam.Warning) {
	var barred []string
	for _, b := range p.Beliefs {
		if b.BaseRate == 0 {
			barred = append(barred, b.Name)
		}
	}
	if barred != nil {
		warnings = append(warnings, occam.Warn("zero-prior", "--prior leaves nothing for %s, which no record can then make probable", phrase.And(barred)))
	}
	best, s, n := p.Beliefs[0], float64(p.Successes), float64(p.Trials)
	atMost, _ := best.over(n).LogTails(s)
	_, atLeast := best.over(n).LogTails(s - 1)
	if 2*math.Exp(min(atMost, atLeast)) < surprising {
		warnings = append(warnings, occam.Warn("poor-fit", "even %s fits badly: at a rate of %v, a share of successes as far off as %.6g has a chance of under 1 in 1,000; "+
			"a hypothesis may be missing, or its prior too small", best.Name, best.Rate, s/n))
	}
	return warnings
}

// logOddsAfter returns each hypothesis's log weight after so many trials with the record's share of successes.
func (p *Posterior) logOddsAfter(trials float64) []float64 {
	logs := make([]float64, len(p.Beliefs))
	for i, b := range p.Beliefs {
		if logs[i] = b.LogPrior; trials > 0 {
			logs[i] += trials / float64(p.Trials) * b.Evidence.Log
		}
	}
	return logs
}

// horizon returns how many trials show belief settling, at most 16 times the record's.
func (p *Posterior) horizon() float64 {
	n := float64(p.Trials)
	final := p.logOddsAfter(1e6 * n)
	winner, trials := slices.Index(final, slices.Max(final)), 2*n
	for ; trials < 16*n; trials *= 2 {
		if logs := p.logOddsAfter(trials); logs[winner]-special.LogSumExp(logs) > math.Log(0.99) {
			break
		}
	}
	return trials
}

func (p *Posterior) beliefPlot() occam.Plot {
	curves := make([]occam.Layer, min(len(p.Beliefs), mostCurves))
	for i := range curves {
		curves[i] = occam.Layer{Mark: occam.Line, Tone: min(occam.Tone(i), occam.Muted)}
	}
	horizon := p.horizon()
	for step := range plotSteps + 1 {
		trials := horizon * float64(step) / plotSteps
		logs := p.logOddsAfter(trials)
		total := special.LogSumExp(logs)
		for i := range curves {
			curves[i].Add(trials, math.Exp(logs[i]-total))
		}
	}
	caption := fmt.Sprintf("Each hypothesis's probability if %s of the trials succeed, as in the record, which ends at the dashed line. Blue is %s and orange is %s",
		phrase.Percent(float64(p.Successes)/float64(p.Trials)), p.Beliefs[0].Name, p.Beliefs[1].Name)
	if len(curves) > 2 {
		caption += "; the less probable are grey"
	}
	slices.Reverse(curves) // the most probable is drawn on top
	return occam.Plot{Title: "Belief against the number of trials", Caption: caption + ".", X: "trials", Y: "probability",
		Layers: append(curves, occam.Layer{Mark: occam.Guide, Tone: occam.Muted, X: []float64{float64(p.Trials)}})}
}
