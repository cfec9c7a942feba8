package design

import (
	"math"
	"math/rand/v2"

	"github.com/occam/occam/table"
)

// A Sample keeps a bounded, uniform sample of the rows used, for checking a fit.
type Sample struct {
	columns    []table.Column
	size, rows int
	random     *rand.Rand
	// Li's algorithm L: each row has a uniform key, the least keys are kept, and
	// the wait for the next key under the threshold is drawn directly.
	threshold float64
	wait      int
}

// NewSample returns an empty sample of a plan's inputs.
func NewSample(p *Plan, seed uint64) *Sample {
	const mostRows, fewRows, usualCells = 2000, 100, 1 << 17
	s := &Sample{size: min(mostRows, max(fewRows, usualCells/len(p.Inputs))), random: rand.New(rand.NewPCG(seed, 0)), threshold: 1}
	for _, field := range p.Inputs {
		s.columns = append(s.columns, table.Column{Field: field})
	}
	return s
}

func (s *Sample) offer(batch *table.Batch, used []int32) {
	for s.wait < len(used) {
		slot := s.rows
		if s.rows < s.size {
			s.rows++
		} else {
			slot = s.random.IntN(s.size)
		}
		s.keep(batch, int(used[s.wait]), slot)
		if s.wait++; s.rows == s.size {
			s.threshold *= math.Exp(-s.random.ExpFloat64() / float64(s.size))
			s.wait += int(s.random.ExpFloat64() / -math.Log1p(-s.threshold))
		}
	}
	s.wait -= len(used)
}

func (s *Sample) keep(batch *table.Batch, row, slot int) {
	for i := range s.columns {
		from, to := &batch.Columns[i], &s.columns[i]
		if to.Kind == table.Levels {
			to.Codes, to.Labels = put(to.Codes, slot, int32(slot)), put(to.Labels, slot, from.Text(row))
		} else {
			to.Values = put(to.Values, slot, from.Values[row])
		}
	}
}

func put[T any](cells []T, slot int, value T) []T {
	if slot == len(cells) {
		return append(cells, value)
	}
	cells[slot] = value
	return cells
}
