package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam/occam/classify"
	"github.com/occam/occam/table"
)

var _ = register(study{
	command: "classify", truth: "2 to 4 classes shift some of 6 correlated columns", runs: 100,
	trial: func(ctx context.Context, w *world, r *record) error {
		shares, common := w.shares(2+w.IntN(3), 4), w.between(0, 0.8)
		matters := draw(6, func(int) bool { return w.chance(0.5) })
		shifts := draw(len(matters), func(j int) []float64 {
			size := w.between(0.1, 1.5)
			if !matters[j] {
				size = 0
			}
			return draw(len(shares), func(int) float64 { return size * w.NormFloat64() })
		})
		sample := func(n int) ([]string, []table.Column) {
			classes, shared := draw(n, func(int) int { return w.pick(shares...) }), draw(n, func(int) float64 { return w.noise() })
			return classNames(classes), draw(len(shifts), func(j int) table.Column {
				return table.NumberColumn(fmt.Sprint("x", j), draw(n, func(i int) float64 {
					return shifts[j][classes[i]] + common*shared[i] + math.Sqrt(1-common*common)*w.noise()
				}))
			})
		}
		classes, columns := sample(w.rows(200, 25))
		fit, err := classify.Classifier{Target: "y"}.Fit(ctx, w.observe(append(columns, table.LevelColumn("y", classes))...))
		if err != nil {
			return err
		}
		for j, feature := range fit.Features {
			r.states("that a column matters", 1/(1+math.Exp(-feature.LogBF)), matters[j])
		}
		classes, columns = sample(100)
		return classifyNewRows(ctx, r, fit, w.observe(columns...), classes)
	},
}, study{
	command: "classify", truth: "texts of 3 topics, whose words repeat", runs: 60,
	conditions: []condition{usual, small},
	trial: func(ctx context.Context, w *world, r *record) error {
		shares, telling, repeats := w.shares(3, 4), w.between(0, 0.3), w.between(0, 0.4)
		zipf := func(words float64) int { return int(math.Pow(words, w.Float64())) }
		sample := func(n int) ([]string, table.Column) {
			classes := draw(n, func(int) int { return w.pick(shares...) })
			return classNames(classes), table.LevelColumn("body", draw(n, func(i int) string {
				words := make([]string, 5+w.IntN(30))
				for at := range words {
					switch {
					case at > 0 && w.chance(repeats):
						words[at] = words[w.IntN(at)]
					case w.chance(telling):
						words[at] = fmt.Sprint("w", 10+3*zipf(100)+classes[i])
					default:
						words[at] = fmt.Sprint("w", zipf(2000))
					}
				}
				return strings.Join(words, " ")
			}))
		}
		classes, texts := sample(w.rows(300, 30))
		fit, err := classify.Classifier{Target: "y", Text: []string{"body"}}.Fit(ctx, whole(texts, table.LevelColumn("y", classes)))
		if err != nil {
			return err
		}
		classes, texts = sample(100)
		return classifyNewRows(ctx, r, fit, whole(texts), classes)
	},
}, study{
	command: "classify", truth: "chains of order 0 to 3 over 2 to 5 states", runs: 200,
	conditions: []condition{usual, small},
	trial: func(ctx context.Context, w *world, r *record) error {
		order, states, evenness, tables := w.IntN(4), 2+w.IntN(4), 1+w.IntN(10), map[string][]float64{}
		classes := classNames(draw(w.rows(100, 8), func(i int) int { return i % 2 }))
		paths := draw(len(classes), func(i int) string {
			path := make([]string, 5+w.IntN(20))
			for at := range path {
				history := classes[i] + strings.Join(path[max(0, at-order):at], "")
				if tables[history] == nil {
					tables[history] = w.shares(states, evenness)
				}
				path[at] = fmt.Sprint(w.pick(tables[history]...))
			}
			return strings.Join(path, " ")
		})
		fit, err := classify.Classifier{Target: "y", Sequence: "path", Model: classify.Naive}.Fit(ctx, whole(table.LevelColumn("path", paths), table.LevelColumn("y", classes)))
		if err != nil {
			return err
		}
		for _, t := range fit.Result(0).Tables {
			if t.Name == "orders" {
				probabilities := draw(len(t.Rows), func(i int) float64 { return t.Rows[i][slices.Index(t.Columns, "probability")].(float64) })
				best := slices.Index(probabilities, slices.Max(probabilities))
				r.wins("true order", best == order)
				r.states("of an order", probabilities[best], best == order)
			}
		}
		return nil
	},
})

func classNames(classes []int) []string {
	return draw(len(classes), func(i int) string { return fmt.Sprint("c", classes[i]) })
}

// shares draws from a symmetric Dirichlet distribution.
func (w *world) shares(n, concentration int) []float64 {
	shares, sum := make([]float64, n), 0.0
	for i := range n * concentration {
		x := w.ExpFloat64()
		shares[i%n], sum = shares[i%n]+x, sum+x
	}
	return draw(n, func(i int) float64 { return shares[i] / sum })
}

// classifyNewRows records the probability of each row's likeliest class, where that is over ½.
func classifyNewRows(ctx context.Context, r *record, fit *classify.Fit, rows *table.Table, truth []string) error {
	fields, err := rows.Schema().Match(fit.Inputs())
	if err != nil {
		return err
	}
	return rows.Scan(ctx, table.Request{Fields: fields, MinRows: len(truth)}, func(batch *table.Batch) (func() error, error) {
		answers, _, err := fit.PredictBatch(batch, 0)
		for row := 0; row < batch.Rows && err == nil; row++ {
			if p := answers[1+answers[0].Codes[row]].Values[row]; p > 0.5 {
				r.states("of a new row's class", p, answers[0].Text(row) == truth[row])
			}
		}
		return nil, err
	})
}
