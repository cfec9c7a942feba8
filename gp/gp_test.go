package gp_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/occam/occam"
	"github.com/occam/occam/gp"
	"github.com/occam/occam/table"
)

func Example() {
	r := rand.New(rand.NewPCG(1, 1))
	var rows []table.Row
	for month := 1.0; month <= 120; month++ {
		rows = append(rows, table.Row{"month": month, "sales": 50 + month/4 + 8*math.Sin(math.Pi*month/6) + r.NormFloat64()})
	}
	src, _ := table.FromRows(rows...)
	fit, err := gp.Process{Target: "sales"}.Fit(context.Background(), src)
	if err != nil {
		panic(err)
	}
	next, _ := fit.Predict(table.Row{"month": 123})
	fmt.Printf("%s; next March, %.0f ± %.0f\n", fit.Description(), next.Centre, next.Scale)
	// Output: a linear trend plus a cycle of 12; next March, 89 ± 1
}

func numbers(name string, n int, value func(i int) float64) table.Column {
	values := make([]float64, n)
	for i := range values {
		values[i] = value(i)
	}
	return table.NumberColumn(name, values)
}

func tableOf(t testing.TB, columns ...table.Column) *table.Table {
	src, err := table.New(columns...)
	if err != nil {
		t.Fatal(err)
	}
	return src
}

// series returns a function of 0, 1, 2… with noise of sd 0.3.
func series(n int, seed uint64, f func(x float64) float64) []table.Column {
	r := rand.New(rand.NewPCG(seed, 0))
	return []table.Column{numbers("x", n, func(i int) float64 { return float64(i) }),
		numbers("y", n, func(i int) float64 { return f(float64(i)) + 0.3*r.NormFloat64() })}
}

// surface returns a function of a and b, but not of c.
func surface(n int, seed uint64) (columns []table.Column) {
	r := rand.New(rand.NewPCG(seed, 0))
	for _, name := range []string{"a", "b", "c"} {
		columns = append(columns, numbers(name, n, func(int) float64 { return 4 * r.Float64() }))
	}
	return append(columns, numbers("y", n, func(i int) float64 {
		return math.Sin(columns[0].Values[i])*columns[1].Values[i] + 0.3*r.NormFloat64()
	}))
}

