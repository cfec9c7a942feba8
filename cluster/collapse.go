package cluster

import (
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// occupied is how many rows a component must hold to be a cluster.
const occupied = 0.5

// flat returns the variance at or below which a cluster is flat in a column: its
// sd is a tenth of the step between values, so that nearly all of it has one value.
func flat(step float64) float64 { return step * step / 100 }

// isFlat reports whether a covariance of the form has next to no spread in some column, or given the other columns.
func (c *climber) isFlat(covariance []float64, v *inverse) bool {
	if c.own != c.kept {
		return c.d > 0 && covariance[0] <= flat(simd.Min(c.steps))
	}
	for j := range c.d {
		at := c.own.diagonal(j)
		if covariance[at] <= flat(c.steps[j]) || covariance[at]*v.root[at]*v.root[at] >= 1/linalg.Aliased {
			return true
		}
	}
	return false
}

// restsFlat reports whether the rows behind a spread are flat, whatever a prior adds to them.
func (c *climber) restsFlat(s *spread) bool {
	covariance := make([]float64, len(s.scatter))
	simd.Scale(covariance, s.scatter, 1/s.count)
	return !c.variance.set(c.own, covariance, false) || c.isFlat(covariance, &c.variance)
}

// Check implements em.Checker: no cluster may be flat, or rest on too few distinct rows.
func (c *climber) Check() error {
	if c.d == 0 {
		return nil
	}
	for i := range c.spreads {
		if s := &c.spreads[i]; c.method == Variational && (c.form == Tied || c.counts[i] >= occupied) && c.restsFlat(s) {
			return errCollapsed
		}
	}
	if c.k > 1 && c.restsOnFew() {
		return errCollapsed
	}
	return nil
}

// tooFew returns the most distinct rows that do not make a cluster: d+1, which any
// covariance fits. In a wide table that would forbid sound clusters, so the forms
// that fit no matrix to one cluster's rows are then held to a tenth of all, or a dozen.
func (p plan) tooFew(n, d int) int {
	const dozen = 12
	if p.form.free() || d < dozen && 2*(d+1) < n {
		return d + 1
	}
	return min(max(2, n/10), dozen)
}

// restsOnFew reports whether some cluster has too few distinct rows, each counted by its probability but at most once.
// One whose rows have no numbers at all, as when they are at a spike in each, fits none and needs none.
func (c *climber) restsOnFew() bool {
	needed := float64(c.tooFew(c.n, c.d)) + 0.5
	lacking, held := make([]float64, c.k), make([]map[uint64]float64, c.k)
	numbered := c.numbered()
	for i := range lacking {
		if c.weight(i)*float64(c.n) >= occupied && !(numbered[i] < occupied && c.weight(i)*float64(c.n) > needed) {
			lacking[i], held[i] = needed, map[uint64]float64{}
		}
	}
	c.each(c.terms, func(b *block, w *workspace) bool {
		for i, chances := range w.chances {
			for row := 0; row < len(chances) && lacking[i] > 0; row++ {
				if chances[row] < 1e-3 {
					continue
				}
				var hash uint64
				for j := range c.d {
					hash = mixed(hash, b.x.Column(j)[row])
				}
				gain := min(chances[row], 1-held[i][hash])
				held[i][hash], lacking[i] = held[i][hash]+gain, lacking[i]-gain
			}
		}
		return slices.Max(lacking) > 0
	})
	return slices.Max(lacking) > 0
}

// numbered returns how many of each component's rows have some number.
func (c *climber) numbered() []float64 {
	counts := make([]float64, c.k)
	for i := range counts {
		counts[i] = c.weight(i) * float64(c.n)
	}
	isBlank := func(p pattern) bool { return len(p.missing) == c.d }
	blank := *c.data
	blank.blocks = nil
	for _, b := range c.blocks {
		if slices.ContainsFunc(b.gaps, isBlank) {
			blank.blocks = append(blank.blocks, b)
		}
	}
	if blank.blocks == nil {
		return counts
	}
	blank.each(c.terms, func(b *block, w *workspace) bool {
		p := b.gaps[slices.IndexFunc(b.gaps, isBlank)]
		for i, chances := range w.chances {
			counts[i] -= simd.Sum(chances[p.from:p.to])
		}
		return true
	})
	return counts
}
