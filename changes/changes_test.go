package changes

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
)

func fitted(t testing.TB, values []float64) *Fit {
	t.Helper()
	fit, err := Search{}.FitValues(t.Context(), values)
	if err != nil {
		t.Fatal(err)
	}
	return fit
}

func starts(fit *Fit) (times []float64) {
	for _, segment := range fit.Series[0].Segments[1:] {
		times = append(times, segment.Start)
	}
	return times
}

// stepAt is a step of some size in standard normal noise, whose new segment starts at a row counted from 1.
func stepAt(row int, size float64) func(*rand.Rand, int) float64 {
	return func(r *rand.Rand, i int) float64 {
		if i+1 >= row {
			return size + r.NormFloat64()
		}
		return r.NormFloat64()
	}
}

func autoregression(coefficient float64) func(*rand.Rand, int) float64 {
	var y float64
	return func(r *rand.Rand, i int) float64 {
		if i == 0 {
			y = r.NormFloat64() / math.Sqrt(1-coefficient*coefficient)
		}
		y = coefficient*y + r.NormFloat64()
		return y
	}
}

func TestSteadySeriesShowNoChange(t *testing.T) {
	const seeds = 12
	kinds := []func(*rand.Rand, int) float64{
		stepAt(0, 0),
		autoregression(0.8),
		func(r *rand.Rand, _ int) float64 { return math.Floor(8 * r.ExpFloat64()) },
		func(r *rand.Rand, _ int) float64 { return r.NormFloat64() / r.NormFloat64() },
		func(r *rand.Rand, _ int) float64 { return math.Exp(r.NormFloat64()) },
	}
	alarms := 0
	for kind, value := range kinds {
		for seed := range seeds {
			alarms += min(len(starts(fitted(t, generate(120, uint64(kind*seeds+seed), value)))), 1)
		}
	}
	if alarms > len(kinds)*seeds/20 {
		t.Errorf("%d of %d steady series have changes", alarms, len(kinds)*seeds)
	}
}

func TestStepsAreFoundThroughTheNoise(t *testing.T) {
	wander := autoregression(0.7)
	for name, c := range map[string]struct {
		value func(*rand.Rand, int) float64
		model string
	}{
		"huge":    {stepAt(81, 1e9), "normal"},
		"wanders": {func(r *rand.Rand, i int) float64 { return wander(r, i) + 9*float64(i/80) }, " AR"},
		"outliers": {func(r *rand.Rand, i int) float64 {
			return stepAt(81, 5)(r, i) + map[int]float64{0: -40, 30: 25, 120: 1e200}[i]
		}, "outliers"},
		"a setting": {func(_ *rand.Rand, i int) float64 { return 2.5 + float64(i/80) }, "noiseless"},
		"a rate":    {func(r *rand.Rand, i int) float64 { return math.Floor(r.Float64() + 0.05 + 0.9*float64(i/80)) }, "bernoulli"},
	} {
		fit := fitted(t, generate(160, 3, c.value))
		if got := starts(fit); !slices.Equal(got, []float64{81}) || !strings.Contains(fit.Series[0].Model, c.model) {
			t.Errorf("%s: changes at %v under %s", name, got, fit.Series[0].Model)
		}
	}
}

func TestOnlyPlacedChangesAreCounted(t *testing.T) {
	for seed := range uint64(3) {
		if got := starts(fitted(t, generate(120, seed, func(r *rand.Rand, i int) float64 { return 4*float64(i/20%2) + r.NormFloat64() }))); len(got) != 5 {
			t.Errorf("five steps are found at %v", got)
		}
	}
}

func TestNoneDoesNotWinASplitVote(t *testing.T) {
	fit := fitted(t, generate(200, 38, func(r *rand.Rand, i int) float64 { return 2*float64(i*6/200%2) + r.NormFloat64() }))
	if s := fit.Series[0]; s.Numbers[0].Changes != 0 || s.None > 0.25 {
		t.Fatalf("the vote is not split: %v", s.Numbers)
	}
	data, _ := json.Marshal(fit)
	if _, err := Decode(data); err != nil || len(starts(fit)) < 5 || !strings.Contains(fit.Result(0).Answer, "How often is not clear") {
		t.Errorf("changes at %v: %s (%v)", starts(fit), fit.Result(0).Answer, err)
	}
}

