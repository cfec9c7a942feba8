package segment

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// leastNoise is the floor on a noise variance, as a share of the target's. A fit at it counts as exact.
const leastNoise = 1e-12

// A law is what is known of one regression, in standard units.
type law struct {
	// Beta has the slopes and, last, the value at Centre. Measuring from a
	// group's own centre keeps the digits of one that is narrow beside the rest.
	Centre     []float64     `json:"centre"`
	Beta       []float64     `json:"beta"`
	Covariance linalg.Matrix `json:"covariance"`
	// Noise is the variance about a linear law. It is estimated, so Beta is
	// Student's t with DF degrees of freedom; 0 stands for the normal.
	Noise float64 `json:"noise,omitempty"`
	DF    float64 `json:"df,omitempty"`
	// Tails are the degrees of freedom of noise that is Student's t, whose squared scale Noise then is.
	Tails float64 `json:"tails,omitempty"`
	// Lumps make up noise that is skewed.
	Lumps []lump `json:"lumps,omitempty"`
	Exact bool   `json:"exact,omitempty"`
	// Blind are the directions in which the rows did not vary, so that no slope is known.
	Blind [][]float64 `json:"blind,omitempty"`
}

func (l *law) df() float64 { return cmp.Or(l.DF, math.Inf(1)) }

// predictiveDF are those of a new row, whose tails come from the noise's own and from doubt about its scale.
func (l *law) predictiveDF() float64 { return 1 / (1/l.df() + 1/cmp.Or(l.Tails, math.Inf(1))) }

func (l *law) rank() int { return len(l.Beta) - len(l.Blind) }

// at returns the law's value at a row with its variance, and whether the rows
// fitted determine it. It overwrites x, which has room for the intercept.
func (l *law) at(x []float64) (mean, variance float64, known bool) {
	simd.Sub(x[:len(l.Centre)], x, l.Centre)
	x[len(l.Centre)] = 1
	return l.combine(x)
}

// combine is at for any combination of the coefficients.
func (l *law) combine(x []float64) (mean, variance float64, known bool) {
	known = !slices.ContainsFunc(l.Blind, func(direction []float64) bool {
		var sum, size float64
		for j, v := range direction {
			sum, size = sum+v*x[j], size+math.Abs(v*x[j])
		}
		return math.Abs(sum) > 1e-4*size+1e-9
	})
	return simd.Dot(x, l.Beta), max(0, l.Covariance.Quadratic(x)), known
}

// A part is a law as it is compared with others.
type part struct {
	law
	// information is the inverse of the covariance, and exists also where the law is blind.
	information linalg.Matrix
}

// partOf takes a law that is not blind.
func partOf(l law) (part, error) {
	factor, ok := l.Covariance.Cholesky()
	if !ok {
		return part{}, errors.New("a law's coefficients cannot be told from one another; leave out features that nearly repeat others with --ignore")
	}
	return part{l, factor.Inverse()}, nil
}

// shifted returns the coefficients and their information about a point that is so far below the centre.
func (p *part) shifted(by []float64) (beta []float64, information linalg.Matrix) {
	last := len(by)
	beta, information = slices.Clone(p.Beta), p.information.Clone()
	beta[last] -= simd.Dot(by, beta)
	for i, step := range by {
		simd.AddScaled(information.Row(i), information.Row(i), information.Row(last), step)
	}
	for i := range information.Rows {
		row := information.Row(i)
		simd.AddScaled(row[:last], row, by, row[last])
	}
	return beta, information
}

// A likeness is the test of whether two parts follow one law.
type likeness struct {
	// Q is (m₁−m₂)ᵀ(Σ₁+Σ₂)⁻¹(m₁−m₂), and LogP the logarithm of its p-value.
	Q    float64 `json:"q"`
	LogP float64 `json:"log_p"`
}

// compare tests two parts. It works with their informations A, in which
// q = (A₁d)ᵀ(A₁+A₂)⁻(A₂d), so that blind laws are compared on what both have seen.
func compare(a, b *part) likeness { return compareWithin(a, b, math.Inf(1)) }

// welch returns the degrees of freedom of a difference in whose variance a has the share w.
func welch(a, b *part, w float64) float64 { return 1 / (w*w/a.df() + (1-w)*(1-w)/b.df()) }

// compareWithin is compare with a ceiling on the degrees of freedom.
func compareWithin(a, b *part, mostDF float64) likeness {
	size, last := len(a.Beta), len(a.Centre)
	shareOfA := a.information.At(last, last) / (a.information.At(last, last) + b.information.At(last, last))
	byA, byB := make([]float64, last), make([]float64, last)
	simd.Sub(byA, a.Centre, b.Centre)
	simd.Scale(byB, byA, -shareOfA)
	simd.Scale(byA, byA, 1-shareOfA)
	apart, ofA := a.shifted(byA)
	betaB, ofB := b.shifted(byB)
	simd.Sub(apart, apart, betaB)

	both, scales := linalg.New(size+2, size+2), make([]float64, size)
	for i := range size {
		if sum := ofA.At(i, i) + ofB.At(i, i); sum > 0 {
			scales[i] = 1 / math.Sqrt(sum)
		}
	}
	for i, scale := range scales {
		row := both.Row(i)
		simd.Add(row[:size], ofA.Row(i), ofB.Row(i))
		simd.Mul(row[:size], row, scales)
		row[size], row[size+1] = simd.Dot(apart, ofA.Row(i)), simd.Dot(apart, ofB.Row(i))
		simd.Scale(row, row, scale)
		both.Row(size)[i], both.Row(size + 1)[i] = row[size], row[size+1]
	}
	tolerance := linalg.Aliased
	if a.Blind == nil || b.Blind == nil {
		tolerance = 1e-15
	}
	unseen := both.Sweep(0, size, tolerance)
	shared := float64(a.rank() + b.rank() - (size - len(unseen)))
	q := -both.At(size, size+1)
	if shared < 1 || !(q > 0) {
		return likeness{}
	}
	// The share of a is tr(Σ₁(Σ₁+Σ₂)⁻¹)/p = tr(A₂(A₁+A₂)⁻)/p, less 1 for each direction that only b has seen.
	for _, i := range unseen {
		scales[i] = 0
	}
	trace := shared - float64(b.rank())
	for i, scale := range scales {
		simd.Mul(ofB.Row(i), ofB.Row(i), scales)
		trace -= scale * simd.Dot(ofB.Row(i), both.Row(i))
	}
	df := min(mostDF, welch(a, b, max(0, min(1, trace/shared))))
	return likeness{q, max(-math.MaxFloat64, special.FLogSurvival(q/shared, shared, df))}
}
