package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/occam/occam"
	"github.com/occam/occam/dist"
	"github.com/occam/occam/family"
)

func (a *app) dist() *cobra.Command {
	command := &cobra.Command{
		Use:   "dist FILE... --column COLUMN",
		Short: "Which distribution? Rank families for a column by their evidence",
		Long: `Ranks the families whose support holds a column, each under its Jeffreys prior,
estimates their parameters, and says whether the best one fits.

For counts: bernoulli, poisson, geometric, negative-binomial; and with --known,
binomial (n), categorical (k) and hypergeometric (N, n). For measurements: normal,
lognormal, exponential, gamma, beta, inverse-gaussian, weibull.

With a saved fit, predict gives each row's log density and tail probability.`,
		Example: `  occam dist rain.csv --column inches --report rain.html
  occam dist shots.csv --column hits --families binomial,poisson --known n=10
  occam dist games.csv --column won --families bernoulli --prior 'beta(2, 2)'`,
		Args: needs(1, true, "a FILE to read, or - for standard input"),
	}
	var settings dist.Comparison
	var known assignments
	flags := command.Flags()
	flags.StringVar(&settings.Column, "column", "", "the `COLUMN` to fit (default the only one of numbers)")
	flags.StringSliceVar(&settings.Families, "families", nil, "rank only these `FAMILIES`")
	_ = command.RegisterFlagCompletionFunc("families", cobra.FixedCompletions(family.Names(), cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	flags.Var(&known, "known", "values that are not to be estimated, such as n=10")
	flags.Float64Var(&settings.Training, "training", dist.DefaultTraining, "the `ROWS`' worth of the likelihood that trains the priors")
	flags.StringVar(&settings.Prior, "prior", "", "a conjugate `PRIOR` for a single family, such as 'beta(2, 2)' or 'gamma(2, 1)'")
	flags.Uint64Var(&settings.Seed, "seed", 1, "the `N` that picks the rows of a long column to check and draw")
	out := a.modelFlags(command, occam.DefaultLevel, true)
	reading := a.fileFlags(command)

	command.RunE = a.action(out, func(ctx context.Context, paths []string) error {
		if settings.Training == 0 {
			return occam.BadSetting("--training is 0, but must be a positive number of rows")
		}
		settings.Known, settings.Level = known.values, out.level
		return out.fit(ctx, settings, reading, paths)
	})
	return command
}
