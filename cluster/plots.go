package cluster

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
)

func (f *Fit) plots() (plots []occam.Plot) {
	switch d := len(f.saved.Numbers); {
	case d == 1:
		plots = append(plots, f.densityPlot())
	case d > 1:
		plots = append(plots, f.mapPlot())
	}
	if len(f.Clusters) > 1 {
		plots = append(plots, f.profilePlot())
	}
	if f.saved.Settings.MaxK > f.saved.Settings.MinK {
		plots = append(plots, f.evidencePlot())
	}
	return append(plots, em.TracePlot(f.saved.Trace, f.saved.Settings.Method == Variational))
}

func (f *Fit) evidencePlot() occam.Plot {
	plot := occam.Plot{Title: "Evidence against the number of components", X: "k", Y: "log evidence",
		Caption: "Higher is better. Candidates far below the best were stopped early, and those that collapsed are not drawn."}
	scores, lines := slices.Clone(f.saved.Scores), map[Form]*occam.Layer{}
	slices.SortStableFunc(scores, func(a, b score) int { return cmp.Compare(a.K, b.K) })
	for _, s := range scores {
		_, name, _ := strings.Cut(s.Name, " ")
		form := Form(name)
		if lines[form] == nil {
			lines[form] = &occam.Layer{Mark: occam.Line, Tone: occam.Group(max(0, slices.Index(Forms(), form))), Name: name}
		}
		if s.Clusters > 0 {
			lines[form].Add(float64(s.K), s.LogEvidence)
		}
	}
	for _, form := range append(Forms(), "") {
		if line := lines[form]; line != nil && len(line.X) > 0 {
			plot.Layers = append(plot.Layers, *line, occam.Layer{Tone: line.Tone, X: line.X, Y: line.Y})
		}
	}
	plot.Layers = append(plot.Layers, occam.Layer{Mark: occam.Guide, Tone: occam.Muted, X: []float64{float64(f.saved.Scores[0].K)}})
	return plot
}

// profilePlot shades how far each cluster is from the whole, in the columns and levels where that is furthest.
func (f *Fit) profilePlot() occam.Plot {
	type line struct {
		name   string
		shades []float64
		texts  []string
	}
	v, all := &f.saved, f.overall()
	var lines []line
	add := func(name string, cell func(i int, p part) (shade float64, text string)) {
		l := line{name: name}
		for i, p := range v.Parts {
			shade, text := cell(i, p)
			l.shades, l.texts = append(l.shades, max(-1, min(1, shade))), append(l.texts, text)
		}
		lines = append(lines, l)
	}
	for j, column := range v.Numbers {
		add(column.Name, func(i int, p part) (float64, string) {
			if math.IsNaN(f.Clusters[i].Mean[column.Name]) {
				return 0, ""
			}
			return p.Mean[j] / 2, column.spell(p.Mean[j])
		})
	}
	f.rows.eachFactor(func(u, from, to int) {
		for l := from; l < to; l++ {
			if l > from || to-from > 2 { // the first of two levels only mirrors the second
				add(v.Factors[u].spell(l-from), func(_ int, p part) (float64, string) {
					return p.Shares[l] - all.Shares[l], phrase.Percent(p.Shares[l])
				})
			}
		}
	})
	reach := func(l line) float64 { return simd.Max(l.shades) - simd.Min(l.shades) }
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(reach(b), reach(a)) })
	plot := occam.Plot{Title: "Who is in each cluster", X: "cluster",
		Caption: "Means and shares, shaded by how far above or below the whole they are. The columns that differ most come first."}
	cells := occam.Layer{Mark: occam.Cells}
	for row, l := range lines[:min(len(lines), 24)] {
		plot.Rows = append(plot.Rows, l.name)
		for i, shade := range l.shades {
			cells.AddCell(row, i, shade, l.texts[i])
		}
	}
	for i := range v.Parts {
		plot.Columns = append(plot.Columns, fmt.Sprint(i+1))
	}
	plot.Layers = []occam.Layer{cells}
	return plot
}

// hasPlace reports whether a cluster's rows have numbers, and are not only at spikes or missing.
func (f *Fit) hasPlace(i int) bool {
	return slices.ContainsFunc(f.saved.Numbers, func(column number) bool { return !math.IsNaN(f.Clusters[i].Mean[column.Name]) })
}

