package markov

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/tokens"
)

// A Scorer gives the likelihood of sequences in each class. It is immutable.
type Scorer struct {
	// Orders are those that were weighed, from the lowest, and Chosen is the best.
	Orders []Order
	Chosen Order
	// LogFactor is the log Bayes factor of a chain for each class against one for all, each of its best order.
	LogFactor float64

	classes int
	states  []string
	numbers map[string]int32
	// A transition's probability is (count + α)/(history's count + states·α): 1/states,
	// times a factor from each of these for the classes that have seen it or its history.
	transitions, histories map[gram][]factor
	logUniform             float64
}

type factor struct {
	class      int
	count, log float64
}

// Fit chooses the order and estimates the transitions of so many classes, at least [Stats.Classes].
func (s *Stats) Fit(classes int, smoothing tokens.Smoothing) *Scorer {
	states, list := s.canonical()
	f := &Scorer{classes: classes, states: states, numbers: map[string]int32{}, logUniform: -math.Log(float64(len(states)))}
	for i, state := range states {
		f.numbers[state] = int32(i + 1)
	}
	c, lowest, fitted := newChains(len(states), list), 0, smoothing == tokens.Fitted
	if s.fixed {
		lowest = s.Order()
	}
	f.Orders, f.Chosen = c.rank(lowest, s.Order(), fitted)
	_, pooled := c.pooled().rank(lowest, s.Order(), fitted)
	f.LogFactor = f.Chosen.LogEvidence - pooled.LogEvidence
	alpha := f.Chosen.Concentration
	if !fitted {
		alpha = smoothing.Concentration()
	}
	f.transitions = factors(c.transitions, f.Chosen.Order+1, alpha, 1)
	f.histories = factors(c.histories, f.Chosen.Order, alpha*float64(len(states)), -1)
	return f
}

// factors holds (1 + count/α) to this power, for the grams of a length.
func factors(list []transition, length int, alpha, power float64) map[gram][]factor {
	all := map[gram][]factor{}
	sums(list, length, func(t transition) {
		all[t.gram] = append(all[t.gram], factor{int(t.class), t.count, power * math.Log1p(t.count/alpha)})
	})
	return all
}

// States returns the number of states seen in training.
func (f *Scorer) States() int { return len(f.states) }

// Score adds the log likelihood of a sequence to each class's element of dst, and
// returns how many of its states it knew. It skips the others, and does not allocate.
func (f *Scorer) Score(dst []float64, sequence string) (known int) {
	var h History
	for state := range strings.FieldsSeq(sequence) {
		if f.Step(dst, &h, state) {
			known++
		}
	}
	return known
}

// Step is Score for the next state of a sequence. A history with an unseen state is like any other unseen one.
func (f *Scorer) Step(dst []float64, h *History, state string) (known bool) {
	number, known := f.numbers[state]
	if !known {
		number = -1
	}
	if h.latest = h.latest.then(number, f.Chosen.Order); known {
		f.add(dst, h.latest)
	}
	return known
}

func (f *Scorer) add(dst []float64, g gram) {
	for c := range f.classes {
		dst[c] += f.logUniform
	}
	for _, list := range [...][]factor{f.transitions[g], f.histories[g.history()]} {
		for _, x := range list {
			dst[x.class] += x.log
		}
	}
}

// name spells a gram of known states, like "home cart → pay" or "(start) → home".
func (f *Scorer) name(g gram) string {
	var parts []string
	for i, state := range g[:f.Chosen.Order+1] {
		if i == 1 {
			parts = append(parts, "→")
		}
		if state == 0 {
			parts = append(parts, "(start)")
			break
		}
		parts = append(parts, f.states[state-1])
	}
	slices.Reverse(parts)
	return strings.Join(parts, " ")
}

// Explain returns the n transitions of a sequence that moved the odds of a class against a rival most.
func (f *Scorer) Explain(sequence string, class, rival, n int) []tokens.Clue {
	return f.ExplainStates(strings.Fields(sequence), class, rival, n)
}

// ExplainStates is Explain for states that are already apart, as in an event log.
func (f *Scorer) ExplainStates(states []string, class, rival, n int) []tokens.Clue {
	var h History
	logOdds, logs := map[string]float64{}, make([]float64, f.classes)
	for _, state := range states {
		clear(logs)
		if f.Step(logs, &h, state); logs[class] != logs[rival] {
			logOdds[f.name(h.latest)] += logs[class] - logs[rival]
		}
	}
	return tokens.Strongest(logOdds, n)
}

// Telling returns each class's n most telling transitions, with their odds against the mean of the other classes.
func (f *Scorer) Telling(n int) [][]tokens.Clue {
	podiums, p, counts := tokens.NewPodiums(f.classes, n), make([]float64, f.classes), make([]float64, f.classes)
	for _, g := range slices.SortedFunc(maps.Keys(f.transitions), func(a, b gram) int { return slices.Compare(a[:], b[:]) }) {
		clear(p)
		clear(counts)
		f.add(p, g)
		simd.Exp(p, p)
		for _, x := range f.transitions[g] {
			counts[x.class] = x.count
		}
		podiums.Offer(p, counts, func() string { return f.name(g) })
	}
	return podiums.Clues
}
