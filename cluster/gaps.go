package cluster

import (
	"math"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/simd"
)

// A filling integrates out a block's missing numbers. Under a term with
// precision Λ, a row's missing part m is normal about the values that make the
// row likeliest, with covariance Λₘₘ⁻¹. So the row's density is that of the row
// so filled, times |2πΛₘₘ⁻¹|^½, and its statistics gain that covariance.
type filling struct {
	filled simd.Panel
	pull   simd.Panel // Λ(μ − x), with 0 in the gaps of x
	// gaps are the cells of filled that are missing, by pattern and row, and pulls the same cells of pull.
	gaps, pulls []*float64
	scales      []float64
	// For each term, pattern after pattern: the filled cells, the covariances, and the log factors.
	cells, doubts, logFactors [][]float64
}

func (f *filling) start(b *block, terms int) {
	if len(b.gaps) == 0 {
		return
	}
	f.filled.Set(&b.x)
	f.pull.Set(&b.x)
	f.gaps, f.pulls = f.gaps[:0], f.pulls[:0]
	for _, p := range b.gaps {
		for row := p.from; row < p.to; row++ {
			for _, j := range p.missing {
				f.gaps, f.pulls = append(f.gaps, &f.filled.Column(j)[row]), append(f.pulls, &f.pull.Column(j)[row])
			}
		}
	}
	for len(f.cells) < terms {
		f.cells, f.doubts, f.logFactors = append(f.cells, nil), append(f.doubts, nil), append(f.logFactors, nil)
	}
}

// fill returns the block's numbers with the gaps filled under the i-th term.
func (f *filling) fill(b *block, terms []term, i int) *simd.Panel {
	if len(b.gaps) == 0 {
		return &b.x
	}
	t := &terms[i]
	d := len(t.mean)
	dense := shapeOf(d, len(t.root)).dense()
	switch {
	case i > 0 && t.inverse == terms[0].inverse: // as in the tied form
		f.doubts[i], f.logFactors[i] = append(f.doubts[i][:0], f.doubts[0]...), append(f.logFactors[i][:0], f.logFactors[0]...)
	case dense:
		f.doubtTogether(b, t.precision, d, i)
	default:
		f.doubtApart(b, t.precision, i)
	}
	cells, doubts := f.cells[i][:0], f.doubts[i]
	for _, j := range b.gappy {
		if dense {
			f.pullOn(b, j, t.precision[j*d:][:d], t.mean)
		}
	}
	f.scales = bulk.Resized(f.scales, d)
	for _, p := range b.gaps {
		m := len(p.missing)
		for range p.to - p.from {
			if !dense {
				for _, j := range p.missing {
					cells = append(cells, t.mean[j])
				}
				continue
			}
			pull := f.scales[:m]
			for c, cell := range f.pulls[len(cells):][:m] {
				pull[c] = *cell
			}
			for a := range m {
				var value float64
				for c, doubt := range doubts[a*m:][:m] {
					value += doubt * pull[c]
				}
				cells = append(cells, value)
			}
		}
		if dense {
			doubts = doubts[m*m:]
		}
	}
	f.cells[i] = cells
	return f.refill(b, i)
}

// doubtTogether sets the i-th term's covariances and log factors from a precision with correlations.
func (f *filling) doubtTogether(b *block, precision []float64, d, i int) {
	doubts := f.doubts[i][:0]
	f.logFactors[i], f.scales = bulk.Resized(f.logFactors[i], len(b.gaps)), bulk.Resized(f.scales, len(b.gaps))
	for at, p := range b.gaps {
		m, from := len(p.missing), len(doubts)
		for _, j := range p.missing {
			for _, other := range p.missing {
				doubts = append(doubts, precision[j*d+other])
			}
		}
		det, logScale := invertSmall(doubts[from:], m)
		f.scales[at], f.logFactors[i][at] = det, (float64(m)*logTwoPi-logScale)/2
	}
	simd.Log(f.scales, f.scales)
	simd.AddScaled(f.logFactors[i], f.logFactors[i], f.scales, -0.5)
	f.doubts[i] = doubts
}

// doubtApart is doubtTogether for a diagonal precision.
func (f *filling) doubtApart(b *block, precision []float64, i int) {
	doubts, logFactors := f.doubts[i][:0], f.logFactors[i][:0]
	f.scales = bulk.Resized(f.scales, len(precision))
	simd.Log(f.scales, precision)
	for _, p := range b.gaps {
		var sum float64
		for _, j := range p.missing {
			doubts, sum = append(doubts, 1/precision[j]), sum+logTwoPi-f.scales[j]
		}
		logFactors = append(logFactors, sum/2)
	}
	f.doubts[i], f.logFactors[i] = doubts, logFactors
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
	for at, value := range f.cells[i] {
		*f.gaps[at] = value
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

// invertSmall inverts a positive definite matrix of order n in place, by sweeps of
// its lower triangle. The determinant that it had is det·exp(logScale). There is
// one for nearly every row of a table with scattered gaps, mostly of order 1 to 4,
// where calling a kernel costs more than it saves.
func invertSmall(m []float64, n int) (det, logScale float64) {
	det = 1
	for k := range n {
		// Row k holds the pivot's whole column while it is swept.
		pivots := m[k*n:][:n]
		for i := k + 1; i < n; i++ {
			pivots[i] = m[i*n+k]
		}
		if det *= pivots[k]; det > 1e100 || det < 1e-100 {
			logScale, det = logScale+math.Log(det), 1
		}
		scale := 1 / pivots[k]
		for i, pivot := range pivots {
			if i == k {
				continue
			}
			row, multiple := m[i*n:][:i+1], pivot*scale
			for j, v := range pivots[:len(row)] {
				row[j] -= multiple * v
			}
			m[i*n+k] = multiple
		}
		for j := range k {
			pivots[j] *= scale
		}
		pivots[k] = -scale
	}
	for i := range n {
		for j := range i + 1 {
			v := -m[i*n+j]
			m[i*n+j], m[j*n+i] = v, v
		}
	}
	return det, logScale
}
