package hypothesis

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam/table"
)

// A census counts a table's rows, and the observations under each label of By.
type census struct {
	// seen counts all rows, keyed those that have every key, and used those that have a value too.
	seen, keyed, used int64
	keyGaps           map[string]int64
	labels            []string
	index             map[string]int
	sizes             []float64
}

// A grouped is a batch, with the rows that have every key sorted by their label.
type grouped struct {
	*table.Batch
	runs []run
	// counts are nil if each row counts once.
	counts []float64
}

// A run is the rows of one label.
type run struct {
	label string
	rows  []int32
	size  float64
	// id is the label's place in the census, which is known only at the commit.
	id int
}

var errNotGroups = errors.New("the groups are numbers other than 0 and 1")

// scan takes the census afresh, and visits the batches.
func (s *study) scan(ctx context.Context, src table.Source, visit func(*grouped) (commit func() error)) error {
	s.census = census{keyGaps: map[string]int64{}, index: map[string]int{}}
	return src.Scan(ctx, s.request, func(batch *table.Batch) (func() error, error) {
		g, gaps, err := s.group(batch)
		if err != nil {
			return nil, err
		}
		used, commit := g.rowsWithValue(len(s.columns)), visit(g)
		return func() error {
			s.seen, s.used = s.seen+int64(batch.Rows), s.used+used
			for name, rows := range gaps {
				s.keyGaps[name] += rows
			}
			for i := range g.runs {
				s.enrol(&g.runs[i])
			}
			if len(s.labels) > table.MaxLevels {
				return fmt.Errorf("--by %q has more than %d levels, which is too many groups to compare", s.By, table.MaxLevels)
			}
			return commit()
		}, nil
	})
}

func (c *census) enrol(r *run) {
	id, known := c.index[r.label]
	if !known {
		id = len(c.labels)
		c.index[r.label], c.labels, c.sizes = id, append(c.labels, r.label), append(c.sizes, 0)
	}
	r.id, c.keyed = id, c.keyed+int64(len(r.rows))
	c.sizes[id] += r.size
}

// group sorts a batch's rows, and counts the gaps in each key.
func (s *study) group(batch *table.Batch) (g *grouped, gaps map[string]int64, err error) {
	codes, labels, err := s.labelRows(batch)
	if err != nil {
		return nil, nil, err
	}
	g, gaps = &grouped{Batch: batch}, map[string]int64{}
	for _, key := range batch.Columns[len(s.columns):] {
		for row := range codes {
			if key.Kind == table.Levels && key.Codes[row] < 0 || key.Kind != table.Levels && math.IsNaN(key.Values[row]) {
				codes[row] = -1
				gaps[key.Name]++
			}
		}
	}
	if s.count >= 0 {
		g.counts = batch.Columns[s.count].Values
		if row := slices.IndexFunc(g.counts, func(v float64) bool { return v < 0 || v > maxCount || v > math.Floor(v) }); row >= 0 {
			return nil, nil, fmt.Errorf("%s: --count %q is %v, but must be a whole number from 0 to %g", batch.Where(row), s.Count, g.counts[row], maxCount)
		}
	}
	g.sort(codes, labels)
	return g, gaps, nil
}

// labelRows returns each row's place among the labels of By. Without groups there is one label.
func (s *study) labelRows(batch *table.Batch) (codes []int32, labels []string, err error) {
	codes = make([]int32, batch.Rows)
	if s.by < 0 || s.correlates {
		return codes, []string{""}, nil
	}
	by := batch.Columns[s.by]
	if by.Kind == table.Levels {
		copy(codes, by.Codes)
		return codes, by.Labels, nil
	}
	for row, v := range by.Values {
		if v == 1 {
			codes[row] = 1
		} else if v != 0 && !math.IsNaN(v) {
			return nil, nil, errNotGroups
		}
	}
	return codes, []string{"0", "1"}, nil
}

// sort is a counting sort, which leaves out the rows of code −1.
func (g *grouped) sort(codes []int32, labels []string) {
	next := make([]int, len(labels)+2)
	for _, code := range codes {
		next[code+2]++
	}
	for i := range len(labels) {
		next[i+2] += next[i+1]
	}
	order := make([]int32, len(codes))
	for row, code := range codes {
		order[next[code+1]] = int32(row)
		next[code+1]++
	}
	for code, label := range labels {
		r := run{label: label, rows: order[next[code]:next[code+1]]}
		if r.size = float64(len(r.rows)); g.counts != nil {
			r.size = 0
			for _, row := range r.rows {
				r.size += g.counts[row]
			}
		}
		if len(r.rows) > 0 {
			g.runs = append(g.runs, r)
		}
	}
}

func (g *grouped) weight(row int32) float64 {
	if g.counts == nil {
		return 1
	}
	return g.counts[row]
}

// rowsWithValue counts the sorted rows that have a cell in any of the first columns.
func (g *grouped) rowsWithValue(columns int) (rows int64) {
	for _, r := range g.runs {
		for _, row := range r.rows {
			for i := range columns {
				if c := &g.Columns[i]; c.Kind == table.Levels && c.Codes[row] >= 0 || c.Kind != table.Levels && !math.IsNaN(c.Values[row]) {
					rows++
					break
				}
			}
		}
	}
	return rows
}