func fit(t testing.TB, p gp.Process, columns ...table.Column) *gp.Fit {
	t.Helper()
	p.Target = "y"
	f, err := p.Fit(t.Context(), tableOf(t, columns...))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func wave(x, period float64) float64 { return math.Sin(2 * math.Pi * x / period) }

func seasonal(x float64) float64 { return x/50 + wave(x, 12) + wave(x+1, 6)/2 }

func TestSearchFindsTheStructure(t *testing.T) {
	week := []float64{0, 0.2, 0.1, 0.3, 0.8, -1.5, -2}
	days := series(200, 1, func(x float64) float64 { return week[int(x)%7] })
	r, quiet := rand.New(rand.NewPCG(2, 2)), series(150, 1, func(float64) float64 { return 0 })[1]
	uneven := numbers("x", 150, func(int) float64 { return 200 * r.Float64() })
	var dates []time.Time
	for day := range 200 {
		dates = append(dates, time.Date(2020, 1, 1+day, 0, 0, 0, 0, time.UTC))
	}
	for want, columns := range map[string][]table.Column{
		"a linear trend":                    series(100, 1, func(x float64) float64 { return x / 30 }),
		"a linear trend plus a cycle of 12": series(150, 1, seasonal),
		"a smooth trend plus a cycle of 12": series(150, 1, func(x float64) float64 { return 4*math.Sin(x/25) + wave(x, 12) }),
		"a cycle of 31 plus a cycle of 4.7": series(300, 1, func(x float64) float64 { return wave(x, 31) + wave(x, 4.7) }),
		"a cycle of 5.3":                    series(20_000, 1, func(x float64) float64 { return wave(x, 5.3) / 20 }),
		"a cycle of 15 that grows":          series(150, 1, func(x float64) float64 { return x / 50 * wave(x, 15) }),
		"a cycle of 0.83":                   {uneven, numbers("y", 150, func(i int) float64 { return wave(uneven.Values[i], 0.83) + quiet.Values[i] })},
		"a weekly cycle":                    {table.TimeColumn("day", dates), days[1]},
		"a smooth function of a and b":      surface(150, 1),
	} {
		if f := fit(t, gp.Process{}, columns...); f.Description() != want {
			t.Errorf("got %s, want %s", f.Description(), want)
		}
	}
}

func TestSearchFindsNothingInNoise(t *testing.T) {
	const runs = 60
	found := 0
	for seed := range uint64(runs) {
		if fit(t, gp.Process{}, series(100, seed, func(float64) float64 { return 0 })...).Description() != "noise alone" {
			found++
		}
	}
	if found > runs/20 {
		t.Errorf("%d of %d runs found a pattern", found, runs)
	}
}

func TestGivenKernelsFindTheirValues(t *testing.T) {
	columns := series(150, 2, seasonal)
	want := fit(t, gp.Process{Kernels: []string{"matern52 + periodic(period=12)"}}, columns...)
	for _, kernel := range []string{"matern52 + periodic", "matern52(variance=1e9, length=1e-4) + periodic(period=11) + noise(variance=1e-12)"} {
		if got := fit(t, gp.Process{Kernels: []string{kernel}}, columns...); math.Abs(got.Models[0].Evidence.Log-want.Models[0].Evidence.Log) > 0.1 {
			t.Errorf("%s ends at %s, want %s", kernel, got.Kernel(), want.Kernel())
		}
	}
	for _, columns := range [][]table.Column{columns, surface(80, 1)} {
		found := fit(t, gp.Process{}, columns...)
		if again := fit(t, gp.Process{Kernels: []string{found.Kernel()}, Fixed: true}, columns...); math.Abs(again.LogLikelihood()-found.LogLikelihood()) > 1e-6 {
			t.Errorf("%s has the likelihood %v when fixed, but had %v", found.Kernel(), again.LogLikelihood(), found.LogLikelihood())
		}
	}
}

func TestUnitsAndOrderDoNotMatter(t *testing.T) {
	for _, columns := range [][]table.Column{series(120, 3, seasonal), surface(100, 3)} {
		n, want := columns[0].Len(), fit(t, gp.Process{}, columns...)
		var moved []table.Column
		for _, c := range slices.Backward(columns) {
			unit, offset := map[string]float64{"x": 1, "a": 1e-30, "b": 1e20, "c": 1, "y": 1e40}[c.Name], map[string]float64{"x": 1e9, "c": 1e9}[c.Name]
			moved = append(moved, numbers(c.Name, n, func(i int) float64 { return c.Values[i*7%n]*unit + offset }))
		}
		got := fit(t, gp.Process{}, moved...)
		if shift := got.Models[0].Evidence.Log + float64(n)*math.Log(1e40) - want.Models[0].Evidence.Log; got.Models[0].Name != want.Models[0].Name || math.Abs(shift) > 1e-3 {
			t.Errorf("%s became %s, and its evidence moved by %g", want.Models[0].Name, got.Models[0].Name, shift)
		}
	}
}

func TestThreadsDoNotMatter(t *testing.T) {
	for _, c := range []struct {
		gp.Process
		columns []table.Column
	}{{gp.Process{Target: "y"}, series(120, 1, seasonal)}, {gp.Process{Target: "y", Kernels: []string{"rbf"}}, surface(650, 1)}} {
		var saved [2][]byte
		for i, threads := range []int{1, 5} {
			f, err := c.Fit(occam.WithThreads(t.Context(), threads), tableOf(t, c.columns...))
			if err != nil {
				t.Fatal(err)
			}
			saved[i], _ = f.MarshalJSON()
		}
		if !slices.Equal(saved[0], saved[1]) {
			t.Error("the fits differ")
		}
	}
}

func TestIntervalsCover(t *testing.T) {
	inside, all := 0.0, 0.0
	for seed := range uint64(10) {
		fresh := surface(400, 100+seed)
		out, _, err := table.Predict(t.Context(), fit(t, gp.Process{}, surface(100, seed)...), tableOf(t, fresh...), 0.9)
		if err != nil {
			t.Fatal(err)
		}
		lower, _ := out.Column("lower")
		upper, _ := out.Column("upper")
		for i, y := range fresh[3].Values {
			if all++; lower.Values[i] < y && y < upper.Values[i] {
				inside++
			}
		}
	}
	if share := inside / all; share < 0.86 || share > 0.93 {
		t.Errorf("90%% intervals cover %.3f", share)
	}
}

func TestAwkwardTables(t *testing.T) {
	plain := series(40, 1, seasonal)
	x, y := plain[0], plain[1]
	all := func(name string, v float64) table.Column { return numbers(name, 40, func(int) float64 { return v }) }
	scaled := func(c table.Column, by float64) table.Column {
		return numbers(c.Name, 40, func(i int) float64 { return c.Values[i] * by })
	}
	wide, labels := series(6, 1, seasonal), make([]string, 40)
	for j := range 300 {
		wide = append(wide, numbers(fmt.Sprint("w", j), 6, func(i int) float64 { return math.Sin(float64(i * (j + 1))) }))
	}
	for i := range labels {
		labels[i] = fmt.Sprint("g", i%4)
	}
	for _, c := range []struct {
		columns []table.Column
		want    string // an error, or else a warning's code
	}{
		{series(0, 1, seasonal), "needs 3 rows"},
		{series(1, 1, seasonal), "needs 3 rows"},
		{series(3, 1, seasonal), ""},
		{[]table.Column{y}, "needs a feature"},
		{[]table.Column{all("x", 2), y}, "needs a feature"},
		{[]table.Column{x, all("y", 2)}, "one value in every row"},
		{[]table.Column{x, all("y", math.NaN())}, "3 complete rows"},
		{[]table.Column{x, all("z", 2), y}, "constant"},
		{[]table.Column{x, all("z", math.NaN()), y}, "empty"},
		{[]table.Column{numbers("x", 40, func(i int) float64 { return math.Sqrt(float64(i - 2)) }), y}, "rows-skipped"},
		{[]table.Column{x, table.NumberColumn("twin", x.Values), y}, ""},
		{[]table.Column{x, table.NumberColumn("y", x.Values)}, "no-noise"},
		{[]table.Column{x, numbers("y", 40, func(i int) float64 { return y.Values[i] + float64(i/39*1000) })}, "poor-fit"},
		{[]table.Column{numbers("x", 40, func(i int) float64 { return float64(i % 2) }), y}, ""},
		{[]table.Column{numbers("x", 40, func(i int) float64 { return math.Pow(10, float64(i)) }), y}, ""},
		{[]table.Column{table.LevelColumn("g", labels), y}, ""},
		{[]table.Column{x, table.LevelColumn("g", labels), y}, ""},
		{[]table.Column{scaled(x, 1e300), y}, "change its unit"},
		{[]table.Column{x, scaled(y, 1e-300)}, "change its unit"},
		{[]table.Column{scaled(x, 1e-58), scaled(y, 1e58)}, ""},
		{[]table.Column{scaled(x, 1e58), scaled(y, 1e-58)}, ""},
		{wide, ""},
	} {
		for _, kernels := range [][]string{nil, {"matern32", "linear * rq + periodic"}} {
			f, err := gp.Process{Target: "y", Kernels: kernels}.Fit(t.Context(), tableOf(t, c.columns...))
			if err != nil {
				if c.want == "" || !strings.Contains(err.Error(), c.want) {
					t.Errorf("got %v, want %q", err, c.want)
				}
				continue
			}
			if kernels == nil && c.want != "" && !slices.ContainsFunc(f.Warnings, func(w occam.Warning) bool { return w.Code == c.want }) {
				t.Errorf("got %v, want %q", f.Warnings, c.want)
			}
			plots, err := restored(t, f).Plots(t.Context(), 0)
			if text := fmt.Sprint(f.Result(0), plots); err != nil || strings.Contains(text, "NaN") || strings.Contains(text, "Inf") {
				t.Errorf("%s: %v: %.500s", f.Kernel(), err, text)
			}
		}
	}
}

func TestLimitsAreRefusedBeforeAnyWork(t *testing.T) {
	for _, c := range []struct {
		gp.Process
		columns []table.Column
		want    string
	}{
		{gp.Process{Kernels: []string{"matern32", "rbf"}}, series(100_000, 1, seasonal), "need 40 GB of memory, over the limit of 4 GB. Use a kernel"},
		{gp.Process{}, surface(100_000, 1), "100,000 rows need 40 GB"},
		{gp.Process{Memory: 0.001}, surface(1000, 1), "raise --memory"},
		{gp.Process{Kernels: []string{"rbf(length=c(1, 2))"}}, surface(10, 1), "2 values, but there are 3 features"},
		{gp.Process{Kernels: []string{"periodic(along=d)"}}, surface(10, 1), `"d"`},
	} {
		c.Target = "y"
		if _, err := c.Fit(t.Context(), tableOf(t, c.columns...)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestFitStopsWithItsContext(t *testing.T) {
	for _, kernels := range [][]string{nil, {"rbf"}} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := gp.Process{Target: "y", Kernels: kernels}.Fit(occam.WithProgress(ctx, func(occam.Progress) { cancel() }), tableOf(t, surface(50, 1)...))
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}

func restored(t *testing.T, f *gp.Fit) *gp.Fit {
	t.Helper()
	saved, err := f.MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	model, err := gp.Decode(saved)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprint(model.Result(0)), fmt.Sprint(f.Result(0)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	return model.(*gp.Fit)
}

func TestRowsThatCannotBePredicted(t *testing.T) {
	columns := append(series(12, 1, seasonal), table.LevelColumn("g", slices.Repeat([]string{"Up", "Down", "up"}, 4)))
	f := restored(t, fit(t, gp.Process{Kernels: []string{"linear + matern32"}, Case: table.FoldCase}, columns...))
	for want, row := range map[string]table.Row{
		"<nil>": {"x": 3, "g": "UP"}, "x is missing": {"x": nil, "g": "up"}, "not seen": {"x": 3, "g": "flat"}, "too far": {"x": 1e300, "g": "up"},
	} {
		if _, err := f.Predict(row); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestDamagedFilesAreRefusedOrHarmless(t *testing.T) {
	mixed := append(series(6, 1, seasonal), table.LevelColumn("g", slices.Repeat([]string{"a", "b"}, 3)))
	for _, columns := range [][]table.Column{mixed, mixed[:2]} {
		saved, _ := fit(t, gp.Process{Kernels: []string{"linear + matern32 * periodic(along=x)", "noise"}}, columns...).MarshalJSON()
		var fields map[string]any
		if err := json.Unmarshal(saved, &fields); err != nil {
			t.Fatal(err)
		}
		fields["ensemble"] = fields["ensemble"].([]any)[:2] // the rest are alike
		saved, _ = json.Marshal(fields)
		for _, at := range regexp.MustCompile(`\[[^][{}]*]|"[^"]*"|-?[0-9][-+.e0-9]*|true|false`).FindAllIndex(saved, -1) {
			for _, damage := range []string{"null", "0", "-1", "1e-170", "1e170", "1e308", `"x"`, "[]", "[1,2,3]", "[1e-170]", `["a","a"]`} {
				text := slices.Concat(saved[:at[0]], []byte(damage), saved[at[1]:])
				if !json.Valid(text) {
					continue
				}
				if model, err := gp.Decode(text); err == nil {
					model.Result(0)
					if p, err := model.(*gp.Fit).Predict(table.Row{"x": 2, "g": "a"}); err == nil && math.IsNaN(p.Centre+p.Scale) {
						t.Errorf("%s predicts NaN", text)
					}
				}
			}
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	for name, columns := range map[string][]table.Column{"series": series(2000, 1, seasonal), "surface": surface(500, 1)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				fit(b, gp.Process{}, columns...)
			}
		})
	}
}

// A part costs prior odds, so the order by probability is not that by evidence.
func TestASearchListsTheMostProbableFirst(t *testing.T) {
	f := fit(t, gp.Process{}, series(80, 1, func(x float64) float64 { return math.Sin(x / 9) })...)
	if !slices.IsSortedFunc(f.Models, func(a, b occam.Ranked) int { return cmp.Compare(b.Probability, a.Probability) }) ||
		slices.IsSortedFunc(f.Models, func(a, b occam.Ranked) int { return cmp.Compare(b.Evidence.Log, a.Evidence.Log) }) {
		t.Errorf("the models are %v", f.Models)
	}
	if notes := strings.Join(f.Result(0).Notes, " "); !strings.Contains(notes, "another may have more evidence") {
		t.Errorf("the notes are %s", notes)
	}
}

func TestAWideTableOfNoiseIsNotFittedExactly(t *testing.T) {
	for seed := range uint64(5) {
		r := rand.New(rand.NewPCG(seed, 0))
		normal := func(int) float64 { return r.NormFloat64() }
		columns := []table.Column{numbers("y", 12, normal)}
		for j := range 30 {
			columns = append(columns, numbers(fmt.Sprint("x", j), 12, normal))
		}
		for _, fact := range fit(t, gp.Process{}, columns...).Result(0).Summary {
			if fact.Name == "held_out_r_squared" && fact.Value.(float64) > 0.5 {
				t.Errorf("seed %d: noise explains %v of noise", seed, fact.Value)
			}
		}
	}
}

func TestIntervalsCoverWithFewRows(t *testing.T) {
	const runs, fresh = 50, 10
	inside := 0.0
	for seed := range uint64(runs) {
		f, rows := fit(t, gp.Process{}, surface(14, seed)...), surface(fresh, 1000+seed)
		for i, y := range rows[3].Values {
			p, err := f.Predict(table.Row{"a": rows[0].Values[i], "b": rows[1].Values[i], "c": rows[2].Values[i]})
			if err != nil {
				t.Fatal(err)
			}
			if p.Quantile(0.025) < y && y < p.Quantile(0.975) {
				inside++
			}
		}
	}
	if share := inside / runs / fresh; share < 0.92 || share > 0.98 {
		t.Errorf("95%% intervals cover %.3f", share)
	}
}

// For noise alone the prediction is known: Student's t about the mean, with the scale s·√(1 + 1/n).
func TestNoiseAlonePredictsAsStudent(t *testing.T) {
	columns := series(12, 1, func(float64) float64 { return 0 })
	mean, sd := stat.MeanStdDev(columns[1].Values, nil)
	p, err := restored(t, fit(t, gp.Process{Kernels: []string{"noise"}}, columns...)).Predict(table.Row{"x": 3})
	if reach := 2.201 * sd * math.Sqrt(1+1.0/12); err != nil || math.Abs((p.Quantile(0.975)-mean)/reach-1) > 0.06 {
		t.Errorf("got %v and %v, want a reach of %v from %v", p, err, reach, mean)
	}
}
