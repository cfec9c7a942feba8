package regress

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
)

const mostPlotRows = 40

func (f *Fit) plots(coefficients []Coefficient, level float64) (plots []occam.Plot) {
	terms := f.byInclusion()
	terms = terms[:min(len(terms), mostPlotRows)]
	if len(f.found.Models) > 1 && len(terms) > 0 {
		plots = append(plots, f.inclusionPlot(terms), f.modelMap(terms, coefficients[1:]))
	}
	if len(coefficients) > 1 {
		plots = append(plots, f.slopePlot(coefficients[1:], level))
	}
	switch r := f.residuals; {
	case r == nil:
	case f.Family == Logistic:
		plots = append(plots, r.calibrationPlot(f.subject()))
	case f.Family.counts():
		plots = append(plots, r.againstFitted(f.subject(), "Pearson residual", f.Rows))
	default:
		plots = append(plots, r.againstFitted(f.subject(), "residual", f.Rows), r.quantilePlot())
	}
	return plots
}

func shownOf(shown, all int, which string) string {
	if shown == all {
		return ""
	}
	return fmt.Sprintf(" The %d %s of %s are shown.", shown, which, phrase.Whole(all))
}

func (f *Fit) inclusionPlot(terms []Term) occam.Plot {
	plot := occam.Plot{Title: "Which terms matter", X: "probability of inclusion",
		Caption: "The total probability of the models that hold each term. Past the dashed line a term is more likely in than out." +
			shownOf(len(terms), len(f.Terms), "likeliest")}
	likely, unlikely := occam.Layer{Mark: occam.Boxes}, occam.Layer{Mark: occam.Boxes, Tone: occam.Muted}
	for row, term := range terms {
		if plot.Rows = append(plot.Rows, term.Name); term.Adjusted > 0.5 {
			likely.AddSpan(0, term.Adjusted, row)
		} else {
			unlikely.AddSpan(0, term.Adjusted, row)
		}
	}
	plot.Layers = []occam.Layer{likely, unlikely, {Mark: occam.Guide, Tone: occam.Muted, X: []float64{0.5}}}
	return plot
}

func (f *Fit) modelMap(terms []Term, slopes []Coefficient) occam.Plot {
	p, models := f.posterior, f.found.Models[:min(len(f.found.Models), mappedModels)]
	plot := occam.Plot{Title: "The most probable models", X: "cumulative probability",
		Caption: fmt.Sprintf("Each of the best %d models is a column as wide as its probability, filled at the terms that it holds: "+
			"blue where the averaged slope is positive, orange where it is negative, and grey where levels differ in sign.", len(models))}
	rows, rises, falls := map[string]int{}, map[string]bool{}, map[string]bool{}
	for row, term := range terms {
		rows[term.Name], plot.Rows = row, append(plot.Rows, term.Name)
	}
	for i, c := range p.Coefficients {
		name := p.Terms[c.Term].Name
		rises[name], falls[name] = rises[name] || slopes[i].Mean > 0, falls[name] || slopes[i].Mean < 0
	}
	plot.Layers = []occam.Layer{{Mark: occam.Boxes, Tone: occam.Primary}, {Mark: occam.Boxes, Tone: occam.Contrast}, {Mark: occam.Boxes, Tone: occam.Muted}}
	var below float64
	for _, model := range models {
		for _, name := range p.termNames(model.Terms) {
			tone := occam.Muted
			if rises[name] && !falls[name] {
				tone = occam.Primary
			} else if falls[name] && !rises[name] {
				tone = occam.Contrast
			}
			if row, ok := rows[name]; ok {
				plot.Layers[tone].AddSpan(below, below+model.Probability, row)
			}
		}
		below += model.Probability
	}
	return plot
}

