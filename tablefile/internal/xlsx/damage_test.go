package xlsx

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestRefusedSheets(t *testing.T) {
	text := func(n int) string { return `<c t="inlineStr"><is><t>` + strings.Repeat("x", n) + `</t></is></c>` }
	for _, c := range []struct{ rows, want string }{
		{`<row><c><f>1+1</f></c></row>`, "cell A1: its formula has not been calculated"},
		{`<row><c><f>1+1</f><v>0</v></c></row>`, "cell A1: its formula has not been calculated"},
		{`<row><c t="str"><f>A2</f></c></row>`, "cell A1: its formula has not been calculated"},
		{`<row><c t="s"><v>3</v></c></row>`, `no shared string "3"`},
		{"<row><c t=\"str\"><v>\xff</v></c></row>", "not UTF-8"},
		{`<row r="2"/><row r="2"/>`, "the row after row 2"},
		{`<row r="1048577"/>`, "the row after row 0"},
		{`<row><c r="B1"/><c r="A1"/></row>`, "a cell in row 1"},
		{`<row><c r="XFE1"/></row>`, "a cell in row 1"},
		{`<row><c><v>1</c></v></row>`, "malformed"},
		{`<row><c r=A1/></row>`, "malformed"},
		{`<!DOCTYPE x>`, "malformed"},
		{strings.Repeat("<a>", 1000), "malformed"},
		{`<row><c r="XFD1"><v>1</v></c></row><row r="1048576"><c><v>1</v></c></row>`, "out to cell XFD1 and down to row 1048576"},
		{"<row>" + text(maxCellBytes+1) + "</row>", "limit of 1 MiB"},
		{"<row>" + strings.Repeat(text(maxCellBytes/2), 33) + "</row>", "its row exceeds the limit of 16 MiB"},
	} {
		got, _, err := convert(strictBook(t, c.rows, nil), "")
		if wantError(t, err, c.want); got != "" {
			t.Errorf("%.80s wrote %.80q", c.rows, got)
		}
	}
}

func TestRefusedArchives(t *testing.T) {
	docx := parts{"_rels/.rels": "<Relationships>" + relationship("a", "officeDocument", "word/document.xml") + "</Relationships>"}
	for _, c := range []struct {
		data []byte
		want string
	}{
		{zipped(t, parts{"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}), "no xlsx workbook"},
		{zipped(t, docx), "no xlsx workbook"},
		{strictBook(t, "", parts{"book/main.xml": "<workbook/>"}), "no worksheet"},
		{strictBook(t, "", parts{"my sheet.xml": "<worksheet><sheetData><row><c><v>1</v></c></row>"}), "cut short"},
	} {
		_, _, err := convert(c.data, "")
		wantError(t, err, c.want)
	}
}

func TestDeclaredSizeIsCheckedAndEnforced(t *testing.T) {
	for size, want := range map[uint64]string{maxSheetBytes + 1: "limit of 2,048 MiB", 5: "damaged"} {
		data := strictBook(t, "<row/>", nil)
		book, err := openWorkbook(t.Context(), bytes.NewReader(data), int64(len(data)))
		if err != nil {
			t.Fatal(err)
		}
		part := book.sheets[0].part
		book.archive[part].UncompressedSize64 = size
		wantError(t, book.writeCSV(t.Context(), io.Discard, part, keptBytes), want)
	}
}

func TestDamagedBytesAreNeverMisread(t *testing.T) {
	whole := sample(t, "1900")
	want, _, _ := convert(whole, "")
	rng := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		at := rng.IntN(len(whole))
		_, _, err := convert(whole[:at], "")
		wantError(t, err, "truncated")
		data := bytes.Clone(whole)
		data[at] ^= 1 << rng.IntN(8)
		if got, _, err := convert(data, ""); err == nil && got != want {
			t.Errorf("a change at %d gives\n%s", at, got)
		}
	}
}

func TestCancellationAndWriteErrors(t *testing.T) {
	data := sample(t, "1900")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := ToCSV(ctx, io.Discard, bytes.NewReader(data), int64(len(data)), ""); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	r, w := io.Pipe()
	r.Close()
	if _, err := ToCSV(t.Context(), w, bytes.NewReader(data), int64(len(data)), ""); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

// FuzzRows requires an error, or rectangular CSV with a record on each line.
func FuzzRows(f *testing.F) {
	for rows := range goodRows {
		f.Add(rows)
	}
	f.Fuzz(func(t *testing.T, rows string) {
		got, _, err := convert(strictBook(t, rows, nil), "")
		if err != nil || len(got) > 1<<20 {
			return
		}
		// A first cell keeps encoding/csv from skipping empty lines.
		records, err := csv.NewReader(strings.NewReader("," + strings.ReplaceAll(strings.TrimSuffix(got, "\n"), "\n", "\n,"))).ReadAll()
		if err != nil || len(records) != strings.Count(got, "\n") || !utf8.ValidString(got) {
			t.Errorf("%d records, %v, in %q", len(records), err, got)
		}
	})
}
