package glm

import (
	"context"
	"math"
	"slices"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
)

// A curvature is a multinomial's information Σ w·(diag p − ppᵀ) ⊗ xxᵀ, as squares along its diagonal.
//
// Where it is affordable there is one square, the whole. Otherwise each of the K
// classes has its own, times K/(K−1), and all count for (K−1)/K in the determinant.
// That is still exact for two classes, and for any number that are equally probable.
type curvature struct {
	squares []square
	classes int
	span    *linalg.Matrix
	exact   bool
	// share is how much the squares count for, and cost that of measuring them, in products.
	share, cost float64
	// prior is what the factors include, and logDet is ln det(I + information/prior).
	prior  []float64
	logDet float64
}

// A square covers a run of coefficients.
type square struct {
	first       int
	information linalg.Matrix
	factor      *linalg.Cholesky
}

// Limits on a curvature: the side and the multiplications of the whole, and the elements of all squares.
const (
	widestWhole  = 1200
	dearestWhole = 4e9
	mostElements = 1 << 24
)

// measure returns the curvature at the last trial, without a prior.
func (m *Multinomial) measure(ctx context.Context) (*curvature, error) {
	k, d, n := float64(m.classes), float64(m.width), float64(m.solver.Rows())
	// Rough counts of multiplications, with the overheads of narrow matrices.
	gram := func(d float64) float64 { return (n + 30) * (d + 6) * (d + 6) / 2 }
	product := 4*n*(k+2)*(d+4) + 1e4
	c := &curvature{classes: m.classes, span: m.span, share: 1, exact: true}
	var err error
	if whole := k*(k-1)/2*gram(d) + k*d*k*d*k*d/3; m.classes != 2 && k*d <= widestWhole && whole <= dearestWhole || m.classes == 1 {
		c.cost = whole / product
		c.squares, err = m.wholeSquare(ctx)
		return c, err
	}
	side := min(m.width, max(1, mostElements/(m.classes*m.width)))
	s := float64(side)
	c.share, c.exact, c.cost = (k-1)/k, m.classes == 2 && side == m.width, (k-1)*d/s*(gram(s)+s*s*s/3)/product
	c.squares, err = m.classSquares(ctx, side)
	return c, err
}

// gram returns Σ weight·xxᵀ over a run of columns. The function weigh sets the weights of a block's rows, but for their totals.
func (m *Multinomial) gram(first, count int, weigh func(dst []float64, p linalg.Matrix)) linalg.Matrix {
	packed := make([]float64, linalg.PackedSize(count))
	var root []float64
	for i, b := range m.solver.Blocks {
		root = bulk.Resized(root, b.Len())
		weigh(root, m.p[i])
		simd.Mul(root, root, m.totals[i])
		simd.Sqrt(root, root)
		simd.AddGram(packed, count, b.Len(), func(piece []float64, j, start int) {
			simd.Mul(piece, root[start:], b.X.Row(first + j)[start:])
		})
	}
	return linalg.Unpack(packed, count)
}

// wholeSquare takes a Gram matrix for each pair of classes. Those on the diagonal are sums of the others, so nothing cancels.
func (m *Multinomial) wholeSquare(ctx context.Context) ([]square, error) {
	var pairs [][2]int
	for a := range m.classes {
		for b := range a {
			pairs = append(pairs, [2]int{a, b})
		}
	}
	grams := make([]linalg.Matrix, len(pairs))
	err := parallel.For(parallel.WithThreads(ctx, m.solver.threads), len(pairs), func(_, i int) {
		grams[i] = m.gram(0, m.width, func(dst []float64, p linalg.Matrix) { simd.Mul(dst, p.Row(pairs[i][0]), p.Row(pairs[i][1])) })
	})
	if err != nil {
		return nil, err
	}
	whole := linalg.New(m.classes*m.width, m.classes*m.width)
	for i, pair := range pairs {
		add := func(a, b int, sign float64) {
			for j := range m.width {
				row := whole.Row(a*m.width + j)[b*m.width:][:m.width]
				simd.AddScaled(row, row, grams[i].Row(j), sign)
			}
		}
		a, b := pair[0], pair[1]
		add(a, a, 1)
		add(b, b, 1)
		add(a, b, -1) // only the lower triangle is read
	}
	return []square{{information: whole}}, nil
}

// classSquares cuts each class's coefficients into runs of at most side.
func (m *Multinomial) classSquares(ctx context.Context, side int) ([]square, error) {
	runs := (m.width + side - 1) / side
	squares, scale := make([]square, m.classes*runs), float64(m.classes)/float64(m.classes-1)
	distinct := len(squares)
	if m.classes == 2 {
		distinct = runs
	}
	err := parallel.For(parallel.WithThreads(ctx, m.solver.threads), distinct, func(_, i int) {
		class, first := i/runs, i%runs*side
		squares[i] = square{first: class*m.width + first, information: m.gram(first, min(side, m.width-first), func(dst []float64, p linalg.Matrix) {
			simd.Affine(dst, p.Row(class), 1, -scale, 0)
			simd.Mul(dst, dst, p.Row(class))
		})}
	})
	for i, s := range squares[:len(squares)-distinct] {
		squares[distinct+i] = square{first: m.width + s.first, information: s.information}
	}
	return squares, err
}

// under returns the curvature with a prior's precisions added, or nil if rounding has left it indefinite.
func (c *curvature) under(prior []float64) *curvature {
	if slices.Equal(c.prior, prior) {
		return c
	}
	with := *c
	with.prior, with.squares, with.logDet = prior, slices.Clone(c.squares), 0
	for i := range with.squares {
		s := &with.squares[i]
		if twin := i - len(c.squares)/2; c.classes == 2 && twin >= 0 {
			s.factor = with.squares[twin].factor
		} else {
			sum := s.information.Clone()
			for j := range sum.Rows {
				sum.Row(j)[j] += prior[s.first+j]
			}
			var ok bool
			if s.factor, ok = sum.Cholesky(); !ok {
				return nil
			}
		}
		with.logDet += c.share * s.factor.LogDet()
	}
	for _, precision := range prior {
		with.logDet -= c.share * math.Log(precision)
	}
	return &with
}

// solve returns the inverse curvature times v, less its mean over the classes, which the likelihood cannot see.
func (c *curvature) solve(v []float64) []float64 {
	x := linalg.Matrix{Rows: c.classes, Columns: len(v) / c.classes, Data: slices.Clone(v)}
	for _, s := range c.squares {
		s.factor.Solve(x.Data[s.first:][:s.information.Rows])
	}
	sum := make([]float64, x.Columns)
	for class := range x.Rows {
		simd.Add(sum, sum, x.Row(class))
	}
	for class := range x.Rows {
		simd.AddScaled(x.Row(class), x.Row(class), sum, -1/float64(x.Rows))
	}
	return x.Data
}
