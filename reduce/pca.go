package reduce

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A spectrum is all d eigenvalues of the covariance of rows of weight n, the largest first.
type spectrum struct {
	n      float64
	values []float64
	tails  []float64 // the sums from each value on
	least  float64   // noise
}

func newSpectrum(n float64, values []float64, least float64) spectrum {
	tails := make([]float64, len(values)+1)
	for j, v := range slices.Backward(values) {
		tails[j] = tails[j+1] + max(0, v)
	}
	return spectrum{n, values, tails, least}
}

// noise is the variance that k components leave in each direction.
func (s spectrum) noise(k int) float64 { return max(s.least, s.tails[k]/float64(len(s.values)-k)) }

// misfits returns the least ln det Σ + tr Σ⁻¹S for each k up to most.
func (s spectrum) misfits(most int) []float64 {
	misfits, kept := make([]float64, most+1), 0.0
	for k := range misfits {
		misfits[k] = kept + float64(len(s.values)-k)*math.Log(s.noise(k)) + s.tails[k]/s.noise(k)
		kept += math.Log(max(s.values[k], s.least)) + 1
	}
	return misfits
}

// tied reports whether two eigenvalues are within a thousandth of the sampling
// error of their difference, as only symmetry or whitening makes them.
func (s spectrum) tied(a, b float64) bool { return s.n*(a-b)*(a-b) <= 1e-6*a*b }

// logOccamFactors returns, for each k up to most, Minka's (2000) equation 30 less the log
// likelihood. It is NaN where k splits tied eigenvalues, so that the components are not defined.
func (s spectrum) logOccamFactors(most int) []float64 {
	d, logN := len(s.values), math.Log(s.n)
	factors, logs, work := make([]float64, most+1), make([]float64, d), make([]float64, d)
	simd.Log(logs, s.values)
	sumOfLogs := func(x []float64) float64 { simd.Log(x, x); return simd.Sum(x) }
	// The Hessian has n(λᵢ−λⱼ)(1/λ̂ⱼ−1/λ̂ᵢ) for each i ≤ k and j > i, where λ̂ is the noise beyond k.
	var logPrior, among, across float64
	for k := 1; k <= most; k++ {
		last, half := s.values[k-1], float64(d-k+1)/2
		logPrior += special.LogGamma(half) - half*math.Log(math.Pi) - math.Ln2
		// The pairs that end in the k-th. A turn between tied components changes nothing, so its
		// integral is π, the range of its angle, which is what a curvature of 2/π would give.
		for i, v := range s.values[:k-1] {
			if work[i] = (v - last) / v * ((v - last) / last); s.tied(v, last) {
				work[i] = 2 / math.Pi / s.n
			}
		}
		among += sumOfLogs(work[:k-1])
		if s.tied(last, s.values[k]) || !(last > s.noise(k)) {
			factors[k], across = math.NaN(), math.NaN()
			continue
		}
		gapsOf := func(values []float64, to float64, sign float64) float64 {
			simd.Affine(work[:len(values)], values, to, sign, 0)
			return sumOfLogs(work[:len(values)])
		}
		if math.IsNaN(across) {
			across = 0
			for _, v := range s.values[:k] {
				across += gapsOf(s.values[k:], v, -1)
			}
		} else {
			across += gapsOf(s.values[k:], last, -1) - gapsOf(s.values[:k-1], last, 1)
		}
		noise, angles := s.noise(k), float64(d*k-k*(k+1)/2)
		toNoise := gapsOf(s.values[:k], noise, 1) - simd.Sum(logs[:k]) - float64(k)*math.Log(noise)
		logDet := among + across + float64(d-k)*toNoise + angles*logN
		factors[k] = logPrior + (angles+float64(k))/2*math.Log(2*math.Pi) - logDet/2 - float64(k)/2*logN
	}
	return factors
}

// components returns the solution with these eigenvalues and vectors, and the same noise in every column.
func components(k int, values []float64, vectors linalg.Matrix, noise float64) *solution {
	d := vectors.Columns
	loadings := linalg.New(k, d)
	for j := range min(k, vectors.Rows) {
		simd.Scale(loadings.Row(j), vectors.Row(j), math.Sqrt(max(0, values[j]-noise)))
	}
	return &solution{loadings: loadings, noise: slices.Repeat([]float64{noise}, d), directions: vectors, converged: true}
}

// fitComponents returns the best k components of a scatter, or ones no worse than hint.
func (p *problem) fitComponents(s *scatter, k int, hint linalg.Matrix) *solution {
	d := len(s.diagonal)
	values, vectors := s.leading(k, ones(d), hint)
	rest := simd.Sum(s.diagonal) - simd.Sum(values[:min(k, len(values))])
	if len(values) == d { // nothing need cancel
		rest = simd.Sum(values[k:])
	}
	return components(k, values, vectors, max(p.leastSharedNoise(), rest/float64(d-k)))
}

// leastSharedNoise is the floor of PCA's noise where cells are missing.
func (p *problem) leastSharedNoise() float64 { return max(leastNoise*simd.Min(p.variances), 1e-14) }

// rank returns the number of directions in which the columns vary, given the
// eigenvalues of their covariance. Correlations decide, so that units do not.
func (s *scatter) rank(values []float64, most int) int {
	const negligible = 1e-12
	if values[most-1] > 1e3*negligible*values[0] {
		return most
	}
	values, _ = s.decompose(mapped(s.diagonal, inverseRoot))(0)
	for !(values[most-1] > negligible*values[0]) {
		most--
	}
	return most
}

// rankComponents scores every k of a complete table from one decomposition.
func (p *problem) rankComponents() (*ranking, error) {
	s, d := p.complete, len(p.names)
	decomposition := s.decompose(ones(d))
	values, _ := decomposition(0)
	most := p.mostDimensions()
	rank := s.rank(values, most+1)
	if rank <= most {
		clear(values[rank:])
	}
	for most = min(most, rank); most > 0 && !(values[most-1] > 0); { // lost to rounding beside far larger ones
		most--
	}
	if err := p.checkK(most); err != nil {
		return nil, err
	}
	// Where the components leave nothing, the noise is that of rounding.
	spectrum := newSpectrum(p.n, values, 1e-15*values[max(1, most)-1])
	r := &ranking{spectrum: values, exact: most > 0 && spectrum.tails[most] == 0}
	misfits := spectrum.misfits(most)
	for k, factor := range spectrum.logOccamFactors(most) {
		r.add(k, s.logLikelihood(misfits[k]), factor, true)
	}
	k := r.chosen(p.K)
	_, vectors := decomposition(k)
	r.solution = components(k, values, vectors, spectrum.noise(k))
	return r, nil
}
