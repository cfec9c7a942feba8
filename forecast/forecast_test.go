package forecast

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/special"
)

func draw(seed uint64, n int, value func(rng *rand.Rand, t float64) float64) []float64 {
	rng, values := random(seed), make([]float64, n)
	for t := range values {
		values[t] = value(rng, float64(t))
	}
	return values
}

func sine(t, period float64) float64 { return math.Sin(2 * math.Pi * t / period) }

func poisson(rng *rand.Rand, mean float64) float64 {
	return distuv.Poisson{Lambda: mean, Src: rng}.Rand()
}

func codes(f *Fit) (all []string) {
	for _, w := range f.Warnings {
		all = append(all, w.Code)
	}
	return all
}

func TestFindsPeriods(t *testing.T) {
	for _, c := range []struct {
		steps   int
		periods []float64
	}{{40, []float64{4}}, {36, []float64{12}}, {100, []float64{13}}, {200, []float64{10.7}}, {208, []float64{52}}, {700, []float64{168}}, {1200, []float64{7, 365}}} {
		values := draw(1, c.steps, func(rng *rand.Rand, t float64) float64 {
			y := t/50 + rng.NormFloat64()
			for _, period := range c.periods {
				y += 8 * sine(t+1, period)
			}
			return y
		})
		if got := fitOf(t, Forecaster{}, values).Series[0].Periods; !slices.EqualFunc(got, c.periods, func(a, b float64) bool { return near(a, b, 0.05) }) {
			t.Errorf("periods %v, want %v", got, c.periods)
		}
	}
}

