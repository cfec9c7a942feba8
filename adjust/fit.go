package adjust

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
)

// A Correction says how to adjust a table's p-values.
type Correction struct {
	// Column holds the p-values.
	Column string
	Method Method
	// Alpha is the error rate to hold; 0 means [occam.DefaultAlpha].
	Alpha float64
}

// Check finds the faults in the settings that need no data.
func (c Correction) Check() error {
	if c.Column == "" {
		return occam.BadSetting("name the column of p-values with --column")
	}
	return cmp.Or(c.Method.Check("--method"), occam.CheckAlpha(cmp.Or(c.Alpha, occam.DefaultAlpha)))
}

// A Fit holds the adjusted p-value of each row of a table. It is a [table.Answers].
type Fit struct {
	// Correction has its defaults filled in, and the column as the table spells it.
	Correction
	// Rows counts the p-values, RowsSkipped the rows without one, and Rejected those whose adjusted value is at most Alpha.
	Rows, RowsSkipped, Rejected int64
	Warnings                    []occam.Warning

	pieces [][]float64 // one for each batch, so that reading never moves them
	ends   []int       // the rows up to the end of each piece
}

// Fit adjusts the p-values, which it holds in memory. Missing ones stay missing
// and do not count. One outside [0, 1] is an error that names its row.
func (c Correction) Fit(ctx context.Context, src table.Source) (*Fit, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	found, err := src.Schema().FindFor("--column", c.Column)
	if err != nil {
		return nil, err
	}
	c = Correction{src.Schema()[found[0]].Name, cmp.Or(c.Method, BH), cmp.Or(c.Alpha, occam.DefaultAlpha)}
	f, err := table.UntilSettled(func() (*Fit, error) { return c.read(ctx, src) })
	if err != nil {
		return nil, err
	}
	occam.ReportProgress(ctx, "adjusting", -1)
	if err := c.Method.overwrite(ctx, f.pieces); err != nil {
		return nil, err
	}
	if err := f.count(ctx); err != nil {
		return nil, err
	}
	if f.Rows == 0 {
		return nil, fmt.Errorf("column %q has no p-values: every cell is missing", c.Column)
	}
	if f.RowsSkipped = int64(f.Len()) - f.Rows; f.RowsSkipped > 0 {
		f.Warnings = []occam.Warning{occam.Warn("rows-skipped", "%s %s no p-value in %s, and so %s not counted among the tests.",
			phrase.Count(f.RowsSkipped, "row"), phrase.Agree(f.RowsSkipped, "has", "have"), f.Column, phrase.Agree(f.RowsSkipped, "is", "are"))}
	}
	return f, nil
}

func (c Correction) field() table.Field { return table.Field{Name: c.Column, Kind: table.Numbers} }

func (c Correction) read(ctx context.Context, src table.Source) (*Fit, error) {
	f, slab := &Fit{Correction: c}, new(bulk.Slab[float64])
	return f, src.Scan(ctx, table.Request{Fields: []table.Field{c.field()}}, func(batch *table.Batch) (func() error, error) {
		p := slab.Make(batch.Rows)
		copy(p, batch.Columns[0].Values)
		if row := firstInvalid(p); row >= 0 {
			return nil, fmt.Errorf("%s, column %q: %v is not a p-value, which must lie between 0 and 1", batch.Where(row), c.Column, p[row])
		}
		return func() error {
			f.pieces, f.ends = append(f.pieces, p), append(f.ends, f.Len()+len(p))
			return nil
		}, nil
	})
}

func (f *Fit) count(ctx context.Context) error {
	counts := make([]struct{ tests, rejected int64 }, len(f.pieces))
	err := parallel.For(ctx, len(f.pieces), func(_, i int) {
		var tests, rejected int64
		for _, adjusted := range f.pieces[i] {
			if !math.IsNaN(adjusted) {
				tests++
			}
			if adjusted <= f.Alpha {
				rejected++
			}
		}
		counts[i].tests, counts[i].rejected = tests, rejected
	})
	for _, count := range counts {
		f.Rows, f.Rejected = f.Rows+count.tests, f.Rejected+count.rejected
	}
	return err
}

// Len returns the number of rows, with or without a p-value.
func (f *Fit) Len() int {
	if len(f.ends) == 0 {
		return 0
	}
	return f.ends[len(f.ends)-1]
}

// Adjusted returns the adjusted p-value of each row, or NaN if it has none.
func (f *Fit) Adjusted() []float64 { return slices.Concat(f.pieces...) }

// Outputs are p_adjusted and reject.
func (f *Fit) Outputs() []table.Field {
	return []table.Field{{Name: "p_adjusted", Kind: table.Numbers}, {Name: "reject", Kind: table.Booleans}}
}

// Fill implements [table.Answers]. A row without a p-value has both outputs missing.
func (f *Fit) Fill(outputs []table.Column, start, end int) {
	adjusted := outputs[0].Values[:0]
	for i, _ := slices.BinarySearch(f.ends, start+1); start < end; start, i = f.ends[i], i+1 {
		first := f.ends[i] - len(f.pieces[i])
		adjusted = append(adjusted, f.pieces[i][start-first:min(end, f.ends[i])-first]...)
	}
	reject := append(outputs[1].Values[:0], adjusted...)
	for row, value := range adjusted {
		if value <= f.Alpha {
			reject[row] = 1
		} else if value > f.Alpha {
			reject[row] = 0
		}
	}
	outputs[0].Values, outputs[1].Values = adjusted, reject
}
