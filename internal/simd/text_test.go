package simd

import (
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestPositions(t *testing.T) {
	set := [4]byte{',', '"', '\n', '\r'}
	forEachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for n := range 400 {
			text := make([]byte, n)
			var want []uint32
			for i := range text {
				if text[i] = byte(rng.IntN(256)); rng.IntN(1+n%9) == 0 {
					text[i] = set[rng.IntN(4)]
				}
				if slices.Contains(set[:], text[i]) {
					want = append(want, uint32(i))
				}
			}
			if got := k.allPositions(make([]uint32, n+PositionsSlack), text, set); !slices.Equal(got, want) {
				t.Fatalf("in %q: got %v, want %v", text, got, want)
			}
		}
	})
}

var plainDecimal = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// checkDecimals holds an implementation to strconv, bit for bit.
func checkDecimals(t *testing.T, k *kernels, words []string) {
	var text []byte
	var cells []Span
	for _, word := range words {
		cells = append(cells, Span{uint32(len(text)), uint32(len(text) + len(word))}, Span{})
		text = append(text, word...)
	}
	got := make([]float64, len(words))
	declined := k.allDecimals(got, text, cells, 2, '.')
	for i, word := range words {
		want, err := strconv.ParseFloat(word, 64)
		if err != nil || !plainDecimal.MatchString(word) {
			want = math.NaN()
			declined--
		}
		if math.Float64bits(got[i]) != math.Float64bits(want) {
			t.Fatalf("%q: got %v, want %v", word, got[i], want)
		}
	}
	if declined != 0 {
		t.Fatalf("the count of declined cells is off by %d", declined)
	}
}

var awkwardDecimals = strings.Split("0|-0||-|.|-.|5.|.5|-.5|+1|--1|1-|1.2.3|1..|1e|1e+|1e5|1E-5|1e999|1e-999|0x10|1_0|Inf|NaN| 1|"+
	"9007199254740993|9007199254740992.5|9999999999999999|18446744073709551616|0.000000000000000000001234|1.7976931348623157e308|"+
	"4.9e-324|0.1000000000000000055511151231257827|9999999999999999999|00000000000000000000001|1/2|1:2", "|")

func TestDecimalsMatchStrconv(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		words := slices.Repeat(awkwardDecimals, 2)
		for range 100_000 {
			value := rng.NormFloat64() * math.Pow10(rng.IntN(26)-10)
			word := []byte(strconv.FormatFloat(value, "ffge"[rng.IntN(4)], rng.IntN(21)-1, 64))
			if rng.IntN(10) == 0 {
				word[rng.IntN(len(word))] = byte(rng.IntN(256))
			}
			words = append(words, string(word))
		}
		checkDecimals(t, k, words)
	})
}

func TestDecimalComma(t *testing.T) {
	text := []byte("padding of sixteen;-12,5;12.5")
	got := make([]float64, 2)
	if Decimals(got, text, []Span{{19, 24}, {25, 29}}, 1, ',') != 1 || got[0] != -12.5 || !math.IsNaN(got[1]) {
		t.Errorf("got %v", got)
	}
}

func FuzzDecimals(f *testing.F) {
	for _, word := range awkwardDecimals {
		f.Add(word)
	}
	f.Fuzz(func(t *testing.T, word string) {
		for _, k := range available() {
			checkDecimals(t, &k, []string{word, "1234567.12345678", word})
		}
	})
}
