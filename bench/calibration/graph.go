package main

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/graph"
	"github.com/occam/occam/table"
)

var _ = register(study{
	command: "graph", truth: "a network of 7 numbers", runs: 300,
	trial: func(ctx context.Context, w *world, r *record) error {
		return newTrueNetwork(w, 7, w.between(0, 0.6), false).judgeEdges(ctx, r, w.rows(300, 20))
	},
}, study{
	command: "graph", truth: "a network of 7 columns of levels", runs: 300,
	conditions: []condition{usual, small, gaps},
	trial: func(ctx context.Context, w *world, r *record) error {
		return newTrueNetwork(w, 7, w.between(0, 0.6), true).judgeEdges(ctx, r, w.rows(1000, 40))
	},
}, study{
	command: "graph", truth: "40 numbers with few edges", runs: 12,
	conditions: []condition{usual, small},
	trial: func(ctx context.Context, w *world, r *record) error {
		return newTrueNetwork(w, 40, w.between(0, 0.04), false).judgeEdges(ctx, r, w.rows(100, 15))
	},
}, study{
	command: "query", truth: "a column of a new row, given half of the others", runs: 200,
	trial: func(ctx context.Context, w *world, r *record) error {
		for _, levels := range []bool{false, true} {
			n := newTrueNetwork(w, 6, w.between(0, 0.6), levels)
			fit, err := graph.Learner{}.Fit(ctx, w.observe(n.sample(w.rows(300, 20))...))
			if err != nil {
				return err
			}
			const questions = 20
			columns := slices.DeleteFunc(n.sample(questions), func(c table.Column) bool { return !slices.Contains(fit.Names(), c.Name) })
			for row := range questions {
				asked, given := columns[w.IntN(len(columns))], table.Row{}
				for _, c := range columns {
					if c.Name != asked.Name && w.chance(0.5) {
						given[c.Name] = c.Text(row)
					}
				}
				answer, err := fit.Query(ctx, given, asked.Name)
				if err != nil {
					continue // a level that the sample lacked
				}
				if b := answer.Beliefs[0]; !levels {
					r.covers("of a number", occam.Interval{Lower: b.Quantile(0.025), Upper: b.Quantile(0.975)}, asked.Values[row])
				} else if p := slices.Max(b.Probabilities); p > 0.5 {
					r.states("of a level", p, b.Probability(asked.Text(row)) == p)
				}
			}
		}
		return nil
	},
})

// A trueNetwork has its columns in an order that arrows follow, and their names in none.
type trueNetwork struct {
	*world
	names   []string
	parents [][]int
	// Numbers have slopes. Levels have their count, and a table of probabilities that fills as it is needed.
	slopes [][]float64
	levels []int
	tables map[[2]int][]float64
}

func newTrueNetwork(w *world, columns int, density float64, ofLevels bool) *trueNetwork {
	numbers := w.Perm(columns)
	n := &trueNetwork{world: w, names: draw(columns, func(j int) string { return fmt.Sprint("x", numbers[j]) }), tables: map[[2]int][]float64{}}
	for child := range columns {
		parents := slices.DeleteFunc(w.Perm(child), func(int) bool { return !w.chance(density) })
		n.parents = append(n.parents, parents)
		n.slopes = append(n.slopes, draw(len(parents), func(int) float64 { return math.Copysign(w.between(0.1, 1), w.NormFloat64()) }))
	}
	if ofLevels {
		n.levels = draw(columns, func(int) int { return 2 + w.IntN(2) })
	}
	return n
}

func (n *trueNetwork) sample(rows int) []table.Column {
	values := make([][]float64, len(n.names))
	return draw(len(values), func(j int) table.Column {
		values[j] = draw(rows, func(row int) (x float64) {
			if n.levels == nil {
				for i, parent := range n.parents[j] {
					x += n.slopes[j][i] * values[parent][row]
				}
				return x + n.noise()
			}
			cell := [2]int{j, 0}
			for _, parent := range n.parents[j] {
				cell[1] = cell[1]*n.levels[parent] + int(values[parent][row])
			}
			if n.tables[cell] == nil {
				n.tables[cell] = n.shares(n.levels[j], 1)
			}
			return float64(n.pick(n.tables[cell]...))
		})
		if n.levels == nil {
			return table.NumberColumn(n.names[j], values[j])
		}
		return table.LevelColumn(n.names[j], draw(rows, func(row int) string { return fmt.Sprint("l", values[j][row]) }))
	})
}

// judgeEdges records the edges that a fit lists as likelier than not.
func (n *trueNetwork) judgeEdges(ctx context.Context, r *record, rows int) error {
	fit, err := graph.Learner{}.Fit(ctx, n.observe(n.sample(rows)...))
	if err != nil {
		return err
	}
	var arrows []graph.Arrow
	for child, parents := range n.parents {
		for _, parent := range parents {
			arrows = append(arrows, graph.Arrow{From: n.names[parent], To: n.names[child]})
		}
	}
	truth := graphClass(arrows)
	for _, e := range slices.Concat(fit.Edges, fit.Others) {
		if e.Probability > 0.5 {
			r.states("of an edge", e.Probability, truth[[3]string{e.From, e.To}])
		}
	}
	r.wins("true class of graphs", maps.Equal(truth, graphClass(fit.Arrows())))
	return nil
}

// graphClass returns what equivalent graphs share: the pairs that are joined, and the pairs that are not but have a child.
func graphClass(arrows []graph.Arrow) map[[3]string]bool {
	class := map[[3]string]bool{}
	for _, a := range arrows {
		class[[3]string{a.From, a.To}], class[[3]string{a.To, a.From}] = true, true
	}
	for _, a := range arrows {
		for _, b := range arrows {
			if a.To == b.To && a.From != b.From && !class[[3]string{a.From, b.From}] {
				class[[3]string{a.From, b.From, a.To}] = true
			}
		}
	}
	return class
}
