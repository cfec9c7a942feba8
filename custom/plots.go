package custom

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/special"
)

const (
	plottedModels     = 8
	plottedParameters = 12
	plottedRows       = 1000
	gridSize          = 64
	bandDraws         = 400
)

func (f *Fit) plots(level float64) []occam.Plot {
	var fits, posteriors []occam.Plot
	rows := f.data.sample(plottedRows, f.seed)
	for _, model := range f.Models[:min(len(f.Models), plottedModels)] {
		m := f.fitted[model.Name]
		if m.posterior == nil {
			continue
		}
		for _, t := range m.responses {
			plot := m.fitPlot(t, gatherAll(m.inputs(f.data), rows), level)
			if plot.Title = "The fit of " + m.name; len(rows) < f.data.rows() {
				plot.Caption += fmt.Sprintf(" A random %s of the %s rows are shown.", phrase.Whole(len(rows)), phrase.Whole(f.Rows))
			}
			fits = append(fits, plot)
		}
		for _, t := range m.priors[:min(len(m.priors), plottedParameters-len(posteriors))] {
			posteriors = append(posteriors, m.posteriorPlot(t, level))
		}
	}
	return append(fits, posteriors...)
}

func (m *fitted) fitPlot(t *term, inputs [][]float64, level float64) occam.Plot {
	switch predictors := m.predictors(t); len(predictors) {
	case 0:
		return m.distributionPlot(t, inputs, level)
	case 1:
		return m.curvePlot(t, inputs, predictors[0], level)
	}
	return m.calibrationPlot(t, inputs, level)
}

// A band is the lower end, the median and the upper end of a quantity, in each row of a view.
type band [3][]float64

// band evaluates a quantity over the posterior. All rows of a draw get the same random numbers, which keeps it smooth.
func (m *fitted) band(v *view, level float64, quantity func(row int, r *rand.Rand) float64) (b band) {
	values, source := make([][]float64, len(v.observed)), rand.NewPCG(0, 0)
	r := rand.New(source)
	for draw := range bandDraws {
		v.set(m.posterior.Draws[draw%len(m.posterior.Draws)])
		for row := range values {
			source.Seed(uint64(draw), 1)
			if value := quantity(row, r); special.Finite(value) {
				values[row] = append(values[row], value)
			}
		}
	}
	for _, sample := range values {
		slices.Sort(sample)
		for i, p := range []float64{(1 - level) / 2, 0.5, (1 + level) / 2} {
			if b[i] = append(b[i], math.NaN()); len(sample) > bandDraws/2 {
				b[i][len(b[i])-1] = stat.Quantile(p, stat.Empirical, sample, nil)
			}
		}
	}
	return b
}

func (v *view) centreOf(row int, _ *rand.Rand) float64 { return v.centres[row] }

func (v *view) simulate(row int, r *rand.Rand) float64 {
	if d := v.at(row); d != nil {
		return d.Sample(r)
	}
	return math.NaN()
}

func (b band) edges(x []float64, tone occam.Tone) []occam.Layer {
	return []occam.Layer{{Mark: occam.Guide, Tone: tone, X: x, Y: b[0]}, {Mark: occam.Guide, Tone: tone, X: x, Y: b[2]}}
}

// along returns inputs in which one runs through the range of its values, and the others stay at their first.
// If all its values are whole, so are those that it runs through.
func along(inputs [][]float64, input int) [][]float64 {
	x := floats.Span(make([]float64, gridSize), slices.Min(inputs[input]), slices.Max(inputs[input]))
	if !slices.ContainsFunc(inputs[input], func(v float64) bool { return v != math.Floor(v) }) {
		for i := range x {
			x[i] = math.Round(x[i])
		}
	}
	x = slices.Compact(x)
	grid := gatherAll(inputs, make([]int, len(x)))
	grid[input] = x
	return grid
}

func (m *fitted) curvePlot(t *term, inputs [][]float64, predictor int, level float64) occam.Plot {
	grid := along(inputs, predictor)
	v, x := m.view(t, grid), grid[predictor]
	centre := m.band(v, level, v.centreOf)
	return occam.Plot{X: m.columns[predictor-len(m.priors)].Name, Y: m.column(t).Name,
		Caption: fmt.Sprintf("The blue line is the fitted curve, between the dark dashes of its %s band. As many of the rows should lie between the orange dashes.", phrase.Level(level)),
		Layers: slices.Concat([]occam.Layer{{Mark: occam.Points, Tone: occam.Muted, X: inputs[predictor], Y: m.view(t, inputs).observed}},
			m.band(v, level, v.simulate).edges(x, occam.Contrast), centre.edges(x, occam.Primary), []occam.Layer{{Mark: occam.Line, X: x, Y: centre[1]}})}
}

