package forecast

import (
	"fmt"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

// fewPoints is the number of values below which the priors show in a forecast, and fewForTotals that below which rare spikes often go unseen.
const fewPoints, fewForTotals = 10, 50

// warnings gives one for each kind of trouble, naming the series that have it.
func (m Forecaster) warnings(outcomes []outcome) (all []occam.Warning) {
	var reasons []string
	failed := map[string][]string{}
	for _, o := range outcomes {
		if o.err != nil {
			reason := o.err.Error()
			if failed[reason] = append(failed[reason], o.name); len(failed[reason]) == 1 {
				reasons = append(reasons, reason)
			}
		}
	}
	for _, reason := range reasons {
		names := phrase.Quoted(failed[reason])
		all = append(all, occam.Warn("series-failed", "No forecast for %s%s: %s.", phrase.Agree(len(names), "", "each of "), phrase.And(names), reason))
	}
	all = append(all, m.leapWarnings(outcomes)...)
	for _, trouble := range []struct {
		code, message string
		has           func(o outcome) bool
	}{
		{"constant", "The values of %s never vary, so the forecast repeats them, and cannot tell how likely a change is.",
			func(o outcome) bool { return o.series.Models[0].Name == constantModel }},
		{"short", fmt.Sprintf("With fewer than %d values, the forecast of %%s rests largely on the priors.", fewPoints),
			func(o outcome) bool { return o.series.Rows < fewPoints }},
		{"short", fmt.Sprintf("With fewer than %d values, %%s may not have shown its rare spikes, and the total allows only for those seen.", fewForTotals),
			func(o outcome) bool { return m.Total && fewPoints <= o.series.Rows && o.series.Rows < fewForTotals }},
		{"uneven", "The times of %s are uneven, so each was moved to the nearest step of their usual spacing, and values that met there were " + m.merging() + ".",
			func(o outcome) bool { return o.series.calendar.Uneven }},
		{"gaps", "Many steps of %s have no row, and count as unknown; if they mean that nothing happened, pass --absent zero.",
			func(o outcome) bool {
				return m.Absent == "" && m.Time != "" && o.series.mixture.Floored && !o.series.calendar.Uneven && 5*o.gaps > o.steps
			}},
		{"last-value", "The last value of %s is far from what the earlier ones predicted, and sways the forecast; remove it if it is wrong or incomplete.",
			func(o outcome) bool { return o.series.misfit.last }},
		{"jumps", "Even the best model misses some jumps of %s by far, so its intervals are rough; if the series changed for good, keep only the rows since.",
			func(o outcome) bool { return o.series.misfit.jumps }},
		{"pattern", "Even the best model leaves a pattern in the errors of %s, so its intervals may mislead; if you know its season, give it in --period.",
			func(o outcome) bool { return o.series.misfit.patterned }},
		{"far", "The horizon is longer than the history of %s, which says little about its later steps.",
			func(o outcome) bool { return m.Horizon > o.steps && o.series.Rows >= fewPoints }},
		{"backtest", "The history of %s is too short for all the origins of --backtest, so it has fewer.",
			func(o outcome) bool { return m.Backtest > o.steps-o.gaps-leastPoints }},
	} {
		var names []string
		for _, o := range outcomes {
			if o.err == nil && trouble.has(o) {
				names = append(names, o.name)
			}
		}
		if len(names) > 0 && m.By == "" {
			names[0] = m.Value
		}
		if len(names) > 0 {
			all = append(all, occam.Warn(trouble.code, trouble.message, phrase.And(phrase.Quoted(names))))
		}
	}
	return all
}

func (m Forecaster) leapWarnings(outcomes []outcome) (all []occam.Warning) {
	var spikes, shifts []string
	for _, o := range outcomes {
		if o.err != nil {
			continue
		}
		place := func(step int) string {
			if m.By == "" {
				return m.spellStep(o.series, step+1)
			}
			return fmt.Sprintf("%s of %.80q", m.spellStep(o.series, step+1), o.name)
		}
		for _, step := range o.series.leaps.spikes {
			spikes = append(spikes, place(step))
		}
		if o.series.leaps.size > 0 {
			shifts = append(shifts, place(o.series.leaps.shift))
		}
	}
	if len(spikes) > 0 {
		all = append(all, occam.Warn("spikes", "Left out %s far from both neighbours, at %s; a total allows for their coming again, and so does each step if they are over 1 in 50. To fit them like the rest, pass --spikes keep.",
			phrase.Count(len(spikes), "value"), phrase.And(spikes)))
	}
	if len(shifts) > 0 {
		all = append(all, occam.Warn("shift", "The level leapt at %s; the forecast goes on from the new level, and allows for its leaping back or again.", phrase.And(shifts)))
	}
	return all
}

func (m Forecaster) merging() string {
	if m.Absent == Zero {
		return "added"
	}
	return "averaged"
}
