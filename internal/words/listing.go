package words

import (
	"context"
	"maps"
	"slices"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/parallel"
)

// A listing has the words in order of code point, each with a cell for every class that has it. It never changes.
type listing struct {
	// Word i has the number i + 1, and the cells from starts[i] to starts[i+1].
	vocabulary
	starts  []int
	classes []int32
	tallies []tally
}

func (l *listing) cells(i int) (classes []int32, tallies []tally) {
	return l.classes[l.starts[i]:l.starts[i+1]], l.tallies[l.starts[i]:l.starts[i+1]]
}

func sum(tallies []tally) (total tally) {
	for _, v := range tallies {
		total = tally{total.count + v.count, total.texts + v.texts}
	}
	return total
}

// list leaves out the words that are in no more than so many texts.
func (s *Stats) list(ctx context.Context, texts float64) *listing {
	places, totals := make([]int, len(s.words.entries)), make([]float64, len(s.words.entries))
	for class := range s.classes {
		s.each(class, func(number uint32, v tally) {
			places[number], totals[number] = places[number]+1, totals[number]+v.texts
		})
	}
	kept := make([]uint32, 0, len(totals))
	for number, total := range totals {
		if total > texts {
			kept = append(kept, uint32(number))
		}
	}
	l := &listing{starts: make([]int, len(kept)+1)}
	both(ctx, func() { s.words.sort(kept) }, func() {
		cells := 0
		for number, total := range totals {
			if total > texts {
				cells += places[number]
			}
		}
		l.classes, l.tallies = bulk.Make[int32](cells), bulk.Make[tally](cells)
		clear(l.tallies) // so that the pages fault meanwhile
	})
	for i, number := range kept {
		places[number], l.starts[i+1] = l.starts[i], l.starts[i]+places[number]
	}
	both(ctx, func() {
		l.reserve(len(kept))
		l.long = maps.Clone(s.words.long)
		for _, number := range kept {
			l.entries = append(l.entries, s.words.entries[number])
		}
		l.index()
	}, func() {
		for class := range s.classes {
			s.each(class, func(number uint32, v tally) {
				if at := places[number]; totals[number] > texts {
					l.classes[at], l.tallies[at], places[number] = int32(class), v, at+1
				}
			})
		}
	})
	return l
}

// both does two tasks at once. They are too quick to need stopping.
func both(ctx context.Context, first, second func()) {
	_ = parallel.For(context.WithoutCancel(ctx), 2, func(_, i int) { [...]func(){first, second}[i]() })
}

// commonest lists at most so many words, of all those that are listed.
func (s *Stats) commonest(ctx context.Context, all *listing, most int) *listing {
	if all.size() <= most {
		return all
	}
	texts := make([]float64, all.size())
	for i := range texts {
		_, tallies := all.cells(i)
		texts[i] = sum(tallies).texts
	}
	slices.Sort(texts)
	return s.list(ctx, texts[len(texts)-most-1])
}
