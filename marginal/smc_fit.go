package marginal

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

const mostFrames = 32

// A cloud holds particles by coordinate, so that fitting frames to them is vector arithmetic.
type cloud struct {
	columns, centred linalg.Matrix
	scratch          []float64
}

// A cluster is a frame and the weights that it was fitted to, in units of one independent particle.
type cluster struct {
	frame
	weights []float64
	// logs are those of its normal density at each particle, less a constant.
	logs []float64
}

// fitMixture covers weighted particles with frames, splitting each in two for
// as long as that pays by BIC. It returns nil if they have collapsed.
func fitMixture(particles []particle, weights []float64) (m mixture) {
	n, d := len(particles), len(particles[0].u)
	c := cloud{linalg.New(d, n), linalg.New(d, n), make([]float64, n)}
	for i, p := range particles {
		for j, u := range p.u {
			c.columns.Row(j)[i] = u
		}
	}
	weights = slices.Clone(weights)
	simd.Scale(weights, weights, simd.Sum(weights)/simd.Dot(weights, weights))
	whole := c.fit(weights, make([]float64, n))
	if whole == nil {
		return nil
	}
	for queue := []*cluster{whole}; len(queue) > 0; queue = queue[1:] {
		var halves []*cluster
		if len(m)+len(queue) < mostFrames {
			halves = c.split(queue[0])
		}
		if queue = append(queue, halves...); halves == nil {
			m = append(m, queue[0].frame)
			m[len(m)-1].logWeight -= whole.logWeight
		}
	}
	return m
}

// fit returns the normal curve of these weights, in the memory of logs, or nil if they are too few to fix one.
func (c *cloud) fit(weights, logs []float64) *cluster {
	d, total := c.columns.Rows, simd.Sum(weights)
	if !(total > float64(2*d+2)) {
		return nil
	}
	k := &cluster{frame{centre: make([]float64, d), logWeight: math.Log(total)}, weights, logs}
	clear(logs)
	covariance, origin := mat.NewSymDense(d, nil), slices.Index(weights, simd.Max(weights))
	for i := range d {
		column, row := c.columns.Row(i), c.centred.Row(i)
		simd.Affine(row, column, column[origin], 1, 0)
		k.centre[i] = column[origin] + simd.Dot(row, weights)/total
		simd.Affine(row, column, k.centre[i], 1, 0)
		simd.Mul(c.scratch, row, weights)
		for j := range i + 1 {
			covariance.SetSym(i, j, simd.Dot(c.scratch, c.centred.Row(j))/total)
		}
		if math.Sqrt(covariance.At(i, i)) < 2e-15*math.Abs(k.centre[i]) {
			return nil // copies of one particle, or a spread of a few bits
		}
		covariance.SetSym(i, i, covariance.At(i, i)*(1+1e-13))
	}
	var cholesky mat.Cholesky
	if !cholesky.Factorize(covariance) || !special.Finite(cholesky.LogDet()) {
		return nil
	}
	k.axes, k.logVolume = linalg.Matrix{Rows: d, Columns: d, Data: mat.DenseCopyOf(cholesky.RawU()).RawMatrix().Data}, cholesky.LogDet()/2
	var inverse mat.TriDense
	_ = inverse.InverseTri(cholesky.RawU()) // unlike units make it look ill-conditioned, which does no harm
	k.inverse = linalg.Matrix{Rows: d, Columns: d, Data: mat.DenseCopyOf(inverse.T()).RawMatrix().Data}
	for i := range d {
		clear(c.scratch)
		c.centred.AddRows(c.scratch, k.inverse.Row(i)[:i+1])
		simd.MulAdd(k.logs, k.logs, c.scratch, c.scratch)
	}
	simd.Affine(k.logs, k.logs, 0, -0.5, k.logWeight-k.logVolume)
	return k
}

// split tries cutting a cluster across its most two-humped coordinate, and into a core and a halo.
func (c *cloud) split(k *cluster) (best []*cluster) {
	d, axis := float64(c.columns.Rows), c.mostHumped(k)
	most := (d + 1) * (d + 2) / 4 * k.logWeight // BIC's price of another frame
	for _, inside := range []func(i int) bool{
		func(i int) bool { return c.columns.At(axis, i) < k.centre[axis] },
		func(i int) bool { return k.logs[i] > k.logWeight-k.logVolume-d/2 },
	} {
		first := make([]float64, len(k.weights))
		for i, weight := range k.weights {
			if inside(i) {
				first[i] = weight
			}
		}
		if halves, gain := c.refine(k, first); gain > most {
			best, most = halves, gain
		}
	}
	return best
}

// mostHumped returns the coordinate of least kurtosis − skewness², which is 1 for two points and 3 for a normal.
func (c *cloud) mostHumped(k *cluster) (axis int) {
	least, z := math.Inf(1), c.centred.Row(0)
	for i, centre := range k.centre {
		simd.Affine(z, c.columns.Row(i), centre, 1, 0)
		simd.Mul(c.scratch, z, k.weights)
		variance := simd.Dot(c.scratch, z)
		simd.Mul(c.scratch, c.scratch, z)
		third := simd.Dot(c.scratch, z) / variance
		simd.Mul(c.scratch, c.scratch, z)
		if score := (simd.Dot(c.scratch, z)/variance - third*third) / variance; score < least {
			least, axis = score, i
		}
	}
	return axis
}

// refine runs EM on two halves of a cluster, from the weights of the first, and returns their gain in log likelihood.
func (c *cloud) refine(k *cluster, first []float64) (halves []*cluster, gain float64) {
	const rounds = 6
	room := linalg.New(3, len(first))
	second := room.Row(0)
	for round := 1; ; round++ {
		simd.Sub(second, k.weights, first)
		a, b := c.fit(first, room.Row(1)), c.fit(second, room.Row(2))
		if a == nil || b == nil {
			return nil, 0
		}
		odds := c.scratch
		for i := range odds {
			if odds[i] = b.logs[i] - a.logs[i]; math.Abs(odds[i]) > 300 { // the weights stay clear of overflow and of slow subnormals
				odds[i] = math.Copysign(300, odds[i])
			}
		}
		simd.Exp(odds, odds)
		simd.Affine(odds, odds, 0, 1, 1)
		if round < rounds {
			simd.Div(first, k.weights, odds)
			continue
		}
		simd.Log(odds, odds)
		for i, weight := range k.weights {
			if weight > 0 {
				gain += weight * (max(a.logs[i]+odds[i], b.logs[i]) - k.logs[i])
			}
		}
		return []*cluster{a, b}, gain
	}
}
