package words

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
)

// A word is an entry of the vocabulary, with a cell for each class that has it.
type word struct {
	name  string
	key   key
	cells []cell
}

type cell struct {
	class int
	tally
}

func (w word) total() (sum tally) {
	for _, c := range w.cells {
		sum = tally{sum.count + c.count, sum.texts + c.texts}
	}
	return sum
}

// vocabulary returns the words in order of code point.
func (s *Stats) vocabulary() []word {
	if s.listed != nil {
		return s.listed
	}
	var index table[struct{}] // numbers the words as they are met
	var sizes []int
	var met []uint32 // the word of each cell
	for class := range s.classes {
		index.reserve(max(0, s.classes[class].used-index.used))
		s.each(class, func(k key, _ tally) {
			index.reserve(1)
			at := index.find(k)
			if index.claim(at, k) {
				at.tag, sizes = uint32(len(sizes)), append(sizes, 0)
			}
			sizes[at.tag]++
			met = append(met, at.tag)
		})
	}
	words, next, total := make([]word, len(sizes)), make([]int, len(sizes)), 0
	sorted := s.sorted(index)
	for _, e := range sorted {
		next[e.tag], total = total, total+sizes[e.tag]
	}
	cells := make([]cell, total)
	for i, e := range sorted {
		words[i] = word{e.name, e.key(), cells[next[e.tag]:][:sizes[e.tag]]}
	}
	for class := range s.classes {
		s.each(class, func(_ key, v tally) {
			at := &next[met[0]]
			cells[*at], met = cell{class, v}, met[1:]
			*at++
		})
	}
	return words
}

// A spelled slot has its word, whose first eight bytes settle most comparisons.
type spelled struct {
	*slot[struct{}]
	name   string
	prefix uint64
}

func (s *Stats) sorted(index table[struct{}]) []spelled {
	entries := make([]spelled, 0, index.used)
	for i := range index.slots {
		if at := &index.slots[i]; at.high >= hashed {
			name := s.long[at.key()]
			entries = append(entries, spelled{at, name, bits.ReverseBytes64(keyOf([]byte(name[:8])).low)})
		} else if at.low != 0 {
			entries = append(entries, spelled{at, at.key().spell(), bits.ReverseBytes64(at.low)})
		}
	}
	slices.SortFunc(entries, func(a, b spelled) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		return strings.Compare(a.name, b.name)
	})
	return entries
}
