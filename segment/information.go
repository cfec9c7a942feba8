package segment

import (
	"math"

	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// parts returns the laws of some experts, in the whitened columns. Their
// covariances allow for not knowing which rows are whose, by Louis's identity:
// the observed information is the complete one less the variance of the complete score.
func (m *mixture) parts(which []int) ([]part, error) {
	// An expert's parameters are its coefficients, those of the gate, and ln σ.
	p, precisions := m.size(), m.gate.precisions()
	each := p + len(precisions) + 1
	complete, scores := linalg.New(m.k*each, m.k*each), make([]weighted, 0, m.k*each)
	chances, ones := m.gate.logOdds().Times(m.x), m.x.Row(p-1)
	special.Softmax(rowsOf(chances), make([]float64, len(m.y)))
	var gates []weighted
	for c := range m.k {
		l, residuals, shares := m.experts.law(c), m.residuals(c), m.shares.Row(c)
		slope, ofNoise, curvature := residuals, make([]float64, len(m.y)), make([]float64, len(m.y))
		if m.logistic() {
			for row, r := range residuals {
				curvature[row] = shares[row] * math.Abs(r) * (1 - math.Abs(r))
			}
		} else {
			simd.Mul(ofNoise, residuals, residuals)
			simd.Affine(ofNoise, ofNoise, 0, 1/l.Noise, -1)
			simd.Scale(slope, residuals, 1/l.Noise)
			simd.Scale(curvature, shares, 1/l.Noise)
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
		complete.Row(len(scores) - 1)[len(scores)-1] = 2*m.weight(c) + 4*noiseShape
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
	covariance, parts := factor.Inverse(), make([]part, len(which))
	for i, c := range which {
		l := m.experts.law(c)
		l.Centre, l.Covariance = make([]float64, p-1), covariance.Square(index.UpTo[int](c*each + p)[c*each:])
		if !m.bayesian() && !m.logistic() { // maximum likelihood understates the noise
			l.Noise *= m.weight(c) / l.DF
			simd.Scale(l.Covariance.Data, l.Covariance.Data, m.weight(c)/l.DF)
		}
		var err error
		if parts[i], err = partOf(l); err != nil {
			return nil, err
		}
	}
	return parts, nil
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
