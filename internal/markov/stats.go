// Package markov is a Markov chain for each class, over sequences of states or an event log.
package markov

import (
	"fmt"
	"slices"
	"strings"

	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/tokens"
)

// MaxOrder is the longest history that a chain may have.
const MaxOrder = 7

// A gram is a state and those before it, latest first. States are numbered from 1,
// and 0 stands before the start of a sequence and beyond the order.
type gram [MaxOrder + 1]int32

// then returns the gram of the next state, with a history of so many.
func (g gram) then(state int32, order int) (next gram) {
	next[0] = state
	copy(next[1:order+1], g[:])
	return next
}

func (g gram) cut(order int) gram {
	clear(g[order+1:])
	return g
}

// highestChoice is the highest order that evidence may choose.
const highestChoice = 5

// room is how many counts an order may have before it is given up, which
// bounds memory. A high order with so many would need millions of events to win.
func room(order int) int {
	switch {
	case order > 3:
		return 1 << 16
	case order > 1:
		return 1 << 21
	}
	return 1<<31 - 1
}

// Stats count transitions. The zero value has seen nothing, and leaves the order to evidence.
// Until they decay the counts are whole, so the order of adding and merging does not matter.
type Stats struct {
	// Only the highest order is counted, as the others are its sums.
	counts map[cell]float64
	// givenUp is how far that order is below highestChoice, and fixed says that it is the only one wanted.
	givenUp int
	fixed   bool

	states  []string // state i is at i−1
	numbers map[string]int32
	classes int
	unit    tokens.Unit
}

type cell struct {
	gram  gram
	class int32
}

// OfOrder returns empty statistics for a chain of this order.
func OfOrder(order int) (*Stats, error) {
	if order < 0 || order > MaxOrder {
		return nil, fmt.Errorf("the order of a chain must be from 0 to %d, not %d", MaxOrder, order)
	}
	return &Stats{givenUp: highestChoice - order, fixed: true}, nil
}

// Order returns the highest order that the counts can give.
func (s *Stats) Order() int { return highestChoice - s.givenUp }

// Classes returns a number above that of any class with transitions.
func (s *Stats) Classes() int { return s.classes }

// number returns the number of a state, which it may be the first to meet.
func (s *Stats) number(state string) int32 {
	number, known := s.numbers[state]
	if !known {
		if s.numbers == nil {
			s.numbers = map[string]int32{}
		}
		if s.counts == nil {
			s.counts = map[cell]float64{}
		}
		state = strings.Clone(state)
		s.states = append(s.states, state)
		number = int32(len(s.states))
		s.numbers[state] = number
	}
	return number
}

// A History is where a sequence has got to. The zero value is its start.
// It means something only to the Stats or Scorer that has stepped it.
type History struct{ latest gram }

// Add counts a sequence of states that are separated by spaces.
func (s *Stats) Add(class int, sequence string) {
	var h History
	for state := range strings.FieldsSeq(sequence) {
		s.Step(&h, class, state)
	}
}

// Step counts the next state of a sequence. An event log keeps a History for each id, and steps it in the order of the rows.
func (s *Stats) Step(h *History, class int, state string) {
	h.latest = h.latest.then(s.number(state), s.Order())
	s.counts[cell{h.latest, int32(class)}] += s.unit.Size()
	s.classes = max(s.classes, class+1)
	s.makeRoom()
}

func (s *Stats) makeRoom() {
	for !s.fixed && len(s.counts) > room(s.Order()) {
		s.lower(s.Order() - 1)
	}
}

// lower gives up the orders above this one.
func (s *Stats) lower(order int) {
	if order >= s.Order() {
		return
	}
	list := s.inOrder()
	clear(s.counts)
	sums(list, order+1, func(t transition) { s.counts[t.cell] = t.count })
	s.givenUp = highestChoice - order
}

// A transition is a cell with its count.
type transition struct {
	cell
	count float64
}

