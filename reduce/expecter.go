package reduce

import (
	"math"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// An expecter fills in the missing cells of chunks with their conditional means, and sums
// the rows and the conditional covariances. Its matrices are one worker's reusable memory.
type expecter struct {
	*sums
	*posterior
	at    *solution
	joint *precision // nil if it is not to be used

	rows, scores, fitted, gathered, spread, covariance linalg.Matrix
}

// A precision is Σ⁻¹, with ln det Σ.
type precision struct {
	linalg.Matrix
	logDet float64
}

// newPrecision returns nil if Σ is so nearly singular that conditioning by its inverse would lose too many digits.
func newPrecision(at *solution) *precision {
	d := len(at.noise)
	covariance := linalg.New(d, d)
	covariance.AddAtB(1, at.loadings, at.loadings)
	for j, noise := range at.noise {
		covariance.Row(j)[j] += noise
	}
	factor, ok := covariance.Cholesky()
	if !ok {
		return nil
	}
	inverse := factor.Inverse()
	for j := range d {
		if inverse.At(j, j)*covariance.At(j, j) > 1e5 {
			return nil
		}
	}
	return &precision{inverse, factor.LogDet()}
}

// quickerByPrecision compares the rough times for a row of inverting a matrix of the missing cells and one of k scores.
func (c *chunk) quickerByPrecision(k int) bool {
	d, m := c.rows.Columns, len(c.groups[len(c.groups)-1].missing)
	inverting := func(n int) int { return n * n * (n + 100) }
	return d*d+inverting(m) < 2*d*k+inverting(k)+m*k*(m+2*k+50)
}

// each visits the groups of a chunk with the range of their rows, and reports whether all visits succeeded.
func (c *chunk) each(visit func(g group, from, to int) bool) bool {
	from := 0
	for _, g := range c.groups {
		if !visit(g, from, from+g.rows) {
			return false
		}
		from += g.rows
	}
	return true
}

func (e *expecter) sum(c *chunk) error {
	e.rows = stack(linalg.Matrix{Data: e.rows.Data[:0]}, c.rows)
	c.each(func(g group, from, _ int) bool {
		row := e.rows.Row(from)
		simd.Sub(row[:len(e.at.mean)], row, e.at.mean)
		simd.Scale(row, row, math.Sqrt(g.weight))
		for _, j := range g.missing {
			row[j] = 0
		}
		return true
	})
	fill := e.fillByScores
	if e.joint != nil && c.quickerByPrecision(e.at.loadings.Rows) {
		fill = e.fillByPrecision
	}
	if !fill(c) {
		return errNoDensity
	}
	c.each(func(g group, from, _ int) bool {
		simd.AddScaled(e.first, e.first, e.rows.Row(from), math.Sqrt(g.weight))
		return true
	})
	if e.root = stack(e.root, e.rows); e.packed != nil {
		d, cells := e.root.Columns, e.root.Data
		simd.AddGram(e.packed, d, e.root.Rows, func(piece []float64, j, start int) {
			for i := range piece {
				piece[i] = cells[(start+i)*d+j]
			}
		})
		zeroed(&e.root, 0, d)
	}
	return nil
}

// fillByPrecision uses that, with K = Σ⁻¹, the missing cells have the covariance Kₘₘ⁻¹ and the mean −Kₘₘ⁻¹Kₘₒxₒ.
func (e *expecter) fillByPrecision(c *chunk) bool {
	zeroed(&e.fitted, e.rows.Rows, e.rows.Columns)
	e.fitted.AddAB(1, e.rows, e.joint.Matrix)
	e.misfit += simd.Dot(e.rows.Data, e.fitted.Data)
	return c.each(func(g group, from, to int) bool {
		m := len(g.missing)
		zeroed(&e.gathered, m, m)
		for a, i := range g.missing {
			gather(e.gathered.Row(a), e.joint.Row(int(i)), g.missing[:a+1])
		}
		if e.misfit += g.weight * e.joint.logDet; m == 0 {
			return true
		} else if !e.factor.Factor(e.gathered) {
			return false
		}
		e.misfit += g.weight * e.factor.LogDet()
		covariance, pull := e.factor.Inverse(), e.gathered.Row(0)
		for i := from; i < to; i++ {
			gather(pull, e.fitted.Row(i), g.missing)
			for a, j := range g.missing {
				mean := -simd.Dot(pull, covariance.Row(a))
				e.rows.Row(i)[j], e.misfit = mean, e.misfit+mean*pull[a]
			}
		}
		e.addCovariance(g, covariance)
		return true
	})
}

func gather(dst, x []float64, indexes []int32) {
	for a, j := range indexes {
		dst[a] = x[j]
	}
}

func (e *expecter) addCovariance(g group, covariance linalg.Matrix) {
	for a, i := range g.missing {
		row := e.packed[linalg.PackedSize(int(i)):]
		for b, v := range covariance.Row(a)[:a+1] {
			row[g.missing[b]] += g.weight * v
		}
	}
}

// fillByScores uses that the missing cells have the mean Λₘz, at the scores' posterior mean z.
func (e *expecter) fillByScores(c *chunk) bool {
	zeroed(&e.scores, e.rows.Rows, e.at.loadings.Rows)
	e.scores.AddABt(1, e.rows, e.weighted)
	ok := c.each(func(g group, from, to int) bool {
		if !e.condition(g.missing) {
			return false
		}
		for i := from; i < to; i++ {
			e.factor.Solve(e.scores.Row(i))
		}
		e.misfit += g.weight * e.logDet(g.missing)
		e.addSpread(g)
		return true
	})
	// xᵀΣ⁻¹x is |z|² + (x − Λz)ᵀΨ⁻¹(x − Λz), and in this form nothing cancels.
	zeroed(&e.fitted, e.rows.Rows, e.rows.Columns)
	e.fitted.AddAB(1, e.scores, e.at.loadings)
	e.misfit += simd.Dot(e.scores.Data, e.scores.Data)
	return ok && c.each(func(g group, from, to int) bool {
		for i := from; i < to; i++ {
			row, fitted := e.rows.Row(i), e.fitted.Row(i)
			for _, j := range g.missing {
				row[j] = fitted[j]
			}
			simd.Sub(fitted, fitted, row)
			simd.Mul(fitted, fitted, fitted)
			e.misfit += simd.Dot(fitted, e.precisions)
		}
		return true
	})
}

// addSpread adds the covariance of a group's missing cells: Ψₘ + GᵀG, where G = L⁻¹Λₘᵀ and LLᵀ = M.
func (e *expecter) addSpread(g group) {
	k, d, m := e.at.loadings.Rows, e.rows.Columns, len(g.missing)
	for _, j := range g.missing {
		e.extra[j] += g.weight * e.at.noise[j]
	}
	if k == 0 || m == 0 {
		return
	}
	zeroed(&e.spread, k, m)
	for i := range k {
		gather(e.spread.Row(i), e.at.loadings.Row(i), g.missing)
	}
	e.factor.SolveLowerColumns(e.spread)
	if e.packed != nil && 24*m*m < k*d*d {
		zeroed(&e.covariance, m, m)
		e.covariance.AddAtB(1, e.spread, e.spread)
		e.addCovariance(g, e.covariance)
		return
	}
	// Where most cells are missing, G is better summed as k more rows.
	zeroed(&e.covariance, k, d)
	for i := range k {
		row, root := e.covariance.Row(i), math.Sqrt(g.weight)
		for a, v := range e.spread.Row(i) {
			row[g.missing[a]] = root * v
		}
	}
	e.root = stack(e.root, e.covariance)
}
