package family

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/num/hyperdual"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/special"
)

// MultivariateNormal is the normal distribution of a vector. Its Covariance is positive definite.
type MultivariateNormal struct {
	Mean       []float64
	Covariance *mat.SymDense
}

// LogDensity implements [Joint].
func (d MultivariateNormal) LogDensity(x []float64) float64 {
	return MultivariateT{d.Mean, d.Covariance, math.Inf(1)}.LogDensity(x)
}

// Sample implements [Joint].
func (d MultivariateNormal) Sample(r *rand.Rand) []float64 {
	return MultivariateT{d.Mean, d.Covariance, math.Inf(1)}.Sample(r)
}

// MultivariateT is a normal vector whose covariance is Scale·DF/χ²(DF). DF = +Inf is the normal.
type MultivariateT struct {
	Centre []float64
	Scale  *mat.SymDense
	DF     float64
}

// lowerRoot returns the Cholesky factor of a matrix and its log determinant, or nil if it is not positive definite.
func lowerRoot(m mat.Symmetric) (root *mat.TriDense, logDet float64) {
	var factors mat.Cholesky
	if !factors.Factorize(m) {
		return nil, math.NaN()
	}
	root = new(mat.TriDense)
	factors.LTo(root)
	return root, factors.LogDet()
}

// LogDensity implements [Joint].
func (d MultivariateT) LogDensity(x []float64) float64 {
	root, logDet := lowerRoot(d.Scale)
	if root == nil || len(x) != len(d.Centre) {
		return never()
	}
	z := floats.SubTo(make([]float64, len(x)), x, d.Centre)
	for i := range z {
		z[i] = (z[i] - floats.Dot(z[:i], root.RawTriangular().Data[i*len(z):][:i])) / root.At(i, i)
	}
	half, squares := float64(len(x))/2, floats.Dot(z, z)
	if math.IsInf(d.DF, 1) {
		return -half*math.Log(2*math.Pi) - (logDet+squares)/2
	}
	return special.LogGamma(half) - special.LogBeta(d.DF/2, half) - half*math.Log(d.DF*math.Pi) - logDet/2 - (d.DF/2+half)*math.Log1p(squares/d.DF)
}

// Sample implements [Joint].
func (d MultivariateT) Sample(r *rand.Rand) []float64 {
	root, _ := lowerRoot(d.Scale)
	z, x, stretch := make([]float64, len(d.Centre)), slices.Clone(d.Centre), 1.0
	if !math.IsInf(d.DF, 1) {
		stretch = 1 / math.Sqrt(Gamma{d.DF / 2, d.DF / 2}.Sample(r))
	}
	for i := range z {
		z[i] = stretch * r.NormFloat64()
		x[i] += floats.Dot(z[:i+1], root.RawTriangular().Data[i*len(z):][:i+1])
	}
	return x
}

// A vectorLayout is the catalogue's order of parameters for d columns: the
// means, and then the lower triangle of the covariance by rows.
type vectorLayout struct {
	d     int
	pairs [][2]int
}

func layoutOf(d int) vectorLayout {
	l := vectorLayout{d: d}
	for i := range d {
		for j := range i + 1 {
			l.pairs = append(l.pairs, [2]int{i, j})
		}
	}
	return l
}

// copies is how often an element of the triangle occurs in the matrix.
func copies(pair [2]int) float64 { return float64(1 + min(pair[0]-pair[1], 1)) }

func (l vectorLayout) matrix(packed []float64, scale func(pair [2]int) float64) *mat.SymDense {
	m := mat.NewSymDense(l.d, nil)
	for k, pair := range l.pairs {
		m.SetSym(pair[0], pair[1], packed[k]*scale(pair))
	}
	return m
}

func unscaled([2]int) float64 { return 1 }

func inverseOf(m *mat.SymDense) *mat.SymDense {
	var factors mat.Cholesky
	inverse := mat.NewSymDense(m.SymmetricDim(), nil)
	if factors.Factorize(m) {
		_ = factors.InverseTo(inverse) // its only complaint is of a large condition number, which units alone can cause
	}
	return inverse
}

// invert turns (v, M) into (M⁻¹v, M⁻¹), which takes the mean and covariance to the natural parameters and back.
func (l vectorLayout) invert(packed []float64, before, after func([2]int) float64) []float64 {
	inverse, out := inverseOf(l.matrix(packed[l.d:], before)), make([]float64, l.d)
	mat.NewVecDense(l.d, out).MulVec(inverse, mat.NewVecDense(l.d, packed[:l.d]))
	for _, pair := range l.pairs {
		out = append(out, inverse.At(pair[0], pair[1])*after(pair))
	}
	return out
}

