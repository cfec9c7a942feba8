package reduce

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/design"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// A pattern summarises the rows that lack the same cells. Those count as 0.
type pattern struct {
	Missing []int32         `json:"missing,omitempty"` // in increasing order
	Rows    int64           `json:"rows"`
	Moments *family.Moments `json:"moments"`
}

// patterns are all the rows, by pattern in the order of first appearance.
type patterns struct {
	List []*pattern `json:"patterns"`
	// Cells identifies the values that are there.
	Cells occam.Fingerprint `json:"cells"`

	index map[string]*pattern // made when first needed
	size  int64               // of the moments, in numbers
}

// mostNumbers limits the size of the statistics, and of a root of their scatter.
const mostNumbers = 100_000_000

func keyOf(missing []int32) string {
	key := make([]byte, 0, 2*len(missing))
	for _, j := range missing {
		key = binary.AppendUvarint(key, uint64(j))
	}
	return string(key)
}

// sizeOf is about how many numbers the moments of so many rows take.
func sizeOf(rows int64, d int) int64 { return min(rows, int64(d/2+2)) * int64(d) }

func checkWidth(rows int64, d int) error {
	if d > design.MaxColumns && (2*rows >= int64(d) || sizeOf(rows, d) > mostNumbers) {
		return fmt.Errorf("with so many rows, %s columns are more than the limit of %s; choose fewer with --features or --ignore",
			phrase.Whole(d), phrase.Whole(design.MaxColumns))
	}
	return nil
}

// take counts the rows of other and takes over its memory. After an error ps is as it was.
func (ps *patterns) take(other *patterns) error {
	if ps.index == nil {
		ps.index = map[string]*pattern{}
		for _, p := range ps.List {
			ps.index[keyOf(p.Missing)], ps.size = p, ps.size+sizeOf(p.Rows, p.Moments.Dim())
		}
	}
	keys, size := make([]string, len(other.List)), ps.size
	for i, p := range other.List {
		var before int64
		if keys[i] = keyOf(p.Missing); ps.index[keys[i]] != nil {
			before = ps.index[keys[i]].Rows
		}
		d := p.Moments.Dim()
		if err := checkWidth(before+p.Rows, d); err != nil {
			return err
		}
		size += sizeOf(before+p.Rows, d) - sizeOf(before, d)
	}
	if size > mostNumbers {
		return fmt.Errorf("the rows with missing cells must be held in memory, and have more than the limit of %s cells; "+
			"use fewer rows, or --ignore the columns with the most gaps", phrase.Whole(mostNumbers))
	}
	for i, p := range other.List {
		if ours := ps.index[keys[i]]; ours != nil {
			ours.Rows += p.Rows
			ours.Moments.Merge(p.Moments)
		} else {
			ps.index[keys[i]], ps.List = p, append(ps.List, p)
		}
	}
	ps.size = size
	ps.Cells.Merge(other.Cells)
	return nil
}

// summarise returns the statistics of a batch.
func summarise(batch *table.Batch) (*patterns, error) {
	ps := new(patterns)
	if err := checkWidth(int64(batch.Rows), len(batch.Columns)); err != nil || batch.Rows == 0 {
		return ps, err
	}
	var missing [][]int32 // of each row, once any has a gap
	blocks := make([]family.Block, len(batch.Columns))
	for j, column := range batch.Columns {
		values := column.Values[:batch.Rows]
		if blocks[j].Values = values; !math.IsNaN(simd.Sum(values)) {
			ps.Cells.Add(values...)
			continue
		}
		if missing == nil {
			missing = make([][]int32, batch.Rows)
		}
		start := 0
		for row, v := range values {
			if math.IsNaN(v) {
				ps.Cells.Add(values[start:row]...)
				missing[row], start = append(missing[row], int32(j)), row+1
			}
		}
		ps.Cells.Add(values[start:]...)
	}
	if missing == nil {
		ps.List = []*pattern{{Rows: int64(batch.Rows), Moments: family.MomentsOf(batch.Rows, blocks...)}}
		return ps, nil
	}
	var cells []float64
	for _, rows := range groupRows(missing) {
		n := len(rows)
		cells = cells[:0]
		for _, column := range batch.Columns {
			for _, row := range rows {
				cells = append(cells, column.Values[row])
			}
		}
		p := &pattern{missing[rows[0]], int64(n), new(family.Moments)}
		for _, j := range p.Missing {
			clear(cells[int(j)*n:][:n])
		}
		if ps.List = append(ps.List, p); n == 1 {
			p.Moments.Add(cells...)
			continue
		}
		for j := range blocks {
			blocks[j].Values = cells[j*n:][:n]
		}
		p.Moments.Set(n, blocks...)
	}
	return ps, nil
}

// groupRows lists the rows that have each pattern.
func groupRows(missing [][]int32) (groups [][]int) {
	places := map[string]int{}
	for row, columns := range missing {
		key := keyOf(columns)
		place, ok := places[key]
		if !ok {
			place = len(groups)
			places[key], groups = place, append(groups, nil)
		}
		groups[place] = append(groups[place], row)
	}
	return groups
}

// pick returns a copy of the statistics of these columns. Patterns that then coincide are not united.
func (ps *patterns) pick(columns []int) *patterns {
	picked := &patterns{Cells: ps.Cells}
	if len(ps.List) == 0 {
		return picked
	}
	d := ps.List[0].Moments.Dim()
	same, combinations, placeOf := slices.Equal(columns, index.UpTo[int](d)), make([]family.Combination, len(columns)), slices.Repeat([]int32{-1}, d)
	for place, j := range columns {
		combinations[place].Add(j, 1)
		placeOf[j] = int32(place)
	}
	for _, p := range ps.List {
		to := &pattern{Rows: p.Rows}
		for _, j := range p.Missing {
			if placeOf[j] >= 0 {
				to.Missing = append(to.Missing, placeOf[j])
			}
		}
		if slices.Sort(to.Missing); same {
			to.Moments = p.Moments.Clone()
		} else {
			to.Moments = p.Moments.Map(combinations)
		}
		picked.List = append(picked.List, to)
	}
	return picked
}
