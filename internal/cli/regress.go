package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/occam/occam"
	"github.com/occam/occam/regress"
)

func (a *app) regress() *cobra.Command {
	command := &cobra.Command{
		Use:   "regress FILE... --target COLUMN",
		Short: "Which predictors matter? Rank linear models by their evidence",
		Long: `Scores every subset of a table's columns as a linear, logistic or Poisson model of
the target, says how probable it is that each one matters, and averages the models.

FILE is CSV or TSV (plain, .gz or .zst), Parquet, xlsx, or - for standard input.
Several files are one table.`,
		Example: `  occam regress crime.csv --target y
  occam regress cars.csv --target mpg --categorical cyl --keep wt --effect hp
  occam regress ships.csv --target incidents --family poisson --exposure service
  occam regress cars.csv --formula 'mpg ~ wt' --formula 'mpg ~ wt + log(hp)'`,
		Args: needs(1, true, "a FILE to read, or - for standard input"),
	}
	settings := regress.Linear{ModelPrior: regress.BetaBinomial, Search: regress.Auto}
	flags := command.Flags()
	flags.StringVar(&settings.Target, "target", "", "the `COLUMN` to explain")
	selectionFlags(command, &settings.Selection)
	flags.StringSliceVar(&settings.Keep, "keep", nil, "hold these `COLUMNS` in every model")
	flags.StringSliceVar(&settings.Effects, "effect", nil, "estimate these `COLUMNS` adjusted for all others, without selection")
	flags.StringArrayVar(&settings.Formulas, "formula", nil, "rank this `FORMULA` in place of all subsets; may be repeated")
	choice(command, &settings.Family, "family", "the target's distribution (default logistic if it has two values, else gaussian)",
		regress.Gaussian, regress.Logistic, regress.Poisson, regress.QuasiPoisson)
	flags.StringVar(&settings.Event, "event", "", "the `LEVEL` of a two-valued target that counts as the event (default the later)")
	flags.StringVar(&settings.Exposure, "exposure", "", "the `COLUMN`, such as time at risk, that counts are proportional to")
	choice(command, &settings.Prior, "prior", "the prior on slopes (default jzs, or g outside the gaussian family)",
		regress.JZS, regress.HyperG, regress.G, regress.Jeffreys, regress.Ridge, regress.ARD)
	choice(command, &settings.ModelPrior, "model-prior", "the prior on subsets", regress.BetaBinomial, regress.Uniform)
	choice(command, &settings.Search, "search", "how to explore the subsets", regress.Auto, regress.Exact, regress.MCMC)
	flags.Uint64Var(&settings.Seed, "seed", 1, "the `N` that starts MCMC's random streams")
	flags.IntVar(&settings.Top, "top", regress.DefaultTop, "list the `N` most probable models")
	out := a.modelFlags(command, occam.DefaultLevel, true)
	reading := a.fileFlags(command)

	command.RunE = a.action(out, func(ctx context.Context, paths []string) error {
		settings.Level = out.level
		return out.fit(ctx, settings, reading, paths)
	})
	return command
}
