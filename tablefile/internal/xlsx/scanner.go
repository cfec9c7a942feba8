package xlsx

import (
	"bufio"
	"bytes"
	"errors"
	"html"
	"io"
)

var (
	errMalformed = errors.New("the XML is malformed or cut short")
	errLongToken = bufio.ErrTooLong
)

const maxDepth = 100

// A scanner walks the elements of an XML document, ignoring namespaces. Unlike
// encoding/xml it allocates nothing for a tag and bounds the length of one.
type scanner struct {
	tokens *bufio.Scanner
	err    error

	// name and attributes are those of the latest start tag, until the scanner moves.
	name, attributes []byte
	open             [][]byte // the names of the elements not yet ended
	selfClosed       bool
}

func newScanner(r io.Reader) *scanner {
	x := &scanner{tokens: bufio.NewScanner(r), open: make([][]byte, 0, maxDepth)}
	x.tokens.Buffer(make([]byte, 1<<16), maxCellBytes)
	x.tokens.Split(splitXML)
	return x
}

// splitXML cuts off a piece of markup, or the text before one.
func splitXML(data []byte, atEOF bool) (int, []byte, error) {
	n := 0
	switch {
	case len(data) == 0:
	case data[0] != '<':
		if n = max(bytes.IndexByte(data, '<'), 0); n == 0 && atEOF {
			n = len(data)
		}
	case len(data) < 2 || data[1] != '!' && data[1] != '?':
		n = tagLength(data)
	case data[1] == '?':
		n = lengthThrough(data, "?>")
	case bytes.HasPrefix(data, []byte("<!--")):
		n = lengthThrough(data, "-->")
	case bytes.HasPrefix(data, []byte(cdataStart)):
		n = lengthThrough(data, cdataEnd)
	}
	switch {
	case n > 0:
		return n, data[:n], nil
	case atEOF && len(data) > 0:
		return 0, nil, errMalformed
	}
	return 0, nil, nil
}

const cdataStart, cdataEnd = "<![CDATA[", "]]>"

func lengthThrough(data []byte, end string) int {
	if i := bytes.Index(data, []byte(end)); i >= 0 {
		return i + len(end)
	}
	return 0
}

func tagLength(data []byte) int {
	for i := 1; i < len(data); i++ {
		switch c := data[i]; c {
		case '>':
			return i + 1
		case '"', '\'':
			for i++; i < len(data) && data[i] != c; {
				i++
			}
		}
	}
	return 0
}

// depth counts the open elements, the current one included.
func (x *scanner) depth() int { return len(x.open) }

// is reports whether the current element has this name.
func (x *scanner) is(name string) bool { return string(x.name) == name }

// child moves to the next child of the open element at this depth, or to that element's end.
func (x *scanner) child(depth int) bool {
	for x.depth() >= depth {
		before := x.depth()
		if _, ok := x.step(); !ok {
			break
		}
		if before == depth && x.depth() > depth {
			return true
		}
	}
	return false
}

// appendText appends the text of the current element, and moves to its end.
func (x *scanner) appendText(dst []byte) []byte {
	for depth := x.depth(); x.depth() >= depth; {
		text, ok := x.step()
		if dst = append(dst, text...); len(dst) > maxCellBytes {
			x.err = errLongToken
		}
		if !ok {
			break
		}
	}
	return dst
}

// step moves over one token, and returns its text, if it has any.
func (x *scanner) step() (text []byte, ok bool) {
	switch {
	case x.err != nil:
		return nil, false
	case x.selfClosed:
		x.open, x.selfClosed = x.open[:x.depth()-1], false
		return nil, true
	case !x.tokens.Scan():
		if x.err = x.tokens.Err(); x.err == nil && x.depth() > 0 {
			x.err = errMalformed
		}
		return nil, false
	}
	switch token := x.tokens.Bytes(); {
	case token[0] != '<':
		text = unescape(token)
	case token[1] == '/':
		x.end(token[2 : len(token)-1])
	case token[1] != '!' && token[1] != '?':
		x.start(token[1 : len(token)-1])
	case token[2] == '[' && token[1] == '!':
		text = token[len(cdataStart) : len(token)-len(cdataEnd)]
	}
	return text, x.err == nil
}

func (x *scanner) start(tag []byte) {
	depth := x.depth()
	if len(tag) == 0 || depth == maxDepth {
		x.err = errMalformed
		return
	}
	if x.selfClosed = tag[len(tag)-1] == '/'; x.selfClosed {
		tag = tag[:len(tag)-1]
	}
	x.name, x.attributes = cutName(tag)
	x.open = x.open[:depth+1]
	x.open[depth] = append(x.open[depth][:0], x.name...)
}

func (x *scanner) end(tag []byte) {
	if name, _ := cutName(tag); x.depth() == 0 || !bytes.Equal(name, x.open[x.depth()-1]) {
		x.err = errMalformed
		return
	}
	x.open = x.open[:x.depth()-1]
}

// cutName splits text after the name that it starts with, and drops that name's prefix.
func cutName(text []byte) (name, rest []byte) {
	start, end := 0, 0
	for ; end < len(text) && text[end] > ' ' && text[end] != '='; end++ {
		if text[end] == ':' {
			start = end + 1
		}
	}
	return text[start:end], text[end:]
}

// eachAttribute yields the current element's attributes, with their values still escaped.
func (x *scanner) eachAttribute(yield func(name, value []byte) bool) {
	for rest := skipSpace(x.attributes); len(rest) > 0; rest = skipSpace(rest) {
		var name, value []byte
		name, rest = cutName(rest)
		if rest = skipSpace(rest); len(rest) > 0 && rest[0] == '=' {
			rest = skipSpace(rest[1:])
		}
		end := -1
		if len(rest) > 0 && (rest[0] == '"' || rest[0] == '\'') {
			end = bytes.IndexByte(rest[1:], rest[0])
		}
		if end < 0 {
			x.err = errMalformed
			return
		}
		if value, rest = rest[1:end+1], rest[end+2:]; !yield(name, value) {
			return
		}
	}
}

// attribute returns the value of the current element's attribute, or nothing.
func (x *scanner) attribute(wanted string) string {
	for name, value := range x.eachAttribute {
		if string(name) == wanted {
			return string(unescape(value))
		}
	}
	return ""
}

func skipSpace(text []byte) []byte {
	for len(text) > 0 && text[0] <= ' ' {
		text = text[1:]
	}
	return text
}

// unescape resolves references. Those of XML are among HTML's.
func unescape(text []byte) []byte {
	if bytes.IndexByte(text, '&') < 0 {
		return text
	}
	return []byte(html.UnescapeString(string(text)))
}
