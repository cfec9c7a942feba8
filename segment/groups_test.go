package segment

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/occam/occam/internal/stray"
	"github.com/occam/occam/table"
)

// manyGroups has groups named by their number, and each follows the law of that number's remainder.
func (w *world) manyGroups(groups, rows int, laws ...func([]float64) float64) *world {
	for i := range groups {
		w.add(rows, strconv.Itoa(i), laws[i%len(laws)])
	}
	return w
}

// wantSorted checks that at least a share of such groups are in the segment of their law.
func wantSorted(t *testing.T, fit *Fit, laws int, share float64) {
	t.Helper()
	wantSegments(t, fit, laws)
	var right int
	for _, s := range fit.Segments {
		counts := make([]int, laws)
		for _, name := range s.Groups {
			counts[must(strconv.Atoi(name))(t)%laws]++
		}
		right += slices.Max(counts)
	}
	if all := len(fit.found.Groups); float64(right) < share*float64(all) {
		t.Errorf("%d of %d groups are with their law", right, all)
	}
}

// Groups that follow one law come in independent pairs, so the rejections at 5% are binomial.
func TestPairTestHoldsItsLevel(t *testing.T) {
	const groups, tables = 200, 30
	for _, c := range []struct {
		name        string
		rows        [2]int
		noise       [2]float64 // 0 for a logistic law
		least, most float64
	}{
		{"small", [2]int{8, 8}, [2]float64{1, 1}, 0.03, 0.062},
		{"small and noisy against large", [2]int{12, 40}, [2]float64{3, 1}, 0.038, 0.066},
		{"small and quiet against large", [2]int{12, 40}, [2]float64{1, 3}, 0.038, 0.062},
		{"logistic", [2]int{40, 60}, [2]float64{}, 0.015, 0.062},
	} {
		var rejected float64
		for seed := range tables {
			w := newWorld(seed, 2)
			for i := range groups {
				law := w.line(1, 1, c.noise[i%2])
				if c.noise[0] == 0 {
					law = w.coin(0.3, 1)
				}
				w.add(c.rows[i%2], fmt.Sprintf("%03d", i), law)
			}
			_, alone := w.sorter(t)
			for i := 0; i < groups; i += 2 {
				rejected += indicator(compare(&alone[i].part, &alone[i+1].part).LogP < math.Log(0.05))
			}
		}
		if rate := rejected / (tables * groups / 2); rate < c.least || rate > c.most {
			t.Errorf("%s: the test rejects %.3f of true pairs", c.name, rate)
		}
	}
}

func (w *world) sorter(t *testing.T) (*sorter, []*pool) {
	src := w.table(t)
	p := must(must(w.settings(Multimodel{}).withDefaults())(t).survey(t.Context(), &stray.Source{Source: src}))(t)
	g := must(p.newGrouping())(t)
	_, alone, _, err := p.readGroups(t.Context(), src, g)
	return &sorter{g, must(alone, err)(t), 0.05}, alone
}

func TestGroupsOfOneLawAreSeldomSplit(t *testing.T) {
	const tables = 60
	for _, shape := range [][2]int{{3, 20}, {10, 6}, {40, 10}, {60, 2}} {
		var linear, logistic int
		for seed := range tables {
			w, v := newWorld(seed, 1), newWorld(seed, 1)
			linear += min(1, len(w.manyGroups(shape[0], shape[1], w.line(0, 1, 1), w.line(0, 1, 2)).fit(t, Multimodel{}).Segments)-1)
			logistic += min(1, len(v.manyGroups(shape[0], 2*shape[1], v.coin(0, 1)).fit(t, Multimodel{}).Segments)-1)
		}
		if max(linear, logistic) > 7 { // which a rate of 5% exceeds once in a hundred
			t.Errorf("%d groups of %d rows: %d linear and %d logistic of %d tables were split", shape[0], shape[1], linear, logistic, tables)
		}
	}
}

func TestScreenedMergingIsThatOfEveryPair(t *testing.T) {
	w := newWorld(1, 2)
	s, pools := w.manyGroups(90, 9, w.line(0, 1, 1), w.line(2, 1, 0.5), w.line(0, -1, 2)).sorter(t)
	got := must(s.mergeAlike(t.Context(), pools))(t)
	for pools = slices.Clone(pools); ; {
		var alike []int
		highest := math.Inf(-1)
		for _, at := range allPairs(len(pools)) {
			a, b := pools[at[0]], pools[at[1]]
			if logP := a.logPAgainst(b); logP > max(highest, threshold(s.alpha, len(pools), a, b)) {
				highest, alike = logP, at[:]
			}
		}
		if alike == nil {
			break
		}
		pools[alike[0]] = must(s.join(t.Context(), pools[alike[0]], pools[alike[1]]))(t)
		pools = slices.Delete(pools, alike[1], alike[1]+1)
	}
	slices.SortFunc(got, largestFirst)
	slices.SortFunc(pools, largestFirst)
	if !slices.Equal(s.homes(got), s.homes(pools)) {
		t.Errorf("the segments are %v, want %v", s.homes(got), s.homes(pools))
	}
}