func TestShortAndNoiselessSteps(t *testing.T) {
	for _, values := range [][]float64{
		{1.3, 1.4, 0.1, -0.8, -1.1, 0, 9, 8.6, 10.2, 10.1, 10.5, 9.1},
		{1, 1, 1, 1, 1, 1, 3, 3, 3, 3, 3, 3, 3, 3, 2, 2, 2, 2, 2, 2},
	} {
		if s := fitted(t, values).Series[0]; len(s.Segments) < 2 || s.Segments[1].Start != 7 {
			t.Errorf("%v has no change with probability %v, and the segments %v", values, s.None, s.Segments)
		}
	}
}

func TestIntervalsCover(t *testing.T) {
	const seeds = 40
	times, means := 0, 0
	for seed := range uint64(seeds) {
		segments := fitted(t, generate(80, seed, stepAt(41, 2))).Series[0].Segments
		if slices.ContainsFunc(segments, func(s Segment) bool { return s.When(0.9).Lower <= 41 && 41 <= s.When(0.9).Upper }) {
			times++
		}
		if mean := segments[0].Interval(0.9); mean.Lower <= 0 && 0 <= mean.Upper {
			means++
		}
	}
	if times < 32 || means < 32 {
		t.Errorf("of %d 90%% intervals, %d cover the time and %d the mean", seeds, times, means)
	}
}

func TestUnitsAndThreadsDoNotMatter(t *testing.T) {
	values := generate(700, 4, stepAt(300, 0.8))
	want := fitted(t, values)
	for _, c := range []struct{ scale, offset float64 }{{1e300, 0}, {1e-300, 0}, {1, 1e9}} {
		got := fitted(t, generate(len(values), 0, func(_ *rand.Rand, i int) float64 { return values[i]*c.scale + c.offset }))
		for row, p := range got.Series[0].Probabilities {
			near(t, fmt.Sprint(c), p, want.Series[0].Probabilities[row], 1e-5)
		}
		near(t, "the sd", got.Series[0].Segments[1].SD/c.scale, want.Series[0].Segments[1].SD, 1e-6)
	}
	for _, threads := range []int{1, 5} {
		if got, _ := (Search{}).FitValues(occam.WithThreads(t.Context(), threads), values); !reflect.DeepEqual(got, want) {
			t.Errorf("the fit differs on %d threads", threads)
		}
	}
}

