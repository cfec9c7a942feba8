package segment

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// blockRows is how many rows go through a pass together, to stay in the cache.
const blockRows = 512

// data are the rows that a mixture is fitted to. Their columns are whitened, so
// that a spherical prior does not depend on how they are coded, and the last of them is ones.
type data struct {
	*problem
	rows
	// panels hold each block's columns and target again, for linear experts.
	panels []simd.Panel
	// floor is the least variance of an expert's noise.
	floor float64
}

// load reads the rows, and returns them with a sample as they were before
// whitening, and the matrix that takes coefficients back to those columns.
func (p *problem) load(ctx context.Context, src table.Source) (d *data, shown *picture, back linalg.Matrix, err error) {
	all, err := p.room(p.size())
	if err != nil {
		return nil, nil, back, err
	}
	factor, ok := p.spread.Cholesky()
	if !ok {
		return nil, nil, back, errors.New("some features nearly repeat others; leave them out with --ignore")
	}
	whiten := factor.InverseLower()
	err = p.scan(ctx, src, func(r rows, _ table.Column) func(int) error {
		white := rows{linalg.New(p.size(), len(r.y)), r.y}
		for j := range p.size() {
			linear(white.x.Row(j), r.x, 0, append(slices.Clone(whiten.Row(j)[:min(j+1, r.x.Rows)]), indicator(j == r.x.Rows)))
		}
		return func(first int) error { all.put(first, white); return nil }
	})
	if err != nil {
		return nil, nil, back, err
	}
	picked := all.pick(em.Sample(len(all.y), shownRows, p.settings.Seed))
	shown = &picture{rows: rows{factor.Lower().Times(picked.x), picked.y}}
	shown.x.Rows--
	return p.newData(all, max(leastNoise, min(roundingVariance(shown.y), p.unexplained))), shown, whiten.Transposed(), nil
}

func (p *problem) newData(r rows, floor float64) *data {
	d := &data{problem: p, rows: r, floor: floor}
	if p.logistic() {
		return d
	}
	d.panels = make([]simd.Panel, d.blocks())
	for b := range d.panels {
		from, to := d.span(b)
		d.panels[b].Resize(p.size(), to-from)
		for j := range p.size() - 1 {
			copy(d.panels[b].Column(j), r.x.Row(j)[from:])
		}
		copy(d.panels[b].Column(p.size()-1), r.y[from:])
	}
	return d
}

// roundingVariance returns h²/12 for values that have ties and lie on a grid of
// step h, and else 0. A law that fits closer than that has only found the grid.
func roundingVariance(y []float64) float64 {
	distinct := slices.Compact(slices.Sorted(slices.Values(y)))
	if len(distinct) == len(y) || len(distinct) < 2 {
		return 0
	}
	gaps := make([]float64, len(distinct)-1)
	simd.Sub(gaps, distinct[1:], distinct)
	step := simd.Min(gaps)
	if slices.ContainsFunc(gaps, func(gap float64) bool { return math.Abs(math.Remainder(gap, step)) > 1e-3*gap }) {
		return 0
	}
	return step * step / 12
}

func (d *data) blocks() int { return (len(d.y) + blockRows - 1) / blockRows }

func (d *data) span(block int) (from, to int) {
	return block * blockRows, min(len(d.y), (block+1)*blockRows)
}

// A workspace is one goroutine's memory for a block.
type workspace struct {
	a, b, c [blockRows]float64
	logs    [][]float64
	panel   simd.Panel
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// sum adds up so many numbers over the blocks, in an order that threads do not affect.
func (d *data) sum(ctx context.Context, size int, add func(to []float64, block int, w *workspace)) ([]float64, error) {
	blocks := d.blocks()
	runs := linalg.New(min(16, (blocks+7)/8), size)
	run := func(_, i int) {
		w := workspaces.Get().(*workspace)
		defer workspaces.Put(w)
		for b := i * blocks / runs.Rows; b < (i+1)*blocks/runs.Rows; b++ {
			add(runs.Row(i), b, w)
		}
	}
	if runs.Rows == 1 {
		run(0, 0)
	} else if err := parallel.For(ctx, runs.Rows, run); err != nil {
		return nil, err
	}
	for i := 1; i < runs.Rows; i++ {
		simd.Add(runs.Row(0), runs.Row(0), runs.Row(i))
	}
	return runs.Row(0), nil
}
