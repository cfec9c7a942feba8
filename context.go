package occam

import (
	"context"

	"github.com/occam/occam/internal/parallel"
)

// WithThreads bounds the cores used under the returned context; the default is
// GOMAXPROCS. Results do not depend on it.
func WithThreads(ctx context.Context, n int) context.Context { return parallel.WithThreads(ctx, n) }

// Progress says how far a stage of long work has come.
type Progress struct {
	Stage string
	// Done is a share from 0 to 1, or negative if the end is not known.
	Done float64
}

type progressKey struct{}

// WithProgress has report called as work under the returned context advances.
// It is called often and from many goroutines, so it must be quick and safe.
func WithProgress(ctx context.Context, report func(Progress)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// ReportProgress calls the function given to [WithProgress], if there is one.
func ReportProgress(ctx context.Context, stage string, done float64) {
	if report, ok := ctx.Value(progressKey{}).(func(Progress)); ok {
		report(Progress{stage, done})
	}
}
