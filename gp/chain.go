package gp

import (
	"context"
	"slices"
	"sync"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// chain is the route in linear time, for rows in order along one feature. It is
// a Kalman filter that takes a chunk of rows at each step, so that its work is
// products of matrices. With U and V the states of a chunk's rows, measured from
// the ends of the previous chunk and of its own, and C the coupling, a step is
//
//	LLᵀ = K − USUᵀ            e = L⁻¹(y − Uf)       Z = L⁻¹(VCᵀ − USΦᵀ)
//	S ← ΦSΦᵀ + ZᵀZ            f ← Φf + Zᵀe
//
// where f is the mean of the states given the rows so far, and S is the covariance that those rows explain.
type chain struct {
	*data
	model  *model
	links  coupling
	size   int // of a chunk
	chunks []chunk
	// forgets says that only the likelihood is wanted, and predicts that each chunk keeps its past and future.
	forgets, predicts bool
	buffers           [8][]float64
}

type chunk struct {
	from, to   int
	start, end float64 // the times that its states are measured from
	cholesky   linalg.Cholesky
	z          linalg.Matrix
	errors     []float64

	past, future belief
}

// A belief is S and f from the rows before a chunk, or N = UᵀK⁻¹U and r = Uᵀα over those after it.
type belief struct{ matrix, vector linalg.Matrix }

func (b belief) clone(states int) belief {
	return belief{b.matrix.Slice(0, states).Clone(), b.vector.Slice(0, states).Clone()}
}

func chunkFor(states int) int {
	if states <= 40 {
		return 32
	}
	return 64
}

func column(values []float64) linalg.Matrix {
	return linalg.Matrix{Rows: len(values), Columns: 1, Data: values}
}

func (c *chain) matrix(buffer, rows, columns int) linalg.Matrix {
	return shaped(&c.buffers[buffer], rows, columns)
}

func (c *chain) zeros(buffer, rows, columns int) linalg.Matrix {
	m := c.matrix(buffer, rows, columns)
	clear(m.Data)
	return m
}

func (c *chain) transposed(buffer int, m linalg.Matrix) linalg.Matrix {
	t := c.matrix(buffer, m.Columns, m.Rows)
	t.SetTransposed(m)
	return t
}

// basis returns Uᵀ and Vᵀ of a chunk, for so many states, in the first two buffers.
func (c *chain) basis(h *chunk, states int) (u, v linalg.Matrix) {
	u, v = c.matrix(0, states, h.to-h.from), c.matrix(1, states, h.to-h.from)
	c.model.basis(u, v, c.x[0][h.from:h.to], h.start, h.end)
	return u, v
}

// advanceBoth turns m into ΦmΦᵀ, or ΦᵀmΦ.
func (c *chain) advanceBoth(m linalg.Matrix, h *chunk, transposed bool) {
	c.model.advance(m, h.end-h.start, transposed)
	t := c.transposed(2, m)
	c.model.advance(t, h.end-h.start, transposed)
	m.SetTransposed(t)
}

func (c *chain) factor(ctx context.Context, k *kernel) (v innovations, err error) {
	components, states, all, _ := componentsOf(k, c.features)
	c.model, c.size = &model{k, components, states, all, c.features[0].mean}, chunkFor(states)
	c.links = c.model.coupling(nil)
	count, times := (c.len()+c.size-1)/c.size, c.x[0]
	if c.forgets {
		count = 1
	}
	c.chunks = bulk.Resized(c.chunks, count)
	past, within := belief{linalg.New(states, states), linalg.New(states, 1)}, newCovariance(k, c.features, nil)
	for i := 0; i*c.size < c.len() && err == nil; i++ {
		h := &c.chunks[i%count]
		h.from, h.to = i*c.size, min((i+1)*c.size, c.len())
		h.start, h.end = times[max(0, h.from-1)], times[h.to-1]
		if c.predicts {
			h.past = past.clone(states)
		}
		if !c.step(h, past, within) {
			return v, errSingular
		}
		if err = ctx.Err(); err == nil {
			err = v.add(within, c.x.slice(h.from, h.to), &h.cholesky, h.errors)
		}
	}
	return v, err
}

func (c *chain) step(h *chunk, past belief, within *covariance) bool {
	states, rows, distance := c.model.states, h.to-h.from, h.end-h.start
	u, v := c.basis(h, states)
	own, gain := c.matrix(2, rows, rows), c.zeros(3, states, rows)
	gain.AddAB(-1, past.matrix, u)
	within.fillOwn(own, c.x.slice(h.from, h.to))
	if own.AddAtB(1, u, gain); !h.cholesky.Factor(own) {
		return false
	}
	h.errors = c.centred(h.errors, h.from, h.to)
	simd.Eliminate(h.errors, u.Data, rows, past.vector.Data, 1, states, 1)
	h.cholesky.SolveLower(h.errors)

	c.model.advance(gain, distance, false)
	c.links.addTimes(gain, v)
	h.z = shaped(&h.z.Data, rows, states)
	h.z.SetTransposed(gain)
	h.cholesky.SolveLowerColumns(h.z)

	c.advanceBoth(past.matrix, h, false)
	past.matrix.AddAtB(1, h.z, h.z)
	c.model.advance(past.vector, distance, false)
	simd.AddProduct(past.vector.Data, 0, simd.Strided{Data: h.errors, Across: 1}, h.z.Data, states, 1, states, rows, 1)
	return true
}

// predictor treats a new row as one more in the chunk where it falls, with the past and the future summed up in beliefs.
func (c *chain) predictor(ctx context.Context) (predictor, error) {
	if _, err := c.slopes(ctx, nil); err != nil {
		return nil, err
	}
	type worker struct {
		*chain
		within *covariance
	}
	workers := sync.Pool{New: func() any {
		return &worker{&chain{data: c.data, model: c.model, links: c.links}, newCovariance(c.model.kernel, c.features, nil)}
	}}
	return func(x points, mean, variance []float64) {
		chunkOf, order := make([]int, x.len()), make([]int, x.len())
		for i, t := range x[0] {
			row, _ := slices.BinarySearch(c.x[0], t)
			chunkOf[i], order[i] = min(row, c.len()-1)/c.size, i
		}
		slices.SortFunc(order, func(a, b int) int { return chunkOf[a] - chunkOf[b] })
		own := workers.Get().(*worker)
		defer workers.Put(own)
		for len(order) > 0 {
			count := 1
			for count < min(len(order), linalg.Tile) && chunkOf[order[count]] == chunkOf[order[0]] {
				count++
			}
			means, variances := own.predictIn(&c.chunks[chunkOf[order[0]]], x.pick(order[:count]), own.within)
			for i, row := range order[:count] {
				mean[row], variance[row] = means[i], variances[i]
			}
			order = order[count:]
		}
	}, nil
}

func (c *chain) predictIn(h *chunk, x points, within *covariance) (mean, variance []float64) {
	states, count := c.model.states, x.len()
	rows, _ := c.basis(h, states)
	u, v, gain := c.matrix(2, states, count), c.matrix(3, states, count), c.zeros(4, states, count)
	c.model.basis(u, v, x[0], h.start, h.end)
	mean, variance = make([]float64, count), within.variances(make([]float64, count), x)
	gain.AddAB(1, h.past.matrix, u)
	u.AddRows(mean, h.past.vector.Data)
	subtractProducts(variance, u, gain)

	cross := c.matrix(5, h.to-h.from, count)
	within.fill(cross, c.x.slice(h.from, h.to), x)
	cross.AddAtB(-1, rows, gain)
	h.cholesky.SolveLowerColumns(cross)
	cross.AddRows(mean, h.errors)
	subtractProducts(variance, cross, cross)

	simd.Scale(gain.Data, gain.Data, -1)
	c.model.advance(gain, h.end-h.start, false)
	c.links.addTimes(gain, v)
	gain.AddAtB(-1, h.z, cross)
	gain.AddRows(mean, h.future.vector.Data)
	weighted := c.zeros(6, states, count)
	weighted.AddAB(1, h.future.matrix, gain)
	subtractProducts(variance, gain, weighted)
	return mean, variance
}
