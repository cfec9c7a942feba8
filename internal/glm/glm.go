// Package glm is the one Newton solver for logistic, multinomial and Poisson regression.
package glm

import (
	"context"
	"iter"
	"math"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
)

// A Link names a likelihood by the canonical link between its mean μ and the linear predictor η.
type Link int

// The links.
const (
	Logit Link = iota // Bernoulli
	Log               // Poisson
)

// A Block is some rows, few enough to stay in the cache.
type Block struct {
	// X has a row for each column, in which the block's values start at First.
	X     linalg.Matrix
	First int
	// Offset is added to η, and may be nil.
	Y, Offset []float64
	// Weights multiply the rows' log likelihoods, and may be nil.
	Weights []float64
	// Shares, for a Multinomial, may stand for Y: each class's share of each row.
	Shares [][]float64
}

// Len returns the number of rows.
func (b Block) Len() int {
	if b.Shares != nil {
		return len(b.Shares[0])
	}
	return len(b.Y)
}

// total returns the weighted sum of a value for each row.
func (b Block) total(values []float64) float64 {
	if b.Weights == nil {
		return simd.Sum(values)
	}
	return simd.Dot(values, b.Weights)
}

func (b Block) weight(row int) float64 {
	if b.Weights == nil {
		return 1
	}
	return b.Weights[row]
}

// Column returns the values of column j.
func (b Block) Column(j int) []float64 { return b.X.Row(j)[b.First:][:b.Len()] }

// from returns the block's values from column j on, with the columns X.Columns apart.
func (b Block) from(j int) []float64 { return b.X.Data[j*b.X.Columns+b.First:] }

// runs yields where each run of consecutive columns starts in the list, and its length.
func runs(columns []int) iter.Seq2[int, int] {
	return func(yield func(at, count int) bool) {
		for at, end := 0, 1; at < len(columns); end++ {
			if end == len(columns) || columns[end] != columns[end-1]+1 {
				if !yield(at, end-at) {
					return
				}
				at = end
			}
		}
	}
}

// BlockRows is a good number of rows for a block.
const BlockRows = 1024

// Split cuts a long block into several, and returns none for an empty one.
func (b Block) Split() (blocks []Block) {
	count := (b.Len() + 2*BlockRows - 1) / (2 * BlockRows)
	for i := range count {
		from, to := i*b.Len()/count, (i+1)*b.Len()/count
		cut := func(values []float64) []float64 {
			if values == nil {
				return nil
			}
			return values[from:to]
		}
		part := Block{X: b.X, First: b.First + from, Y: cut(b.Y), Offset: cut(b.Offset), Weights: cut(b.Weights)}
		for _, shares := range b.Shares {
			part.Shares = append(part.Shares, cut(shares))
		}
		blocks = append(blocks, part)
	}
	return blocks
}

// Data is a table in memory. A vector of coefficients has one for each column
// in use and, last, the intercept, whose prior is flat.
type Data struct {
	Link   Link
	Blocks []Block
	// Weight multiplies the log likelihood; the inverse of a dispersion gives a quasi-likelihood.
	Weight float64
}

// Rows returns the number of rows.
func (d *Data) Rows() (rows int) {
	for _, b := range d.Blocks {
		rows += b.Len()
	}
	return rows
}

// A Point is the log likelihood about some coefficients, without the terms that are free of them.
type Point struct {
	Log      float64
	Gradient []float64
	// Information is XᵀWX, as a packed triangle.
	Information []float64
}

// A Solver fits models to data. One goroutine may use it at a time.
type Solver struct {
	*Data
	// Tolerance is the squared distance from a mode, in standard deviations, that is near enough.
	Tolerance float64
	threads   int
	workers   []*vectors
}

// Precise is a new solver's tolerance.
const Precise = 1e-10

// NewSolver returns a solver that uses so many threads. Its results do not depend on that.
func (d *Data) NewSolver(threads int) *Solver {
	return &Solver{d, Precise, threads, make([]*vectors, threads)}
}

// vectors are one block's values, for each of its rows.
type vectors struct {
	eta, mean, root, residual, work []float64 // root is that of the weight
	rows                            []float64 // several such vectors, one after another
}

func (v *vectors) resize(rows int) {
	for _, vector := range []*[]float64{&v.eta, &v.mean, &v.root, &v.residual, &v.work} {
		*vector = bulk.Resized(*vector, rows)
	}
}

