package forecast

import (
	"fmt"
	"slices"

	"github.com/occam/occam/internal/phrase"
)

func (f *Fit) answer(level float64) string {
	m, s := f.settings, f.Series[0]
	if m.By != "" {
		return f.answerForMany(level)
	}
	first, last := s.At(1).estimate(level), s.At(m.Horizon).estimate(level)
	text := fmt.Sprintf("The forecast of %s is %s at %s (%s interval %s)", m.Value, first.centre(), m.spellStep(s, 1), phrase.Level(level), first.interval())
	if m.Horizon > 1 {
		text += fmt.Sprintf(" and %s at %s (%s)", last.centre(), m.spellStep(s, m.Horizon), last.interval())
	}
	noun := s.calendar.Noun()
	if m.Total {
		total := s.Total().estimate(level)
		text += fmt.Sprintf(", with a total of %s (%s) over %s", total.centre(), total.interval(), phrase.Count(m.Horizon, noun))
	}
	switch {
	case len(s.Periods) > 0:
		text += fmt.Sprintf(". It has %s of %s %ss.", phrase.Agree(len(s.Periods), "a season", "seasons"), phrase.And(spellPeriods(s)), noun)
	case len(m.Periods) > 0:
		text += "."
	default:
		text += ". No season was found."
	}
	return text + f.verdict(level)
}

func (m Forecaster) spellStep(s *Series, step int) string {
	time := s.calendar.Spelling.Text(s.Time(step))
	if m.Time == "" {
		return "row " + time
	}
	return time
}

// centre spells the median, except for small counts, whose median of 0 would say that none will come.
func (e estimate) centre() string {
	if e.whole {
		return phrase.Rounded(e.mean, min(e.mean/10, 1)) + " on average"
	}
	return e.spell(e.median)
}

func (e estimate) interval() string { return e.spell(e.Lower) + " to " + e.spell(e.Upper) }

func (e estimate) spell(x float64) string {
	if e.whole {
		return phrase.Rounded(x, 1)
	}
	return phrase.Rounded(x, (e.Upper-e.Lower)/10)
}

func (f *Fit) answerForMany(level float64) string {
	m, seasonal := f.settings, 0
	for _, s := range f.Series {
		seasonal += min(len(s.Periods), 1)
	}
	noun := commonest(f.Series, func(s *Series) string { return s.calendar.Noun() })
	if slices.ContainsFunc(f.Series, func(s *Series) bool { return s.calendar.Noun() != noun }) {
		noun = "step"
	}
	count := phrase.Whole(len(f.Series))
	if f.failed > 0 {
		count += " of the " + phrase.Whole(len(f.Series)+f.failed)
	}
	return fmt.Sprintf("These are forecasts of %s for %s series by %s, each %s past its own end; %s %s a season.%s", m.Value, count, m.By,
		phrase.Count(m.Horizon, noun), phrase.Whole(seasonal), phrase.Agree(seasonal, "has", "have"), f.verdict(level))
}

// verdict says what the backtest found, if there was one.
func (f *Fit) verdict(level float64) string {
	var tested, better int
	var forecasts, covered float64
	for _, s := range f.Series {
		if len(s.backtest) == 0 {
			continue
		}
		ours := s.backtest[0]
		if tested++; ours.MAE < s.backtest[1].MAE {
			better++
		}
		forecasts, covered = forecasts+float64(len(ours.Depths)), covered+float64(len(ours.Depths))*ours.coverage(level)
	}
	held := fmt.Sprintf("%s intervals held %s of the values", phrase.Level(level), phrase.Percent(covered/forecasts))
	switch s := f.Series[0]; {
	case tested == 0:
		return ""
	case f.settings.By != "":
		return fmt.Sprintf(" In the backtest %s of %s beat the naive forecast, and the %s.", phrase.Whole(better), phrase.Whole(tested), held)
	default:
		return fmt.Sprintf(" In the backtest its mean error was %s, against %s for the %s forecast, and its %s.",
			phrase.Rounded(s.backtest[0].MAE, s.backtest[0].MAE/100), phrase.Rounded(s.backtest[1].MAE, s.backtest[1].MAE/100), s.backtest[1].Name, held)
	}
}

func (f *Fit) notes(level float64) []string {
	notes := []string{fmt.Sprintf("The forecast averages the models by their probabilities. Lower and upper bound its %s interval, noise included, if the series goes on behaving as it has.", phrase.Level(level))}
	var fitted int64
	for _, s := range f.Series {
		fitted += int64(s.Rows)
	}
	if s := f.Series[0]; f.settings.By == "" && fitted < f.Rows && !s.calendar.Uneven {
		notes = append(notes, fmt.Sprintf("The models were fitted to the last %s values.", phrase.Whole(fitted)))
	}
	if f.settings.Backtest > 0 {
		notes = append(notes, "The backtest fits everything again at each origin, and scores the medians. The naive forecast repeats the last season or value.")
	}
	return notes
}
