package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/occam/occam"
	"github.com/occam/occam/cluster"
)

func (a *app) cluster() *cobra.Command {
	command := &cobra.Command{
		Use:   "cluster FILE...",
		Short: "How many groups are there, and who is in each? Rank mixtures by their evidence",
		Long: `Fits mixtures with each number of clusters and each form of covariance, ranks them,
and describes the clusters of the best. Columns of levels join as latent classes,
and missing cells are integrated out. To label the rows, save the fit and run predict.`,
		Example: `  occam cluster flowers.csv --ignore species --save flowers.occam
  occam predict flowers.occam flowers.csv
  occam cluster geyser.csv --k 2:4 --covariance full,tied --method em`,
		Args: needs(1, true, "a FILE to read, or - for standard input"),
	}
	settings := cluster.Mixture{MinK: 1, MaxK: cluster.DefaultMaxK, Method: cluster.Variational}
	var forms []string
	flags := command.Flags()
	selectionFlags(command, &settings.Selection)
	flags.Var(countRange{&settings.MinK, &settings.MaxK}, "k", "the numbers of clusters to try, or just one")
	flags.StringSliceVar(&forms, "covariance", nil, "try only these `FORMS`, of full, tied, diagonal, spherical and heavy (full, with Student's t tails)")
	choice(command, &settings.Method, "method", "rank by the variational bound, or by BIC at the maximum likelihood", cluster.Variational, cluster.EM)
	flags.Uint64Var(&settings.Seed, "seed", 1, "the `N` that starts the random streams")
	out := a.modelFlags(command, occam.DefaultLevel, true)
	reading := a.fileFlags(command)

	command.RunE = a.action(out, func(ctx context.Context, paths []string) error {
		for _, form := range forms {
			settings.Covariance = append(settings.Covariance, cluster.Form(form))
		}
		return out.fit(ctx, settings, reading, paths)
	})
	return command
}
