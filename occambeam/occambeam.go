// Package occambeam fits occam's models on Apache Beam: gaussian regression,
// naive Bayes, a choice of distribution, and factors or principal components.
//
// Each worker reduces its files or rows to sufficient statistics, and one
// combiner merges those, so a few kilobytes are shuffled however long the table is.
package occambeam

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/typex"

	"github.com/occam/occam/table"
	"github.com/occam/occam/tablefile"
)

// A Learner is settings together with the columns that they use, so that all workers count the same ones.
type Learner struct{ plan plan }

// NewLearner takes a regress.Linear, classify.Classifier, dist.Comparison or
// reduce.Analysis, and some rows like those to come, such as [OpenSample] gives.
func NewLearner(ctx context.Context, settings any, like table.Source) (Learner, error) {
	for name, k := range kinds {
		if !k.takes(settings) {
			continue
		}
		empty, err := table.UntilSettled(func() (statistics, error) { return k.start(ctx, settings, like) })
		if err != nil {
			return Learner{}, err
		}
		saved, err := empty.MarshalJSON()
		return Learner{plan{name, saved}}, err
	}
	return Learner{}, fmt.Errorf("a %T has no statistics that merge", settings)
}

// FitFiles turns a PCollection<string> of paths into a PCollection<[]byte> with
// one model file, or a PCollection<KV<K, string>> into one for each key.
// A file without rows counts for nothing, and a bad one fails the job; see [Cause].
func (l Learner) FitFiles(s beam.Scope, reading tablefile.Options, paths beam.PCollection) beam.PCollection {
	s = s.Scope("occam.FitFiles")
	reading.Stdin = nil
	options, _ := json.Marshal(reading) // the rest are strings
	// Without the reshuffle a runner may fuse the listing with the reading, and give all files to one worker.
	return fit(s, &readFn{l.plan, options}, beam.Reshuffle(s, paths))
}

// FitRows is [Learner.FitFiles] for a PCollection<table.Row> or a PCollection<KV<K, table.Row>>.
// There is a model for each window.
func (l Learner) FitRows(s beam.Scope, rows beam.PCollection) beam.PCollection {
	return fit(s.Scope("occam.FitRows"), &rowFn{l.plan}, rows)
}

func fit(s beam.Scope, summarise any, input beam.PCollection) beam.PCollection {
	keyed := typex.IsKV(input.Type())
	if !keyed {
		input = beam.AddFixedKey(s, input)
	}
	models := beam.ParDo(s, fitFn, beam.CombinePerKey(s, mergeParts, beam.ParDo(s, summarise, input)))
	if !keyed {
		return beam.DropKey(s, models)
	}
	return models
}
