package regress

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
)

// everyWay lists settings that between them take every path, for a table of x0…x3 and g0.
func everyWay() map[string]Linear {
	return map[string]Linear{
		"exact":    {Target: "y", Effects: []string{"g0"}},
		"ridge":    {Target: "y", Prior: Ridge},
		"ard":      {Target: "y", Prior: ARD},
		"formulas": {Formulas: []string{"y ~ poly(x0, 3) + x1*g0", "y ~ x0:x1 + x2:g0", "y ~ x0*x1"}},
	}
}

// sameFit compares two fits by name, so that the order of columns does not matter.
func sameFit(t *testing.T, got, want *Fit, tolerance float64) {
	t.Helper()
	if got.Rows != want.Rows || len(got.Models) != len(want.Models) || len(got.Terms) != len(want.Terms) {
		t.Fatalf("got %d rows, %v and %v; want %d, %v and %v", got.Rows, got.Models, got.Terms, want.Rows, want.Models, want.Terms)
	}
	for i, model := range want.Models {
		near(t, model.Name, got.Models[i].Evidence.Log, model.Evidence.Log, tolerance)
	}
	for _, term := range want.Terms {
		near(t, term.Name, got.Inclusion(term.Name), term.Inclusion, tolerance)
	}
}

func sameCoefficients(t *testing.T, got, want *Fit, tolerance float64) {
	t.Helper()
	all := got.Coefficients(0)
	for _, c := range want.Coefficients(0) {
		if term, _, _ := strings.Cut(c.Name, "="); got.Search == MCMC && want.Inclusion(term) < 0.01 {
			continue // the chains may never visit it
		}
		other := all[slices.IndexFunc(all, func(o Coefficient) bool { return o.Name == c.Name })]
		near(t, c.Name+": mean", other.Mean, c.Mean, tolerance*c.SD)
		near(t, c.Name+": sd", other.SD, c.SD, tolerance*c.SD)
	}
}

func restored(fit *Fit) *Fit { return must(Decode(must(json.Marshal(fit)))).(*Fit) }

func TestMergingEqualsFittingTheWhole(t *testing.T) {
	data := simulate(1, 60, 4, 20)
	for name, l := range everyWay() {
		t.Run(name, func(t *testing.T) {
			whole := must(l.Fit(t.Context(), data.table()))
			byRow := must(l.NewStats(data.table().Schema()))
			for i := range 60 {
				if err := byRow.Add(data.row(i)); err != nil {
					t.Fatal(err)
				}
			}
			// The second part has its columns in another order, and each lacks some levels.
			reversed := simulated{columns: slices.Clone(data.columns)}
			slices.Reverse(reversed.columns)
			merged, second := must(l.NewStats(data.table().Schema())), must(l.NewStats(reversed.table().Schema()))
			var saved Stats
			err := errors.Join(merged.AddTable(t.Context(), data.rows(0, 7)), second.AddTable(t.Context(), reversed.rows(7, 60)))
			if err = errors.Join(err, json.Unmarshal(must(json.Marshal(second)), &saved), merged.Merge(&saved)); err != nil {
				t.Fatal(err)
			}
			for _, stats := range []*Stats{byRow, merged} {
				fit := must(stats.Fit(t.Context()))
				sameFit(t, fit, whole, 1e-7)
				sameCoefficients(t, fit, whole, 1e-4)
				if _, err := occam.Compare(fit.Models[0].Evidence, whole.Models[0].Evidence); err != nil {
					t.Error(err)
				}
			}
		})
	}
}

func TestUnitsAndOrderDoNotMatter(t *testing.T) {
	data := simulate(2, 50, 4, 3)
	for _, c := range data.columns { // so that adding 1e9 loses nothing
		for i, v := range c.Values {
			c.Values[i] = math.Round(v*1024) / 1024
		}
	}
	changed, order := simulated{}, rand.New(rand.NewPCG(1, 1)).Perm(50)
	for _, c := range slices.Backward(data.columns) {
		values, labels := make([]float64, 50), make([]string, 50)
		for i, row := range order {
			if labels[i] = c.Text(row); c.Kind == table.Numbers {
				values[i] = map[string]float64{"x0": c.Values[row] + 1e9, "x1": c.Values[row] * 1e-9, "x2": c.Values[row] * -1e12,
					"x3": c.Values[row], "y": c.Values[row] - 1e9}[c.Name]
			}
		}
		if c = table.NumberColumn(c.Name, values); c.Name == "g0" {
			c = table.LevelColumn(c.Name, labels)
		}
		changed.columns = append(changed.columns, c)
	}
	ways := everyWay()
	ways["formulas"] = Linear{Formulas: []string{"y ~ poly(x0, 4) + x0*g0", "y ~ x0*x1*x2", "y ~ x0 + I(x0^2)"}}
	for name, l := range ways {
		t.Run(name, func(t *testing.T) {
			sameFit(t, must(l.Fit(t.Context(), changed.table())), must(l.Fit(t.Context(), data.table())), 1e-6)
		})
	}
}

