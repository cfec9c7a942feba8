package words

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/occam/occam/internal/tokens"
)

type text struct {
	class int
	body  string
}

// simulate draws texts of Zipf's words. In a share of the draws, class c uses one of ten words of its own.
func simulate(seed uint64, sizes []int, share float64) (texts []text) {
	random := rand.New(rand.NewPCG(seed, 2))
	zipf := rand.NewZipf(random, 1.2, 1, 50000)
	for class, size := range sizes {
		for range size {
			var body []byte
			for range 40 {
				if w := zipf.Uint64(); random.Float64() < share {
					body = fmt.Appendf(body, "own%dx%d ", class, w%10)
				} else if w%50 == 49 {
					body = fmt.Appendf(body, "длинноеслово%d ", w)
				} else {
					body = fmt.Appendf(body, "w%d ", w)
				}
			}
			texts = append(texts, text{class, string(body)})
		}
	}
	return texts
}

func count(texts []text) *Stats {
	s := new(Stats)
	for _, t := range texts {
		s.Add(t.class, t.body)
	}
	return s
}

func saved(s *Stats) []byte {
	data, _ := json.Marshal(s)
	return data
}

func score(f *Scorer, text string) []float64 {
	logs := make([]float64, f.logs.Columns)
	f.Score(logs, text)
	return logs
}

func near(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool { return math.Abs(x-y) < 1e-8 })
}