// densityPlot draws each cluster's curve in the one column of numbers, over a histogram.
func (f *Fit) densityPlot() occam.Plot {
	column, low, high := f.saved.Numbers[0], math.Inf(1), math.Inf(-1)
	for _, p := range f.saved.Parts {
		low, high = min(low, p.Mean[0]-3.5*math.Sqrt(p.Covariance[0])), max(high, p.Mean[0]+3.5*math.Sqrt(p.Covariance[0]))
	}
	plot := occam.Plot{Title: "The clusters", X: column.Name, Y: "density", Caption: "Each curve has the area of its cluster's weight."}
	if f.sample != nil {
		points := f.sample.numbers[0]
		counts := make([]float64, 8+int(1.5*math.Sqrt(float64(len(points)))))
		width, bars := (high-low)/float64(len(counts)), occam.Layer{Mark: occam.Band, Tone: occam.Muted}
		for _, point := range points {
			if bin := (point - low) / width; 0 <= bin && bin < float64(len(counts)) {
				counts[int(bin)]++
			}
		}
		for edge := range 2 * len(counts) {
			bars.AddBand(column.Centre+column.Scale*(low+width*float64((edge+1)/2)), 0, counts[edge/2]/float64(len(points))/width/column.Scale)
		}
		plot.Layers = append(plot.Layers, bars)
	}
	for i, p := range f.saved.Parts {
		if !f.hasPlace(i) {
			continue
		}
		curve, sd := occam.Layer{Mark: occam.Line, Tone: occam.Group(i), Name: fmt.Sprint("cluster ", i+1)}, math.Sqrt(p.Covariance[0])
		for z := -3.5; z <= 3.5; z += 0.125 {
			curve.Add(column.Centre+column.Scale*(p.Mean[0]+z*sd), p.Weight*math.Exp(p.logDensity(z))/sd/column.Scale)
		}
		plot.Layers = append(plot.Layers, curve)
	}
	return plot
}

// mapPlot draws the rows and each cluster's ellipse, in the two columns of numbers or on the leading components of more.
func (f *Fit) mapPlot() occam.Plot {
	plot := occam.Plot{Title: "The clusters", Caption: "Each ellipse holds 90% of its cluster."}
	frame, axes := f.saved.Numbers, linalg.Matrix{Rows: 2, Columns: 2, Data: []float64{1, 0, 0, 1}}
	if len(frame) > 2 {
		frame, axes = []number{{"first component", 0, 1}, {"second component", 0, 1}}, leadingAxes(f.saved.Parts)
		plot.Caption += " The axes are the leading principal components of the standardised columns, so clusters that overlap here may not in the other directions."
	}
	plot.X, plot.Y = frame[0].Name, frame[1].Name
	place := func(layer *occam.Layer, x, y float64) {
		layer.Add(frame[0].Centre+frame[0].Scale*x, frame[1].Centre+frame[1].Scale*y)
	}
	if f.sample != nil {
		plot.Layers = make([]occam.Layer, len(f.Clusters))
		xs, ys := f.sample.along(axes.Row(0)), f.sample.along(axes.Row(1))
		for row := range xs {
			i := likeliest(f.sample.chances, row)
			if plot.Layers[i].Tone = occam.Group(i); f.hasPlace(i) {
				place(&plot.Layers[i], xs[row], ys[row])
			}
		}
	}
	for i, p := range f.saved.Parts {
		if !f.hasPlace(i) {
			plot.Caption += fmt.Sprintf(" Cluster %d has no numbers to draw.", i+1)
			continue
		}
		ellipse := occam.Layer{Mark: occam.Line, Tone: occam.Group(i), Name: fmt.Sprint("cluster ", i+1)}
		covariance := func(a, b int) float64 {
			product := make([]float64, len(p.Mean))
			p.shape().times(product, p.Covariance, axes.Row(a))
			return simd.Dot(product, axes.Row(b))
		}
		wide := math.Sqrt(covariance(0, 0))
		slant := covariance(0, 1) / wide
		tall, radius := math.Sqrt(max(0, covariance(1, 1)-slant*slant)), p.radius(0.1)
		for step := range 65 {
			sin, cos := math.Sincos(float64(step) * math.Pi / 32)
			place(&ellipse, simd.Dot(p.Mean, axes.Row(0))+radius*wide*cos, simd.Dot(p.Mean, axes.Row(1))+radius*(slant*cos+tall*sin))
		}
		plot.Layers = append(plot.Layers, ellipse)
	}
	return plot
}

// leadingAxes returns the first two eigenvectors of a mixture's covariance
// about 0, by orthogonal iteration, which never forms that matrix.
func leadingAxes(parts []part) linalg.Matrix {
	d := len(parts[0].Mean)
	axes, next, product := linalg.New(2, d), make([]float64, d), make([]float64, d)
	for i := range axes.Data {
		axes.Data[i] = 1 + math.Sin(float64(i*i))
	}
	for step := range 200 {
		axis := axes.Row(step % 2)
		clear(next)
		for _, p := range parts {
			p.shape().times(product, p.Covariance, axis)
			simd.AddScaled(product, product, p.Mean, simd.Dot(p.Mean, axis))
			simd.AddScaled(next, next, product, p.Weight)
		}
		if step%2 == 1 {
			simd.AddScaled(next, next, axes.Row(0), -simd.Dot(next, axes.Row(0)))
		}
		simd.Scale(axis, next, 1/math.Sqrt(simd.Dot(next, next)))
	}
	return axes
}
