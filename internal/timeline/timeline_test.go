package timeline_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/occam/occam/internal/timeline"
	"github.com/occam/occam/table"
	"github.com/occam/occam/tablefile"
)

func read(t *testing.T, columns timeline.Columns, text string) (*timeline.Set, error) {
	t.Helper()
	files, err := tablefile.Options{Stdin: strings.NewReader(text)}.Open(t.Context(), "-")
	if err != nil {
		return nil, err
	}
	defer files.Close()
	return columns.Read(t.Context(), files)
}

func rowsAt(times []string) string { return "t,y\n\"" + strings.Join(times, "\",1\n\"") + "\",1\n" }

func TestCalendarsContinueAsWritten(t *testing.T) {
	for _, c := range []struct{ times, next, step string }{
		{"1871|1872|1874", "1875|1876", "1"},
		{"1790|1800|1810", "1820|1830", "10"},
		{"0.1|0.2|0.30|0.5", "0.6|0.7", "0.1"},
		{"1949.75|1949.833|1949.917|1950", "1950.083|1950.167", "0.0833333"},
		{"0|9|20|30|41|50|60", "70|80", "10"},
		{"20240227|20240228", "20240229|20240301", "day"},
		{"202311|202312", "202401|202402", "month"},
		{"202350|202351|202352", "202401|202402", "week"},
		{"202351|202352|202401|202403", "202404|202405", "week"},
		{"202050|202051|202052", "202053|202101", "week"},
		{"201452|201453|201501", "201502|201503", "week"},
		{"200050|200051|200052", "200053|200054", "1"},
		{"185431|185441|185451", "185461|185471", "10"},
		{"199951|199952|200001", "200002|200003", "week"},
		{"202352|202353|202354", "202355|202356", "1"},
		{"2023-11-30|2023-12-31|2024-01-31", "2024-02-29|2024-03-31", "month"},
		{"2023-11-30|2023-12-30|2024-01-30", "2024-02-29|2024-03-30", "month"},
		{"2024-02-29|2024-03-29|2024-04-30|2024-05-31", "2024-06-28|2024-07-31", "month"},
		{"2024-04-01|2024-05-01|2024-06-03|2024-07-01", "2024-08-01|2024-09-02", "month"},
		{"1959-10|1959-12|1960-01", "1960-02|1960-03", "month"},
		{"Oct-23|Nov-23|Dec-23", "Jan-24|Feb-24", "month"},
		{"April 2024|May 2024", "June 2024|July 2024", "month"},
		{"2023Q2|2023Q3|2023Q4", "2024Q1|2024Q2", "quarter"},
		{"Q2 2023|Q3 2023", "Q4 2023|Q1 2024", "quarter"},
		{"2021-12-31|2022-12-31", "2023-12-31|2024-12-31", "year"},
		{"15.12.2023|22.12.2023|29.12.2023", "05.01.2024|12.01.2024", "week"},
		{"2024-01-04|2024-02-01|2024-02-29", "2024-03-28|2024-04-25", "28 days"},
		{"2/27/2023|2/28/2023", "3/1/2023|3/2/2023", "day"},
		{"Feb 8, 2023|Feb 9, 2023", "Feb 10, 2023|Feb 11, 2023", "day"},
		{"1969-12-25|1969-12-26|1969-12-29|1969-12-30|1969-12-31|1970-01-01", "1970-01-02|1970-01-05", "business day"},
		{"2024-03-03 22:00|2024-03-03 23:00", "2024-03-04 00:00|2024-03-04 01:00", "hour"},
		{"2024-03-03 9:30 AM|2024-03-03 10:30 AM|2024-03-03 11:30 AM", "2024-03-03 12:30 PM|2024-03-03 1:30 PM", "hour"},
		{"2024-03-03T00:00:00.250Z|2024-03-03T00:00:00.500Z", "2024-03-03T00:00:00.750Z|2024-03-03T00:00:01.000Z", "0.25 seconds"},
		{"2024-03-30T00:00:00+01:00|2024-03-31T00:00:00+01:00|2024-04-01T00:00:00+02:00", "2024-04-02T00:00:00+02:00|2024-04-03T00:00:00+02:00", "day"},
		{"2024-03-31T01:00+01:00|2024-03-31T03:00+02:00", "2024-03-31T04:00+02:00|2024-03-31T05:00+02:00", "hour"},
		{"2024-03-03 01:00|2024-03-03 02:00|2024-03-03 03:00|2024-03-03 04:07", "2024-03-03 05:00|2024-03-03 06:00", "hour"},
	} {
		times := strings.Split(c.times, "|")
		slices.Reverse(times)
		set, err := read(t, timeline.Columns{Time: "t"}, rowsAt(times))
		if err != nil {
			t.Fatal(c.times, err)
		}
		grid, err := set.Grid(set.Series[0])
		if err != nil || grid.Calendar.Check() != nil {
			t.Fatal(c.times, err, grid.Calendar)
		}
		spell := func(step int) any { return set.Spelling.Cell(grid.Calendar.Time(step)) }
		n := len(grid.Values)
		if next := fmt.Sprint(spell(n), "|", spell(n+1)); next != c.next || grid.Calendar.String() != c.step || fmt.Sprint(spell(0)) != times[len(times)-1] {
			t.Errorf("%s, from %v, goes on with %s by %v, not %s by %s", c.times, spell(0), next, grid.Calendar, c.next, c.step)
		}
	}
}

