package words

import (
	"math"
	"math/bits"
)

// A tally is how often a word came up, and in how many texts.
type tally struct{ count, texts float64 }

// counts are the tallies of one class, by the word's number.
type counts struct {
	// Those of the words below reach are packed in near, as count·2³² + texts, and the others are in far.
	near  []uint64
	far   map[uint32]tally
	reach int
	// sum bounds any count in near.
	sum float64
}

// expect prepares for tallies of this total, and unpacks all counts for good if they would not stay whole and small.
func (c *counts) expect(total float64, whole bool) {
	if c.sum += total; c.reach > 0 && (!whole || c.sum > math.MaxUint32) {
		near := c.near
		c.near, c.reach = nil, 0
		for number, packed := range near {
			if packed != 0 {
				c.add(uint32(number), unpack(packed))
			}
		}
	}
}

func unpack(packed uint64) tally {
	return tally{float64(uint32(packed >> 32)), float64(uint32(packed))}
}

func (c *counts) add(number uint32, v tally) {
	if int(number) >= c.reach {
		if c.far == nil {
			c.far = map[uint32]tally{}
		}
		old := c.far[number]
		c.far[number] = tally{old.count + v.count, old.texts + v.texts}
		return
	}
	if int(number) >= len(c.near) {
		c.lengthen(1 << bits.Len32(number|63))
	}
	c.near[number] += uint64(uint32(v.count))<<32 | uint64(uint32(v.texts))
}

func (c *counts) lengthen(length int) {
	if length = min(length, c.reach); length > len(c.near) {
		longer := make([]uint64, length)
		clear(longer[copy(longer, c.near):]) // so that its pages fault only once
		c.near = longer
	}
}

// addNear adds packed counts under new numbers, which must be within reach and below end.
func (c *counts) addNear(more *counts, numbers []uint32, end int) {
	if c.sum += more.sum; len(more.near) > 0 && end > len(c.near) {
		c.lengthen(1 << bits.Len(uint(end)))
	}
	for i, packed := range more.near[:min(len(more.near), len(numbers))] {
		c.near[numbers[i]] += packed
	}
}
