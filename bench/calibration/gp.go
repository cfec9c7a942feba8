package main

import (
	"context"
	"math"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/gp"
	"github.com/occam/occam/table"
)

var _ = register(study{
	command: "gp", truth: "nothing, a line or a curve, with or without a cycle", runs: 100,
	trial: func(ctx context.Context, w *world, r *record) error {
		trend, cyclic := w.pick(1.0/3, 1.0/3, 1.0/3), w.chance(0.5)
		slope, curve := w.between(2, 10), gpCurve(w, 1, w.between(0.1, 0.4))
		size, period, phase := w.between(1, 4), w.between(0.08, 0.25), w.Float64()
		sample := func(n int, from, to float64) []table.Column {
			x := draw(n, func(int) float64 { return w.between(from, to) })
			return []table.Column{table.NumberColumn("x", x), table.NumberColumn("y", draw(n, func(i int) float64 {
				y := []float64{0, slope * x[i], curve(x[i])}[trend] + w.noise()
				if cyclic {
					y += size * math.Sin(2*math.Pi*(x[i]/period+phase))
				}
				return y
			}))}
		}
		fit, err := gp.Process{Target: "y"}.Fit(ctx, w.observe(sample(w.rows(60, 12), 0, 1)...))
		if err != nil {
			return err
		}
		best, cycle := fit.Models[0].Name, 0.0
		for _, m := range fit.Models {
			if strings.Contains(m.Name, "periodic") {
				cycle += m.Probability
			}
		}
		curved := strings.Contains(best, "matern") || strings.Contains(best, "rbf") || strings.Contains(best, "rq") || strings.Contains(best, "linear * linear")
		r.wins("true kernel", strings.Contains(best, "periodic") == cyclic && curved == (trend == 2) && (curved || strings.Contains(best, "linear") == (trend == 1)))
		r.states("of a cycle", cycle, cyclic)
		if err := gpCovers(ctx, r, "of a new row", fit, sample(20, 0, 1)); err != nil {
			return err
		}
		return gpCovers(ctx, r, "of a row up to a quarter beyond", fit, sample(20, 1, 1.25))
	},
}, study{
	command: "gp", truth: "a surface over 0 to 3 of 4 features", runs: 60,
	trial: func(ctx context.Context, w *world, r *record) error {
		used := w.IntN(4)
		surface := gpCurve(w, used, w.between(0.3, 1))
		sample := func(n int) (columns []table.Column) {
			for _, name := range []string{"a", "b", "c", "d"} {
				columns = append(columns, table.NumberColumn(name, draw(n, func(int) float64 { return w.Float64() })))
			}
			return append(columns, table.NumberColumn("y", draw(n, func(i int) float64 {
				return surface(draw(used, func(j int) float64 { return columns[j].Values[i] })...) + w.noise()
			})))
		}
		fit, err := gp.Process{Target: "y"}.Fit(ctx, w.observe(sample(w.rows(60, 15))...))
		if err != nil {
			return err
		}
		return gpCovers(ctx, r, "of a new row", fit, sample(20))
	},
})

// gpCurve draws a function from nearly an rbf process with an sd of 1 to 5, as a sum of random waves.
func gpCurve(w *world, features int, length float64) func(x ...float64) float64 {
	const count = 50
	size := w.between(1, 5) * math.Sqrt(2.0/count)
	phases := draw(count, func(int) float64 { return w.between(0, 2*math.Pi) })
	rates := draw(count*features, func(int) float64 { return w.NormFloat64() / length })
	return func(x ...float64) (sum float64) {
		for i, angle := range phases {
			for j, v := range x {
				angle += rates[i*features+j] * v
			}
			sum += size * math.Cos(angle)
		}
		return sum
	}
}

// gpCovers predicts new rows, whose last column is the target.
func gpCovers(ctx context.Context, r *record, of string, fit *gp.Fit, rows []table.Column) error {
	answer, _, err := table.Predict(ctx, fit, whole(rows...), 0)
	if err != nil {
		return err
	}
	lower, _ := answer.Column("lower")
	upper, _ := answer.Column("upper")
	for i, y := range rows[len(rows)-1].Values {
		r.covers(of, occam.Interval{Lower: lower.Values[i], Upper: upper.Values[i]}, y)
	}
	return nil
}
