package gp

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// A coupling is the sparse matrix C with which a covariance, or a derivative of
// one, is (states of the later time)ᵀ·C·(states of the earlier time).
type coupling []link

type link struct {
	later, earlier int
	value          float64
}

// addTimes adds C·m to dst.
func (c coupling) addTimes(dst, m linalg.Matrix) {
	for _, l := range c {
		simd.AddScaled(dst.Row(l.later), dst.Row(l.later), m.Row(l.earlier), l.value)
	}
}

// coupling returns that of the kernel or, given a parameter, of its derivative by that parameter's log.
func (m *model) coupling(by *parameter) (links coupling) {
	for i := range m.components {
		c := &m.components[i]
		if by != nil && !slices.Contains(c.term, by.part) {
			continue
		}
		polynomial, weights, sines := []float64{m.variance(c.term)}, c.weights, false
		for _, index := range c.term {
			switch p, varies := m.parts[index], by != nil && by.part == index && by.key != keyVariance; {
			case p.isMatern():
				polynomial = multiply(polynomial, maternFactor(p, c.rate, varies))
			case varies && by.key == keyLength:
				weights = harmonicSlopes(weights, p.get(keyLength))
			case varies: // cos hωτ gives hωτ·sin hωτ
				polynomial, weights, sines = multiply(polynomial, []float64{0, 1 / c.rate}), slices.Clone(weights), true
				for h := range weights {
					weights[h] *= 2 * math.Pi * float64(h) / p.get(keyPeriod)
				}
			}
		}
		factorial := 1.0
		for power, coefficient := range polynomial {
			for k := 0; k <= power && coefficient != 0; k++ { // (x + x′)ⁿ = n!·Σ xᵏ/k!·x′ⁿ⁻ᵏ/(n − k)!
				links = links.addWaves(c.row(k), c.row(power-k), coefficient*factorial, weights, sines)
			}
			factorial *= float64(power + 1)
		}
	}
	return links
}

// addWaves links two sets of waves as Σ wₕ·cos h(θ − θ′), or as Σ wₕ·sin h(θ − θ′).
func (c coupling) addWaves(later, earlier int, scale float64, weights []float64, sines bool) coupling {
	for h, w := range weights {
		switch cos, sin := 2*h-1, 2*h; {
		case h > 0 && sines:
			c = append(c, link{later + sin, earlier + cos, scale * w}, link{later + cos, earlier + sin, -scale * w})
		case h > 0:
			c = append(c, link{later + cos, earlier + cos, scale * w}, link{later + sin, earlier + sin, scale * w})
		case !sines:
			c = append(c, link{later, earlier, scale * w})
		}
	}
	return c
}

// maternFactor returns the polynomial p(u) of a Matérn part, or the u·(p − p′) of
// its derivative by the log of its length, in powers of a distance at another rate.
func maternFactor(p part, rate float64, derivative bool) []float64 {
	polynomial := maternPolynomial(p.shape)
	if derivative {
		for k := 1; k < len(polynomial); k++ {
			polynomial[k-1] -= float64(k) * polynomial[k]
		}
		polynomial = slices.Insert(polynomial, 0, 0)
	}
	for k := range polynomial {
		polynomial[k] *= math.Pow(rateOf(p)/rate, float64(k))
	}
	return polynomial
}

// harmonicSlopes differentiates the series by ln ℓ, which multiplies its function by 2(1 − cos θ)/ℓ².
func harmonicSlopes(weights []float64, length float64) []float64 {
	slopes, scale := make([]float64, len(weights)+1), 1/(length*length)
	for h, w := range weights {
		slopes[h] += 2 * scale * w
		slopes[h+1] -= scale * w
		slopes[max(h-1, 1-h)] -= scale * w
	}
	return slopes[:len(weights)]
}

func multiply(a, b []float64) []float64 {
	product := make([]float64, len(a)+len(b)-1)
	for i, u := range a {
		for j, v := range b {
			product[i+j] += u * v
		}
	}
	return product
}
