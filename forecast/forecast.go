// Package forecast predicts time series. It finds their seasons, ranks
// autoregressions, state-space models of level, trend and season, and
// models of small counts by their evidence, and averages their forecasts.
package forecast

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/timeline"
	"github.com/occam/occam/table"
)

// Defaults and limits.
const (
	DefaultHorizon = 12
	MaxHorizon     = 10_000
	MaxBacktest    = 1000
	// MaxPeriod is the longest season, in steps.
	MaxPeriod    = mostSteps / 2
	maxPeriods   = 4
	maxQuantiles = 200
)

// Absent says what a time without a row means.
type Absent string

// The meanings.
const (
	Unknown Absent = "unknown"
	Zero    Absent = "zero"
)

// Spikes says what to do with a rare value that lies far from both its neighbours.
type Spikes string

// The choices.
const (
	Skip Spikes = "skip"
	Keep Spikes = "keep"
)

// A Forecaster says what to forecast. The zero value takes the only column of
// numbers, in the order of its rows, for [DefaultHorizon] steps.
type Forecaster struct {
	// Value is the column to forecast, Time that of its times, and By the one that tells several series apart.
	Value string `json:"value"`
	Time  string `json:"time,omitempty"`
	By    string `json:"by,omitempty"`
	// Case settles series whose names differ only in letter case.
	Case    table.Case `json:"case,omitempty"`
	Horizon int        `json:"horizon"`
	// Periods are the season's cycles in steps; 1 means no season. By default they are found.
	Periods []float64 `json:"periods,omitempty"`
	// Absent is [Unknown] by default.
	Absent Absent `json:"absent,omitempty"`
	// Spikes is [Skip] by default.
	Spikes Spikes `json:"spikes,omitempty"`
	// Backtest is how many of the last values to forecast again, each with those after it, from the ones before.
	Backtest int `json:"backtest,omitempty"`
	// Quantiles are probabilities that get a column in the result, and Total adds the table of the horizon's sum.
	Quantiles []float64 `json:"quantiles,omitempty"`
	Total     bool      `json:"total,omitempty"`
	// Level is the mass of intervals; 0 means [occam.DefaultLevel].
	Level float64 `json:"level"`
}

// Check finds the faults in the settings that need no data to show.
func (m Forecaster) Check() error {
	repeats := func(list []float64) bool { return len(slices.Compact(slices.Sorted(slices.Values(list)))) < len(list) }
	switch {
	case m.Horizon < 0 || m.Horizon > MaxHorizon:
		return occam.BadSetting("--horizon is %d, but must be from 1 to %s steps", m.Horizon, phrase.Whole(MaxHorizon))
	case m.Backtest < 0 || m.Backtest > MaxBacktest:
		return occam.BadSetting("--backtest is %d, but must be from 1 to %s origins", m.Backtest, phrase.Whole(MaxBacktest))
	case m.Absent == Zero && m.Time == "":
		return occam.BadSetting("--absent zero needs --time, to tell which times have no row")
	case len(m.Periods) > maxPeriods || repeats(m.Periods):
		return occam.BadSetting("--period takes at most %d periods, each once", maxPeriods)
	case len(m.Quantiles) > maxQuantiles || repeats(m.Quantiles):
		return occam.BadSetting("--quantiles takes at most %d probabilities, each once", maxQuantiles)
	}
	for _, period := range m.Periods {
		if period != 1 && !(2 <= period && period <= MaxPeriod) {
			return occam.BadSetting("--period is %v, but must be from 2 to %s steps, or 1 for no season", period, phrase.Whole(MaxPeriod))
		}
	}
	for _, p := range m.Quantiles {
		if !(0 < p && p < 1) {
			return occam.BadSetting("--quantiles has %v, but each must lie between 0 and 1, such as 0.95", p)
		}
	}
	return cmp.Or(occam.OneOf("--absent", m.Absent, Unknown, Zero), occam.OneOf("--spikes", m.Spikes, Skip, Keep),
		occam.CheckLevel(cmp.Or(m.Level, occam.DefaultLevel)))
}

