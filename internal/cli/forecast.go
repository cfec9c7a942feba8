package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/occam/occam"
	"github.com/occam/occam/forecast"
)

func (a *app) forecast() *cobra.Command {
	command := &cobra.Command{
		Use:   "forecast FILE... --value COLUMN [--time COLUMN]",
		Short: "What comes next? Forecast one time series or many, with intervals",
		Long: `Finds the season, ranks autoregressions and models of level, damped trend and season
by their evidence, on the values or their logarithms, and averages their forecasts.
Small counts get models of their own, and no count is forecast below 0.

Rows may come in any order and with gaps. The forecast continues their calendar.`,
		Example: `  occam forecast air.csv --time month --value passengers --report air.html
  occam forecast sales.csv --time day --value sold --by product --absent zero \
    --horizon 28 --quantiles 0.95 --total --table total`,
		Args: needs(1, true, "a FILE to read, or - for standard input"),
	}
	var settings forecast.Forecaster
	flags := command.Flags()
	seriesFlags(command, &settings.Value, &settings.Time, &settings.By, &settings.Case)
	flags.IntVar(&settings.Horizon, "horizon", forecast.DefaultHorizon, "how many `STEPS` to forecast")
	flags.Float64SliceVar(&settings.Periods, "period", nil, "the season's length in `STEPS`, such as 12 or 24,168; 1 for none (default found)")
	flags.Float64SliceVar(&settings.Quantiles, "quantiles", nil, "add a column for each of these `PROBABILITIES`, such as q95 for 0.95")
	flags.Lookup("period").DefValue, flags.Lookup("quantiles").DefValue = "", ""
	flags.BoolVar(&settings.Total, "total", false, "add the table total, for the sum over the horizon")
	flags.IntVar(&settings.Backtest, "backtest", 0, "forecast again from the last `N` origins, and compare with the seasonal naive forecast")
	choice(command, &settings.Absent, "absent", "what a time without a row means (default unknown)", forecast.Unknown, forecast.Zero)
	choice(command, &settings.Spikes, "spikes", "what to do with a rare value far from both its neighbours (default skip)", forecast.Skip, forecast.Keep)
	out := a.modelFlags(command, occam.DefaultLevel, true)
	reading := a.fileFlags(command)

	command.RunE = a.action(out, func(ctx context.Context, paths []string) error {
		if settings.Horizon == 0 {
			return occam.BadSetting("--horizon is 0, but must be at least 1 step")
		}
		settings.Level = out.level
		return out.fit(ctx, settings, reading, paths)
	})
	return command
}
