package stray

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
)

// Code is that of a warning about strays.
const Code = "strays"

// A Source watches the numbers of each scan until [Source.Blank] is called, and then reads their strays as missing.
type Source struct {
	table.Source
	watched []watched
	bulks   map[string]occam.Interval // nil while it watches
	// Warnings are set by Blank.
	Warnings []occam.Warning
}

type watched struct {
	name string
	sync.Mutex
	Ends
}

// Scan implements [table.Source].
func (s *Source) Scan(ctx context.Context, request table.Request, visit table.Visit) error {
	if s.bulks == nil {
		s.watched = make([]watched, len(request.Fields))
		for j, field := range request.Fields {
			s.watched[j].name = field.Name
		}
	}
	return s.Source.Scan(ctx, request, func(batch *table.Batch) (func() error, error) {
		if len(s.bulks) > 0 {
			return visit(s.blanked(batch))
		}
		for j := range s.watched {
			if w, column := &s.watched[j], &batch.Columns[j]; column.Kind == table.Numbers {
				w.Lock()
				w.Add(column.Values[:batch.Rows])
				w.Unlock()
			}
		}
		return visit(batch)
	})
}

func (s *Source) blanked(batch *table.Batch) *table.Batch {
	own := *batch
	own.Columns = slices.Clone(batch.Columns)
	for j, column := range batch.Columns {
		if bulk, ok := s.bulks[column.Name]; ok {
			own.Columns[j].Values = slices.Clone(column.Values)
			for row, v := range column.Values {
				if v < bulk.Lower || v > bulk.Upper {
					own.Columns[j].Values[row] = math.NaN()
				}
			}
		}
	}
	return &own
}

// Blank ends the watch, and reports whether the last scan had strays and so must be repeated.
func (s *Source) Blank() (again bool) {
	if s.bulks != nil {
		return false
	}
	s.bulks = map[string]occam.Interval{}
	var examples []string
	total := 0
	for j := range s.watched {
		w := &s.watched[j]
		low, high, strays := w.Bulk(math.MaxInt)
		if strays == 0 {
			continue
		}
		furthest := w.values[0]
		if !math.IsInf(high, 1) {
			furthest = w.values[len(w.values)-1]
		}
		s.bulks[w.name], total = occam.Interval{Lower: low, Upper: high}, total+strays
		examples = append(examples, fmt.Sprintf("%.10g in %s", furthest, phrase.Quoted([]string{w.name})[0]))
	}
	if s.watched = nil; total > 0 {
		s.Warnings = []occam.Warning{occam.Warn(Code, "Read %s as missing, for being far beyond all others, like %s. Look for a slip, or name a code in --missing.",
			phrase.Count(total, "value"), phrase.And(examples[:min(len(examples), 3)]))}
	}
	return total > 0
}
