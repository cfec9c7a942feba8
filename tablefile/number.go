package tablefile

import (
	"bytes"
	"math"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/occam/occam/internal/simd"
)

// A number is a cell read with a given decimal mark.
type number struct {
	value float64 // NaN if the cell is no number; it may be infinite
	// marked says that it has the decimal mark, and groups how often the other mark groups its digits.
	marked bool
	groups int
}

func (n number) valid() bool { return !math.IsNaN(n.value) }

// doubtful reports whether the cell is like 1,234, which the other decimal mark reads too.
func (n number) doubtful() bool { return n.groups == 1 && !n.marked }

func otherMark(mark byte) byte { return '.' + ',' - mark }

// parseNumber reads a trimmed cell as people write numbers: −1 234,5 €, ($1,234.50) or 12%.
func parseNumber(cell []byte, mark byte) number {
	if value := simd.Decimal(cell, mark); !math.IsNaN(value) {
		return number{value: value, marked: bytes.IndexByte(cell, mark) >= 0}
	}
	digits, sign, shift := stripAffixes(cell, mark)
	if isInfinity(digits) {
		return number{value: math.Inf(int(sign))}
	}
	n := parseGrouped(digits, mark, shift)
	n.value *= sign
	return n
}

// stripAffixes removes the signs around a number's digits. A percent sign shifts its exponent.
func stripAffixes(cell []byte, mark byte) (digits []byte, sign float64, shift int) {
	var signed, unit bool
	if sign = 1; len(cell) > 2 && cell[len(cell)-1] == ')' {
		if currency, inside, found := bytes.Cut(cell[:len(cell)-1], []byte("(")); found && len(skipCurrency(currency)) == 0 {
			cell, sign, signed = bytes.TrimSpace(inside), -1, true
		}
	}
	for len(cell) > 0 && !isDigit(cell[0]) {
		if r, size := utf8.DecodeRune(cell); !signed && (r == '+' || isMinus(r)) {
			if cell, signed = cell[size:], true; r != '+' {
				sign = -1
			}
		} else if rest := skipCurrency(cell); !unit && len(rest) < len(cell) {
			cell, unit = rest, true
		} else {
			break
		}
	}
	for len(cell) > 0 && !isDigit(cell[len(cell)-1]) {
		switch r, size := utf8.DecodeLastRune(cell); {
		case !unit && (r == '%' || unicode.Is(unicode.Sc, r)):
			if cell, unit = bytes.TrimSpace(cell[:len(cell)-size]), true; r == '%' {
				shift = -2
			}
		case !signed && isMinus(r) && bytes.IndexByte(cell, mark) >= 0: // 12.50- is a debit, but 2- a grade
			cell, sign, signed = cell[:len(cell)-size], -1, true
		default:
			return cell, sign, shift
		}
	}
	return cell, sign, shift
}

// skipCurrency skips a leading sign like €, or like US$, and the spaces after it.
func skipCurrency(text []byte) []byte {
	letters := 0
	for letters < min(len(text), 2) && text[letters]-'A' < 26 {
		letters++
	}
	if r, size := utf8.DecodeRune(text[letters:]); unicode.Is(unicode.Sc, r) {
		return bytes.TrimSpace(text[letters+size:])
	}
	return text
}

// parseGrouped reads digits that may be grouped, times 10^shift. It spells them
// plainly and converts that, so that the only rounding is the last.
func parseGrouped(text []byte, mark byte, shift int) number {
	plain, rest, groups := ungroup(make([]byte, 0, 64), text, mark)
	n := number{value: math.NaN(), marked: len(rest) > 0 && rest[0] == mark, groups: groups}
	if n.marked {
		end := 1 + countDigits(rest[1:])
		plain, rest = append(append(plain, '.'), rest[1:end]...), rest[end:]
	}
	if len(plain) == 0 || string(plain) == "." {
		return n
	}
	if len(rest) > 0 {
		if rest[0]|0x20 != 'e' || groups > 0 {
			return n
		}
		exponent, err := strconv.ParseInt(string(bytes.Replace(rest[1:], []byte("−"), []byte("-"), 1)), 10, 32)
		if err != nil {
			return n
		}
		shift += int(exponent)
	}
	if shift != 0 {
		plain = strconv.AppendInt(append(plain, 'e'), int64(shift), 10)
	}
	if n.value = simd.Decimal(plain, '.'); !n.valid() {
		n.value = math.Inf(1) // well formed, so out of range
	}
	return n
}

// ungroup appends the whole part's digits to plain, and returns the text after
// them. Groups have three digits; in India, all but the last have two.
func ungroup(plain, text []byte, mark byte) (_, rest []byte, byOtherMark int) {
	lead := countDigits(text)
	plain, rest = append(plain, text[:lead]...), text[lead:]
	separator, size := utf8.DecodeRune(rest)
	if lead == 0 || lead > 3 || text[0] == '0' || separator == rune(mark) || !isGrouping(separator) {
		return plain, rest, 0
	}
	var threes, twos int
	for between := rest[:size]; bytes.HasPrefix(rest, between); {
		switch n := countDigits(rest[size:]); {
		case n == 3 && (twos == 0 || threes == 0):
			threes++
			plain, rest = append(plain, rest[size:size+n]...), rest[size+n:]
		case n == 2 && separator == ',' && threes == 0 && lead < 3:
			twos++
			plain, rest = append(plain, rest[size:size+n]...), rest[size+n:]
		default:
			return nil, nil, 0
		}
	}
	switch {
	case threes == 0:
		return nil, nil, 0
	case separator == rune(otherMark(mark)):
		return plain, rest, threes + twos
	}
	return plain, rest, 0
}

func isGrouping(r rune) bool {
	return r == ',' || r == '.' || r == '\'' || r == '’' || unicode.Is(unicode.Zs, r)
}

func isMinus(r rune) bool { return r == '-' || r == '−' || r == '–' }

func isInfinity(text []byte) bool {
	return bytes.EqualFold(text, []byte("inf")) || bytes.EqualFold(text, []byte("infinity")) || string(text) == "∞"
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// countDigits counts the digits that text starts with.
func countDigits(text []byte) (n int) {
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}
