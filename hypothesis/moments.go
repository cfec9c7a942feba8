package hypothesis

import (
	"math"

	"github.com/occam/occam/internal/simd"
)

// moments summarise weighted numbers. There is one for each column, group and
// batch, so they hold no pointer. The mean is origin + offset, where the origin
// is one of the numbers, so that the offset keeps its digits far from zero.
type moments struct{ weight, origin, offset, squares float64 }

// momentsOf summarises values, which it centres in place. Nil weights are all 1.
func momentsOf(values, weights []float64) moments {
	if len(values) == 0 {
		return moments{}
	}
	m := moments{weight: float64(len(values)), origin: values[0]}
	simd.Affine(values, values, m.origin, 1, 0)
	if weights == nil {
		m.offset = simd.Sum(values) / m.weight
	} else {
		m.weight = simd.Sum(weights)
		m.offset = simd.Dot(values, weights) / m.weight
	}
	simd.Affine(values, values, m.offset, 1, 0)
	m.squares = weightedDot(values, values, weights)
	return m
}

func weightedDot(a, b, weights []float64) (sum float64) {
	if weights == nil {
		return simd.Dot(a, b)
	}
	for i, w := range weights {
		sum += w * a[i] * b[i]
	}
	return sum
}

// merge counts the numbers of other, and returns how far their mean was from m's.
func (m *moments) merge(other moments) (apart float64) {
	if other.weight == 0 {
		return 0
	}
	if m.weight == 0 {
		*m = other
		return 0
	}
	apart = m.distanceTo(other)
	share := other.weight / (m.weight + other.weight)
	m.offset += apart * share
	m.squares += other.squares + m.weight*share*apart*apart
	m.weight += other.weight
	return apart
}

func (m moments) distanceTo(other moments) float64 {
	return other.origin - m.origin + (other.offset - m.offset)
}

func (m moments) mean() float64 { return m.origin + m.offset }

// sample takes a spread for none if rounding could have made it, in the values
// or in numbers of this size from which they were computed.
func (m moments) sample(name string, size float64) Sample {
	const rounding, underflow = 0x1p-51, 1e-150
	s := Sample{Name: name, N: int64(m.weight), Mean: m.mean(), SD: math.Sqrt(m.squares / max(m.weight-1, 1))}
	s.rest = m.origin - s.Mean + m.offset
	if s.SD <= max(rounding*(math.Abs(s.Mean)+size), underflow) {
		s.SD = 0
	}
	return s
}

// pairMoments summarise weighted pairs, or y alone.
type pairMoments struct {
	x, y  moments
	cross float64
	// powers are nil for y alone. They never change, so copies may share them.
	powers *powers
}

func (m *pairMoments) merge(other pairMoments) {
	before := *m
	if before.y.weight == 0 {
		*m = other
		return
	}
	if other.y.weight == 0 {
		return
	}
	weight := m.y.weight * other.y.weight / (m.y.weight + other.y.weight)
	dx, dy := m.x.merge(other.x), m.y.merge(other.y)
	if m.cross += other.cross + weight*dx*dy; m.powers != nil {
		m.powers = new(powers)
		m.powers.add(&before, m)
		m.powers.add(&other, m)
	}
}
