package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unicode"
)

func TestRunEdgesAreWhereLettersAndDigitsStartAndEnd(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for lines := range 40 {
			text, inside := make([]byte, 64*lines), false
			var want []uint32
			for i := range text {
				if text[i] = byte(rng.IntN(160)); i > 0 && rng.IntN(40) < lines-20 {
					text[i] = text[i-1]
				}
				if r := rune(text[i]); inside != (r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r)) {
					want, inside = append(want, uint32(i)), !inside
				}
			}
			dst := make([]uint32, len(text)+8)
			if got := dst[:k.runEdges(dst, text)]; !slices.Equal(got, want) {
				t.Fatalf("%q has the edges %v, want %v", text, got, want)
			}
			k.prefetch(nil, 16, want) // no address is at fault
		}
	})
}
