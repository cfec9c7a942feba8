package simd

import "math/bits"

// BlockWords is the number of words in a block of a bitset, whose bits share a weight.
const BlockWords = 8

// CountBoth returns the weight of the bits that are set in both a and b. Each bit of block i weighs 2^shifts[i].
func CountBoth(a, b, shifts []uint64) uint64 {
	n := BlockWords * len(shifts)
	return active.countBoth(a[:n], b[:n], shifts)
}

// Intersect is [CountBoth], and also sets dst = a & b.
func Intersect(dst, a, b, shifts []uint64) uint64 {
	n := BlockWords * len(shifts)
	return active.intersect(dst[:n], a[:n], b[:n], shifts)
}

func countBothPortable(a, b, shifts []uint64) (sum uint64) {
	for i, word := range a {
		sum += uint64(bits.OnesCount64(word&b[i])) << shifts[i/BlockWords]
	}
	return sum
}

func intersectPortable(dst, a, b, shifts []uint64) uint64 {
	for i, word := range a {
		dst[i] = word & b[i]
	}
	return countBothPortable(dst, dst, shifts)
}
