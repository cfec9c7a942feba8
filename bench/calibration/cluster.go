package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam/cluster"
	"github.com/occam/occam/table"
)

var _ = register(study{
	command: "cluster", truth: "1 to 4 clusters in 2 to 4 columns, from overlapping to far apart", runs: 40,
	trial: func(ctx context.Context, w *world, r *record) error {
		k, d, n, apart := 1+w.IntN(4), 2+w.IntN(3), w.rows(200, 40), w.between(2, 6)
		weights, total := draw(k, func(int) float64 { return w.between(1, 3) }), 0.0
		for _, weight := range weights {
			total += weight
		}
		weights = draw(k, func(c int) float64 { return weights[c] / total })
		// The second half of the rows is not fitted.
		homes := draw(2*n, func(int) int { return w.pick(weights...) })
		var fitted, fresh []table.Column
		before := make([]float64, 2*n)
		for j := range d {
			centres, sds := draw(k, func(int) float64 { return apart * w.NormFloat64() }), draw(k, func(int) float64 { return w.between(0.5, 1.5) })
			slopes := draw(k, func(int) float64 { return w.between(-0.7, 0.7) })
			values := draw(2*n, func(i int) float64 {
				before[i] = slopes[homes[i]]*before[i] + sds[homes[i]]*w.noise()
				return centres[homes[i]] + before[i]
			})
			name := fmt.Sprint("x", j)
			fitted, fresh = append(fitted, table.NumberColumn(name, values[:n])), append(fresh, table.NumberColumn(name, values[n:]))
		}
		fit, err := cluster.Mixture{}.Fit(ctx, w.observe(fitted...))
		if err != nil {
			return err
		}
		// The answer leads with the groups, and gives odds only if each is one cluster.
		r.wins("true k as `groups`, which the answer leads with,", fit.Groups == k)
		r.wins("true k as `k`", len(fit.Clusters) == k)
		if fit.Groups == len(fit.Clusters) {
			r.states("of k, where the answer gives odds", fit.Probability, fit.Groups == k)
		}
		if len(fit.Clusters) != k || k == 1 {
			return nil
		}
		answers, _, err := table.Predict(ctx, fit, w.observe(fresh...), 0)
		if err != nil {
			return err
		}
		// A cluster stands for the true one that it has most of.
		homes, held := homes[n:], draw(k, func(int) []float64 { return make([]float64, k) })
		likeliest, chances := clusterValues(answers, "cluster"), draw(k, func(c int) []float64 { return clusterValues(answers, fmt.Sprint("p_", c+1)) })
		for i, home := range homes {
			for c := range k {
				held[c][home] += chances[c][i]
			}
		}
		for i, home := range homes {
			if c := int(likeliest[i]) - 1; !math.IsNaN(likeliest[i]) {
				r.states("of a new row's cluster, if k is right", chances[c][i], held[c][home] == slices.Max(held[c]))
			}
		}
		return nil
	},
})

func clusterValues(answers *table.Table, name string) []float64 {
	column, _ := answers.Column(name)
	return column.Values
}
