package timeline

import (
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam/internal/phrase"
)

// MaxSteps is the longest that a series may be on its calendar, gaps included.
const MaxSteps = 10_000_000

// A Grid is a series with a value for each step of its calendar, from step 0.
type Grid struct {
	Calendar Calendar
	// Values are NaN in gaps, but not at either end.
	Values []float64
	// Merged counts the rows that share a step with an earlier one, which only uneven times do.
	Merged int
}

// Grid lays a series on its own calendar. Values that fall on one step are averaged.
func (s *Set) Grid(series Series) (Grid, error) {
	return series.lay(s.Spelling.Calendar(union(series), false), series.Times[len(series.Times)-1], false)
}

// FilledGrids returns a function that lays a series on the calendar of the whole
// table, up to the table's last value, with 0 for each time that has no row.
// Values that fall on one step are added.
func (s *Set) FilledGrids() func(Series) (Grid, error) {
	calendar, end := s.Spelling.Calendar(union(s.Series...), true), math.Inf(-1)
	for _, series := range s.Series {
		if n := len(series.Times); n > 0 {
			end = max(end, series.Times[n-1])
		}
	}
	return func(series Series) (Grid, error) { return series.lay(calendar, end, true) }
}

// union returns the distinct times of all rows, in order; there is at least one.
func union(series ...Series) (times []float64) {
	for _, s := range series {
		times = append(append(times, s.Times...), s.Blanks...)
	}
	if slices.Sort(times); len(times) == 0 {
		return []float64{0}
	}
	return slices.Compact(times)
}

func (s Series) lay(c Calendar, end float64, zeros bool) (Grid, error) {
	first := c.Index(s.Times[0])
	steps := c.Index(end) - first + 1
	if !(steps <= MaxSteps) {
		return Grid{}, fmt.Errorf("from %.40s to %.40s are more than %s steps of %v; correct any stray time, or keep only the later rows",
			c.Spelling.Text(s.Times[0]), c.Spelling.Text(end), phrase.Whole(MaxSteps), c)
	}
	g := Grid{Calendar: c, Values: make([]float64, int(steps))}
	g.Calendar.Origin += first * c.Step
	if !zeros {
		g.Values = slices.Repeat([]float64{math.NaN()}, len(g.Values))
	}
	for _, t := range s.Blanks {
		if at := c.Index(t) - first; 0 <= at && at < steps {
			g.Values[int(at)] = math.NaN()
		}
	}
	previous, sharing := -1, 0.0
	for i, t := range s.Times {
		at := int(c.Index(t) - first)
		if at != previous {
			g.Values[at], previous, sharing = s.Values[i], at, 1
			continue
		}
		if g.Merged, sharing = g.Merged+1, sharing+1; zeros {
			g.Values[at] += s.Values[i]
		} else {
			g.Values[at] += s.Values[i]/sharing - g.Values[at]/sharing
		}
	}
	for math.IsNaN(g.Values[len(g.Values)-1]) {
		g.Values = g.Values[:len(g.Values)-1]
	}
	return g, nil
}
