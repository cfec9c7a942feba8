package occambeam

import (
	"context"
	"fmt"
	"io"
	"maps"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/wholefile"
	"github.com/occam/occam/models"
	"github.com/occam/occam/table"
)

func init() {
	register.DoFn2x1[context.Context, []byte, error](&saveFn{})
	register.DoFn2x2[context.Context, table.Row, table.Row, error](&scoreFn{})
}

// Save writes the one model of a PCollection<[]byte> to a path that the workers reach, whole or not at all.
func Save(s beam.Scope, path string, model beam.PCollection) {
	beam.ParDo0(s.Scope("occam.Save"), &saveFn{path}, model)
}

type saveFn struct{ Path string }

func (f *saveFn) ProcessElement(ctx context.Context, file []byte) error {
	if !isRemote(f.Path) {
		return wholefile.Write(ctx, f.Path, func(w io.Writer) error { _, err := w.Write(file); return err })
	}
	_, err := onFileSystem(ctx, f.Path, func(fs filesystem.Interface, ctx context.Context, path string) (none struct{}, _ error) {
		return none, filesystem.Write(ctx, fs, path, file) // an object store shows nothing before the end
	})
	return err
}

// Load opens a model of any kind, on any of Beam's file systems that the program imports.
func Load(ctx context.Context, path string) (occam.Model, error) {
	var c copies
	defer c.remove()
	path, err := c.local(ctx, path)
	if err != nil {
		return nil, err
	}
	model, err := models.Decoders().Load(path)
	return model, c.rename(err)
}

// Score maps a PCollection<table.Row> to the same rows with the columns that occam predict adds,
// which replace any of the same name. Each worker loads the model once, from a path that it reaches.
func Score(s beam.Scope, modelPath string, rows beam.PCollection) beam.PCollection {
	return beam.ParDo(s.Scope("occam.Score"), &scoreFn{Path: modelPath}, rows)
}

type scoreFn struct {
	Path      string
	predictor table.Predictor
}

func (f *scoreFn) Setup(ctx context.Context) error {
	model, err := Load(ctx, f.Path)
	if err != nil {
		return fault(err)
	}
	var ok bool
	if f.predictor, ok = model.(table.Predictor); !ok {
		return fault(fmt.Errorf("%s holds a %s, which does not predict rows", f.Path, model.Kind()))
	}
	return nil
}

func (f *scoreFn) ProcessElement(ctx context.Context, row table.Row) (table.Row, error) {
	inputs, err := table.FromRows(row)
	if err != nil {
		return nil, fault(err)
	}
	outputs, _, err := table.Predict(occam.WithThreads(ctx, 1), f.predictor, inputs, 0)
	if err != nil {
		return nil, fault(err)
	}
	scored := maps.Clone(row)
	maps.Copy(scored, outputs.Row(0))
	return scored, nil
}