func TestAwkwardSeriesHaveAnswers(t *testing.T) {
	nan, most := math.NaN(), math.MaxFloat64
	for _, values := range [][]float64{
		{1, 2}, {0, 5e-324, 0}, {1, 2, 3}, {7, 7, 7}, {0, nan, 0, 5, 1}, {-most, most, 0, 1}, {5e-324, 0, 1e-323, 1}, {1e-300, 1, 1e300, 2, 3},
		slices.Repeat([]float64{-most, 0, most}, 9),
		append(make([]float64, 40), 1, 1e300, 0, 0), append(make([]float64, 40), 1e-300, 1),
		append(slices.Repeat([]float64{1e-300, 2e-300, 4e-300}, 9), 1e300),
		generate(60, 0, func(_ *rand.Rand, i int) float64 { return float64(i) }),
		generate(60, 0, func(_ *rand.Rand, i int) float64 { return math.Pow(1e5, float64(i)) }),
		generate(60, 0, func(_ *rand.Rand, i int) float64 { return 1 + float64(i%3)*0x1p-52 }),
	} {
		fit := fitted(t, values)
		data, err := json.Marshal(fit) // refuses NaN
		if err == nil {
			_, err = Decode(data)
		}
		if text := fmt.Sprint(fit.Result(0)); err != nil || strings.Contains(text, "NaN") {
			t.Errorf("%v: %v: %.600s", values, err, text)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, values := range map[string][]float64{"no rows": {}, "at least 2": {1, math.NaN()}, "missing": {math.NaN()}} {
		if _, err := (Search{}).FitValues(t.Context(), values); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, ok := errors.AsType[*occam.SettingError](Search{Level: 2}.Check()); !ok || checkLength(MaxRows+1) == nil {
		t.Error("a bad level or too long a series is accepted")
	}
	ctx, cancel := context.WithCancel(t.Context())
	ctx = occam.WithProgress(ctx, func(p occam.Progress) {
		if p.Stage == "comparing models" {
			cancel()
		}
	})
	if _, err := (Search{}).FitValues(ctx, generate(100, 1, stepAt(0, 0))); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled fit gives %v", err)
	}
}

func TestATrendIsFlagged(t *testing.T) {
	trend := fitted(t, generate(200, 5, func(r *rand.Rand, i int) float64 { return float64(i)/20 + r.NormFloat64() }))
	if step := fitted(t, generate(200, 5, stepAt(90, 3))); !trend.Series[0].Drifts || step.Series[0].Drifts {
		t.Errorf("a trend drifts: %v; a step drifts: %v", trend.Series[0].Drifts, step.Series[0].Drifts)
	}
}

func TestSeveralSeriesSurviveSaving(t *testing.T) {
	moved, steady := generate(60, 6, stepAt(21, 6)), generate(60, 7, stepAt(0, 0))
	names := slices.Concat(slices.Repeat([]string{"moved"}, 60), slices.Repeat([]string{"steady"}, 60), []string{"lone"})
	src, _ := table.New(table.LevelColumn("site", names), table.NumberColumn("y", slices.Concat(moved, steady, []float64{1})))
	fit, err := Search{By: "site"}.Fit(t.Context(), src)
	if err != nil {
		t.Fatal(err)
	}
	want := fit.Result(0.8)
	if !slices.Equal(fit.Series[0].Probabilities, fitted(t, moved).Series[0].Probabilities) || !strings.HasSuffix(want.Answer, "1 of the 2 series of site: moved.") ||
		len(want.Warnings) != 1 || !strings.Contains(want.Warnings[0].Message, "lone") {
		t.Errorf("got %q with %v", want.Answer, want.Warnings)
	}
	data, _ := json.Marshal(fit)
	restored, err := Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	got := restored.Result(0.8)
	if got.Plots, want.Plots = nil, nil; !reflect.DeepEqual(got, want) {
		t.Errorf("restored as %v, want %v", got, want)
	}
	for _, damage := range [][2]string{{`"rows":20`, `"rows":-20`}, {`"level":0.95`, `"level":0`}, {`"start":21`, `"start":2`}, {`"none":`, `"none":-`}, {`"segments"`, `"x"`}} {
		if _, err := Decode(bytes.ReplaceAll(data, []byte(damage[0]), []byte(damage[1]))); err == nil {
			t.Errorf("%s is accepted", damage[1])
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, values := range [][]float64{{0, 1, 0, 2, 19, 14, 18}, {0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1}, {0.5, 0.1, 0.3}} {
		data, _ := json.Marshal(fitted(f, values))
		f.Add(data)
	}
	f.Fuzz(func(_ *testing.T, data []byte) {
		if model, err := Decode(data); err == nil {
			model.Result(0)
		}
	})
}

func TestDoubtsAreVoiced(t *testing.T) {
	for want, values := range map[string][]float64{
		"":           generate(150, 1, stepAt(70, 3)),
		"short":      generate(20, 1, stepAt(10, 3)),
		"wild-noise": generate(150, 1, func(r *rand.Rand, i int) float64 { return 4*float64(i/75) + r.ExpFloat64() }),
	} {
		got := ""
		for _, w := range fitted(t, values).Warnings {
			got += w.Code
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
