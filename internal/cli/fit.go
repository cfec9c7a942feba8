package cli

import (
	"context"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
	"github.com/occam/occam/tablefile"
)

// fitFiles checks the settings before it opens anything, since standard input may be long in coming.
func fitFiles[Fit any](ctx context.Context, reading *tablefile.Options, paths []string,
	check func() error, fit func(context.Context, table.Source) (Fit, error)) (none Fit, _ error) {
	if err := check(); err != nil {
		return none, err
	}
	files, err := reading.Open(ctx, paths...)
	if err != nil {
		return none, err
	}
	defer files.Close()
	return fit(ctx, files)
}

// modelSettings are those of a command whose answer is a model.
type modelSettings[Fit occam.Model] interface {
	Check() error
	Fit(context.Context, table.Source) (Fit, error)
}

// fit delivers the model of some files.
func (o *output) fit[Fit occam.Model](ctx context.Context, settings modelSettings[Fit], reading *tablefile.Options, paths []string) (err error) {
	var model occam.Model
	if o.engine == nil {
		model, err = fitFiles(ctx, reading, paths, settings.Check, settings.Fit)
	} else if err = settings.Check(); err == nil {
		model, err = o.engine.Fit(ctx, settings, *reading, paths)
	}
	if err != nil {
		return err
	}
	return o.deliver(ctx, model)
}
