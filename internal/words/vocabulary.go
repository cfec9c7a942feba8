package words

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/tokens"
)

// A key stands for a word: its bytes if they fit, padded with zeros, or else its hash. Low is never 0.
type key struct {
	low  uint64
	high uint32
}

const (
	keyBytes = 12
	hashed   = 0xff << 24 // in high, and never in UTF-8
)

var (
	wordSeed = maphash.MakeSeed()
	keySeeds = [2]uint64{rand.Uint64(), rand.Uint64()}
)

func keyOf(word []byte) key {
	if len(word) > keyBytes {
		return key{max(1, maphash.Bytes(wordSeed, word)), hashed | uint32(len(word))}
	}
	var padded [keyBytes]byte
	copy(padded[:], word)
	return key{binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint32(padded[8:])}
}

func (k key) hash() int {
	high, low := bits.Mul64(k.low^keySeeds[0], uint64(k.high)^keySeeds[1])
	return int((high ^ low) * 0x9e3779b97f4a7c15 >> 33)
}

// A vocabulary numbers words from 1 as it meets them, so the common ones lie together in the cache.
// It is a hash table with linear probing, several times as quick as a map of strings.
type vocabulary struct {
	slots   []uint32 // numbers, or 0
	entries []entry  // by number
	long    map[key]string
}

// An entry is a key and, in what would be padding, the last text that had its word.
type entry struct {
	low        uint64
	high, text uint32
}

func (e *entry) key() key      { return key{e.low, e.high} }
func (e *entry) is(k key) bool { return e.low^k.low|uint64(e.high^k.high) == 0 }

func (v *vocabulary) size() int { return max(0, len(v.entries)-1) }

// reserve makes room for more words, with most of the slots empty. It must come before any other call.
func (v *vocabulary) reserve(more int) {
	wanted := v.size() + 1 + more
	if wanted <= cap(v.entries) {
		return
	}
	room := 1 << ((bits.Len(uint(wanted)) + 1) &^ 1) // a power of 4
	v.entries = append(bulk.Make[entry](room)[:0], v.entries...)[:v.size()+1]
	v.slots = bulk.Make[uint32](4 * room)
	clear(v.slots) // a new page that is read before it is written faults twice
	v.index()
}

// index fills empty slots from the entries.
func (v *vocabulary) index() {
	for number := 1; number < len(v.entries); number++ {
		at := v.entries[number].key().hash()
		for v.slots[at&(len(v.slots)-1)] != 0 {
			at++
		}
		v.slots[at&(len(v.slots)-1)] = uint32(number)
	}
}

// find returns the slot of a key, or the empty one where it would go.
func (v *vocabulary) find(k key) *uint32 {
	for at := k.hash(); ; at++ {
		if slot := &v.slots[at&(len(v.slots)-1)]; *slot == 0 || v.entries[*slot].is(k) {
			return slot
		}
	}
}

// number returns that of a word, which may be new. Only then, and if its key is a hash, does it ask for the spelling.
func (v *vocabulary) number(k key, spell func(key) string) uint32 {
	slot := v.find(k)
	if *slot == 0 {
		*slot, v.entries = uint32(len(v.entries)), append(v.entries, entry{low: k.low, high: k.high})
		if k.high >= hashed {
			if v.long == nil {
				v.long = map[key]string{}
			}
			v.long[k] = spell(k)
		}
	}
	return *slot
}

// copy returns the number here of another vocabulary's word.
func (v *vocabulary) copy(other *vocabulary, number uint32) uint32 {
	v.reserve(1)
	return v.number(other.entries[number].key(), func(k key) string { return other.long[k] })
}

// copyAll is copy for every word, many at a time so that their cache misses overlap.
func (v *vocabulary) copyAll(numbers []uint32, other *vocabulary) {
	var s splitter
	for start := 1; start < len(other.entries); start += len(s.keys) {
		s.keys = s.keys[:0]
		for _, e := range other.entries[start:min(start+64, len(other.entries))] {
			s.keys = append(s.keys, e.key())
		}
		v.reserve(len(s.keys))
		v.locate(&s)
		v.guess(&s)
		for i, number := range s.numbers {
			if numbers[start+i] = number; !v.entries[number].is(s.keys[i]) {
				numbers[start+i] = v.copy(other, uint32(start+i))
			}
		}
	}
}

// locate sets a splitter's numbers to the first slot of each key, and starts to fetch those.
func (v *vocabulary) locate(s *splitter) {
	s.numbers = bulk.Resized(s.numbers, len(s.keys))
	numbers, mask := s.numbers[:len(s.keys)], len(v.slots)-1
	for i, k := range s.keys {
		numbers[i] = uint32(k.hash() & mask)
	}
	simd.Prefetch(v.slots, numbers)
}

// guess replaces those by what they hold, which is nearly always the word's number, and starts to fetch the entries.
func (v *vocabulary) guess(s *splitter) {
	slots, numbers := v.slots, s.numbers
	for i, at := range numbers {
		numbers[i] = slots[at]
	}
	simd.Prefetch(v.entries, numbers)
}

// appendWord spells the word of a number.
func (v *vocabulary) appendWord(dst []byte, number int) []byte {
	k := v.entries[number].key()
	if k.high >= hashed {
		return append(dst, v.long[k]...)
	}
	end := len(dst) + (bits.Len64(k.low)+7)/8 + (bits.Len32(k.high)+7)/8
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(dst, k.low), k.high)[:end]
}

func (v *vocabulary) word(number int) string { return string(v.appendWord(nil, number)) }

// sort puts numbers in the order of their words' code points: by radix on four bytes, and then by comparing.
func (v *vocabulary) sort(numbers []uint32) {
	var a, b []byte
	items, spare := make([]uint64, len(numbers)), make([]uint64, len(numbers))
	for i, number := range numbers {
		a = append(v.appendWord(a[:0], int(number)), 0, 0, 0)
		items[i] = uint64(binary.BigEndian.Uint32(a))<<32 | uint64(number)
	}
	for shift := 32; shift < 64; shift += 8 {
		tokens.SortByDigit(spare, items, 256, func(item *uint64) int { return int(uint8(*item >> shift)) })
		items, spare = spare, items
	}
	start := 0
	for i, item := range items {
		if numbers[i] = uint32(item); i+1 < len(items) && items[i+1]>>32 == item>>32 {
			continue
		}
		slices.SortFunc(numbers[start:i+1], func(i, j uint32) int {
			if x, y := &v.entries[i], &v.entries[j]; x.low != y.low && max(x.high, y.high) < hashed {
				return cmp.Compare(bits.ReverseBytes64(x.low), bits.ReverseBytes64(y.low))
			}
			a, b = v.appendWord(a[:0], int(i)), v.appendWord(b[:0], int(j))
			return bytes.Compare(a, b)
		})
		start = i + 1
	}
}
