// Package spell writes users' text so that it stays text wherever it is shown,
// and numbers so that they read back exactly.
package spell

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Terminal spells out the characters that a terminal would obey: controls,
// line breaks and those that reorder text.
func Terminal(text string) string { return escape(text, "") }

func escape(text, kept string) string {
	obeyed := func(r rune) bool {
		return (unicode.IsControl(r) || r >= 0x202a && unicode.Is(unicode.Bidi_Control, r)) && !strings.ContainsRune(kept, r)
	}
	if text = strings.ToValidUTF8(text, "\uFFFD"); !strings.ContainsFunc(text, obeyed) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if obeyed(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// signedNumber matches what a spreadsheet takes for a number, though it starts like a formula.
// An exponent must follow a digit, or -E5 would pass, which refers to a cell.
var signedNumber = regexp.MustCompile(`^[-+][\d.,'\p{Zs}\p{Sc}%]*(\d[eE][-+]?\d+)?$`)

// AppendCSV appends a cell of comma-separated text. One that a spreadsheet
// would run as a formula gets a leading apostrophe, and terminal escapes are spelled out.
func AppendCSV(dst, cell []byte) []byte {
	if len(cell) == 0 || !StartsFormula(cell[0]) && !bytes.ContainsFunc(cell, needsCare) {
		return append(dst, cell...)
	}
	text := escape(string(cell), "\t\n\r")
	if start := strings.TrimLeft(text, " "); start != "" && StartsFormula(start[0]) && !signedNumber.MatchString(start) {
		text = "'" + text
	}
	// Spreadsheets in many locales split at semicolons and tabs too.
	if !strings.ContainsAny(text, ",;\t\"\r\n") {
		return append(dst, text...)
	}
	return append(append(append(dst, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

// StartsFormula reports whether a cell that starts with c may be run by a spreadsheet.
func StartsFormula(c byte) bool {
	return c == '=' || c == '+' || c == '-' || c == '@' || c == '\t' || c == '\n' || c == '\r' || c == ' '
}

func needsCare(r rune) bool { return r < ' ' || r > '~' || r == ',' || r == ';' || r == '"' }

// AppendJSON appends a string as JSON that is also safe on a terminal.
func AppendJSON(dst []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	for _, r := range string(quoted) {
		if r > '~' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			dst = fmt.Appendf(dst, `\u%04x`, r)
		} else {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

// AppendNumber appends the shortest decimal that reads back as v, or missing if v is not finite.
func AppendNumber(dst []byte, v float64, missing string) []byte {
	switch size := math.Abs(v); {
	case !(size <= math.MaxFloat64):
		return append(dst, missing...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(dst, v, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, v+0, 'f', -1, 64)
}
