package segment

import (
	"cmp"
	"math"

	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// An uncertainty is the covariance of a mixture's parameters, in the whitened columns.
// Each expert has so many: its coefficients, those of the gate, and ln σ.
type uncertainty struct {
	*mixture
	covariance linalg.Matrix
	each       int
}

// uncertainty allows for not knowing which rows are whose, by Louis's identity:
// the observed information is the complete one less the variance of the complete score.
func (m *mixture) uncertainty() (*uncertainty, error) {
	p, precisions := m.size(), m.gate.precisions()
	each := p + len(precisions) + 1
	complete, scores := linalg.New(m.k*each, m.k*each), make([]weighted, 0, m.k*each)
	chances, ones := m.gate.logOdds().Times(m.x), m.x.Row(p-1)
	special.Softmax(rowsOf(chances), make([]float64, len(m.y)))
	var gates []weighted
	for c := range m.k {
		l, residuals, shares := m.experts.law(c), m.residuals(c), m.shares.Row(c)
		slope, ofNoise, curvature := residuals, make([]float64, len(m.y)), make([]float64, len(m.y))
		fat := 1 / cmp.Or(l.Tails, math.Inf(1)) // a t's curvatures are taken at their expectations
		if m.logistic() {
			for row, r := range residuals {
				curvature[row] = shares[row] * math.Abs(r) * (1 - math.Abs(r))
			}
		} else {
			for row, r := range residuals {
				firmness := (1 + fat) / (1 + fat*r*r/l.Noise)
				slope[row], ofNoise[row] = firmness*r/l.Noise, firmness*r*r/l.Noise-1
			}
			simd.Scale(curvature, shares, (1+fat)/(1+3*fat)/l.Noise)
		}
		var own []weighted
		for j := range p {
			own = append(own, weighted{m.x.Row(j), ones, curvature})
			scores = append(scores, weighted{m.x.Row(j), slope, shares})
			complete.Row(c*each + j)[c*each+j] = m.experts.precision(c)
		}
		addAt(complete, c*each, 1, gram(own, true))
		for i, precision := range precisions {
			x, at := m.x.Row(p-len(precisions)+i), c*each+p+i
			scores, gates = append(scores, weighted{x, ones, shares}), append(gates, weighted{x, ones, chances.Row(c)})
			complete.Row(at)[at] = precision
		}
		scores = append(scores, weighted{ofNoise, ones, shares})
		complete.Row(len(scores) - 1)[len(scores)-1] = 2*m.weight(c)/(1+3*fat) + 4*noiseShape
	}
	ofGates, width := spreadOf(gates, m.k), len(precisions)
	for i := range ofGates.Rows {
		for c := range m.k {
			row := complete.Row(i/width*each + p + i%width)[c*each+p:][:width]
			simd.Add(row, row, ofGates.Row(i)[c*width:])
		}
	}
	observed := complete.Clone()
	addAt(observed, 0, -1, spreadOf(scores, m.k))
	factor, ok := observed.Cholesky()
	if !ok { // experts that coincide leave a ridge and no peak
		if factor, ok = complete.Cholesky(); !ok {
			return nil, errFewRows
		}
	}
	return &uncertainty{m, factor.Inverse(), each}, nil
}

// lawOf returns that of one expert, or of several that are kin.
func (u *uncertainty) lawOf(family ...int) law {
	if len(family) > 1 {
		return u.jointLaw(family)
	}
	c, p := family[0], u.size()
	l := u.experts.law(c)
	l.Centre, l.Covariance = make([]float64, p-1), u.covariance.Square(index.UpTo[int](c*u.each + p)[c*u.each:])
	if !u.bayesian() && !u.logistic() { // maximum likelihood understates the noise
		l.Noise *= u.weight(c) / l.DF
		simd.Scale(l.Covariance.Data, l.Covariance.Data, u.weight(c)/l.DF)
	}
	return l
}

// weighted is a vector a·b over the rows, with a weight for each.
type weighted struct{ a, b, weights []float64 }

// gram returns the dot products of the vectors, each times its weights or else their roots.
func gram(vectors []weighted, roots bool) linalg.Matrix {
	packed := make([]float64, linalg.PackedSize(len(vectors)))
	simd.AddGram(packed, len(vectors), len(vectors[0].a), func(piece []float64, i, start int) {
		if copy(piece, vectors[i].weights[start:]); roots {
			simd.Sqrt(piece, piece)
		}
		simd.Mul(piece, piece, vectors[i].a[start:])
		simd.Mul(piece, piece, vectors[i].b[start:])
	})
	return linalg.Unpack(packed, len(vectors))
}

// spreadOf sums over the rows the covariance of a vector that is zero but for
// one of k equal runs of these, whose weights are the chances of each run.
func spreadOf(vectors []weighted, k int) linalg.Matrix {
	spread, each := gram(vectors, false), len(vectors)/k
	simd.Scale(spread.Data, spread.Data, -1)
	for c := range k {
		addAt(spread, c*each, 1, gram(vectors[c*each:][:each], true))
	}
	return spread
}

// addAt adds a multiple of a square to m, from a place on its diagonal.
func addAt(m linalg.Matrix, at int, scale float64, square linalg.Matrix) {
	for i := range square.Rows {
		row := m.Row(at + i)[at:][:square.Rows]
		simd.AddScaled(row, row, square.Row(i), scale)
	}
}

func rowsOf(m linalg.Matrix) [][]float64 {
	rows := make([][]float64, m.Rows)
	for i := range rows {
		rows[i] = m.Row(i)
	}
	return rows
}
