package words

import (
	"encoding/binary"
	"math/bits"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// window is how many bytes of a text are split at a time.
const window = 1024

// A splitter cuts texts into words: lower-cased runs of letters and digits,
// or single characters in the scripts that are written without spaces.
type splitter struct {
	text [window + 128]byte
	keys []key
	// homes are where a table starts to look for the keys, and read keeps the compiler from dropping what it read there.
	homes []uint32
	read  uint64
	// long holds the spelling of the hashed keys, which end at longEnds.
	long     []byte
	longEnds []int
	composed []byte
}

var splitters = sync.Pool{New: func() any { return new(splitter) }}

// next sets the keys to those of the first words of a text, and returns the rest of it.
//
// It finds runs of ASCII letters and digits and of other bytes, 64 bytes at a time and
// without a branch for each. Only a run that is long or not ASCII is read by characters.
func (s *splitter) next(text string) (rest string) {
	s.keys, s.long, s.longEnds = s.keys[:0], s.long[:0], s.longEnds[:0]
	n := len(text)
	if n > window {
		for n = window; n > 0 && inRun(uint64(text[n])) != 0; n-- {
		}
		if n == 0 && inRun(uint64(text[0])) != 0 {
			for n = window; n < len(text) && inRun(uint64(text[n])) != 0; n++ {
			}
			s.addRun(text[:n])
			return text[n:]
		}
		n = max(n, 1)
	}
	copy(s.text[:], text[:n])
	clear(s.text[n:][:64])
	for at := 0; at < n; {
		line := (*[64 + 16]byte)(s.text[at:])
		var runs uint64
		for i := 0; i < 64; i += 8 {
			runs |= inRun(binary.LittleEndian.Uint64(line[i:])) * 0x0002040810204081 >> 56 << i
		}
		starts, ends := runs&^(runs<<1), runs<<1&^runs
		for ; ends != 0; starts, ends = starts&(starts-1), ends&(ends-1) {
			start := bits.TrailingZeros64(starts) & 63
			length := bits.TrailingZeros64(ends) - start
			mask := keyMasks[length&63]
			// Bit 5 makes a letter lower case, and digits have it already.
			k := key{(binary.LittleEndian.Uint64(line[start:]) | 0x20*eachByte) & mask.low, (binary.LittleEndian.Uint32(line[start+8:]) | 0x20202020) & mask.high}
			if length <= keyBytes && (k.low|uint64(k.high))&topBits == 0 {
				s.keys = append(s.keys, k)
			} else {
				s.addRun(text[at+start:][:length])
			}
		}
		// A run that does not end in this line starts the next, unless it fills this one.
		from := at
		if at += bits.TrailingZeros64(starts); at == from {
			for at += 64; inRun(uint64(s.text[at])) != 0; at++ {
			}
			s.addRun(text[from:at])
		}
	}
	return text[n:]
}

const (
	eachByte = 0x0101010101010101
	topBits  = 0x80 * eachByte
)

// inRun sets the top bit of each byte that is a letter, a digit or not ASCII.
func inRun(bytes uint64) uint64 {
	low := bytes &^ topBits
	lower := low | 0x20*eachByte
	letters := (lower + (0x80-'a')*eachByte) &^ (lower + (0x7f-'z')*eachByte)
	digits := (low + (0x80-'0')*eachByte) &^ (low + (0x7f-'9')*eachByte)
	return (bytes | letters | digits) & topBits
}

// keyMasks keep so many bytes of a key.
var keyMasks = func() (masks [64]key) {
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
