package tablefile

import (
	"strings"
	"testing"
)

// A readCase wants a table as read spells it, or after "!" the parts of an error.
type readCase struct {
	name, text, want string
	options          Options
}

func runReadCases(t *testing.T, cases []readCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			for _, blockSize := range []int{tinyBlocks, usualBlocks} {
				got, err := read(t, c.options, blockSize, save(t, c.text)...)
				if parts, fails := strings.CutPrefix(c.want, "!"); fails {
					wantError(t, err, parts)
				} else if err != nil || got != c.want {
					t.Errorf("in blocks of %d:\n got %q, %v\nwant %q", blockSize, got, err, c.want)
				}
			}
		})
	}
}

func TestDialects(t *testing.T) {
	const want = "x=1.5|2; g$a|b c; y=3|4"
	runReadCases(t, []readCase{
		{name: "plain", text: "x,g,y\n1.5,a,3\n2,b c,4\n", want: want},
		{name: "no last line break", text: "x,g,y\n1.5,a,3\n2,b c,4", want: want},
		{name: "CRLF and BOM", text: "\ufeffx,g,y\r\n1.5,a,3\r\n2,b c,4\r\n", want: want},
		{name: "CR", text: "x,g,y\r1.5,a,3\r2,b c,4\r", want: want},
		{name: "tabs", text: "x\tg\ty\n1.5\ta\t3\n2\tb c\t4\n", want: want},
		{name: "pipes", text: "x|g|y\n1.5|a|3\n2|b c|4\n", want: want},
		{name: "semicolons", text: "x;g;y\n1,5;a;3\n2;b c;4\n", want: want},
		{name: "declared", text: "sep=:\r\nx:g:y\n1.5:a:3\n2:b c:4\n", want: want},
		{name: "given", text: "x g y\n1.5 a 3\n2 \"b c\" 4\n", want: want, options: Options{Separator: " "}},
		{name: "quoted", text: `"x","g","y"` + "\n" + `"1.5","a","3"` + "\n" + `"2","b c","4"`, want: want},
		{name: "spaces", text: " x , g , y \n 1.5 , \"a\" ,\u00a03\n 2,\tb c , \" 4\" \n", want: want},
		{name: "empty rows", text: "\n\nx,g,y\n,,\n1.5,a,3\n  \n2,b c,4\n,,,,\n\"\",\"\"\n\n", want: want},
		{name: "empty columns", text: ",x,,g,y,,\n,1.5,,a,3,,\n,2,,b c,4,,\n", want: want},
		{name: "trailing separators in rows", text: "x,g,y\n1.5,a,3,\n2,b c,4,\n", want: want},
		{name: "trailing separator in header", text: "x,g,y,\n1.5,a,3\n2,b c,4\n", want: want},
		{name: "titles", text: "Report\nMarch; all\n\nMore\nx,g,y\n1.5,a,3\n2,b c,4\n", want: want},
		{name: "padded titles", text: "Report,,\n,,\nx,g,y\n1.5,a,3\n2,b c,4\n", want: want},
		{name: "title with a comma", text: "Sales, March\nx;g;y\n1,5;a;3\n2;b c;4\n", want: want},
		{name: "export details", text: "Report,Sales\nExported,2024-03-04\n\nx,g,y\n1.5,a,3\n2,b c,4\n", want: want},
		{name: "group names", text: "First,,Second\nx,g,y\n1.5,a,3\n2,b c,4\n", want: want},
		{name: "repeated header", text: "x,g,y\n1.5,a,3\n\ufeff\"x\",g,y\n2,b c,4\n", want: want},
		{name: "totals dropped", text: "x,g,y\n1.5,a,3\n2,b c,4\nTotal,,7\n,,\n", want: want, options: Options{Totals: "drop"}},
		{name: "totals kept", text: "g,y\na,3\nTotal,4\n", want: "g$a|Total; y=3|4", options: Options{Totals: "keep"}},
		{name: "totals", text: "g,y\na,3\nTOTAL:,4\n", want: "!line 3…--totals"},
		{name: "a total that is not last", text: "g,y\nTotal,4\na,3\n", want: "g$Total|a; y=4|3"},
		{name: "pandas index", text: ",x\n0,5\n1,6\n", want: "=0|1; x=5|6"},
		{name: "pandas array", text: "0,1\n5,6\n", want: "0=5; 1=6"},
		{name: "write.table", text: "x\ty\nr1\t5\t6\nr2\t7\t8\n", want: "$r1|r2; x=5|7; y=6|8"},
		{name: "unnamed column", text: "x,,y\n1,2,3\n", want: "x=1; column 2=2; y=3"},
		{name: "a note beside a row", text: "x,y,\nNA,NA,lost\n1,2,\n", want: "x=|1; y=|2; column 3$lost|"},
		{name: "index and years", text: ",2020,2021\nChad,1,2\n", want: "$Chad; 2020=1; 2021=2"},
		{name: "index and a first row missing", text: ",x\na,NA\nb,1\n", want: "$a|b; x=|1"},
		{name: "years as names", text: "Title\ncountry,2020,2021\nChad,1,2\n", want: "country$Chad; 2020=1; 2021=2"},
		{name: "only words", text: "Title\na,b\nu,v\nw,z\n", want: "a$u|w; b$v|z"},
		{name: "one column", text: "x\n1\n\n2.5\n", want: "x=1|2.5"},
		{name: "one column of decimal commas", text: "x\n1,5\n2\n3,25\n", want: "x=1.5|2|3.25"},
		{name: "one column of phrases", text: "g\na\nb, c\nd\n", want: "g$a|b, c|d"},
		{name: "commas in names", text: "a, m;b, m\n1,5;2,5\n", want: "a, m=1.5; b, m=2.5"},
		{name: "quotes", text: "g,h\n5\" disk,\"a \"\"b\"\",\nc\"\n\"Hi\" there,x\"\n", want: "g$5\" disk|\"Hi\" there; h$a \"b\",\nc|x\""},
		{name: "accents", text: "g\ne\u0301\né\n", want: "g$é|é"},
		{name: "encoding", text: "g\ncaf\xe9\n", want: "g$café", options: Options{Encoding: "latin1"}},
		{name: "BOM over encoding", text: "\ufeffg\ncafé\n", want: "g$café", options: Options{Encoding: "latin1"}},
	})
}