// fisher has the block Λ = Σ⁻¹ for the means, and ½ tr(Λ ∂Σ Λ ∂Σ) for the covariance.
func (l vectorLayout) fisher(theta []float64) (*mat.SymDense, float64) {
	covariance := l.matrix(theta[l.d:], unscaled)
	p, matrix := inverseOf(covariance), mat.NewSymDense(len(theta), nil)
	for a, one := range l.pairs {
		i, j := one[0], one[1]
		matrix.SetSym(i, j, p.At(i, j))
		for b, other := range l.pairs[:a+1] {
			m, n := other[0], other[1]
			matrix.SetSym(l.d+a, l.d+b, copies(one)*copies(other)/4*(p.At(i, m)*p.At(j, n)+p.At(i, n)*p.At(j, m)))
		}
	}
	_, logDet := lowerRoot(covariance)
	return matrix, -float64(l.d+2)*logDet - float64(l.d)*math.Ln2
}

// logPartition is ½ hᵀΛ⁻¹h − ½ ln det Λ, by eliminating one variable at a time.
func (l vectorLayout) logPartition(eta []Dual) (a Dual) {
	h, precision := slices.Clone(eta[:l.d]), make([]Dual, l.d*l.d)
	for k, pair := range l.pairs {
		precision[pair[0]*l.d+pair[1]] = hyperdual.Scale(-2/copies(pair), eta[l.d+k])
	}
	for k := range l.d {
		pivot := precision[k*l.d+k]
		a = hyperdual.Add(a, hyperdual.Scale(0.5, hyperdual.Sub(over(hyperdual.Mul(h[k], h[k]), pivot), logOf(1, pivot))))
		for i := k + 1; i < l.d; i++ {
			factor := over(precision[i*l.d+k], pivot)
			h[i] = hyperdual.Sub(h[i], hyperdual.Mul(factor, h[k]))
			for j := k + 1; j <= i; j++ {
				precision[i*l.d+j] = hyperdual.Sub(precision[i*l.d+j], hyperdual.Mul(factor, precision[j*l.d+k]))
			}
		}
	}
	return a
}

func (l vectorLayout) naturalForm() *naturalForm {
	toNatural := func(pair [2]int) float64 { return -copies(pair) / 2 }
	form := &naturalForm{
		parameters: each(unbounded, numbered("(precision*mu)%d", l.d)...), statistics: numbered("x%d", l.d), inside: make([]float64, l.d),
		t: func(dst, x []float64) {
			copy(dst, x)
			for k, pair := range l.pairs {
				dst[l.d+k] = x[pair[0]] * x[pair[1]]
			}
		},
		a:  l.logPartition,
		of: func(theta []float64) []float64 { return l.invert(theta, unscaled, toNatural) },
		inverse: func(eta []float64) []float64 {
			return l.invert(eta, func(pair [2]int) float64 { return 1 / toNatural(pair) }, unscaled)
		},
	}
	for _, pair := range l.pairs {
		p := unbounded(fmt.Sprintf("-precision%d_%d", pair[0]+1, pair[1]+1))
		if pair[0] == pair[1] {
			p = negative(p.Name + "/2")
		}
		form.parameters, form.inside = append(form.parameters, p), append(form.inside, copies(pair)-2)
		form.statistics = append(form.statistics, fmt.Sprintf("x%d*x%d", pair[0]+1, pair[1]+1))
	}
	return form
}

func defineMultivariateNormal(known Known) definition {
	l := layoutOf(int(known["d"]))
	def := definition{
		parameters: each(unbounded, numbered("mu%d", l.d)...),
		support:    reals(l.d),
		joint:      func(theta []float64) Joint { return MultivariateNormal{theta[:l.d], l.matrix(theta[l.d:], unscaled)} },
		check: func(theta []float64) error {
			if root, _ := lowerRoot(l.matrix(theta[l.d:], unscaled)); root == nil {
				return occam.BadSetting("cov1_1 to cov%d_%d are not those of a positive definite matrix", l.d, l.d)
			}
			return nil
		},
		fisher:   l.fisher,
		jeffreys: Jeffreys{Form: fmt.Sprintf("1/sqrt(det(cov)^%d)", l.d+2), Virtual: JeffreysNormal().Virtual()},
		natural:  l.naturalForm(),
	}
	for _, pair := range l.pairs {
		p := unbounded(fmt.Sprintf("cov%d_%d", pair[0]+1, pair[1]+1))
		if pair[0] == pair[1] {
			p.Low = 0
		}
		def.parameters = append(def.parameters, p)
	}
	return def
}
