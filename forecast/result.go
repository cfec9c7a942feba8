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
	"github.com/occam/occam/internal/timeline"
)

// An estimate summarises a prediction.
type estimate struct {
	mean, median float64
	occam.Interval
	whole bool
}

func (p Prediction) estimate(level float64) estimate {
	return estimate{p.Mean(), p.Quantile(0.5), p.Interval(level), p.mixture.Whole}
}

// listedModels is how many of each series' models a result lists, if there are several series.
const listedModels = 3

// Result implements [occam.Model].
func (f *Fit) Result(level float64) occam.Result {
	m := f.settings
	level = cmp.Or(level, m.Level)
	each := make([][]occam.Table, len(f.Series))
	_ = parallel.For(context.Background(), len(each), func(_, i int) { each[i] = f.tables(f.Series[i], level) }) // it is never cancelled
	tables := timeline.Stack(m.By, len(each), func(i int) (string, []occam.Table) { return f.Series[i].Name, each[i] })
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
		row := []any{e.mean, e.median, e.Lower, e.Upper}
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

func spellPeriods(s *Series) (periods []string) {
	for _, period := range s.Periods {
		periods = append(periods, fmt.Sprintf("%.6g", period))
	}
	return periods
}
