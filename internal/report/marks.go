package report

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/internal/spell"
)

// marks draws a layer, leaving out what is not finite. It is a [plot.Plotter].
type marks struct {
	occam.Layer
	x, y extent
}

// palette is Okabe and Ito's, whose colours differ for every kind of colour vision.
var palette = [...]color.NRGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
	{0x56, 0xb4, 0xe9, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x00, 0x00, 0xff}, {0xf0, 0xe4, 0x42, 0xff},
}

func colourOf(tone occam.Tone) color.NRGBA {
	switch {
	case tone == occam.Contrast:
		return palette[1]
	case tone == occam.Muted:
		return color.NRGBA{0x9a, 0xa3, 0xac, 0xff}
	case tone >= occam.Group(0):
		return palette[int(tone-occam.Group(0))%len(palette)]
	}
	return palette[0]
}

func (m marks) colour() color.NRGBA { return colourOf(m.Tone) }

// Plot implements [plot.Plotter].
func (m marks) Plot(c draw.Canvas, chart *plot.Plot) {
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
	case occam.Band:
		m.band(c)
	case occam.Cells:
		m.cells(c, chart.X.Tick.Label)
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

// band goes along the lower edge and back along the upper. An infinite edge runs along the picture's.
func (m marks) band(c draw.Canvas) {
	var lower, upper []vg.Point
	for i := range min(len(m.X), len(m.Y), len(m.End)) {
		from, fromOK := m.place(c, m.X[i], max(m.Y[i], m.y.low))
		to, toOK := m.place(c, m.X[i], min(m.End[i], m.y.high))
		if fromOK && toOK {
			lower, upper = append(lower, from), append(upper, to)
		}
	}
	slices.Reverse(upper)
	colour := m.colour()
	colour.A = 0x38
	c.FillPolygon(colour, append(lower, upper...))
}

// cells are at most pale enough for black text, which is left out where it has no room.
func (m marks) cells(c draw.Canvas, style text.Style) {
	const darkest, gap = 0xa8, 0.5
	style.XAlign, style.YAlign = text.XCenter, text.YCenter
	for i := range min(len(m.X), len(m.Y), len(m.End)) {
		centre, ok := m.place(c, m.X[i], m.Y[i])
		if !ok || !special.Finite(m.End[i]) {
			continue
		}
		corner, _ := m.place(c, m.X[i]+0.5, m.Y[i]-0.5)
		half := corner.Sub(centre).Sub(vg.Point{X: gap, Y: gap})
		colour := m.colour()
		if m.End[i] < 0 {
			colour = colourOf(occam.Contrast)
		}
		colour.A = uint8(darkest * min(math.Abs(m.End[i]), 1))
		c.SetColor(colour)
		c.Fill(vg.Rectangle{Min: centre.Sub(half), Max: centre.Add(half)}.Path())
		if i < len(m.Text) && m.Text[i] != "" && style.Width(m.Text[i]) <= 2*half.X {
			c.FillText(style, centre, spell.Terminal(m.Text[i]))
		}
	}
}