func TestMalformedText(t *testing.T) {
	rows := strings.Repeat("1,a\n", 100)
	runReadCases(t, []readCase{
		{name: "empty", text: "", want: "!a.csv is empty"},
		{name: "only spaces", text: " \n\n", want: "!a.csv is empty"},
		{name: "no rows", text: "x,y\n,\n", want: "!a.csv has a header but no rows"},
		{name: "no header", text: "1.5,2\n3,4\n", want: "!line 1…header"},
		{name: "duplicate names", text: "x,y,x\n1,2,3\n", want: `!line 1…"x"`},
		{name: "too many cells", text: "x,g\n" + rows + "1,a,b\n", want: "!a.csv, line 102…3 cells"},
		{name: "too many cells first", text: "x,g\n1,a,b\n" + rows, want: "!a.csv, line 2…3 cells"},
		{name: "too few cells", text: "x,g\r\n1,\"a\r\nb\"\r" + rows + "1\n", want: "!line 104…1 cell,"},
		{name: "unquoted decimal commas", text: "id,x\n1,12,5\n2,13,5\n", want: "!line 2…3 cells"},
		{name: "unclosed quote", text: "x,g\n" + rows + "1,\"a\n" + rows, want: "!line 102…quote"},
		{name: "quote closed by the next", text: "x,g\n" + rows + "1,\"a\n" + rows + "2,\"b\"\n", want: "!line 102…quote"},
		{name: "units", text: "x,y\nkg,m\n1,2\n3,4\n", want: "!line 2…units"},
		{name: "not UTF-8", text: "x,g\n" + rows + "1,caf\xe9\n", want: "!line 102…--encoding"},
		{name: "not the named encoding", text: "g\ncaf\xe9\n", want: "!line 2…--encoding utf-8", options: Options{Encoding: "utf-8"}},
		{name: "UTF-16 without BOM", text: "x\x00\n\x001\x00\n\x00", want: "!--encoding"},
		{name: "xls", text: "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", want: "!.xlsx"},
		{name: "late totals", text: "x,g\n" + rows + "Total,\n" + strings.Repeat(",\n", longGap), want: "!line 102…--totals"},
	})
}

