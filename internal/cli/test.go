package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/occam/occam"
	"github.com/occam/occam/adjust"
	"github.com/occam/occam/hypothesis"
)

func (a *app) test() *cobra.Command {
	command := &cobra.Command{
		Use:   "test FILE... [--value COLUMNS] [--by COLUMN | --paired COLUMN | --null X]",
		Short: "Is there an effect? An interval, a p-value and a Bayes factor",
		Long: `Tests each column for a difference between groups, a correlation, or a departure
from a null value, and corrects for the number of tests. The kinds of the
columns choose the test; a column of only 0 and 1 has two levels.

FILE is CSV or TSV (plain, .gz or .zst), Parquet, xlsx, or - for standard input.
Several files are one table.`,
		Example: `  occam test trial.csv --value score --by arm --margin 0.5
  occam test visits.csv --by variant --unit user_id --split 50,50 --adjust bh
  occam test totals.csv --value bought --by page --count visitors
  occam test sleep.csv --value after --paired before --alternative greater`,
		Args: needs(1, true, "a FILE to read, or - for standard input"),
	}
	settings := hypothesis.Test{Adjust: adjust.Holm, Options: hypothesis.Options{Alternative: hypothesis.TwoSided}}
	flags, options := command.Flags(), &settings.Options
	flags.StringSliceVar(&settings.Values, "value", nil, "test these `COLUMNS` (default all, with --by)")
	flags.StringVar(&settings.By, "by", "", "compare the groups of this `COLUMN`, or correlate with its numbers")
	flags.StringVar(&settings.Paired, "paired", "", "test each value minus this `COLUMN`")
	null := flags.Float64("null", 0, "test one sample against `X` (default 0, or 0.5 for a share)")
	flags.StringVar(&settings.Count, "count", "", "the `COLUMN` of each row's frequency")
	flags.StringVar(&settings.Unit, "unit", "", "average the rows of each independent unit in this `COLUMN`")
	flags.Float64Var(&settings.Quantile, "quantile", 0, "compare the quantile `Q`, such as 0.5 or 0.99, and not the mean")
	flags.Float64Var(&settings.Margin, "margin", 0, "the greatest effect `X` that does not matter, in the estimate's units")
	flags.Float64SliceVar(&settings.Split, "split", nil, "check the groups' sizes against these `PARTS`, the baseline's first")
	flags.Lookup("split").DefValue = ""
	flags.StringVar(&settings.Event, "event", "", "test the share of this `LEVEL` (default the later of two)")
	choice(command, &options.Alternative, "alternative", "the side to look on", hypothesis.TwoSided, hypothesis.Less, hypothesis.Greater)
	choice(command, &settings.Adjust, "adjust", "the correction for the number of tests", adjust.Methods()...)
	flags.BoolVar(&options.EqualVariances, "equal-variances", false, "use Student's t and the classical F, and not Welch's")
	flags.Float64Var(&options.Scale, "scale", 0, "the `SCALE` of a t test's Cauchy prior, in standard deviations (default 0.707)")
	flags.Uint64("seed", 1, "has no effect: no test is random")
	_ = flags.MarkHidden("seed") // the flag exists
	selectionFlags(command, &settings.Selection)
	out := a.modelFlags(command, occam.DefaultLevel, false)
	flags.Lookup("table").Usage = "write the table of this `NAME` as CSV (default tests)"
	reading := a.fileFlags(command)

	command.RunE = a.action(out, func(ctx context.Context, paths []string) error {
		for _, name := range []string{"quantile", "margin", "scale"} { // the library takes 0 for the default
			if value, _ := flags.GetFloat64(name); flags.Changed(name) && value == 0 {
				return occam.BadSetting("--%s is 0, but must be positive", name)
			}
		}
		if options.Level = out.level; flags.Changed("null") {
			settings.Null = null
		}
		findings, err := fitFiles(ctx, reading, paths, settings.Check, settings.Fit)
		if err != nil {
			return err
		}
		out.table = cmp.Or(out.table, "tests") // a short list of the clearest may come before it
		return out.show(ctx, findings.Result())
	})
	return command
}
