package graph_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/occam/occam"
	"github.com/occam/occam/graph"
	"github.com/occam/occam/table"
)

func sameEdges(t *testing.T, got, want *graph.Fit, tolerance float64) {
	t.Helper()
	if a, b := sortedArrows(got), sortedArrows(want); !slices.Equal(a, b) {
		t.Errorf("the arrows are %v, want %v", a, b)
	}
	all := probabilities(got)
	for pair, p := range probabilities(want) {
		near(t, fmt.Sprint(pair), all[pair], p, tolerance)
	}
}

func sortedArrows(fit *graph.Fit) []string {
	return slices.Sorted(slices.Values(strings.Split(fit.Evidence.Model, ", ")))
}

func TestUnitsAndOrdersDoNotMatter(t *testing.T) {
	for _, levels := range [][]int{{2, 3, 2, 4, 2, 3}, make([]int, 6), {2, 3, 2, 0, 0, 0}} {
		s := draw(8, 300, 0.6, levels...)
		plain := learn(t, graph.Learner{}, s.columns()...)
		for _, cells := range s.cells {
			slices.Reverse(cells)
		}
		columns := s.columns()
		slices.Reverse(columns)
		reversed := learn(t, graph.Learner{}, columns...)
		sameEdges(t, reversed, plain, 1e-9)
		near(t, "the odds of the same graph", must(occam.Compare(plain.Evidence, reversed.Evidence))(t)[0].Probability, 0.5, 1e-9)

		for i := range columns[0].Values {
			columns[0].Values[i] *= 1e100
			columns[1].Values[i] *= -1e-100
			columns[2].Values[i] += 1e9
		}
		rescaled := learn(t, graph.Learner{}, columns...)
		sameEdges(t, rescaled, plain, 1e-5)
		near(t, "the evidence in other units", rescaled.Evidence.Log, plain.Evidence.Log, 1e-4)
		if _, err := occam.Compare(plain.Evidence, learn(t, graph.Learner{}, draw(9, 300, 0.6, levels...).columns()...).Evidence); !errors.Is(err, occam.ErrIncomparable) {
			t.Errorf("comparing other rows gives %v", err)
		}
	}
}

func TestThreadsDoNotMatter(t *testing.T) {
	for _, levels := range [][]int{slices.Repeat([]int{3}, 12), append(slices.Repeat([]int{3}, 16), make([]int, 8)...)} {
		src := tableOf(t, draw(10, 6000, 0.3, levels...).columns()...)
		var saved [2][]byte
		for i, threads := range []int{1, 5} {
			saved[i] = must(must(graph.Learner{}.Fit(occam.WithThreads(t.Context(), threads), src))(t).MarshalJSON())(t)
		}
		if !bytes.Equal(saved[0], saved[1]) {
			t.Errorf("with %d columns the fits differ", len(levels))
		}
	}
}

// So many rows are merged while they are read, and counted by bitsets.
func TestRepeatedRowsAreTheirCounts(t *testing.T) {
	s, counts := draw(11, 500, 1, 2, 3, 4, 2), make([]float64, 500)
	long := sample{s.levels, make([][]float64, 4)}
	for row := range counts {
		counts[row] = float64(row % 4 * 900)
		for j, cells := range s.cells {
			long.cells[j] = append(long.cells[j], slices.Repeat(cells[row:row+1], int(counts[row]))...)
		}
	}
	counted, repeated := learn(t, graph.Learner{Count: "n"}, append(s.columns(), table.NumberColumn("n", counts))...), learn(t, graph.Learner{}, long.columns()...)
	if !reflect.DeepEqual(counted.Result(0), repeated.Result(0)) || counted.Evidence != repeated.Evidence {
		t.Errorf("%+v\nis not\n%+v", counted.Result(0), repeated.Result(0))
	}
}

// Each way of counting serves tables of some size.
func TestFamiliesOfAnySizeHaveTheirEvidence(t *testing.T) {
	s := draw(12, 2001, 1, 2, 3, 5, 7, 40, 300, 2)
	for _, parents := range []uint{0b1, 0b111, 0b1111, 0b10110, 0b100000, 0b100011} {
		var arrows []graph.Arrow
		want := s.family(6, parents, graph.BDeu)
		for j := range 6 {
			if want += s.family(j, 0, graph.BDeu); parents>>j&1 == 1 {
				arrows = append(arrows, graph.Arrow{From: name(j), To: "x6"})
			}
		}
		near(t, fmt.Sprint(arrows), learn(t, graph.Learner{Structure: arrows}, s.columns()...).Evidence.Log, want, 1e-7)
	}
}