// A Fit is the forecasts of a table's series. It never changes.
type Fit struct {
	// Series are those that could be forecast, in the order of their names; a warning names the others.
	Series []*Series
	// Rows counts those of the series that were forecast, and RowsSkipped all others.
	Rows, RowsSkipped int64
	Warnings          []occam.Warning

	settings Forecaster
	failed   int
}

// Fit forecasts each series. It fails only if all do.
func (m Forecaster) Fit(ctx context.Context, src table.Source) (*Fit, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	set, err := timeline.Columns{Value: m.Value, Time: m.Time, By: m.By, Case: m.Case}.Read(ctx, src)
	if err != nil {
		return nil, err
	}
	m.Value, m.Time, m.By, m.Periods, m.Quantiles = set.Value, set.Time, set.By, slices.Clone(m.Periods), slices.Clone(m.Quantiles)
	m.Horizon, m.Level = cmp.Or(m.Horizon, DefaultHorizon), cmp.Or(m.Level, occam.DefaultLevel)
	lay := set.Grid
	if m.Absent == Zero {
		lay = set.FilledGrids()
	}
	outcomes, inner := make([]outcome, len(set.Series)), ctx
	if len(outcomes) >= 2*parallel.Threads(ctx) {
		inner = occam.WithThreads(ctx, 1)
	}
	var done atomic.Int64
	advance := func() {
		occam.ReportProgress(ctx, "fitting models", float64(done.Add(1))/float64(len(outcomes)*(1+m.Backtest)))
	}
	occam.ReportProgress(ctx, "fitting models", 0)
	err = parallel.For(ctx, len(outcomes), func(_, i int) {
		o := &outcomes[i]
		if o.name, o.err = set.Series[i].Name, set.Series[i].Err; o.err != nil {
			return
		}
		var grid timeline.Grid
		if grid, o.err = lay(set.Series[i]); o.err == nil {
			m.fitSeries(inner, o, grid, advance)
		}
	})
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	return m.gather(set, outcomes)
}

// An outcome is a series' forecast or its error, and what there is to say about it.
type outcome struct {
	name   string
	series *Series
	err    error
	// steps is its length on its calendar, gaps of them empty.
	steps, gaps int
}

func (m Forecaster) fitSeries(ctx context.Context, o *outcome, grid timeline.Grid, advance func()) {
	n := len(grid.Values)
	if !grid.Calendar.Reaches(n + m.Horizon - 1) {
		o.err = errors.New("the times to come are too large to write; shorten --horizon, or count time from a nearer start")
		return
	}
	if o.series, o.err = m.forecast(ctx, grid.Values, grid.Calendar); o.err != nil {
		return
	}
	advance()
	s := o.series
	s.Name, s.calendar, o.steps = o.name, grid.Calendar, n
	s.calendar.Origin += float64(n) * s.calendar.Step
	s.past = slices.Clone(grid.Values[max(n-pastSteps(s), 0):])
	for _, v := range grid.Values {
		if math.IsNaN(v) {
			o.gaps++
		}
	}
	s.backtest = m.backtest(ctx, grid, s.Period(), advance)
}

func (m Forecaster) gather(set *timeline.Set, outcomes []outcome) (*Fit, error) {
	f := &Fit{settings: m, RowsSkipped: set.Skipped, Warnings: set.Warnings}
	for i, o := range outcomes {
		if rows := int64(len(set.Series[i].Values)); o.err == nil {
			f.Series, f.Rows = append(f.Series, o.series), f.Rows+rows
		} else {
			f.failed, f.RowsSkipped = f.failed+1, f.RowsSkipped+rows
		}
	}
	switch first := outcomes[0]; {
	case len(f.Series) > 0:
		f.Warnings = append(f.Warnings, m.warnings(outcomes)...)
		return f, nil
	case m.By == "":
		return nil, fmt.Errorf("column %q cannot be forecast: %w", m.Value, first.err)
	default:
		return nil, fmt.Errorf("no series of --by %q can be forecast; as for %.80q, %w", m.By, first.name, first.err)
	}
}
