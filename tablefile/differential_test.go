package tablefile

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/occam/occam/table"
)

func TestAgreesWithStandardLibrary(t *testing.T) {
	label := rapid.StringOfN(rapid.RuneFrom([]rune("ab\"\"\n,;\t é")), 0, 8, -1)
	rapid.Check(t, func(rt *rapid.T) {
		var text bytes.Buffer
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = rapid.SampledFrom([]rune(",;\t")).Draw(rt, "separator"), rapid.Bool().Draw(rt, "CRLF")
		w.Write([]string{"g", "x", "h"})
		for range rapid.IntRange(1, 80).Draw(rt, "rows") {
			x := rapid.Float64Range(-1e9, 1e9).Draw(rt, "x")
			spelled := strconv.FormatFloat(x, rapid.SampledFrom([]byte("efg")).Draw(rt, "format"), rapid.IntRange(-1, 20).Draw(rt, "digits"), 64)
			w.Write([]string{label.Draw(rt, "g"), spelled, label.Draw(rt, "h")})
		}
		w.Flush()
		all, err := collect(t, Options{Stdin: bytes.NewReader(text.Bytes())}, rapid.IntRange(1, 300).Draw(rt, "block"), "-")
		if err != nil {
			rt.Fatal(err)
		}
		r := csv.NewReader(&text)
		r.Comma = w.Comma
		records, _ := r.ReadAll()
		if all.Rows() != len(records)-1 {
			rt.Fatalf("%d rows, want %d", all.Rows(), len(records)-1)
		}
		g, h := cellsOf(t, all, "g"), cellsOf(t, all, "h")
		x, _ := all.Column("x")
		same := func(got, want string) bool { return strings.ReplaceAll(got, "\r", "") == strings.TrimSpace(want) }
		for row, want := range records[1:] {
			if value, _ := strconv.ParseFloat(want[1], 64); math.Float64bits(x.Values[row]) != math.Float64bits(value) || !same(g[row], want[0]) || !same(h[row], want[2]) {
				rt.Fatalf("row %d is %q, %v, %q; want %q", row, g[row], x.Values[row], h[row], want)
			}
		}
	})
}

// The cutter skips most of the text, and must still end where the parser ends a record.
func TestCutsFallBetweenRecords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SliceOfN(rapid.SampledFrom([]byte("\"\"\",,\n a")), 1, 60).Draw(t, "text")
		var b block
		b.load(slices.Clone(text), 0, true)
		if b.split(',') != nil {
			return
		}
		for size := range len(text) + 1 {
			want := 0
			for _, r := range b.records {
				if int(r.end) < size {
					want = int(r.end) + 1
				}
			}
			if got, _ := lastRecordEnd(text[:size], ','); got != want {
				t.Fatalf("%q is cut at %d, want %d", text[:size], got, want)
			}
		}
	})
}

// FuzzRead checks that no text panics, that the size of the blocks changes no
// label, and that predictions are well formed.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"x,g\n1.5,a\nNA,\"b\"\"\nc\"\n", "sep=;\r\nTitle\r\nx;y\r\n1.234,5;(3 €)\r\n", ",x\n0,12%\nTotal,1\n", "\xff\xfex\x00\n\x001\x00",
		"d\te\n03/04/2024 9:05 PM\t2024Q1\n4 Mar 2024\t2024-03-04T10:00:00+01:00\n", "x,g\n1, \"a\" \n2,5\" disk\n3,\"open\n", "\x1f\x8b\x08",
		"x,g,\n" + strings.Repeat("1,,\n", 40) + "\"1,5\",=a,\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var tables [2]*table.Table
		for i, blockSize := range []int{tinyBlocks, usualBlocks} {
			files, err := openInBlocks(t, Options{Stdin: bytes.NewReader(text), Separator: []string{"", ","}[len(text)%2]}, blockSize, "-")
			if err != nil {
				continue
			}
			tables[i], _ = table.Collect(t.Context(), files)
			var out bytes.Buffer
			if _, err := files.PredictJSON(t.Context(), &out, doubler{}, 0); err == nil && !json.Valid(out.Bytes()) {
				t.Errorf("invalid JSON: %s", out.Bytes())
			}
			out.Reset()
			if _, err := files.PredictCSV(t.Context(), &out, doubler{}, 0); err == nil {
				if _, err := csv.NewReader(&out).ReadAll(); err != nil {
					t.Error(err)
				}
			}
		}
		if tables[0] == nil || tables[1] == nil || !slices.Equal(tables[0].Schema(), tables[1].Schema()) {
			return
		}
		for _, field := range tables[0].Schema() {
			if tiny, usual := cellsOf(t, tables[0], field.Name), cellsOf(t, tables[1], field.Name); field.Kind == table.Levels && !slices.Equal(tiny, usual) {
				t.Errorf("%q in tiny blocks, but %q in one", tiny, usual)
			}
		}
	})
}
