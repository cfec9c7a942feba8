package cluster

import (
	"math"

	"github.com/occam/occam/internal/simd"
)

// A filling integrates out a block's missing numbers. Under a term with
// precision Λ, a row's missing part m is normal about the values that make the
// row likeliest, with covariance Λₘₘ⁻¹. So the row's density is that of the row
// so filled, times |2πΛₘₘ⁻¹|^½, and its statistics gain that covariance.
type filling struct {
	filled simd.Panel
	pull   simd.Panel // Λ(μ − x), with 0 in the gaps of x
	// For each term, pattern after pattern: the filled cells by column, the covariances, and the log factors.
	cells, doubts, logFactors [][]float64
}

func (f *filling) start(b *block, terms int) {
	if len(b.gaps) == 0 {
		return
	}
	f.filled.Set(&b.x)
	f.pull.Set(&b.x)
	for len(f.cells) < terms {
		f.cells, f.doubts, f.logFactors = append(f.cells, nil), append(f.doubts, nil), append(f.logFactors, nil)
	}
}

// fill returns the block's numbers with the gaps filled under the i-th term.
func (f *filling) fill(b *block, t *term, i int) *simd.Panel {
	if len(b.gaps) == 0 {
		return &b.x
	}
	d := len(t.mean)
	s := shapeOf(d, len(t.root))
	for _, j := range b.gappy {
		if s.dense() {
			f.pullOn(b, j, t.precision[j*d:][:d], t.mean)
		}
	}
	cells, doubts, logFactors := f.cells[i][:0], f.doubts[i][:0], f.logFactors[i][:0]
	for _, p := range b.gaps {
		at := len(doubts)
		for _, j := range p.missing {
			if !s.dense() {
				doubts = append(doubts, t.precision[j])
				continue
			}
			for _, other := range p.missing {
				doubts = append(doubts, t.precision[j*d+other])
			}
		}
		m := len(p.missing)
		doubt := doubts[at:]
		logFactors = append(logFactors, (float64(m)*logTwoPi-invertSmall(shapeOf(m, len(doubt)), doubt))/2)
		for a, j := range p.missing {
			from := len(cells)
			for range p.to - p.from {
				cells = append(cells, 0)
			}
			values := cells[from:]
			if !s.dense() {
				for row := range values {
					values[row] = t.mean[j]
				}
				continue
			}
			for c, other := range p.missing {
				scale, pull := doubt[a*m+c], f.pull.Column(other)[p.from:p.to]
				for row := range values {
					values[row] += scale * pull[row]
				}
			}
		}
	}
	f.cells[i], f.doubts[i], f.logFactors[i] = cells, doubts, logFactors
	return f.refill(b, i)
}

// pullOn sets column j of the pull, given that row of the precision.
func (f *filling) pullOn(b *block, j int, precision, mean []float64) {
	pull := f.pull.Column(j)
	simd.Affine(pull, b.x.Column(0), 0, -precision[0], simd.Dot(precision, mean))
	for other := 1; other < len(mean); other++ {
		simd.AddScaled(pull, pull, b.x.Column(other), -precision[other])
	}
}

// refill returns what fill returned for the i-th term.
func (f *filling) refill(b *block, i int) *simd.Panel {
	if len(b.gaps) == 0 {
		return &b.x
	}
	cells := f.cells[i]
	for _, p := range b.gaps {
		for _, j := range p.missing {
			cells = cells[copy(f.filled.Column(j)[p.from:p.to], cells):]
		}
	}
	return &f.filled
}

// integrate turns the i-th term's log densities of the filled rows into those of the rows as they are.
func (f *filling) integrate(b *block, i int, logs []float64) {
	for at, p := range b.gaps {
		logFactor := f.logFactors[i][at]
		for row := p.from; row < p.to; row++ {
			logs[row] += logFactor
		}
	}
}

// addDoubt adds the covariances of the filled cells to the squares of the i-th term, which have the shape s.
func (f *filling) addDoubt(b *block, i int, chances []float64, s shape, squares []float64) {
	if len(b.gaps) == 0 {
		return
	}
	doubts, missing := f.doubts[i], 0
	for _, p := range b.gaps {
		missing += len(p.missing)
	}
	dense := len(doubts) > missing
	for _, p := range b.gaps {
		var weight float64
		for _, chance := range chances[p.from:p.to] {
			weight += chance
		}
		own := shape{1, len(p.missing)}
		if dense {
			own = shape{len(p.missing), 1}
		}
		for a, j := range p.missing {
			squares[s.diagonal(j)] += weight * doubts[own.diagonal(a)]
			for c := 0; c < a && dense && s.dense(); c++ {
				squares[j*s.order+p.missing[c]] += weight * doubts[a*own.order+c]
			}
		}
		doubts = doubts[own.size():]
	}
}

// invertSmall inverts a positive definite matrix in place, by Gauss and Jordan,
// and returns the log determinant that it had. There is one for nearly every
// row of a table with scattered gaps, mostly of order 1 to 4, where calling a kernel costs more than it saves.
func invertSmall(s shape, m []float64) (logDet float64) {
	det, n := 1.0, s.order
	for k := range s.dim() {
		pivot := m[s.diagonal(k)]
		if det *= pivot; det > 1e100 || det < 1e-100 {
			logDet, det = logDet+math.Log(det), 1
		}
		if !s.dense() {
			m[k] = 1 / pivot
			continue
		}
		row, scale := m[k*n:][:n], 1/pivot
		row[k] = 1
		for j := range row {
			row[j] *= scale
		}
		for i := range n {
			if other := m[i*n:][:n]; i != k {
				multiple := other[k]
				other[k] = 0
				for j, v := range row {
					other[j] -= multiple * v
				}
			}
		}
	}
	return logDet + math.Log(det)
}
