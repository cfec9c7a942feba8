package glm

import (
	"context"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A Multinomial fits P(class c | x) ∝ exp(slopes[c]·x + intercept[c]). No class
// is a baseline: every coefficient has an independent normal prior about 0, so
// the columns should be centred and of like scale. One goroutine may use it at a time.
type Multinomial struct {
	// Tolerance is the squared distance from a mode, in standard deviations, that is near enough.
	Tolerance float64
	// InterceptPrecision is slight, and only keeps a class without rows finite.
	InterceptPrecision float64

	solver *Solver // whose blocks have just the columns in use, and then ones
	// span is the basis of the columns in the blocks, if there were more than rows.
	span           *linalg.Matrix
	classes, width int
	// totals holds each block's weights times its sums of shares, and p its probabilities at the last trial.
	totals [][]float64
	p      []linalg.Matrix
}

// NewMultinomial prepares fits to blocks whose Y number the classes from 0, or
// that have Shares. It copies the columns, but not Y, Shares and Weights, whose
// values may change between fits. Results do not depend on the threads.
func NewMultinomial(blocks []Block, columns []int, classes, threads int) *Multinomial {
	m := &Multinomial{Tolerance: 1e-6, InterceptPrecision: 1e-4, classes: classes}
	data := new(Data)
	for _, b := range blocks {
		data.Blocks = append(data.Blocks, b.Split()...)
	}
	if len(columns) > data.Rows() {
		m.span = new(linalg.Matrix)
		data.Blocks, *m.span = Rotate(data.Blocks, columns)
		columns = index.UpTo[int](m.span.Rows)
	}
	for i, b := range data.Blocks {
		x := b.gather(columns, 1)
		fill(x.Row(len(columns)), 1)
		data.Blocks[i].X, data.Blocks[i].First = x, 0
		m.totals, m.p = append(m.totals, make([]float64, b.Len())), append(m.p, linalg.New(classes, b.Len()))
	}
	m.solver, m.width = data.NewSolver(threads), len(columns)+1
	return m
}

func fill(dst []float64, value float64) {
	for i := range dst {
		dst[i] = value
	}
}

// A MultinomialFit is the mode of a posterior.
type MultinomialFit struct {
	// Coefficients has a row for each class: its slopes and, last, its intercept. Each column sums to 0.
	Coefficients linalg.Matrix
	// Precision is that of each slope's prior.
	Precision float64
	// Log is the log likelihood plus the log prior without its constant, and LogLikelihood the first alone.
	Log, LogLikelihood float64
	// LogEvidence is Laplace's approximation to ln p(classes | x). Fit leaves it 0.
	LogEvidence float64
	// curvature is from near the mode, and speeds up a fit that starts here.
	curvature *curvature
}

// Logits sets dst[c] to class c's linear predictor for the len(dst[c]) rows of
// a block, which needs no labels. [special.Softmax] makes them probabilities.
func (f *MultinomialFit) Logits(dst [][]float64, b Block, columns []int) {
	for c, eta := range dst {
		beta := f.Coefficients.Row(c)
		fill(eta, beta[len(columns)])
		for i, j := range columns {
			simd.AddScaled(eta, eta, b.X.Row(j)[b.First:], beta[i])
		}
	}
}

// Fit finds the mode under a positive precision. It climbs from start, which
// may be nil, or be a fit of the same columns to other rows, weights or labels.
func (m *Multinomial) Fit(ctx context.Context, precision float64, start *MultinomialFit) (*MultinomialFit, error) {
	a, err := m.ascend(ctx, precision, start)
	if err != nil {
		return nil, err
	}
	return a.fit(), nil
}

// weigh reads the weights and shares as they now are.
func (m *Multinomial) weigh() {
	for i, b := range m.solver.Blocks {
		total := m.totals[i]
		if clear(total); b.Shares == nil {
			fill(total, 1)
		}
		for _, shares := range b.Shares {
			simd.Add(total, total, shares)
		}
		if b.Weights != nil {
			simd.Mul(total, total, b.Weights)
		}
	}
}

// matrix views a vector as coefficients.
func (m *Multinomial) matrix(v []float64) linalg.Matrix {
	return linalg.Matrix{Rows: m.classes, Columns: m.width, Data: v}
}

// scratch returns a matrix of zeros with a row for each class, and sizes the other vectors.
func (v *vectors) scratch(classes, rows int) linalg.Matrix {
	v.resize(rows)
	v.rows = bulk.Resized(v.rows, classes*rows)
	clear(v.rows)
	return linalg.Matrix{Rows: classes, Columns: rows, Data: v.rows}
}

// at returns the log likelihood and its gradient, and keeps the probabilities.
func (m *Multinomial) at(ctx context.Context, beta []float64) (Point, error) {
	return m.solver.sum(ctx, len(beta), 0, func(to *Point, v *vectors, i int) {
		b, p := m.solver.Blocks[i], m.p[i]
		clear(p.Data)
		p.AddAB(1, m.matrix(beta), b.X)
		residual := v.scratch(m.classes, b.Len())
		for c, shares := range b.Shares {
			if copy(residual.Row(c), shares); b.Weights != nil {
				simd.Mul(residual.Row(c), shares, b.Weights)
			}
			to.Log += simd.Dot(residual.Row(c), p.Row(c))
		}
		if b.Shares == nil {
			var log float64
			for row, weight := range m.totals[i] {
				at := int(b.Y[row])*p.Columns + row
				residual.Data[at], log = weight, log+weight*p.Data[at]
			}
			to.Log += log
		}
		rows := make([][]float64, m.classes)
		for c := range rows {
			rows[c] = p.Row(c)
		}
		special.Softmax(rows, v.work)
		to.Log -= simd.Dot(v.work, m.totals[i])
		for c, row := range rows {
			simd.Affine(row, row, 0, 1, 1e-100) // subnormal products would be slow
			simd.MulSub(residual.Row(c), residual.Row(c), m.totals[i], row)
		}
		m.matrix(to.Gradient).AddABt(1, residual, b.X)
	})
}

// times returns the information at the last trial times a direction, without forming it.
func (m *Multinomial) times(ctx context.Context, direction []float64) ([]float64, error) {
	sum, err := m.solver.sum(ctx, len(direction), 0, func(to *Point, v *vectors, i int) {
		b, p := m.solver.Blocks[i], m.p[i]
		change := v.scratch(m.classes, b.Len())
		change.AddAB(1, m.matrix(direction), b.X)
		clear(v.mean)
		for c := range m.classes {
			simd.MulAdd(v.mean, v.mean, p.Row(c), change.Row(c))
		}
		for c := range m.classes {
			row := change.Row(c)
			simd.Sub(row, row, v.mean)
			simd.Mul(row, row, p.Row(c))
			simd.Mul(row, row, m.totals[i])
		}
		m.matrix(to.Gradient).AddABt(1, change, b.X)
	})
	return sum.Gradient, err
}
