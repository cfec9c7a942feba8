package family

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// Common is how often a value must occur for its count to be a statistic, and not somebody's cell.
const Common = 5

const (
	poolNodes = 24
	// Below this, sums over whole numbers are too rough to pool.
	smallWhole = 256
	// widestPool is the range of ln x over which the nodes follow ln Γ(x+r).
	widestPool = 16
)

// Pooled returns a summary that is fit to hand to others. Likelihoods without
// sufficient statistics need a tally of the values. In the copy, 24 weighted
// points stand in for those that are not [Common], and keep the sums in those
// likelihoods to about ten digits. Small whole numbers keep their counts, and
// so do all if one of these families is of bounded counts.
func (s *Summary) Pooled(families ...*Family) *Summary {
	c := s.Clone()
	for _, f := range families {
		if f.Support.Whole && !math.IsInf(f.Support.High, 1) && f.Admits(s) == nil {
			return c
		}
	}
	all, kept, rare := s.state.Tally.distinct(), tally{}, tally{}
	pool := func() {
		nodes := rare.gauss()
		kept.X, kept.Weight, rare = append(kept.X, nodes.X...), append(kept.Weight, nodes.Weight...), tally{}
	}
	for i, x := range all.X {
		if weight := all.Weight[i]; weight >= Common || weight <= 0 || s.Whole() && math.Abs(x) < smallWhole {
			kept.add(x, weight)
			continue
		}
		if s.Whole() && len(rare.X) > 0 && !(math.Abs(math.Log(x/rare.X[0])) < widestPool) {
			pool()
		}
		rare.add(x, all.Weight[i])
	}
	pool()
	c.state.Tally = kept
	return c
}

// gauss returns the Gaussian quadrature rule in ln|x| of ordered values of one
// sign, which keeps the sum of every polynomial of degree below 2·poolNodes.
// Its nodes are the eigenvalues of ln|x| on the Krylov space of √weight.
func (t tally) gauss() (rule tally) {
	n := len(t.X)
	if n <= poolNodes {
		return t
	}
	centre, logs, v := t.X[n/2], make([]float64, n), make([]float64, n)
	for i, x := range t.X {
		logs[i], v[i] = logRatio(math.Abs(x), math.Abs(centre)), math.Sqrt(t.Weight[i])
	}
	basis, images := linalg.New(0, n), linalg.New(poolNodes, n)
	for k := range poolNodes {
		if basis.Extend(v); basis.Rows == k {
			break
		}
		v = images.Row(k)
		simd.Mul(v, logs, basis.Row(k))
	}
	jacobi := mat.NewSymDense(basis.Rows, nil)
	for i := range basis.Rows {
		for j := i; j < min(i+2, basis.Rows); j++ {
			jacobi.SetSym(i, j, simd.Dot(images.Row(i), basis.Row(j)))
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(jacobi, true) {
		return t
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	for j, u := range eigen.Values(nil) {
		x := centre * math.Exp(u)
		if math.Abs(u) < 1 {
			x = centre + centre*math.Expm1(u)
		}
		rule.add(min(max(x, t.X[0]), t.X[n-1]), simd.Sum(t.Weight)*vectors.At(0, j)*vectors.At(0, j))
	}
	return rule
}
