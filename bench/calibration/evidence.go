package main

import (
	"context"
	"math"

	"github.com/occam/occam/custom"
	"github.com/occam/occam/family"
	"github.com/occam/occam/table"
)

var _ = register(study{
	command: "evidence", truth: "a line or a decay, drawn from its priors", runs: 25,
	trial: func(ctx context.Context, w *world, r *record) error {
		const priors = "; a ~ normal(0, 2); b ~ lognormal(0, 0.5); s ~ lognormal(0, 0.5)"
		theta := map[string]float64{"a": 2 * w.NormFloat64(), "b": math.Exp(w.NormFloat64() / 2), "s": math.Exp(w.NormFloat64() / 2)}
		truth, t := []string{"line", "decay"}[w.IntN(2)], draw(w.rows(40, 8), func(int) float64 { return w.between(0, 3) })
		y := draw(len(t), func(i int) float64 {
			fall := theta["b"] * t[i]
			return theta["a"]*map[string]float64{"line": 1 - fall, "decay": math.Exp(-fall)}[truth] + theta["s"]*w.noise()
		})
		fit, err := custom.Comparison{Seed: w.Uint64(), Models: []string{
			"line: y ~ normal(a*(1 - b*t), s)" + priors, "decay: y ~ normal(a*exp(-b*t), s)" + priors,
		}}.Fit(ctx, w.observe(table.NumberColumn("t", t), table.NumberColumn("y", y)))
		if err != nil {
			return err
		}
		r.wins("true model", fit.Models[0].Name == truth)
		r.states("of a model", fit.Models[0].Probability, fit.Models[0].Name == truth)
		for _, e := range fit.Parameters(truth, 0) {
			of := "of a coefficient"
			if e.Name == "s" {
				of = "of the noise"
			}
			r.covers(of, e.Interval, theta[e.Name])
		}
		return nil
	},
}, study{
	command: "evidence", truth: "counts whose evidence has a closed form", runs: 200,
	conditions: []condition{usual},
	trial: func(ctx context.Context, w *world, r *record) error {
		const shape, rate = 2, 0.5
		law := family.Poisson{Rate: family.Gamma{Shape: shape, Rate: rate}.Sample(w.Rand)}
		counts := draw(1+w.IntN(100), func(int) float64 { return law.Sample(w.Rand) })
		fit, err := custom.Comparison{Seed: w.Uint64(), Models: []string{"steady: y ~ poisson(m); m ~ gamma(2, 0.5)"}}.
			Fit(ctx, whole(table.NumberColumn("y", counts)))
		if err != nil {
			return err
		}
		// Each count's predictive, given those before it, is a negative binomial.
		exact, total := 0.0, 0.0
		for i, count := range counts {
			exact += family.NegativeBinomial{R: shape + total, P: 1 - 1/(rate+float64(i)+1)}.LogDensity(count)
			total += count
		}
		found := fit.Models[0].Evidence
		r.promises("truth within two errors", 0.95, math.Abs(found.Log-exact) <= 2*found.Error)
		return nil
	},
})
