package occambeam

import (
	"bytes"
	"context"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/occam/occam/modelfile"
	"github.com/occam/occam/table"
)

func init() {
	beam.RegisterCoder(reflect.TypeFor[part](), encodePart, decodePart)
	register.Function2x2(mergeParts)
	register.Function3x3(fitFn)
	register.DoFn2x2[beam.X, table.Row, beam.X, part](&rowFn{})
}

// A plan is saved statistics, with the kind that restores them.
type plan struct {
	Kind  string
	Stats []byte
}

func (p plan) restore() (statistics, error) {
	k, ok := kinds[p.Kind]
	if !ok {
		return nil, fmt.Errorf("there are no statistics of the kind %.80q", p.Kind)
	}
	return k.restore(p.Stats)
}

// A part is the combiner's input and accumulator: the statistics of some rows,
// and more rows that wait until they are enough for the kernels.
type part struct {
	plan
	stats   statistics // nil until the plan's are restored
	waiting []table.Row
}

const batchRows = 1024

// settle counts the waiting rows.
func (p *part) settle() (err error) {
	if p.stats == nil {
		p.stats, err = p.restore()
	}
	if err != nil || len(p.waiting) == 0 {
		return err
	}
	rows, err := table.FromRows(p.waiting...)
	if p.waiting = nil; err != nil {
		return err
	}
	return p.stats.add(context.Background(), rows)
}

func mergeParts(a, b part) (part, error) {
	if b.stats == nil {
		if a.waiting = append(a.waiting, b.waiting...); len(a.waiting) < batchRows {
			return a, nil
		}
		err := a.settle()
		return a, err
	}
	a.waiting = append(a.waiting, b.waiting...)
	if err := a.settle(); err != nil {
		return a, err
	}
	return a, a.stats.merge(b.stats)
}

// encodePart writes the kind, a space, and the statistics as JSON, whose numbers read back exactly.
func encodePart(p part) ([]byte, error) {
	if err := p.settle(); err != nil {
		return nil, err
	}
	saved, err := p.stats.MarshalJSON()
	return append([]byte(p.Kind+" "), saved...), err
}

func decodePart(data []byte) (p part, err error) {
	kind, saved, _ := bytes.Cut(data, []byte(" "))
	p.Kind = string(kind)
	p.stats, err = plan{p.Kind, saved}.restore()
	return p, err
}

type rowFn struct{ Plan plan }

func (f *rowFn) ProcessElement(key beam.X, row table.Row) (beam.X, part) {
	return key, part{plan: f.Plan, waiting: []table.Row{row}}
}

func fitFn(ctx context.Context, key beam.X, all part) (beam.X, []byte, error) {
	if err := all.settle(); err != nil {
		return nil, nil, fault(err)
	}
	model, err := all.stats.fit(ctx)
	if err != nil {
		return nil, nil, fault(err)
	}
	var file bytes.Buffer
	err = modelfile.Write(&file, model)
	return key, file.Bytes(), err
}
