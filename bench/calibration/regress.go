package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam/occam"
	"github.com/occam/occam/regress"
	"github.com/occam/occam/table"
)

var _ = register(
	regressStudy("normal noise", regress.Gaussian, 0.5, 100, 15, (*world).noise,
		func(w *world, eta float64) float64 { return eta + w.noise() }),
	regressStudy("log odds", regress.Logistic, 0.5, 200, 30, (*world).noise, toss),
	regressStudy("log odds as steep as the prior expects", regress.Logistic, 2, 200, 30, (*world).noise, toss).under(usual, small),
	regressStudy("counts", regress.Poisson, 0.5, 100, 20, (*world).NormFloat64,
		func(w *world, eta float64) float64 {
			// Skew and heavy tails multiply the rate by a gamma or a lognormal with mean 1.
			rate := math.Exp(eta)
			switch w.condition {
			case skewed:
				rate *= (w.ExpFloat64() + w.ExpFloat64()) / 2
			case heavy:
				rate *= math.Exp(w.NormFloat64() - 0.5)
			}
			return distuv.Poisson{Lambda: rate, Src: w}.Rand()
		}),
)

func toss(w *world, eta float64) float64 { return float64(w.pick(1/(1+math.Exp(eta)), 1)) }

// regressStudy has 6 correlated predictors, any number of which have a slope from N(0, sd²).
func regressStudy(name string, family regress.Family, sd float64, ordinary, few int, predictor func(*world) float64, respond func(w *world, eta float64) float64) study {
	const terms, newRows = 6, 5
	names := draw(terms, func(j int) string { return fmt.Sprint("x", j) })
	return study{command: "regress", truth: name + ", some of 6 predictors", runs: 400, trial: func(ctx context.Context, w *world, r *record) error {
		intercept, slopes := w.between(-1, 1), make([]float64, terms)
		for _, j := range w.Perm(terms)[:w.IntN(terms+1)] {
			slopes[j] = sd * w.NormFloat64()
		}
		n, shared := w.rows(ordinary, few), w.between(0, 0.6)
		rows := draw(n+newRows, func(int) []float64 { // the predictors, and last the target
			common, eta := predictor(w), intercept
			x := draw(terms, func(int) float64 { return math.Sqrt(shared)*common + math.Sqrt(1-shared)*predictor(w) })
			for j, slope := range slopes {
				eta += slope * x[j]
			}
			return append(x, respond(w, eta))
		})
		columns := draw(terms+1, func(j int) table.Column {
			return table.NumberColumn(slices.Concat(names, []string{"y"})[j], draw(n, func(i int) float64 { return rows[i][j] }))
		})
		fit, err := regress.Linear{Target: "y", Family: family, Effects: names[:2]}.Fit(ctx, w.observe(columns...))
		if err != nil {
			return err
		}

		found := draw(terms, func(j int) bool { return (fit.Terms[j].Adjusted > 0.5) == (slopes[j] != 0) })
		r.wins("true subset", !slices.Contains(found, false))
		for j, c := range fit.Coefficients(0)[1:] {
			claim := "that a term matters"
			if fit.Terms[j].Adjusted < 0.5 {
				claim = "that a term does not"
			}
			r.states(claim, fit.Terms[j].Adjusted, slopes[j] != 0)
			r.covers("of a coefficient", c.Interval, slopes[j])
		}
		for j, effect := range fit.Effects(0) {
			r.covers("of an effect", effect.Interval, slopes[j])
		}
		for _, x := range rows[n:] {
			row := table.Row{}
			for j, name := range names {
				row[name] = x[j]
			}
			y, err := fit.Predict(row)
			if err != nil {
				return err
			}
			if family == regress.Logistic {
				r.states("of a new row", 1-y.CDF(0), x[terms] == 1)
			} else {
				r.covers("of a new row", occam.Interval{Lower: y.Quantile(0.025), Upper: y.Quantile(0.975)}, x[terms])
			}
		}
		return nil
	}}
}
