package adjust

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
)

func tableOf(t *testing.T, p ...float64) *table.Table {
	src, err := table.New(table.NumberColumn("P", p))
	if err != nil {
		t.Fatal(err)
	}
	return src
}

func same(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }

func TestFitAgreesWithAdjust(t *testing.T) {
	p := draw("mixed", 100_000) // several batches
	p[5], p[70_000] = math.NaN(), 0
	src := tableOf(t, p...)
	for _, method := range Methods() {
		want, _ := method.Adjust(p)
		fit, err := Correction{Column: "p", Method: method, Alpha: 0.1}.Fit(t.Context(), src)
		if err != nil || fit.Rows != int64(len(p)-1) || !slices.EqualFunc(fit.Adjusted(), want, same) {
			t.Fatalf("%s differs: %v", method, err)
		}
		outputs, rejected := table.NewBuilder(fit.Outputs()).Columns, 0
		for _, span := range [][2]int{{0, 6}, {6, 1 << 15}, {1 << 15, 99_999}, {99_999, len(p)}} {
			if fit.Fill(outputs, span[0], span[1]); !slices.EqualFunc(outputs[0].Values, want[span[0]:span[1]], same) {
				t.Errorf("%s: rows %v differ", method, span)
			}
			for row, adjusted := range outputs[0].Values {
				if reject := outputs[1].Cell(row); math.IsNaN(adjusted) != (reject == nil) || (adjusted <= 0.1) != (reject == true) {
					t.Fatalf("%s: reject is %v at %v", method, reject, adjusted)
				} else if reject == true {
					rejected++
				}
			}
		}
		if int64(rejected) != fit.Rejected || rejected == 0 {
			t.Errorf("%s: %d rows are rejected, but the fit says %d", method, rejected, fit.Rejected)
		}
	}
}

func TestDescribeListsTheSmallest(t *testing.T) {
	p := draw("mixed", 100_000)
	src := tableOf(t, p...)
	fit, err := Correction{Column: "p"}.Fit(t.Context(), src)
	if err != nil {
		t.Fatal(err)
	}
	result, err := fit.Describe(t.Context(), src)
	if err != nil || len(result.Tables[0].Rows) != listedRows || len(result.Plots) != 2 {
		t.Fatal(result, err)
	}
	sorted, adjusted := slices.Sorted(slices.Values(p)), fit.Adjusted()
	for i, cells := range result.Tables[0].Rows {
		if row := cells[0].(int) - 1; cells[1] != sorted[i] || cells[1] != p[row] || cells[2] != adjusted[row] {
			t.Errorf("place %d has %v, want the p-value %v", i, cells, sorted[i])
		}
	}
	if _, err := fit.Describe(t.Context(), tableOf(t, 0.5)); err == nil {
		t.Error("another table was described")
	}
}

func TestFitRefuses(t *testing.T) {
	for _, c := range []struct {
		Correction
		p     float64
		usage bool
		want  string
	}{
		{Correction{}, 0.5, true, "--column"},
		{Correction{Column: "q"}, 0.5, true, "--column"},
		{Correction{Column: "p", Method: "fdr"}, 0.5, true, "--method"},
		{Correction{Column: "p", Alpha: 5}, 0.5, true, "--alpha"},
		{Correction{Column: "p"}, 1.5, false, `row 2, column "P": 1.5`},
		{Correction{Column: "p"}, math.NaN(), false, "no p-values"},
	} {
		_, err := c.Fit(t.Context(), tableOf(t, math.NaN(), c.p))
		if _, usage := errors.AsType[*occam.SettingError](err); err == nil || usage != c.usage || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