func TestThreadsAndSavingChangeNoByte(t *testing.T) {
	ways, data := everyWay(), simulate(3, 12_000, 15, 3, 2).table()
	ways["mcmc"] = Linear{Target: "y", Search: MCMC}
	ways["logistic"] = Linear{Target: "g1", Search: MCMC, Features: []string{"y", "x0", "x1", "g0"}}
	ways["jeffreys"] = Linear{Target: "g1", Prior: Jeffreys}
	for name, l := range ways {
		t.Run(name, func(t *testing.T) {
			fit := must(l.Fit(occam.WithThreads(t.Context(), 1), data))
			for _, threads := range []int{2, 8} {
				other := must(l.Fit(occam.WithThreads(t.Context(), threads), data))
				if string(must(json.Marshal(other))) != string(must(json.Marshal(fit))) || !reflect.DeepEqual(other.Result(0), fit.Result(0)) {
					t.Errorf("%d threads give another result", threads)
				}
			}
			got, want := restored(fit).Result(0), fit.Result(0)
			if got.Answer != want.Answer || !reflect.DeepEqual(got.Tables[:2], want.Tables[:2]) || !slices.Equal(got.Warnings, want.Warnings) {
				t.Errorf("restored as %v, want %v", got.Tables, want.Tables)
			}
			sameCoefficients(t, restored(fit), fit, 1e-9)
		})
	}
}

func TestMCMCAgreesWithEnumeration(t *testing.T) {
	// Two terms are nearly one, and two matter only together.
	hard := simulate(5, 200, 12, 3, 20)
	x := func(j int) []float64 { return hard.terms[j][0] }
	floats.AddScaled(hard.y, 0.5, x(11))
	floats.AddScaledTo(x(10), x(0), 1e-3, x(10))
	floats.AddScaledTo(x(11), x(9), 1e-2, x(11))
	// A column of levels stands beside its own indicators.
	dummies := simulate(6, 400, 4, 5)
	for level, indicator := range dummies.terms[4] {
		floats.AddScaled(dummies.y, float64(level+1), indicator)
		dummies = dummies.with(fmt.Sprint("is", level), func(row int) float64 { return indicator[row] })
	}
	for name, data := range map[string]simulated{"diffuse": simulate(4, 30, 14, 3), "modes": hard, "dummies": dummies} {
		t.Run(name, func(t *testing.T) {
			l := Linear{Target: "y", Keep: []string{"x2"}}
			exact := must(l.Fit(t.Context(), data.table()))
			l.Search = MCMC
			sampled := must(l.Fit(t.Context(), data.table()))
			if exact.Search != Exact || sampled.Search != MCMC || sampled.found.InclusionError >= 0.01 {
				t.Fatal(exact.Search, sampled.Search, sampled.found.InclusionError)
			}
			for _, term := range exact.Terms {
				near(t, term.Name, sampled.Inclusion(term.Name), term.Inclusion, 0.025)
			}
			for i, model := range exact.Models {
				near(t, model.Name, sampled.Models[i].Evidence.Log, model.Evidence.Log, 1e-9)
				near(t, model.Name, sampled.Models[i].Probability, model.Probability, 0.1*model.Probability)
			}
			sameCoefficients(t, sampled, exact, 0.15)
		})
	}
}

func TestBlocksWithoutWeightChangeNothing(t *testing.T) {
	// Listing more subsets than the first blocks hold makes every block count.
	data := simulate(9, 3000, 17).table()
	few, all := must(Linear{Target: "y"}.Fit(t.Context(), data)), must(Linear{Target: "y", Top: 30_000}.Fit(t.Context(), data))
	all.Models = all.Models[:len(few.Models)]
	sameFit(t, few, all, 1e-12)
	near(t, "the best probability", few.Models[0].Probability, all.Models[0].Probability, 1e-12)
}

