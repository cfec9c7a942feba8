package report

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot"
	"pgregory.net/rapid"

	"github.com/occam/occam"
)

func anyFit([]plot.Tick) bool { return true }

func TestTicksAreRound(t *testing.T) {
	for want, values := range map[string][]float64{
		"0.0 0.2 0.4 0.6 0.8 1.0":                {0, 0.997},
		"−200 0 200 400":                         {-310, 420},
		"1e−9 2e−9 3e−9 4e−9 5e−9":               {1e-9, 5e-9},
		"0 2e7 4e7 6e7":                          {0, 7e7},
		"1000000003.3 1000000003.4 1000000003.5": {1000000003.22, 1000000003.58},
		"−1.0 −0.5 0.0 0.5 1.0":                  {0, 0, math.NaN()},
		"−1e308 0 1e308":                         {-math.MaxFloat64, math.MaxFloat64},
	} {
		var labels []string
		for _, tick := range extentOf(values).ticks(func(ticks []plot.Tick) bool { return len(ticks) < 7 }) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("%v: got %s, want %s", values, got, want)
		}
	}
}

func TestAnyRangeHasDistinctTicks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.Float64().Draw(t, "value")
		other := rapid.OneOf(rapid.Float64(), rapid.Just(v*(1+math.Pow(10, rapid.Float64Range(-17, 0).Draw(t, "gap"))))).Draw(t, "other")
		e := extentOf([]float64{v, other})
		ticks := e.ticks(anyFit)
		if share := e.share(v); len(ticks) < 2 || !(0 <= share && share <= 1) {
			t.Fatalf("%v has ticks %v, and the value at %v", e, ticks, share)
		}
		for i, tick := range ticks[1:] {
			if !(0 <= ticks[i].Value && ticks[i].Value < tick.Value && tick.Value <= 1) || tick.Label == ticks[i].Label {
				t.Fatalf("%v has ticks %v", e, ticks)
			}
		}
	})
}

func TestMarksDrawOnlyWhatIsDefined(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	orange := regexp.MustCompile("#E[56]9[EF]00") // a translucent colour is rounded
	for name, test := range map[string]struct {
		layer occam.Layer
		want  int
	}{
		"points":     {occam.Layer{Mark: occam.Points, X: []float64{1, nan, 2, 3, 4}, Y: []float64{0, 0, inf, 1}}, 2},
		"line":       {occam.Layer{Mark: occam.Line, X: []float64{1, 2, nan, 3, 4}, Y: []float64{0, 1, 0, 1, 0}}, 2},
		"vertical":   {occam.Layer{Mark: occam.Guide, X: []float64{1, 2, 3, inf}}, 3},
		"horizontal": {occam.Layer{Mark: occam.Guide, Y: []float64{0, nan}}, 1},
		"ranges":     {occam.Layer{Mark: occam.Ranges, X: []float64{-inf, nan, 3}, End: []float64{2, 2, 1}, Y: []float64{0, 0, 1}}, 2},
		"band":       {occam.Layer{Mark: occam.Band, X: []float64{1, 2, 3}, Y: []float64{0, nan, -inf}, End: []float64{1, 1, 1}}, 1},
		"cells":      {occam.Layer{Mark: occam.Cells, X: []float64{0, 1, 1}, Y: []float64{0, 0, 1}, End: []float64{1, nan, 0.5}}, 2},
		"boxes":      {occam.Layer{Mark: occam.Boxes, X: []float64{0, 0, 0}, End: []float64{1, 0, 1}, Y: []float64{0, 1, 2}}, 1},
	} {
		test.layer.Tone = occam.Contrast
		f := newFigure(occam.Plot{Rows: []string{"a", "b"}, Layers: []occam.Layer{test.layer}})
		if got := len(orange.FindAllString(string(f.Shapes), -1)); got != test.want {
			t.Errorf("%s: %d marks, want %d", name, got, test.want)
		}
	}
}

func TestLongAxisLabelLeavesTheDataItsRoom(t *testing.T) {
	p := occam.Plot{X: "x", Rows: []string{strings.Repeat("row ", 20)}}
	want := newFigure(p).Shapes
	if p.X = strings.Repeat("label ", 20); newFigure(p).Shapes != want {
		t.Error("the label moved the grid")
	}
}

func TestRowsRunDownwardsAndKeepTheirEnds(t *testing.T) {
	long := "region=" + strings.Repeat("very ", 20) + "far north"
	f := newFigure(occam.Plot{Rows: []string{"first", long}})
	first, second := f.Labels[len(f.Labels)-2], f.Labels[len(f.Labels)-1]
	if first.Text != "first" || first.Full != "" || second.Y-first.Y < fontSize {
		t.Errorf("got %+v above %+v", first, second)
	}
	if start, end, _ := strings.Cut(second.Text, "…"); !strings.HasPrefix(start, "region=") || !strings.HasSuffix(end, "north") || second.Full != long {
		t.Errorf("the long name became %+v", second)
	}
}

func TestAWidePlotSpreadsItsTicks(t *testing.T) {
	line := occam.Layer{Mark: occam.Line, X: []float64{0, 100}, Y: []float64{0, 1}}
	f := newFigure(occam.Plot{Wide: true, Layers: []occam.Layer{line}})
	last := f.Labels[slices.IndexFunc(f.Labels, func(l label) bool { return l.Text == "100" })]
	if !f.Wide || last.X < 0.9*f.Width || last.X > f.Width {
		t.Errorf("the last tick is at %v of %v", last.X, f.Width)
	}
}
