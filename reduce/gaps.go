package reduce

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam/internal/design"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
)

// gappy is a table with missing cells, as few rows with the same statistics.
type gappy struct {
	n, cells float64
	chunks   []*chunk
	// rows and groups count those of all chunks.
	rows, groups int
}

// A group stands for a pattern. Its first row is the mean, and the rest are a root of the scatter.
type group struct {
	missing []int32
	weight  float64
	rows    int
}

// A chunk is groups that one task works on, with their rows one after another. The last lacks the most cells.
type chunk struct {
	groups []group
	rows   linalg.Matrix
}

// newGappy takes the patterns in order of how many cells they lack.
func (p *problem) newGappy(list []*pattern) *gappy {
	d := len(p.names)
	g, c := &gappy{n: p.n, cells: simd.Sum(p.counts)}, new(chunk)
	full := min(max(256, d), 1<<20/d)
	for i, part := range list {
		if len(g.chunks) == 0 || c.rows.Rows >= full {
			c = &chunk{rows: linalg.Matrix{Data: make([]float64, 0, min(full, len(list)-i)*d)}}
			g.chunks = append(g.chunks, c)
		}
		rows := linalg.New(1, d)
		for j := range d {
			rows.Data[j] = (part.Moments.Mean(j) - p.centre[j]) / p.scale[j]
		}
		if part.Rows > 1 {
			rows = stack(rows, p.scatterOf(part).rootOfSum())
		}
		c.groups, c.rows = append(c.groups, group{part.Missing, part.Moments.Count(), rows.Rows}), stack(c.rows, rows)
		g.rows, g.groups = g.rows+rows.Rows, g.groups+1
	}
	return g
}

// rootOfSum returns an R with RᵀR = nS, in the memory of s.
func (s *scatter) rootOfSum() linalg.Matrix {
	root, d := s.root, len(s.diagonal)
	if s.dense.Rows > 0 { // Cholesky's method with pivoting, which stops at the rank
		root = linalg.New(0, d)
		left := slices.Clone(s.diagonal)
		for range d {
			pivot, share := 0, 0.0
			for j, v := range left {
				if v > share*s.diagonal[j] && s.diagonal[j] > 0 {
					pivot, share = j, v/s.diagonal[j]
				}
			}
			if share < 1e-13 {
				break
			}
			row := s.dense.Slice(pivot, pivot+1)
			for i := range root.Rows {
				simd.AddScaled(row.Data, row.Data, root.Row(i), -root.At(i, pivot))
			}
			simd.Scale(row.Data, row.Data, inverseRoot(left[pivot]))
			simd.MulSub(left, left, row.Data, row.Data)
			root, left[pivot] = stack(root, row), 0
		}
	}
	simd.Scale(root.Data, root.Data, math.Sqrt(s.n))
	return root
}

// An expectation is the statistics that the complete table is expected to have under a solution.
type expectation struct {
	*scatter                // about the solution's mean
	mean          []float64 // of the rows
	logLikelihood float64   // of the cells that are there
}

var errNoDensity = errors.New("its noise is too small beside its loadings")

// expect is the E step.
func (g *gappy) expect(ctx context.Context, at *solution) (*expectation, error) {
	k, d := at.loadings.Rows, len(at.noise)
	rootRows := g.rows + k*g.groups
	asRoot := 2*rootRows < d || d > design.MaxColumns
	if asRoot && rootRows*d > mostNumbers {
		return nil, fmt.Errorf("%s of %s with missing cells are too many for %d dimensions; choose fewer with --features or --ignore",
			phrase.Count(g.rows, "row"), phrase.Count(d, "column"), k)
	}
	inference, total := newInference(at.loadings, at.noise), newSums(d, asRoot)
	var whole *precision
	if !asRoot && g.chunks[0].quickerByPrecision(k) {
		whole = newPrecision(at)
	}
	workers, next := make([]*expecter, parallel.Threads(ctx)), 0
	err := parallel.Ordered(ctx, func(worker int) (parallel.Work, error) {
		if next++; next > len(g.chunks) {
			return nil, nil
		}
		if workers[worker] == nil {
			workers[worker] = &expecter{sums: newSums(d, asRoot), posterior: inference.posterior(), at: at, joint: whole}
		}
		e, c := workers[worker], g.chunks[next-1]
		return func() (func() error, error) {
			return func() error { total.add(e.sums); return nil }, e.sum(c)
		}, nil
	})
	if err != nil {
		return nil, err
	}
	s := &scatter{n: g.n}
	if asRoot {
		s.root, s.extra = total.root, total.extra
		simd.Scale(s.root.Data, s.root.Data, inverseRoot(g.n))
		simd.Scale(s.extra, s.extra, 1/g.n)
	} else {
		simd.Scale(total.packed, total.packed, 1/g.n)
		s.dense = linalg.Unpack(total.packed, d)
		for j, v := range total.extra {
			s.dense.Row(j)[j] += v / g.n
		}
	}
	simd.Scale(total.first, total.first, 1/g.n)
	simd.Add(total.first[:len(at.mean)], total.first, at.mean)
	return &expectation{s.withDiagonal(d), total.first, -(g.cells*math.Log(2*math.Pi) + total.misfit) / 2}, nil
}

// sums are over rows, about the solution's mean. Their scatter is packed or a root, plus diag(extra).
type sums struct {
	first, packed, extra []float64
	root                 linalg.Matrix
	misfit               float64 // Σ ln det Σₒₒ + xₒᵀΣₒₒ⁻¹xₒ
}

func newSums(d int, asRoot bool) *sums {
	s := &sums{first: make([]float64, d), extra: make([]float64, d)}
	if !asRoot {
		s.packed = make([]float64, linalg.PackedSize(d))
	}
	return s
}

// add takes all that other has, and leaves it empty.
func (s *sums) add(other *sums) {
	for _, pair := range [][2][]float64{{s.first, other.first}, {s.packed, other.packed}, {s.extra, other.extra}} {
		simd.Add(pair[0], pair[0], pair[1])
		clear(pair[1])
	}
	s.root, s.misfit = stack(s.root, other.root), s.misfit+other.misfit
	other.root.Rows, other.root.Data, other.misfit = 0, other.root.Data[:0], 0
}
