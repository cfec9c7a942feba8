package hypothesis

import (
	"context"
	"fmt"
	"math"

	"github.com/occam/occam/table"
)

// unitMeans averages a column within each unit, about its first value.
type unitMeans struct {
	origin float64
	sums   []struct{ total, weight float64 }
}

func (m *unitMeans) add(g *grouped, values []float64, unitOf []int, units int) {
	m.sums = widen(m.sums, units)
	for _, r := range g.runs {
		for _, row := range r.rows {
			if weight := g.weight(row); weight > 0 && !math.IsNaN(values[row]) {
				if math.IsNaN(m.origin) {
					m.origin = values[row]
				}
				sum := &m.sums[unitOf[row]]
				sum.total, sum.weight = sum.total+weight*(values[row]-m.origin), sum.weight+weight
			}
		}
	}
}

// at returns NaN for a unit without a value.
func (m *unitMeans) at(unit int) float64 { return m.origin + m.sums[unit].total/m.sums[unit].weight }

// units number the independent units, in the order in which they are met.
type units struct {
	index map[string]int
	// labels has each unit's place among the labels of the census.
	labels []int
}

// place returns the unit of each of a batch's rows, and refuses a unit that is in two groups.
func (u *units) place(s *study, g *grouped) ([]int, error) {
	names := g.Columns[s.unit]
	unitOf, byCode := make([]int, g.Rows), make([]int, len(names.Labels)) // the second counts from 1
	for _, r := range g.runs {
		for _, row := range r.rows {
			code := names.Codes[row]
			if g.weight(row) == 0 {
				continue
			}
			if byCode[code] == 0 {
				unit, known := u.index[names.Labels[code]]
				if !known {
					unit = len(u.labels)
					u.index[names.Labels[code]], u.labels = unit, append(u.labels, r.id)
				}
				byCode[code] = unit + 1
			}
			unitOf[row] = byCode[code] - 1
			if first := u.labels[unitOf[row]]; s.groupOf[first] != s.groupOf[r.id] {
				return nil, fmt.Errorf("%s: the unit %s = %.80q is in both %.80q and %.80q, so the groups are not independent; "+
					"drop such units, or give each group a column and use --paired", g.Where(int(row)), s.Unit, names.Labels[code], s.labels[first], r.label)
			}
		}
	}
	return unitOf, nil
}

// tallyUnits replaces the tallies of rows by those of the units' means.
func (s *study) tallyUnits(ctx context.Context, src table.Source) error {
	u := units{index: map[string]int{}}
	means := make([]unitMeans, len(s.columns)+1) // and last those of By, if it is numbers
	for i := range means {
		means[i].origin = math.NaN()
	}
	err := s.scan(ctx, src, func(g *grouped) func() error {
		values := make([][]float64, len(means))
		for i := range s.columns {
			values[i] = s.numbersOf(g, i)
		}
		if s.correlates {
			values[len(s.columns)] = g.Columns[s.by].Values
		}
		return func() error {
			unitOf, err := u.place(s, g)
			for i := 0; i < len(means) && err == nil; i++ {
				if values[i] != nil {
					means[i].add(g, values[i], unitOf, len(u.labels))
				}
			}
			return err
		}
	})
	if err != nil {
		return err
	}
	clear(s.sizes)
	for _, id := range u.labels {
		s.sizes[id]++
	}
	for i := range s.columns {
		if means[i].sums != nil {
			s.columns[i].numbers = s.summariseUnits(u, &means[i], &means[len(s.columns)])
			s.columns[i].size = max(s.columns[i].size, math.Abs(means[i].origin))
		}
	}
	return nil
}

func (s *study) summariseUnits(u units, y, x *unitMeans) []numbers {
	samples := make([]sample, len(s.labels))
	for unit, id := range u.labels {
		if mean := y.at(unit); !math.IsNaN(mean) {
			if samples[id].y = append(samples[id].y, mean); s.correlates {
				samples[id].x = append(samples[id].x, x.at(unit))
			}
		}
	}
	summaries := make([]numbers, len(samples))
	for id := range samples {
		summaries[id] = samples[id].summarise(s.Quantile != 0)
	}
	return summaries
}
