package words

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// spellings returns the words that a splitter holds.
func (s *splitter) spellings() (words []string) {
	var v vocabulary
	v.reserve(len(s.keys))
	for _, k := range s.keys {
		words = append(words, v.word(int(v.number(k, s.spell))))
	}
	return words
}

func split(text string) (words []string) {
	for s := new(splitter); text != ""; {
		text = s.next(text)
		words = append(words, s.spellings()...)
	}
	return words
}

func TestSplit(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "",
		"Win_big, FREE-money 24/7!":       "win big free money 24 7",
		"@AZ[`az{/09:":                    "az az 09",
		"twelveletter thirteenletter":     "twelveletter thirteenletter",
		"СКИДКА—ещё iPhone15":             "скидка ещё iphone15",
		"don’t “Quote”\u00a0me":           "don t quote me",
		"CAFE\u0301 café":                 "café café",
		"ΟΔΟΣ οδος":                       "οδοσ οδοσ",
		"我爱Go语言。コーヒーです":                   "我 爱 go 语 言 コ ー ヒ ー で す",
		"한국어 문장":                          "한국어 문장",
		"हिन्दी भाषा":                     "हिन्दी भाषा",
		"ที่นี่":                          "ที่ นี่",
		"co\u00adop ❤\ufe0f \u0301a\xffb": "coop a b",
	} {
		if got := strings.Join(split(text), " "); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

// checkSplit holds the quick path to the one that reads a character at a time.
func checkSplit(t *testing.T, text string) {
	var plain splitter
	plain.addRun(text)
	if got, want := split(text), plain.spellings(); !slices.Equal(got, want) {
		t.Fatalf("%q gives %q, want %q", text, got, want)
	}
}

func TestWordsAcrossLinesAndWindows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{" ", " ", " ", ", ", "a", "Bc", "7", "Word", "é", "語", "\u0301", "\xff", "\x00"}
	for range 1500 {
		var text strings.Builder
		for range random.IntN(700) {
			times := 1
			if random.IntN(100) == 0 {
				times = 1 << random.IntN(12)
			}
			text.WriteString(strings.Repeat(pieces[random.IntN(len(pieces))], times))
		}
		checkSplit(t, text.String())
	}
}

func FuzzSplit(f *testing.F) {
	f.Add("Twelve letters, ещё 語", 90)
	f.Fuzz(func(t *testing.T, text string, times int) { checkSplit(t, strings.Repeat(text, 1+times&127)) })
}