func TestDecayEqualsWeighting(t *testing.T) {
	data, l := simulate(6, 30, 3, 2), Linear{Target: "y"}
	once, twice := must(l.Gather(t.Context(), data.table())), must(l.Gather(t.Context(), data.table()))
	if err := errors.Join(twice.AddTable(t.Context(), data.table()), twice.Decay(0.5)); err != nil || twice.Decay(2) == nil {
		t.Fatal(err)
	}
	got, want := must(twice.Fit(t.Context())), must(once.Fit(t.Context()))
	got.Rows /= 2
	sameFit(t, got, want, 1e-9)
	sameCoefficients(t, got, want, 1e-9)
}

func TestALevelThatHasFadedIsForgotten(t *testing.T) {
	data := simulate(1, 200, 1, 2)
	stats := must(Linear{Target: "y"}.NewStats(data.table().Schema()))
	if err := errors.Join(stats.Add(table.Row{"x0": 0, "g0": "A", "y": 0}), stats.Decay(1e-14), stats.AddTable(t.Context(), data.table())); err != nil {
		t.Fatal(err)
	}
	near(t, "g0", must(stats.Fit(t.Context())).Inclusion("g0"), must(Linear{Target: "y"}.Fit(t.Context(), data.table())).Inclusion("g0"), 1e-9)
}

func TestAUselessColumnIsNotNeededToPredict(t *testing.T) {
	data := simulate(1, 1000, 1, 100)
	fit := must(Linear{Target: "y"}.Fit(t.Context(), data.with("y", func(row int) float64 { return data.terms[0][0][row] + math.Sin(float64(row*row)) }).table()))
	mean, _ := must(fit.Predict(table.Row{"x0": 1})).MeanAndVariance()
	near(t, "the prediction", mean, 1, 0.1)
}

func TestAFitPredictsFromManyGoroutines(t *testing.T) {
	data := simulate(7, 20, 6, 2)
	fit := restored(must(Linear{Target: "y"}.Fit(t.Context(), data.table())))
	var group sync.WaitGroup
	quantiles := make([]float64, 8)
	for i := range quantiles {
		group.Go(func() { quantiles[i] = must(fit.Predict(data.row(3))).Quantile(0.9) })
	}
	if group.Wait(); len(slices.Compact(quantiles)) != 1 {
		t.Error(quantiles)
	}
}

func TestFitsThatDifferDoNotMerge(t *testing.T) {
	data := simulate(8, 20, 3, 2).table()
	fit := must(Linear{Target: "y"}.Fit(t.Context(), data))
	for want, l := range map[string]Linear{
		"targets differ":   {Target: "x0"},
		`uses "x1"`:        {Target: "y", Selection: table.Selection{Ignore: []string{"x1"}}},
		"--prior differs":  {Target: "y", Prior: G},
		"--keep differs":   {Target: "y", Keep: []string{"x1"}},
		"--formula differ": {Formulas: []string{"y ~ x0"}},
	} {
		_, err := fit.Merge(t.Context(), fit, must(l.Fit(t.Context(), data)))
		if misfit, ok := errors.AsType[*occam.MergeError](err); !ok || misfit.Index != 1 || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheTableOfWeightsChangesNothing(t *testing.T) {
	data := simulate(2, 40, 21, 3)
	data = data.with("twin", func(row int) float64 { return data.terms[5][0][row] })
	p := must(newProblem(must(Linear{Target: "y", Keep: []string{"x1"}}.Gather(t.Context(), data.table()))))
	e := newEnumeration(p)
	found := must(e.run(t.Context()))
	if e.table == nil {
		t.Fatal("there is no table")
	}
	e.table = nil
	logMasses, _, inclusion, _ := e.weigh(t.Context())
	near(t, "the log total", found.logTotal, floats.LogSumExp(logMasses), 1e-7)
	for _, term := range p.free {
		near(t, p.Terms[term].Name, found.Inclusion[term], inclusion.sums[term]*math.Exp(inclusion.logUnit-found.logTotal), 1e-7)
	}
}

func TestResamplingKeepsHeavyWeightsAndTheTotal(t *testing.T) {
	weights := make([]float64, 1000)
	for i := range weights {
		weights[i] = math.Exp(8 * math.Sin(float64(i*i)))
	}
	kept := slices.Clone(weights)
	resample(kept, 300, 0)
	threshold, count, drift := floats.Max(weights), 0.0, 0.0
	for _, w := range kept {
		if w > 0 {
			threshold, count = min(threshold, w), count+1
		}
	}
	for i, w := range weights {
		if drift += kept[i] - w; math.Abs(drift) > threshold || w > 1.1*threshold && kept[i] != w {
			t.Fatalf("weight %d, %v, became %v, and the sum has drifted by %v", i, w, kept[i], drift)
		}
	}
	near(t, "the count", count, 300, 1)
	near(t, "the total", drift, 0, 1e-6)
}
