package forecast

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/phrase"
)

// An estimate summarises a prediction.
type estimate struct {
	mean, median, lower, upper float64
	whole                      bool
}

func (p Prediction) estimate(level float64) estimate {
	return estimate{p.Mean(), p.Quantile(0.5), p.Quantile((1 - level) / 2), p.Quantile((1 + level) / 2), p.mixture.Whole}
}

// listedModels is how many of each series' models a result lists, if there are several series.
const listedModels = 3

// Result implements [occam.Model].
func (f *Fit) Result(level float64) occam.Result {
	m := f.settings
	level = cmp.Or(level, m.Level)
	each := make([][]occam.Table, len(f.Series))
	_ = parallel.For(context.Background(), len(each), func(_, i int) { each[i] = f.tables(f.Series[i], level) }) // it is never cancelled
	tables := each[0]
	if m.By != "" {
		tables = f.join(each)
	}
	summary := []occam.Fact{{Name: "rows", Value: f.Rows}, {Name: "rows_skipped", Value: f.RowsSkipped}, {Name: "value", Value: m.Value},
		{Name: "horizon", Value: m.Horizon},
		{Name: "step", Value: commonest(f.Series, func(s *Series) string { return s.calendar.String() })},
		{Name: "period", Value: commonest(f.Series, (*Series).Period)}}
	if first := f.Series[0]; m.By != "" {
		summary = append(summary, occam.Fact{Name: "series", Value: len(f.Series)}, occam.Fact{Name: "series_failed", Value: f.failed})
	} else {
		if len(first.Periods) > 1 {
			summary = append(summary, occam.Fact{Name: "periods", Value: strings.Join(spellPeriods(first), ",")})
		}
		summary = append(summary, occam.Fact{Name: "best", Value: first.Models[0].Name})
	}
	return occam.Result{Command: "forecast", Answer: f.answer(level), Notes: f.notes(level), Summary: append(summary, occam.Fact{Name: "level", Value: level}),
		Tables: tables, Warnings: slices.Clone(f.Warnings), Plots: f.plots(level)}
}

// commonest returns the value that most series have, the first to get there if several tie.
func commonest[V comparable](series []*Series, of func(*Series) V) (most V) {
	counts := map[V]int{}
	for _, s := range series {
		value := of(s)
		if counts[value]++; counts[value] > counts[most] {
			most = value
		}
	}
	return most
}

// tables returns those of one series.
func (f *Fit) tables(s *Series, level float64) []occam.Table {
	m, columns := f.settings, []string{"mean", "median", "lower", "upper"}
	for _, p := range m.Quantiles {
		columns = append(columns, "q"+strconv.FormatFloat(100*p, 'g', 12, 64))
	}
	cells := func(p Prediction) []any {
		e := p.estimate(level)
		row := []any{e.mean, e.median, e.lower, e.upper}
		for _, probability := range m.Quantiles {
			row = append(row, p.Quantile(probability))
		}
		return row
	}
	forecast := occam.Table{Name: "forecast", Title: "Forecast", Columns: append([]string{"time"}, columns...)}
	for step := 1; step <= m.Horizon; step++ {
		forecast.Rows = append(forecast.Rows, append([]any{s.calendar.Spelling.Cell(s.Time(step))}, cells(s.At(step))...))
	}
	tables := []occam.Table{forecast}
	if m.Total {
		tables = append(tables, occam.Table{Name: "total", Title: "Total over the horizon", Columns: columns, Rows: [][]any{cells(s.Total())}})
	}
	if m.Backtest > 0 {
		backtest := occam.Table{Name: "backtest", Title: "Backtest", Columns: []string{"name", "forecasts", "mae", "rmse", "mase", "coverage"}}
		for _, r := range s.backtest {
			backtest.Rows = append(backtest.Rows, []any{r.Name, len(r.Depths), r.MAE, r.RMSE, r.MAE / r.Scale, r.coverage(level)})
		}
		tables = append(tables, backtest)
	}
	ranking := s.Models
	if m.By != "" {
		ranking = ranking[:min(len(ranking), listedModels)]
		tables = append(tables, occam.Table{Name: "series", Title: "Series", Columns: []string{"rows", "step", "period", "best"},
			Rows: [][]any{{s.Rows, s.calendar.String(), s.Period(), s.Models[0].Name}}})
	}
	models := ranking.Table()
	models.AddColumn("log_occam_factor", func(row int) any { return ranking[row].Evidence.Log - s.logPeaks[row] })
	return append(tables, models)
}

// join stacks the series' tables, with their names in a first column.
func (f *Fit) join(each [][]occam.Table) []occam.Table {
	tables, by := slices.Clone(each[0]), f.settings.By
	for i := range tables {
		t, column := &tables[i], by
		if slices.Contains(t.Columns, by) {
			column = "by_" + by
		}
		t.Columns, t.Rows = append([]string{column}, t.Columns...), nil
		for j, s := range f.Series {
			for _, row := range each[j][i].Rows {
				t.Rows = append(t.Rows, append([]any{s.Name}, row...))
			}
		}
	}
	return tables
}

func spellPeriods(s *Series) (periods []string) {
	for _, period := range s.Periods {
		periods = append(periods, fmt.Sprintf("%.6g", period))
	}
	return periods
}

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

func (m Models) spellStep(s *Series, step int) string {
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

func (e estimate) interval() string { return e.spell(e.lower) + " to " + e.spell(e.upper) }

func (e estimate) spell(x float64) string {
	if e.whole {
		return phrase.Rounded(x, 1)
	}
	return phrase.Rounded(x, (e.upper-e.lower)/10)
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
