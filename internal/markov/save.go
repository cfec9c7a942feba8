package markov

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam/internal/tokens"
)

type saved struct {
	Order  int      `json:"order"`
	Fixed  bool     `json:"fixed,omitempty"`
	States []string `json:"states"`
	// Each transition is a class, a state numbered from 1, the Order states before it (latest first; 0 is the start), and a count.
	Transitions [][]float64 `json:"transitions"`
}

// MarshalJSON writes the counts in an order that depends on nothing else.
func (s *Stats) MarshalJSON() ([]byte, error) {
	states, list := s.canonical()
	out := saved{s.Order(), s.fixed, states, make([][]float64, len(list))}
	for i, t := range list {
		row := append(make([]float64, 0, out.Order+3), float64(t.class))
		for _, state := range t.gram[:out.Order+1] {
			row = append(row, float64(state))
		}
		out.Transitions[i] = append(row, t.count)
	}
	return json.Marshal(out)
}

// UnmarshalJSON reads what MarshalJSON wrote, and refuses counts that no sequences could give.
func (s *Stats) UnmarshalJSON(data []byte) error {
	var in saved
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	empty, err := OfOrder(in.Order)
	if err != nil {
		return err
	}
	*s = *empty
	s.fixed = in.Fixed
	for i, state := range in.States {
		if s.number(state) != int32(i+1) {
			return fmt.Errorf("the state %.80q is listed twice", state)
		}
	}
	for _, row := range in.Transitions {
		if !s.restore(row) {
			return errors.New("a transition has an impossible class, state or count")
		}
	}
	return nil
}

func (s *Stats) restore(row []float64) bool {
	within := func(x float64, most int) bool { return 0 <= x && x <= float64(most) && x == math.Trunc(x) }
	if len(row) != s.Order()+3 || !within(row[0], tokens.MaxClasses-1) {
		return false
	}
	c, count := cell{class: int32(row[0])}, row[len(row)-1]
	for i, state := range row[1 : len(row)-1] {
		if !within(state, len(s.states)) {
			return false
		}
		c.gram[i] = int32(state)
	}
	start := slices.Index(c.gram[:], 0)
	if start == 0 || start > 0 && c.gram != c.gram.cut(start) || count <= 0 || count > tokens.MaxCount || s.counts[c] != 0 {
		return false
	}
	s.counts[c], s.classes = count, max(s.classes, int(c.class)+1)
	return true
}
