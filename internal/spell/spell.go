// Package spell writes users' text so that it stays text wherever it is shown,
// and numbers so that they read back exactly.
package spell

import (
	"strconv"
	"strings"
	"unicode"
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
