package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/occam/occam"
	"github.com/occam/occam/tablefile"
)

// An Engine fits models outside this process, for another program that has occam's flags and output.
type Engine interface {
	// Adapt makes the root command that program's.
	Adapt(root *cobra.Command)
	// Expand returns the files that the arguments stand for.
	Expand(ctx context.Context, patterns []string) ([]string, error)
	// Fit takes checked settings, such as a regress.Linear.
	Fit(ctx context.Context, settings any, reading tablefile.Options, paths []string) (occam.Model, error)
}
