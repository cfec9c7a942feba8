package design

import (
	"github.com/occam/occam/family"
	"github.com/occam/occam/table"
)

// A Design is the columns of a linear model, each centred and scaled to a sum of squares of 1.
type Design struct {
	// Moments are those of the columns and, last, the response.
	Moments *family.Moments
	// Means and Scales undo the standardising; the response's are last.
	Means, Scales []float64
	Terms         []Term
	// Models are the formulas, if there are any.
	Models []Model
	// Coefficients are the slopes of the columns as people know them.
	Coefficients []Coefficient
	// Constant names the terms left out because they do not vary.
	Constant []string
	// Levels are those of each column of levels, by its name.
	Levels map[string]*table.LevelSet
	// Anchor is what must be subtracted from a row of [Rows] to centre it. It
	// holds the means of the columns that are mostly zero, and is nil if there are none.
	Anchor []float64

	plan    *Plan
	origins []float64
	// unread marks the terms that predictions do without, and inputs are what the others read.
	unread []bool
	inputs []int
}

// A Term is columns that enter and leave a model together.
type Term struct {
	Name    string
	Columns []int

	of product
	// centred says that its variables are measured from their means. That spans
	// the same model wherever all lower powers are present too.
	centred bool
	cells   map[int]int // the column of each combination of levels that has one
}

// A Model is a formula's terms.
type Model struct {
	Name  string
	Terms []int
}

// A Coefficient is a slope in the response's standard unit per unit of the
// uncentred column, as a combination of the slopes of the standardised columns.
type Coefficient struct {
	Name string
	Term int
	// Step is a typical change in the column: its sd, or 1 for an indicator.
	Step float64
	family.Combination
}

// Columns returns the number of columns, without the response.
func (d *Design) Columns() int { return len(d.Means) - 1 }

// ColumnsOf lists the columns of terms.
func (d *Design) ColumnsOf(terms []int) []int {
	columns := make([]int, 0, len(terms)+1) // callers often append the response
	for _, t := range terms {
		columns = append(columns, d.Terms[t].Columns...)
	}
	return columns
}
