package report

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/occam/occam"
)

// marks draws a layer, leaving out what is not finite. It is a [plot.Plotter].
type marks struct {
	occam.Layer
	x, y extent
}

// colour is Okabe and Ito's blue or orange, which differ in lightness too and for every kind of colour vision, or grey.
func (m marks) colour() color.NRGBA {
	switch m.Tone {
	case occam.Contrast:
		return color.NRGBA{0xe6, 0x9f, 0x00, 0xff}
	case occam.Muted:
		return color.NRGBA{0x9a, 0xa3, 0xac, 0xff}
	}
	return color.NRGBA{0x00, 0x72, 0xb2, 0xff}
}

// Plot implements [plot.Plotter].
func (m marks) Plot(c draw.Canvas, _ *plot.Plot) {
	switch m.Mark {
	case occam.Points:
		m.points(c)
	case occam.Line:
		c.StrokeLines(draw.LineStyle{Color: m.colour(), Width: 1.75}, m.runs(c)...)
	case occam.Guide:
		m.guides(c)
	case occam.Boxes:
		m.spans(c, m.box)
	case occam.Ranges:
		m.spans(c, func(c draw.Canvas, from, to vg.Point) {
			c.StrokeLine2(draw.LineStyle{Color: m.colour(), Width: 1.75}, from.X, from.Y, to.X, to.Y)
		})
	}
}

// place returns where (x, y) falls, and whether that is in the picture.
func (m marks) place(c draw.Canvas, x, y float64) (vg.Point, bool) {
	across, up := m.x.share(x), m.y.share(y)
	return vg.Point{X: c.X(across), Y: c.Y(up)}, 0 <= min(across, up) && max(across, up) <= 1
}

// runs returns the layer's points, split where one is left out.
func (m marks) runs(c draw.Canvas) (runs [][]vg.Point) {
	broken := true
	for i := range min(len(m.X), len(m.Y)) {
		point, ok := m.place(c, m.X[i], m.Y[i])
		if ok && broken {
			runs = append(runs, nil)
		}
		if broken = !ok; ok {
			runs[len(runs)-1] = append(runs[len(runs)-1], point)
		}
	}
	return runs
}

// points are smaller and fainter the more there are, so that a crowd shows its density.
func (m marks) points(c draw.Canvas) {
	const few = 60
	crowding := math.Sqrt(max(float64(len(m.X))/few, 1))
	colour := m.colour()
	colour.A = uint8(0xff * max(1/crowding, 0.35))
	style := draw.GlyphStyle{Color: colour, Radius: vg.Length(1.5 + 1.5/crowding), Shape: draw.CircleGlyph{}}
	for _, run := range m.runs(c) {
		for _, point := range run {
			c.DrawGlyphNoClip(style, point)
		}
	}
}

func (m marks) guides(c draw.Canvas) {
	style := draw.LineStyle{Color: color.NRGBA{0x59, 0x63, 0x6e, 0xff}, Width: 1, Dashes: []vg.Length{4, 3}}
	if m.Tone == occam.Contrast {
		style.Color = m.colour()
	}
	across := func(x0, y0, x1, y1 float64) {
		c.StrokeLines(style, marks{occam.Layer{X: []float64{x0, x1}, Y: []float64{y0, y1}}, m.x, m.y}.runs(c)...)
	}
	switch {
	case len(m.Y) == 0:
		for _, x := range m.X {
			across(x, m.y.low, x, m.y.high)
		}
	case len(m.X) == 0:
		for _, y := range m.Y {
			across(m.x.low, y, m.x.high, y)
		}
	default:
		c.StrokeLines(style, m.runs(c)...)
	}
}

// spans paints each box or range from left to right. An infinite end runs to the edge.
func (m marks) spans(c draw.Canvas, paint func(c draw.Canvas, from, to vg.Point)) {
	for i := range min(len(m.X), len(m.End), len(m.Y)) {
		from, fromOK := m.place(c, max(min(m.X[i], m.End[i]), m.x.low), m.Y[i])
		to, toOK := m.place(c, min(max(m.X[i], m.End[i]), m.x.high), m.Y[i])
		if fromOK && toOK && from.X < to.X {
			paint(c, from, to)
		}
	}
}

// box stops a hairline short of its neighbour, or less if it is hardly wider than that.
func (m marks) box(c draw.Canvas, from, to vg.Point) {
	const hairline, shareOfRow = 0.8, 0.76
	row := c.Size().Y * vg.Length(math.Abs(m.y.share(1)-m.y.share(0)))
	half := min(row*shareOfRow, rowHeight) / 2
	box := vg.Rectangle{
		Min: vg.Point{X: from.X, Y: from.Y - half},
		Max: vg.Point{X: to.X - min(hairline, (to.X-from.X)/4), Y: to.Y + half},
	}
	c.SetColor(m.colour())
	c.Fill(box.Path())
}
