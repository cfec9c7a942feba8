package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/report"
	"github.com/occam/occam/table"
	"github.com/occam/occam/tablefile"
)

func (a *app) predict() *cobra.Command {
	command := &cobra.Command{
		Use:   "predict MODEL FILE...",
		Short: "Predict each row of a table from a saved fit",
		Long: `Writes each row of FILE followed by the mean, sd and interval of its prediction,
noise included. Columns are matched by name, and rows stream through in constant memory.`,
		Example: "  occam predict crime.occam new.csv --output predicted.csv",
		Args:    needs(2, true, "a MODEL written by --save, and a FILE of rows to predict"),
	}
	out := a.outputFlags(command, "csv", 0)
	reading := a.fileFlags(command)
	command.RunE = a.action(out, func(ctx context.Context, paths []string) error {
		model, err := load(ctx, paths[0])
		if err != nil {
			return err
		}
		predictor, ok := model.(table.Predictor)
		if !ok {
			return fmt.Errorf("%s holds a %s, which does not predict rows", paths[0], model.Kind())
		}
		files, err := reading.Open(ctx, paths[1:]...)
		if err != nil {
			return err
		}
		defer files.Close()
		return out.predictions(ctx, files, predictor)
	})
	return command
}

func (o *output) predictions(ctx context.Context, files *tablefile.Files, predictor table.Predictor) (err error) {
	var preview occam.Result
	if o.format == "text" || o.report != "" {
		if preview, err = table.Preview(ctx, predictor, files, o.level); err != nil {
			return err
		}
		if err := o.writeReport(ctx, preview); err != nil {
			return err
		}
	}
	warnings := preview.Warnings
	err = o.writeAnswer(ctx, func(w io.Writer, width int) error {
		stream := files.PredictCSV
		switch o.format {
		case "text":
			return report.Text(w, preview, width)
		case "json":
			stream = files.PredictJSON
		}
		gaps, err := stream(ctx, w, predictor, o.level)
		warnings = gaps.Warnings()
		return err
	})
	if err == nil {
		o.warn(warnings)
	}
	return err
}