func (m *fitted) distributionPlot(t *term, inputs [][]float64, level float64) occam.Plot {
	v, observed := m.view(t, along(inputs, t.input)), m.view(t, inputs).observed
	slices.Sort(observed)
	shares := occam.Layer{Mark: occam.Points, Tone: occam.Muted}
	for i, x := range observed {
		if i == len(observed)-1 || observed[i+1] > x {
			shares.Add(x, float64(i+1)/float64(len(observed)))
		}
	}
	below := m.band(v, level, func(row int, _ *rand.Rand) float64 {
		d := v.at(row)
		if d == nil {
			return math.NaN()
		}
		lower, _ := d.LogTails(v.observed[row])
		return math.Exp(lower)
	})
	return occam.Plot{X: m.column(t).Name, Y: "share at or below",
		Caption: fmt.Sprintf("The blue line is the fitted distribution, between the dark dashes of its %s band, and the points are that of the rows.", phrase.Level(level)),
		Layers:  slices.Concat([]occam.Layer{shares}, below.edges(v.observed, occam.Primary), []occam.Layer{{Mark: occam.Line, X: v.observed, Y: below[1]}})}
}

// calibrationPlot serves several predictors, by putting the rows in order of their fitted values.
func (m *fitted) calibrationPlot(t *term, inputs [][]float64, level float64) occam.Plot {
	all := m.view(t, inputs)
	fitted := m.band(all, level, all.centreOf)[1]
	order := random(0).Perm(len(fitted))
	sortRows(new(index.Sorter), order, [][]float64{fitted})
	var picked []int
	for i := range gridSize {
		picked = append(picked, order[i*(len(order)-1)/(gridSize-1)])
	}
	picked = slices.Compact(picked)
	v, x := m.view(t, gatherAll(inputs, picked)), index.Pick(fitted, picked)
	return occam.Plot{X: "fitted " + m.column(t).Name, Y: m.column(t).Name,
		Caption: fmt.Sprintf("The rows should scatter about the blue line, with %s of them between the orange dashes.", phrase.Level(level)),
		Layers: slices.Concat([]occam.Layer{{Mark: occam.Points, Tone: occam.Muted, X: fitted, Y: all.observed}},
			m.band(v, level, v.simulate).edges(x, occam.Contrast), []occam.Layer{{Mark: occam.Line, X: x, Y: x}})}
}

// posteriorPlot is a frequency polygon of the draws.
func (m *fitted) posteriorPlot(t *term, level float64) occam.Plot {
	quantile := func(p float64) float64 { return t.round(m.posterior.Quantile(t.input, p)) }
	from, bins := quantile(0.002), 30
	width := (quantile(0.998) - from) / float64(bins)
	plot := occam.Plot{Title: fmt.Sprintf("The posterior of %s in %s", t.subject, m.name), X: t.subject, Y: "density",
		Caption: fmt.Sprintf("The dashes mark its %s interval.", phrase.Level(level))}
	if t.law.support.Whole {
		bins, plot.Y = int(min(math.Round(width*float64(bins))+1, 30)), "probability"
		from, width = from-0.5, math.Ceil((quantile(0.998)-from+1)/float64(bins))
	}
	density, prior := occam.Layer{Mark: occam.Line}, occam.Layer{Mark: occam.Line, Tone: occam.Muted}
	for bin := range bins {
		density.Add(from+(float64(bin)+0.5)*width, 0)
	}
	for _, theta := range m.posterior.Draws {
		if bin := (t.round(theta[t.input]) - from) / width; 0 <= bin && bin < float64(bins) {
			density.Y[int(bin)] += 1 / (width * float64(len(m.posterior.Draws)))
		}
	}
	if t.fixed() {
		for _, x := range density.X {
			prior.Add(x, math.Exp(t.law.member(t.known).LogDensity(t.round(x))))
		}
		plot.Caption += " The grey line is its prior."
	}
	plot.Layers = []occam.Layer{prior, density, {Mark: occam.Guide, Tone: occam.Muted, X: []float64{quantile((1 - level) / 2), quantile((1 + level) / 2)}}}
	return plot
}
