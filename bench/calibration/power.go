package main

import (
	"context"
	"math"

	"github.com/occam/occam/hypothesis"
	"github.com/occam/occam/power"
	"github.com/occam/occam/table"
)

var _ = register(study{
	command: "power", truth: "a study planned for 80% power, then given to `test`", runs: 1500,
	conditions: []condition{usual, small, skewed, heavy},
	trial: func(ctx context.Context, w *world, r *record) error {
		const target = 0.8
		size, base := w.between(0.3, 0.6), w.between(0.1, 0.4)
		if w.condition == small {
			size = w.between(1, 1.6)
		}
		inTurn := func(i int) float64 { return float64(i % 2) }
		for _, c := range []struct {
			design power.Study
			effect float64
			groups int
			by     func(i int) float64
			y      func(effect, by float64) float64
		}{
			{power.Study{Design: power.T}, size, 2, inTurn, func(effect, arm float64) float64 { return effect*arm + w.noise() }},
			{power.Study{Design: power.Proportions, Base: base}, size / 3, 2, inTurn,
				func(effect, arm float64) float64 { return float64(w.pick(1-base-effect*arm, base+effect*arm)) }},
			{power.Study{Design: power.Correlation}, size / 2, 1, func(int) float64 { return w.noise() },
				func(rho, x float64) float64 { return rho*x + math.Sqrt(1-rho*rho)*w.noise() }},
		} {
			plan, err := c.design.SampleSize(c.effect, target)
			if err != nil {
				return err
			}
			by := draw(c.groups*int(plan.N), c.by)
			y := draw(len(by), func(i int) float64 { return c.y(c.effect, by[i]) })
			fit, err := hypothesis.Test{Values: []string{"y"}, By: "by"}.Fit(ctx, whole(table.NumberColumn("y", y), table.NumberColumn("by", by)))
			r.promises("80% power of `"+string(plan.Design)+"`", target, err == nil && fit.Tests[0].PValue <= plan.Alpha)
		}
		return nil
	},
})
