package occam

// A Result is an answer as data, from which text, JSON, CSV and the HTML
// report are all drawn. Values are strings, bools, ints, int64s and float64s;
// nil, NaN and infinities show as missing.
type Result struct {
	Command string
	// Answer is the finding in a plain sentence or two.
	Answer string
	// Notes say how to read the tables.
	Notes    []string
	Summary  []Fact
	Tables   []Table
	Warnings []Warning
	Plots    []Plot
}

// A Fact is one named value of a summary.
type Fact struct {
	Name  string
	Value any
}

// A Table has a Name for programs and a Title for people.
type Table struct {
	Name, Title string
	Columns     []string
	Rows        [][]any
}

// Table returns the ranking as the table "models".
func (r Ranking) Table() Table {
	table := Table{Name: "models", Title: "Most probable models", Columns: []string{"name", "log_evidence", "probability", "method"}}
	for _, model := range r {
		table.Rows = append(table.Rows, []any{model.Name, model.Evidence.Log, model.Probability, string(model.Evidence.Method)})
	}
	return table
}

// AddColumn appends a column with the value of each row.
func (t *Table) AddColumn(name string, value func(row int) any) {
	t.Columns = append(t.Columns, name)
	for i := range t.Rows {
		t.Rows[i] = append(t.Rows[i], value(i))
	}
}

// A Plot is a picture as data: layers of marks on one pair of axes.
type Plot struct {
	Title, Caption string
	X, Y           string // the axes' labels
	// Rows, if set, name the positions 0, 1, 2… of the vertical axis, from the top.
	Rows   []string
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
)

// A Tone is the meaning of a layer's colour.
type Tone int

// The tones.
const (
	Primary Tone = iota
	Contrast
	Muted
)

// A Layer is a set of marks of one kind and tone.
type Layer struct {
	Mark      Mark
	Tone      Tone
	X, Y, End []float64
}

// Add appends a point.
func (l *Layer) Add(x, y float64) { l.X, l.Y = append(l.X, x), append(l.Y, y) }

// AddSpan appends a box or a range in a row.
func (l *Layer) AddSpan(from, to float64, row int) {
	l.Add(from, float64(row))
	l.End = append(l.End, to)
}
