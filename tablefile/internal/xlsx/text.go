package xlsx

import (
	"bytes"
	"encoding/hex"
	"unicode/utf16"
	"unicode/utf8"
)

// sharedStrings are the texts that cells refer to by number, back to back.
type sharedStrings struct {
	text []byte
	ends []uint32
	item []byte // scratch
}

// add takes in a child of the table's root.
func (s *sharedStrings) add(x *scanner) error {
	if x.is("si") {
		s.item = appendRichText(s.item[:0], x)
		s.text = append(s.text, s.item...)
		s.ends = append(s.ends, uint32(len(s.text)))
	}
	return nil
}

func (s *sharedStrings) at(i int) []byte {
	if i == 0 {
		return s.text[:s.ends[0]]
	}
	return s.text[s.ends[i-1]:s.ends[i]]
}

// appendRichText appends the current element's text and that of its runs, but not of its phonetic hints.
func appendRichText(dst []byte, x *scanner) []byte {
	for depth := x.depth(); x.child(depth); {
		switch start := len(dst); {
		case x.is("t"):
			dst = x.appendText(dst)
			dst = append(dst[:start], decodeEscapes(dst[start:])...)
		case x.is("r"):
			dst = appendRichText(dst, x)
		}
	}
	return dst
}

const escapeLength = len("_xHHHH_")

// decodeEscapes resolves _xHHHH_, which stands for a UTF-16 code unit.
func decodeEscapes(text []byte) []byte {
	if !bytes.Contains(text, []byte("_x")) {
		return text
	}
	decoded := make([]byte, 0, len(text))
	for len(text) > 0 {
		var units []uint16
		for unit, ok := escapedUnit(text); ok; unit, ok = escapedUnit(text) {
			units, text = append(units, unit), text[escapeLength:]
		}
		if units == nil {
			decoded, text = append(decoded, text[0]), text[1:]
		}
		for _, r := range utf16.Decode(units) {
			decoded = utf8.AppendRune(decoded, r)
		}
	}
	return decoded
}

func escapedUnit(text []byte) (unit uint16, ok bool) {
	if len(text) < escapeLength || string(text[:2]) != "_x" || text[escapeLength-1] != '_' {
		return 0, false
	}
	var pair [2]byte
	_, err := hex.Decode(pair[:], text[2:escapeLength-1])
	return uint16(pair[0])<<8 | uint16(pair[1]), err == nil
}

// appendQuoted appends text, unless it is empty, as a CSV cell on one line.
func appendQuoted(dst, text []byte) ([]byte, error) {
	if len(text) == 0 {
		return dst, nil
	}
	if !utf8.Valid(text) {
		return dst, damaged("the text %.80q is not UTF-8", text)
	}
	dst = append(dst, '"')
	for i, c := range text {
		switch {
		case c == '"':
			dst = append(dst, c, c)
		case c != '\n' && c != '\r':
			dst = append(dst, c)
		case i == 0 || text[i-1] != '\r': // a run of CR that ends in LF is one break
			dst = append(dst, ' ')
		}
	}
	return append(dst, '"'), nil
}
