package graph

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/graph/internal/score"
	"github.com/occam/occam/graph/internal/search"
	"github.com/occam/occam/table"
)

// Kind names a network in a saved file.
const Kind = "network"

// Kind implements [occam.Model].
func (n *Network) Kind() string { return Kind }

// saved holds either a network as it was read, or the statistics of one that was learned.
type saved struct {
	BIF       string      `json:"bif,omitempty"`
	Score     Score       `json:"score,omitempty"`
	Case      table.Case  `json:"case,omitempty"`
	Level     float64     `json:"level,omitempty"`
	Variables []*variable `json:"variables,omitempty"`
	Findings  *findings   `json:"findings,omitempty"`
}

func (n *Network) saved() saved {
	return saved{Score: n.score, Case: n.rule, Level: n.level, Variables: n.variables}
}

// MarshalJSON saves the graph and its parameters.
func (n *Network) MarshalJSON() ([]byte, error) {
	if n.score != "" {
		return json.Marshal(n.saved())
	}
	var text strings.Builder
	if err := n.WriteBIF(&text); err != nil {
		return nil, err
	}
	return json.Marshal(saved{BIF: text.String()})
}

// MarshalJSON saves each family's counts or regressions, and what the search found. It saves no row of the data.
func (f *Fit) MarshalJSON() ([]byte, error) {
	s := f.saved()
	s.Findings = &f.found
	return json.Marshal(s)
}

// Decode restores a [*Fit] or a [*Network] from its MarshalJSON. It is the decoder of [Kind] for package modelfile.
func Decode(data []byte) (occam.Model, error) {
	var s saved
	if err := json.Unmarshal(data, &s); err != nil {
		return nil, err
	}
	if s.BIF != "" {
		n, err := ReadBIF(strings.NewReader(s.BIF))
		if err != nil {
			return nil, err
		}
		return n, nil
	}
	if err := s.check(); err != nil {
		return nil, err
	}
	n := newNetwork(s.Variables, s.Score, s.Case, s.Level)
	if s.Findings == nil {
		return n, nil
	}
	if !s.Findings.belongTo(n) {
		return nil, errors.New("its findings do not match its graph")
	}
	return newFit(n, *s.Findings), nil
}

func (s saved) check() error {
	if !slices.Contains([]Score{BDeu, Jeffreys, BGe}, s.Score) || occam.OneOf("", s.Case, table.FoldCase, table.KeepCase) != nil || occam.CheckLevel(s.Level) != nil {
		return errors.New("its settings are not valid")
	}
	if len(s.Variables) == 0 || len(s.Variables) > maxColumns || slices.Contains(s.Variables, nil) || !distinct(namesOf(s.Variables)) {
		return errors.New("its variables are not those of any table")
	}
	for _, v := range s.Variables {
		if !v.belongsTo(&Network{variables: s.Variables}) {
			return fmt.Errorf("the parameters of %.80q do not match its parents", v.Name)
		}
	}
	return checkAcyclic(s.Variables)
}

func distinct[T int | string](list []T) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(list)))) == len(list)
}

// increasing reports whether cells are, from 0 up to a limit.
func increasing(cells []int, limit float64) bool {
	return len(cells) > 0 && slices.IsSorted(cells) && distinct(cells) && cells[0] >= 0 && float64(cells[len(cells)-1]) < limit
}

func (v *variable) belongsTo(n *Network) bool {
	slopes := 0
	for _, parent := range v.Parents {
		if parent < 0 || parent >= len(n.variables) {
			return false
		}
		if !n.variables[parent].hasLevels() {
			slopes++
		}
	}
	combinations := n.combinations(v)
	if !distinct(v.Parents) || len(v.Parents) > search.MaxParents || !score.Fits(len(v.Levels), len(v.Parents), combinations) {
		return false
	}
	if v.hasLevels() {
		return slopes == 0 && len(v.Levels) <= table.MaxLevels && distinct(v.Levels) && !slices.Contains(v.Levels, "") &&
			increasing(v.Cells, combinations*float64(len(v.Levels))) && len(v.Counts) == len(v.Cells) && slices.Min(v.Counts) > 0
	}
	const largest = 1e30 // of anything standardised
	huge := func(x float64) bool { return math.Abs(x) > largest }
	unsound := func(r score.Regression) bool {
		return len(r.Slopes) != slopes || slices.ContainsFunc(r.Slopes, huge) || huge(r.Intercept) || r.Variance < 1/largest || huge(r.Variance)
	}
	var cells []int
	for _, line := range v.Lines {
		cells = append(cells, line.Cell)
	}
	return v.Levels == nil && v.SD > 0 && increasing(cells, combinations) && !slices.ContainsFunc(v.Lines, unsound) &&
		(v.Pooled != nil && !unsound(*v.Pooled) || v.Pooled == nil && float64(len(cells)) == combinations)
}

func (f *findings) belongTo(n *Network) bool {
	names, arrows := map[string]bool{}, map[Arrow]bool{}
	for _, name := range n.Names() {
		names[name] = true
	}
	for _, arrow := range n.Arrows() {
		arrows[arrow] = true
	}
	for i, e := range slices.Concat(f.Edges, f.Others) {
		if !names[e.From] || !names[e.To] || e.Forward < 0 || e.Forward > e.Probability || e.Probability > 1 || arrows[Arrow{e.From, e.To}] != (i < len(f.Edges)) {
			return false
		}
		delete(arrows, Arrow{e.From, e.To})
	}
	return len(arrows) == 0 && f.Rows > 0 && f.Skipped >= 0 && f.MaxParents >= 0 && f.Error >= 0 && slices.Contains([]Search{"", Exact, Heuristic}, f.Search)
}
