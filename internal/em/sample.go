package em

import (
	"math"
	"math/rand/v2"
)

// Sample returns so many of n positions, drawn without replacement and in order, or else all.
// Evenly spaced ones would not do: rows that come in turns would be seen from one turn only.
func Sample(n, size int, seed uint64) []int32 {
	size = min(size, n)
	random, taken := rand.New(rand.NewPCG(seed, math.MaxUint64)), make([]bool, n)
	for last := n - size; last < n; last++ { // Floyd's algorithm
		if i := random.IntN(last + 1); taken[i] {
			taken[last] = true
		} else {
			taken[i] = true
		}
	}
	picked := make([]int32, 0, size)
	for i, is := range taken {
		if is {
			picked = append(picked, int32(i))
		}
	}
	return picked
}
