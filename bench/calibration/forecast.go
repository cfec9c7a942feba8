package main

import (
	"context"
	"math"

	"github.com/occam/occam"
	"github.com/occam/occam/forecast"
	"github.com/occam/occam/table"
)

const forecastSteps = 12

var _ = register(study{
	command: "forecast", truth: "AR(1), level, drift or growth, half with a season", runs: 300,
	trial: func(ctx context.Context, w *world, r *record) error {
		kind, period := w.IntN(4), []float64{1, 4, 7, 12}[w.pick(0.5, 1.0/6, 1.0/6, 1.0/6)]
		memory, wander, drift := w.between(0, 0.9), w.between(0.1, 1.5), w.NormFloat64()/2
		size, phase, level := w.between(1, 4)*min(period-1, 1), w.Float64(), 0.0
		s, later, err := forecastOf(ctx, w, w.rows(96, 20), func(t float64) float64 {
			angle := 2 * math.Pi * (t/period + phase)
			season := size * (math.Sin(angle) + math.Cos(2*angle)/3)
			switch kind {
			case 0:
				level = memory*level + w.noise()
				return level + season
			case 1:
				level += wander * w.noise()
			default:
				level += drift + wander*w.noise()
			}
			if kind == 3 {
				return 100 * math.Exp((level+season+w.noise())/30)
			}
			return level + season + w.noise()
		})
		if err != nil {
			return err
		}
		r.wins("true period", s.Period() == period)
		forecastCovers(r, "1 step ahead", s.At(1), later[0])
		forecastCovers(r, "12 steps ahead", s.At(forecastSteps), later[forecastSteps-1])
		forecastCovers(r, "of their total", s.Total(), later...)
		return nil
	},
}, study{
	command: "forecast", truth: "logistic growth, seen up to 10% to 90% of its ceiling", runs: 150,
	trial: func(ctx context.Context, w *world, r *record) error {
		n, reached, noise := w.rows(40, 15), w.between(0.1, 0.9), w.between(0.005, 0.05)
		end := math.Log(reached / (1 - reached))
		rate := (end + w.between(3, 6)) / float64(n)
		s, later, err := forecastOf(ctx, w, n, func(t float64) float64 {
			return 1000 / (1 + math.Exp(rate*(float64(n)-t)-end)) * math.Exp(noise*w.noise())
		})
		for h, y := range later {
			forecastCovers(r, "1 to 12 steps ahead", s.At(h+1), y)
		}
		return err
	},
}, study{
	command: "forecast", truth: "a level with spikes in 0.5% to 4% of its steps", runs: 200,
	trial: func(ctx context.Context, w *world, r *record) error {
		chance, size, wander, level := w.between(0.005, 0.04), w.between(10, 50), w.between(0, 0.3), 100.0
		s, later, err := forecastOf(ctx, w, w.rows(150, 40), func(float64) float64 {
			if level += wander * w.NormFloat64(); w.chance(chance) {
				return level + size*w.between(0.5, 1.5)
			}
			return level + w.noise()
		})
		if err == nil {
			forecastCovers(r, "of a total of 12", s.Total(), later...)
		}
		return err
	},
})

// forecastOf forecasts from the first n values of a series, of which the last is no gap, and returns those that follow.
func forecastOf(ctx context.Context, w *world, n int, value func(t float64) float64) (*forecast.Series, []float64, error) {
	values := draw(n+forecastSteps, func(t int) float64 { return value(float64(t)) })
	known, _ := w.observe(table.NumberColumn("y", values[:n-1])).Column("y")
	fit, err := forecast.Forecaster{Horizon: forecastSteps}.Fit(ctx, whole(table.NumberColumn("y", append(known.Values, values[n-1]))))
	if err != nil {
		return nil, nil, err
	}
	return fit.Series[0], values[n:], nil
}

func forecastCovers(r *record, of string, p forecast.Prediction, values ...float64) {
	total := 0.0
	for _, v := range values {
		total += v
	}
	r.covers(of, p.Interval(occam.DefaultLevel), total)
}
