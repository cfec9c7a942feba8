package family

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/special"
)

// MultivariateNormalPrior is the conjugate prior Σ ~ InvWishart(DF, Scatter)
// and μ|Σ ~ N(Mean, Σ/Count). A nil Mean or Scatter is zero. Its statistics are [Moments].
type MultivariateNormalPrior struct {
	Count   float64
	Mean    []float64
	DF      float64
	Scatter *mat.SymDense
}

// JeffreysMultivariateNormal returns the joint prior |Σ|^(−(d+2)/2), for any
// number d of columns. Its posterior is proper once the rows span them all.
func JeffreysMultivariateNormal() MultivariateNormalPrior { return MultivariateNormalPrior{} }

// Proper reports whether the prior integrates to 1.
func (p MultivariateNormalPrior) Proper() bool {
	d := len(p.Mean)
	if p.Scatter == nil || p.Scatter.SymmetricDim() != d || !(p.Count > 0 && p.DF > float64(d-1)) {
		return false
	}
	root, _ := lowerRoot(p.Scatter)
	for i := range d {
		if root == nil || !(root.At(i, i)*root.At(i, i) > linalg.Aliased*p.Scatter.At(i, i)) {
			return false
		}
	}
	return true
}

// Update returns the posterior, which is the prior for further data.
func (p MultivariateNormalPrior) Update(m *Moments) (MultivariateNormalPrior, error) {
	d := m.Dim()
	if m.Count() == 0 || d == 0 {
		return p, seen{}.verdict(p.Proper())
	}
	if p.Mean != nil && len(p.Mean) != d || p.Scatter != nil && p.Scatter.SymmetricDim() != d {
		return p, fmt.Errorf("rows of %d numbers are %w", d, ErrSupport)
	}
	post := MultivariateNormalPrior{p.Count + m.Count(), make([]float64, d), p.DF + m.Count(), mat.NewSymDense(d, m.Scatter())}
	copy(post.Mean, p.Mean)
	gap := make([]float64, d)
	for i := range gap {
		gap[i] = m.Mean(i) - post.Mean[i]
	}
	floats.AddScaled(post.Mean, m.Count()/post.Count, gap)
	post.Scatter.SymRankOne(post.Scatter, p.Count*m.Count()/post.Count, mat.NewVecDense(d, gap))
	if p.Scatter != nil {
		post.Scatter.AddSym(post.Scatter, p.Scatter)
	}
	return post, seen{}.verdict(post.Proper())
}

// logNormaliser returns the log integral of the prior's kernel, or 0 if that is infinite.
func (p MultivariateNormalPrior) logNormaliser() float64 {
	if !p.Proper() {
		return 0
	}
	d := float64(len(p.Mean))
	_, logDet := lowerRoot(p.Scatter)
	log := d/2*math.Log(2*math.Pi/p.Count) + p.DF/2*(d*math.Ln2-logDet) + d*(d-1)/4*math.Log(math.Pi)
	for j := range len(p.Mean) {
		log += special.LogGamma((p.DF - float64(j)) / 2)
	}
	return log
}

// Evidence returns the density that the prior gave to the rows. Moments keep no
// fingerprint of those, so only evidences of the very same moments compare.
func (p MultivariateNormalPrior) Evidence(m *Moments) (occam.Evidence, error) {
	post, err := p.Update(m)
	var rows seen
	rows.admit(true, m.Count(), append(m.Squares(), m.origin...)...)
	log := post.logNormaliser() - p.logNormaliser() - m.Count()*float64(m.Dim())*math.Log(2*math.Pi)/2
	return rows.evidence(p, occam.Density, log, err)
}

// String spells the prior's values.
func (p MultivariateNormalPrior) String() string {
	return fmt.Sprint("{", p.Count, p.Mean, p.DF, cmp.Or(p.Scatter, new(mat.SymDense)).RawSymmetric().Data, "}")
}

// Predictive returns the distribution of the next row, under a proper prior.
func (p MultivariateNormalPrior) Predictive() MultivariateT {
	t := MultivariateT{p.Mean, new(mat.SymDense), p.DF - float64(len(p.Mean)) + 1}
	t.Scale.ScaleSym((1+1/p.Count)/t.DF, p.Scatter)
	return t
}

// Sample draws a distribution from a proper prior. By Bartlett's decomposition
// the precision is L·AAᵀ·Lᵀ, where LLᵀ is the inverse of Scatter and A a random triangle.
func (p MultivariateNormalPrior) Sample(r *rand.Rand) MultivariateNormal {
	d := len(p.Mean)
	a := mat.NewDense(d, d, nil)
	for i := range d {
		a.Set(i, i, math.Sqrt(Gamma{(p.DF - float64(i)) / 2, 0.5}.Sample(r)))
		for j := range i {
			a.Set(i, j, r.NormFloat64())
		}
	}
	root, _ := lowerRoot(inverseOf(p.Scatter))
	a.Mul(root, a)
	var precision, ofMean mat.SymDense
	precision.SymOuterK(1, a)
	covariance := inverseOf(&precision)
	ofMean.ScaleSym(1/p.Count, covariance)
	return MultivariateNormal{MultivariateNormal{p.Mean, &ofMean}.Sample(r), covariance}
}

// Virtual reads the prior as an experiment.
func (p MultivariateNormalPrior) Virtual() *Virtual {
	if p.Count == 0 && p.DF == 0 {
		return JeffreysNormal().Virtual()
	}
	return &Virtual{p.Count, fmt.Sprintf("%g rows with mean %g, and %g with the prior's scatter", p.Count, p.Mean, p.DF)}
}
