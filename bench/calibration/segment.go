package main

import (
	"context"
	"fmt"
	"math"

	"github.com/occam/occam/segment"
	"github.com/occam/occam/table"
)

var _ = register(study{
	command: "segment", truth: "1 to 3 laws in 2 features, from alike to far apart", runs: 40,
	trial: func(ctx context.Context, w *world, r *record) error {
		const newRows = 20
		k, n, apart, steepness := 1+w.IntN(3), w.rows(200, 40), w.between(1, 4), w.between(0, 2)
		line := func(scale float64) func(a, b float64) float64 {
			beta := draw(3, func(int) float64 { return scale * w.NormFloat64() })
			return func(a, b float64) float64 { return beta[0] + beta[1]*a + beta[2]*b }
		}
		laws := draw(k, func(int) func(a, b float64) float64 { return line(apart) })
		odds := draw(k, func(int) func(a, b float64) float64 { return line(steepness) })
		sds, normal := draw(k, func(int) float64 { return w.between(0.5, 1.5) }), func(int) float64 { return w.NormFloat64() }
		a, b := draw(n+newRows, normal), draw(n+newRows, normal)
		y := draw(n+newRows, func(i int) float64 {
			weights, total := draw(k, func(c int) float64 { return math.Exp(odds[c](a[i], b[i]) - odds[c](0, 0)) }), 0.0
			for _, weight := range weights {
				total += weight
			}
			c := w.pick(draw(k, func(c int) float64 { return weights[c] / total })...)
			return laws[c](a[i], b[i]) + sds[c]*w.noise()
		})
		fit, err := segment.Multimodel{Target: "y"}.Fit(ctx, w.observe(table.NumberColumn("y", y[:n]), table.NumberColumn("a", a[:n]), table.NumberColumn("b", b[:n])))
		if err != nil {
			return err
		}
		r.wins("true k", len(fit.Segments) == k)
		r.states("of k", fit.Probability, len(fit.Segments) == k)
		for i := n; i < n+newRows; i++ {
			prediction, err := fit.Predict(table.Row{"a": a[i], "b": b[i]})
			if err != nil {
				return err
			}
			r.covers("of a new row", prediction.Interval, y[i])
		}
		return nil
	},
}, study{
	command: "segment", truth: "`--by` on 2 to 20 uneven groups of one law", runs: 500,
	trial: func(ctx context.Context, w *world, r *record) error {
		var x, y []float64
		var groups []string
		for g := range 2 + w.IntN(19) {
			centre, sd := w.NormFloat64(), w.between(0.5, 1.5)
			for range int(float64(w.rows(40, 8)) * w.between(0.5, 1.5)) {
				x, groups = append(x, centre+w.NormFloat64()), append(groups, fmt.Sprint("g", g))
				y = append(y, x[len(x)-1]+sd*w.noise())
			}
		}
		fit, err := segment.Multimodel{Target: "y", By: "group"}.Fit(ctx, w.observe(table.NumberColumn("y", y), table.NumberColumn("x", x), table.LevelColumn("group", groups)))
		if err != nil {
			return err
		}
		r.risks("false split at 5%", 0.05, len(fit.Segments) > 1)
		return nil
	},
})
