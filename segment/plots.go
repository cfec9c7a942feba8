package segment

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/table"
)

// mostDrawn is how many segments have a colour of their own.
const mostDrawn = 8

func (f *Fit) plots(level float64) (plots []occam.Plot) {
	if f.shown != nil && f.problem.size() > 1 {
		plots = append(plots, f.lawsPlot(level))
	}
	if f.shown != nil && len(f.Segments) > 1 && f.gated() {
		plots = append(plots, f.gatePlot())
	}
	if f.problem.size() > 2 {
		plots = append(plots, f.slopesPlot(level))
	}
	if f.shown != nil && !f.problem.logistic() {
		plots = append(plots, f.residualsPlot())
	}
	if tested := f.tested(); 2 < tested && tested <= 30 {
		plots = append(plots, f.pairsPlot())
	}
	if len(f.Models) > 1 {
		plots = append(plots, f.evidencePlot())
	}
	if f.shown != nil && len(f.Segments) > 1 && f.levels == nil {
		plots = append(plots, em.TracePlot(f.shown.trace, f.problem.settings.Method == Variational))
	}
	return plots
}

func (f *Fit) drawn() []piece { return f.found.Segments[:min(len(f.Segments), mostDrawn)] }

// layers returns one for each segment that is drawn.
func (f *Fit) layers(mark occam.Mark, named bool) []occam.Layer {
	layers := make([]occam.Layer, len(f.drawn()))
	for i := range layers {
		if layers[i].Mark, layers[i].Tone = mark, occam.Group(i); named && len(f.Segments) > 1 {
			layers[i].Name = "segment " + segmentName(i)
		}
	}
	return layers
}

// eachShown visits the sampled rows of the segments that are drawn.
func (f *Fit) eachShown(visit func(segment int, x []float64, y float64)) {
	x := make([]float64, f.problem.size())
	for row, segment := range f.shown.segments {
		if 0 <= segment && segment < mostDrawn {
			f.shown.at(row, x)
			x[len(x)-1] = 1
			visit(segment, x, f.shown.y[row])
		}
	}
}

// telling lists the columns, first those on which the segments' coefficients differ most or, for one segment, are largest.
func (f *Fit) telling(coefficients func(*piece) []float64) []int {
	columns, spreads := index.UpTo[int](f.problem.size()-1), make([]float64, f.problem.size())
	for _, s := range f.drawn() {
		for j := range columns {
			spreads[j] += s.Rows * math.Abs(coefficients(&s)[j]-0.9*coefficients(&f.found.Segments[0])[j])
		}
	}
	slices.SortStableFunc(columns, func(a, b int) int { return cmp.Compare(spreads[b], spreads[a]) })
	return columns
}

// along starts a plot against the most telling column, of numbers if there is one, and returns where it puts a value.
func (f *Fit) along(coefficients func(*piece) []float64) (plot occam.Plot, j int, place func(float64) float64) {
	p, columns := f.problem, f.telling(coefficients)
	j = columns[max(0, slices.IndexFunc(columns, func(j int) bool { return !p.design.Indicators(p.term(j)) }))]
	offset, unit := p.columnScale(j)
	if p.isTime(j) {
		offset, unit = offset*table.SecondsPerDay, unit*table.SecondsPerDay
	}
	return occam.Plot{X: p.columnName(j), Dates: p.isTime(j)}, j, func(v float64) float64 { return offset + unit*v }
}

func betaOf(s *piece) []float64 { return s.Beta }

const curvePoints = 60

func (f *Fit) lawsPlot(level float64) occam.Plot {
	p := f.problem
	plot, j, place := f.along(betaOf)
	plot.Title, plot.Y = "Each segment's law", p.settings.Target
	plot.Caption = fmt.Sprintf("Rows take the colour of their likeliest segment. Bands hold the law with probability %s.", phrase.Level(level))
	offset, unit := p.targetScale()
	show := func(v float64) float64 { return offset + unit*v }
	if p.logistic() {
		plot.Y, show = "probability of "+p.classes[1], func(v float64) float64 { return 1 / (1 + math.Exp(-v)) }
	}
	if len(f.Segments) > mostDrawn {
		plot.Caption += fmt.Sprintf(" Only the %d largest segments are drawn.", mostDrawn)
	}
	if p.size() > 2 {
		plot.Caption += " The other features are held at the segment's means."
	}
	points, bands, lines := f.layers(occam.Points, false), f.layers(occam.Band, false), f.layers(occam.Line, true)
	values := make([][]float64, len(lines))
	f.eachShown(func(i int, x []float64, y float64) {
		s, at := &f.found.Segments[i], x[j]
		if !p.logistic() {
			simd.Sub(x, x, s.Means)
			x[j], x[len(x)-1] = 0, 0
			y = show(y - simd.Dot(x, s.Beta))
		}
		points[i].Add(place(at), y)
		values[i] = append(values[i], at)
	})
	for i, s := range f.drawn() {
		low, high, reach := simd.Min(values[i]), simd.Max(values[i]), special.TQuantile((1+level)/2, s.df())
		for step := 0; step <= curvePoints && low < high; step++ {
			x, at := slices.Clone(s.Means), low+(high-low)*float64(step)/curvePoints
			x[j] = at
			mean, variance, _ := s.at(x)
			lines[i].Add(place(at), show(mean))
			bands[i].AddBand(place(at), show(mean-reach*math.Sqrt(variance)), show(mean+reach*math.Sqrt(variance)))
		}
	}
	plot.Layers = slices.Concat(bands, points, lines)
	return plot
}

