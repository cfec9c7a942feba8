// Package words is the multinomial model of a column of texts, given the class.
package words

import (
	"maps"
	"slices"

	"github.com/occam/occam/internal/tokens"
)

// Stats count the words of each class. The zero value has seen nothing. Until
// they decay the counts are whole, so the order of adding and merging does not matter.
type Stats struct {
	// A slot's tag is the last text that had its word.
	classes []table[tally]
	long    map[key]string // spells the keys that are hashes
	text    uint32
	unit    tokens.Unit
	// listed is the vocabulary that Fit made, which saving needs too, until the counts change.
	listed []word
}

// A tally is how often a word came up, and in how many texts.
type tally struct{ count, texts float64 }

// Add counts the words of a text. It allocates only for words new to the class.
func (s *Stats) Add(class int, text string) {
	t, split := tokens.Reach(&s.classes, class), splitters.Get().(*splitter)
	s.text, s.listed = max(1, s.text+1), nil
	unit, tag := s.unit.Size(), s.text
	unitIf := [2]float64{0, unit}
	for text != "" {
		text = split.next(text)
		t.reserve(len(split.keys))
		t.warm(split)
		used, slots, homes := t.used, t.slots, split.homes
		for i, k := range split.keys {
			at := findFrom(slots, k, homes[i])
			t.claim(at, k)
			first := 0
			if at.tag != tag {
				first = 1
			}
			at.value.count += unit
			at.value.texts += unitIf[first]
			at.tag = tag
		}
		if t.used > used {
			start := 0
			for _, end := range split.longEnds {
				word := split.long[start:end]
				if k := keyOf(word); s.long[k] == "" {
					s.setSpelling(k, string(word))
				}
				start = end
			}
		}
	}
	splitters.Put(split)
}

func (s *Stats) setSpelling(k key, word string) {
	if s.long == nil {
		s.long = map[key]string{}
	}
	s.long[k] = word
}

// Classes returns a number above that of any class with words.
func (s *Stats) Classes() int { return len(s.classes) }

// each visits the tallies of a class that are not forgotten, in no particular order.
func (s *Stats) each(class int, visit func(key, tally)) {
	unit, slots := s.unit.Size(), s.classes[class].slots
	for i := range slots {
		if v := slots[i].value; v.count > tokens.Forgotten*unit {
			visit(slots[i].key(), tally{v.count / unit, v.texts / unit})
		}
	}
}

// Merge adds the counts of other, whose class c is classes[c] here; nil keeps the numbers.
func (s *Stats) Merge(other *Stats, classes []int) { s.add(other, classes, 1) }

// Without returns the counts less those of a part of their texts, such as a fold that is held out.
func (s *Stats) Without(part *Stats) *Stats {
	rest := s.Clone()
	rest.add(part, nil, -1)
	return rest
}

func (s *Stats) add(other *Stats, classes []int, sign float64) {
	scale := sign * s.unit.Size()
	s.listed = nil
	for class := range other.classes {
		if other.classes[class].used == 0 {
			continue
		}
		t := tokens.Reach(&s.classes, tokens.Class(classes, class))
		if t.used == 0 && scale == other.unit.Size() {
			*t, s.text = other.classes[class].clone(), max(s.text, other.text)
			for i := 0; i < len(t.slots) && other.long != nil; i++ {
				if k := t.slots[i].key(); k.high >= hashed {
					s.setSpelling(k, other.long[k])
				}
			}
			continue
		}
		t.reserve(max(0, other.classes[class].used-t.used))
		other.each(class, func(k key, v tally) {
			t.reserve(1)
			at := t.find(k)
			if t.claim(at, k) && k.high >= hashed {
				s.setSpelling(k, other.long[k])
			}
			at.value = tally{at.value.count + scale*v.count, at.value.texts + scale*v.texts}
		})
	}
}

// Decay multiplies the weight of every text so far by a factor from 0 to 1. It is cheap enough to call after each.
func (s *Stats) Decay(factor float64) {
	if s.listed = nil; s.unit.Decay(factor) {
		old := *s
		*s = Stats{}
		s.Merge(&old, nil)
	}
}

// Clone returns a copy that shares nothing.
func (s *Stats) Clone() *Stats {
	c := *s
	c.classes, c.long = slices.Clone(s.classes), maps.Clone(s.long)
	for i, t := range c.classes {
		c.classes[i] = t.clone()
	}
	return &c
}
