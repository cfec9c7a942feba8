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
	copy(u, from)
	f.axes.AddRows(u, z)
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

// dot spares short vectors the call of a kernel.
func dot(a, b []float64) (sum float64) {
	if len(a) > 8 {
		return simd.Dot(a, b)
	}
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

// A mixture has a multivariate t on each frame, whose tails are heavier than
// those of the normal curves that the frames were fitted as.
type mixture []frame

// degrees grows with the dimension, or else too few draws would be at a normal's radius.
func degrees(dimensions int) float64 { return float64(4 + dimensions) }

// logParts sets parts to the log of each frame's term at u, less a constant, and returns the log of their sum.
func (m mixture) logParts(parts, u, scratch []float64) float64 {
	df := degrees(len(u))
	for k := range m {
		parts[k] = m[k].logWeight - m[k].logVolume - (df+float64(len(u)))/2*math.Log(1+m[k].distance(u, scratch)/df)
	}
	if len(m) == 1 {
		return parts[0]
	}
	return special.LogSumExp(parts[:len(m)])
}

// pick draws an index from n log probabilities.
func pick(r *rand.Rand, n int, log func(k int) float64) int {
	left := r.Float64()
	for k := range n - 1 {
		if left -= math.Exp(log(k)); left < 0 {
			return k
		}
	}
	return n - 1
}

// draw sets u to a draw from the mixture or, unless heavy, from that of the normal curves.
func (m mixture) draw(u, scratch []float64, r *rand.Rand, heavy bool) {
	f, scale := &m[pick(r, len(m), func(k int) float64 { return m[k].logWeight })], 1.0
	if half := degrees(len(u)) / 2; heavy {
		scale /= math.Sqrt(distuv.Gamma{Alpha: half, Beta: half, Src: r}.Rand())
	}
	fillNormal(scratch, scale, r)
	f.place(u, f.centre, scratch)
}

func fillNormal(z []float64, scale float64, r *rand.Rand) {
	for i := range z {
		z[i] = scale * r.NormFloat64()
	}
}
