package classify

import (
	"maps"
	"slices"

	"github.com/occam/occam/internal/simd"
)

// A check holds predictions against the truth.
type check struct {
	// Folds is 0 if the rows were among those fitted.
	Folds int `json:"folds"`
	// Confusion counts the rows of each pair of a true class and a decision that occurred.
	Confusion []confusion `json:"confusion"`
	// Bins group the rows by a probability: that of the second of two classes, or else of the decision.
	Bins []bin `json:"bins"`
}

type confusion struct {
	Truth    int32 `json:"truth"`
	Decision int32 `json:"decision"`
	Rows     int64 `json:"rows"`
}

// A bin has the number of events that were expected in its rows, and of those that came.
type bin struct {
	Rows     float64 `json:"rows"`
	Expected float64 `json:"expected"`
	Observed float64 `json:"observed"`
}

func newCheck(probabilities [][]float64, truth []int32) *check {
	const bins = 10
	c, pairs := &check{Bins: make([]bin, bins)}, map[int]int64{}
	for row, class := range likeliest(probabilities, nil) {
		pairs[int(truth[row])*len(probabilities)+int(class)]++
		if len(probabilities) == 2 {
			class = 1
		}
		p := probabilities[class][row]
		b := &c.Bins[min(int(p*bins), bins-1)]
		if b.Rows, b.Expected = b.Rows+1, b.Expected+p; class == truth[row] {
			b.Observed++
		}
	}
	for _, pair := range slices.Sorted(maps.Keys(pairs)) {
		c.Confusion = append(c.Confusion, confusion{int32(pair / len(probabilities)), int32(pair % len(probabilities)), pairs[pair]})
	}
	c.Bins = slices.DeleteFunc(c.Bins, func(b bin) bool { return b.Rows == 0 })
	return c
}

// checkOn predicts some of the rows that were fitted.
func (f *Fit) checkOn(t training) {
	rows := t.evenly(max(1<<22/len(f.classes)/max(len(f.inputs), 1), 200)).evenly(4000)
	f.check = newCheck(f.probabilities(rows.columns, len(rows.classes)), rows.classes)
}

// A tally has, for each class, its rows, those decided for it, and those that are both.
type tally struct{ rows, decided, right []float64 }

func (c *check) tally(classes int) tally {
	t := tally{make([]float64, classes), make([]float64, classes), make([]float64, classes)}
	for _, cell := range c.Confusion {
		t.rows[cell.Truth] += float64(cell.Rows)
		if t.decided[cell.Decision] += float64(cell.Rows); cell.Truth == cell.Decision {
			t.right[cell.Truth] += float64(cell.Rows)
		}
	}
	return t
}

func (t tally) accuracy() float64 { return simd.Sum(t.right) / simd.Sum(t.rows) }

// baseline is the accuracy of always naming the commonest class.
func (t tally) baseline() float64 { return simd.Max(t.rows) / simd.Sum(t.rows) }

func (c *check) valid(classes int) bool {
	badCell := func(cell confusion) bool {
		return min(cell.Truth, cell.Decision) < 0 || int(max(cell.Truth, cell.Decision)) >= classes || cell.Rows <= 0
	}
	badBin := func(b bin) bool {
		return !isWeight(b.Rows) || b.Rows < 1 || min(b.Expected, b.Observed) < 0 || max(b.Expected, b.Observed) > b.Rows*(1+1e-9)
	}
	return c.Folds >= 0 && len(c.Confusion) > 0 && !slices.ContainsFunc(c.Confusion, badCell) && !slices.ContainsFunc(c.Bins, badBin)
}
