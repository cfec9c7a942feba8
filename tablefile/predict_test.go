package tablefile

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/occam/occam/table"
)

// A doubler predicts twice a column, by default x.
type doubler struct{ column string }

func (d doubler) Inputs() []table.Field {
	if d.column == "" {
		d.column = "x"
	}
	return []table.Field{{Name: d.column, Kind: table.Numbers}}
}

func (doubler) Outputs() []table.Field { return []table.Field{{Name: "mean", Kind: table.Numbers}} }

func (doubler) PredictBatch(b *table.Batch, _ float64) (_ []table.Column, omissions table.Omissions, _ error) {
	means := make([]float64, b.Rows)
	for row, x := range b.Columns[0].Values {
		if means[row] = 2 * x; math.IsNaN(x) {
			omissions.Add(table.Omission{Cause: "x is missing", Rows: 1})
		}
	}
	return []table.Column{table.NumberColumn("mean", means)}, omissions, nil
}

func TestPredictCSV(t *testing.T) {
	for _, c := range []struct {
		texts []string
		want  string
	}{
		{[]string{"X,g\r\n-1.50,a\r\nNA,007\r\n"}, "X,g,mean\n-1.50,a,-3\nNA,007,\n"},
		{[]string{"x,=g\n1,=1+1\n2,-a\n3,\"b,\"\"c\"\"\"\n4,\x1b[m\n5, @d\n"}, "x,'=g,mean\n1,'=1+1,2\n2,'-a,4\n3,\"b,\"\"c\"\"\",6\n4,\\x1b[m,8\n5,'@d,10\n"},
		{[]string{"Title\nx;;g;zip\n1,234;;a,b;01234\n"}, "x,g,zip,mean\n1.234,\"a,b\",01234,2.468\n"},
		{[]string{"x,mean,mean_input\n1,2,3\n"}, "x,mean_input_input,mean_input,mean\n1,2,3,2\n"},
		{[]string{"x,g\n1,a\n", "g,x\nb,2\n"}, "x,g,mean\n1,a,2\n2,b,4\n"},
	} {
		var got strings.Builder
		if _, err := mustOpen(t, Options{}, usualBlocks, save(t, c.texts...)...).PredictCSV(t.Context(), &got, doubler{}, 0); got.String() != c.want {
			t.Errorf("got %q, %v\nwant %q", got.String(), err, c.want)
		}
	}
}

func TestPredictJSON(t *testing.T) {
	var got strings.Builder
	f := mustOpen(t, Options{}, usualBlocks, save(t, "x;g;y;id\n1,5;a\\;5%;007\nNA;;few;12345678901234567891\n")...)
	omissions, err := f.PredictJSON(t.Context(), &got, doubler{}, 0)
	const want = `{"command":"predict","tables":{"rows":[
{"x":1.5,"g":"a\\","y":0.05,"id":"007","mean":3},
{"x":null,"g":null,"y":"few","id":12345678901234567891,"mean":null}
]},"summary":{"rows":1,"rows_skipped":1},"warnings":[{"code":"unanswered","message":"1 row has no prediction because x is missing."}]}
`
	if got.String() != want || len(omissions) != 1 || !json.Valid([]byte(want)) {
		t.Errorf("got %s, %v, %v", got.String(), omissions, err)
	}
}

func TestPredictFromAnyFormat(t *testing.T) {
	var want string
	for _, name := range []string{"flats.csv", "flats-polars.parquet", "flats.xlsx"} {
		var got strings.Builder
		_, err := mustOpen(t, Options{Sheet: "All flats"}, usualBlocks, "testdata/"+name).PredictJSON(t.Context(), &got, doubler{"area"}, 0)
		if want == "" {
			want = got.String()
		}
		if err != nil || got.String() != want {
			t.Errorf("%s: got %s, %v\nwant %s", name, got.String(), err, want)
		}
	}
}

func TestPredictAcrossRevision(t *testing.T) {
	predict := func(rows ...string) (string, error) {
		var got strings.Builder
		_, err := mustOpen(t, Options{}, tinyBlocks, save(t, "x\tg\n"+strings.Join(rows, ""))...).PredictCSV(t.Context(), &got, doubler{}, 0)
		return got.String(), err
	}
	whole, doubtful, proof := strings.Repeat("1\ta\n", 200), strings.Repeat("1.000\ta\n", 200), "1.000,5\ta\n"
	for rows, want := range map[string]string{whole: "1,a,2\n", doubtful: "1000,a,2000\n"} {
		if got, err := predict(rows, proof); got != "x,g,mean\n"+strings.Repeat(want, 200)+"1000.5,a,2001\n" {
			t.Errorf("got %q, %v", got, err)
		}
	}
	_, err := predict(whole, doubtful, proof)
	wantError(t, err, "already written…--decimal")
}

func TestPredictStopsAtWriteError(t *testing.T) {
	r, w := io.Pipe()
	r.Close()
	f := mustOpen(t, Options{}, tinyBlocks, save(t, "x\n"+strings.Repeat("1\n", 1000)+"never reached\n")...)
	if _, err := f.PredictCSV(t.Context(), w, doubler{}, 0); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
