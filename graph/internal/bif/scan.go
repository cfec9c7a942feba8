package bif

import (
	"fmt"
	"strconv"
	"strings"
)

// A scanner cuts text into tokens: a punctuation mark, a word, or a quoted string.
// After its first error it gives only the empty token, which also marks the end.
type scanner struct {
	text       string
	start, end int // of the present token
	err        error
}

const punctuation = "{}(),;|"

func (s *scanner) token() string { return s.text[s.start:s.end] }

func (s *scanner) fail(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf("line %d: %s", 1+strings.Count(s.text[:s.start], "\n"), fmt.Sprintf(format, args...))
	}
	s.start, s.end = len(s.text), len(s.text)
}

// next returns the present token, and moves to the one after.
func (s *scanner) next() string {
	token := s.token()
	for s.start = s.end; s.start < len(s.text); s.start = s.end {
		switch rest := s.text[s.start:]; {
		case rest[0] <= ' ':
			s.end++
		case strings.HasPrefix(rest, "//"):
			line, _, _ := strings.Cut(rest, "\n")
			s.end += len(line)
		case strings.HasPrefix(rest, "/*"):
			s.through(2, "*/")
		case rest[0] == '"':
			s.through(1, `"`)
			return token
		case strings.IndexByte(punctuation, rest[0]) >= 0:
			s.end++
			return token
		default:
			for s.end++; s.end < len(s.text) && !endsWord(s.text[s.end:]); s.end++ {
			}
			return token
		}
	}
	return token
}

func endsWord(rest string) bool {
	return rest[0] <= ' ' || strings.IndexByte(punctuation, rest[0]) >= 0 || strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*")
}

// through ends the token after a closing mark, given the length of the opening one.
func (s *scanner) through(opening int, closing string) {
	if at := strings.Index(s.text[s.start+opening:], closing); at >= 0 {
		s.end = s.start + opening + at + len(closing)
	} else {
		s.fail("%s is never closed", s.text[s.start:s.start+opening])
	}
}

// accept moves past the token if it is this one.
func (s *scanner) accept(token string) bool {
	if s.token() != token {
		return false
	}
	s.next()
	return true
}

func (s *scanner) expect(token string) {
	if !s.accept(token) {
		s.unexpected(strconv.Quote(token))
	}
}

func (s *scanner) unexpected(wanted string) {
	if s.token() == "" {
		s.fail("the file ends where %s should come; it may be truncated", wanted)
	}
	s.fail("expected %s, but found %.40q", wanted, s.token())
}

// until reports whether a block goes on, and otherwise moves past its closing mark.
func (s *scanner) until(closing string) bool {
	if s.token() == "" {
		s.expect(closing)
	}
	return s.err == nil && !s.accept(closing)
}

func (s *scanner) atWord() bool {
	return s.token() != "" && strings.IndexByte(punctuation, s.text[s.start]) < 0
}

// list reads names up to a mark other than a comma. If it has no commas, and
// does not have to be one name, spaces separate them.
func (s *scanner) list(one bool) (names []string) {
	var words []string
	for {
		if !s.atWord() {
			s.unexpected("a name")
			return nil
		}
		start, end := s.start, s.end
		for s.atWord() {
			end = s.end
			words = append(words, unquote(s.next()))
		}
		if names = append(names, unquote(s.text[start:end])); !s.accept(",") {
			break
		}
	}
	if len(names) == 1 && !one {
		return words
	}
	return names
}

func unquote(word string) string {
	if len(word) > 2 && word[0] == '"' && word[len(word)-1] == '"' {
		return word[1 : len(word)-1]
	}
	return word
}

// property reads the rest of one, which may hold anything but a semicolon outside quotes.
func (s *scanner) property() string {
	start, quoted := s.end, false
	for ; s.end < len(s.text) && (quoted || s.text[s.end] != ';'); s.end++ {
		quoted = quoted != (s.text[s.end] == '"')
	}
	text := s.text[start:s.end]
	s.next()
	s.expect(";")
	return strings.TrimSpace(text)
}
