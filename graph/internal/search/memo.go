package search

import "math/bits"

// A memo is a map from sets of candidates. The search spends much of its time
// looking those up, and this takes one cache miss where a Go map takes two.
type memo[V any] struct {
	slots []slot[V]
	shift int
	count int
}

type slot[V any] struct {
	key   uint64 // the set's complement, which is not 0 since no set holds its own node
	value V
}

func (m *memo[V]) find(set uint64) *slot[V] {
	for at := set * 0x9e3779b97f4a7c15 >> (m.shift % 64); ; at = (at + 1) & uint64(len(m.slots)-1) {
		if s := &m.slots[at]; s.key == ^set || s.key == 0 {
			return s
		}
	}
}

// slot returns that of a set, or nil if it is not known.
func (m *memo[V]) slot(set uint64) *slot[V] {
	if m.count > 0 {
		if s := m.find(set); s.key != 0 {
			return s
		}
	}
	return nil
}

func (m *memo[V]) get(set uint64) (value V, known bool) {
	if m.count == 0 {
		return value, false
	}
	s := m.find(set)
	return s.value, s.key != 0
}

// put takes a set that is not known.
func (m *memo[V]) put(set uint64, value V) {
	m.reserve(1)
	*m.find(set) = slot[V]{^set, value}
	m.count++
}

func (m *memo[V]) reserve(more int) {
	if wanted := 3 * (m.count + more) / 2; wanted >= len(m.slots) {
		width := bits.Len(uint(wanted | 63))
		larger := memo[V]{slots: make([]slot[V], 1<<width), shift: 64 - width, count: m.count}
		for set, value := range m.all {
			*larger.find(set) = slot[V]{^set, value}
		}
		*m = larger
	}
}

func (m *memo[V]) all(yield func(uint64, V) bool) {
	for _, s := range m.slots {
		if s.key != 0 && !yield(^s.key, s.value) {
			return
		}
	}
}
