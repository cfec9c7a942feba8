package occambeam

import (
	"context"
	"encoding/json"

	"github.com/occam/occam"
	"github.com/occam/occam/classify"
	"github.com/occam/occam/dist"
	"github.com/occam/occam/reduce"
	"github.com/occam/occam/regress"
	"github.com/occam/occam/table"
)

// kinds are the models whose statistics merge.
var kinds = map[string]kind{
	classify.Kind: kindOf(classify.Classifier.StatsFor),
	dist.Kind:     kindOf(dist.Comparison.StatsFor),
	reduce.Kind:   kindOf(reduce.Analysis.StatsFor),
	regress.Kind:  kindOf(regress.Linear.StatsFor),
}

// mergeable is what the Stats of all those packages can do.
type mergeable[Stats any, Fit occam.Model] interface {
	*Stats
	json.Marshaler
	json.Unmarshaler
	AddTable(context.Context, table.Source) error
	Merge(*Stats) error
	Fit(context.Context) (Fit, error)
}

// statistics are any mergeable, as Beam needs one type for the elements of a collection.
type statistics interface {
	json.Marshaler
	add(context.Context, table.Source) error
	merge(statistics) error
	fit(context.Context) (occam.Model, error)
}

type kind struct {
	takes   func(settings any) bool
	start   func(ctx context.Context, settings any, like table.Source) (statistics, error)
	restore func(data []byte) (statistics, error)
}

func kindOf[Settings, Stats any, Fit occam.Model, P mergeable[Stats, Fit]](start func(Settings, context.Context, table.Source) (P, error)) kind {
	return kind{
		takes: func(settings any) bool { _, ok := settings.(Settings); return ok },
		start: func(ctx context.Context, settings any, like table.Source) (statistics, error) {
			stats, err := start(settings.(Settings), ctx, like)
			return erased[Stats, Fit, P]{stats}, err
		},
		restore: func(data []byte) (statistics, error) {
			stats := P(new(Stats))
			return erased[Stats, Fit, P]{stats}, stats.UnmarshalJSON(data)
		},
	}
}

type erased[Stats any, Fit occam.Model, P mergeable[Stats, Fit]] struct{ stats P }

func (e erased[S, F, P]) MarshalJSON() ([]byte, error) { return e.stats.MarshalJSON() }

func (e erased[S, F, P]) add(ctx context.Context, src table.Source) error {
	return e.stats.AddTable(ctx, src)
}

func (e erased[S, F, P]) merge(other statistics) error {
	return e.stats.Merge(other.(erased[S, F, P]).stats)
}

func (e erased[S, F, P]) fit(ctx context.Context) (occam.Model, error) { return e.stats.Fit(ctx) }
