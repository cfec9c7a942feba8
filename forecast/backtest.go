package forecast

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/timeline"
)

// A record is how one method's forecasts of known values fared.
type record struct {
	Name string  `json:"name"`
	MAE  float64 `json:"mae"`
	RMSE float64 `json:"rmse"`
	// Scale is the mean absolute change over one period in the whole series, which MASE divides by.
	Scale float64 `json:"scale"`
	// Depths are, in order, the smaller tail that each forecast gave to what came. They give the coverage at any level.
	Depths []float64 `json:"depths"`
}

func (r record) coverage(level float64) float64 {
	outside, _ := slices.BinarySearch(r.Depths, (1-level)/2)
	return 1 - float64(outside)/float64(len(r.Depths))
}

// A trial is one forecast of a known value.
type trial struct{ miss, depth float64 }

func newRecord(name string, trials []trial, scale float64) record {
	r, misses := record{Name: name, Scale: scale}, make([]float64, len(trials))
	for i, t := range trials {
		misses[i], r.Depths = t.miss, append(r.Depths, t.depth)
		r.MAE += math.Abs(t.miss) / float64(len(trials))
	}
	slices.Sort(r.Depths)
	r.RMSE = floats.Norm(misses, 2) / math.Sqrt(float64(len(trials)))
	return r
}

// backtest does all the work again from each origin, with none of the later
// values. It returns the record of these models, and then that of the seasonal naive forecast.
func (m Forecaster) backtest(ctx context.Context, grid timeline.Grid, period float64, advance func()) []record {
	values, lag := grid.Values, int(math.Round(period))
	var origins []int // the last step that each knows
	for t := len(values) - 2; t >= 0 && len(origins) < m.Backtest; t-- {
		if !math.IsNaN(values[t]) {
			origins = append(origins, t)
		}
	}
	ours, naive := make([][]trial, len(origins)), make([][]trial, len(origins))
	_ = parallel.For(ctx, len(origins), func(_, i int) { // the caller looks at ctx
		defer advance()
		known, later, short := values[:origins[i]+1], values[origins[i]+1:], m
		short.Horizon = min(m.Horizon, len(later))
		s, err := short.forecast(occam.WithThreads(ctx, 1), known, grid.Calendar)
		if err != nil {
			return
		}
		_, spread := seasonalChanges(known, lag)
		for h, y := range later[:short.Horizon] {
			if !math.IsNaN(y) {
				p := s.At(h + 1)
				depth := min(p.CDF(y), 1-p.CDF(math.Nextafter(y, math.Inf(-1))))
				ours[i], naive[i] = append(ours[i], trial{y - p.Quantile(0.5), depth}), append(naive[i], naiveTrial(known, lag, h, y, spread))
			}
		}
	})
	trials := slices.Concat(ours...)
	if len(trials) == 0 {
		return nil
	}
	scale, _ := seasonalChanges(values, lag)
	name := "seasonal naive"
	if lag == 1 {
		name = "naive"
	}
	return []record{newRecord("occam", trials, scale), newRecord(name, slices.Concat(naive...), scale)}
}

// naiveTrial forecasts y by the last known value at its place in the season, as a normal random walk from cycle to cycle.
func naiveTrial(known []float64, lag, h int, y, spread float64) trial {
	t, cycles := len(known)+h, 0.0
	for ; t >= len(known) || t >= 0 && math.IsNaN(known[t]); t -= lag {
		cycles++
	}
	if t < 0 {
		t = len(known) - 1
	}
	if y == known[t] {
		return trial{0, 0.5}
	}
	return trial{y - known[t], math.Erfc(math.Abs(y-known[t])/(spread*math.Sqrt(2*cycles))) / 2}
}

// seasonalChanges returns the mean absolute and the root mean square change over a lag; both are 0 if there is none.
func seasonalChanges(values []float64, lag int) (absolute, rms float64) {
	var changes []trial
	for t := max(lag, len(values)-mostSteps); t < len(values); t++ {
		if change := values[t] - values[t-lag]; !math.IsNaN(change) {
			changes = append(changes, trial{miss: change})
		}
	}
	if len(changes) == 0 {
		return 0, 0
	}
	r := newRecord("", changes, 0)
	return r.MAE, r.RMSE
}
