package stray

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
)

// The codes of the warnings about strays that were set aside, and about those that were kept.
const Code, KeptCode = "strays", "far-values"

// A Source watches the numbers of each scan until [Source.Blank] is called, and then reads as missing
// those strays that are plainly errors. It only warns of the others.
type Source struct {
	table.Source
	watched []watched
	errors  map[string][]float64 // by column; nil while it watches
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
	if s.errors == nil {
		s.watched = make([]watched, len(request.Fields))
		for j, field := range request.Fields {
			s.watched[j].name = field.Name
		}
	}
	return s.Source.Scan(ctx, request, func(batch *table.Batch) (func() error, error) {
		if len(s.errors) > 0 {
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
		if errors, ok := s.errors[column.Name]; ok {
			own.Columns[j].Values = slices.Clone(column.Values)
			for row, v := range column.Values {
				if slices.Contains(errors, v) {
					own.Columns[j].Values[row] = math.NaN()
				}
			}
		}
	}
	return &own
}

// Blank ends the watch, and reports whether the last scan had errors and so must be repeated.
func (s *Source) Blank() (again bool) {
	if s.errors != nil {
		return false
	}
	s.errors = map[string][]float64{}
	var blanked, kept tally
	for j := range s.watched {
		w := &s.watched[j]
		errors, doubtful := w.sorted()
		if len(errors) > 0 {
			s.errors[w.name] = slices.Collect(maps.Keys(errors))
		}
		blanked.add(w.name, errors)
		kept.add(w.name, doubtful)
	}
	s.watched = nil
	s.Warnings = slices.Concat(
		blanked.warn(Code, "Read %s as missing, for being far beyond all others, like %s. Look for a slip, or name a code in --missing."),
		kept.warn(KeptCode, "Kept %s far beyond all others, like %s. One such can outweigh the rest of its column: look for a slip, or transform the column."))
	return blanked.cells > 0
}

// A tally counts strays, with the largest of each column.
type tally struct {
	cells    int
	examples []string
}

func (t *tally) add(column string, strays map[float64]int) {
	if len(strays) == 0 {
		return
	}
	for _, count := range strays {
		t.cells += count
	}
	largest := slices.MaxFunc(slices.Sorted(maps.Keys(strays)), func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) })
	t.examples = append(t.examples, fmt.Sprintf("%.10g in %s", largest, phrase.Quoted([]string{column})[0]))
}

func (t *tally) warn(code, format string) []occam.Warning {
	if t.cells == 0 {
		return nil
	}
	return []occam.Warning{occam.Warn(code, format, phrase.Count(t.cells, "value"), phrase.And(t.examples[:min(len(t.examples), 3)]))}
}
