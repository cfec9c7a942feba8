package tablefile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
)

func TestFormats(t *testing.T) {
	want, err := read(t, Options{}, usualBlocks, "testdata/flats.csv")
	if err != nil || !strings.HasPrefix(want, "area=77.75|50|") {
		t.Fatal(want, err)
	}
	for _, paths := range [][]string{{"testdata/flats-utf16.txt"}, {"testdata/flats-a.csv.gz", "testdata/flats-b.tsv.zst"}, {"testdata/flats-polars.parquet"}, {"testdata/flats.xlsx"}} {
		if got, err := read(t, Options{Sheet: "All flats"}, tinyBlocks, paths...); got != want {
			t.Errorf("%s:\n got %s, %v\nwant %s", paths, got, err, want)
		}
	}
}

func TestTruncatedFiles(t *testing.T) {
	for _, name := range []string{"flats-a.csv.gz", "flats-b.tsv.zst", "flats-polars.parquet", "flats.xlsx"} {
		whole, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		for _, size := range []int{6, len(whole) / 2, len(whole) - 3} {
			_, err := read(t, Options{}, usualBlocks, save(t, string(whole[:size]))...)
			wantError(t, err, "a.csv")
		}
	}
}

func TestSheetsKeepStoredNumbersAndCountRows(t *testing.T) {
	f := mustOpen(t, Options{Decimal: "comma"}, usualBlocks, "testdata/flats.xlsx")
	all, err := table.Collect(t.Context(), f)
	if err != nil || cellsOf(t, all, "vacancy")[0] != "0.197" {
		t.Fatal(all, err)
	}
	err = f.Scan(t.Context(), table.Request{Fields: []table.Field{{Name: "district", Kind: table.Numbers}}}, ignore)
	wantError(t, err, `flats.xlsx, sheet "…", row 2, column "district"`)
}

func TestSeveralFiles(t *testing.T) {
	got, err := read(t, Options{}, usualBlocks, save(t, ",x,g\n0,1.5,\n", "G;X\na;2,5\n")...)
	if want := "x=1.5|2.5; g$|a"; got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	_, err = read(t, Options{}, usualBlocks, save(t, "x,y\n1,2\n", "x\n1\n")...)
	wantError(t, err, `b.csv lacks the column "y"`)
	_, err = read(t, Options{}, usualBlocks, save(t, "x\n1\n", "x,y\n1,2\n")...)
	wantError(t, err, `b.csv has a column "y"`)

	all, err := collect(t, Options{Missing: []string{"west", "50"}}, usualBlocks, "testdata/flats.csv", "testdata/flats-polars.parquet")
	if err != nil {
		t.Fatal(err)
	}
	for name, gap := range map[string]int{"district": 0, "area": 1} {
		if cells := cellsOf(t, all, name); cells[gap] != "" || !slices.Equal(cells[:24], cells[24:]) {
			t.Errorf("text and Parquet give %q", cells)
		}
	}
}

func TestLateRowsReviseOnce(t *testing.T) {
	for _, c := range []struct{ early, late, wantEarly, wantLate string }{
		{"", "word", "", "word"},
		{"", "2024-03-04", "", "2024-03-04"},
		{"7", "1,5", "7", "1.5"},
		{"1.234", "1.234,5", "1234", "1234.5"},
		{"1,234", "0.5", "1234", "0.5"},
		{"03/04/2024", "03/25/2024", "2024-03-04", "2024-03-25"},
		{"03.04.2024", "03.25.2024", "2024-03-04", "2024-03-25"},
	} {
		f := mustOpen(t, Options{}, tinyBlocks, save(t, "x\tg\n"+strings.Repeat(c.early+"\ta\n", 200)+c.late+"\ta\n")...)
		if err := f.Scan(t.Context(), table.Request{Fields: f.Schema()}, ignore); !errors.Is(err, table.ErrRevised) {
			t.Errorf("%v: the first scan gives %v", c, err)
		}
		if err := f.Scan(t.Context(), table.Request{Fields: f.Schema()}, ignore); err != nil {
			t.Fatalf("%v: the second scan gives %v", c, err)
		}
		all, _ := table.Collect(t.Context(), f)
		if cells := cellsOf(t, all, "x"); cells[0] != c.wantEarly || cells[200] != c.wantLate {
			t.Errorf("%v: got %q and %q", c, cells[0], cells[200])
		}
	}
}

func TestALongRunOfOneWordDoesNotMakeNumbersLevels(t *testing.T) {
	_, err := read(t, Options{}, tinyBlocks, save(t, "x,g\n"+strings.Repeat("unknown,a\n", 200)+strings.Repeat("1.5,a\n", 200))...)
	wantError(t, err, `line 2, column "x"…not a number`)
}

