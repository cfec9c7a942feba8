package cluster

import (
	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/simd"
)

// A sample has some rows by column: their standardised numbers, with each gap
// filled by its expected value, and their probability of each cluster.
type sample struct {
	order            []int32
	numbers, chances [][]float64
}

// newSample takes up to so many rows, at random.
func newSample(x *data, parts []part, most int) *sample {
	if x.n > most {
		x = x.pack(index.Pick(x.order, em.Sample(x.n, most, 1)))
	}
	s := &sample{x.order, make([][]float64, x.d), make([][]float64, len(parts))}
	terms, _ := termsOf(parts, &x.coding) // they were inverted when they were fitted
	x.each(terms, func(b *block, w *workspace) bool {
		from := len(s.chances[0])
		for j := range x.d {
			s.numbers[j] = append(s.numbers[j], b.x.Column(j)...)
		}
		for _, j := range b.gappy {
			clear(s.numbers[j][from:])
		}
		for i, chances := range w.chances {
			s.chances[i] = append(s.chances[i], chances...)
			filled := w.refill(b, i)
			for _, j := range b.gappy {
				simd.MulAdd(s.numbers[j][from:], s.numbers[j][from:], chances, filled.Column(j))
			}
		}
		return true
	})
	return s
}

// along returns each row's dot product with a direction.
func (s *sample) along(direction []float64) []float64 {
	places := make([]float64, len(s.chances[0]))
	for j, column := range s.numbers {
		simd.AddScaled(places, places, column, direction[j])
	}
	return places
}

// likeliest returns the component that a row most probably comes from.
func likeliest(chances [][]float64, row int) (best int) {
	for i := range chances {
		if chances[i][row] > chances[best][row] {
			best = i
		}
	}
	return best
}