// set computes the rows of a block, and returns their log likelihood.
func (v *vectors) set(link Link, b Block, columns []int, beta []float64) float64 {
	v.resize(len(b.Y))
	if intercept := beta[len(columns)]; b.Offset == nil {
		simd.Affine(v.eta, b.Y, 0, 0, intercept)
	} else {
		simd.Affine(v.eta, b.Offset, 0, 1, intercept)
	}
	for i, j := range columns {
		simd.AddScaled(v.eta, v.eta, b.Column(j), beta[i])
	}
	simd.Mul(v.work, b.Y, v.eta)
	log := b.total(v.work)
	highest := simd.Max(v.eta)
	if link == Logit && highest > 700 {
		for i, eta := range v.eta { // ln(1+e^η) is η there, and e^η would overflow
			v.eta[i] = min(eta, 700)
			log -= b.weight(i) * (eta - v.eta[i])
		}
	}
	simd.Scale(v.root, v.eta, 0.5)
	simd.Exp(v.root, v.root)
	simd.Mul(v.mean, v.root, v.root)
	if link == Log {
		log -= b.total(v.mean)
	} else {
		simd.Affine(v.work, v.mean, 0, 1, 1)
		simd.Div(v.root, v.root, v.work)
		simd.Div(v.mean, v.mean, v.work)
		factors := v.work
		if b.Weights == nil && highest < 80 { // so that a product of 8 is finite
			for range 3 {
				half := len(factors) / 2
				simd.Mul(factors[:half], factors, factors[len(factors)-half:])
				factors = factors[:len(factors)-half]
			}
		}
		simd.Log(factors, factors)
		log -= b.total(factors)
	}
	simd.Sub(v.residual, b.Y, v.mean)
	if b.Weights != nil {
		simd.Mul(v.residual, v.residual, b.Weights)
		simd.Sqrt(v.work, b.Weights)
		simd.Mul(v.root, v.root, v.work)
	}
	return log
}

// addDots adds Xᵀ·values, for X these columns and then the intercept's.
func (b Block) addDots(to []float64, columns []int, values []float64) {
	for i, j := range columns {
		to[i] += simd.Dot(values, b.Column(j))
	}
	to[len(columns)] += simd.Sum(values)
}

// addInformation adds XᵀWX.
func (v *vectors) addInformation(to []float64, b Block, columns []int) {
	simd.AddGram(to, len(columns)+1, len(b.Y), func(piece []float64, i, start int) {
		if i == len(columns) {
			copy(piece, v.root[start:])
		} else {
			simd.Mul(piece, v.root[start:], b.Column(columns[i])[start:])
		}
	})
}

// sum adds up what visit adds for each block, to a gradient and a triangle of these lengths, in an order that threads do not affect.
func (s *Solver) sum(ctx context.Context, k, triangle int, visit func(to *Point, v *vectors, block int)) (Point, error) {
	// Each run of blocks has its own triangle, so wide models get fewer runs.
	parts := make([]Point, max(1, min(len(s.Blocks), 16, 1<<23/(k+triangle+1))))
	run := func(worker, i int) {
		if s.workers[worker] == nil {
			s.workers[worker] = new(vectors)
		}
		parts[i] = Point{Gradient: make([]float64, k), Information: make([]float64, triangle)}
		for b := i * len(s.Blocks) / len(parts); b < (i+1)*len(s.Blocks)/len(parts); b++ {
			visit(&parts[i], s.workers[worker], b)
		}
	}
	if len(parts) == 1 {
		run(0, 0)
	} else if err := parallel.For(parallel.WithThreads(ctx, s.threads), len(parts), run); err != nil {
		return Point{}, err
	}
	total := parts[0]
	for _, part := range parts[1:] {
		total.Log += part.Log
		simd.Add(total.Gradient, total.Gradient, part.Gradient)
		simd.Add(total.Information, total.Information, part.Information)
	}
	return total, ctx.Err()
}

// At returns the weighted log likelihood about coefficients.
func (s *Solver) At(ctx context.Context, columns []int, beta []float64) (Point, error) {
	p, err := s.sum(ctx, len(beta), linalg.PackedSize(len(beta)), func(to *Point, v *vectors, block int) {
		b := s.Blocks[block]
		to.Log += v.set(s.Link, b, columns, beta)
		b.addDots(to.Gradient, columns, v.residual)
		v.addInformation(to.Information, b, columns)
	})
	p.Log *= s.Weight
	simd.Scale(p.Gradient, p.Gradient, s.Weight)
	simd.Scale(p.Information, p.Information, s.Weight)
	return p, err
}

// Fitted are the responses of a block's rows, with their linear predictors and their means.
type Fitted struct{ Y, Eta, Mean []float64 }

// Fitted yields each block at some coefficients.
func (d *Data) Fitted(columns []int, beta []float64) iter.Seq[Fitted] {
	return func(yield func(Fitted) bool) {
		v := new(vectors)
		for _, b := range d.Blocks {
			if v.set(d.Link, b, columns, beta); !yield(Fitted{b.Y, v.eta, v.mean}) {
				return
			}
		}
	}
}

// NullIntercept returns the best intercept without any column.
func (d *Data) NullIntercept() float64 {
	var events, exposure float64
	v := new(vectors)
	for _, b := range d.Blocks {
		if d.Link == Logit {
			v.resize(len(b.Y))
			simd.Affine(v.mean, b.Y, 1, -1, 0)
		} else {
			v.set(d.Link, b, nil, []float64{0})
		}
		events, exposure = events+b.total(b.Y), exposure+b.total(v.mean)
	}
	return math.Log(events / exposure)
}

// Saturated returns the weighted log likelihood of a model that fits every row.
func (d *Data) Saturated() (log float64) {
	for _, b := range d.Blocks {
		for i := 0; i < len(b.Y) && d.Link == Log; i++ {
			if b.Y[i] > 0 {
				log += b.weight(i) * b.Y[i] * (math.Log(b.Y[i]) - 1)
			}
		}
	}
	return log * d.Weight
}
