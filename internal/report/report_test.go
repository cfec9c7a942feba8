package report

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/spell"
)

type format func(io.Writer, occam.Result) error

func asText(width int) format {
	return func(w io.Writer, r occam.Result) error { return Text(w, r, width) }
}

func asCSV(table string) format {
	return func(w io.Writer, r occam.Result) error { return CSV(w, r, table) }
}

func asHTML(w io.Writer, r occam.Result) error {
	return HTML(w, r, Provenance{[]string{"occam", r.Command, "crime 1960.csv", "--target", "crime", "--report", "crime.html"}, "v0.1.0"})
}

func formats() map[string]format {
	return map[string]format{"text": asText(0), "narrow text": asText(1), "json": JSON, "csv": asCSV(""), "html": asHTML}
}

func drawn(t *testing.T, as format, r occam.Result) string {
	t.Helper()
	var out strings.Builder
	if err := as(&out, r); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func wantDrawn(t *testing.T, as format, r occam.Result, want string) {
	t.Helper()
	if got := drawn(t, as, r); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func small() occam.Result {
	return occam.Result{
		Command: "regress",
		Answer:  "Both size and 東京 probably matter for the price of a flat.",
		Summary: []occam.Fact{{Name: "rows", Value: 47}, {Name: "rows_skipped", Value: int64(0)}, {Name: "level", Value: 0.95}, {Name: "error", Value: math.NaN()}},
		Tables: []occam.Table{
			{Name: "models", Title: "Models", Columns: []string{"name", "p", "best"}, Rows: [][]any{
				{"size + 東京 + floor + age + garden", 2.0 / 3, true}, {"=1+1", -12.345678, false}, {"1", math.Inf(1)}}},
			{Name: "effects", Columns: []string{"name"}},
		},
		Warnings: []occam.Warning{{Code: "few", Message: "Few rows."}},
		Notes:    []string{"A note."},
	}
}

func TestText(t *testing.T) {
	wantDrawn(t, asText(40), small(), `Both size and 東京 probably matter for
the price of a flat.

rows: 47   rows skipped: 0   level: 0.95
error: –

Models
name                          p  best
─────────────────────  ────────  ────
size + 東京 + floor +    0.6667  yes
  age + garden
=1+1                   -12.35    no
1                        –       –

effects
None.

A note.
`)
}

func TestTextFitsItsWidth(t *testing.T) {
	for width := 70; width <= 140; width++ {
		for line := range strings.SplitSeq(drawn(t, asText(width), regression()), "\n") {
			if text.StringWidth(line) > width || strings.HasSuffix(line, " ") {
				t.Fatalf("at width %d: %q", width, line)
			}
		}
	}
}

func TestLongTablesAreCutOnlyForPeople(t *testing.T) {
	r := occam.Result{Tables: []occam.Table{{Name: "terms", Columns: []string{"name"}}}}
	for range 2000 {
		r.Tables[0].Rows = append(r.Tables[0].Rows, []any{"xyz"})
	}
	for name, want := range map[string]struct {
		rows int
		says string
	}{"text": {60, "1,940 more rows; --format csv --table terms"}, "html": {500, "1,500 more rows"}, "json": {rows: 2000}, "csv": {rows: 2000}} {
		got := drawn(t, formats()[name], r)
		if rows := strings.Count(got, "xyz"); rows != want.rows || !strings.Contains(got, want.says) {
			t.Errorf("%s shows %d rows, want %v", name, rows, want)
		}
	}
}

func TestJSON(t *testing.T) {
	wantDrawn(t, JSON, small(), `{
  "command": "regress",
  "summary": {
    "rows": 47,
    "rows_skipped": 0,
    "level": 0.95,
    "error": null
  },
  "tables": {
    "models": [
      {"name": "size + 東京 + floor + age + garden", "p": 0.6666666666666666, "best": true},
      {"name": "=1+1", "p": -12.345678, "best": false},
      {"name": "1", "p": null, "best": null}
    ],
    "effects": []
  },
  "warnings": [
    {"code": "few", "message": "Few rows."}
  ]
}
`)
	wantDrawn(t, JSON, occam.Result{}, "{\n  \"command\": \"\",\n  \"summary\": {},\n  \"tables\": {},\n  \"warnings\": []\n}\n")
}

func TestCSV(t *testing.T) {
	wantDrawn(t, asCSV(""), small(), "name,p,best\nsize + 東京 + floor + age + garden,0.6666666666666666,true\n'=1+1,-12.345678,false\n1,,\n")
	wantDrawn(t, asCSV("effects"), small(), "name\n")
	wantDrawn(t, asCSV("summary"), small(), "rows,rows_skipped,level,error\n47,0,0.95,\n")
	wantDrawn(t, asCSV(""), occam.Result{Summary: []occam.Fact{{Name: "n"}}}, "n\n\"\"\n")

	err := CSV(io.Discard, small(), "model")
	if _, ok := errors.AsType[*occam.SettingError](err); !ok || err.Error() != `--table: there is no table "model"; did you mean "models"?` {
		t.Errorf("an unknown table gave %v", err)
	}
}

func TestProgramsReadAwkwardNamesBack(t *testing.T) {
	var decoded struct{ Tables map[string][]map[string]any }
	jsonErr := json.Unmarshal([]byte(drawn(t, JSON, awkward())), &decoded)
	records, csvErr := csv.NewReader(strings.NewReader(drawn(t, asCSV("long"), awkward()))).ReadAll()
	if err := errors.Join(jsonErr, csvErr); err != nil {
		t.Fatal(err)
	}
	for i, name := range awkwardNames() {
		if got := decoded.Tables["long"][i]["name"]; got != strings.ToValidUTF8(name, "\ufffd") {
			t.Errorf("JSON has %q for %q", got, name)
		}
		if got := records[i+1][0]; spell.Terminal(strings.TrimPrefix(got, "'")) != spell.Terminal(name) || strings.HasPrefix(got, "=") {
			t.Errorf("CSV has %q for %q", got, name)
		}
	}
}

func TestEveryFormat(t *testing.T) {
	_, closed := io.Pipe()
	closed.Close()
	for name, as := range formats() {
		for _, r := range []occam.Result{{}, awkward(), regression()} {
			got := drawn(t, as, r)
			if got != drawn(t, as, r) {
				t.Errorf("%s differs from run to run", name)
			}
			if flat := strings.NewReplacer("\n", "", "\t", "").Replace(got); spell.Terminal(flat) != flat {
				t.Errorf("%s has characters that a terminal would obey", name)
			}
			if strings.Contains(got, "NaN") || strings.Contains(got, "Inf") {
				t.Errorf("%s has a number that is not finite", name)
			}
			if err := as(closed, r); !errors.Is(err, io.ErrClosedPipe) {
				t.Errorf("%s to a closed pipe gave %v", name, err)
			}
		}
	}
}

func TestShellWord(t *testing.T) {
	for arg, want := range map[string]string{
		"--keep=a,b": "--keep=a,b", "données.csv": "données.csv", "": "''", "y ~ a": "'y ~ a'",
		"$HOME": "'$HOME'", "it's": `'it'\''s'`, "it's\\\n": `$'it\'s\\\n'`,
	} {
		if got := shellWord(arg); got != want {
			t.Errorf("%q: got %s, want %s", arg, got, want)
		}
	}
}
