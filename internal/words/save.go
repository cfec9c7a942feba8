package words

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/tokens"
)

// MarshalJSON writes one string, which JSON's parsers pass over several times as quickly as numbers.
// In "cat 0:3/2 4:1,dog 1:2" the word cat came up 3 times in 2 texts of class 0, and once in class 4.
func (s *Stats) MarshalJSON() ([]byte, error) {
	l := s.listed
	if l == nil {
		l = s.list(context.Background(), 0)
	}
	out := append(make([]byte, 0, 10*l.size()+5*len(l.classes)+16), '"')
	for i := range l.size() {
		if i > 0 {
			out = append(out, ',')
		}
		out = l.appendWord(out, i+1)
		classes, tallies := l.cells(i)
		for j, v := range tallies {
			out = appendNumber(appendNumber(out, ' ', float64(classes[j])), ':', v.count)
			if v.texts != v.count {
				out = appendNumber(out, '/', v.texts)
			}
		}
	}
	return append(out, '"'), nil
}

func appendNumber(out []byte, before byte, number float64) []byte {
	switch whole := int64(number); {
	case float64(whole) != number:
		return strconv.AppendFloat(append(out, before), number, 'g', -1, 64)
	case whole < 10:
		return append(out, before, '0'+byte(whole))
	default:
		return strconv.AppendInt(append(out, before), whole, 10)
	}
}

// UnmarshalJSON reads what MarshalJSON wrote, and refuses counts that no texts could give.
func (s *Stats) UnmarshalJSON(data []byte) error {
	var saved string
	if err := json.Unmarshal(data, &saved); err != nil {
		return err
	}
	if *s = (Stats{}); saved == "" {
		return nil
	}
	last := ""
	for item := range strings.SplitSeq(saved, ",") {
		word, cells, _ := strings.Cut(item, " ")
		if word <= last || !s.restore(word, cells) {
			return fmt.Errorf("the word %.80q is out of order, or has impossible counts", word)
		}
		last = word
	}
	return nil
}

func (s *Stats) restore(word, cells string) bool {
	// Which characters are letters depends on the version of Unicode, so only ASCII is held to that.
	if strings.ContainsFunc(word, func(r rune) bool { return r < utf8.RuneSelf && !simd.InRun(byte(r)) }) {
		return false
	}
	s.words.reserve(1)
	number, last := s.words.number(keyOf([]byte(word)), func(key) string { return strings.Clone(word) }), -1
	for cell := range strings.SplitSeq(cells, " ") {
		name, numbers, _ := strings.Cut(cell, ":")
		count, texts, differ := strings.Cut(numbers, "/")
		class, err := strconv.Atoi(name)
		var v tally
		v.count, _ = strconv.ParseFloat(count, 64) // 0 or infinite if it fails
		if v.texts = v.count; differ {
			v.texts, _ = strconv.ParseFloat(texts, 64)
		}
		if err != nil || class <= last || class >= tokens.MaxClasses ||
			!(v.count/tokens.MaxCount <= v.texts && 0 < v.texts && v.texts <= v.count && v.count <= tokens.MaxCount) {
			return false
		}
		s.put(class, number, v)
		last = class
	}
	return true
}
