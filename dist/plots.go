package dist

import (
	"fmt"
	"math"
	"sort"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

const (
	mostBars      = 50
	curvePoints   = 120
	mostQuantiles = 200
)

// bars are count equal bins from one edge.
type bars struct {
	from, width float64
	count       int
}

func (b bars) edge(i int) float64 { return b.from + float64(i)*b.width }

// bars cover the sample, but for values many quartile ranges out, at about Freedman and Diaconis's width.
func (f *Fit) bars() bars {
	n := len(f.values)
	low, high := f.values[0], f.values[n-1]
	middle := f.values[3*n/4] - f.values[n/4]
	if middle > 0 {
		low = f.values[sort.SearchFloat64s(f.values, f.values[n/4]-8*middle)]
		high = f.values[max(sort.SearchFloat64s(f.values, f.values[3*n/4]+8*middle)-1, 3*n/4)]
	}
	width := max(min(2*middle/math.Cbrt(float64(n)), (high-low)/8), (high-low)/mostBars)
	if f.whole() {
		width = max(math.Round(width), 1)
		return bars{low - 0.5, width, int((high-low)/width) + 1}
	}
	if low == high {
		return bars{low - math.Abs(low)/2, math.Abs(low) + 1e-300, 1}
	}
	count := math.Ceil((high - low) / width)
	return bars{low, (high - low) / count, int(count)}
}

func (f *Fit) histogram() occam.Plot {
	b, n := f.bars(), len(f.values)
	plot := occam.Plot{Title: "The data and the fitted families", X: f.stats.name(), Y: "density"}
	if f.whole() {
		plot.Y = "probability of each value"
	}
	outline, shown := occam.Layer{Mark: occam.Line, Tone: occam.Muted}, 0
	for i := range b.count {
		right := b.edge(i + 1)
		if i == b.count-1 {
			right = math.Nextafter(right+1e-9*b.width, math.Inf(1))
		}
		count := sort.SearchFloat64s(f.values, right) - sort.SearchFloat64s(f.values, b.edge(i))
		height := float64(count) / float64(n) / b.width
		outline.X = append(outline.X, b.edge(i), b.edge(i), b.edge(i+1), b.edge(i+1))
		outline.Y, shown = append(outline.Y, 0, height, height, 0), shown+count
	}
	plot.Layers = []occam.Layer{outline}
	plot.Caption = fmt.Sprintf("The grey bars are %s, and the blue curve is what the %s predicts", f.sampled(), f.Models[0].Name)
	if len(f.Models) > 1 {
		plot.Layers = append(plot.Layers, f.curve(1, b, occam.Contrast))
		plot.Caption += fmt.Sprintf("; the orange one is the runner-up, %s", f.Models[1].Name)
	}
	plot.Layers, plot.Caption = append(plot.Layers, f.curve(0, b, occam.Primary)), plot.Caption+"."
	if far := n - shown; far > 0 {
		plot.Caption += fmt.Sprintf(" %s too far out to show.", phrase.Count(far, "value")+phrase.Agree(far, " is", " are"))
	}
	return plot
}

func (f *Fit) sampled() string {
	if int64(len(f.values)) < f.Rows {
		return fmt.Sprintf("a random %s of the %s rows", phrase.Whole(len(f.values)), phrase.Whole(f.Rows))
	}
	return "the data"
}

// curve draws the predictive density of the family in a place of the ranking.
func (f *Fit) curve(place int, b bars, tone occam.Tone) occam.Layer {
	d := f.ranked[place].posterior.Predictive
	if f.stats.summary.Count() > sampleSize { // no eye could tell them apart
		d = f.ranked[place].posterior.Typical
	}
	layer := occam.Layer{Mark: occam.Line, Tone: tone}
	for i := range curvePoints {
		// A density may be infinite at 0, so the curve starts inside the first bar.
		x := b.from + b.width*(0.15+(float64(b.count)-0.3)*float64(i)/(curvePoints-1))
		if f.whole() {
			x = math.Round(x)
		}
		if i == 0 || x > layer.X[len(layer.X)-1] {
			layer.Add(x, math.Exp(d.LogDensity(x)))
		}
	}
	return layer
}

func (f *Fit) quantilePlot() occam.Plot {
	best, n := f.ranked[0], len(f.values)
	points := occam.Layer{Mark: occam.Points}
	// Every value near the ends is drawn, and the middle is thinned.
	for i := 0; i < n; i += 1 + min(min(i, n-1-i)/20, 2*n/mostQuantiles) {
		points.Add(best.posterior.Typical.Quantile((float64(i)+0.5)/float64(n)), f.values[i])
	}
	ends := []float64{points.X[0], points.X[len(points.X)-1]}
	return occam.Plot{Title: fmt.Sprintf("Does the %s fit?", best.Name), X: best.Name + " quantile", Y: f.stats.name(),
		Caption: fmt.Sprintf("The points are %s, in order. If the family is right they follow the dashed line; an end that bends away is a tail that it gets wrong.", f.sampled()),
		Layers:  []occam.Layer{{Mark: occam.Guide, Tone: occam.Muted, X: ends, Y: ends}, points}}
}
