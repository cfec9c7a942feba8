package hypothesis

import (
	"cmp"
	"context"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/adjust"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/table"
)

// A Test asks of each of a table's columns whether it shows an effect. The kinds
// of the columns choose the method; a column of only 0 and 1 has two levels.
type Test struct {
	// Values are the columns to test. With By, the default is the Selection's features.
	Values []string
	// By is a column of groups to compare, or of numbers to correlate with.
	By string
	// Paired is a column to subtract from each value.
	Paired string
	// Null is what one sample is tested against; nil means 0, or ½ for a share.
	Null *float64
	// Count is a column of the rows' frequencies.
	Count string
	// Unit is a column that names the independent unit, whose rows are averaged.
	Unit string
	// Quantile, unless 0, is compared in place of the mean.
	Quantile float64
	// Margin is the greatest effect that does not matter, or 0 for none.
	Margin float64
	// Split is the intended ratio of the groups' sizes, the baseline's first.
	Split []float64
	// Adjust corrects for the number of tests; the default is Holm's method.
	Adjust adjust.Method
	// Event is the level whose share is tested; the default is the later of two.
	Event   string
	Options Options
	table.Selection
}

// Check refuses settings that no table could satisfy.
func (t Test) Check() error {
	_, err := t.withDefaults()
	return err
}

func (t Test) withDefaults() (Test, error) {
	var err error
	t.Adjust = cmp.Or(t.Adjust, adjust.Holm)
	if t.Options, err = t.Options.withDefaults(); err != nil {
		return t, err
	}
	switch {
	case len(t.Values)+len(t.Features) == 0 && t.By == "":
		err = occam.BadSetting("name the columns to test with --value, or the groups to compare with --by")
	case len(t.Values) > 0 && len(t.Features) > 0:
		err = occam.BadSetting("--value and --features both choose the columns to test; use one")
	case t.By != "" && t.Paired != "":
		err = occam.BadSetting("--by compares groups and --paired compares two columns; use one")
	case t.By != "" && t.Null != nil:
		err = occam.BadSetting("--null is the value that one sample is tested against, so it does not go with --by")
	case t.Null != nil && !special.Finite(*t.Null):
		err = occam.BadSetting("--null is %v, but must be finite", *t.Null)
	case !(t.Margin >= 0 && special.Finite(t.Margin)):
		err = occam.BadSetting("--margin is %v, but must be a positive size, in the units of the estimate", t.Margin)
	case len(t.Split) > 0 && t.By == "":
		err = occam.BadSetting("--split checks the sizes of the groups, so it needs --by")
	case slices.ContainsFunc(t.Split, func(part float64) bool { return !(1e-9 <= part && part <= maxCount) }):
		err = occam.BadSetting("--split must be a positive part for each group, such as 50,50")
	case t.Quantile != 0:
		err = checkQuantile(t.Quantile)
	}
	return t, cmp.Or(err, t.Adjust.Check("--adjust"))
}

// Fit tests the columns, each on the rows where it has a value. One that cannot
// be tested is listed in [Fit.Untested]; it is an error only if none can.
//
// It reads the table once, in memory that does not grow with the rows. But
// Quantile keeps the values, and Unit keeps sums for each unit from a second pass.
func (t Test) Fit(ctx context.Context, src table.Source) (*Fit, error) {
	t, err := t.withDefaults()
	if err != nil {
		return nil, err
	}
	s, err := table.UntilSettled(func() (*study, error) {
		s, err := t.plan(ctx, src)
		if err != nil {
			return nil, err
		}
		if err := s.read(ctx, src); err != nil {
			return nil, err
		}
		s.overlooked, err = s.overlookedUnit(ctx, src)
		return s, err
	})
	if err != nil {
		return nil, err
	}
	return s.conclude(ctx)
}
