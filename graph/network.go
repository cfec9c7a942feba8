package graph

import (
	"fmt"
	"slices"
	"sync"

	"github.com/occam/occam"
	"github.com/occam/occam/graph/internal/dag"
	"github.com/occam/occam/graph/internal/infer"
	"github.com/occam/occam/graph/internal/score"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// A Network is a graph with the distribution of each variable given its
// parents. It never changes, and many goroutines may use it.
type Network struct {
	variables []*variable
	schema    table.Schema
	model     infer.Network
	// score is empty if the probabilities were given, not learned.
	score Score
	rule  table.Case
	level float64
}

// A variable has the statistics of its family, or else probabilities that were given.
type variable struct {
	Name    string   `json:"name"`
	Levels  []string `json:"levels,omitempty"`
	Parents []int    `json:"parents,omitempty"`
	// Cells are those of the family that have rows. The variable runs fastest, and then its last parent.
	Cells  []int   `json:"cells,omitempty"`
	Counts []int64 `json:"counts,omitempty"`
	// Mean and SD standardise a number.
	Mean float64 `json:"mean,omitempty"`
	SD   float64 `json:"sd,omitempty"`
	// Lines are those of the combinations of the parents' levels that have rows. The others take Pooled, of all rows.
	Lines  []score.Regression `json:"lines,omitempty"`
	Pooled *score.Regression  `json:"pooled,omitempty"`

	given  []float64
	finder func() func(label string) int
}

func (v *variable) hasLevels() bool { return len(v.Levels) > 0 }

func namesOf(variables []*variable) []string {
	names := make([]string, len(variables))
	for i, v := range variables {
		names[i] = v.Name
	}
	return names
}

// newNetwork takes variables that are known to be sound. Tables of levels are made when they are first needed.
func newNetwork(variables []*variable, s Score, rule table.Case, level float64) *Network {
	n := &Network{variables: variables, score: s, rule: rule, level: level}
	for _, v := range variables {
		node, field := infer.Node{Levels: len(v.Levels)}, table.Field{Name: v.Name, Kind: table.Levels}
		if v.hasLevels() {
			v.finder = sync.OnceValue(func() func(string) int { return newFinder(v.Levels, rule) })
			node.LogTable = sync.OnceValue(func() []float64 {
				logs := n.probabilities(v)
				simd.Log(logs, logs)
				return logs
			})
		} else {
			field.Kind, node.Lines = table.Numbers, n.lines(v)
		}
		n.schema, n.model.Nodes, n.model.Graph = append(n.schema, field), append(n.model.Nodes, node), append(n.model.Graph, v.Parents)
	}
	return n
}

// Names returns those of the variables, in the order of the table or file.
func (n *Network) Names() []string { return n.schema.Names() }

// Arrows returns those of the graph.
func (n *Network) Arrows() (arrows []Arrow) {
	for from, to := range n.model.Graph.Arrows {
		arrows = append(arrows, Arrow{n.schema[from].Name, n.schema[to].Name})
	}
	return arrows
}

func (n *Network) hasNumbers() bool {
	return slices.ContainsFunc(n.schema, func(f table.Field) bool { return f.Kind == table.Numbers })
}

// rows counts those that a variable was learned from, if it was.
func (v *variable) rows() (rows int64) {
	for _, count := range v.Counts {
		rows += count
	}
	for _, line := range v.Lines {
		rows += line.Rows
	}
	return rows
}

// warnOfRows says if answers are too sure, as they are from few rows.
func (n *Network) warnOfRows() []occam.Warning {
	if rows := n.variables[0].rows(); rows > 0 && (rows < fewRowsOfNumbers || rows < fewRowsOfLevels && n.score != BGe) {
		return []occam.Warning{occam.Warn("few-rows", "The network was learned from only %s. Its answers take the graph and its parameters as known, and so are too sure.", phrase.Count(rows, "row"))}
	}
	return nil
}

// combinations counts those of the levels of a variable's parents.
func (n *Network) combinations(v *variable) float64 {
	product := 1.0
	for _, parent := range v.Parents {
		product *= float64(max(1, len(n.variables[parent].Levels)))
	}
	return product
}

// probabilities returns a new table of the posterior means.
func (n *Network) probabilities(v *variable) []float64 {
	if v.given != nil {
		return slices.Clone(v.given)
	}
	ofCell, _ := score.Prior(n.score == Jeffreys, len(v.Levels), n.combinations(v))
	cells := slices.Repeat([]float64{ofCell}, int(n.combinations(v))*len(v.Levels))
	for i, cell := range v.Cells {
		cells[cell] += float64(v.Counts[i])
	}
	for row := range slices.Chunk(cells, len(v.Levels)) {
		simd.Scale(row, row, 1/simd.Sum(row))
	}
	return cells
}

func (n *Network) lines(v *variable) []*infer.Line {
	line := func(r score.Regression) *infer.Line {
		return &infer.Line{Intercept: r.Intercept, Slopes: r.Slopes, Variance: r.Variance}
	}
	lines := make([]*infer.Line, int(n.combinations(v)))
	if v.Pooled != nil {
		lines = slices.Repeat([]*infer.Line{line(*v.Pooled)}, len(lines))
	}
	for _, r := range v.Lines {
		lines[r.Cell] = line(r)
	}
	return lines
}

// newFinder matches labels with levels as reading a table does, and gives −1 for any other.
func newFinder(levels []string, rule table.Case) func(label string) int {
	exact, counts := map[string]int{}, map[string]float64{}
	for i, level := range levels {
		exact[level], counts[level] = i, 1
	}
	sets, err := table.Selection{Case: rule}.LevelSets(map[string]map[string]float64{"": counts})
	alike := map[int]int{}
	for i := 0; i < len(levels) && err == nil; i++ { // levels that are ambiguous must be spelled exactly
		alike[sets[""].Find(levels[i])] = i
	}
	return func(label string) int {
		if i, ok := exact[label]; ok {
			return i
		}
		if err != nil || sets[""].Find(label) < 0 {
			return -1
		}
		return alike[sets[""].Find(label)]
	}
}

// checkAcyclic names a cycle among the variables, if there is one.
func checkAcyclic(variables []*variable) error {
	var g dag.Graph
	for _, v := range variables {
		g = append(g, v.Parents)
	}
	if _, cycle := g.Order(); cycle != nil {
		return fmt.Errorf("it has a cycle, %s", spellCycle(cycle, func(i int) string { return variables[i].Name }))
	}
	return nil
}

// NetworkOf returns the network of a model that is a [*Fit] or a [*Network].
func NetworkOf(model occam.Model) (*Network, bool) {
	if fit, ok := model.(*Fit); ok {
		return fit.Network, true
	}
	n, ok := model.(*Network)
	return n, ok
}
