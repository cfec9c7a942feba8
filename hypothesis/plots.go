package hypothesis

import (
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/special"
)

const mostPlotRows = 40

func (f *Fit) plots(claims []claim) (plots []occam.Plot) {
	if sized := slices.DeleteFunc(slices.Clone(claims), func(c claim) bool { return math.IsNaN(c.Estimate) }); len(sized) > 0 {
		plots = append(plots, f.intervalPlot(sized))
	}
	if test := claims[0].of; test.Groups != nil {
		if test.Measure != Quantile && len(test.Groups) <= mostPlotRows {
			plots = append(plots, f.posteriorPlot(test, claims[0].Group))
		}
		if len(test.Groups) > 2 || len(test.Groups) == 2 && test.Measure == Quantile {
			plots = append(plots, f.groupPlot(test, claims[0].Group))
		}
	}
	if len(claims) > 1 {
		p := make([]float64, len(claims))
		for i, c := range claims {
			p[i] = c.PValue
		}
		plots = append(plots, f.settings.Adjust.Plot(p, f.alpha()))
	}
	return plots
}

// A forest is rows of estimates with their intervals, in each of the three tones.
type forest struct {
	rows           []string
	ranges, points [3]occam.Layer
}

func (f *forest) add(name string, estimate, lower, upper float64, tone occam.Tone) {
	f.ranges[tone].AddSpan(lower, upper, len(f.rows))
	f.points[tone].Add(estimate, float64(len(f.rows)))
	f.rows = append(f.rows, name)
}

func (f *forest) draw(plot *occam.Plot) {
	plot.Rows = f.rows
	for tone := range f.ranges {
		ranges, points := f.ranges[tone], f.points[tone]
		if ranges.Mark, ranges.Tone, points.Tone = occam.Ranges, occam.Tone(tone), occam.Tone(tone); ranges.X != nil {
			plot.Layers = append(plot.Layers, ranges, points)
		}
	}
}

// intervalPlot shows one column's effects in its units, and several columns' in their standard deviations.
func (f *Fit) intervalPlot(claims []claim) occam.Plot {
	first, margin := claims[0], f.settings.Margin
	plot := occam.Plot{Title: "Effects", X: f.subject(first.of),
		Caption: "Each estimate with its interval: blue if the effect is clear, and grey if the data leave it open. The dashed line is the null."}
	place, null := func(_ claim, v float64) float64 { return v }, first.Null
	switch {
	case first.of.Measure == Correlation:
		plot.X = "correlation with " + f.settings.By
	case len(f.Tests) > 1:
		plot.X, null, margin = "effect, in standard deviations of the column", 0, 0
		place = func(c claim, v float64) float64 { return (v - c.Null) / c.of.spread }
	case first.Group != "":
		plot.X = fmt.Sprintf("difference from %s in %s", f.Baseline, plot.X)
	}
	plot.Layers = []occam.Layer{{Mark: occam.Guide, X: []float64{null}}}
	if margin > 0 {
		plot.Layers = append(plot.Layers, occam.Layer{Mark: occam.Guide, Tone: occam.Contrast, X: []float64{null - margin, null + margin}})
		plot.Caption += " The orange lines are the margin."
	}
	if len(claims) > mostPlotRows {
		plot.Caption += fmt.Sprintf(" These are the %d clearest of %s, so chance has enlarged them.", mostPlotRows, phrase.Whole(len(claims)))
	}
	var rows forest
	for _, c := range claims[:min(len(claims), mostPlotRows)] {
		tone := occam.Muted
		if f.isClear(c) {
			tone = occam.Primary
		}
		rows.add(f.label(c), place(c, c.Estimate), place(c, c.Lower), place(c, c.Upper), tone)
	}
	rows.draw(&plot)
	return plot
}

func (f *Fit) toneOf(group, clearest string) occam.Tone {
	switch group {
	case clearest:
		return occam.Primary
	case f.Baseline:
		return occam.Contrast
	}
	return occam.Muted
}

func (f *Fit) tones(test *Finding, clearest string) string {
	switch len(test.Groups) {
	case 1:
		return "The dashed line is the null."
	case 2:
		return fmt.Sprintf("Orange is the baseline %s, and blue is %s.", f.Baseline, clearest)
	}
	return fmt.Sprintf("Orange is the baseline %s, blue is %s, which differs from it most clearly, and grey is any other.", f.Baseline, clearest)
}

func (f *Fit) groupPlot(test *Finding, clearest string) occam.Plot {
	plot := occam.Plot{Title: "Groups", X: f.subject(test), Caption: "Each group's own estimate and interval. " + f.tones(test, clearest)}
	if len(test.Groups) > mostPlotRows {
		plot.Caption += fmt.Sprintf(" The first %d of %s are shown.", mostPlotRows, phrase.Whole(len(test.Groups)))
	}
	var rows forest
	for _, g := range test.Groups[:min(len(test.Groups), mostPlotRows)] {
		rows.add(g.Name, g.Estimate, g.Lower, g.Upper, f.toneOf(g.Name, clearest))
	}
	rows.draw(&plot)
	return plot
}

func (f *Fit) posteriorPlot(test *Finding, clearest string) occam.Plot {
	plot := occam.Plot{Title: "Posteriors", X: f.subject(test), Y: "density",
		Caption: "What the data say of the true value, under Jeffreys's prior. " + f.tones(test, clearest)}
	if len(test.Groups) == 1 {
		plot.Layers = []occam.Layer{{Mark: occam.Guide, X: []float64{test.Null}}}
	}
	for _, g := range test.Groups {
		if curve := posteriorCurve(test.Measure, g); curve.X != nil {
			curve.Tone = f.toneOf(g.Name, clearest)
			plot.Layers = append(plot.Layers, curve)
		}
	}
	slices.SortStableFunc(plot.Layers, func(a, b occam.Layer) int { return int(b.Tone - a.Tone) }) // grey underneath
	return plot
}

// posteriorCurve draws a share's beta or a mean's t. It leaves out the pole of a share with no events.
func posteriorCurve(measure Measure, g Group) occam.Layer {
	const points, tail = 120, 0.001
	curve := occam.Layer{Mark: occam.Line}
	var ends occam.Interval
	var logDensity func(x float64) float64
	switch count := (Count{g.Events, g.N}); {
	case measure == Share:
		ends, logDensity = count.credible(tail), count.posterior().LogDensity
	case g.SD > 0:
		t := family.StudentT{Centre: g.Estimate, Scale: g.SD / math.Sqrt(float64(g.N)), DF: float64(g.N - 1)}
		reach := t.Scale * min(8, -special.TQuantile(tail, t.DF))
		ends, logDensity = occam.Interval{Lower: t.Centre - reach, Upper: t.Centre + reach}, t.LogDensity
	default:
		return curve
	}
	ceiling := logDensity(g.Estimate) + 1
	for i := range points + 1 {
		x := ends.Lower + (ends.Upper-ends.Lower)*float64(i)/points
		if y := logDensity(x); y < ceiling {
			curve.Add(x, math.Exp(y))
		}
	}
	return curve
}