// Each kind of series must get intervals that cover, for steps and totals, and seldom a season or a warning that it should not.
func TestIntervalsCover(t *testing.T) {
	const seeds, steps, horizon = 60, 60, 6
	var x float64
	for name, value := range map[string]func(*rand.Rand, float64) float64{
		"noise":          func(rng *rand.Rand, _ float64) float64 { return rng.NormFloat64() },
		"walk":           func(rng *rand.Rand, _ float64) float64 { x += rng.NormFloat64(); return x },
		"autoregression": func(rng *rand.Rand, _ float64) float64 { x = 0.7*x + rng.NormFloat64(); return x },
		"growth":         func(rng *rand.Rand, _ float64) float64 { x += 0.03 + rng.NormFloat64()/20; return math.Exp(x) },
		"counts":         func(rng *rand.Rand, _ float64) float64 { return poisson(rng, 4*rng.ExpFloat64()) },
		"season": func(rng *rand.Rand, t float64) float64 {
			x += rng.NormFloat64() / 2
			return x + 4*sine(t, 7) + rng.NormFloat64()
		},
	} {
		var held, totals, wrongSeason, warned float64
		count := func(n *float64, yes bool) {
			if yes {
				*n++
			}
		}
		holds := func(p Prediction, y float64) bool { return p.Quantile(0.025) <= y && y <= p.Quantile(0.975) }
		for seed := range uint64(seeds) {
			x = 0
			values, total := draw(seed, steps+horizon, value), 0.0
			fit := fitOf(t, Forecaster{Horizon: horizon}, values[:steps])
			s := fit.Series[0]
			for h, y := range values[steps:] {
				count(&held, holds(s.At(h+1), y))
				total += y
			}
			count(&totals, holds(s.Total(), total))
			count(&wrongSeason, (s.Period() != 1) != (name == "season"))
			count(&warned, len(fit.Warnings) > 0)
		}
		if held /= seeds * horizon; held < 0.9 || held > 0.995 || totals < 0.85*seeds || wrongSeason > 0.07*seeds || warned > 0.07*seeds {
			t.Errorf("%s: %.3f of steps covered; of %d series, %v totals covered, %v wrong about the season, %v warned", name, held, seeds, totals, wrongSeason, warned)
		}
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	values := seasonal(5, 72, 12)
	want := fitOf(t, Forecaster{}, values).Series[0]
	for _, unit := range []float64{1e-300, 1e-9, 1e9, 1e300} {
		got := fitOf(t, Forecaster{}, draw(0, len(values), func(_ *rand.Rand, t float64) float64 { return values[int(t)] * unit })).Series[0]
		if got.Models[0].Name != want.Models[0].Name || !near(got.Models[0].Probability, want.Models[0].Probability, 1e-3) ||
			!near(got.At(12).Quantile(0.9)/unit, want.At(12).Quantile(0.9), 1e-3) || !near(got.Total().Mean()/unit, want.Total().Mean(), 1e-2) {
			t.Errorf("in units of %v: %v and %v, want %v and %v", unit, got.Models[0], got.At(12).Quantile(0.9)/unit, want.Models[0], want.At(12).Quantile(0.9))
		}
	}
}

func TestQuantilesInvertTheCDF(t *testing.T) {
	skewed := draw(1, 8, func(rng *rand.Rand, _ float64) float64 { return math.Exp(2 * rng.NormFloat64()) })
	for _, values := range [][]float64{seasonal(1, 48, 12), skewed, {1.5, 2.5, 2.25}} {
		s := fitOf(t, Forecaster{}, values).Series[0]
		for _, p := range []Prediction{s.At(1), s.At(12), s.Total()} {
			for _, probability := range []float64{1e-6, 0.025, 0.5, 0.9, 0.9999} {
				if got := p.CDF(p.Quantile(probability)); !near(got, probability, 1e-6*min(probability, 1-probability)) {
					t.Errorf("%d values: the CDF at quantile %v is %v", len(values), probability, got)
				}
			}
		}
	}
}

func TestCountsFollowTheirSeasons(t *testing.T) {
	for period, mean := range map[float64]func(float64) float64{
		7:  func(t float64) float64 { return []float64{1, 1, 2, 2, 5, 9, 0.01}[int(t)%7] },
		52: func(t float64) float64 { return 3 * math.Exp(sine(t, 52)) },
	} {
		s := fitOf(t, Forecaster{Horizon: 52}, draw(1, 364, func(rng *rand.Rand, t float64) float64 { return poisson(rng, mean(t)) })).Series[0]
		if s.Period() != period || s.Models[0].Name != "poisson + season" {
			t.Errorf("period %v of %s, want %v", s.Period(), s.Models[0].Name, period)
		}
		for h := range 52 {
			p, want := s.At(h+1), mean(float64(364+h))
			if low := p.Quantile(0.001); !near(p.Mean(), want, 0.1+want/4) || low < 0 || low != math.Trunc(low) {
				t.Errorf("period %v, step %d: mean %v, want %v; lower limit %v", period, h+1, p.Mean(), want, low)
			}
		}
	}
	falling := draw(1, 30, func(rng *rand.Rand, t float64) float64 { return math.Round(3100 - 100*t + 20*rng.NormFloat64()) })
	s, sum := fitOf(t, Forecaster{}, falling).Series[0], 0.0
	for h := range 12 {
		sum += s.At(h + 1).Mean()
	}
	if s.At(12).Quantile(0.01) != 0 || sum < 80 || !near(s.Total().Mean()/sum, 1, 0.05) {
		t.Errorf("falling counts reach %v; their means add up to %v, and their total has %v", s.At(12).Quantile(0.01), sum, s.Total().Mean())
	}
}

func TestZerosDoNotRaiseTheMean(t *testing.T) {
	mean := 0.0
	s := fitOf(t, Forecaster{Periods: []float64{1}}, draw(1, 1000, func(rng *rand.Rand, _ float64) float64 {
		rain := math.Floor(rng.Float64()+0.3) * 5 * rng.ExpFloat64()
		mean += rain / 1000
		return rain
	})).Series[0]
	if p := s.At(12); !near(p.Mean(), mean, mean/10) || p.Quantile(0.5) != 0 || !near(s.Total().Mean(), 12*mean, 1.2*mean) {
		t.Errorf("values that average %v get the mean %v, the median %v and the total %v", mean, p.Mean(), p.Quantile(0.5), s.Total().Mean())
	}
}

func TestAnAcceleratingSeriesKeepsItsSlope(t *testing.T) {
	curve := func(t float64) float64 { return 0.3*t*t + t - 50 }
	s := fitOf(t, Forecaster{}, draw(1, 40, func(rng *rand.Rand, t float64) float64 { return curve(t) + 2*rng.NormFloat64() })).Series[0]
	if p := s.At(12); s.Models[0].Name != "level + trend" || s.Period() != 1 || p.Quantile(0.975) < curve(51) {
		t.Errorf("%s with the period %v reaches at most %v, want %v", s.Models[0].Name, s.Period(), p.Quantile(0.975), curve(51))
	}
}

func TestLeapsAndMisfits(t *testing.T) {
	bumped := func(size float64, where func(t int) bool) []float64 {
		return draw(2, 96, func(rng *rand.Rand, t float64) float64 {
			y := 50 + 5*sine(t, 12) + rng.NormFloat64()
			if where(int(t)) {
				y += size
			}
			return y
		})
	}
	once := func(at int) []float64 { return bumped(600, func(t int) bool { return t == at }) }
	for name, c := range map[string]struct {
		models Forecaster
		values []float64
		want   []string
	}{
		"a spike":      {Forecaster{}, once(70), []string{"spikes"}},
		"a first one":  {Forecaster{}, once(0), []string{"spikes"}},
		"a last one":   {Forecaster{}, once(95), []string{"last-value"}},
		"one kept":     {Forecaster{Spikes: Keep}, once(70), []string{"jumps"}},
		"a yearly one": {Forecaster{}, bumped(100, func(t int) bool { return t%12 == 5 }), nil},
		"a new level":  {Forecaster{}, bumped(40, func(t int) bool { return t > 60 }), []string{"jumps"}},
		"a late one":   {Forecaster{}, bumped(40, func(t int) bool { return t > 90 }), []string{"shift"}},
		"no season":    {Forecaster{Periods: []float64{1}}, draw(1, 400, func(rng *rand.Rand, t float64) float64 { return float64(int(t)%21*8%21) + rng.NormFloat64()/5 }), []string{"pattern"}},
	} {
		if got := codes(fitOf(t, c.models, c.values)); len(got) < len(c.want) || c.want == nil && got != nil || !slices.Equal(got[:len(c.want)], c.want) {
			t.Errorf("%s: warnings %v, want %v", name, got, c.want)
		}
	}
	for _, since := range []int{80, 90, 94} {
		p := fitOf(t, Forecaster{}, bumped(40, func(t int) bool { return t >= since })).Series[0].At(1)
		if !near(p.Quantile(0.5), 90, 2.5) {
			t.Errorf("after a shift at %d the median is %v, want 90", since, p.Quantile(0.5))
		}
	}
	blank := once(70)
	blank[70] = math.NaN()
	fit := fitOf(t, Forecaster{}, once(70))
	if got, want := fit.Series[0].At(3).Mean(), fitOf(t, Forecaster{}, blank).Series[0].At(3).Mean(); got != want || !strings.Contains(fit.Warnings[0].Message, "row 71") {
		t.Errorf("without its spike the mean is %v, want %v; %v", got, want, fit.Warnings)
	}
}

func TestBacktestEqualsFitsOfEarlierValues(t *testing.T) {
	values := seasonal(3, 50, 4)
	var ours, naive []float64
	for known := 47; known < 50; known++ {
		s := fitOf(t, Forecaster{Horizon: min(2, 50-known)}, values[:known]).Series[0]
		for h := range s.Horizon() {
			y := values[known+h]
			ours, naive = append(ours, math.Abs(y-s.At(h+1).Quantile(0.5))/5), append(naive, math.Abs(y-values[known+h-4])/5)
		}
	}
	for i, r := range fitOf(t, Forecaster{Horizon: 2, Backtest: 3}, values).Series[0].backtest {
		want := 0.0
		for _, share := range [][]float64{ours, naive}[i] {
			want += share
		}
		if len(r.Depths) != 5 || !near(r.MAE, want, 1e-9) {
			t.Errorf("%s: %d forecasts with the mean error %v, want 5 with %v", r.Name, len(r.Depths), r.MAE, want)
		}
	}
}

func TestAwkwardSeriesGetAnswers(t *testing.T) {
	nan := math.NaN()
	for name, values := range map[string][]float64{
		"constant":    slices.Repeat([]float64{2.5}, 30),
		"zeros":       make([]float64, 30),
		"three":       {1, 5, 2},
		"line":        draw(0, 30, func(_ *rand.Rand, t float64) float64 { return 0.5 + t }),
		"alternating": slices.Repeat([]float64{-1, 1}, 20),
		"one sale":    append(make([]float64, 60), 1),
		"one step":    append(slices.Repeat([]float64{9.99}, 40), 12.5, 12.5),
		"doubling":    draw(0, 40, func(_ *rand.Rand, t float64) float64 { return math.Exp2(t) }),
		"gappy":       {3.5, nan, nan, nan, 4, nan, nan, nan, nan, nan, 2, nan, 7},
		"wide":        {1e-300, 1e300, 1, 1e-200, 1e100, 5},
		"lumpy":       {0, 0, 0, 5e6, 0, 0, 0, 0, 2e6, 0, 0, 0},
	} {
		fit, err := Forecaster{Total: true, Backtest: 2}.Fit(t.Context(), tableOf(t, values))
		if err != nil {
			if !strings.Contains(err.Error(), "beyond the range") || name != "wide" {
				t.Errorf("%s: %v", name, err)
			}
			continue
		}
		for _, table := range fit.Result(0).Tables[:2] {
			for _, row := range table.Rows {
				cells := row[len(row)-4:]
				if mean, median := cells[0].(float64), cells[1].(float64); !special.Finite(mean+median) || !(cells[2].(float64) <= median && median <= cells[3].(float64)) {
					t.Errorf("%s: %s has the row %v", name, table.Name, row)
					break
				}
			}
		}
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	for want, m := range map[string]Forecaster{"--horizon": {Horizon: -1}, "--period is 1.5": {Periods: []float64{1.5}}, "--quantiles": {Quantiles: []float64{95}},
		"needs --time": {Absent: Zero}, "--spikes": {Spikes: "drop"}, "--backtest": {Backtest: 1e6}, "do not complete": {Periods: []float64{40}}} {
		if _, err := m.Fit(t.Context(), tableOf(t, seasonal(1, 20, 4))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
	if _, err := (Forecaster{}).Fit(t.Context(), tableOf(t, []float64{1, 2})); err == nil || !strings.Contains(err.Error(), "only 2 values") {
		t.Errorf("error %v for two values", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := (Forecaster{}).Fit(occam.WithProgress(ctx, func(occam.Progress) { cancel() }), tableOf(t, seasonal(1, 20, 4))); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v once cancelled", err)
	}
}

func TestSteadyGrowthIsNotFlattened(t *testing.T) {
	const runs = 40
	var bias float64
	for seed := range uint64(runs) {
		s := fitOf(t, Forecaster{}, draw(seed, 30, func(rng *rand.Rand, t float64) float64 { return math.Exp((t + rng.NormFloat64()) / 10) })).Series[0]
		bias += (math.Log(s.At(12).Quantile(0.5)) - 4.1) / runs
	}
	if math.Abs(bias) > 0.05 {
		t.Errorf("the log of the median is off by %v on average", bias)
	}
}

func TestGrowthSlowsOnlyIfItHasBegunTo(t *testing.T) {
	for name, curve := range map[string]func(t float64) float64{
		"logistic":    func(t float64) float64 { return 1000 / (1 + math.Exp(5-t/7)) },
		"exponential": func(t float64) float64 { return math.Exp(t / 7) },
	} {
		s := fitOf(t, Forecaster{}, draw(1, 40, func(rng *rand.Rand, t float64) float64 { return curve(t) * math.Exp(rng.NormFloat64()/50) })).Series[0]
		if p := s.At(12); !near(p.Quantile(0.5)/curve(51), 1, 0.1) || !near(p.CDF(curve(51)), 0.5, 0.475) {
			t.Errorf("%s growth reaches %v, at the quantile %v of a forecast of %v", name, curve(51), p.CDF(curve(51)), p.Quantile(0.5))
		}
	}
}
