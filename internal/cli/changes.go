package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/occam/occam"
	"github.com/occam/occam/changes"
)

func (a *app) changes() *cobra.Command {
	command := &cobra.Command{
		Use:   "changes FILE... --value COLUMN [--time COLUMN]",
		Short: "When did it change? Find steps in the level or spread of a series",
		Long: `Sums over every way to cut a series into segments, and gives the probability of a change
at each time and of each number of changes. The evidence chooses the segments' model, so
that autocorrelation, overdispersion, skew and outliers are not taken for changes.`,
		Example: `  occam changes nile.csv --time year --value flow --report nile.html
  occam changes errors.csv --time day --value count --by service --table segments`,
		Args: needs(1, true, "a FILE to read, or - for standard input"),
	}
	var settings changes.Search
	seriesFlags(command, &settings.Value, &settings.Time, &settings.By, &settings.Case)
	out := a.modelFlags(command, occam.DefaultLevel, true)
	reading := a.fileFlags(command)

	command.RunE = a.action(out, func(ctx context.Context, paths []string) error {
		settings.Level = out.level
		fit, err := fitFiles(ctx, reading, paths, settings.Check, settings.Fit)
		if err != nil {
			return err
		}
		return out.deliver(ctx, fit)
	})
	return command
}
