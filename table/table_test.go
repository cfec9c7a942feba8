package table

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/occam/occam"
)

func spelled(t *Table) (columns []string) {
	for _, column := range t.columns {
		cells := []string{column.Name, string(column.Kind)}
		for row := range t.rows {
			cells = append(cells, column.Text(row))
		}
		columns = append(columns, strings.Join(cells, "|"))
	}
	return columns
}

func TestStructsRowsAndMatricesMakeTables(t *testing.T) {
	type flat struct {
		Area   float32 `table:"area"`
		Floor  *uint8  `table:"floor"`
		Let    bool    `table:"let"`
		Since  time.Time
		Secret string `table:"-"`
		note   string
	}
	day := time.Date(2024, 3, 4, 0, 0, 0, 0, time.UTC)
	fromStructs, err1 := FromStructs([]flat{{1.5, new(uint8(2)), true, day, "s", "n"}, {}})
	fromRows, err2 := FromRows(Row{"b": "x", "a": 1}, Row{"a": nil, "b": math.NaN()}, Row{"a": 2.5})
	fromMatrix, err3 := FromMatrix([]string{"u", "v"}, mat.NewDense(2, 2, []float64{1, 2, 3, 4}))
	if err := errors.Join(err1, err2, err3); err != nil {
		t.Fatal(err)
	}
	got := slices.Concat(spelled(fromStructs), spelled(fromRows), spelled(fromMatrix))
	want := []string{"area|numbers|1.5|0", "floor|numbers|2|", "let|levels|true|false", "Since|times|2024-03-04|",
		"a|numbers|1||2.5", "b|levels|x||", "u|numbers|1|3", "v|numbers|2|4"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestBadTablesAreNamed(t *testing.T) {
	x := NumberColumn("x", []float64{1, 2})
	errorOf := func(_ *Table, err error) error { return err }
	for want, err := range map[string]error{
		`"y" has 1 rows`:        errorOf(New(x, NumberColumn("y", []float64{1}))),
		`two columns are named`: errorOf(New(x, x)),
		`row 2 is infinite`:     errorOf(New(NumberColumn("x", []float64{1, math.Inf(1)}))),
		`row 1 has no label`:    errorOf(New(Column{Field: Field{"g", Levels}, Codes: []int32{0}})),
		`but row 2 is many`:     errorOf(FromRows(Row{"x": 1}, Row{"x": "many"})),
		`[]int is not a number`: errorOf(FromRows(Row{"x": []int{1}})),
		`int is not a struct`:   errorOf(FromStructs([]int{1})),
		`1 names for 2 columns`: errorOf(FromMatrix([]string{"a"}, mat.NewDense(1, 2, nil))),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestCollectRestoresATableFromItsBatches(t *testing.T) {
	numbers, labels := make([]float64, 50_000), make([]string, 50_000)
	for i := range numbers {
		numbers[i], labels[i] = float64(i), fmt.Sprint(i%30_000)
	}
	labels[7] = ""
	whole, _ := New(NumberColumn("x", numbers), LevelColumn("g", labels))
	collected, err := Collect(occam.WithThreads(t.Context(), 3), whole)
	if err != nil || !slices.Equal(spelled(collected), spelled(whole)) {
		t.Error("the tables differ", err)
	}
}

func TestFind(t *testing.T) {
	schema := Schema{{"Price", Numbers}, {"ab", Numbers}, {"AB", Numbers}, {"café", Levels}}
	for name, want := range map[string]string{"price": "0", "AB": "2", "cafe\u0301": "3", "Ab": `could be "ab" or "AB"`,
		"prise": `did you mean "Price"?`, "weather": `choose from "Price", "ab"`} {
		if got := fmt.Sprint(schema.Find(name)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestDefaultFeatures(t *testing.T) {
	three := []float64{1, 2, 3}
	src, _ := New(NumberColumn("", three), NumberColumn("y", three), NumberColumn("Shop_ID", three), NumberColumn("paid", three),
		LevelColumn("name", []string{"a", "b", "c"}), LevelColumn("g", []string{"a", "b", "a"}))
	for want, selection := range map[string]Selection{
		"[paid g] 2":         {},
		"[g] 2":              {Ignore: []string{"PAID"}},
		"[Shop_ID name] 0":   {Features: []string{"name", "shop_id"}},
		"[Shop_ID paid g] 2": {Categorical: []string{"shop_id"}},
	} {
		choice, err := selection.Choose(src.Schema(), 1, nil)
		if err != nil || choice.LeaveOutLabels(t.Context(), src) != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(Schema(choice.Fields).Names(), len(choice.Warnings)); got != want {
			t.Errorf("%+v: got %s, want %s", selection, got, want)
		}
	}
}

func TestLevelsAreOrderedAndFolded(t *testing.T) {
	for _, c := range []struct {
		selection    Selection
		labels, want string
	}{
		{Selection{}, "b a B1", "[B1 a b]"},
		{Selection{}, "active Placebo", "[Placebo active]"},
		{Selection{}, "Yes no YES", "[no Yes]"},
		{Selection{}, "4.0 4 4.5", "[4 4.5]"},
		{Selection{}, "é e\u0301", "[é]"},
		{Selection{}, "Male male", "--case fold"},
		{Selection{}, "west west.", "--case fold"},
		{Selection{}, "west ｗｅｓｔ east", "[east west]"},
		{Selection{Case: FoldCase}, "Male male female", "[female Male]"},
		{Selection{Case: KeepCase}, "aa Aa", "[Aa aa]"},
		{Selection{Baseline: []string{"c"}}, "a control c", "[c control a]"},
		{Selection{Baseline: []string{"G=x=1"}}, "a x=1", "[x=1 a]"},
		{Selection{Baseline: []string{"g=wets"}}, "east west", `did you mean "west"?`},
	} {
		counts, labels := map[string]float64{}, strings.Fields(c.labels)
		for i, label := range labels {
			counts[label] = float64(10 - i)
		}
		sets, err := c.selection.LevelSets(map[string]map[string]float64{"g": counts})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(sets["g"].Names)
			if slices.ContainsFunc(labels, func(label string) bool { return sets["g"].Find(label) < 0 }) || sets["g"].Find("other") != -1 {
				t.Errorf("%s: labels are not found", c.labels)
			}
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.labels, got, c.want)
		}
	}
}
