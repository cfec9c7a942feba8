package main

import (
	"context"
	"math"
	"slices"

	"github.com/occam/occam/hypothesis"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/table"
)

var _ = register(study{
	command: "test", truth: "an effect of up to one deviation, or as often none", runs: 2000,
	trial: func(ctx context.Context, w *world, r *record) error {
		n, effect := w.rows(50, 10), 0.0
		if w.chance(0.5) {
			effect = w.between(-1, 1)
		}
		arm := draw(2*n, func(i int) float64 { return float64(i % 2) })
		spread, rho, logOdds := w.between(1, 2), 0.8*effect, w.between(-2, 0)
		x := draw(n, func(int) float64 { return w.noise() })
		shifted := draw(2*n, func(i int) float64 { return effect*arm[i] + w.noise() })

		for _, c := range []struct {
			of    string
			test  hypothesis.Test
			y, by []float64
			truth float64
		}{
			{"of means", hypothesis.Test{}, draw(n, func(int) float64 { return effect + w.noise() }), x, effect},
			{"of means", hypothesis.Test{By: "by"},
				draw(2*n, func(i int) float64 { return effect*arm[i] + math.Pow(spread, arm[i]-0.5)*w.noise() }), arm, effect},
			{"of shares", hypothesis.Test{By: "by"}, draw(2*n, func(i int) float64 { return float64(testEvent(w, logOdds+effect*arm[i])) }),
				arm, special.Logistic(logOdds+effect) - special.Logistic(logOdds)},
			{"of a correlation", hypothesis.Test{By: "by"}, draw(n, func(i int) float64 { return rho*x[i] + math.Sqrt(1-rho*rho)*w.noise() }), x, rho},
			{"of quantiles", hypothesis.Test{By: "by", Quantile: w.between(0.5, 0.9)}, shifted, arm, effect},
		} {
			c.test.Values = []string{"y"}
			fit, err := c.test.Fit(ctx, w.observe(table.NumberColumn("y", c.y), table.NumberColumn("by", c.by)))
			if err != nil {
				return err
			}
			found := fit.Tests[0]
			r.covers(c.of, found.Interval, c.truth)
			r.states("of an effect", special.Logistic(found.LogBF), effect != 0)
			if effect == 0 {
				r.risks("false alarm at 5%", 0.05, found.PValue <= 0.05)
			}
		}
		return nil
	},
}, study{
	command: "test", truth: "three rates, with log odds up to 1 apart", runs: 1500,
	conditions: []condition{usual, small},
	trial: func(_ context.Context, w *world, r *record) error {
		n, middle := w.rows(500, 30), w.between(-3, 0)
		logOdds := draw(3, func(int) float64 { return middle + w.between(-0.5, 0.5) })
		rates, err := hypothesis.Options{}.Rates(draw(len(logOdds), func(i int) hypothesis.Count { return testCount(w, n, logOdds[i]) })...)
		for i, rate := range rates {
			if rate.PBest > 0.5 {
				r.states("`p_best`", rate.PBest, logOdds[i] == slices.Max(logOdds))
			}
		}
		return err
	},
})

// testEvent is 1 with these log odds, and else 0.
func testEvent(w *world, logOdds float64) int64 {
	return int64(w.pick(special.Logistic(-logOdds), special.Logistic(logOdds)))
}

func testCount(w *world, trials int, logOdds float64) (c hypothesis.Count) {
	for ; c.Trials < int64(trials); c.Trials++ {
		c.Events += testEvent(w, logOdds)
	}
	return c
}
