package classify

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/table"
)

// batchRows keeps each class's run of values long enough for the kernels, even in a wide table.
const batchRows = 512

// requestFor asks a source for these fields.
func requestFor(src table.Source, fields []table.Field) (table.Request, error) {
	fields, err := src.Schema().Match(fields)
	return table.Request{Fields: fields, MinRows: batchRows}, err
}

// scan counts a table, and offers its rows to a sample unless that is nil.
func (s *Stats) scan(ctx context.Context, src table.Source, rows *sample) error {
	if s.settings.ID != "" {
		return s.scanLog(ctx, src, rows)
	}
	request, err := requestFor(src, s.fields())
	if err != nil {
		return err
	}
	if rows != nil {
		rows.source, rows.request = src, request
	}
	// Counts of words are whole, and so the same in any order. Each thread keeps its own until the end.
	blank, lanes := s.empty(), make(chan *Stats, parallel.Threads(ctx))
	for range cap(lanes) {
		lanes <- nil
	}
	err = src.Scan(ctx, request, func(batch *table.Batch) (func() error, error) {
		part, lane := blank.empty(), <-lanes
		if lane == nil {
			lane = blank.empty()
		}
		defer func() { lanes <- lane }()
		return func() error {
			if rows != nil {
				rows.offer(batch.Columns)
			}
			return s.join(part, part.features)
		}, part.addBatch(batch, lane)
	})
	for i := 0; i < cap(lanes) && err == nil; i++ {
		if lane := <-lanes; lane != nil {
			s.take(lane, s.meet(lane.classes.Names...))
		}
	}
	return err
}

// addBatch counts the first rows of the statistics, but their texts and sequences in lane. The batch has their fields.
func (s *Stats) addBatch(batch *table.Batch, lane *Stats) error {
	g := groupPool.Get().(*groups)
	defer groupPool.Put(g)
	names := g.split(batch.Columns[len(s.features)])
	if len(names) > maxClasses {
		return s.tooManyClasses()
	}
	s.meet(names...)
	for class := range s.counts {
		s.counts[class] = float64(g.starts[class+1] - g.starts[class])
	}
	s.rows, s.skipped = int64(len(g.order)), int64(batch.Rows-len(g.order))
	for i, f := range s.features {
		column := batch.Columns[i]
		if f.addColumn(column, g); f.Numbers != nil && max(-f.Numbers.Low, f.Numbers.High) > family.Largest {
			row := slices.IndexFunc(column.Values, func(x float64) bool { return math.Abs(x) > family.Largest })
			return fmt.Errorf("%s: %w", batch.Where(row), f.tooLarge(column.Values[row]))
		}
		if !f.hasTokens() {
			continue
		}
		for class, theirs := range lane.meet(names...) { // class by class, so that one table at a time is in the cache
			g.cells = g.cells[:0]
			for _, row := range g.order[g.starts[class]:g.starts[class+1]] {
				g.cells = append(g.cells, column.Text(int(row)))
			}
			lane.features[i].addTokens(theirs, g.cells...)
			clear(g.cells)
		}
	}
	return nil
}

// groups sort the rows of a batch by class.
type groups struct {
	// classes has each row's, or −1.
	classes []int32
	// order lists the rows that have a class, and starts says where each class begins in it.
	order  []int32
	starts []int

	sorted, scratch []float64
	cells           []string
}

var groupPool = sync.Pool{New: func() any { return new(groups) }}

// split numbers the classes as they are met, and returns their names.
func (g *groups) split(target table.Column) []string {
	var classes labels
	numbers := make([]int32, len(target.Labels)+1) // from 1, once met
	g.classes, g.starts = grown(g.classes, len(target.Codes))[:len(target.Codes)], append(g.starts[:0], 0, 0)
	for row, code := range target.Codes {
		if numbers[code+1] == 0 && code >= 0 {
			numbers[code+1] = 1 + int32(classes.number(target.Labels[code]))
			g.starts = grown(g.starts, len(classes.Names)+2)
		}
		g.classes[row] = numbers[code+1] - 1
		g.starts[numbers[code+1]+1]++
	}
	// Each class's count is two places on, so that summing and then placing leave its start in its own place.
	g.starts[1] = 0
	for i := 2; i < len(g.starts); i++ {
		g.starts[i] += g.starts[i-1]
	}
	used := g.starts[len(g.starts)-1]
	g.order, g.sorted, g.scratch = grown(g.order, used)[:used], grown(g.sorted, used)[:used], grown(g.scratch, used)
	for row, class := range g.classes {
		if class >= 0 {
			g.order[g.starts[class+1]] = int32(row)
			g.starts[class+1]++
		}
	}
	return classes.Names
}

// gather returns values in the order of the classes, in memory that the next call reuses.
func (g *groups) gather(values []float64) []float64 {
	sorted := g.sorted[:len(g.order)]
	for i, row := range g.order {
		sorted[i] = values[row]
	}
	return sorted
}
