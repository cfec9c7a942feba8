package segment

import (
	"math"
	"strings"
	"testing"

	"github.com/occam/occam/internal/stray"
	"github.com/occam/occam/table"
)

func TestSkewedNoiseIsOneLaw(t *testing.T) {
	skewed, apart := newWorld(1, 1), newWorld(2, 1)
	fit := skewed.add(2000, "", func(x []float64) float64 { return 2*x[0] + skewed.ExpFloat64() }).fit(t, Multimodel{MaxK: 4})
	if wantSegments(t, fit, 1); !strings.Contains(fit.answer(), "skewed noise") || strings.Contains(fit.answer(), "probability") || fit.Probability < 0.9 || !warns(fit.Warnings, skewedCode) {
		t.Error(fit.answer(), fit.Warnings)
	}
	near(t, "the slope's sd", fit.Coefficients(0)[1].SD, 1/math.Sqrt(2000), 0.002)
	restored := must(Decode(must(fit.MarshalJSON())(t)))(t).(*Fit)
	got := must(restored.Predict(table.Row{"x0": 0.0}))(t)
	near(t, "the mean", got.Mean, 1, 0.06)
	near(t, "the lower end", got.Lower, -math.Log(0.975), 0.1)
	near(t, "the upper end", got.Upper, -math.Log(0.025), 0.4)
	apart.add(200, "", apart.line(0, 2, 1)).add(200, "", apart.line(5, 2, 1))
	if fit := apart.fit(t, Multimodel{MaxK: 2}); len(fit.Segments) != 2 || len(fit.Warnings) > 0 {
		t.Error(fit.answer(), fit.Warnings)
	}
}

func TestParallelLawsThatOverlapStayTwo(t *testing.T) {
	near, uneven := newWorld(1, 1), newWorld(2, 1)
	near.add(1400, "", near.line(0, 2, 1)).add(600, "", near.line(2.5, 2, 1))
	uneven.add(300, "", uneven.line(0, 2, 1)).add(300, "", uneven.line(4, 2, 2))
	wantSegments(t, near.fit(t, Multimodel{MaxK: 2}), 2)
	wantSegments(t, uneven.fit(t, Multimodel{MaxK: 2}), 2)
}

func TestANormalWithATailIsFittedByItsMoments(t *testing.T) {
	w := newWorld(1, 1)
	values, want := make([]float64, 5000), 0.0
	for i := range values {
		values[i] = w.NormFloat64() - 2*w.ExpFloat64()
		var density float64 // by the midpoint rule over the exponential
		for e := 0.01; e < 30; e += 0.02 {
			density += 0.02 * math.Exp(-e/2-(values[i]+e)*(values[i]+e)/2) / 2 / math.Sqrt(2*math.Pi)
		}
		want += math.Log(density)
	}
	near(t, "the log likelihood", tailedFit(values)-want, 0, 8)
}

func TestAStrayValueSpoilsNothing(t *testing.T) {
	mixed, grouped := twoLines(1, 400), newWorld(1, 1)
	grouped.add(100, "a", grouped.line(0, 1, 1)).add(100, "b", grouped.line(0, -1, 1))
	for _, w := range []*world{mixed, grouped} {
		w.y[7], w.x[0][9] = 999_999, -999
		fit := w.fit(t, Multimodel{})
		if wantSegments(t, fit, 2); fit.RowsSkipped != 2 || !warns(fit.Warnings, stray.Code) || fit.Segments[0].Noise > 1.2 {
			t.Error(fit.answer(), fit.Warnings)
		}
	}
}

func TestHeavyTailsNeedNoExpert(t *testing.T) {
	w := newWorld(4, 2)
	heavy := func(level, slope float64) func([]float64) float64 {
		return func(x []float64) float64 { // with 4 degrees of freedom, and so the variance 2
			return level + slope*x[0] + w.NormFloat64()/math.Sqrt((w.ExpFloat64()+w.ExpFloat64())/2)
		}
	}
	fit := w.add(3000, "", w.gated(2, heavy(-3, 2), heavy(3, -2))).fit(t, Multimodel{MaxK: 4})
	wantSegments(t, fit, 2)
	near(t, "the degrees of freedom", fit.found.Segments[0].Tails, 4, 0.7)
	near(t, "the noise", fit.Segments[0].Noise, math.Sqrt2, 0.15)
	slope := fit.Coefficients(0)[1]
	near(t, "a slope", math.Abs(slope.Mean), 2, 3*slope.SD)
	// A t's information about its centre is (η+1)/(η+3), and the other expert's rows cost a little of it.
	near(t, "its sd", slope.SD, 1.1*math.Sqrt(7.0/5/1500), 0.004)
	ends := must(fit.Predict(table.Row{"x0": 0.0, "x1": 9.0}))(t)
	near(t, "the width of a prediction", ends.Upper-ends.Lower, 2*2.776, 0.4)
}
