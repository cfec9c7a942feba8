package gp

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// A component is a term of a kernel in one dimension that can be written, for t ≥ t′, as
//
//	Σₕ wₕ·cos(2πh·(t − t′)/period) · polynomial(x)·e⁻ˣ · g(t)·g(t′),   x = rate·(t − t′),
//
// with the harmonics from a periodic part, x from Matérn parts and g from linear
// ones. About any time s between the two it splits into functions of t and of t′
// alone: each wave (1, cos, sin, …) times g·xᵏ/k!·e⁻ˣ, with x measured from s. These
// are its states. Its derivatives need one more power of x, the extra states.
type component struct {
	term    []int
	cycle   *part
	weights []float64 // of the harmonics, from 0
	// rate scales distances; without a Matérn part it only keeps them near 1.
	rate         float64
	decays       bool
	waves        int
	powers       int // of x, among the states
	first, extra int // the rows of its states, and of its extra states or else −1
}

const maxStates = 1000

// componentsOf lays out the states of a kernel, and after them the extra ones.
func componentsOf(k *kernel, features []feature) (components []component, states, all int, ok bool) {
	for _, term := range k.signal() {
		c := component{term: term, weights: []float64{1}, powers: 1, first: states, extra: -1}
		for _, p := range k.product(term) {
			switch {
			case p.shape == rbf, p.shape == rq, p.shape == periodic && c.cycle != nil,
				p.shape != constant && (len(features) > 1 || features[0].Levels != nil):
				return nil, 0, 0, false
			case p.shape == periodic:
				if c.cycle, c.weights = &p, harmonics(p.get(keyLength)); c.weights == nil {
					return nil, 0, 0, false
				}
			case p.isMatern():
				c.decays, c.rate, c.powers = true, c.rate+rateOf(p), c.powers+len(maternPolynomial(p.shape))-1
			}
		}
		if c.waves = 2*len(c.weights) - 1; !c.decays {
			c.rate = 1 / features[0].spread
		}
		components, states = append(components, c), states+c.waves*c.powers
	}
	all = states
	for i, c := range components {
		if c.decays || c.cycle != nil {
			components[i].extra, all = all, all+c.waves
		}
	}
	return components, states, all, states <= maxStates
}

func rateOf(matern part) float64 { return math.Sqrt(matern.twiceNu()) / matern.get(keyLength) }

func maternPolynomial(s shape) []float64 { return []float64{1, 1, 1.0 / 3}[:1+matern12-s] }

// harmonics returns the cosine series of exp(−2sin²(θ/2)/ℓ²), or nil if it is too long.
// Its terms are 2e⁻ᶻIₕ(z) with z = 1/ℓ², found by the Bessel functions' recurrence run downwards.
func harmonics(length float64) []float64 {
	if length < 16.0/maxStates {
		return nil
	}
	z, weights := 1/(length*length), make([]float64, 24+int(12/length))
	for h, ratio := len(weights)-1, 0.0; h > 0; h-- {
		ratio = z / (2*float64(h) + z*ratio)
		weights[h] = ratio
	}
	weights[0] = 2
	for h := 1; h < len(weights); h++ {
		weights[h] *= weights[h-1]
	}
	weights[0] = 1
	simd.Scale(weights, weights, 1/simd.Sum(weights))
	const negligible = 1e-14
	return weights[:max(2, slices.IndexFunc(weights, func(w float64) bool { return w < negligible }))]
}

// rows returns those of a matrix that belong to a power of x.
func (c *component) rows(m linalg.Matrix, power int) []float64 {
	return m.Slice(c.row(power), c.row(power)+c.waves).Data
}

func (c *component) row(power int) int {
	if power == c.powers {
		return c.extra
	}
	return c.first + power*c.waves
}

// powersIn returns how many powers of x a matrix has, which depends on whether it has rows for the extra states.
func (c *component) powersIn(m linalg.Matrix) int {
	if c.extra >= 0 && c.extra < m.Rows {
		return c.powers + 1
	}
	return c.powers
}

// scaled returns x for a distance, and e⁻ˣ's exponent. Nothing reaches backwards, or beyond e⁻²⁰⁰.
func (c *component) scaled(distance float64) (x, exponent float64) {
	if x = c.rate * distance; !c.decays {
		return x, 0
	}
	x = max(0, min(x, 200))
	return x, -x
}

// A model is the state-space form of a kernel.
type model struct {
	*kernel
	components  []component
	states, all int
	origin      float64 // of the waves
}

// basis sets the columns of after and before to the states at up to a tile of
// times, measured on from a start and back from an end. Either may have no rows.
func (m *model) basis(after, before linalg.Matrix, times []float64, start, end float64) {
	var memory [3][linalg.Tile]float64
	x, factor, turns := memory[0][:len(times)], memory[1][:len(times)], memory[2][:len(times)]
	for i := range m.components {
		c := &m.components[i]
		waves := after.Slice(c.first, c.first+c.waves)
		simd.Affine(waves.Row(0), times, 0, 0, 1)
		if c.cycle != nil {
			period := c.cycle.get(keyPeriod)
			for j, t := range times {
				turn := (t - m.origin) / period
				turns[j] = turn - math.Floor(turn)
			}
			for w := 1; w < c.waves; w++ {
				simd.Affine(waves.Row(w), turns, 0, float64(w+w%2), float64(w%2)/2)
			}
			simd.SinPi(waves.Data[len(times):], waves.Data[len(times):])
		}
		for _, index := range c.term {
			if p := m.parts[index]; p.shape == linear {
				simd.Affine(factor, times, p.get(keyOrigin), 1/p.get(keyLength), 0)
				scaleColumns(waves.Data, waves.Data, factor)
			}
		}
		expand := func(dst linalg.Matrix, from, sign float64) {
			for j, t := range times {
				x[j], factor[j] = c.scaled(sign * (t - from))
			}
			simd.Exp(factor, factor)
			scaleColumns(c.rows(dst, 0), waves.Data, factor)
			for power := 1; power < c.powersIn(dst); power++ {
				simd.Scale(factor, x, 1/float64(power))
				scaleColumns(c.rows(dst, power), c.rows(dst, power-1), factor)
			}
		}
		if before.Rows > 0 {
			expand(before, end, -1)
		}
		expand(after, start, 1)
	}
}

func scaleColumns(dst, src, factors []float64) {
	for at := 0; at < len(dst); at += len(factors) {
		simd.Mul(dst[at:at+len(factors)], src[at:], factors)
	}
}

// advance multiplies a matrix by Φ, the transition of the states over a distance,
// or by Φᵀ. Since (x + δ)ᵏ/k! = Σ xˡ/l!·δᵏ⁻ˡ/(k − l)!, Φ is triangular within a component.
func (m *model) advance(dst linalg.Matrix, distance float64, transposed bool) {
	for i := range m.components {
		c := &m.components[i]
		powers := c.powersIn(dst)
		rows := func(power int) []float64 {
			if transposed {
				power = powers - 1 - power
			}
			return c.rows(dst, power)
		}
		delta, exponent := c.scaled(distance)
		decay := math.Exp(exponent)
		for l := range powers {
			row := rows(l)
			for k, weight := l+1, delta; k < powers; k, weight = k+1, weight*delta/float64(k+1-l) {
				simd.AddScaled(row, row, rows(k), weight)
			}
			if c.decays {
				simd.Scale(row, row, decay)
			}
		}
	}
}
