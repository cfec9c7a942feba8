package report

import (
	"strings"
	"unicode"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"

	"github.com/occam/occam/internal/spell"
)

const fontSize = 12

// A label is a line of text, anchored at a point measured from the figure's top left.
type label struct {
	Text    string
	Full    string // what Text is short for, if it is
	X, Y    vg.Length
	Drop    vg.Length // from the anchor down to the baseline
	Anchor  string
	Upright bool
}

// A typesetter measures text for gonum, and collects it instead of drawing it.
// The page's template then escapes it, and the browser aligns it in whatever font it has.
type typesetter struct {
	text.Plain
	face   font.Face
	page   vg.Point // the size of the figure
	full   map[string]string
	labels []label
}

func newTypesetter(width, height vg.Length) *typesetter {
	face := font.DefaultCache.Lookup(font.Font{Typeface: "Liberation", Variant: "Sans"}, fontSize)
	return &typesetter{Fonts: font.DefaultCache, face: face, page: vg.Point{X: width, Y: height}, full: map[string]string{}}
}

// use has the typesetter handle text of these styles.
func (t *typesetter) use(styles ...*text.Style) {
	for _, style := range styles {
		style.Handler, style.Font = t, t.face.Font
	}
}

// Box implements [text.Handler]. Only an axis's label is wider than a row's
// name, and gonum would shrink the data to centre it.
func (t *typesetter) Box(line string, _ font.Font) (width, height, depth vg.Length) {
	extents := t.face.Extents()
	return min(t.width(line), rowNameWidth), extents.Ascent, extents.Descent
}

// Draw implements [text.Handler].
func (t *typesetter) Draw(_ vg.Canvas, line string, style text.Style, at vg.Point) {
	anchor, upright := "middle", style.Rotation != 0
	switch {
	case style.XAlign == text.XLeft:
		anchor = "start"
	case style.XAlign == text.XRight:
		anchor = "end"
	case !upright: // a long label of the axis may reach under the rows' names
		at.X = min(at.X, t.page.X-t.width(line)/2)
	}
	rise := style.Height(line)*vg.Length(style.YAlign) - t.face.Extents().Ascent + fontSize // as in text.Plain
	t.labels = append(t.labels, label{
		Text: line, Full: t.full[line],
		X: at.X, Y: t.page.Y - at.Y, Drop: -rise,
		Anchor: anchor, Upright: upright,
	})
}

// width errs on the wide side, since the reader's font is not known.
func (t *typesetter) width(line string) (width vg.Length) {
	for _, r := range line {
		switch glyph, _ := t.face.Face.GlyphIndex(nil, r); {
		case glyph != 0:
			width += 1.12 * t.face.Width(string(r))
		case unicode.IsLetter(r): // an ideograph fills a square
			width += 1.02 * fontSize
		default: // and an emoji more
			width += 1.3 * fontSize
		}
	}
	return width
}

// fit makes a user's text safe and cuts out its middle until it has room: names often differ only at the end.
func (t *typesetter) fit(name string, room vg.Length) string {
	full := spell.Terminal(name)
	runes := []rune(full)
	if len(runes) < int(room) && t.width(full) <= room {
		return full
	}
	short := "…"
	for kept := 1; kept < min(len(runes), int(room)); kept++ {
		longer := strings.TrimSpace(string(runes[:(kept+1)/2])) + "…" + strings.TrimSpace(string(runes[len(runes)-kept/2:]))
		if t.width(longer) > room {
			break
		}
		short = longer
	}
	if other, taken := t.full[short]; taken && other != full {
		full = "" // it would be wrong for one of them
	}
	t.full[short] = full
	return short
}
