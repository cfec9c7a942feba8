package words

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/occam/occam/internal/tokens"
)

// MarshalJSON gives each word, in order, three numbers for each class that has
// it: the class, the word's count, and the count of texts that had it.
func (s *Stats) MarshalJSON() ([]byte, error) {
	words := s.vocabulary()
	out := append(make([]byte, 0, 48*len(words)), '{')
	for i, w := range words {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, '"'), w.name...), `":[`...)
		for _, c := range w.cells {
			for _, number := range [...]float64{float64(c.class), c.count, c.texts} {
				if whole := int64(number); float64(whole) != number {
					out = strconv.AppendFloat(out, number, 'g', -1, 64)
				} else if whole < 10 {
					out = append(out, '0'+byte(whole))
				} else {
					out = strconv.AppendInt(out, whole, 10)
				}
				out = append(out, ',')
			}
		}
		out[len(out)-1] = ']'
	}
	return append(out, '}'), nil
}

// UnmarshalJSON reads what MarshalJSON wrote, and refuses counts that no texts could give.
func (s *Stats) UnmarshalJSON(data []byte) error {
	var saved map[string][]float64
	if err := json.Unmarshal(data, &saved); err != nil {
		return err
	}
	*s = Stats{}
	for name, numbers := range saved {
		if !s.restore(name, numbers) {
			return fmt.Errorf("the word %.80q has impossible counts", name)
		}
	}
	return nil
}

func (s *Stats) restore(name string, numbers []float64) bool {
	// Which characters are letters depends on the version of Unicode, so only ASCII is held to that.
	foreign := func(r rune) bool { return r < utf8.RuneSelf && inRun(uint64(r)) == 0 }
	if name == "" || strings.ContainsFunc(name, foreign) || len(numbers) == 0 || len(numbers)%3 != 0 {
		return false
	}
	k := keyOf([]byte(name))
	if k.high >= hashed {
		s.setSpelling(k, name)
	}
	for last := -1.0; len(numbers) > 0; last, numbers = numbers[0], numbers[3:] {
		class, v := numbers[0], tally{numbers[1], numbers[2]}
		if class <= last || class >= tokens.MostClasses || class != math.Trunc(class) ||
			v.texts < v.count/tokens.MostCount || v.texts <= 0 || v.texts > v.count || v.count > tokens.MostCount {
			return false
		}
		t := tokens.Reach(&s.classes, int(class))
		t.reserve(1)
		at := t.find(k)
		t.claim(at, k)
		at.value = v
	}
	return true
}