func TestGapsAreSkippedOrALevel(t *testing.T) {
	s := draw(13, 200, 1, 2, 3, 0)
	gappy := s.columns()
	for row := 150; row < 200; row++ {
		gappy[0].Codes[row] = -1
	}
	complete := sample{s.levels, [][]float64{s.cells[0][:150], s.cells[1][:150], s.cells[2][:150]}}
	skipped := learn(t, graph.Learner{}, gappy...)
	near(t, "the evidence without the rows", skipped.Evidence.Log, learn(t, graph.Learner{}, complete.columns()...).Evidence.Log, 1e-9)
	if len(skipped.Warnings) != 1 || !strings.Contains(skipped.Warnings[0].Message, `"x0" in 50`) {
		t.Errorf("the warnings are %v", skipped.Warnings)
	}
	kept := learn(t, graph.Learner{Gaps: graph.AsLevel}, gappy...)
	copy(s.cells[0][150:], slices.Repeat([]float64{2}, 50))
	near(t, "the evidence with a third level", kept.Evidence.Log, learn(t, graph.Learner{}, s.columns()...).Evidence.Log, 1e-9)

	src := tableOf(t, gappy...)
	predicted, _, err := table.Predict(t.Context(), must(kept.ForTarget("x0", src.Schema()))(t), src, 0)
	if names := must(predicted, err)(t).Schema().Names(); !slices.Equal(names, []string{"decision", "p_0", "p_1"}) {
		t.Errorf("the outputs are %v", names)
	}
}

func TestAwkwardTables(t *testing.T) {
	const rows = 8000
	numbers := func(name string, value func(i float64) float64) table.Column {
		values := make([]float64, rows)
		for i := range values {
			values[i] = value(float64(i))
		}
		return table.NumberColumn(name, values)
	}
	levels := func(name string, count float64) table.Column {
		return must(numbers(name, func(i float64) float64 { return math.Mod(i, count) }).As(table.Levels))(t)
	}
	x, g, one := numbers("x", math.Sin), levels("g", 3), table.NumberColumn("x", []float64{1})
	dates := table.TimeColumn("day", slices.Repeat([]time.Time{time.Unix(0, 0), time.Unix(1e9, 0)}, rows/2))
	halves := func(name string, half float64) table.Column {
		return numbers(name, func(i float64) float64 { return map[bool]float64{true: i, false: math.NaN()}[math.Mod(i, 2) == half] })
	}
	arrows := func(text string) graph.Learner { return graph.Learner{Structure: arrowsOf(t, text)} }
	for _, c := range []struct {
		graph.Learner
		columns []table.Column
		want    string // in the error, the warnings or the answer
	}{
		{columns: nil, want: "needs a column"},
		{columns: []table.Column{table.NumberColumn("x", nil)}, want: "too few: 0"},
		{columns: []table.Column{one}, want: "too few: 1"},
		{columns: []table.Column{x}, want: "0 edges among 1 column"},
		{columns: []table.Column{levels("k", 1)}, want: `Left out "k", as constant`},
		{columns: []table.Column{x, levels("k", 1), numbers("c", func(float64) float64 { return 0.1 })}, want: `"c" and "k", each as constant`},
		{columns: []table.Column{x, g, numbers("e", func(float64) float64 { return math.NaN() })}, want: `"e", as empty`},
		{columns: []table.Column{halves("a", 0), halves("b", 1)}, want: `8,000 rows lack a value ("a" in 4,000 and "b" in 4,000)`},
		{columns: []table.Column{x, numbers("copy", math.Sin), g, levels("twin", 3)}, want: "copy – x and g – twin"},
		{columns: []table.Column{x, g, dates}, want: `"day", as times`},
		{columns: []table.Column{x, g, levels("many", 4000)}, want: `"many", as having too many levels`},
		{columns: []table.Column{x, g, must(numbers("more", func(i float64) float64 { return max(i, 1) }).As(table.Levels))(t)}, want: `"more", as having too many levels`},
		{columns: []table.Column{x, numbers("big", func(i float64) float64 { return 1e300 * math.Cos(i) })}, want: "rescale it"},
		{columns: []table.Column{g, numbers("small", func(i float64) float64 { return 1e-300 * math.Cos(i) })}, want: "rescale it"},
		{columns: draw(1, 4, 1, make([]int, 9)...).columns(), want: "among 9 columns"},
		{columns: []table.Column{x, numbers("flag", func(i float64) float64 { return math.Mod(i, 2) })}, want: `"flag" has at most 5 values`},
		{graph.Learner{Score: graph.BDeu}, []table.Column{numbers("flag", func(i float64) float64 { return math.Mod(i, 2) })}, "bdeu"},
		{graph.Learner{Score: graph.BDeu}, []table.Column{x}, "holds measurements"},
		{graph.Learner{Score: graph.BGe}, []table.Column{g}, "bge is for numbers"},
		{graph.Learner{Count: "x"}, []table.Column{g, x}, "row 2: the count"},
		{graph.Learner{Search: graph.Exact}, draw(1, 9, 1, make([]int, 21)...).columns(), "up to 20 columns"},
		{graph.Learner{Require: arrowsOf(t, "g->x"), Forbid: arrowsOf(t, "g->x")}, []table.Column{g, x}, "both have g -> x"},
		{arrows("many->g, many->x"), []table.Column{x, g, levels("many", 4000)}, "has 2 edges"},
		{arrows("a->g, b->g"), []table.Column{g, levels("a", 4000), levels("b", 3000)}, "than its table can hold"},
		{arrows("x->g"), []table.Column{x, g}, "levels cannot have numbers as parents"},
		{arrows("x->x"), []table.Column{x, g}, "cycle"},
		{arrows("g->y"), []table.Column{x, g}, `--structure: there is no column "y"`},
		{arrows(""), []table.Column{x, g}, "The given graph has 0 edges"},
	} {
		fit, err := c.Fit(t.Context(), tableOf(t, c.columns...))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(fit.Result(0), must(fit.Query(t.Context(), nil))(t).Result(0))
			must(graph.Decode(must(fit.MarshalJSON())(t)))(t)
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, "NaN") || strings.Contains(got, "Inf") {
			t.Errorf("want %q, got %.600s", c.want, got)
		}
	}
}

