package gp

import (
	"context"
	"slices"
	"sync"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
)

// dense is the route for any kernel. It stores one triangle, the Cholesky
// factor: covariances, their derivatives and the inverse exist a tile at a time.
type dense struct {
	*data
	kernel   *kernel
	cholesky linalg.Cholesky
	whitened []float64   // L⁻¹y
	panels   [][]float64 // a column of tiles for each worker
	slab     bulk.Slab[float64]
}

// slowRows is the size from which one factorisation is worth reporting on.
const slowRows = 4000

func (d *dense) factor(ctx context.Context, k *kernel) (v innovations, err error) {
	n, workers := d.len(), make([]*covariance, parallel.Threads(ctx))
	ok, err := d.cholesky.FactorTiles(ctx, n, func(worker int, tile linalg.Matrix, row, column int) {
		if workers[worker] == nil {
			workers[worker] = newCovariance(k, d.features, nil)
		}
		if rows := d.x.slice(row, row+tile.Rows); row != column {
			workers[worker].fill(tile, rows, d.x.slice(column, column+tile.Columns))
		} else if workers[worker].fillOwn(tile, rows); n >= slowRows {
			share := float64(row) / float64(n)
			occam.ReportProgress(ctx, "factoring the covariance", share*share*share)
		}
	})
	if err != nil {
		return v, err
	} else if !ok {
		return v, errSingular
	}
	d.kernel, d.whitened = k, d.centred(d.whitened, 0, n)
	d.cholesky.SolveLower(d.whitened)
	err = v.add(workers[slices.IndexFunc(workers, func(c *covariance) bool { return c != nil })], d.x, &d.cholesky, d.whitened)
	return v, err
}

func (d *dense) slopes(ctx context.Context, parameters []parameter) (slopes, error) {
	n, threads := d.len(), parallel.Threads(ctx)
	s := slopes{alpha: slices.Clone(d.whitened), precisions: make([]float64, n)}
	d.cholesky.SolveUpper(s.alpha)
	if len(d.panels) < threads {
		d.panels = make([][]float64, threads)
	}
	total, shares, workers := newContraction(len(parameters), n), make([]contraction, threads), make([]*covariance, threads)
	next := 0
	err := parallel.Ordered(ctx, func(w int) (parallel.Work, error) {
		column := next
		if next += linalg.Tile; column >= n {
			return nil, nil
		}
		return func() (func() error, error) {
			if workers[w] == nil {
				workers[w], shares[w] = newCovariance(d.kernel, d.features, parameters), newContraction(len(parameters), n)
			}
			if d.panels[w] == nil {
				d.panels[w] = d.slab.Make(n * linalg.Tile)
			}
			inverse, share := d.cholesky.InversePanel(column/linalg.Tile, d.panels[w]), shares[w]
			for i := range inverse.Columns {
				s.precisions[column+i] = inverse.At(i, i)
			}
			workers[w].contract(share, inverse.Slice(0, inverse.Columns), d.x, s.alpha, column, column)
			workers[w].contract(share, inverse.Slice(inverse.Columns, inverse.Rows), d.x, s.alpha, column+inverse.Columns, column)
			return func() error {
				if left := float64(inverse.Rows) / float64(n); n >= slowRows {
					occam.ReportProgress(ctx, "inverting the covariance", 1-left*left*left)
				}
				simd.Add(total.products.Data, total.products.Data, share.products.Data)
				simd.Add(total.traces, total.traces, share.traces)
				clear(share.products.Data)
				clear(share.traces)
				return nil
			}, nil
		}, nil
	})
	if err != nil {
		return s, err
	}
	whitened := total.products.Transposed()
	d.cholesky.SolveLowerColumns(whitened)
	s.gradient, s.information = total.gradient(s.alpha), linalg.New(len(parameters), len(parameters))
	s.information.AddAtB(0.5, whitened, whitened)
	return s, nil
}

func (d *dense) predictor(context.Context) (predictor, error) {
	type worker struct {
		*covariance
		panel []float64
	}
	workers := sync.Pool{New: func() any { return &worker{covariance: newCovariance(d.kernel, d.features, nil)} }}
	return func(x points, mean, variance []float64) {
		c := workers.Get().(*worker)
		defer workers.Put(c)
		for from := 0; from < x.len(); from += linalg.Tile {
			to := min(from+linalg.Tile, x.len())
			cross := shaped(&c.panel, d.len(), to-from)
			c.fill(cross, d.x, x.slice(from, to))
			d.cholesky.SolveLowerColumns(cross)
			clear(mean[from:to])
			cross.AddRows(mean[from:to], d.whitened)
			subtractProducts(c.variances(variance[from:to], x.slice(from, to)), cross, cross)
		}
	}, nil
}

// shaped returns a matrix in a buffer, which it grows if need be. Its elements are arbitrary.
func shaped(buffer *[]float64, rows, columns int) linalg.Matrix {
	*buffer = bulk.Resized(*buffer, rows*columns)
	return linalg.Matrix{Rows: rows, Columns: columns, Data: *buffer}
}

// subtractProducts subtracts the diagonal of aᵀb.
func subtractProducts(dst []float64, a, b linalg.Matrix) {
	for i := range a.Rows {
		simd.MulSub(dst, dst, a.Row(i), b.Row(i))
	}
}
