package adjust

import (
	"math"
	"math/bits"
	"slices"
)

// An entry is a p-value's key, and its place before the sort.
type entry struct {
	key  uint64
	from int
}

// A sorter is a radix sort whose first digit spans the range of the keys, and
// has about as many values as there are keys. That one pass leaves evenly
// spread keys nearly in order. It reuses its memory.
type sorter struct {
	entries, spare []entry
	ends           []int32
}

const (
	// shortRun is the most entries that are left to insertion.
	shortRun = 24
	// widestDigit keeps the counts in the cache.
	widestDigit = 16
)

// sort returns the entries of p in rising order. They last until the next call.
func (s *sorter) sort(p []float64) []entry {
	if len(p) == 0 {
		return nil
	}
	s.entries, s.spare = slices.Grow(s.entries[:0], len(p))[:len(p)], slices.Grow(s.spare[:0], len(p))[:len(p)]
	for i, value := range p {
		s.entries[i] = entry{key(value), i}
	}
	s.spread(s.entries)
	insertionSort(s.entries)
	return s.entries
}

// spread orders the entries but for short runs.
func (s *sorter) spread(entries []entry) {
	low, high := uint64(math.MaxUint64), uint64(0)
	for _, e := range entries {
		low, high = min(low, e.key), max(high, e.key)
	}
	if len(entries) <= shortRun || low == high {
		return
	}
	shift := uint(max(0, bits.Len64(high-low)-min(bits.Len(uint(len(entries))), widestDigit))) & 63
	// The counts of nested calls form a stack.
	base, digits := len(s.ends), int((high-low)>>shift)+1
	s.ends = append(s.ends, make([]int32, digits)...)
	ends, spare := s.ends[base:], s.spare[:len(entries)]
	for _, e := range entries {
		ends[(e.key-low)>>shift]++
	}
	var start, longest int32
	for d, count := range ends {
		ends[d], start, longest = start, start+count, max(longest, count)
	}
	for _, e := range entries {
		d := (e.key - low) >> shift
		spare[ends[d]] = e
		ends[d]++
	}
	copy(entries, spare)
	if start = 0; longest > shortRun {
		for _, end := range ends {
			if end-start > shortRun {
				s.spread(entries[start:end])
			}
			start = end
		}
	}
	s.ends = s.ends[:base]
}

func insertionSort(entries []entry) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].key > e.key; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}
