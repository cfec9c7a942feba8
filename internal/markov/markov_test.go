package markov

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/occam/occam/internal/tokens"
)

type sequence struct {
	class  int
	states []string
}

// simulate draws sequences in which a state mostly repeats the one lag steps back, plus shift times the class.
func simulate(n, states, lag, shift int) (all []sequence) {
	random := rand.New(rand.NewPCG(uint64(n), 2))
	for i := range n {
		s, numbers := sequence{class: i % 3}, make([]int, 1+random.IntN(30))
		for t := range numbers {
			if numbers[t] = random.IntN(states); lag > 0 && t >= lag && random.Float64() < 0.7 {
				numbers[t] = (numbers[t-lag] + shift*s.class) % states
			}
			s.states = append(s.states, fmt.Sprint("s", numbers[t]))
		}
		all = append(all, s)
	}
	return all
}

func count(s *Stats, all []sequence) *Stats {
	for _, q := range all {
		s.Add(q.class, strings.Join(q.states, " "))
	}
	return s
}

func encoded(s *Stats) []byte {
	data, _ := json.Marshal(s)
	return data
}

// byChainRule multiplies the probability of each state given all that came before.
func byChainRule(all []sequence, states, order int, alpha float64) (log float64) {
	seen := map[string]float64{}
	for _, q := range all {
		for t, state := range q.states {
			history := fmt.Sprint(q.class, q.states[max(0, t-order):t])
			log += math.Log((seen[history+state] + alpha) / (seen[history] + float64(states)*alpha))
			seen[history+state]++
			seen[history]++
		}
	}
	return log
}

func TestEvidenceIsTheChainRule(t *testing.T) {
	all := simulate(30, 4, 1, 1)
	s := count(new(Stats), all)
	for order, got := range s.Fit(3, tokens.Jeffreys).Orders {
		if want := byChainRule(all, 4, order, 0.5); math.Abs(got.LogEvidence-want) > 1e-9 {
			t.Errorf("order %d: got %v, want %v", order, got.LogEvidence, want)
		}
	}
	for order, got := range s.Fit(3, tokens.Fitted).Orders[:3] {
		var ratio float64
		for u := -15.0; u < 20; u += 0.1 {
			alpha := math.Exp(u)
			ratio += 0.1 * alpha * 0.5 / (alpha + 0.5) / (alpha + 0.5) * math.Exp(byChainRule(all, 4, order, alpha)-got.LogEvidence)
		}
		if math.Abs(ratio-1) > 1e-5 {
			t.Errorf("order %d: the integral over the concentration is %v times its evidence", order, ratio)
		}
	}
}

func TestTheOrderAndTheDependenceAreFound(t *testing.T) {
	for lag := range 5 {
		for shift := range 2 {
			f := count(new(Stats), simulate(900, 3, lag, shift)).Fit(3, tokens.Fitted)
			if lag > 0 && (f.Chosen.Order != lag || f.LogFactor > 0 != (shift > 0)) || lag == 0 && (f.Chosen.Concentration < 20 || f.LogFactor > 3) {
				t.Errorf("lag %d, shift %d: chose %+v, with log factor %v", lag, shift, f.Chosen, f.LogFactor)
			}
		}
	}
}

