package adjust

import (
	"context"
	"math"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/parallel"
)

// The bits of a p-value, read as an integer, are in the same order as the
// p-values and below 2^62. Their leading bits name its bucket.
const (
	keyBits = 62
	// bucketBits cuts each power of two into 64 buckets, so that those of
	// millions of p-values still fit in a core's cache.
	bucketBits = 16
	// fewValues are quicker in one bucket.
	fewValues = 1 << 15
	// handValues are enough to pay for a thread's own count of every bucket.
	handValues = 1 << bucketBits
)

// key returns the bits of p, with −0 as 0.
func key(p float64) uint64 { return math.Float64bits(p) &^ (1 << 63) }

// overwrite replaces valid p-values, which come in pieces, by their adjusted values.
//
// The values are dealt into buckets by size, each bucket is adjusted alone, and
// the results are picked up in the order in which they were dealt. So nothing
// records where a value came from, and only a bucket at a time is sorted.
func (m Method) overwrite(ctx context.Context, pieces [][]float64) error {
	d, err := newDeal(ctx, pieces)
	if err != nil {
		return err
	}
	r := m.rule(d.tests())
	if m == Bonferroni {
		return d.eachPiece(ctx, func(piece []float64, _ []int) {
			for i, p := range piece {
				piece[i] = min(1, p*r.scale+0)
			}
		})
	}
	bounds := make([]float64, len(d.starts)-1)
	dealt, err := d.eachBucket(ctx, func(b int, bucket []float64, sorted []index.Entry) { bounds[b] = r.step(bucket, sorted, d.starts[b]) })
	if err != nil {
		return err
	}
	r.carry(bounds)
	return d.eachPiece(ctx, func(piece []float64, next []int) { r.gather(piece, dealt, bounds, next, d.shift) })
}

// A deal says where each p-value goes among the buckets.
type deal struct {
	shift  uint
	starts []int // of each bucket, and the end of the last
	hands  []hand
}

// A hand is one thread's share of the pieces, and where its values start in each bucket.
type hand struct {
	pieces [][]float64
	starts []int
}

func newDeal(ctx context.Context, pieces [][]float64) (*deal, error) {
	var values int
	for _, piece := range pieces {
		values += len(piece)
	}
	d := &deal{shift: keyBits, hands: share(pieces, values, min(parallel.Threads(ctx), 1+values/handValues))}
	if values >= fewValues {
		d.shift -= bucketBits
	}
	buckets := 1 << (keyBits - d.shift)
	err := parallel.For(ctx, len(d.hands), func(_, h int) {
		counts := make([]int, buckets)
		for _, piece := range d.hands[h].pieces {
			for _, p := range piece {
				if !math.IsNaN(p) {
					counts[key(p)>>(d.shift&63)]++
				}
			}
		}
		d.hands[h].starts = counts
	})
	if err != nil {
		return nil, err
	}
	d.starts = make([]int, buckets+1)
	for b := range buckets {
		at := d.starts[b]
		for _, h := range d.hands {
			h.starts[b], at = at, at+h.starts[b]
		}
		d.starts[b+1] = at
	}
	return d, nil
}

// share cuts the pieces into n hands of about equal size.
func share(pieces [][]float64, values, n int) []hand {
	hands, size, held := make([]hand, n), values/n+1, 0
	for _, piece := range pieces {
		for len(piece) > 0 {
			h, taken := &hands[held/size], min(len(piece), size-held%size)
			h.pieces, piece, held = append(h.pieces, piece[:taken]), piece[taken:], held+taken
		}
	}
	return hands
}

func (d *deal) tests() int { return d.starts[len(d.starts)-1] }

// eachPiece visits the hands in parallel. The visit advances next, the place of the hand's next value in each bucket.
func (d *deal) eachPiece(ctx context.Context, visit func(piece []float64, next []int)) error {
	return parallel.For(ctx, len(d.hands), func(_, h int) {
		next := append([]int(nil), d.hands[h].starts...)
		for _, piece := range d.hands[h].pieces {
			visit(piece, next)
		}
	})
}

// eachBucket deals the values, and visits each bucket with its entries in order. It returns the buckets, end to end.
func (d *deal) eachBucket(ctx context.Context, visit func(b int, bucket []float64, sorted []index.Entry)) ([]float64, error) {
	dealt, sorters := bulk.Make[float64](d.tests()), make([]index.Sorter, len(d.hands))
	if err := d.eachPiece(ctx, func(piece []float64, next []int) { scatter(dealt, piece, next, d.shift) }); err != nil {
		return nil, err
	}
	return dealt, parallel.For(parallel.WithThreads(ctx, len(sorters)), len(d.starts)-1, func(worker, b int) {
		bucket := dealt[d.starts[b]:d.starts[b+1]]
		visit(b, bucket, sorters[worker].Sort(bucket))
	})
}

// sortedValues returns the p-values that are not missing, in rising order.
func sortedValues(ctx context.Context, pieces [][]float64) ([]float64, error) {
	d, err := newDeal(ctx, pieces)
	if err != nil {
		return nil, err
	}
	return d.eachBucket(ctx, func(_ int, bucket []float64, sorted []index.Entry) {
		for i, e := range sorted {
			bucket[i] = e.Value()
		}
	})
}

func scatter(dealt, piece []float64, next []int, shift uint) {
	for _, p := range piece {
		if !math.IsNaN(p) {
			b := key(p) >> (shift & 63)
			dealt[next[b]] = p
			next[b]++
		}
	}
}

// step adjusts a bucket as if no other bounded it, given how many p-values are
// below it, and returns the bound that it sets on those that come later in the stepping.
func (r rule) step(bucket []float64, sorted []index.Entry, below int) float64 {
	bound := r.firstBound()
	for n := range sorted {
		i := n
		if r.stepsUp {
			i = len(sorted) - 1 - n
		}
		bound = r.tighter(bound, r.factor(below+i+1)*sorted[i].Value())
		bucket[sorted[i].From] = bound
	}
	return bound
}

// firstBound is the bound before any p-value has been seen.
func (r rule) firstBound() float64 {
	if r.stepsUp {
		return 1
	}
	return 0
}

// tighter is the least of two bounds when stepping up, and else the greatest, but
// at most 1. It compares their bits, which needs no branch.
func (r rule) tighter(a, b float64) float64 {
	if r.stepsUp {
		return math.Float64frombits(min(math.Float64bits(a), math.Float64bits(b)))
	}
	return math.Float64frombits(min(math.Float64bits(1), max(math.Float64bits(a), math.Float64bits(b))))
}

// carry replaces the bound that each bucket sets by the one that the others set on it.
func (r rule) carry(bounds []float64) {
	bound := r.firstBound()
	for n := range bounds {
		b := n
		if r.stepsUp {
			b = len(bounds) - 1 - n
		}
		bounds[b], bound = bound, r.tighter(bound, bounds[b])
	}
}

// gather undoes scatter, and applies the bounds.
func (r rule) gather(piece, dealt, bounds []float64, next []int, shift uint) {
	for i, p := range piece {
		if !math.IsNaN(p) {
			b := key(p) >> (shift & 63)
			piece[i] = r.tighter(bounds[b], dealt[next[b]])
			next[b]++
		}
	}
}
