package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/occam/occam/reduce"
)

func (a *app) reduce() *cobra.Command {
	command := &cobra.Command{
		Use:   "reduce FILE...",
		Short: "How many dimensions? Rank factor analyses or principal components",
		Long: `Finds how many hidden dimensions account for the correlations among a table's
columns of numbers, and how each column loads on them. Missing cells are integrated
out, and there may be more columns than rows. occam predict gives the rows' scores.`,
		Example: `  occam reduce marks.csv
  occam reduce marks.csv --model pca --standardize
  occam reduce survey.csv --ignore age --k 5 --save survey.occam`,
		Args: needs(1, true, "a FILE to read, or - for standard input"),
	}
	settings := reduce.Analysis{Model: reduce.Factor}
	flags := command.Flags()
	flags.StringSliceVar(&settings.Features, "features", nil, "use only these `COLUMNS`")
	flags.StringSliceVar(&settings.Ignore, "ignore", nil, "leave out these `COLUMNS`")
	choice(command, &settings.Model, "model", "a noise for each column, or one for all", reduce.Factor, reduce.PCA)
	flags.BoolVar(&settings.Standardize, "standardize", false, "for pca, divide each column by its standard deviation")
	choice(command, &settings.Rotation, "rotation", "how factors are turned (default varimax)", reduce.Varimax, reduce.Unrotated)
	flags.IntVar(&settings.K, "k", 0, "keep `N` dimensions (default the most probable number)")
	flags.Uint64("seed", 1, "has no effect: nothing is random")
	_ = flags.MarkHidden("seed") // the flag exists
	out := a.modelFlags(command, 0, true)
	reading := a.fileFlags(command)

	command.RunE = a.action(out, func(ctx context.Context, paths []string) error {
		return out.fit(ctx, settings, reading, paths)
	})
	return command
}