func TestLateFaults(t *testing.T) {
	for late, want := range map[string]string{
		"few,a,":      `line 202, column "x"…not a number`,
		"\"1,234\",a": `line 202, column "x"…--decimal`,
		"1,a,b":       `line 202…cell 3 holds "b"`,
	} {
		_, err := read(t, Options{}, tinyBlocks, save(t, "x,g,\n"+strings.Repeat("1,a,\n", 200)+late)...)
		wantError(t, err, want)
	}
}

func TestOnlyRequestedColumnsAreConverted(t *testing.T) {
	f := mustOpen(t, Options{}, usualBlocks, save(t, "x,y,d\n01,1,03/04/2024\n 2.0,2,05/04/2024\n\n3,few,06/04/2024\n")...)
	request := table.Request{Fields: []table.Field{{Name: "x", Kind: table.Levels}, {Name: "d", Kind: table.Levels}}}
	err := f.Scan(t.Context(), request, func(b *table.Batch) (func() error, error) {
		return nil, fmt.Errorf("%s: %q", b.Where(2), b.Columns[0].Labels)
	})
	wantError(t, err, `a.csv, line 5: ["01" "2.0" "3"]`)
}

func TestBatchesDoNotDependOnThreads(t *testing.T) {
	text := "x,g\n"
	for i := range 2000 {
		text += fmt.Sprintf("%d,\"a\n%d\"\n", i, i%7)
	}
	f := mustOpen(t, Options{}, 256, save(t, text)...)
	batches := func(threads, minRows int) (all []string) {
		var done float64
		ctx := occam.WithProgress(occam.WithThreads(t.Context(), threads), func(p occam.Progress) { done = p.Done })
		err := f.Scan(ctx, table.Request{Fields: f.Schema(), MinRows: minRows}, func(b *table.Batch) (func() error, error) {
			return func() error { all = append(all, fmt.Sprint(b.Columns)); return nil }, nil
		})
		if err != nil || done != 1 {
			t.Fatal(err, done)
		}
		return all
	}
	want := batches(1, 0)
	if len(want) < 50 || !slices.Equal(batches(2, 0), want) || !slices.Equal(batches(8, 0), want) {
		t.Errorf("the %d batches of one thread are too few, or not those of more", len(want))
	}
	if n := len(batches(2, 500)); n > 6 {
		t.Errorf("%d batches of 500 rows", n)
	}
}

func TestAllocationsDoNotGrowWithRows(t *testing.T) {
	allocations := func(rows int) float64 {
		f := mustOpen(t, Options{}, usualBlocks, save(t, "x,y,g,d\n"+strings.Repeat("1.5,\"$1,234.5\",\"a\"\"\",2024-03-04 10:00\nNA,5%,b,4 Mar 2024\n", rows/2))...)
		return testing.AllocsPerRun(1, func() { f.Scan(t.Context(), table.Request{Fields: f.Schema()}, ignore) })
	}
	if few, many := allocations(100), allocations(10_000); many > few+40 {
		t.Errorf("%v allocations for 100 rows, and %v for 10,000", few, many)
	}
}

func TestLimits(t *testing.T) {
	rows, long := strings.Repeat("1,a\n", 200_000), strings.Repeat("a", maxRowSize+2*longGap)
	for want, text := range map[string]string{
		"line 1…16 MiB":            long,
		"line 2…16 MiB":            "x,g\n1," + long,
		"line 200002…quote…16 MiB": "x,g\n" + rows + "1,\"" + long,
		"200,001 columns":          strings.Repeat("a,", maxColumns) + "a\n",
	} {
		_, err := read(t, Options{}, usualBlocks, save(t, text)...)
		wantError(t, err, want)
	}
	if all, err := collect(t, Options{}, usualBlocks, save(t, "x,g\n1,"+long[:maxRowSize-3]+"\n2,b\n")...); err != nil || all.Rows() != 2 {
		t.Errorf("a row at the limit gives %v", err)
	}
}

func TestBadOptions(t *testing.T) {
	for flag, o := range map[string]Options{
		"--encoding": {Encoding: "klingon"}, "--separator": {Separator: "ab"}, "--decimal": {Decimal: "dot"}, "--dates": {Dates: "iso"}, "--totals": {Totals: "yes"},
	} {
		_, err := o.Open(t.Context(), "testdata/flats.csv")
		if _, ok := errors.AsType[*occam.SettingError](err); !ok || !strings.Contains(err.Error(), flag) {
			t.Errorf("%s: %v", flag, err)
		}
	}
	if _, err := Open(t.Context(), "testdata/absent.csv"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("an absent file gives %v", err)
	}
}

func TestStandardInputLeavesNoFile(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
	idle, w := io.Pipe()
	defer w.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		io.WriteString(w, "x\n1\n")
		cancel()
	}()
	if _, err := (Options{Stdin: idle}).Open(ctx, "-"); !errors.Is(err, context.Canceled) {
		t.Errorf("waiting for input ends with %v", err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%v is left behind", left)
	}
}
