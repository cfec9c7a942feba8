package xlsx

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/occam/occam"
)

func sample(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".xlsx")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func convert(data []byte, sheet string) (csv, name string, err error) {
	var out strings.Builder
	name, err = ToCSV(context.Background(), &out, bytes.NewReader(data), int64(len(data)), sheet)
	return out.String(), name, err
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

type parts = map[string]string

func zipped(t testing.TB, files parts) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for name, text := range files {
		part, err := w.Create(name)
		if err == nil {
			_, err = io.WriteString(part, text)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func relationship(id, kind, target string) string {
	return fmt.Sprintf(`<Relationship Id=%q Type="http://purl.oclc.org/ooxml/officeDocument/relationships/%s" Target=%q/>`, id, kind, target)
}

// strictBook wraps rows in a workbook of the strict format, with prefixed elements and unusual paths.
func strictBook(t testing.TB, rows string, replaced parts) []byte {
	files := parts{
		"_rels/.rels": "<Relationships>" + relationship("a", "officeDocument", "book/main.xml") + "</Relationships>",
		"book/_rels/main.xml.rels": "<Relationships>" + relationship("a", "worksheet", "../My%20Sheet.xml") +
			relationship("b", "styles", "/book/styles.xml") + relationship("c", "sharedStrings", "strings.xml") + "</Relationships>",
		"book/main.xml": "\ufeff" + `<?xml version="1.0"?><x:workbook xmlns:x="http://purl.oclc.org/ooxml/spreadsheetml/main">
			<x:sheets><x:sheet name="S" sheetId="1" r:id="a"/></x:sheets><x:calcPr fullCalcOnLoad="1"/></x:workbook>`,
		"book/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[>1]0 &quot;days&quot;"/></numFmts>
			<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
			<cellXfs><xf/><xf numFmtId="14"><alignment/></xf><xf numFmtId="164"/><xf numFmtId="55"/></cellXfs>
			<dxfs><dxf><numFmt numFmtId="164" formatCode="yyyy"/></dxf></dxfs></styleSheet>`,
		"book/strings.xml": `<sst><si><r><rPr><b/></rPr><t>東</t></r><r><t>京</t></r><rPh sb="0" eb="2"><t>トウキョウ</t></rPh></si>
			<si><t>a_x000D_&#10;b _x005F_x0041_ _xD83D__xDE00_ _xyz</t></si><si><t/></si></sst>`,
		"my sheet.xml": `<worksheet><dimension ref="A1"/><sheetData>` + rows + `</sheetData></worksheet>`,
	}
	maps.Copy(files, replaced)
	return zipped(t, files)
}

func TestWorkbooksFromOpenpyxl(t *testing.T) {
	const want = `"Title",,,,
,,,,
0.123456789012345,-0.0000001,1000000000000000000000,true,"#DIV/0!"
1900-02-28,1900-03-01,1904-01-02,2024-02-29,1850-06-01
2024-01-31T00:00:00,2024-01-31T23:59:59,1999-12-31T01:02:03.25,0.75,1.5
,"say ""hi"", then <go>","007","plain bold",
`
	for _, name := range []string{"1900", "1904", "iso"} {
		if got, sheet, err := convert(sample(t, name), ""); err != nil || sheet != "R&D" || got != want {
			t.Errorf("%s: sheet %q, %v:\n%s", name, sheet, err, got)
		}
	}
}

func TestChoiceOfSheet(t *testing.T) {
	data := sample(t, "1900")
	if got, name, err := convert(data, "HIDDEN"); err != nil || name != "Hidden" || got != "\"secret\"\n" {
		t.Errorf("got %q from sheet %q, %v", got, name, err)
	}
	for sheet, want := range map[string]string{
		"Formula":  `--sheet: there is no worksheet "Formula"; did you mean "Formulas"?`,
		"Chart":    `no worksheet "Chart"`,
		"Formulas": `sheet "Formulas": cell B2: its formula has not been calculated`,
		"Empty":    "it is empty",
	} {
		_, _, err := convert(data, sheet)
		wantError(t, err, want)
		if _, isSetting := errors.AsType[*occam.SettingError](err); isSetting != strings.Contains(want, "no worksheet") {
			t.Errorf("%s: the error is a %T", sheet, err)
		}
	}
}

// goodRows maps rows to their CSV.
var goodRows = map[string]string{
	`<row><c t="s"><v>0</v></c><c t="s"><v>1</v></c><c t="s"><v>2</v></c></row>`:                            `"東京","a b _x0041_ 😀 _xyz"`,
	`<row/><row><c/><c><v>1</v></c></row><row r="4"><c r="C4"><v>2</v></c><c><v>3</v></c></row><row/>`:      ",,,\n,1,,\n,,,\n,,2,3",
	`<row><c><v>1.1000000000000001</v></c><c><v>12345678901234567891</v></c><c><v>2.5E-3</v></c></row>`:     "1.1,12345678901234567891,0.0025",
	`<row><c><f>1+1</f><v>2</v></c><c t="str"><f>A</f><v/></c><c t="e"><f>NA()</f><v>#N/A</v></c></row>`:    `2,,"#N/A"`,
	`<row><c s="1"><v>59</v></c><c s="1"><v>60</v></c><c s="1"><v>61</v></c><c s="1"><v>0</v></c></row>`:    "1900-02-28,60,1900-03-01,0",
	`<row><c s="1"><v>45000.5</v></c><c s="1"><v>44999.99999999999</v></c><c s="1"><v>3e6</v></c></row>`:    "2023-03-15T12:00:00,2023-03-15,3000000",
	`<row><c s="2"><v>45000</v></c><c s="3"><v>45000</v></c><c s="3"><v>0.5</v></c><c><v>7</v></c></row>`:   "45000,2023-03-15,0.5,7",
	`<row><c t="d"><v>2024-01-02T03:04:05+01:00</v></c><c t="b"><v>0</v></c><c><v>INF</v></c></row>`:        `2024-01-02T02:04:05,false,"INF"`,
	"<x:row ><!-- <c> --><x:c\nr = 'B1' t='inlineStr'><is><t><![CDATA[<&>]]>&lt;</t></is></x:c ></x:row\n>": `,"<&><"`,
}

func TestCells(t *testing.T) {
	for rows, want := range goodRows {
		data := strictBook(t, rows, nil)
		if got, _, err := convert(data, ""); err != nil || got != want+"\n" {
			t.Errorf("%s\ngives %q, %v; want %q", rows, got, err, want)
		}
		var twiceRead strings.Builder
		book, err := openWorkbook(t.Context(), bytes.NewReader(data), int64(len(data)))
		if err == nil {
			err = book.writeCSV(t.Context(), &twiceRead, book.sheets[0].part, 0)
		}
		if err != nil || twiceRead.String() != want+"\n" {
			t.Errorf("%s\nread twice gives %q, %v", rows, twiceRead.String(), err)
		}
	}
}

func TestNumberFormats(t *testing.T) {
	for want, codes := range map[display][]string{
		asNumber: {
			"General", "0.00E+00", "@", `#,##0 "days"`, `General\d`, "[Red]0.0", "[Red]General", `[$€-de-DE] #,##0`, `0.0 m`, `General_y*d`, `0;yyyy`,
			"[h]:mm:ss", "[mm]", "d [hh]", "h:mm AM/PM", "mm:ss.000", "[$-F400]h:mm:ss A/P", `h"時"mm"分"`,
		},
		asDate:     {"yyyy-mm-dd", "DD.MM.YYYY", "mmm", `[$-F800]dddd\,\ mmmm\ dd\,\ yyyy`, "[Blue]d/m/yy;@", `[$-411]ggge"年"`, `"shift; "yy`, `yyyy\h`},
		asDateTime: {"m/d/yy h:mm AM/PM", `yyyy\-mm\-dd\Thh:mm:ss.000`},
	} {
		for _, code := range codes {
			if got := displayOfCode(code); got != want {
				t.Errorf("%s is %d, want %d", code, got, want)
			}
		}
	}
}

func TestCellNames(t *testing.T) {
	for name, column := range map[string]int{"A7": 1, "Z7": 26, "AA7": 27, "ZZ7": 702, "XFD7": maxColumns} {
		if columnOf([]byte(name)) != column || cellName(7, column) != name {
			t.Errorf("%s is column %d, and %d is %s", name, columnOf([]byte(name)), column, cellName(7, column))
		}
	}
}

func BenchmarkToCSV(b *testing.B) {
	var rows strings.Builder
	for row := 1; row <= 20_000; row++ {
		fmt.Fprintf(&rows, `<row r="%d"><c r="A%[1]d" t="s"><v>0</v></c><c r="B%[1]d" s="1"><v>%d</v></c>`, row, 40_000+row)
		for column := 3; column <= 10; column++ {
			fmt.Fprintf(&rows, `<c r="%s" s="2"><v>%v</v></c>`, cellName(row, column), float64(row)/float64(column))
		}
		rows.WriteString("</row>")
	}
	data := strictBook(b, rows.String(), nil)
	b.SetBytes(int64(rows.Len()))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := ToCSV(b.Context(), io.Discard, bytes.NewReader(data), int64(len(data)), ""); err != nil {
			b.Fatal(err)
		}
	}
}
