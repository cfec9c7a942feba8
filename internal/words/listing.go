package words

import (
	"maps"
	"slices"

	"github.com/occam/occam/internal/bulk"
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
func (s *Stats) list(texts float64) *listing {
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
	s.words.sort(kept)
	l := &listing{starts: make([]int, len(kept)+1)}
	l.reserve(len(kept))
	l.long = maps.Clone(s.words.long)
	for i, number := range kept {
		l.entries = append(l.entries, s.words.entries[number])
		places[number], l.starts[i+1] = l.starts[i], l.starts[i]+places[number]
	}
	l.index()
	l.classes, l.tallies = bulk.Make[int32](l.starts[len(kept)]), bulk.Make[tally](l.starts[len(kept)])
	for class := range s.classes {
		s.each(class, func(number uint32, v tally) {
			if at := places[number]; totals[number] > texts {
				l.classes[at], l.tallies[at], places[number] = int32(class), v, at+1
			}
		})
	}
	return l
}

// commonest lists at most so many words, of all those that are listed.
func (s *Stats) commonest(all *listing, most int) *listing {
	if all.size() <= most {
		return all
	}
	texts := make([]float64, all.size())
	for i := range texts {
		_, tallies := all.cells(i)
		texts[i] = sum(tallies).texts
	}
	slices.Sort(texts)
	return s.list(texts[len(texts)-most-1])
}
