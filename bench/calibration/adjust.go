package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam/adjust"
	"github.com/occam/occam/hypothesis"
	"github.com/occam/occam/table"
)

var _ = register(study{
	command: "adjust", truth: "t tests of 50 correlated columns, up to 10 with an effect", runs: 1500,
	trial: func(ctx context.Context, w *world, r *record) error {
		n, effects, shared := 2*w.rows(30, 6), w.IntN(11), w.between(0, 0.5)
		arm, common := draw(n, func(i int) float64 { return float64(i % 2) }), draw(n, func(int) float64 { return w.noise() })
		columns := draw(50, func(j int) table.Column {
			effect := 0.0
			if j < effects {
				effect = w.between(0, 2)
			}
			return table.NumberColumn(fmt.Sprint("x", j), draw(n, func(i int) float64 {
				return effect*arm[i] + math.Sqrt(shared)*common[i] + math.Sqrt(1-shared)*w.noise()
			}))
		})
		tests, err := hypothesis.Test{By: "arm"}.Fit(ctx, w.observe(append(columns, table.NumberColumn("arm", arm))...))
		if err != nil {
			return err
		}
		p := whole(table.NumberColumn("p", draw(len(columns), func(j int) float64 { return tests.Tests[j].PValue })))
		for _, method := range []adjust.Method{adjust.BH, adjust.Holm} {
			fit, err := adjust.Correction{Column: "p", Method: method}.Fit(ctx, p)
			if err != nil {
				return err
			}
			mistakes := len(slices.DeleteFunc(fit.Adjusted()[effects:], func(p float64) bool { return p > fit.Alpha }))
			if method == adjust.Holm {
				r.risks("FWER of `holm` at 5%", fit.Alpha, mistakes > 0)
			} else { // the FDR is the chance that a rejection picked at random is false
				r.risks("FDR of `bh` at 5%", fit.Alpha, w.Int64N(max(fit.Rejected, 1)) < int64(mistakes))
			}
		}
		return nil
	},
})