func TestScoresByHand(t *testing.T) {
	s, _ := OfOrder(1)
	s.Add(0, "x y x z")
	s.Add(1, " y  y x")
	f, logs := s.Fit(3, tokens.Jeffreys), make([]float64, 3)
	known := f.Score(logs, "x z unseen y")
	for c, want := range []float64{1.5 / 2.5 * 1.5 / 3.5 / 3, 0.5 / 2.5 / 3 / 3, 1.0 / 27} {
		if known != 3 || math.Abs(logs[c]-math.Log(want)) > 1e-12 {
			t.Errorf("class %d: %v from %d states, want %v", c, logs[c], known, math.Log(want))
		}
	}
	clues := f.Explain("x z unseen y", 0, 1, 5)
	if len(clues) != 2 || clues[0].Name != "(start) → x" || clues[1].Name != "x → z" || math.Abs(clues[0].LogOdds+clues[1].LogOdds-logs[0]+logs[1]) > 1e-12 {
		t.Errorf("clues %v", clues)
	}
	if telling := f.Telling(1); telling[0][0].Name != "(start) → x" || telling[1][0].Name != "(start) → y" || telling[2] != nil {
		t.Errorf("telling %v", telling)
	}
	clear(logs)
	if s.Fit(3, tokens.Frequency).Score(logs, "x y"); math.Abs(logs[0]-math.Log(0.5)) > 1e-8 || !(-99 < logs[1] && logs[1] < -20) {
		t.Errorf("frequencies give %v", logs)
	}
	if n := testing.AllocsPerRun(10, func() { s.Add(0, "x y"); f.Score(logs, "x y") }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestNothingToLearnFrom(t *testing.T) {
	for _, all := range [][]sequence{nil, {{0, []string{"a"}}}, {{0, []string{"a", "a"}}, {1, []string{"a"}}}} {
		f, logs := count(new(Stats), all).Fit(2, tokens.Fitted), make([]float64, 2)
		if f.Score(logs, "a b a"); f.Chosen.Order != 0 || !(math.Abs(logs[0])+math.Abs(logs[1])+math.Abs(f.LogFactor) < 1e-12) {
			t.Errorf("%v: chose %+v, and scores %v", all, f.Chosen, logs)
		}
	}
}

func TestEveryRouteGivesTheSameCounts(t *testing.T) {
	for states, order := range map[int]int{3: 5, 40: 3} { // 40 outgrow the room of orders 5 and 4, but not in either half
		all := simulate(5500, states, 0, 0)
		whole := count(new(Stats), all)
		if whole.Order() != order {
			t.Errorf("%d states reach order %d", states, whole.Order())
		}
		merged, turned := count(new(Stats), all[2700:]), new(Stats)
		for _, q := range all[:2700] {
			count(turned, []sequence{{(q.class + 1) % 3, q.states}})
		}
		merged.Merge(turned, []int{2, 0, 1})

		log, histories := new(Stats), make([]History, len(all))
		for t := range 30 {
			for id, q := range all {
				if t < len(q.states) {
					log.Step(&histories[id], q.class, q.states[t])
				}
			}
		}
		taken := new(Stats)
		taken.Take(count(new(Stats), all[2700:]), nil)
		taken.Take(turned, []int{2, 0, 1})
		want, loaded := encoded(whole), new(Stats)
		if err := json.Unmarshal(want, loaded); err != nil {
			t.Fatal(err)
		}
		for name, s := range map[string]*Stats{"merged": merged, "event log": log, "taken": taken, "loaded": loaded} {
			if !bytes.Equal(encoded(s), want) {
				t.Errorf("%d states: %s differs", states, name)
			}
		}
		if !slices.Equal(loaded.Fit(3, tokens.Fitted).Orders, whole.Fit(3, tokens.Fitted).Orders) {
			t.Errorf("%d states: the evidence differs once loaded", states)
		}
	}
}

func TestDecay(t *testing.T) {
	s, _ := OfOrder(1)
	s.Add(0, "b a")
	s.Decay(0.25)
	s.Add(0, "b")
	if got, want := string(encoded(s)), `{"order":1,"fixed":true,"states":["a","b"],"transitions":[[0,1,2,0.25],[0,2,0,1.25]]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for i := range 5000 {
		s.Decay(0.5)
		s.Add(0, fmt.Sprint(i))
	}
	if f := s.Fit(1, tokens.Fitted); f.States() != 20 || len(s.counts) > 40 {
		t.Errorf("%d states are remembered, and %d counts stored", f.States(), len(s.counts))
	}
}

func TestDamagedCountsAreRefused(t *testing.T) {
	documents := []string{`[]`, `{"order":8}`, `{"order":-1}`, `{"states":["a","a"]}`}
	for _, row := range []string{"", "0,1,1,1", "-1,1,1,1,1", "0,0,0,0,1", "0,2,1,1,1", "0,1,0.5,0,1", "0,1,0,1,1", "0,1,1,1,0", "0,1,1,1,1e300", "0,1,0,0,1],[0,1,0,0,1"} {
		documents = append(documents, `{"order":2,"states":["a"],"transitions":[[`+row+`]]}`)
	}
	for _, data := range documents {
		if json.Unmarshal([]byte(data), new(Stats)) == nil {
			t.Errorf("%s was read", data)
		}
	}
}

func BenchmarkCountAndFit(b *testing.B) {
	for _, states := range []int{8, 50, 5000} {
		all := simulate(65000, states, 1, 1)
		b.Run(fmt.Sprint(states, " states"), func(b *testing.B) {
			for b.Loop() {
				count(new(Stats), all).Fit(3, tokens.Fitted)
			}
		})
	}
}
