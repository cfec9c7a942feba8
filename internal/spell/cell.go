package spell

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// AppendCSV appends a cell of comma-separated text. One that a spreadsheet
// would run as a formula gets a leading apostrophe, and terminal escapes are spelled out.
func AppendCSV(dst, cell []byte) []byte {
	if Plain(cell) && !MayRun(cell) && bytes.IndexByte(cell, ',') < 0 {
		return append(dst, cell...)
	}
	text := escape(string(cell), "\t\n\r")
	if MayRun([]byte(text)) {
		text = "'" + text
	}
	// Spreadsheets in many locales split at semicolons and tabs too.
	if !strings.ContainsAny(text, ",;\t\"\r\n") {
		return append(dst, text...)
	}
	return append(append(append(dst, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

// AppendJSON appends text as a JSON string that is also safe on a terminal.
func AppendJSON[Text string | []byte](dst []byte, text Text) []byte {
	if Plain([]byte(text)) {
		return append(append(append(dst, '"'), text...), '"')
	}
	quoted, _ := json.Marshal(string(text)) // a string always encodes
	for _, r := range string(quoted) {
		if r > '~' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			dst = fmt.Appendf(dst, `\u%04x`, r)
		} else {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

// Plain reports whether text has no byte that CSV or JSON may have to quote or
// escape, commas aside: it is printable ASCII without a quote, semicolon or backslash.
func Plain(text []byte) bool {
	if len(text) < 8 {
		word := uint64(ones * '0')
		for _, c := range text {
			word = word<<8 | uint64(c)
		}
		return unplain(word) == 0
	}
	found := unplain(binary.LittleEndian.Uint64(text[len(text)-8:]))
	for ; len(text) > 8; text = text[8:] {
		found |= unplain(binary.LittleEndian.Uint64(text))
	}
	return found == 0
}

// PlainLines reports whether text would be [Plain] without its line breaks.
func PlainLines(text []byte) bool {
	if bytes.IndexByte(text, '"') >= 0 || bytes.IndexByte(text, ';') >= 0 || bytes.IndexByte(text, '\\') >= 0 {
		return false
	}
	// The bytes under a space are counted, and must all be breaks. Those over a tilde set a top bit.
	controls, high := -bytes.Count(text, []byte("\n"))-bytes.Count(text, []byte("\r")), uint64(0)
	for ; len(text) >= 16; text = text[16:] {
		a, b := binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[8:])
		high |= a | (a + ones) | b | (b + ones)
		controls += 16 - bits.OnesCount64((a+ones*0x60)&(ones<<7)|(b+ones*0x60)&(ones<<7)>>1)
	}
	for _, c := range text {
		if high |= uint64(c | (c + 1)); c < ' ' {
			controls++
		}
	}
	return controls == 0 && high&(ones<<7) == 0
}

// ones has a 1 in each byte of a word.
const ones = 0x0101010101010101

// unplain is 0 if all eight bytes are plain. Each term sets the top bit of a
// byte: one under a space, one over a tilde, or one equal to a character.
func unplain(word uint64) uint64 {
	return (word | (word - ones*' ') | (word + ones) | (word ^ ones*'"' - ones) | (word ^ ones*';' - ones) | (word ^ ones*'\\' - ones)) & (ones << 7)
}

// StartsFormula is a quick test of a cell's first byte, without which [MayRun] is false.
func StartsFormula(c byte) bool {
	const below64 = 1<<'=' | 1<<'+' | 1<<'-' | 1<<'\t' | 1<<'\n' | 1<<'\r' | 1<<' '
	return uint64(below64)>>c&1 == 1 || c == '@'
}

// MayRun reports whether a spreadsheet may run a cell as a formula.
func MayRun(cell []byte) bool {
	for len(cell) > 0 && cell[0] == ' ' {
		cell = cell[1:]
	}
	return len(cell) > 0 && StartsFormula(cell[0]) && !(isSign(cell[0]) && isUnsigned(cell[1:]))
}

// isUnsigned reports whether a spreadsheet takes text after a sign for a
// number. An exponent must follow a digit, or -E5 would pass, which refers to a cell.
func isUnsigned(text []byte) bool {
	for i := 0; i < len(text); i++ {
		if c := text[i]; isDigit(c) || c == '.' {
			continue
		} else if c|0x20 == 'e' {
			return i > 0 && isDigit(text[i-1]) && isExponent(text[i+1:])
		}
		r, size := utf8.DecodeRune(text[i:])
		if !strings.ContainsRune(",'%", r) && !unicode.In(r, unicode.Zs, unicode.Sc) {
			return false
		}
		i += size - 1
	}
	return true
}

func isExponent(text []byte) bool {
	if len(text) > 0 && isSign(text[0]) {
		text = text[1:]
	}
	return len(text) > 0 && !slices.ContainsFunc(text, func(c byte) bool { return !isDigit(c) })
}

func isSign(c byte) bool  { return c == '+' || c == '-' }
func isDigit(c byte) bool { return c-'0' <= 9 }
