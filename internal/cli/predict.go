package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/occam/occam"
	"github.com/occam/occam/decide"
	"github.com/occam/occam/table"
	"github.com/occam/occam/tablefile"
)

func (a *app) predict() *cobra.Command {
	command := &cobra.Command{
		Use:   "predict MODEL FILE...",
		Short: "Predict each row of a table from a saved fit",
		Long: `Writes each row of FILE followed by the mean, sd and interval of its prediction,
noise included, or by a decision and the probability of each class. Columns are
matched by name, and rows stream through in constant memory.`,
		Example: "  occam predict crime.occam new.csv --output predicted.csv",
		Args:    needs(2, true, "a MODEL written by --save, and a FILE of rows to predict"),
	}
	target := command.Flags().String("target", "", "the `COLUMN` to infer from the others, if the model is a network")
	loss := command.Flags().String("loss", "", "decide by the losses in `FILE`: a row for each true class, a column for each action")
	explain := command.Flags().Bool("explain", false, "add the features that moved each decision most")
	reasons := command.Flags().Int("reasons", 3, "explain each decision by up to `N` features")
	out := a.outputFlags(command, "csv", 0)
	out.alsoReads = loss
	reading := a.fileFlags(command)
	command.RunE = a.action(out, func(ctx context.Context, paths []string) error {
		model, err := load(ctx, paths[0])
		if err != nil {
			return err
		}
		predictor, ok := model.(table.Predictor)
		targeter, hasTargets := model.(table.Targeter)
		switch {
		case hasTargets && *target == "":
			return occam.BadSetting("%s holds a %s, which can infer any column; name one with --target", paths[0], model.Kind())
		case !hasTargets && *target != "":
			return occam.BadSetting("%s holds a %s, but --target is for a fit of graph", paths[0], model.Kind())
		case !ok && !hasTargets:
			return fmt.Errorf("%s holds a %s, which does not predict rows", paths[0], model.Kind())
		}
		files, err := reading.Open(ctx, paths[1:]...)
		if err != nil {
			return err
		}
		defer files.Close()
		if hasTargets {
			if predictor, err = targeter.ForTarget(*target, files.Schema()); err != nil {
				return err
			}
		}
		doubts := table.Doubts(predictor)
		if *explain || command.Flags().Changed("reasons") {
			explainer, ok := model.(table.Explainer)
			if !ok {
				return occam.BadSetting("%s holds a %s, but --explain is for a fit of classify", paths[0], model.Kind())
			}
			if predictor, err = explainer.Explain(*reasons); err != nil {
				return err
			}
		}
		if *loss != "" {
			if predictor, err = a.withLosses(ctx, predictor, *loss, reading.Encoding); err != nil {
				return fmt.Errorf("--loss %s: %w", *loss, err)
			}
		}
		if preparer, ok := model.(table.Preparer); ok {
			if predictor, err = preparer.Prepare(ctx, predictor, files); err != nil {
				return err
			}
		}
		return out.predictions(ctx, files, doubted{predictor, doubts})
	})
	return command
}

// doubted keeps the doubts of a fit with a predictor that was made from it.
type doubted struct {
	table.Predictor
	doubts []occam.Warning
}

func (d doubted) PredictionWarnings() []occam.Warning { return d.doubts }

func (a *app) withLosses(ctx context.Context, predictor table.Predictor, path, encoding string) (table.Predictor, error) {
	file, err := tablefile.Options{Stdin: a.stdin, Encoding: encoding, Totals: "keep"}.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	losses, err := decide.ReadLosses(ctx, file)
	if err != nil {
		return nil, err
	}
	return decide.With(predictor, losses)
}

func (o *output) predictions(ctx context.Context, files *tablefile.Files, predictor table.Predictor) error {
	preview := func() (occam.Result, error) { return table.Preview(ctx, predictor, files, o.level) }
	return o.rows(ctx, preview, func(w io.Writer) ([]occam.Warning, error) {
		stream := files.PredictCSV
		if o.format == "json" {
			stream = files.PredictJSON
		}
		omissions, err := stream(ctx, w, predictor, o.level)
		return append(table.Doubts(predictor), omissions.Warnings()...), err
	})
}

// rows writes an answer that has a row for each of the input's. CSV and JSON
// stream them all, while the text and the report describe them.
func (o *output) rows(ctx context.Context, describe func() (occam.Result, error), stream func(io.Writer) ([]occam.Warning, error)) error {
	if o.format == "text" || o.report != "" {
		result, err := describe()
		if err != nil {
			return err
		}
		if o.format == "text" {
			return o.show(ctx, result)
		}
		if err := o.writeReport(ctx, result); err != nil {
			return err
		}
	}
	var warnings []occam.Warning
	err := o.writeAnswer(ctx, func(w io.Writer, _ int) (err error) {
		warnings, err = stream(w)
		return err
	})
	if err == nil {
		o.warn(warnings)
	}
	return err
}