func TestArrowsAndObservationsAreParsed(t *testing.T) {
	for text, want := range map[string]string{
		"a->b->c;\n unit price -> `x, y->z`,": "[a -> b b -> c unit price -> x, y->z] <nil>",
		" ":                                   "[] <nil>",
		"a->b, c":                             `"c" is not an arrow`,
		"a->":                                 `"a->" is not an arrow`,
		"a->`b` c":                            "is not an arrow",
		"`a->b":                               "never closed",
	} {
		if got := fmt.Sprint(graph.ParseArrows(text)); !strings.Contains(got, want) {
			t.Errorf("%q gives %s", text, got)
		}
	}
	fit := fitFile(t, graph.Learner{Count: "n"}, "testdata/awkward.csv")
	for text, want := range map[string]string{
		"HOME TOWN=Paris, TX, price (€)=<=5": "map[home town:Paris, TX price (€):<=5]",
		"price (€)=[1,2),größe=groß":         "map[größe:groß price (€):[1,2)]",
		"größe":                              "has no value",
		"größe=groß,größe=klein":             "twice",
		"größe=groß,town=x":                  `no column "town"`,
	} {
		if got := fmt.Sprint(fit.ParseGiven(text)); !strings.Contains(got, want) {
			t.Errorf("%q gives %s", text, got)
		}
	}
}

func FuzzParseArrows(f *testing.F) {
	f.Add("a->b->c; `x,y` -> d\n")
	f.Fuzz(func(t *testing.T, text string) {
		arrows, err := graph.ParseArrows(text)
		if (arrows == nil) == (err == nil) || slices.ContainsFunc(arrows, func(a graph.Arrow) bool { return a.From == "" || a.To == "" }) {
			t.Fatalf("%q gives %q, %v", text, arrows, err)
		}
	})
}

// Each number of a saved fit is changed in turn. It must be refused, or still answer.
func TestASavedFitComesBackOrIsRefused(t *testing.T) {
	fit := learn(t, graph.Learner{}, draw(14, 100, 1.5, 2, 3, 0, 0).columns()...)
	saved := must(fit.MarshalJSON())(t)
	restored := must(graph.Decode(saved))(t).(*graph.Fit)
	ask := func(f *graph.Fit) string {
		answer, err := f.Query(t.Context(), table.Row{"x3": 1})
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint(f.Result(0), answer.Result(0))
	}
	if ask(restored) != ask(fit) || restored.Evidence != fit.Evidence {
		t.Errorf("it comes back as %s", ask(restored))
	}
	for _, at := range regexp.MustCompile(`[:,\[](-?[0-9.e-]+|\[[^\[\]{}]*\]|\{[^{}]*\})`).FindAllSubmatchIndex(saved, -1) {
		for _, other := range []string{"-1", "0", "3", "1000000", "1e300", "null"} {
			model, err := graph.Decode(slices.Concat(saved[:at[2]], []byte(other), saved[at[3]:]))
			if damaged, ok := model.(*graph.Fit); err == nil && ok && strings.Contains(ask(damaged), "NaN") {
				t.Errorf("with %s after %s: %s", other, saved[max(0, at[2]-30):at[2]], ask(damaged))
			}
		}
	}
}

func TestAFitStopsWithItsContext(t *testing.T) {
	for _, columns := range []int{14, 30} {
		ctx, cancel := context.WithCancel(t.Context())
		ctx = occam.WithProgress(ctx, func(occam.Progress) { cancel() })
		if _, err := (graph.Learner{}).Fit(ctx, tableOf(t, draw(1, 50, 1, make([]int, columns)...).columns()...)); !errors.Is(err, context.Canceled) {
			t.Errorf("the error is %v", err)
		}
	}
}