func (f *Fit) slopePlot(slopes []Coefficient, level float64) occam.Plot {
	p, response := f.posterior, f.subject()
	if name := f.ratioName(); name != "" {
		response = "the log " + name + " of " + response
	}
	// Slopes in different units share an axis as the change over a column's sd, or from the baseline level.
	order := index.UpTo[int](len(slopes))
	step := func(i int) float64 { return p.Coefficients[i].Step }
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(math.Abs(slopes[b].Mean*step(b)), math.Abs(slopes[a].Mean*step(a)))
	})
	order = order[:min(len(order), mostPlotRows)]
	plot := occam.Plot{Title: "Coefficients", X: "change in " + response,
		Caption: fmt.Sprintf("Means and %s intervals, for a rise of one standard deviation in a number, or for a level in place of its baseline.%s",
			phrase.Level(level), shownOf(len(order), len(slopes), "largest"))}
	ranges, means := occam.Layer{Mark: occam.Ranges}, occam.Layer{Mark: occam.Points}
	for row, i := range order {
		plot.Rows = append(plot.Rows, slopes[i].Name)
		ranges.AddSpan(slopes[i].Lower*step(i), slopes[i].Upper*step(i), row)
		means.Add(slopes[i].Mean*step(i), float64(row))
	}
	plot.Layers = []occam.Layer{{Mark: occam.Guide, Tone: occam.Muted, X: []float64{0}}, ranges, means}
	return plot
}

func (r *residuals) calibrationPlot(event string) occam.Plot {
	trend := r.trend(r.observed)
	return occam.Plot{Title: "Are the probabilities right?", X: "fitted probability of " + event, Y: "share of rows with it",
		Caption: fmt.Sprintf("Each point is a group of about %d rows with alike probabilities. A good fit follows the dashed line.", len(r.fitted)/len(trend.X)),
		Layers:  []occam.Layer{{Mark: occam.Guide, Tone: occam.Muted, X: []float64{0, 1}, Y: []float64{0, 1}}, trend, {Mark: occam.Points, X: trend.X, Y: trend.Y}}}
}

func (r *residuals) againstFitted(response, residual string, rows int64) occam.Plot {
	plot := occam.Plot{Title: "Residuals", X: "fitted " + response, Y: residual,
		Caption: "A good fit leaves a level band of even width. The line joins the means of neighbouring rows."}
	if int64(len(r.values)) < rows {
		plot.Caption += fmt.Sprintf(" A random %s of the %s rows are shown.", phrase.Whole(len(r.values)), phrase.Whole(rows))
	}
	plot.Layers = []occam.Layer{{Mark: occam.Guide, Tone: occam.Muted, Y: []float64{0}},
		{Mark: occam.Points, X: slices.Clone(r.fitted), Y: slices.Clone(r.values)}, r.trend(r.values)}
	return plot
}

// trend joins the means of values over rows with neighbouring fitted values.
func (r *residuals) trend(values []float64) occam.Layer {
	order := index.UpTo[int](len(r.fitted))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(r.fitted[a], r.fitted[b]) })
	trend, bins := occam.Layer{Mark: occam.Line, Tone: occam.Contrast}, int(math.Cbrt(float64(len(order)))+1)
	for bin := range bins {
		var x, y float64
		members := order[bin*len(order)/bins : (bin+1)*len(order)/bins]
		for _, row := range members {
			x, y = x+r.fitted[row], y+values[row]
		}
		trend.Add(x/float64(len(members)), y/float64(len(members)))
	}
	return trend
}

func (r *residuals) quantilePlot() occam.Plot {
	points, n := occam.Layer{Mark: occam.Points}, float64(len(r.values))
	for i, value := range slices.Sorted(slices.Values(r.values)) {
		points.Add(distuv.UnitNormal.Quantile((float64(i)+0.5)/n), value)
	}
	far, sd := -points.X[0], math.Sqrt(simd.Dot(r.values, r.values)/n)
	return occam.Plot{Title: "Is the noise normal?", X: "normal quantile", Y: "residual",
		Caption: "Normal residuals follow the dashed line. Ends that leave it mean heavy tails or skew, and intervals that are less reliable.",
		Layers:  []occam.Layer{{Mark: occam.Guide, Tone: occam.Muted, X: []float64{-far, far}, Y: []float64{-far * sd, far * sd}}, points}}
}
