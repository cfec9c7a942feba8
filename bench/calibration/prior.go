package main

import (
	"context"
	"math"
	"sync"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/prior"
)

var _ = register(
	priorStudy("a Poisson's rate", prior.Named{Name: "poisson"},
		func(rate float64) family.Distribution { return family.Poisson{Rate: rate} }),
	priorStudy("a Weibull's shape, from its formula", prior.Formula{
		LogDensity: "log(k) + (k-1)*log(x) - x^k",
		Support:    prior.Support{Upper: math.Inf(1)},
		Parameters: []prior.Parameter{{Name: "k", Upper: math.Inf(1)}},
	}, func(shape float64) family.Distribution { return family.Weibull{Shape: shape, Scale: 1} }),
)

// priorStudy sums the posterior of a positive parameter over a grid of its logarithm.
func priorStudy(truth string, model prior.Model, law func(theta float64) family.Distribution) study {
	const step = 0.02
	grid := draw(350, func(i int) float64 { return math.Exp(step*float64(i) - 3) })
	logPriors := sync.OnceValues(func() ([]float64, error) {
		p, err := prior.Jeffreys{Model: model}.Derive(context.Background())
		logs := make([]float64, len(grid))
		for i := 0; i < len(grid) && err == nil; i++ {
			logs[i], err = p.LogDensity(grid[i])
		}
		return logs, err
	})
	return study{command: "prior", truth: truth, runs: 1500, conditions: []condition{usual, small},
		trial: func(_ context.Context, w *world, r *record) error {
			logPrior, err := logPriors()
			if err != nil {
				return err
			}
			theta := math.Exp(w.between(-0.5, 1.5))
			data := draw(w.rows(30, 3), func(int) float64 { return law(theta).Sample(w.Rand) })
			logs := draw(len(grid), func(i int) float64 {
				log, d := logPrior[i]+math.Log(grid[i]), law(grid[i])
				for _, x := range data {
					log += d.LogDensity(x)
				}
				return log
			})
			total, below := special.LogSumExp(logs), 0.0
			for i, log := range logs {
				below += math.Exp(log-total) * min(max(math.Log(theta/grid[i])/step+0.5, 0), 1)
			}
			r.promises("95% interval of the posterior", 0.95, 0.025 <= below && below <= 0.975)
			return nil
		}}
}
