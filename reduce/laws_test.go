package reduce

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/occam/occam"
)

// agree compares the odds of the candidates that have weight, and the loadings by column name.
func agree(t *testing.T, got, want *Fit) {
	t.Helper()
	tolerance := 1e-3
	if want.found.Missing > 0 {
		tolerance = 5e-3
	}
	if len(got.Components) != len(want.Components) || got.Rows != want.Rows {
		t.Fatalf("got k=%d of %d rows, want k=%d of %d", len(got.Components), got.Rows, len(want.Components), want.Rows)
	}
	near(t, "the probability", got.Models[0].Probability, want.Models[0].Probability, tolerance)
	for i, c := range want.Components {
		for j, name := range want.Columns {
			near(t, c.Name+" on "+name, got.Components[i].Loadings[slices.Index(got.Columns, name)], c.Loadings[j], tolerance)
		}
	}
}

func TestUnitsOffsetsAndOrderDoNotMatter(t *testing.T) {
	eachShape(t, func(t *testing.T, x data, a Analysis, fit *Fit) {
		other := x.changed(func(_, j int, v float64) float64 { return []float64{v * 1e-100, v * 1e100, v + 1e9}[j%3] })
		for _, c := range other {
			slices.Reverse(c.Values)
		}
		slices.Reverse(other)
		agree(t, other.fit(t, a), fit)
	})
}

func TestThreadsDoNotChangeAByte(t *testing.T) {
	for _, x := range []data{simulate(1, 20_000, 10, 2, 2), simulate(1, 1500, 20, 2, 2).withGaps(0.1)} {
		saved := func(threads int) []byte {
			return must(json.Marshal(must(Analysis{}.Fit(occam.WithThreads(t.Context(), threads), x.table()))))
		}
		if !bytes.Equal(saved(1), saved(5)) {
			t.Error("the fits differ")
		}
	}
}

func throughJSON(s *Stats) *Stats {
	restored := new(Stats)
	return must(restored, json.Unmarshal(must(json.Marshal(s)), restored))
}

func TestCombiningStatisticsEqualsFittingTheWhole(t *testing.T) {
	eachShape(t, func(t *testing.T, x data, a Analysis, fit *Fit) {
		n, total := x[0].Len(), throughJSON(new(Stats))
		empty, single := must(a.NewStats(x.table().Schema())), must(a.NewStats(x.table().Schema()))
		for i := range n / 3 {
			must(0, single.Add(x.named(i)))
		}
		rest := x.slice(n/3, n)
		slices.Reverse(rest)
		for _, part := range []*Stats{empty, single, new(Stats), must(a.Gather(t.Context(), rest.table()))} {
			must(0, total.Merge(throughJSON(part)))
		}
		got := must(total.Fit(t.Context()))
		agree(t, got, fit)
		if _, err := occam.Compare(got.Models[0].Evidence, fit.Models[0].Evidence); err != nil {
			t.Error(err)
		}
	})
}

func TestDecayWeighsRows(t *testing.T) {
	x := shapes["few gaps"]
	s := must(Analysis{}.Gather(t.Context(), x.table()))
	must(0, s.Decay(0.25))
	must(0, s.Merge(s))
	must(0, s.Merge(s))
	near(t, "the log evidence", must(s.Fit(t.Context())).Models[0].Evidence.Log, x.fit(t, Analysis{}).Models[0].Evidence.Log, 1e-3)
}

func TestStatisticsOfCompleteRowsDoNotGrow(t *testing.T) {
	size := func(n int) int64 {
		return must(Analysis{}.Gather(t.Context(), simulate(1, n, 6, 1, 2).table())).rows.size
	}
	if size(50) != size(50_000) {
		t.Errorf("the sizes are %d and %d", size(50), size(50_000))
	}
}

func reopened(f *Fit) *Fit { return must(Decode(must(json.Marshal(f)))).(*Fit) }

func TestASavedFitShowsAndPredictsTheSame(t *testing.T) {
	eachShape(t, func(t *testing.T, x data, a Analysis, fit *Fit) {
		again := reopened(fit)
		if !reflect.DeepEqual(again.Result(0), fit.Result(0)) || !slices.Equal(must(again.Predict(x.named(0))), must(fit.Predict(x.named(0)))) {
			t.Error("the fits differ")
		}
	})
}

func TestSavedFitsMergeUnlessThatWouldGiveRowsAway(t *testing.T) {
	for name, merges := range map[string]bool{"tall": true, "wide": true, "two forms": true, "one empty row": true, "few gaps": false} {
		x := shapes[name]
		n := x[0].Len()
		a, b := x.slice(0, n/2).fit(t, Analysis{}), x.slice(n/2, n).fit(t, Analysis{})
		agree(t, must(a.Merge(t.Context(), b)).(*Fit), x.fit(t, Analysis{}))
		saved := string(must(json.Marshal(a)))
		for _, c := range x {
			for _, v := range c.Values {
				if !math.IsNaN(v) && strings.Contains(saved, string(must(json.Marshal(v)))) {
					t.Fatalf("%s: the saved fit holds the cell %v", name, v)
				}
			}
		}
		if told := strings.Contains(strings.Join(a.Result(0).Notes, ""), "not merge"); told == merges {
			t.Errorf("%s: the notes are %q", name, a.Result(0).Notes)
		}
		merged, err := reopened(a).Merge(t.Context(), reopened(b))
		if merges {
			agree(t, must(merged, err).(*Fit), x.fit(t, Analysis{}))
		} else if !errors.Is(err, errNotSaved) || !errors.Is(json.Unmarshal([]byte(saved), new(Stats)), errNotSaved) {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
}

func TestMergeBringsBackColumnsAndNamesWhatDiffers(t *testing.T) {
	x := shapes["tall"].changed(func(i, j int, v float64) float64 {
		if i < 60 && j < 2 {
			return []float64{1, math.NaN()}[j]
		}
		return v
	})
	first := reopened(x.slice(0, 60).fit(t, Analysis{}))
	agree(t, must(first.Merge(t.Context(), x.slice(60, 120).fit(t, Analysis{}))).(*Fit), x.fit(t, Analysis{}))
	for want, a := range map[string]Analysis{"--model": {Model: PCA}, "--k": {K: 1}, `"x3"`: {Ignore: []string{"x3"}}} {
		_, err := first.Merge(t.Context(), first, x.fit(t, a))
		if fault, ok := errors.AsType[*occam.MergeError](err); !ok || fault.Index != 1 || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %s", err, want)
		}
	}
}

func TestRotationChangesOnlyTheLoadings(t *testing.T) {
	x := simulate(1, 300, 12, 3, 2)
	turned, plain := x.fit(t, Analysis{}), x.fit(t, Analysis{Rotation: Unrotated})
	near(t, "the log likelihood", normalOf(turned).logLikelihood(x), normalOf(plain).logLikelihood(x), 1e-8)
	// Varimax recovers factors that each have columns of their own, from any mixture.
	simple := arbitrary(3, 12, 1)
	for i := range simple.Data {
		if simple.Data[i] = 0; i/12 == i%3 {
			simple.Data[i] = 0.9 - 0.02*float64(i)
		}
	}
	got := varimax(turnedTowards(simple, arbitrary(3, 12, 2)))
	fixSigns(got)
	for i, want := range simple.Data {
		near(t, "a loading", got.Data[i], want, 1e-8)
	}
}