func TestThousandsOfGroups(t *testing.T) {
	w := newWorld(1, 2)
	wantSorted(t, w.manyGroups(2000, 12, w.line(0, 1, 1)).fit(t, Multimodel{}), 1, 1)
	fit := w.add(30, "odd", w.line(3, -1, 1)).fit(t, Multimodel{})
	if wantSegments(t, fit, 2); !slices.Contains(fit.Segments[1].Groups, "odd") || len(fit.Segments[1].Groups) > 1 {
		t.Errorf("one group differs, but: %s", fit.answer())
	}
	w = newWorld(2, 2)
	wantSorted(t, w.manyGroups(2000, 12, w.line(0, 1, 1), w.line(2, 1, 1), w.line(0, -1, 1)).fit(t, Multimodel{}), 3, 0.98)
	w = newWorld(3, 1)
	wantSorted(t, w.manyGroups(1000, 20, w.coin(0, 2), w.coin(0, -2)).fit(t, Multimodel{}), 2, 0.98)
}

func TestGroupsTooSmallToTestAreStillSorted(t *testing.T) {
	w := newWorld(1, 3)
	fit := w.manyGroups(600, 3, w.line(0, 2, 0.5), w.line(0, -2, 0.5), w.line(4, 0, 0.5)).fit(t, Multimodel{})
	if wantSorted(t, fit, 3, 0.97); len(fit.Pairs) > 0 || !warns(fit.Warnings, "small-groups") {
		t.Errorf("%d pairs, and %v", len(fit.Pairs), fit.Warnings)
	}
	// Their law is another than that of the only group with rows to spare.
	w = newWorld(2, 1)
	fit = w.manyGroups(30, 2, w.line(20, 0, 1)).add(100, "large", w.line(0, 1, 1)).fit(t, Multimodel{})
	if wantSegments(t, fit, 2); len(fit.Segments[1].Groups) != 30 {
		t.Error(fit.answer())
	}
}

func TestASmallGroupThatFitsNoLawJoinsNone(t *testing.T) {
	w := newWorld(1, 1)
	fit := w.manyGroups(3, 30, w.line(0, 1, 1)).add(1, "like", w.line(0, 1, 1)).add(2, "unlike", w.line(30, 1, 1)).fit(t, Multimodel{})
	if wantSegments(t, fit, 1); !slices.Equal(fit.Segments[0].Groups, []string{"0", "1", "2", "like"}) || !warns(fit.Warnings, unplacedCode) {
		t.Errorf("%v %v", fit.Segments[0].Groups, fit.Warnings)
	}
}

func TestGroupsThatDifferGraduallyAreNotPassedOffAsOne(t *testing.T) {
	w := newWorld(1, 1)
	for i := range 300 {
		w.add(10, strconv.Itoa(i), w.line(0.3*w.NormFloat64(), 1, 1))
	}
	if fit := w.fit(t, Multimodel{}); !warns(fit.Warnings, unevenCode) {
		t.Errorf("%s %v", fit.answer(), fit.Warnings)
	}
}

func TestGroupsAreComparedOnTheSlopesThatBothHaveSeen(t *testing.T) {
	w := newWorld(1, 2)
	w.add(40, "a", w.line(0, 1, 1)).add(40, "b", w.line(0, -1, 1))
	clear(w.x[1][:40])
	fit := w.fit(t, Multimodel{})
	wantSegments(t, fit, 2)
	if c := fit.Coefficients(0); !math.IsNaN(c[2].Mean) || math.IsNaN(c[0].Mean+c[1].Mean+c[5].Mean) {
		t.Errorf("x1 is constant in the first group alone, but the coefficients are %v", c)
	}
	rows := must(table.FromRows(table.Row{"x0": 1.0, "x1": 0.0, "g": "a"}, table.Row{"x0": 1.0, "x1": 1.0, "g": "a"}, table.Row{"x0": 1.0, "x1": 0.0, "g": "c"}))(t)
	if mean := predicted(t, fit, rows, "mean"); !(math.Abs(mean[0]-1) < 0.6) || !math.IsNaN(mean[1]) || !math.IsNaN(mean[2]) {
		t.Errorf("only the first row is like those fitted, but the means are %v", mean)
	}
}

func TestLogisticGroups(t *testing.T) {
	w := newWorld(1, 1)
	w.add(3000, "large", w.coin(0, 1)).add(100, "small", w.coin(0, 1))
	fit := w.add(60, "separated", func(x []float64) float64 { return indicator(x[0] < 0) }).add(60, "all yes", func([]float64) float64 { return 1 }).fit(t, Multimodel{})
	wantSegments(t, fit, 3)
	slope := fit.Coefficients(0)[1]
	near(t, "the slope", slope.Mean, 1, 3*slope.SD)
	near(t, "its sd", slope.SD, 0.047, 0.005)
}

func BenchmarkGroups(b *testing.B) {
	w := newWorld(1, 3)
	w.manyGroups(10_000, 20, w.line(0, 1, 1), w.line(2, 1, 1), w.line(0, -1, 1))
	for b.Loop() {
		w.fit(b, Multimodel{})
	}
}
