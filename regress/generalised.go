package regress

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/design"
	"github.com/occam/occam/internal/glm"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
)

// maxCells bounds the rows × columns of a logistic or Poisson regression, which are held in memory.
const maxCells = 1e9

// findGeneralised reads the rows of a logistic or Poisson regression, and searches.
func (p *problem) findGeneralised(ctx context.Context, plan *design.Plan, src table.Source) (*findings, error) {
	if p.n*float64(p.y) > maxCells || p.y > design.MaxColumns && !p.settings.Prior.shrinks() {
		return nil, fmt.Errorf("a %s regression is limited to %s columns and %s cells, counting each level; give fewer with --features",
			p.settings.Family, phrase.Whole(design.MaxColumns), phrase.Whole(int64(maxCells)))
	}
	data, err := p.load(ctx, plan, src)
	if err != nil {
		return nil, err
	}
	l, err := newLaplace(ctx, p, data)
	if err != nil {
		return nil, err
	}
	var found *findings
	if p.settings.Family.counts() {
		found, err = l.findCounts(ctx)
	} else if found, err = l.search(ctx, p.find); err == nil {
		found.Fingerprint = new(occam.Fingerprint)
		for _, b := range data.Blocks {
			found.Fingerprint.Add(b.Y...)
		}
	}
	if err != nil {
		return nil, err
	}
	found.Warnings = slices.Concat(found.Warnings, l.separation(ctx, plan.Response()), l.fewEvents(found.Models[0]))
	return found, ctx.Err()
}

func (p *problem) load(ctx context.Context, plan *design.Plan, src table.Source) (*glm.Data, error) {
	data := &glm.Data{Link: glm.Logit, Weight: 1}
	if p.settings.Family.counts() {
		data.Link = glm.Log
	}
	allocate := new(bulk.Slab[float64]).Make
	if r, ok := src.(*recording); ok {
		allocate = r.reuse
	}
	err := src.Scan(ctx, table.Request{Fields: plan.Inputs, MinRows: glm.BlockRows}, func(batch *table.Batch) (func() error, error) {
		w := p.Write(batch, allocate)
		block := glm.Block{X: w.X, Y: w.Response}
		for i, y := range block.Y {
			row := int(w.Used[i])
			if block.Y[i] = p.observed(y); data.Link == glm.Log && (y < 0 || y != math.Floor(y)) {
				return nil, fmt.Errorf("%s: %q is %v, but a count is a whole number, 0 or more", batch.Where(row), plan.Response(), y)
			}
			if p.settings.Exposure == "" {
				continue
			}
			exposure := batch.Columns[plan.Carried].Values[row]
			if block.Offset = append(block.Offset, math.Log(exposure)); exposure <= 0 {
				return nil, fmt.Errorf("%s: the exposure %q is %v, but must be above 0; leave out such rows", batch.Where(row), p.settings.Exposure, exposure)
			}
		}
		blocks := block.Split()
		return func() error { data.Blocks = append(data.Blocks, blocks...); return nil }, nil
	})
	if err == nil && float64(data.Rows()) != p.n {
		err = errors.New("the table changed while it was being read")
	}
	return data, err
}

// observed turns a response into what is modelled: for a logistic regression, 1 for the event and else 0.
func (p *problem) observed(response float64) float64 {
	switch {
	case p.settings.Family != Logistic:
		return response
	case response == p.event:
		return 1
	}
	return 0
}
