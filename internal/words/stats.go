// Package words is the multinomial model of a column of texts, given the class.
package words

import (
	"math"
	"sync"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/tokens"
)

// Stats count the words of each class. The zero value has seen nothing. Until
// they decay the counts are whole, so the order of adding and merging does not matter.
type Stats struct {
	words   vocabulary
	classes []counts
	text    uint32
	unit    tokens.Unit
	// listed is what Fit made, which saving needs too, until the counts change.
	listed *listing
}

// class returns the counts of a class. Later ones reach less far, so that many classes with many words still fit in memory.
func (s *Stats) class(class int) *counts {
	for len(s.classes) <= class {
		s.classes = append(s.classes, counts{reach: 1 << 20 / (len(s.classes) + 1)})
	}
	return &s.classes[class]
}

// Add counts the words of texts of one class. It allocates only for words new to the class.
//
// A rare word misses the cache twice, so pieces of text pass through three stages, each while the others wait for memory.
func (s *Stats) Add(class int, texts ...string) {
	c, stages := s.class(class), pipelines.Get().(*[3]piece)
	step, pending := 0, 0
	for text := ""; pending > 0 || text != "" || len(texts) > 0; step++ {
		if text == "" && len(texts) > 0 {
			text, texts, s.text = texts[0], texts[1:], max(1, s.text+1)
			if len(texts) > 0 {
				simd.PrefetchText(texts[0])
			}
		}
		if p := &stages[step%3]; text != "" {
			text, p.serial, pending = p.next(text), s.text, pending+1
			s.words.reserve(0)
			s.words.locate(&p.splitter)
		}
		if p := &stages[(step+2)%3]; p.serial != 0 {
			s.words.guess(&p.splitter)
			simd.Prefetch(c.near, p.numbers)
		}
		if p := &stages[(step+1)%3]; p.serial != 0 {
			s.count(c, p)
			p.serial, pending = 0, pending-1
		}
	}
	s.listed = nil
	pipelines.Put(stages)
}

// A piece is part of a text, or of none if the serial number is 0.
type piece struct {
	splitter
	serial uint32
}

var pipelines = sync.Pool{New: func() any { return new([3]piece) }}

func (s *Stats) count(c *counts, p *piece) {
	c.expect(float64(len(p.keys)), s.unit.Size() == 1)
	for i := 0; ; i++ {
		if i += countGuessed(c.near, s.words.entries, p.keys[i:], p.numbers[i:], p.serial); i == len(p.keys) {
			return
		}
		s.words.reserve(1)
		number, v := s.words.number(p.keys[i], p.spell), tally{count: s.unit.Size()}
		if e := &s.words.entries[number]; e.text != p.serial {
			e.text, v.texts = p.serial, v.count
		}
		c.add(number, v)
	}
}

// countGuessed counts words for as long as their numbers were guessed rightly and are near, and returns how many.
//
//go:noinline
func countGuessed(near []uint64, entries []entry, keys []key, numbers []uint32, text uint32) int {
	keys = keys[:len(numbers)]
	for i, number := range numbers {
		e := &entries[number]
		if !e.is(keys[i]) || int(number) >= len(near) {
			return i
		}
		var first uint64
		if e.text != text {
			first = 1
		}
		e.text = text
		near[number] += 1<<32 + first
	}
	return len(numbers)
}

// Classes returns a number above that of any class with words.
func (s *Stats) Classes() int { return len(s.classes) }

// each visits the tallies of a class that are not forgotten, in no particular order.
func (s *Stats) each(class int, visit func(number uint32, v tally)) {
	unit := s.unit.Size()
	for number, packed := range s.classes[class].near {
		if packed != 0 {
			visit(uint32(number), unpack(packed))
		}
	}
	for number, v := range s.classes[class].far {
		if v.count > tokens.Forgotten*unit {
			visit(number, tally{v.count / unit, v.texts / unit})
		}
	}
}

// put adds a tally of any size.
func (s *Stats) put(class int, number uint32, v tally) {
	c, unit := s.class(class), s.unit.Size()
	c.expect(v.count, unit == 1 && v.count == math.Trunc(v.count) && v.texts == math.Trunc(v.texts))
	c.add(number, tally{v.count * unit, v.texts * unit})
}

// Merge adds the counts of other, whose class c is classes[c] here; nil keeps the numbers.
func (s *Stats) Merge(other *Stats, classes []int) {
	numbers := make([]uint32, len(other.words.entries))
	if other.unit.Size() == 1 { // so no word is forgotten
		s.words.copyAll(numbers, &other.words)
	}
	for from := range other.classes {
		if other.classes[from].sum == 0 {
			continue
		}
		class := tokens.Class(classes, from)
		s.listed = nil
		if c, more := s.class(class), &other.classes[from]; c.reach >= len(s.words.entries) && more.far == nil && s.unit.Size() == 1 && c.sum+more.sum <= math.MaxUint32 {
			c.addNear(more, numbers, len(s.words.entries))
			continue
		}
		other.each(from, func(number uint32, v tally) {
			if numbers[number] == 0 {
				numbers[number] = s.words.copy(&other.words, number)
			}
			s.put(class, numbers[number], v)
		})
	}
}

// Take is Merge, but empties other, and so need copy nothing if these are the first counts and no classes join.
func (s *Stats) Take(other *Stats, classes []int) {
	if len(s.classes) > 0 || tokens.Joins(classes) {
		s.Merge(other, classes)
	} else {
		*s = Stats{words: other.words, text: other.text, unit: other.unit}
		for class, c := range other.classes {
			*s.class(tokens.Class(classes, class)) = c
		}
	}
	*other = Stats{}
}

// Decay multiplies the weight of every text so far by a factor from 0 to 1. It is cheap enough to call after each.
func (s *Stats) Decay(factor float64) {
	for i := 0; i < len(s.classes) && s.unit.Size() == 1; i++ {
		s.classes[i].expect(0, factor == 1)
	}
	if s.listed = nil; s.unit.Decay(factor) {
		old := *s
		*s = Stats{}
		s.Merge(&old, nil)
	}
}
