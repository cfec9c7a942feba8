package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/occam/occam"
	"github.com/occam/occam/segment"
)

func (a *app) segment() *cobra.Command {
	command := &cobra.Command{
		Use:   "segment FILE... --target COLUMN",
		Short: "How many different laws, and who follows which?",
		Long: `Looks for segments of the rows that follow different linear or logistic regressions,
and says who is in each and what its law is. With --by it fits each group of a column,
and merges those that cannot be told apart.

FILE is CSV or TSV (plain, .gz or .zst), Parquet, xlsx, or - for standard input.
Several files are one table.`,
		Example: `  occam segment customers.csv --target spend --report segments.html
  occam segment shops.csv --target sales --by shop
  occam segment trial.csv --target response --gate none --method em --k 1:3`,
		Args: needs(1, true, "a FILE to read, or - for standard input"),
	}
	settings := segment.Multimodel{MinK: 1, MaxK: segment.DefaultMaxK}
	flags := command.Flags()
	flags.StringVar(&settings.Target, "target", "", "the `COLUMN` to explain")
	selectionFlags(command, &settings.Selection)
	flags.StringVar(&settings.By, "by", "", "fit a regression to each group of this `COLUMN`, in place of a mixture")
	flags.Var(countRange{&settings.MinK, &settings.MaxK}, "k", "the numbers of experts to try, or just one")
	choice(command, &settings.Gate, "gate", "whether the features bear on a row's expert (default softmax)", segment.Softmax, segment.None)
	choice(command, &settings.Method, "method", "how to fit and score a mixture (default variational)", segment.Variational, segment.EM)
	choice(command, &settings.Family, "family", "the target's distribution (default logistic if it has two values, else gaussian)", segment.Gaussian, segment.Logistic)
	flags.StringVar(&settings.Event, "event", "", "the `LEVEL` of a two-valued target that counts as the event (default the later)")
	flags.Float64Var(&settings.Alpha, "alpha", occam.DefaultAlpha, "the `CHANCE` allowed of telling apart parts that follow one law")
	flags.Uint64Var(&settings.Seed, "seed", 1, "the `N` that starts the search's random streams")
	out := a.modelFlags(command, occam.DefaultLevel, true)
	reading := a.fileFlags(command)

	command.RunE = a.action(out, func(ctx context.Context, paths []string) error {
		if settings.Level = out.level; !flags.Changed("k") {
			settings.MinK, settings.MaxK = 0, 0
		}
		if err := occam.CheckAlpha(settings.Alpha); err != nil {
			return err
		}
		return out.fit(ctx, settings, reading, paths)
	})
	return command
}
