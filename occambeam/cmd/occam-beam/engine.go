package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/s3"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/x/beamx"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/occam/occam"
	"github.com/occam/occam/classify"
	"github.com/occam/occam/occambeam"
	"github.com/occam/occam/tablefile"
)

// An engine is a cli.Engine that runs a pipeline.
type engine struct{ verbose bool }

// examples has the commands that can run on Beam.
var examples = map[string]string{
	"regress": "  occam-beam regress 'sales/part-*.parquet' --target y --save sales.occam",
	"classify": `  occam-beam classify 'gs://b/tickets/*.csv.gz' --target team --text body --save tickets.occam \
    --runner dataflow --project p --region r --staging_location gs://b/staging --temp_location gs://b/temp`,
	"dist":   "  occam-beam dist 'calls/*.csv' --column seconds --save calls.occam",
	"reduce": "  occam-beam reduce 'sensors/*.parquet' --model pca --save sensors.occam",
}

func (e *engine) Adapt(root *cobra.Command) {
	root.Use, root.Short = "occam-beam", "Fit occam's models to many files on Apache Beam"
	root.Long = root.Short + `.

Each FILE may be a glob, on a shared disk, gs:// or s3://. Without --runner the job runs
in this process. All of Beam's flags are taken, and the usual ones are listed below.`
	root.Example = examples["regress"] + "\n" + examples["classify"]
	for _, command := range slices.Clone(root.Commands()) {
		if command.Example = examples[command.Name()]; command.Example == "" {
			root.RemoveCommand(command)
		} else if model := command.Flags().Lookup("model"); command.Name() == "classify" {
			model.DefValue = string(classify.Naive) // the one whose statistics merge
			_ = model.Value.Set(model.DefValue)
		}
	}
	root.PersistentFlags().BoolVar(&e.verbose, "verbose", false, "show Beam's log")
	flag.VisitAll(func(beams *flag.Flag) {
		adopted := pflag.PFlagFromGoFlag(beams)
		adopted.Hidden = !slices.Contains([]string{"runner", "endpoint", "environment_type", "temp_location", "job_name"}, beams.Name)
		if root.PersistentFlags().Lookup(beams.Name) == nil {
			root.PersistentFlags().AddFlag(adopted)
		}
	})
}

func (e *engine) Expand(ctx context.Context, patterns []string) ([]string, error) {
	if slices.Contains(patterns, "-") {
		return nil, occam.BadSetting("workers cannot read standard input; name files")
	}
	return occambeam.Glob(ctx, patterns...)
}

func (e *engine) Fit(ctx context.Context, settings any, reading tablefile.Options, paths []string) (occam.Model, error) {
	if *jobopts.Async {
		return nil, occam.BadSetting("--async would leave before there is a model to save")
	}
	sample, err := occambeam.OpenSample(ctx, reading, paths)
	if err != nil {
		return nil, err
	}
	learner, err := occambeam.NewLearner(ctx, settings, sample)
	if err := errors.Join(err, sample.Close()); err != nil {
		return nil, err
	}
	// The name is new, so a job that was cancelled cannot pass off an older model as its own.
	folder := flag.Lookup("temp_location").Value.String()
	if folder == "" {
		if folder, err = os.MkdirTemp("", "occam-"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(folder)
	}
	handover := strings.TrimSuffix(folder, "/") + "/" + rand.Text() + ".occam"
	defer remove(context.WithoutCancel(ctx), handover)

	e.startBeam()
	pipeline, s := beam.NewPipelineWithRoot()
	occambeam.Save(s, handover, learner.FitFiles(s, reading, beam.CreateList(s, paths)))
	occam.ReportProgress(ctx, "running the job", -1)
	if err := beamx.Run(ctx, pipeline); err != nil {
		return nil, occambeam.Cause(err)
	}
	model, err := occambeam.Load(ctx, handover)
	if err != nil {
		return nil, fmt.Errorf("the job left no model; if its workers are on other machines, give a --temp_location that they share with this one: %w", err)
	}
	return model, nil
}

func (e *engine) startBeam() {
	_ = flag.CommandLine.Parse(nil) // their values are set; Beam only asks that they count as parsed
	beam.Init()
	if !e.verbose {
		slog.SetDefault(slog.New(slog.DiscardHandler))
	}
}

// remove does what it can: not every file system can remove.
func remove(ctx context.Context, path string) {
	if fs, err := filesystem.New(ctx, path); err == nil {
		defer fs.Close()
		if remover, ok := fs.(filesystem.Remover); ok {
			_ = remover.Remove(ctx, path)
		}
	}
}
