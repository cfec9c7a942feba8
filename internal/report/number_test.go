package report

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/occam/occam"
)

func spelled(columns string, row ...any) (texts []string) {
	for _, c := range newSheet(occam.Table{Columns: strings.Fields(columns), Rows: [][]any{row}}, 1).Rows[0] {
		texts = append(texts, c.Text)
	}
	return texts
}

func TestNumbersForPeople(t *testing.T) {
	const interval = "mean sd lower upper"
	for _, test := range []struct {
		columns string
		row     []any
		want    string
	}{
		{"a b c d", []any{math.Pi, -0.000123456789, 1234567.89, 9.9999999}, "3.142 -0.0001235 1234568 10.00"},
		{"a b c d", []any{math.Copysign(0, -1), 0.95, 2024.25, 1200.0}, "0 0.95 2024.25 1200"},
		{"a b c d", []any{1.23456789e-7, 6.02214076e23, 1e-300, math.Inf(-1)}, "1.235e-7 6.022e23 1e-300 –"},
		{"log_evidence log_bf", []any{-123456.789, 0.12345678}, "-123456.79 0.1235"},
		{interval, []any{1000000003.5123, 0.10234567, 1000000003.3123, 1000000003.7123}, "1000000003.51 0.1023 1000000003.31 1000000003.71"},
		{interval, []any{1.00002345678, 7.1234567, 1.00001234567, 2.3456789}, "1.00002 7.123 1.00001 2.34568"},
		{interval, []any{-1.09375, nil, -12.03125, -1.0935555}, "-1.0938 – -12.031 -1.0936"},
		{interval, []any{0.00123456789, 0.023456789, 0.0, 0.0}, "0.001235 0.02346 0 0"},
		{interval, []any{math.Pi, nil, math.E, math.Inf(1)}, "3.142 – 2.718 –"},
	} {
		if got := strings.Join(spelled(test.columns, test.row...), " "); got != test.want {
			t.Errorf("%v: got %s, want %s", test.row, got, test.want)
		}
	}
}

func TestIntervalsReadInTheirTrueOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		estimate := rapid.Float64Range(-1e300, 1e300).Draw(t, "estimate")
		gap := func() float64 { return math.Abs(estimate) * math.Pow(10, rapid.Float64Range(-17, 2).Draw(t, "gap")) }
		row := []any{estimate - gap(), estimate, estimate + gap()}
		texts := spelled("lower estimate upper", row...)
		for i := range 2 {
			low, _ := strconv.ParseFloat(texts[i], 64)
			high, _ := strconv.ParseFloat(texts[i+1], 64)
			if low > high || (low == high) != (row[i] == row[i+1]) {
				t.Fatalf("%v is shown as %v", row, texts)
			}
		}
	})
}
