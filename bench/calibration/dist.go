package main

import (
	"context"
	"math"

	"github.com/occam/occam/dist"
	"github.com/occam/occam/family"
	"github.com/occam/occam/table"
)

var _ = register(study{
	command: "dist", truth: "one of nine families", runs: 150,
	conditions: []condition{usual, small, gaps},
	trial: func(ctx context.Context, w *world, r *record) error {
		spread := func(low, high float64) float64 { return low * math.Pow(high/low, w.Float64()) }
		truths := []struct {
			name  string
			theta []float64
		}{
			{"normal", []float64{w.between(0, 10), spread(1, 3)}}, {"lognormal", []float64{w.between(-2, 2), spread(0.3, 1.5)}},
			{"exponential", []float64{spread(0.1, 10)}}, {"gamma", []float64{spread(0.5, 10), spread(0.1, 10)}},
			{"weibull", []float64{spread(0.5, 5), spread(0.1, 10)}}, {"inverse-gaussian", []float64{spread(1, 3), spread(1, 10)}},
			{"poisson", []float64{spread(1, 30)}}, {"geometric", []float64{w.between(0.1, 0.6)}},
			{"negative-binomial", []float64{spread(0.5, 10), w.between(0.1, 0.5)}},
		}
		truth := truths[w.IntN(len(truths))]
		f, err := family.Lookup(truth.name, nil)
		if err != nil {
			return err
		}
		law := f.At(truth.theta)
		fit, err := distPredicts(ctx, w, r, func(int) float64 { return law.Sample(w.Rand) })
		if err != nil {
			return err
		}
		r.wins("true family", fit.Models[0].Name == truth.name)
		r.states("of a family", fit.Models[0].Probability, fit.Models[0].Name == truth.name)
		if posterior := fit.Posterior(truth.name); posterior != nil {
			for i, p := range posterior.Parameters {
				r.promises("95% interval of a parameter", 0.95, p.Quantile(0.025) <= truth.theta[i] && truth.theta[i] <= p.Quantile(0.975))
			}
		}
		return nil
	},
}, study{
	command: "dist", truth: "no family of the catalogue", runs: 200,
	conditions: []condition{skewed, heavy},
	trial: func(ctx context.Context, w *world, r *record) error {
		centre := w.between(0, 5)
		_, err := distPredicts(ctx, w, r, func(int) float64 { return centre + w.noise() })
		return err
	},
})

// distPredicts fits a sample, and scores more values.
func distPredicts(ctx context.Context, w *world, r *record, value func(int) float64) (*dist.Fit, error) {
	fit, err := dist.Comparison{}.Fit(ctx, w.observe(table.NumberColumn("x", draw(w.rows(200, 15), value))))
	if err != nil {
		return nil, err
	}
	for _, x := range draw(10, value) {
		r.promises("95% interval of a new value", 0.95, fit.Predict(x).Tail >= 0.05)
	}
	return fit, nil
}
