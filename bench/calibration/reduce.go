package main

import (
	"context"
	"fmt"

	"github.com/occam/occam/reduce"
	"github.com/occam/occam/table"
)

// reduceTrial draws loadings from weak to strong. For PCA all columns have one noise.
func reduceTrial(model reduce.Model) func(context.Context, *world, *record) error {
	return func(ctx context.Context, w *world, r *record) error {
		k, d, n, strength := w.IntN(4), 8+w.IntN(8), w.rows(300, 40), w.between(0.4, 1.2)
		factors := draw(k, func(int) []float64 { return draw(n, func(int) float64 { return w.noise() }) })
		columns := draw(d, func(j int) table.Column {
			loadings, sd := draw(k, func(int) float64 { return strength * w.NormFloat64() }), 1.0
			if model == reduce.Factor {
				sd = w.between(0.5, 1.5)
			}
			return table.NumberColumn(fmt.Sprint("x", j), draw(n, func(i int) float64 {
				value := sd * w.noise()
				for f, loading := range loadings {
					value += loading * factors[f][i]
				}
				return value
			}))
		})
		fit, err := reduce.Analysis{Model: model}.Fit(ctx, w.observe(columns...))
		if err != nil {
			return err
		}
		r.wins("true k", len(fit.Components) == k)
		r.states("of k", fit.Models[0].Probability, len(fit.Components) == k)
		return nil
	}
}

var _ = register(
	study{command: "reduce", truth: "0 to 3 factors in 8 to 15 columns, from weak to strong", runs: 100, trial: reduceTrial(reduce.Factor)},
	study{command: "reduce", truth: "the same with one noise, by `--model pca`", runs: 100, trial: reduceTrial(reduce.PCA)},
)