func (f *Fit) gatePlot() occam.Plot {
	plot, j, place := f.along(func(s *piece) []float64 { return s.Odds })
	plot.Title, plot.Y, plot.Layers = "Who is in each segment", "probability", f.layers(occam.Line, true)
	plot.Caption = "The gate's probability of each segment before the target is seen, averaged over the rows near each value."
	bins := 15
	if f.problem.size() == 2 {
		bins = curvePoints
	}
	// A bin sums its rows' weights, their values and 1.
	k, low, high := len(plot.Layers), simd.Min(f.shown.x.Row(j)), simd.Max(f.shown.x.Row(j))
	sums := linalg.New(bins+1, k+2)
	f.eachShown(func(_ int, x []float64, _ float64) {
		bin := sums.Row(int(float64(bins) * (x[j] - low) / (high - low + 1e-9)))
		simd.Add(bin, bin, append(f.weights(nil, x)[:k], x[j], 1))
	})
	for _, bin := range rowsOf(sums) {
		for i := 0; i < k && bin[k+1] > 0; i++ {
			plot.Layers[i].Add(place(bin[k]/bin[k+1]), bin[i]/bin[k+1])
		}
	}
	return plot
}

func (f *Fit) slopesPlot(level float64) occam.Plot {
	const mostRows = 40
	p := f.problem
	plot := occam.Plot{Title: "Slopes", X: "change in " + p.explained() + " for one sd of the feature", Caption: fmt.Sprintf("Intervals hold %s.", phrase.Level(level))}
	_, unit := p.targetScale()
	ranges, points := f.layers(occam.Ranges, false), f.layers(occam.Points, true)
	for _, j := range f.telling(betaOf)[:min(p.size()-1, mostRows/len(ranges))] {
		for i, s := range f.drawn() {
			x := make([]float64, p.size())
			x[j] = unit
			if mean, variance, known := s.combine(x); known {
				reach := special.TQuantile((1+level)/2, s.df()) * math.Sqrt(variance)
				ranges[i].AddSpan(mean-reach, mean+reach, len(plot.Rows))
				points[i].Add(mean, float64(len(plot.Rows)))
				plot.Rows = append(plot.Rows, p.columnName(j)+" in "+segmentName(i))
			}
		}
	}
	plot.Layers = slices.Concat([]occam.Layer{{Mark: occam.Guide, Tone: occam.Muted, X: []float64{0}}}, ranges, points)
	return plot
}

func (f *Fit) residualsPlot() occam.Plot {
	offset, unit := f.problem.targetScale()
	points := f.layers(occam.Points, true)
	f.eachShown(func(i int, x []float64, y float64) {
		mean, _, _ := f.found.Segments[i].at(x)
		points[i].Add(offset+unit*mean, unit*(y-mean))
	})
	return occam.Plot{Title: "Residuals", X: "fitted " + f.problem.settings.Target, Y: "residual",
		Caption: "Each row against the law of its likeliest segment. A bend or a fan within one colour is what its law misses.",
		Layers:  append(points, occam.Layer{Mark: occam.Guide, Tone: occam.Muted, Y: []float64{0}})}
}

func (f *Fit) pairsPlot() occam.Plot {
	plot := occam.Plot{Title: "How alike the groups are", Caption: "The s-score of each pair, with the groups in order of segment. Dark is alike."}
	groups, places, cells := slices.Clone(f.found.Groups), map[string]int{}, occam.Layer{Mark: occam.Cells}
	slices.SortStableFunc(groups, func(a, b group) int { return a.Segment - b.Segment })
	for _, g := range groups {
		if g.Tested {
			cells.AddCell(len(plot.Rows), len(plot.Rows), 1, "")
			places[g.Name], plot.Rows = len(plot.Rows), append(plot.Rows, g.Name)
		}
	}
	for _, pair := range f.Pairs {
		var text string
		if len(places) <= 12 {
			text = fmt.Sprintf("%.2f", pair.Score)
		}
		cells.AddCell(places[pair.A], places[pair.B], pair.Score, text)
		cells.AddCell(places[pair.B], places[pair.A], pair.Score, text)
	}
	plot.Columns, plot.Layers = plot.Rows, []occam.Layer{cells}
	return plot
}

func (f *Fit) evidencePlot() occam.Plot {
	plot := occam.Plot{Title: "Evidence for each number of experts", X: "experts", Y: "log evidence"}
	line, done, stopped := occam.Layer{Mark: occam.Line}, occam.Layer{Mark: occam.Points}, occam.Layer{Mark: occam.Points, Tone: occam.Contrast}
	for i, s := range f.found.Models {
		if plot.Columns = append(plot.Columns, strconv.Itoa(s.K)); s.Occupied == 0 {
			continue
		}
		if line.Add(float64(i), s.LogEvidence); s.Converged {
			done.Add(float64(i), s.LogEvidence)
		} else {
			stopped.Name = "not converged"
			stopped.Add(float64(i), s.LogEvidence)
		}
	}
	plot.Layers = []occam.Layer{line, done, stopped}
	return plot
}