// sorted puts transitions in order of class and then of gram. It may overwrite them.
func sorted(list []transition) []transition {
	var highest cell
	for i := range list {
		highest.class = max(highest.class, list[i].class)
		for j, state := range &list[i].gram {
			highest.gram[j] = max(highest.gram[j], state)
		}
	}
	spare := make([]transition, len(list))
	pass := func(digit func(*transition) int) {
		if base := 1 + digit(&transition{cell: highest}); base > 1 {
			tokens.SortByDigit(spare, list, base, digit)
			list, spare = spare, list
		}
	}
	for j := MaxOrder; j >= 0; j-- {
		pass(func(t *transition) int { return int(t.gram[j]) })
	}
	pass(func(t *transition) int { return int(t.class) })
	return list
}

// inOrder lists the stored counts, so that sums of them do not depend on the whim of a map.
func (s *Stats) inOrder() []transition {
	list := make([]transition, 0, len(s.counts))
	for c, count := range s.counts {
		if count > tokens.Forgotten*s.unit.Size() {
			list = append(list, transition{c, count})
		}
	}
	return sorted(list)
}

// canonical returns the states in use in order of code point, and the true counts in that numbering, sorted.
func (s *Stats) canonical() (states []string, list []transition) {
	renumbered := make([]int32, len(s.states)+1)
	list = make([]transition, 0, len(s.counts))
	for c, count := range s.counts {
		if count /= s.unit.Size(); count > tokens.Forgotten {
			list = append(list, transition{c, count})
			for _, state := range c.gram {
				renumbered[state] = min(state, 1)
			}
		}
	}
	for i, state := range s.states {
		if renumbered[i+1] != 0 {
			states = append(states, state)
		}
	}
	slices.Sort(states)
	for i, state := range states {
		renumbered[s.numbers[state]] = int32(i + 1)
	}
	for i := range list {
		list[i].gram = list[i].gram.renumber(renumbered)
	}
	return states, sorted(list)
}

func (g gram) renumber(numbers []int32) gram {
	for i, state := range g {
		g[i] = numbers[state]
	}
	return g
}

// Merge adds the counts of other, whose class c is classes[c] here; nil keeps the numbers.
// The result has the lower of their highest orders.
func (s *Stats) Merge(other *Stats, classes []int) {
	if len(s.counts) == 0 && other.fixed {
		s.givenUp, s.fixed = other.givenUp, true
	}
	if other.counts == nil {
		return
	}
	if s.lower(other.Order()); s.counts == nil {
		s.counts = make(map[cell]float64, len(other.counts))
	}
	numbers := make([]int32, len(other.states)+1)
	for i, state := range other.states {
		numbers[i+1] = s.number(state)
	}
	for _, t := range other.inOrder() {
		class := tokens.Class(classes, int(t.class))
		s.counts[cell{t.gram.cut(s.Order()).renumber(numbers), int32(class)}] += s.unit.Size() * (t.count / other.unit.Size())
		s.classes = max(s.classes, class+1)
	}
	s.makeRoom()
}

// Take is Merge, but empties other, and so need copy nothing if these are the first counts and no class changes.
func (s *Stats) Take(other *Stats, classes []int) {
	if s.counts == nil && other.counts != nil && other.Order() <= s.Order() && slices.Equal(classes, index.UpTo[int](len(classes))) {
		*s = *other
	} else {
		s.Merge(other, classes)
	}
	*other = Stats{}
}

// Decay multiplies the weight of every transition so far by a factor from 0 to 1. It is cheap enough to call after each.
func (s *Stats) Decay(factor float64) {
	if !s.unit.Decay(factor) {
		return
	}
	for c, count := range s.counts {
		if s.counts[c] = count / s.unit.Size(); s.counts[c] <= tokens.Forgotten {
			delete(s.counts, c)
		}
	}
	s.unit = tokens.Unit{}
}
