package marginal

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A frame is an ellipsoid: the points centre + Σ zᵢ·(row i of axes), for a standard normal z.
type frame struct {
	centre []float64
	// Row i of inverse gives zᵢ, and logVolume is ln |det axes|.
	axes, inverse linalg.Matrix
	logVolume     float64
	// logWeight is the frame's share of a mixture.
	logWeight float64
}

// place sets u to the point that is z away from another.
func (f *frame) place(u, from, z []float64) {
	if copy(u, from); len(u) > short {
		f.axes.AddRows(u, z)
		return
	}
	for axis, along := range z {
		for i, v := range f.axes.Row(axis) {
			u[i] += along * v
		}
	}
}

func (f *frame) stretch(axis int, factor float64) {
	simd.Scale(f.axes.Row(axis), f.axes.Row(axis), factor)
	simd.Scale(f.inverse.Row(axis), f.inverse.Row(axis), 1/factor)
	f.logVolume += math.Log(factor)
}

// distance returns |z|² at u, using offset as scratch.
func (f *frame) distance(u, offset []float64) (squared float64) {
	for i, centre := range f.centre {
		offset[i] = u[i] - centre
	}
	for i := range offset {
		z := dot(f.inverse.Row(i), offset)
		squared += z * z
	}
	return squared
}

// short vectors are quicker without the call of a kernel.
const short = 8

func dot(a, b []float64) (sum float64) {
	if len(a) > short {
		return simd.Dot(a, b)
	}
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

// A mixture has a normal curve on each frame.
type mixture []frame

// A proposal has a multivariate t on each frame of a mixture, whose tails are heavier than its normal curves.
// The degrees of freedom are 4 + d in d dimensions, or else too few draws would be at a normal's radius.
// So a frame's term is (reach·(df + |z|²))^−(d+2), a whole power, which needs no logarithm.
type proposal struct {
	mixture
	weights, reaches []float64
	df, logConstant  float64
	power            int
}

func newProposal(m mixture) *proposal {
	d := len(m[0].centre)
	df := float64(4 + d)
	p := &proposal{mixture: m, df: df, power: d + 2,
		logConstant: special.LogGamma(float64(d+2)) - special.LogGamma(df/2) + df/2*math.Log(df) - float64(d)/2*math.Log(math.Pi)}
	for _, f := range m {
		p.weights = append(p.weights, math.Exp(f.logWeight))
		p.reaches = append(p.reaches, math.Exp((f.logVolume-f.logWeight)/float64(p.power)))
	}
	return p
}

// logDensity also sets shares to each frame's part of the density.
func (p *proposal) logDensity(shares, u, scratch []float64) float64 {
	shares, least, total := shares[:len(p.mixture)], math.Inf(1), 0.0
	for k := range shares {
		shares[k] = p.reaches[k] * (p.df + p.mixture[k].distance(u, scratch))
		least = min(least, shares[k])
	}
	if !special.Finite(least) {
		return math.Inf(-1)
	}
	for k, base := range shares {
		shares[k] = wholePower(least/base, p.power)
		total += shares[k]
	}
	log := p.logConstant - float64(p.power)*math.Log(least)
	if len(shares) == 1 {
		return log
	}
	for k := range shares {
		shares[k] /= total
	}
	return log + math.Log(total)
}

// wholePower returns xⁿ for an x of at most 1, or 0 if that is negligible.
func wholePower(x float64, n int) float64 {
	product := 1.0
	for ; n > 0; n, x = n/2, x*x {
		if x < 1e-100 {
			return 0 // and not a subnormal number, which is slow
		}
		if n%2 == 1 {
			product *= x
		}
	}
	return product
}

// pick draws an index with these probabilities.
func pick(r *rand.Rand, probabilities []float64) int {
	left := r.Float64()
	for k, p := range probabilities {
		if left -= p; left < 0 {
			return k
		}
	}
	return len(probabilities) - 1
}

// draw sets u to a draw from the proposal or, unless heavy, from its normal curves.
func (p *proposal) draw(u, scratch []float64, r *rand.Rand, heavy bool) {
	f, scale := &p.mixture[pick(r, p.weights)], 1.0
	if heavy {
		scale /= math.Sqrt(distuv.Gamma{Alpha: p.df / 2, Beta: p.df / 2, Src: r}.Rand())
	}
	fillNormal(scratch, scale, r)
	f.place(u, f.centre, scratch)
}

func fillNormal(z []float64, scale float64, r *rand.Rand) {
	for i := range z {
		z[i] = scale * r.NormFloat64()
	}
}
