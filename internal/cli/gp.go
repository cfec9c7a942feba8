package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/occam/occam"
	"github.com/occam/occam/gp"
)

func (a *app) gp() *cobra.Command {
	command := &cobra.Command{
		Use:   "gp FILE... --target COLUMN",
		Short: "What shape over space or time? Rank Gaussian processes by their evidence",
		Long: `Searches sums and products of kernels for the one that best explains the target,
and says it in words; or ranks the kernels that you give.

The kernels are rbf, matern12, matern32, matern52 (variance, length), rq (also alpha),
periodic (also period), linear, constant and noise (variance). Values are in the
data's units, and in days along dates. A saved fit holds the rows, and predicts.`,
		Example: `  occam gp co2.csv --target ppm --report co2.html --save co2.occam
  occam gp co2.csv --target ppm --kernel matern52 --kernel 'matern52 + periodic(period=365.25)'
  occam gp land.csv --target z --fixed --kernel 'matern32(variance=3000, length=3) + noise(variance=40)'`,
		Args: needs(1, true, "a FILE to read, or - for standard input"),
	}
	var settings gp.Process
	flags := command.Flags()
	flags.StringVar(&settings.Target, "target", "", "the `COLUMN` to explain")
	selectionFlags(command, &settings.Selection)
	flags.StringArrayVar(&settings.Kernels, "kernel", nil, "rank this `KERNEL` in place of a search; may be repeated")
	flags.BoolVar(&settings.Fixed, "fixed", false, "take the kernels' values as final, not as starts")
	flags.BoolVar(&settings.ARD, "ard", false, "fit a length for each feature")
	flags.Float64Var(&settings.Memory, "memory", gp.DefaultMemory, "refuse a covariance of more than these `GIGABYTES`")
	flags.Uint64Var(&settings.Seed, "seed", 1, "the `N` that picks the sample on which a large table's fit starts")
	out := a.modelFlags(command, occam.DefaultLevel, true)
	reading := a.fileFlags(command)

	command.RunE = a.action(out, func(ctx context.Context, paths []string) error {
		if settings.Memory == 0 {
			return occam.BadSetting("--memory is 0, but must be a positive number of gigabytes")
		}
		settings.Level = out.level
		fit, err := fitFiles(ctx, reading, paths, settings.Check, settings.Fit)
		if err != nil {
			return err
		}
		return out.deliver(ctx, fit)
	})
	return command
}