func TestGroupsGapsAndAbsentRows(t *testing.T) {
	set, err := read(t, timeline.Columns{Time: "T", By: "g"}, "g,t,y\nb,9,1\na,4,2\na,1,3\na,2,NA\nc,1,1\nc,1,2\n,1,1\nd,1,\n")
	if err != nil {
		t.Fatal(err)
	}
	own, _ := set.Grid(set.Series[0])
	filled, _ := set.FilledGrids()(set.Series[0])
	got := fmt.Sprintln(set.Value, set.Time, set.Skipped, own.Values, filled.Values, set.Series[2].Err, set.Series[3].Err)
	if want := "y t 3 [3 NaN NaN 2] [3 NaN 0 2 0 0 0 0 0] column \"t\" has the time 1 more than once; keep one row for each time all its values are missing\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
}

func TestErrorsNameTheFault(t *testing.T) {
	for _, c := range []struct{ value, text, want string }{
		{"", "t,y\n2024-01-02,1\n2024-01-01,1\n2024-01-02,3\n", "2024-01-02 more than once (standard input, line 2 and standard input, line 4)"},
		{"", "t,y\nsoon,1\nlater,2\n", "holds words"},
		{"", "t,y,z\n1,1,1\n", `"y" or "z"`},
		{"t", "t,y\n1,1\n", "another flag"},
		{"y", "t,y\n1,NA\n", `missing value in "y"`},
	} {
		if _, err := read(t, timeline.Columns{Value: c.value, Time: "t"}, c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestTimesInMemoryAreWrittenInISO8601(t *testing.T) {
	start := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	src, _ := table.New(table.TimeColumn("t", []time.Time{start, start.Add(time.Hour)}), table.NumberColumn("y", []float64{1, 2}))
	set, err := timeline.Columns{Time: "t"}.Read(t.Context(), src)
	if err != nil {
		t.Fatal(err)
	}
	if got := set.Spelling.Text(set.Series[0].Times[0]); got != "2024-01-01T00:00:00Z" {
		t.Error(got)
	}
}

func FuzzAnyTimesGiveAGridOrAnError(f *testing.F) {
	for _, seed := range []string{"1|2|4", "1e300|-1e300|0", "1e-300|3e-300", "1|2|3|1e15", "2024-01-01 1:00 pm+01|3 May 2024", "9999-12-31|0001-01-01 00:00:01"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, times string) {
		set, err := read(t, timeline.Columns{Time: "t", Value: "y"}, rowsAt(strings.Split(times, "|")))
		if err != nil {
			return
		}
		for _, lay := range []func(timeline.Series) (timeline.Grid, error){set.Grid, set.FilledGrids()} {
			if grid, err := lay(set.Series[0]); err == nil && grid.Calendar.Reaches(len(grid.Values)) {
				set.Spelling.Cell(grid.Calendar.Time(len(grid.Values)))
			}
		}
	})
}
