package words

import (
	"encoding/binary"
	"slices"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/occam/occam/internal/simd"
)

// window is how many bytes of a text are split at a time.
const window = 1024

// A splitter cuts texts into words: lower-cased runs of letters and digits,
// or single characters in the scripts that are written without spaces.
type splitter struct {
	text  [window + 128]byte
	edges [window + 128]uint32
	keys  []key
	// numbers are those of the keys in some vocabulary.
	numbers []uint32
	// long holds the spelling of the hashed keys, which end at longEnds.
	long     []byte
	longEnds []int
	spelled  int
	composed []byte
}

var splitters = sync.Pool{New: func() any { return new(splitter) }}

// next sets the keys to those of the first words of a text, and returns the rest of it.
//
// It finds runs of ASCII letters and digits and of other bytes without a
// branch for each. Only a run that is long or not ASCII is read by characters.
func (s *splitter) next(text string) (rest string) {
	s.keys, s.long, s.longEnds, s.spelled = s.keys[:0], s.long[:0], s.longEnds[:0], 0
	n := len(text)
	if n > window {
		for n = window; n > 0 && simd.InRun(text[n]); n-- {
		}
		if n == 0 && simd.InRun(text[0]) {
			for n = window; n < len(text) && simd.InRun(text[n]); n++ {
			}
			s.addRun(text[:n])
			return text[n:]
		}
		n = max(n, 1)
	}
	copy(s.text[:], text[:n])
	clear(s.text[n:][:64])
	for edges := simd.RunEdges(s.edges[:], s.text[:n&^63+64]); len(edges) > 0; {
		s.keys = slices.Grow(s.keys, len(edges)/2)
		short := s.shortKeys(s.keys[len(s.keys):][:len(edges)/2], edges)
		if s.keys, edges = s.keys[:len(s.keys)+short], edges[2*short:]; len(edges) > 0 {
			s.addRun(text[edges[0]:edges[1]])
			edges = edges[2:]
		}
	}
	return text[n:]
}

// shortKeys sets the keys of runs for as long as those are short and ASCII, and returns how many.
//
//go:noinline
func (s *splitter) shortKeys(keys []key, edges []uint32) int {
	for i := range keys {
		start, end := edges[2*i], edges[2*i+1]
		mask, bytes := &keyMasks[(end-start)%16], (*[keyBytes]byte)(s.text[start%window:])
		// Bit 5 makes a letter lower case, and digits have it already.
		k := key{(binary.LittleEndian.Uint64(bytes[:]) | 0x20*eachByte) & mask.low, (binary.LittleEndian.Uint32(bytes[8:]) | 0x20202020) & mask.high}
		if end-start > keyBytes || (k.low|uint64(k.high))&(0x80*eachByte) != 0 {
			return i
		}
		keys[i] = k
	}
	return len(keys)
}

// spell returns the word of a hashed key, which must not come before the last that it spelled.
func (s *splitter) spell(k key) string {
	for ; ; s.spelled++ {
		start := 0
		if s.spelled > 0 {
			start = s.longEnds[s.spelled-1]
		}
		if word := s.long[start:s.longEnds[s.spelled]]; keyOf(word) == k {
			return string(word)
		}
	}
}

const eachByte = 0x0101010101010101

// keyMasks keep so many bytes of a key.
var keyMasks = func() (masks [16]key) {
	for n := range keyBytes + 1 {
		masks[n] = key{1<<(8*n) - 1, 1<<(8*max(0, n-8)) - 1}
	}
	return masks
}()

// A role is what a character does in a word.
type role uint8

const (
	separator role = iota
	letter
	alone     // a word by itself
	mark      // belongs to the character before it
	invisible // only guides the drawing of a word
)

type character struct {
	lower rune
	role  role
}

var unspaced = []*unicode.RangeTable{unicode.Hiragana, unicode.Katakana, unicode.Han, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar}

func describe(r rune) character {
	switch {
	case 0x4e00 <= r && r <= 0x9fff, r == 'ー', r == 'ｰ': // most of Han, and the long vowel of both kana
		return character{r, alone}
	case r == 'ς': // which Σ does not become
		return character{'σ', letter}
	case unicode.IsLetter(r) && unicode.In(r, unspaced...):
		return character{r, alone}
	case unicode.IsLetter(r) || unicode.IsDigit(r):
		return character{unicode.ToLower(r), letter}
	case r == '\u00ad' || r == '\u200c' || r == '\u200d' || unicode.Is(unicode.Variation_Selector, r):
		return character{r, invisible}
	case unicode.In(r, unicode.Mn, unicode.Mc):
		return character{r, mark}
	}
	return character{r, separator}
}

// alphabets describes the characters up to the end of Arabic.
var alphabets = sync.OnceValue(func() *[0x700]character {
	table := new([0x700]character)
	for r := range table {
		table[r] = describe(rune(r))
	}
	return table
})

// addRun adds the words of any text.
func (s *splitter) addRun(text string) {
	known := alphabets()
	start, last, marked := len(s.long), separator, false
	for _, r := range text {
		var c character
		if int(r) < len(known) {
			c = known[r]
		} else {
			c = describe(r)
		}
		switch {
		case c.role == letter && last == letter:
		case c.role == mark && last != separator:
			marked = true
		case c.role == mark || c.role == invisible:
			continue
		default:
			s.endWord(start, marked)
			if start, last, marked = len(s.long), c.role, false; last == separator {
				continue
			}
		}
		s.long = utf8.AppendRune(s.long, c.lower)
	}
	s.endWord(start, marked)
}

// endWord adds the word that ends long, with its accents composed, and leaves it there if its key is a hash.
func (s *splitter) endWord(start int, marked bool) {
	if start == len(s.long) {
		return
	}
	if word := s.long[start:]; marked && norm.NFC.QuickSpan(word) < len(word) {
		s.composed = norm.NFC.Append(s.composed[:0], word...)
		s.long = append(s.long[:start], s.composed...)
	}
	s.keys = append(s.keys, keyOf(s.long[start:]))
	if len(s.long)-start > keyBytes {
		s.longEnds = append(s.longEnds, len(s.long))
	} else {
		s.long = s.long[:start]
	}
}
