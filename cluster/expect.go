package cluster

import (
	"context"
	"math"
	"sync"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A part is one component of a mixture, in standardised columns.
type part struct {
	Weight float64   `json:"weight"`
	Mean   []float64 `json:"mean"`
	// Covariance is a square by rows, or just a diagonal.
	Covariance []float64 `json:"covariance"`
	// Shares are the probabilities of all levels.
	Shares []float64 `json:"shares"`
	// Tails are the degrees of freedom of a t, whose scale matrix the covariance then is; 0 for a normal.
	Tails float64 `json:"tails,omitempty"`
}

func (p part) shape() shape { return shapeOf(len(p.Mean), len(p.Covariance)) }

// A term is a component's share in the density of a row, ready for the kernels:
// exp(offset − δ/2) if it is normal, where δ = |root·x − shift|² + blur, times
// a look-up for each bundle of factors.
type term struct {
	offset      float64
	mean, shift []float64
	*inverse
	logCodes []float64
	// blur is what doubt about the mean adds to every squared distance.
	blur float64
	// A t has η degrees of freedom, and a tail for each count of missing numbers.
	eta   float64
	tails []em.Tail
}

var logTwoPi = math.Log(2 * math.Pi)

// set completes a term from its inverse covariance and its other parameters.
func (t *term) set(c *coding, v *inverse, logWeight float64, p part, logShares []float64) {
	d, mean := len(p.Mean), p.Mean
	t.inverse, t.mean, t.offset = v, append(t.mean[:0], mean...), logWeight-(float64(d)*logTwoPi+v.logDet)/2
	t.shift, t.logCodes = bulk.Resized(t.shift, d), bulk.Resized(t.logCodes, c.allCodes)
	shapeOf(d, len(v.root)).times(t.shift, v.root, mean)
	c.tabulate(t.logCodes, logShares)
	t.setTails(p.Tails)
}

// termsOf prepares parts for rows in this coding, if their covariances are positive definite.
func termsOf(parts []part, c *coding) (terms []term, ok bool) {
	terms = make([]term, len(parts))
	for i, p := range parts {
		v, logShares := new(inverse), make([]float64, len(p.Shares))
		if !v.set(p.shape(), p.Covariance, true) {
			return nil, false
		}
		simd.Log(logShares, p.Shares)
		terms[i].set(c, v, math.Log(p.Weight), p, logShares)
	}
	return terms, true
}

// A workspace is where a block's E step is done, and holds its results.
type workspace struct {
	// chances has each term's probability for each row, and logDensity the rows' own.
	chances    [][]float64
	logDensity []float64

	memory  []float64 // a block's length for the densities, and then three for each term
	scratch simd.Panel
	filling
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// expect finds how probable each term is for each row of a block.
func (w *workspace) expect(terms []term, b *block, c *coding) {
	rows := len(b.order)
	w.memory, w.chances = bulk.Resized(w.memory, (3*len(terms)+1)*blockRows), w.chances[:0]
	w.filling.start(b, len(terms))
	for i := range terms {
		t, logs := &terms[i], w.memory[(3*i+1)*blockRows:][:rows]
		w.fill(b, terms, i).SquaredDistances(logs, t.root, t.shift)
		if t.eta > 0 {
			firmness, logFirmness := w.firmness(i, rows)
			t.soften(b, logs, firmness, logFirmness)
		} else {
			simd.Affine(logs, logs, -t.blur, -0.5, t.offset)
		}
		w.integrate(b, i, logs)
		for u, codes := range b.codes {
			table := t.logCodes[c.bundles[u].code:]
			for row, code := range codes[:rows] {
				logs[row] += table[code]
			}
		}
		w.chances = append(w.chances, logs)
	}
	w.logDensity = w.memory[:rows]
	special.Softmax(w.chances, w.logDensity)
}

// firmness returns each row's E u and E ln u under the i-th term, if that is a t.
func (w *workspace) firmness(i, rows int) (means, meanLogs []float64) {
	return w.memory[(3*i+2)*blockRows:][:rows], w.memory[(3*i+3)*blockRows:][:rows]
}

// each makes the E step of one block after another, for as long as visit returns true.
func (x *data) each(terms []term, visit func(b *block, w *workspace) bool) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	for i := range x.blocks {
		if w.expect(terms, &x.blocks[i], &x.coding); !visit(&x.blocks[i], w) {
			return
		}
	}
}

// A tally has the expected sufficient statistics of each component, about the
// mean of its term, and two sums over all rows.
type tally struct {
	d, size, codes int // the lengths of a component's sums, squares and counts of codes
	values         []float64
}

// The places in a tally's values.
const (
	sumLogDensity = iota
	sumFirmness   // of E ln u − E u, in the heavy form
	firstComponent
)

func (t *tally) stride() int { return 2 + t.d + t.size + t.codes }

func (t *tally) reset(k int) {
	t.values = bulk.Resized(t.values, firstComponent+k*t.stride())
	clear(t.values)
}

func (t *tally) logDensity() float64 { return t.values[sumLogDensity] }

// component returns the i-th one's statistics. The load is its count with each
// row weighted by its firmness, as the sums and squares are.
func (t *tally) component(i int) (count, load *float64, sums, squares, codes []float64) {
	v := t.values[firstComponent+i*t.stride():]
	return &v[0], &v[1], v[2:][:t.d], v[2+t.d:][:t.size], v[2+t.d+t.size:][:t.codes]
}

// add counts the blocks.
func (t *tally) add(terms []term, blocks []block, c *coding) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	for at := range blocks {
		b := &blocks[at]
		w.expect(terms, b, c)
		t.values[sumLogDensity] += simd.Sum(w.logDensity)
		for i, chances := range w.chances {
			weight := simd.Sum(chances)
			if weight < 1e-20 {
				continue
			}
			count, load, sums, squares, counts := t.component(i)
			weights, loaded := chances, weight
			if terms[i].eta > 0 {
				firmness, logFirmness := w.firmness(i, len(chances))
				simd.Mul(firmness, firmness, chances)
				weights, loaded = firmness, simd.Sum(firmness)
				t.values[sumFirmness] += simd.Dot(chances, logFirmness) - loaded
			}
			*count, *load = *count+weight, *load+loaded
			w.refill(b, i).AddMoments(sums, squares, weights, terms[i].mean, &w.scratch)
			w.addDoubt(b, i, chances, shapeOf(t.d, t.size), squares)
			for u, codes := range b.codes {
				table := counts[c.bundles[u].code:]
				for row, code := range codes[:len(chances)] {
					table[code] += chances[row]
				}
			}
		}
	}
}

// count makes the E step of all rows, and sets the tally to their statistics.
func (x *data) count(ctx context.Context, terms []term, total *tally) error {
	const chunk = 16 // blocks
	if total.reset(len(terms)); len(x.blocks) <= chunk {
		total.add(terms, x.blocks, &x.coding)
		return nil
	}
	rest, partial := x.blocks, make([]tally, parallel.Threads(ctx))
	return parallel.Ordered(ctx, func(worker int) (parallel.Work, error) {
		blocks, t := rest[:min(chunk, len(rest))], &partial[worker]
		if rest = rest[len(blocks):]; len(blocks) == 0 {
			return nil, nil
		}
		return func() (func() error, error) {
			t.d, t.size, t.codes = total.d, total.size, total.codes
			t.reset(len(terms))
			t.add(terms, blocks, &x.coding)
			return func() error { simd.Add(total.values, total.values, t.values); return nil }, nil
		}, nil
	})
}