func TestFixedSmoothingByHand(t *testing.T) {
	s := count([]text{{0, "a A b"}, {1, "b c"}, {0, ""}})
	if got, want := string(saved(s)), `"a 0:2/1,b 0:1 1:1,c 1:1"`; got != want {
		t.Errorf("saved %s, want %s", got, want)
	}
	f := s.Fit(context.Background(), 3, tokens.Jeffreys)
	if got, want := score(f, "a unseen c a"), []float64{math.Log(2.5 * 2.5 * 0.5 / (4.5 * 4.5 * 4.5)), math.Log(0.5 * 0.5 * 1.5 / (3.5 * 3.5 * 3.5)), math.Log(1.0 / 27)}; !near(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	// Each word in turn, given those before it: a a b and b c apart, and then together.
	apart, together := 0.5/1.5*1.5/2.5*0.5/3.5*0.5/1.5*0.5/2.5, 0.5/1.5*1.5/2.5*0.5/3.5*1.5/4.5*0.5/5.5
	if want := math.Log(apart / together); math.Abs(f.LogFactor-want) > 1e-12 {
		t.Errorf("log factor %v, want %v", f.LogFactor, want)
	}
	clues := f.Explain("b a unseen c a", 0, 1, 2)
	if len(clues) != 2 || clues[0].Name != "a" || clues[1].Name != "c" || math.Abs(clues[0].LogOdds-2*math.Log(2.5/4.5/(0.5/3.5))) > 1e-12 {
		t.Errorf("clues %v", clues)
	}
	if got, want := score(s.Fit(context.Background(), 2, tokens.Frequency), "b"), []float64{math.Log(1.0 / 3), math.Log(0.5)}; !near(got, want) {
		t.Errorf("frequencies %v, want %v", got, want)
	}
}

func TestProbabilitiesSumToOne(t *testing.T) {
	for name, texts := range map[string][]text{
		"no texts": nil, "no words": {{1, "?!"}}, "one word": {{0, "a"}}, "one class": {{2, "a b"}, {2, "a"}},
		"many": simulate(1, []int{50, 1, 0, 20}, 0.1),
	} {
		for _, classes := range []int{4, 15} {
			for _, smoothing := range []tokens.Smoothing{tokens.Fitted, tokens.Jeffreys, tokens.Frequency} {
				f := count(texts).Fit(context.Background(), classes, smoothing)
				sums, want := make([]float64, classes), slices.Repeat([]float64{float64(min(1, f.Words()))}, classes)
				for i := range f.Words() {
					for c, log := range score(f, f.words.word(i+1)) {
						sums[c] += math.Exp(log)
					}
				}
				if !near(sums, want) || !(math.Abs(f.LogFactor) < 1e6) || !near(score(f, "unseen"), make([]float64, classes)) {
					t.Errorf("%s, smoothing %d: sums %v, log factor %v", name, smoothing, sums, f.LogFactor)
				}
			}
		}
	}
}

func TestARareClassWithFewWordsIsFound(t *testing.T) {
	f := count(simulate(1, []int{1000, 40}, 0.1)).Fit(context.Background(), 2, tokens.Fitted)
	var right [2]int
	for _, test := range simulate(2, []int{200, 200}, 0.1) {
		if logs := score(f, test.body); logs[1]-logs[0] > math.Log(25) == (test.class == 1) {
			right[test.class]++
		}
	}
	if min(right[0], right[1]) < 185 || f.LogFactor < 100 { // 1.5% of the texts have no telling word
		t.Errorf("%v of 200 are right, with log factor %v", right, f.LogFactor)
	}
	for class, clues := range f.Telling(3) {
		if len(clues) != 3 || slices.ContainsFunc(clues, func(c tokens.Clue) bool { return !strings.HasPrefix(c.Name, fmt.Sprint("own", class)) }) {
			t.Errorf("class %d is told by %v", class, clues)
		}
	}
}

func TestNoiseIsShrunkAway(t *testing.T) {
	f := count(simulate(1, []int{500, 300, 20}, 0)).Fit(context.Background(), 3, tokens.Fitted)
	var spread float64
	for _, test := range simulate(2, []int{100}, 0) {
		logs := score(f, test.body)
		spread += (slices.Max(logs) - slices.Min(logs)) / 100
	}
	if f.LogFactor > 0 || spread > 0.3 {
		t.Errorf("log factor %v, and log odds of %v on average", f.LogFactor, spread)
	}
}

func TestFourTextsAreEnoughToLearn(t *testing.T) {
	f := count([]text{{0, "win money"}, {0, "cheap pills"}, {1, "lunch today"}, {1, "meeting notes"}}).Fit(context.Background(), 2, tokens.Fitted)
	if logs := score(f, "cheap money"); logs[0]-logs[1] < 1 {
		t.Errorf("got %v", logs)
	}
}

func TestEveryRouteGivesTheSameCounts(t *testing.T) {
	texts := simulate(1, []int{60, 40, 30}, 0.1)
	whole := count(texts)
	merged, swapped := count(texts[70:]), new(Stats)
	for _, t := range slices.Backward(texts[:70]) {
		swapped.Add(1-t.class, t.body)
	}
	merged.Merge(swapped, []int{1, 0})
	taken, unpacked := new(Stats), new(Stats)
	taken.Take(swapped, []int{1, 0})
	taken.Take(count(texts[70:]), nil)
	unpacked.class(1).reach, unpacked.class(2).sum = 100, math.MaxUint32-1000
	for _, t := range texts {
		unpacked.Add(t.class, t.body)
	}
	var loaded Stats
	if err := json.Unmarshal(saved(whole), &loaded); err != nil {
		t.Fatal(err)
	}
	want := whole.Fit(context.Background(), 4, tokens.Fitted)
	for name, s := range map[string]*Stats{"merged": merged, "taken": taken, "unpacked": unpacked, "loaded": &loaded} {
		if !bytes.Equal(saved(s), saved(whole)) || !slices.Equal(s.Fit(context.Background(), 4, tokens.Fitted).logs.Data, want.logs.Data) {
			t.Errorf("%s differs", name)
		}
	}
}

func TestDecay(t *testing.T) {
	s := count([]text{{0, "old old"}})
	s.Decay(0.25)
	s.Add(0, "new")
	twin := new(Stats)
	twin.Merge(s, nil)
	s.Merge(twin, nil)
	if got, want := string(saved(s)), `"new 0:2,old 0:1/0.5"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for i := range 5000 {
		s.Decay(0.5)
		s.Add(0, fmt.Sprint("averylongword", i))
	}
	if f := s.Fit(context.Background(), 1, tokens.Fitted); f.Words() != 20 || s.words.size() > 40 || len(s.words.long) > 40 {
		t.Errorf("%d words are remembered, and %d stored", f.Words(), s.words.size())
	}
	if s.Decay(0); string(saved(s)) != `""` {
		t.Errorf("left %s", saved(s))
	}
}

func TestDamagedCountsAreRefused(t *testing.T) {
	for _, data := range []string{
		`[]`, `" 0:1"`, `"a\" 0:1"`, `"a"`, `"a 0"`, `"a -1:1"`, `"a 0.5:1"`, `"a 1000000000:1"`, `"a 0:0"`, `"a 0:1/2"`, `"a 0:NaN"`,
		`"a 0:1e300"`, `"a 0:1/1e-300"`, `"a 0:1/"`, `"a 0:1 0:1"`, `"a 0:1,a 1:1"`, `"a 0:1,"`,
	} {
		if json.Unmarshal([]byte(data), new(Stats)) == nil {
			t.Errorf("%s was read", data)
		}
	}
}

func TestOnlyTheCommonestWordsAreKept(t *testing.T) {
	s := count([]text{{0, "a b c d"}, {1, "b d"}, {1, "d"}})
	if kept := s.commonest(t.Context(), s.list(t.Context(), 0), 3); kept.size() != 2 || kept.word(1) != "b" || kept.word(2) != "d" {
		t.Errorf("kept %v", kept)
	}
}

func TestKnownWordsDoNotAllocate(t *testing.T) {
	const body = "Short, incomprehensibilities, СКИДКА и 語"
	s := count([]text{{0, body}})
	f, logs := s.Fit(context.Background(), 1, tokens.Fitted), []float64{0}
	if n := testing.AllocsPerRun(100, func() { s.Add(0, body); f.Score(logs, body) }); n > 0 && !poolsLeak() {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkWords(b *testing.B) {
	texts := simulate(1, slices.Repeat([]int{20000}, 5), 0.1)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
	s := count(texts)
	f, logs := s.Fit(context.Background(), 5, tokens.Fitted), make([]float64, 5)
	for name, run := range map[string]func(){
		"count":        func() { count(texts) },
		"fit and save": func() { s.Decay(1); s.Fit(context.Background(), 5, tokens.Fitted); saved(s) },
		"score": func() {
			for _, t := range texts {
				f.Score(logs, t.body)
			}
		},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run()
			}
		})
	}
}

// poolsLeak reports whether sync.Pool drops things at random, as it does under the race detector.
func poolsLeak() bool {
	var pool sync.Pool
	for range 100 {
		if pool.Put(&pool); pool.Get() == nil {
			return true
		}
	}
	return false
}
