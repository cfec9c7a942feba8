package tablefile

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
)

// A counter numbers so many rows, and says which are odd, but for the first.
type counter int

func (c counter) Len() int { return int(c) }

func (counter) Outputs() []table.Field {
	return []table.Field{{Name: "row", Kind: table.Numbers}, {Name: "odd", Kind: table.Booleans}}
}

func (counter) Fill(outputs []table.Column, start, end int) {
	outputs[0].Values, outputs[1].Values = nil, nil
	for row := start; row < end; row++ {
		outputs[0].Values, outputs[1].Values = append(outputs[0].Values, float64(row)), append(outputs[1].Values, float64(row%2))
	}
	if start == 0 {
		outputs[1].Values[0] = math.NaN()
	}
}

func (c counter) Result() occam.Result {
	return occam.Result{Command: "count", Summary: []occam.Fact{{Name: "rows", Value: int(c)}, {Name: "by", Value: "a\u202e"}},
		Warnings: []occam.Warning{{Code: "a", Message: "b"}, {Code: "c", Message: "d"}}}
}

func TestAnswersMeetTheirRows(t *testing.T) {
	const rows = 3000
	texts, want := []string{"x,g\n", "g,x\n"}, "x,g,row,odd\n0,a,0,\n"
	for row := range rows {
		if row < rows/3 {
			texts[0] += fmt.Sprintf("%d,a\n", row) + strings.Repeat("\n", 500*(row%100/99)) // blocks without rows
		} else {
			texts[1] += fmt.Sprintf("a,%d\n", row)
		}
		if row > 0 {
			want += fmt.Sprintf("%d,a,%d,%t\n", row, row, row%2 == 1)
		}
	}
	f := mustOpen(t, Options{}, tinyBlocks, save(t, texts...)...)
	for _, threads := range []int{1, 2, 8} {
		var got strings.Builder
		ctx := occam.WithThreads(t.Context(), threads)
		if err := f.AnswersCSV(ctx, &got, counter(rows)); err != nil || got.String() != want {
			t.Errorf("%d threads: got %.200q, %v", threads, got.String(), err)
		}
		for _, other := range []counter{rows - 1, rows + 1} {
			if err := f.AnswersCSV(ctx, io.Discard, other); !errors.Is(err, errOtherRows) {
				t.Errorf("answers for %d rows: got %v", other, err)
			}
		}
	}
}

func TestAnswersJSON(t *testing.T) {
	var got strings.Builder
	err := mustOpen(t, Options{}, usualBlocks, save(t, "row\n7\n8\n9\n")...).AnswersJSON(t.Context(), &got, counter(3))
	const want = `{"command":"count","tables":{"rows":[
{"row_input":7,"row":0,"odd":null},
{"row_input":8,"row":1,"odd":true},
{"row_input":9,"row":2,"odd":false}
]},"summary":{"rows":3,"by":"a\u202e"},"warnings":[{"code":"a","message":"b"},{"code":"c","message":"d"}]}
`
	if got.String() != want {
		t.Errorf("got %s, %v", got.String(), err)
	}
}

func TestALoneCellKeepsItsComma(t *testing.T) {
	var got strings.Builder
	err := mustOpen(t, Options{Separator: "tab"}, usualBlocks, save(t, "g\na\nb,c\n-1e-9\n")...).AnswersCSV(t.Context(), &got, counter(3))
	if got.String() != "g,row,odd\na,0,\n\"b,c\",1,true\n-1e-9,2,false\n" {
		t.Errorf("got %q, %v", got.String(), err)
	}
}

func TestAnswersFromAnyFormat(t *testing.T) {
	var want string
	for _, name := range []string{"flats.csv", "flats-polars.parquet", "flats.xlsx"} {
		f := mustOpen(t, Options{Sheet: "All flats"}, usualBlocks, "testdata/"+name)
		all, err := table.Collect(t.Context(), f)
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		if err = f.AnswersJSON(t.Context(), &got, counter(all.Rows())); want == "" {
			want = got.String()
		}
		if err != nil || got.String() != want {
			t.Errorf("%s: got %s, %v\nwant %s", name, got.String(), err, want)
		}
	}
}
