package report

import (
	"fmt"
	"html/template"
	"image/color"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/occam/occam"
)

// A figure is narrow enough to be legible on a phone; a wide page sets two abreast.
const (
	figureWidth  = 420
	wideWidth    = 880
	usualHeight  = 280
	rowHeight    = 18
	axisHeight   = 48 // of the horizontal axis with its labels
	rowNameWidth = 160
	figureMargin = 4
)

// A figure is a plot ready for the page.
type figure struct {
	Title, Caption          string
	Width, Height, FontSize vg.Length
	// Shapes is SVG without any text, so nothing of a user's bypasses the template's escaping.
	Shapes template.HTML
	Labels []label
	Key    []keyEntry
	// Wide says that it takes the whole width of the page.
	Wide bool
}

// A keyEntry names a colour.
type keyEntry struct{ Name, Colour string }

func newKey(layers []occam.Layer) (key []keyEntry) {
	for _, layer := range layers {
		entry := keyEntry{layer.Name, hex(layer.Tone)}
		if entry.Name != "" && !slices.Contains(key, entry) {
			key = append(key, entry)
		}
	}
	return key
}

func hex(tone occam.Tone) string {
	c := colourOf(tone)
	return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B)
}

func newFigure(p occam.Plot) figure {
	if len(p.Nodes) > 0 {
		return newDiagram(p)
	}
	width, height := vg.Length(figureWidth), vg.Length(usualHeight)
	if p.Wide {
		width = wideWidth
	}
	if len(p.Rows) > 0 {
		height = vg.Length(len(p.Rows)*rowHeight + axisHeight + 2*figureMargin)
	}
	canvas, letters := vgsvg.New(width, height), newTypesetter(width, height)
	newChart(p, letters).Draw(draw.Crop(draw.New(canvas), figureMargin, -figureMargin, figureMargin, -figureMargin))
	return figure{p.Title, p.Caption, width, height, fontSize, shapes(canvas), letters.labels, newKey(p.Layers), p.Wide}
}

// shapes returns what is inside the canvas's <svg> element.
func shapes(canvas *vgsvg.Canvas) template.HTML {
	var document strings.Builder
	canvas.WriteTo(&document) // a Builder never fails
	svg := document.String()
	return template.HTML(svg[strings.Index(svg, "<g"):strings.LastIndex(svg, "</svg>")])
}

// newChart lays a plot out on the unit square, so that gonum never meets an awkward range.
func newChart(p occam.Plot, letters *typesetter) *plot.Plot {
	x, y := extents(p)
	chart := plot.New()
	chart.BackgroundColor = nil
	styleAxis(&chart.X, letters)
	styleAxis(&chart.Y, letters)
	chart.X.Label.Text = letters.fit(p.X, letters.page.X-2*figureMargin)
	chart.Y.Label.Text = letters.fit(p.Y, letters.page.Y-axisHeight-fontSize)

	yTicks := namedTicks(p.Rows, y, letters, rowNameWidth)
	if len(p.Rows) == 0 {
		yTicks = y.ticks(func([]plot.Tick) bool { return true })
	}
	room := letters.page.X - widest(yTicks, letters) - 4*fontSize
	fits := func(ticks []plot.Tick) bool {
		return vg.Length(len(ticks))*(widest(ticks, letters)+fontSize/2) <= room
	}
	xTicks := x.ticks(fits)
	if p.Dates {
		xTicks = x.dateTicks(fits)
	}
	if len(p.Columns) > 0 {
		xTicks = namedTicks(p.Columns, x, letters, room/vg.Length(len(p.Columns)))
	}
	chart.X.Tick.Marker, chart.Y.Tick.Marker = plot.ConstantTicks(xTicks), plot.ConstantTicks(yTicks)

	rule := draw.LineStyle{Color: color.NRGBA{0xe6, 0xe9, 0xec, 0xff}, Width: 0.75}
	if len(p.Rows) == 0 || len(p.Columns) == 0 { // it would strike through cells
		chart.Add(&plotter.Grid{Vertical: rule, Horizontal: rule})
	}
	for _, layer := range p.Layers {
		chart.Add(marks{layer, x, y})
	}
	return chart
}

// styleAxis leaves only the labels of an axis: the grid does the work of its line and ticks.
func styleAxis(axis *plot.Axis, letters *typesetter) {
	axis.Min, axis.Max = 0, 1
	axis.Width, axis.Tick.Width, axis.Tick.Length = 0, 0, 0
	axis.Padding, axis.Label.Padding = 4, 6
	letters.use(&axis.Label.TextStyle, &axis.Tick.Label)
}

// extents covers all of a plot's layers. Named rows run downwards.
func extents(p occam.Plot) (x, y extent) {
	var xs, ys []float64
	for _, layer := range p.Layers {
		xs, ys = append(xs, layer.X...), append(ys, layer.Y...)
		switch layer.Mark {
		case occam.Band:
			ys = append(ys, layer.End...)
		case occam.Boxes:
			for _, row := range layer.Y {
				ys = append(ys, row-0.5, row+0.5)
			}
			fallthrough
		case occam.Ranges:
			xs = append(xs, layer.End...)
		}
	}
	x, y = extentOf(xs), extentOf(ys)
	if len(p.Columns) > 0 {
		x = extent{-0.5, float64(len(p.Columns)) - 0.5}
	}
	if len(p.Rows) > 0 {
		y = extent{float64(len(p.Rows)) - 0.5, -0.5}
	}
	return x, y
}

func namedTicks(names []string, e extent, letters *typesetter, room vg.Length) []plot.Tick {
	ticks := make([]plot.Tick, len(names))
	for i, name := range names {
		ticks[i] = plot.Tick{Value: e.share(float64(i)), Label: letters.fit(name, room)}
	}
	return ticks
}

func widest(ticks []plot.Tick, letters *typesetter) (width vg.Length) {
	for _, tick := range ticks {
		width = max(width, letters.width(tick.Label))
	}
	return width
}
