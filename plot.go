package occam

// A Plot is a picture as data: layers of marks on one pair of axes.
type Plot struct {
	Title, Caption string
	X, Y           string // the axes' labels
	// Rows, if set, name the positions 0, 1, 2… of the vertical axis, from the
	// top, and Columns those of the horizontal one.
	Rows, Columns []string
	// Dates says that the horizontal axis holds seconds since 1970, to be labelled as dates.
	Dates bool
	// Wide asks for the whole width of the page, as a long series needs.
	Wide bool
	// Nodes, if set, make the plot a diagram without axes, whose layers are
	// Arrows and Links. They must have no cycle, and the drawing places the nodes.
	Nodes  []string
	Layers []Layer
}

// A Mark is the way a layer is drawn.
type Mark int

// The marks, and the fields of a [Layer] that each reads. A Guide with only X
// set is a vertical line across the plot at each X, and with only Y set a
// horizontal one.
const (
	Points Mark = iota // at (X, Y)
	Line               // through (X, Y)
	Guide              // a dashed line through (X, Y), to judge the data by
	Boxes              // from X to End in row Y
	Ranges             // a line from X to End in row Y
	Band               // the area from Y up to End along X; bands that overlap darken
	Cells              // a tile in column X and row Y, shaded by End from −1 to 1, with its Text if any
	Arrows             // from node X down to node Y
	Links              // the same without heads
)

// A Tone is the meaning of a layer's colour.
type Tone int

// The tones.
const (
	Primary Tone = iota
	Contrast
	Muted
)

// Group returns the tone of the i-th class, cluster or series. Colours repeat after eight.
func Group(i int) Tone { return Muted + 1 + Tone(i) }

// A Layer is a set of marks of one kind and tone.
type Layer struct {
	Mark Mark
	Tone Tone
	// Name, if set, puts the layer's colour in the plot's key.
	Name      string
	X, Y, End []float64
	Text      []string
}

// Add appends a point.
func (l *Layer) Add(x, y float64) { l.X, l.Y = append(l.X, x), append(l.Y, y) }

// AddSpan appends a box or a range in a row.
func (l *Layer) AddSpan(from, to float64, row int) {
	l.Add(from, float64(row))
	l.End = append(l.End, to)
}

// AddBand appends a slice of a band.
func (l *Layer) AddBand(x, lower, upper float64) {
	l.Add(x, lower)
	l.End = append(l.End, upper)
}

// AddCell appends a tile.
func (l *Layer) AddCell(row, column int, shade float64, text string) {
	l.Add(float64(column), float64(row))
	l.End, l.Text = append(l.End, shade), append(l.Text, text)
}
