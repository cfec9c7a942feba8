package words

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam/internal/bulk"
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

var wordSeed = maphash.MakeSeed()

func keyOf(word []byte) key {
	if len(word) > keyBytes {
		return key{max(1, maphash.Bytes(wordSeed, word)), hashed | uint32(len(word))}
	}
	var padded [keyBytes]byte
	copy(padded[:], word)
	return key{binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint32(padded[8:])}
}

// spell returns the word of a key that is not a hash.
func (k key) spell() string {
	var padded [keyBytes]byte
	binary.LittleEndian.PutUint64(padded[:], k.low)
	binary.LittleEndian.PutUint32(padded[8:], k.high)
	length := (bits.Len64(k.low) + 7) / 8
	return string(padded[:length+(bits.Len32(k.high)+7)/8])
}

// A table is a hash table with linear probing, several times as quick as a map of strings.
type table[V any] struct {
	slots []slot[V]
	used  int
	// seeds are the table's own, or filling it in the order of another would crowd its slots.
	seeds [2]uint64
}

// A slot is empty if low is 0. The tag fills what would be padding.
type slot[V any] struct {
	value     V
	low       uint64
	high, tag uint32
}

func (s *slot[V]) key() key { return key{s.low, s.high} }

// home returns where the search for a key starts, before it is cut to the size of the table.
func (t *table[V]) home(k key) uint32 {
	high, low := bits.Mul64(k.low^t.seeds[0], uint64(k.high)^t.seeds[1])
	return uint32((high ^ low) * 0x9e3779b97f4a7c15 >> 32)
}

// find returns the slot of a key, or the empty one where it would go. It needs a call of reserve first.
func (t *table[V]) find(k key) *slot[V] { return findFrom(t.slots, k, t.home(k)) }

func findFrom[V any](slots []slot[V], k key, home uint32) *slot[V] {
	for ; ; home++ {
		if s := &slots[int(home)&(len(slots)-1)]; s.low^k.low|uint64(s.high^k.high) == 0 || s.low == 0 {
			return s
		}
	}
}

// warm sets the homes of a splitter's keys, and reads their slots without a branch, so that the cache misses overlap.
func (t *table[V]) warm(s *splitter) {
	s.homes = slices.Grow(s.homes[:0], len(s.keys))[:len(s.keys)]
	own, homes := *t, s.homes
	var read uint64
	for i, k := range s.keys {
		homes[i] = own.home(k)
	}
	for _, home := range homes {
		read += own.slots[int(home)&(len(own.slots)-1)].low
	}
	s.read = read
}

// claim gives a key the slot that find returned, and reports whether that was empty.
func (t *table[V]) claim(s *slot[V], k key) bool {
	if s.low != 0 {
		return false
	}
	s.low, s.high = k.low, k.high
	t.used++
	return true
}

// reserve makes room for more keys, with over a third of the slots empty.
func (t *table[V]) reserve(more int) {
	if 3*(t.used+more) < 2*len(t.slots) {
		return
	}
	old := t.slots
	if len(old) == 0 {
		t.seeds = [2]uint64{rand.Uint64(), rand.Uint64()}
	}
	t.slots = bulk.Make[slot[V]](1 << bits.Len(uint(3*(t.used+more)/2)))
	for i := range old {
		if s := &old[i]; s.low != 0 {
			*t.find(s.key()) = *s
		}
	}
}

func (t table[V]) clone() table[V] {
	t.slots = append(bulk.Make[slot[V]](len(t.slots))[:0], t.slots...)
	return t
}
