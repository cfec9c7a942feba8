package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/occam/occam"
	"github.com/occam/occam/modelfile"
	"github.com/occam/occam/models"
)

// load opens a saved model of any kind, or a network in BIF.
func load(ctx context.Context, path string) (occam.Model, error) {
	occam.ReportProgress(ctx, "opening the model", -1)
	model, err := models.Decoders().Load(path)
	if errors.Is(err, modelfile.ErrNotModel) && namesBIF(path) {
		return loadBIF(path)
	}
	return model, err
}

func (a *app) show() *cobra.Command {
	command := &cobra.Command{
		Use:     "show MODEL",
		Short:   "Print a saved fit",
		Example: "  occam show crime.occam --level 0.9 --report crime.html",
		Args:    needs(1, false, "one MODEL, a file written by --save"),
	}
	out := a.modelFlags(command, 0, false)
	command.RunE = a.action(out, func(ctx context.Context, paths []string) error {
		model, err := load(ctx, paths[0])
		if err != nil {
			return err
		}
		return out.deliver(ctx, model)
	})
	return command
}

func (a *app) merge() *cobra.Command {
	command := &cobra.Command{
		Use:   "merge MODEL...",
		Short: "Join saved fits into the fit of all their rows",
		Long: `Gives the fit of all the models' rows together, without reading any of them again.
The models must have the same target, columns and priors.`,
		Example: "  occam merge january.occam february.occam --save winter.occam",
		Args:    needs(1, true, "the MODEL files to merge, each written by --save"),
	}
	out := a.modelFlags(command, 0, true)
	out.replacesModels = true
	command.RunE = a.action(out, func(ctx context.Context, paths []string) error {
		saved := make([]occam.Model, len(paths))
		for i, path := range paths {
			var err error
			if saved[i], err = load(ctx, path); err != nil {
				return err
			}
		}
		first, ok := saved[0].(occam.Merger)
		if !ok {
			return fmt.Errorf("%s holds a %s, which cannot be merged", paths[0], saved[0].Kind())
		}
		merged, err := first.Merge(ctx, saved[1:]...)
		if misfit, ok := errors.AsType[*occam.MergeError](err); ok {
			return fmt.Errorf("%s and %s cannot be merged: %w", paths[0], paths[misfit.Index+1], err)
		} else if err != nil {
			return err
		}
		return out.deliver(ctx, merged)
	})
	return command
}
