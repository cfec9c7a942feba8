package custom

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// data holds the columns that any model uses, as numbers, in the rows where none of them has a gap.
// The rows are sorted, so that their order in the table cannot reach a result.
type data struct {
	columns map[string][]float64
	// origins are the rows' places in the table.
	origins []int
	skipped int
	levels  map[string][]string
	// notes say how levels and times became numbers.
	notes    []string
	warnings []occam.Warning
}

func (d *data) rows() int { return len(d.origins) }

func readData(ctx context.Context, src table.Source, fields []table.Field, selection table.Selection) (*data, error) {
	builder := table.NewBuilder(fields)
	err := src.Scan(ctx, table.Request{Fields: fields}, func(batch *table.Batch) (func() error, error) {
		return func() error { builder.Append(batch.Columns); return nil }, nil
	})
	if err != nil {
		return nil, err
	}
	d := &data{columns: map[string][]float64{}, levels: map[string][]string{}}
	if err := d.keepComplete(builder.Columns); err != nil {
		return nil, err
	}
	columns, err := d.asNumbers(builder.Columns, selection)
	if err != nil {
		return nil, err
	}
	sortRows(new(index.Sorter), d.origins, columns)
	for i, field := range fields {
		d.columns[field.Name] = index.Pick(columns[i], d.origins)
	}
	return d, nil
}

func (d *data) keepComplete(columns []table.Column) error {
	rows, gaps := columns[0].Len(), map[string]int{}
	for row := range rows {
		complete := true
		for i := range columns {
			if columns[i].Missing(row) {
				gaps[columns[i].Name]++
				complete = false
			}
		}
		if complete {
			d.origins = append(d.origins, row)
		}
	}
	if d.skipped = rows - d.rows(); rows == 0 {
		return fmt.Errorf("the table has %w", table.ErrNoRows)
	} else if d.skipped == 0 {
		return nil
	}
	var worst []string
	for _, name := range slices.SortedFunc(maps.Keys(gaps), func(a, b string) int { return cmp.Or(gaps[b]-gaps[a], cmp.Compare(a, b)) })[:min(len(gaps), 5)] {
		worst = append(worst, fmt.Sprintf("%.80q in %s", name, phrase.Whole(gaps[name])))
	}
	if d.rows() == 0 {
		return fmt.Errorf("every row lacks a value that a model needs (%s)", phrase.And(worst))
	}
	d.warnings = append(d.warnings, occam.Warn("rows-skipped", "Rows with a gap were skipped for all models: %s of %s rows lack a value (%s).",
		phrase.Whole(d.skipped), phrase.Whole(rows), phrase.And(worst)))
	return nil
}

// asNumbers numbers levels from 0, and counts times in days from the first.
func (d *data) asNumbers(columns []table.Column, selection table.Selection) (numbers [][]float64, err error) {
	counts := map[string]map[string]float64{}
	for _, c := range columns {
		if c.Kind == table.Levels {
			counts[c.Name] = map[string]float64{}
			for _, row := range d.origins {
				counts[c.Name][c.Text(row)]++
			}
		}
	}
	sets, err := selection.LevelSets(counts)
	if err != nil {
		return nil, err
	}
	for _, c := range columns {
		values := c.Values
		switch c.Kind {
		case table.Times:
			first := slices.MinFunc(d.origins, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
			d.notes = append(d.notes, fmt.Sprintf("%s is in days since %s.", c.Name, c.Text(first)))
			simd.Affine(values, values, values[first], 1, 0)
			for i := range values {
				values[i] /= table.SecondsPerDay
			}
		case table.Levels:
			set := sets[c.Name]
			values, d.levels[c.Name] = make([]float64, c.Len()), set.Names
			for _, row := range d.origins {
				values[row] = float64(set.Find(c.Text(row)))
			}
		}
		numbers = append(numbers, values)
	}
	return numbers, nil
}

func compareRows(columns [][]float64, a, b int) int {
	for _, column := range columns {
		if column != nil && column[a] != column[b] {
			return cmp.Compare(column[a], column[b])
		}
	}
	return 0
}

// sortRows orders rows by the first column, those that tie by the next, and so on.
func sortRows(sorter *index.Sorter, rows []int, columns [][]float64) {
	if len(rows) < 2 || len(columns) == 0 {
		return
	}
	column, before := columns[0], slices.Clone(rows)
	for i, e := range sorter.Sort(index.Pick(column, rows)) {
		rows[i] = before[e.From]
	}
	for start, end := 0, 1; start < len(rows); end++ {
		if end == len(rows) || column[rows[end]] != column[rows[start]] {
			sortRows(sorter, rows[start:end], columns[1:])
			start = end
		}
	}
}

func gatherAll(columns [][]float64, rows []int) (picked [][]float64) {
	for _, column := range columns {
		picked = append(picked, index.Pick(column, rows))
	}
	return picked
}

// distinct returns each row once, with its count, if there are few of them. Otherwise it returns the columns as they are.
func (d *data) distinct(columns [][]float64) (few [][]float64, counts []float64) {
	var firsts []int
	for row := range d.rows() {
		if row == 0 || compareRows(columns, row-1, row) != 0 {
			if firsts, counts = append(firsts, row), append(counts, 0); len(firsts) > min(d.rows()/8, 1000) {
				return columns, nil
			}
		}
		counts[len(counts)-1]++
	}
	return gatherAll(columns, firsts), counts
}

// sample returns at most n rows, at random.
func (d *data) sample(n int, seed uint64) []int {
	rows := random(seed).Perm(d.rows())
	return slices.Sorted(slices.Values(rows[:min(n, len(rows))]))
}

// where names a row as its source does, which takes another pass.
func (d *data) where(ctx context.Context, src table.Source, field table.Field, row int) string {
	left := d.origins[row]
	name := fmt.Sprint("row ", left+1)
	_ = src.Scan(ctx, table.Request{Fields: []table.Field{field}}, func(batch *table.Batch) (func() error, error) {
		return func() error {
			if 0 <= left && left < batch.Rows {
				name = batch.Where(left)
			}
			left -= batch.Rows
			return nil
		}, nil
	}) // if it fails, the row's number will do
	return name
}
