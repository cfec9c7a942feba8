package segment

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A start labels each row with an expert.
type start func(random *rand.Rand) []int

// begin returns a mixture that has learnt from labels. They are softened, since
// a gate that starts by separating its experts can hardly move its borders.
func (d *data) begin(ctx context.Context, k int, labels []int) (*mixture, error) {
	const doubt = 0.02
	m := d.newMixture(k)
	for c := range k {
		shares := m.shares.Row(c)
		for row, label := range labels {
			shares[row] = doubt/float64(k) + (1-doubt)*indicator(label == c)
		}
	}
	return m, m.learn(ctx)
}

// carry returns a mixture on these rows with another's parameters.
func (d *data) carry(from *mixture) *mixture {
	m := d.newMixture(from.k)
	m.heavy = from.heavy
	copy(m.state, from.state)
	if g, ok := from.gate.(*softmaxGate); ok {
		m.gate.(*softmaxGate).precision = g.precision
	}
	if e, ok := from.experts.(*logisticExperts); ok {
		m.experts.(*logisticExperts).scale = e.scale
	}
	return m
}

// nearest labels each row by the least of k distances, which measure sets.
func (d *data) nearest(k int, measure func(c int, distances []float64)) []int {
	labels, least, distances := make([]int, len(d.y)), slices.Repeat([]float64{math.Inf(1)}, len(d.y)), make([]float64, len(d.y))
	for c := range k {
		measure(c, distances)
		for row, distance := range distances {
			if distance < least[row] {
				labels[row], least[row] = c, distance
			}
		}
	}
	return labels
}

// aroundRows labels by the nearest of k random rows, in the columns and, by this weight, the target.
func (d *data) aroundRows(k int, target float64) start {
	return func(random *rand.Rand) []int {
		apart := make([]float64, len(d.y))
		return d.nearest(k, func(_ int, distances []float64) {
			clear(distances)
			row := random.IntN(len(d.y))
			for j := range d.x.Rows + 1 {
				weight := 1.0
				if j == d.x.Rows {
					weight = target * math.Sqrt(float64(d.size()))
				}
				simd.Affine(apart, d.column(j), d.column(j)[row], weight, 0)
				simd.MulAdd(distances, distances, apart, apart)
			}
		})
	}
}

// aroundLines labels by the nearest of k lines, each through a few random rows.
func (d *data) aroundLines(k int) start {
	return func(random *rand.Rand) []int {
		return d.nearest(k, func(_ int, distances []float64) {
			few := make([]int32, d.size()+1)
			for i := range few {
				few[i] = int32(random.IntN(len(d.y)))
			}
			picked := d.pick(few)
			gram, beta := picked.x.Gram(), make([]float64, d.size())
			for j := range beta {
				gram.Row(j)[j] += 0.01 * float64(d.size())
				beta[j] = simd.Dot(picked.y, picked.x.Row(j))
			}
			if factor, ok := gram.Cholesky(); ok {
				factor.Solve(beta)
			}
			linear(distances, d.x, 0, beta)
			simd.Sub(distances, distances, d.y)
			simd.Mul(distances, distances, distances)
		})
	}
}

// A cut is a way to divide an expert's rows in two.
type cut int

const (
	byBend  cut = iota // along the direction in which its residuals curve most
	bySlope            // into rows above and below two laws that cross
	byLevel            // by the sign of the residual
	byNoise            // by its size
	byPlace            // along a random column
)

// split keeps the mixture's labels, but gives half the rows of its expert c to another: a new one, or one whose rows go to their next best.
func (m *mixture) split(c, other int, how cut, random *rand.Rand) []int {
	labels := m.nearest(m.k, func(expert int, distances []float64) {
		simd.Scale(distances, m.shares.Row(expert), 2*indicator(expert == other)-1)
	})
	shares, residuals, key := m.shares.Row(c), m.residuals(c), make([]float64, len(m.y))
	centred := func(v []float64) { simd.Affine(v, v, simd.Dot(v, shares)/m.weight(c), 1, 0) }
	switch copy(key, residuals); how {
	case byBend:
		m.project(key, c, residuals)
	case bySlope:
		simd.Mul(key, key, key)
		centred(key)
		m.project(key, c, key)
		centred(key)
		simd.Mul(key, key, residuals)
	case byNoise:
		simd.Mul(key, key, key)
	case byPlace:
		copy(key, m.x.Row(random.IntN(max(1, m.size()-1))))
	}
	centred(key)
	for row, label := range labels {
		if label == c && key[row] > 0 {
			labels[row] = other
		}
	}
	return labels
}

// swap is a start that dissolves a random expert, and splits another.
func (m *mixture) swap(random *rand.Rand) []int {
	held := m.occupied()
	c := held[random.IntN(len(held))]
	return m.split(c, (c+1+random.IntN(m.k-1))%m.k, cut(random.IntN(int(byPlace)+1)), random)
}

// residuals returns the target less an expert's mean.
func (m *mixture) residuals(c int) []float64 {
	residuals := make([]float64, len(m.y))
	if linear(residuals, m.x, 0, m.experts.law(c).Beta); m.logistic() {
		special.Softmax([][]float64{residuals, make([]float64, len(m.y))}, make([]float64, len(m.y)))
	}
	simd.Sub(residuals, m.y, residuals)
	return residuals
}

// project sets dst, which may be v, to the rows' places along the principal Hessian
// direction of v in expert c: the leading eigenvector of Σ share·v·(x−x̄)(x−x̄)ᵀ.
func (m *mixture) project(dst []float64, c int, v []float64) {
	d, shares := m.size()-1, m.shares.Row(c)
	weights, centre, direction := make([]float64, len(v)), make([]float64, d), make([]float64, d+1)
	simd.Mul(weights, v, shares)
	for j := range d {
		centre[j], direction[j] = simd.Dot(shares, m.x.Row(j))/m.weight(c), 1
	}
	for step := 0; ; step++ {
		direction[d] = -simd.Dot(centre, direction)
		if linear(dst, m.x, 0, direction); step == 8 {
			return
		}
		simd.Mul(dst, dst, weights)
		total := simd.Sum(dst)
		for j := range d {
			direction[j] = simd.Dot(dst, m.x.Row(j)) - total*centre[j]
		}
		simd.Scale(direction, direction, 1/math.Sqrt(simd.Dot(direction[:d], direction)+1e-300))
	}
}

// splits lists the ways to split each expert, the largest first.
func (m *mixture) splits(ways ...cut) (starts []start) {
	for _, c := range m.occupied() {
		for _, how := range ways {
			starts = append(starts, func(random *rand.Rand) []int { return m.split(c, m.k, how, random) })
		}
	}
	return starts
}
