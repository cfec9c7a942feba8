package changes

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A memory is a stationary autoregression of variance 1.
type memory struct {
	// predictors[j] is for a row with j rows before it in its segment; the last serves all later ones.
	predictors []predictor
	lagOne     float64 // the correlation of neighbours
}

// A predictor turns a row into an innovation of variance 1: Σ taps[lag]·z[row−lag].
type predictor struct {
	taps, reversed, reversedSquares []float64
	// gain is the innovation's mean per unit of the segment's mean, and logScale is ln taps[0].
	gain, logScale float64
}

func newPredictor(taps []float64) predictor {
	p := predictor{taps, slices.Clone(taps), make([]float64, len(taps)), simd.Sum(taps), math.Log(taps[0])}
	slices.Reverse(p.reversed)
	simd.Mul(p.reversedSquares, p.reversed, p.reversed)
	return p
}

// newMemory builds the predictors from partial autocorrelations, by the Levinson–Durbin recursion.
func newMemory(partials ...float64) *memory {
	m := &memory{predictors: []predictor{newPredictor([]float64{1})}}
	for _, partial := range partials {
		m.extend(partial)
	}
	return m
}

func (m *memory) last() predictor { return m.predictors[len(m.predictors)-1] }

func (m *memory) extend(partial float64) {
	if len(m.predictors) == 1 {
		m.lagOne = partial
	}
	old := append(slices.Clone(m.last().taps), 0)
	taps := make([]float64, len(old))
	for lag := range taps {
		taps[lag] = (old[lag] - partial*old[len(old)-1-lag]) / math.Sqrt(1-partial*partial)
	}
	m.predictors = append(m.predictors, newPredictor(taps))
}

// noisyMemory has the autocorrelations share·decay^lag, of an AR(1) seen through independent noise,
// up to the lag where they add nothing to a prediction, or 20.
func noisyMemory(decay, share float64) *memory {
	m := newMemory()
	for order := 1; order <= 20; order++ {
		taps, partial := m.last().taps, 0.0
		for lag, tap := range taps {
			partial += taps[0] * tap * share * math.Pow(decay, float64(order-lag))
		}
		if math.Abs(partial) < 0.005 {
			break
		}
		m.extend(partial)
	}
	return m
}

// normal is the law of segments that each have a mean μ and a variance σ², with
// σ² ~ InvGamma(shape, noise) and μ ~ N(0, σ²/weight), and share a memory.
type normal struct {
	*view
	*memory
	shape, noise, weight float64
	logPrior             float64 // ln[noise^shape·√weight/Γ(shape)]
}

// The fields of its stats, for innovations u of mean gain·μ.
const (
	rowCount = iota
	gainSquares
	products
	squares // of u, with the variance of rounding
	logRest // the Jacobian of u, or the whole log density of a shock
)

// newNormal lets the segments' variances differ widely.
func newNormal(v *view, m *memory) law { return normalAbout(v, m, v.quietJitter/(1-m.lagOne), 1) }

// newSteadyNormal holds them within about 15% of the usual one, so that a change pays only for its mean.
func newSteadyNormal(v *view) law { return normalAbout(v, newMemory(), v.usualJitter, 50) }

func normalAbout(v *view, m *memory, variance, shape float64) law {
	weight := min(4*variance, 1) // a view spans −1 to 1, so μ has a prior sd of about ½
	noise := shape * variance
	return &normal{v, m, shape, noise, weight, shape*math.Log(noise) + math.Log(weight)/2 - special.LogGamma(shape)}
}

func (n *normal) fields() int { return 5 }

func (n *normal) openingRows() int { return max(len(n.predictors)-1, 1) }

func (n *normal) constant() float64 { return n.logWidths + n.logOutliers }

func (n *normal) worth(segment stats, _ int) float64 {
	return segment[gainSquares] * (1 - n.prewhitened) / (1 + n.prewhitened)
}

func (n *normal) settled(dst columns, from int) {
	p, u, sum := n.last(), dst[products], dst[squares]
	clear(u)
	clear(sum)
	if skip := max(len(p.taps)-1-from, 0); skip < len(u) { // the earlier rows are always in an opening
		first := from + skip - (len(p.taps) - 1)
		simd.Eliminate(u[skip:], n.z[first:], 1, p.reversed, 1, len(p.taps), -1)
		simd.Eliminate(sum[skip:], n.rounding[first:], 1, p.reversedSquares, 1, len(p.taps), -1)
	}
	simd.MulAdd(sum, sum, u, u)
	simd.Scale(u, u, p.gain)
	simd.Affine(dst[rowCount], u, 0, 0, 1)
	simd.Affine(dst[gainSquares], u, 0, 0, p.gain*p.gain)
	simd.Affine(dst[logRest], u, 0, 0, p.logScale-halfLog2Pi)
	for i, _ := slices.BinarySearch(n.shocks, from); i < len(n.shocks) && n.shocks[i] < from+len(u); i++ {
		for _, column := range dst {
			column[n.shocks[i]-from] = 0
		}
		dst[logRest][n.shocks[i]-from] = n.logShock[n.shocks[i]]
	}
}

func (n *normal) opening(dst []stats, start int) {
	var sum stats
	for age := range dst {
		row, p := start+age, &n.predictors[age]
		if age > 0 && n.logShock != nil && n.logShock[row] != 0 {
			sum[logRest] += n.logShock[row]
		} else {
			var u, rounding float64
			for lag, tap := range p.taps {
				u += tap * n.z[row-lag]
				rounding += tap * tap * n.rounding[row-lag]
			}
			sum.add(stats{1, p.gain * p.gain, p.gain * u, u*u + rounding, p.logScale - halfLog2Pi})
		}
		dst[age] = sum
	}
}

// score is logPrior + logRest + ln[Γ(shape)/(scale^shape·√precision)], for the posterior's precision, shape and scale.
func (n *normal) score(dst []float64, c columns, offset stats, work *scratch) {
	work.resize(len(dst))
	precision, shape, scale := work[0], work[1], work[2]
	simd.Affine(precision, c[gainSquares], -offset[gainSquares], 1, n.weight)
	simd.Affine(dst, c[products], 0, 1, offset[products])
	simd.Div(shape, dst, precision)
	simd.Affine(scale, c[squares], 0, 1, offset[squares])
	simd.MulSub(scale, scale, dst, shape)
	simd.Affine(scale, scale, 0, 0.5, n.noise)
	simd.Affine(shape, c[rowCount], -offset[rowCount], 0.5, n.shape)

	simd.Mul(precision, precision, scale)
	simd.Log(precision, precision)
	simd.Affine(dst, c[logRest], -offset[logRest], 1, n.logPrior)
	simd.AddScaled(dst, dst, precision, -0.5)
	simd.Div(scale, shape, scale)
	simd.Log(scale, scale)
	addLogGammaOver(dst, shape, scale, 1)
}
