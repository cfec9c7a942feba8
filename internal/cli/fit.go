package cli

import (
	"context"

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
