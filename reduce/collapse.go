package reduce

import (
	"errors"
	"slices"

	"github.com/occam/occam/internal/linalg"
)

// Any k+1 rows of k+1 columns lie in k dimensions. So where gaps leave few rows that
// have some columns together, the likelihood rises without bound as their noise goes to 0.

var errCollapsed = errors.New("it collapsed onto the few rows that have certain columns together")

// wouldTest reports whether the cells could refute that the columns marked lie in k dimensions:
// whether those beyond k in each row are about twice the (k+1)(d−k) parameters of such a plane.
func (g *gappy) wouldTest(marked []bool, k int) bool {
	d := 0
	for _, in := range marked {
		if in {
			d++
		}
	}
	var beyond float64
	for _, c := range g.chunks {
		for _, group := range c.groups {
			there := d
			for _, j := range group.missing {
				if marked[j] {
					there--
				}
			}
			beyond += group.weight * float64(max(0, there-k))
		}
	}
	return beyond >= float64((2*k+1)*(d-k))
}

// mostTested returns the largest k up to most that all d columns would test.
func (g *gappy) mostTested(d, most int) int {
	all := slices.Repeat([]bool{true}, d)
	low := 0
	for low < most { // by bisection
		if k := (low + most + 1) / 2; g.wouldTest(all, k) {
			low = k
		} else {
			most = k - 1
		}
	}
	return low
}

// collapsed reports whether a solution's columns without noise lie in a plane that too few rows test.
func (p *problem) collapsed(at *solution) bool {
	noiseless, spanned, n := make([]bool, len(at.noise)), linalg.New(at.loadings.Rows, at.loadings.Rows), 0
	columns := at.loadings.Transposed()
	for j, noise := range at.noise {
		if noiseless[j] = noise < heywood*p.variances[j]; noiseless[j] {
			spanned.AddAtB(1/p.variances[j], columns.Slice(j, j+1), columns.Slice(j, j+1))
			n++
		}
	}
	if n < 2 {
		return false
	}
	rank := len(slices.DeleteFunc(linalg.NewEigen(spanned).Values(), func(v float64) bool { return v < heywood }))
	return rank < n && !p.gappy.wouldTest(noiseless, rank)
}
