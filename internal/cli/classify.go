package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/occam/occam/classify"
)

func (a *app) classify() *cobra.Command {
	command := &cobra.Command{
		Use:   "classify FILE... --target COLUMN",
		Short: "Which class? Fit naive Bayes, discriminants or a logistic model",
		Long: `Learns to predict a column of classes from numbers, counts, levels, text and
sequences. By default it cross-validates four models, keeps the best and calibrates
it. Save the fit, and predict gives probabilities, decisions and their reasons.

FILE is CSV or TSV (plain, .gz or .zst), Parquet, xlsx, or - for standard input.
Several files are one table.`,
		Example: `  occam classify penguins.csv --target species --save penguins.occam
  occam classify tickets.csv --target topic --text body --model naive
  occam classify clicks.csv --target visitor --sequence page --id visit
  occam predict penguins.occam new.csv --explain`,
		Args: needs(1, true, "a FILE to read, or - for standard input"),
	}
	settings := classify.Classifier{Model: classify.Auto, Estimator: classify.Bayes}
	flags := command.Flags()
	flags.StringVar(&settings.Target, "target", "", "the `COLUMN` of classes")
	selectionFlags(command, &settings.Selection)
	choice(command, &settings.Model, "model", "the kind of classifier", classify.Auto, classify.Naive, classify.Linear, classify.Quadratic, classify.Logistic)
	choice(command, &settings.Estimator, "estimator", "how naive Bayes learns each feature", classify.Bayes, classify.ML, classify.KDE)
	flags.BoolVar(&settings.NoSelect, "no-select", false, "have naive Bayes use all features, take numbers as normal and fix its smoothing")
	flags.StringSliceVar(&settings.Text, "text", nil, "count the words of these `COLUMNS`")
	flags.StringVar(&settings.Sequence, "sequence", "", "the `COLUMN` of states, separated by spaces, that follow a Markov chain")
	flags.StringVar(&settings.ID, "id", "", "read an event log: each row is one state of the sequence named in this `COLUMN`")
	order := flags.Int("order", 0, "have the chain remember `N` states (default by evidence)")
	flags.Uint64Var(&settings.Seed, "seed", 1, "the `N` that picks the rows of a long table to cross-validate and draw")
	out := a.modelFlags(command, 0, true)
	reading := a.fileFlags(command)

	command.RunE = a.action(out, func(ctx context.Context, paths []string) error {
		if flags.Changed("order") {
			settings.Order = order
		}
		return out.fit(ctx, settings, reading, paths)
	})
	return command
}
