package classify

import (
	"context"
	"errors"
	"math"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// scatters are the sufficient statistics of normal classes. The columns are
// standardised, so plain sums of products keep their digits.
type scatters struct {
	counts []float64
	sums   linalg.Matrix
	// products are packed triangles: one for all rows, or one for each class. With
	// more columns than rows, the rows themselves are smaller.
	products [][]float64
	rows     []block
}

func (s *scatters) add(b block) {
	byClass := make([][]int32, len(s.counts))
	for row, class := range b.classes {
		byClass[class] = append(byClass[class], int32(row))
	}
	for class, rows := range byClass {
		s.counts[class] += float64(len(rows))
		for j := range b.x.Rows {
			values, sum := b.x.Row(j), 0.0
			for _, row := range rows {
				sum += values[row]
			}
			s.sums.Row(class)[j] += sum
		}
		if len(s.products) > 1 && len(rows) > 0 {
			simd.AddGram(s.products[class], b.x.Rows, len(rows), func(piece []float64, j, start int) {
				values := b.x.Row(j)
				for i, row := range rows[start:][:len(piece)] {
					piece[i] = values[row]
				}
			})
		}
	}
	switch len(s.products) {
	case 0:
		s.rows = append(s.rows, b)
	case 1:
		simd.AddGram(s.products[0], b.x.Rows, b.x.Columns, func(piece []float64, j, start int) { copy(piece, b.x.Row(j)[start:]) })
	}
}

// fitNormal fits the linear or the quadratic model.
func (j *joint) fitNormal(ctx context.Context, size size, rows blocks) error {
	classes, d := int(size.classes), int(size.columns)
	s := &scatters{counts: make([]float64, classes), sums: linalg.New(classes, d)}
	if j.Model == Quadratic {
		s.products = rowsOf(linalg.New(classes, linalg.PackedSize(d)))
	} else if size.columns <= size.rows {
		s.products = rowsOf(linalg.New(1, linalg.PackedSize(d)))
	}
	err := rows(func(b block) {
		s.add(b)
		if j.Model == Quadratic && b.gappy.Rows > 0 { // or a class with more gaps would seem narrower
			j.Encoder.eachGap(b.gappy, func(row int, g *gap) { g.addCovariance(s.products[b.classes[row]]) })
		}
	})
	if err != nil {
		return err
	}
	means, df := s.sums.Clone(), 0.0
	for class, count := range s.counts {
		simd.Scale(means.Row(class), means.Row(class), 1/max(count, 1))
		df += max(count-1, 0)
	}
	if s.products == nil {
		return j.fitWide(s, means, df)
	}
	within := linalg.Unpack(sumOf(s.products), d)
	within.AddAtB(-1, s.sums, means)
	covariance, prior := shrunk(within, df)
	factor, ok := covariance.Cholesky()
	if !ok {
		return errNoCovariance
	}
	if j.Model == Quadratic {
		return j.fitBowls(ctx, s, means, covariance, factor, prior.rank)
	}
	slopes := means.Clone()
	for class := range classes {
		factor.Solve(slopes.Row(class))
	}
	j.Planes, j.Prior = discriminants(slopes, means, s.counts), prior.rows
	return nil
}

var errNoCovariance = errors.New("the covariance within classes cannot be inverted; look for extreme values")

// discriminants takes Σ⁻¹μ for each class.
func discriminants(slopes, means linalg.Matrix, counts []float64) *planes {
	p := &planes{linalg.New(slopes.Rows, slopes.Columns+1)}
	for class, logPrior := range logPriors(counts, true) {
		copy(p.Row(class), slopes.Row(class))
		p.Row(class)[slopes.Columns] = logPrior - simd.Dot(slopes.Row(class), means.Row(class))/2
	}
	return p
}

// fitWide works with the centred rows R, through (RᵀR + ψI)⁻¹ = (I − Rᵀ(RRᵀ + ψI)⁻¹R)/ψ.
func (j *joint) fitWide(s *scatters, means linalg.Matrix, df float64) error {
	r := linalg.Matrix{Columns: means.Columns}
	for _, b := range s.rows {
		r.Data = append(r.Data, b.x.Transposed().Data...)
		for _, class := range b.classes {
			simd.Sub(r.Row(r.Rows), r.Row(r.Rows), means.Row(int(class)))
			r.Rows++
		}
	}
	gram := r.Gram()
	prior := shrinkage(linalg.NewEigen(gram.Clone()).Values(), df, r.Columns)
	factor, ok := plusDiagonal(gram, prior.scale).Cholesky()
	if !ok {
		return errNoCovariance
	}
	weights, slopes := linalg.New(means.Rows, r.Rows), means.Clone()
	weights.AddABt(1, means, r)
	for class := range means.Rows {
		factor.Solve(weights.Row(class))
	}
	slopes.AddAB(-1, weights, r)
	simd.Scale(slopes.Data, slopes.Data, (prior.rows+df)/prior.scale)
	j.Planes, j.Prior = discriminants(slopes, means, s.counts), prior.rows
	return nil
}

func plusDiagonal(m linalg.Matrix, value float64) linalg.Matrix {
	m = m.Clone()
	for i := range m.Rows {
		m.Row(i)[i] += value
	}
	return m
}

// A wishart is the prior Σ ~ InvWishart(rank − 1 + rows, scale·I). After a scatter S with
// df degrees of freedom, the predictive t has rows + df of them and the scale (scale·I + S)/(rows + df).
type wishart struct {
	rows, scale float64
	rank        int
}

// shrunk returns the predictive's scale, under the prior of the highest evidence.
func shrunk(scatter linalg.Matrix, df float64) (linalg.Matrix, wishart) {
	prior := shrinkage(linalg.NewEigen(scatter.Clone()).Values(), df, scatter.Rows)
	covariance := plusDiagonal(scatter, prior.scale)
	simd.Scale(covariance.Data, covariance.Data, 1/(prior.rows+df))
	return covariance, prior
}

// shrinkage takes a scatter's eigenvalues, the largest first. A direction without spread among
// rows enough to show some is a fact about the columns, such as a duplicate, and says nothing of the prior.
func shrinkage(values []float64, df float64, columns int) wishart {
	none, rank := linalg.Aliased*max(values[0], df), columns
	if df >= float64(columns) {
		for rank > 0 && values[rank-1] <= none {
			rank--
		}
	}
	if values[0] <= none {
		return wishart{1, 0.01, rank}
	}
	return bestWishart([][]float64{grown(values, rank)[:rank]}, []float64{df}, 100*none)
}

// bestWishart maximises the evidence of scatters with these eigenvalues and degrees of freedom.
func bestWishart(values [][]float64, dfs []float64, leastScale float64) wishart {
	rank := len(values[0])
	d, logs := float64(rank), make([]float64, rank)
	best, highest, logRatio := wishart{rank: rank}, math.Inf(-1), 0.0
	special.Climb(func(logRows float64) float64 {
		rows := math.Exp(logRows)
		logScale, log := special.Climb(func(logScale float64) (log float64) {
			for class, df := range dfs {
				simd.Affine(logs, values[class], 0, math.Exp(-logScale), 1)
				simd.Log(logs, logs)
				log -= (df*d*logScale + (d-1+rows+df)*simd.Sum(logs)) / 2
			}
			return log
		}, logRows+logRatio, 1, math.Log(leastScale), 30, 1e-3)
		logRatio = logScale - logRows
		for _, df := range dfs {
			for i := range rank {
				log += special.LogGamma((rows+df+float64(i))/2) - special.LogGamma((rows+float64(i))/2)
			}
		}
		if log > highest {
			best.rows, best.scale, highest = rows, math.Exp(logScale), log
		}
		return log
	}, math.Log(1+d), 1, 0, math.Log(1e6), 0.01)
	return best
}
