package tablefile

import (
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/simd"
)

// Options settle what a file cannot say for itself. The zero value detects all
// that can be detected. Each field is the flag of its name in lower case.
type Options struct {
	// Encoding is that of text without a byte-order mark, such as "windows-1251". The default is UTF-8.
	Encoding string
	// Separator is one character, or "tab".
	Separator string
	// Decimal is the decimal mark: "point" or "comma".
	Decimal string
	// Dates is the order in dates like 03/04/2024: "dmy", "mdy" or "ymd".
	Dates string
	// Sheet names the sheet of a workbook. The default is the first.
	Sheet string
	// Totals says what to do with a last row labelled as a total: "drop" or "keep". The default is an error.
	Totals string
	// Missing replaces NA, N/A, #N/A, NaN, null and ?, unless it is nil. An empty cell is always missing.
	Missing []string
	// Stdin is read for the path "-". The default is [os.Stdin].
	Stdin io.Reader
}

// The limits, which docs/files.md states.
const (
	maxRowSize = 16 << 20
	maxColumns = 200_000
)

// settings are options that have been checked. A zero field is to be detected.
type settings struct {
	Options
	encoding  encoding.Encoding
	separator byte
	mark      byte
	order     orders
	missing   missing
	blockSize int
}

func (o Options) check() (*settings, error) {
	s := &settings{Options: o, missing: newMissing(o.Missing), blockSize: 512 << 10}
	if o.Stdin == nil {
		s.Stdin = os.Stdin
	}
	if o.Encoding != "" {
		var err error
		if s.encoding, err = htmlindex.Get(o.Encoding); err != nil {
			return nil, occam.BadSetting("--encoding is %.80q, but must name an encoding, such as utf-8, windows-1252 or shift_jis", o.Encoding)
		}
	}
	var ok bool
	if s.separator, ok = separatorNamed(o.Separator); !ok {
		return nil, occam.BadSetting("--separator is %.80q, but must be tab or one ASCII character other than a quote", o.Separator)
	}
	if s.mark, ok = map[string]byte{"": 0, "point": '.', ".": '.', "comma": ',', ",": ','}[o.Decimal]; !ok {
		return nil, occam.BadSetting("--decimal is %.80q, but must be point or comma", o.Decimal)
	}
	if s.order, ok = map[string]orders{"": 0, "dmy": dmy, "mdy": mdy, "ymd": ymd}[o.Dates]; !ok {
		return nil, occam.BadSetting("--dates is %.80q, but must be dmy, mdy or ymd", o.Dates)
	}
	if !slices.Contains([]string{"", "drop", "keep"}, o.Totals) {
		return nil, occam.BadSetting("--totals is %.80q, but must be drop or keep", o.Totals)
	}
	return s, nil
}

func separatorNamed(name string) (separator byte, ok bool) {
	switch name {
	case "":
		return 0, true
	case "tab", `\t`:
		return '\t', true
	}
	return name[0], len(name) == 1 && name[0] < utf8.RuneSelf && !strings.Contains("\"\r\n\x00", name)
}

// missing says which cells hold no value.
type missing struct {
	words []string
	// numbers are the words that are numbers, so that -999 also stands for -999.0.
	numbers []float64
}

func newMissing(words []string) (m missing) {
	if words == nil {
		return missing{words: []string{"NA", "N/A", "#N/A", "NaN", "null", "?"}}
	}
	for _, word := range words {
		word = strings.TrimSpace(word)
		m.words = append(m.words, word)
		if value := simd.Decimal([]byte(word), '.'); !math.IsNaN(value) {
			m.numbers = append(m.numbers, value)
		}
	}
	return m
}

// has reports whether a trimmed cell is missing.
func (m *missing) has(cell []byte) bool {
	return len(cell) == 0 || slices.ContainsFunc(m.words, func(word string) bool { return word == string(cell) })
}

// erase turns the values that stand for a missing one into NaN.
func (m *missing) erase(values []float64) {
	for _, number := range m.numbers {
		for i, value := range values {
			if value == number {
				values[i] = math.NaN()
			}
		}
	}
}