func TestKindsAndMissingCells(t *testing.T) {
	runReadCases(t, []readCase{
		{name: "missing", text: "x,g\n1,a\nNA,N/A\n#N/A,NaN\nnull,?\n,b\n", want: "x=1||||; g$a||||b"},
		{name: "own list", text: "x,g\n-999.0,NA\n-,-\n2,-999\n", want: "x=||2; g$NA||", options: Options{Missing: []string{"-", "-999"}}},
		{name: "no list", text: "g\nNA\nUS\n", want: "g$NA|US", options: Options{Missing: []string{}}},
		{name: "booleans", text: "g\ntrue\nfalse\n", want: "g$true|false"},
		{name: "a number among words", text: "g\na\nb\n07\n", want: "g$a|b|07"},
		{name: "stray word", text: "g,x\na,1\nb,2\n\"c\nd\",few\n", want: `!a.csv, line 5, column "x": "few"…--missing…--categorical`},
		{name: "a recurring stray", text: "x\n1\n-\n-\n-\n", want: "!line 3…--missing"},
		{name: "earliest stray", text: "x,y\n1,1\n2,u\nv,3\n4,4\n", want: `!line 3, column "y"`},
		{name: "Inf", text: "x\n1\n-Inf\n", want: "!line 3…infinite"},
		{name: "overflow", text: "x\n1\n1e999\n", want: "!line 3…infinite"},
	})
}

func TestDecimalMarks(t *testing.T) {
	runReadCases(t, []readCase{
		{name: "nothing to go by", text: "x\tg\n1,234\ta\n", want: `!line 2, column "x"…--decimal`},
		{name: "told comma", text: "x\tg\n1,234\ta\n", want: "x=1.234; g$a", options: Options{Decimal: "comma"}},
		{name: "told point", text: "x;g\n1,234;a\n", want: "x=1234; g$a", options: Options{Decimal: "."}},
		{name: "told wrongly", text: "x;g\n1,5;a\n", want: "!line 2…--decimal", options: Options{Decimal: "point"}},
		{name: "a lone point", text: "x\n1.234\n", want: "x=1.234"},
		{name: "own point", text: "x\tg\n1,234\ta\n0.5\ta\n", want: "x=1234|0.5; g$a|a"},
		{name: "own comma", text: "x\tg\n1,234\ta\n0,500\ta\n", want: "x=1.234|0.5; g$a|a"},
		{name: "own groups", text: "x\tg\n1.234\ta\n1.234.567\ta\n", want: "x=1234|1234567; g$a|a"},
		{name: "another's point", text: "x\ty\n1,234\t0.5\n", want: "x=1234; y=0.5"},
		{name: "another's comma", text: "x\ty\n1,234\t0,5\n", want: "x=1.234; y=0.5"},
		{name: "another's groups", text: "x;y\n1.234;1.000,5\n", want: "x=1234; y=1000.5"},
		{name: "custom against another's comma", text: "x;y\n1.234;0,5\n", want: "!--decimal"},
		{name: "each its own", text: "x\ty\n0.5\t0,5\n", want: "x=0.5; y=0.5"},
		{name: "semicolons", text: "x;y\n1,234;1.234\n", want: "x=1.234; y=1.234"},
		{name: "both between semicolons", text: "x;y\n1,5;1\n2.5;1\n1.234;1\n1,234;1\n", want: "x=1.5|2.5|1.234|1.234; y=1|1|1|1"},
		{name: "both", text: "x\ty\n1.5\t1\n2,5\t1\n3.5\t1\n", want: "!line 3…--decimal"},
	})
}

func TestDateOrders(t *testing.T) {
	runReadCases(t, []readCase{
		{name: "day first", text: "d\n03/04/2024\n13/04/2024\n", want: "d@2024-04-03|2024-04-13"},
		{name: "month first", text: "d\n03/04/2024\n4/13/2024\nNA\n", want: "d@2024-03-04|2024-04-13|"},
		{name: "dotted", text: "d\n03.04.2024\n03.04.24\n", want: "d@2024-04-03|2024-04-03"},
		{name: "ambiguous", text: "d\n01/01/2024\n03/04/2024\n", want: `!line 3, column "d"…--dates`},
		{name: "short years", text: "d\n13/04/24\n", want: "!--dates"},
		{name: "told", text: "d\n03/04/05\n", want: "d@2003-04-05", options: Options{Dates: "ymd"}},
		{name: "two orders", text: "d\n13/04/2024\n04/13/2024\n", want: "!line 3…--dates"},
		{name: "no such day", text: "d\n2023-02-28\n2023-02-29\n", want: "!line 3…not a date"},
	})
}
