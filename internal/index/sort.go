package index

import (
	"math"
	"math/bits"
	"slices"
)

// An Entry is a number, and its position before the sort.
type Entry struct {
	key  uint64 // the number's bits, changed so that they are in its order
	From int
}

// Value returns the number, with −0 as 0.
func (e Entry) Value() float64 {
	return math.Float64frombits(e.key ^ (uint64(^int64(e.key)>>63) | 1<<63))
}

// A Sorter is a stable radix sort whose first digit spans the range of the keys, and
// has about as many values as there are keys. That one pass leaves evenly
// spread keys nearly in order. The zero value is ready, and it reuses its memory.
type Sorter struct {
	entries, spare []Entry
	ends           []int32
}

const (
	// shortRun is the most entries that are left to insertion.
	shortRun = 24
	// widestDigit keeps the counts in the cache.
	widestDigit = 16
)

// Sort returns the entries of values in rising order, with a NaN at either end. They last until the next call.
func (s *Sorter) Sort(values []float64) []Entry {
	n := len(values)
	s.entries, s.spare = slices.Grow(s.entries[:0], n)[:n], slices.Grow(s.spare[:0], n)[:n]
	for i, value := range values {
		word := math.Float64bits(value + 0)
		s.entries[i] = Entry{word ^ (uint64(int64(word)>>63) | 1<<63), i}
	}
	s.spread(s.entries)
	insertionSort(s.entries)
	return s.entries
}

// SortValues sorts them in place.
func (s *Sorter) SortValues(values []float64) {
	for i, e := range s.Sort(values) {
		values[i] = e.Value()
	}
}

// spread orders the entries but for short runs.
func (s *Sorter) spread(entries []Entry) {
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

func insertionSort(entries []Entry) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].key > e.key; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}
