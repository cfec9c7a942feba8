package cli

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/occam/occam"
	"github.com/occam/occam/adjust"
)

func (a *app) adjust() *cobra.Command {
	command := &cobra.Command{
		Use:   "adjust FILE... --column COLUMN",
		Short: "Which p-values survive? Correct them for the number of tests",
		Long: `Writes each row of FILE followed by p_adjusted, and by reject, which is true where
that is at most --alpha. Missing p-values stay missing and do not count.

bonferroni, holm and hochberg bound the chance of any false rejection; bh and by
bound the expected share of rejections that are false. hochberg and bh need tests
that are independent or positively dependent.`,
		Example: `  occam adjust genes.csv --column p > adjusted.csv
  occam adjust trial.csv --column p --method holm --format text --report trial.html`,
		Args: needs(1, true, "a FILE to read, or - for standard input"),
	}
	settings := adjust.Correction{Method: adjust.BH}
	command.Flags().StringVar(&settings.Column, "column", "", "the `COLUMN` of p-values")
	choice(command, &settings.Method, "method", "the correction", adjust.Methods()...)
	out := a.outputFlags(command, "csv", 0)
	checkAlpha := alphaFlag(command, &settings.Alpha, "the error `RATE` to hold")
	reading := a.fileFlags(command)

	command.RunE = a.action(out, func(ctx context.Context, paths []string) error {
		if err := cmp.Or(checkAlpha(), settings.Check()); err != nil {
			return err
		}
		files, err := reading.Open(ctx, paths...)
		if err != nil {
			return err
		}
		defer files.Close()
		fit, err := settings.Fit(ctx, files)
		if err != nil {
			return err
		}
		describe := func() (occam.Result, error) { return fit.Describe(ctx, files) }
		return out.rows(ctx, describe, func(w io.Writer) ([]occam.Warning, error) {
			stream := files.AnswersCSV
			if out.format == "json" {
				stream = files.AnswersJSON
			}
			return fit.Warnings, stream(ctx, w, fit)
		})
	})
	return command
}

// alphaFlag puts --alpha in the place of --level, for a command that gives no intervals, and returns its check.
func alphaFlag(command *cobra.Command, alpha *float64, usage string) (check func() error) {
	flags := command.Flags()
	flags.Float64Var(alpha, "alpha", occam.DefaultAlpha, usage)
	flags.Lookup("level").Hidden = true
	return func() error {
		if flags.Changed("level") {
			return occam.BadSetting("--level is the mass of intervals, and %s gives none; the significance level is --alpha", command.Name())
		}
		return occam.CheckAlpha(*alpha)
	}
}
