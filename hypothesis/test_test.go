package hypothesis_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/occam/occam"
	"github.com/occam/occam/adjust"
	"github.com/occam/occam/hypothesis"
	"github.com/occam/occam/table"
)

type Test = hypothesis.Test

func numbers(name string, values ...float64) table.Column { return table.NumberColumn(name, values) }

func levels(name, labels string) table.Column {
	return table.LevelColumn(name, strings.Split(labels, ","))
}

func run(test Test, columns ...table.Column) *hypothesis.Fit {
	return must(test.Fit(context.Background(), must(table.New(columns...))))
}

func same(t *testing.T, what string, got, want Outcome, tolerance float64) {
	t.Helper()
	fields := func(o Outcome) []float64 {
		return []float64{o.Estimate, o.Lower, o.Upper, o.Lift, o.Statistic, o.DF, o.PValue, o.LogBF}
	}
	for i, v := range fields(want) {
		if g := fields(got)[i]; !math.IsNaN(v) || !math.IsNaN(g) {
			near(t, fmt.Sprint(what, ", number ", i), g, v, tolerance*math.Abs(v)+1e-12)
		}
	}
	if got.Test != want.Test {
		t.Errorf("%s: the test is %s, want %s", what, got.Test, want.Test)
	}
}

// visits has a column of every kind, with gaps, three arms, users with several rows, and counts.
func visits(n int) []table.Column {
	d := newDice(3)
	var arm, user, plan, churned []string
	var spend, bought, age, times []float64
	for range n {
		u := d.IntN(n / 4)
		arm, user = append(arm, []string{"b", "control", "a"}[u%3]), append(user, strconv.Itoa(u))
		plan, churned = append(plan, []string{"free", "pro", "team", ""}[d.IntN(4)]), append(churned, []string{"no", "Yes", "yes"}[d.IntN(3)])
		spend, bought = append(spend, 5+d.ExpFloat64()+0.01*float64(u%3)), append(bought, float64(d.IntN(5)/4))
		age, times = append(age, float64(20+u%50)), append(times, float64(d.IntN(4)))
		if d.IntN(20) == 0 {
			spend[len(spend)-1] = math.NaN()
		}
	}
	return []table.Column{table.LevelColumn("arm", arm), table.LevelColumn("user_id", user), table.LevelColumn("plan", plan), table.LevelColumn("churned", churned),
		numbers("spend", spend...), numbers("bought", bought...), numbers("age", age...), numbers("times", times...)}
}

func pickRows(columns []table.Column, rows []int) []table.Column {
	picked := make([]table.Column, len(columns))
	for i, c := range columns {
		picked[i] = table.Column{Field: c.Field, Labels: c.Labels}
		for _, row := range rows {
			if c.Kind == table.Levels {
				picked[i].Codes = append(picked[i].Codes, c.Codes[row])
			} else {
				picked[i].Values = append(picked[i].Values, c.Values[row])
			}
		}
	}
	return picked
}

var everyRoute = map[string]Test{
	"groups":            {Values: []string{"spend", "bought", "plan", "churned"}, By: "arm"},
	"0 and 1 as groups": {Values: []string{"spend", "plan", "churned"}, By: "bought"},
	"correlation":       {Values: []string{"spend", "bought", "churned"}, By: "age"},
	"one sample":        {Values: []string{"spend", "bought", "churned"}},
	"paired":            {Values: []string{"spend"}, Paired: "age"},
	"quantiles":         {Values: []string{"spend", "age"}, By: "arm", Quantile: 0.9},
	"one quantile":      {Values: []string{"spend"}, Quantile: 0.3, Null: new(5.36)},
	"units":             {Values: []string{"spend", "bought", "churned"}, By: "arm", Unit: "user_id"},
	"units' medians":    {Values: []string{"spend"}, By: "arm", Unit: "user_id", Quantile: 0.5},
	"units correlated":  {Values: []string{"spend", "churned"}, By: "age", Unit: "user_id"},
}

func TestCountsEqualRepeatedRowsInAnyOrder(t *testing.T) {
	columns := visits(30000)
	var repeated []int
	for row, times := range columns[7].Values {
		repeated = append(repeated, slices.Repeat([]int{row}, int(times))...)
	}
	newDice(4).Shuffle(len(repeated), func(i, j int) { repeated[i], repeated[j] = repeated[j], repeated[i] })
	for name, test := range everyRoute {
		want := run(test, pickRows(columns, repeated)...)
		test.Count = "times"
		got := run(test, columns...)
		if len(got.Tests) != len(test.Values) {
			t.Fatal(name, got.Untested)
		}
		for i, f := range got.Tests {
			same(t, name+" of "+f.Name, f.Outcome, want.Tests[i].Outcome, 1e-8)
			for j, arm := range f.Arms {
				same(t, name+" of "+f.Name+" in "+arm.Group, arm.Outcome, want.Tests[i].Arms[j].Outcome, 1e-8)
			}
		}
	}
}

func TestThreadsDoNotMatter(t *testing.T) {
	src := must(table.New(visits(60000)...))
	for name, test := range everyRoute {
		on := func(threads int) string {
			return fmt.Sprint(must(test.Fit(occam.WithThreads(context.Background(), threads), src)).Result())
		}
		if one := on(1); one != on(2) || one != on(8) {
			t.Errorf("%s depends on the threads", name)
		}
	}
}

func TestRowsEqualTheirSummaries(t *testing.T) {
	columns := visits(40000)
	spend, unitMeans, bought, rowsOf := map[string][]float64{}, map[string][]float64{}, map[string]Count{}, map[[2]string][]float64{}
	for row := range columns[0].Len() {
		arm := columns[0].Text(row)
		bought[arm] = Count{Events: bought[arm].Events + int64(columns[5].Values[row]), Trials: bought[arm].Trials + 1}
		if v, unit := columns[4].Values[row], [2]string{arm, columns[1].Text(row)}; !math.IsNaN(v) {
			spend[arm], rowsOf[unit] = append(spend[arm], v), append(rowsOf[unit], v)
		}
	}
	for unit, values := range rowsOf {
		unitMeans[unit[0]] = append(unitMeans[unit[0]], summary(values).Mean)
	}
	o, found := Options{}, run(everyRoute["groups"], columns...)
	same(t, "all means", found.Tests[0].Outcome, must(o.ANOVA(summary(spend["a"]), summary(spend["b"]), summary(spend["control"]))), 1e-9)
	for i, arm := range []string{"a", "b"} {
		same(t, "means", found.Tests[0].Arms[i].Outcome, must(o.Means(summary(spend["control"]), summary(spend[arm]))), 1e-9)
		same(t, "shares", found.Tests[1].Arms[i].Outcome, must(o.Shares(bought["control"], bought[arm])), 0)
		same(t, "quantiles", run(everyRoute["quantiles"], columns...).Tests[0].Arms[i].Outcome, must(o.Quantiles(0.9, spend["control"], spend[arm])), 0)
		same(t, "units", run(everyRoute["units"], columns...).Tests[0].Arms[i].Outcome, must(o.Means(summary(unitMeans["control"]), summary(unitMeans[arm]))), 1e-9)
	}
	var p, adjusted []float64
	for _, f := range found.Tests {
		for _, arm := range f.Arms {
			p, adjusted = append(p, arm.PValue), append(adjusted, arm.Adjusted)
		}
	}
	if len(p) != 6 || !slices.Equal(adjusted, must(adjust.Holm.Adjust(p))) {
		t.Errorf("the arms' p-values %v are adjusted to %v", p, adjusted)
	}
}

func TestUnitsAndOriginDoNotMatter(t *testing.T) {
	d := newDice(5)
	y, x := draws(60, func() float64 { return float64(d.IntN(64)) / 8 }), d.normals(60, 0, 1)
	groups := levels("g", strings.Repeat("a,b,c,", 20)[:119])
	for _, by := range []string{"g", "x"} {
		want := run(Test{Values: []string{"y"}, By: by}, numbers("y", y...), numbers("x", x...), groups).Tests[0]
		for _, change := range [][2]float64{{1e12, 1}, {0, 1e-100}, {0, 1e100}} {
			moved := slices.Clone(y)
			for i := range moved {
				moved[i] = change[0] + change[1]*y[i]
			}
			got := run(Test{Values: []string{"y"}, By: by}, numbers("y", moved...), numbers("x", x...), groups).Tests[0]
			same(t, fmt.Sprint(by, change), got.Outcome, want.Outcome, 1e-10)
			for i, arm := range got.Arms {
				near(t, "an arm's t", arm.Statistic, want.Arms[i].Statistic, 1e-10)
			}
		}
	}
}

func TestUnitsKeepTheLevelWhereRowsDoNot(t *testing.T) {
	const users, rows, metrics = 40, 10, 2000
	d := newDice(6)
	var user, arm []float64
	for i := range users * rows {
		user, arm = append(user, float64(i/rows)), append(arm, float64(i/rows%2))
	}
	columns := []table.Column{numbers("user_id", user...), numbers("arm", arm...)}
	for m := range metrics {
		values, habits := d.normals(users*rows, 0, 1), d.normals(users, 0, 1)
		for i := range values {
			values[i] += habits[i/rows]
		}
		columns = append(columns, numbers(strconv.Itoa(m), values...))
	}
	rejected := func(test Test) (share float64) {
		for _, f := range run(test, columns...).Tests {
			if f.PValue <= 0.05 {
				share += 1.0 / metrics
			}
		}
		return share
	}
	near(t, "the level by unit", rejected(Test{By: "arm", Unit: "user_id"}), 0.05, 0.015)
	if naive := rejected(Test{By: "arm"}); naive < 0.3 {
		t.Errorf("by row only %v are rejected, so the rows are too independent to show anything", naive)
	}
}

func TestBadColumnsDoNotSpoilTheOthers(t *testing.T) {
	gap := math.NaN()
	arm, good := levels("arm", "a,a,a,b,b,b"), numbers("good", 1, 2, 4, 5, 7, 6)
	found := run(Test{By: "arm"}, arm, numbers("flat", 3, 3, 3, 3, 3, 3), numbers("blank", gap, gap, gap, gap, gap, gap), numbers("lonely", 1, 2, 3, gap, gap, 5),
		numbers("steps", 2, 2, 2, 3, 3, 3), good, numbers("vast", 1e200, -1e200, 0, 1, 2, 3), levels("slips", "x,X,y,y,x,x"), numbers("late", gap, gap, gap, 1, 2, 5))
	if len(found.Tests) != 1 || len(found.Untested) != 7 || found.Tests[0].Adjusted != found.Tests[0].PValue {
		t.Fatalf("%+v", found)
	}
	same(t, "the good column", found.Tests[0].Outcome, run(Test{By: "arm"}, arm, good).Tests[0].Outcome, 0)
	for _, column := range found.Untested {
		if !strings.Contains(fmt.Sprint(found.Warnings), strconv.Quote(column.Name)) {
			t.Errorf("no warning names %s: %v", column.Name, found.Warnings)
		}
	}
}

func TestBaselineAndEvent(t *testing.T) {
	arm, ok, plan := numbers("arm", 0, 0, 0, 0, 1, 1, 1, 1), numbers("ok", 0, 0, 0, 1, 1, 1, 1, 0), levels("plan", "x,y,z,z,x,x,x,y")
	for _, c := range []struct {
		value, baseline, event string
		want                   float64
	}{{"ok", "", "", 0.5}, {"ok", "1", "", -0.5}, {"ok", "ok=1", "", -0.5}, {"ok", "", "0", -0.5}, {"ok", "1", "0", 0.5}, {"plan", "", "Z", -0.5}} {
		for _, unit := range []string{"", "row"} {
			test := Test{Values: []string{c.value}, By: "arm", Event: c.event, Unit: unit, Baseline: strings.Fields(c.baseline)}
			near(t, fmt.Sprint(c, unit), run(test, arm, ok, plan, numbers("row", 1, 2, 3, 4, 5, 6, 7, 8)).Tests[0].Estimate, c.want, 1e-15)
		}
	}
}

func TestAnswers(t *testing.T) {
	counts := func(a, b, n float64) []table.Column {
		return []table.Column{levels("arm", "old,old,new,new"), numbers("ok", 1, 0, 1, 0), numbers("n", a, n-a, b, n-b)}
	}
	for _, c := range []struct {
		test Test
		data []table.Column
		want string
	}{
		{Test{}, counts(100, 200, 1000), "The share of ok = 1 is higher for arm = new than for the baseline old: the difference is +10.0 percentage points"},
		{Test{}, counts(200, 100, 1000), "The share of ok = 1 is lower for arm = new than for the baseline old: the difference is -10.0"},
		{Test{}, counts(100, 101, 1000), "The data do not settle whether the share of ok = 1 is higher or lower"},
		{Test{Margin: 0.01}, counts(100, 101, 1000), "The data do not settle"},
		{Test{Margin: 0.01}, counts(10000, 10001, 100000), "There is no effect beyond the margin of ±1 percentage point in"},
		{Test{}, counts(5e7, 5e7+14200, 1e8), "The share of ok = 1 appears higher for arm = new than for the baseline old, though the evidence is weak"},
		{Test{Options: Options{Alternative: hypothesis.Less}}, counts(100, 200, 1000), "The data point away from the share of ok = 1 being lower"},
		{Test{Split: []float64{60, 40}}, counts(100, 200, 1000), "The groups' sizes do not fit the intended split"},
	} {
		c.test.By, c.test.Count, c.test.Baseline = "arm", "n", []string{"old"}
		answer := run(c.test, c.data...).Result().Answer
		if !strings.HasPrefix(answer, c.want) || strings.Contains(answer, "no effect") != strings.Contains(c.want, "no effect") || strings.Contains(answer, "best") {
			t.Errorf("the answer is %q, want %q", answer, c.want)
		}
	}
}

func TestErrorsNameTheFault(t *testing.T) {
	src := must(table.New(levels("arm", "a,a,b,b"), numbers("x", 1.1, 2.1, 3.1, 5.1), numbers("y", 1, 2, 3, 5), levels("user", "p,q,q,r"), levels("one", "k,k,k,k")))
	x := []string{"x"}
	for _, c := range []struct {
		test    Test
		want    string
		setting bool
	}{
		{Test{}, "--value", true},
		{Test{Values: x, By: "x"}, `--by and --value both name "x"`, true},
		{Test{Values: x, By: "arm", Null: new(1.0)}, "--null", true},
		{Test{Values: x, By: "y", Quantile: 0.5}, "--categorical", true},
		{Test{Values: x, By: "arm", Split: []float64{1, 1, 1}}, `"a" and "b"`, true},
		{Test{Values: []string{"arm"}, Event: "c"}, "--event", true},
		{Test{Values: []string{"arm"}, Null: new(2.0)}, "between 0 and 1", true},
		{Test{Values: x, By: "arm", Baseline: []string{"z"}}, `no level "z"`, true},
		{Test{Values: x, By: "one"}, `"one" has 1 group`, false},
		{Test{Values: x, By: "y"}, "exactly on a line", false},
		{Test{Values: x, Paired: "y"}, "do not vary", false},
		{Test{Values: []string{"y"}, Count: "x"}, `row 1: --count "x" is 1.1`, false},
		{Test{Values: x, By: "arm", Unit: "user"}, `user = "q" is in both "a" and "b"`, false},
		{Test{Values: x, By: "user"}, `the group "p" needs 2`, false},
		{Test{Values: []string{"user"}}, "--event", false},
	} {
		_, err := c.test.Fit(context.Background(), src)
		if _, setting := errors.AsType[*occam.SettingError](err); err == nil || !strings.Contains(err.Error(), c.want) || setting != c.setting {
			t.Errorf("%+v: the error is %v, want %q", c.test, err, c.want)
		}
	}
}

// Tiny tables of awkward cells give an error or finite numbers, and never a panic.
func TestAwkwardTables(t *testing.T) {
	d := newDice(7)
	cells := []float64{0, 1, 1, 0, 2, math.NaN(), 1e9, 1e-9}
	answered := 0
	for range 3000 {
		n := 1 + d.IntN(9)
		column := func(name string, kinds int) table.Column {
			c := numbers(name, draws(n, func() float64 { return cells[d.IntN(kinds)] })...)
			if name != "n" && d.IntN(4) == 0 {
				return must(c.As(table.Levels))
			}
			return c
		}
		maybe := func(name string, oneIn int) string { return map[bool]string{true: name}[d.IntN(oneIn) == 0] }
		test := Test{Values: []string{"x", "y"}[:1+d.IntN(2)], Count: maybe("n", 3), Unit: maybe("u", 4), Event: maybe("1", 8), Quantile: float64(d.IntN(4)/3) / 2,
			Options: Options{Alternative: alternatives[d.IntN(3)], EqualVariances: d.IntN(2) == 0}}
		if test.Paired = maybe("g", 6); test.Paired == "" && d.IntN(4) > 0 {
			test.By = "g"
		}
		src := must(table.New(column("x", 2+d.IntN(7)), column("y", 8), column("g", 2+d.IntN(5)), column("n", 7), column("u", 8)))
		found, err := test.Fit(context.Background(), src)
		if err != nil {
			continue
		}
		answered++
		result := found.Result()
		for _, f := range found.Tests {
			for _, e := range append(f.Arms, f.Effect) {
				if !(0 <= e.PValue && e.PValue <= e.Adjusted && e.Adjusted <= 1) || e.Lower > e.Estimate || e.Estimate > e.Upper || strings.Contains(result.Answer, "NaN") {
					t.Fatalf("%+v on %+v: %+v\n%s", test, src, e, result.Answer)
				}
			}
		}
	}
	if answered < 1000 {
		t.Errorf("only %d tables were answered", answered)
	}
}

func BenchmarkWide(b *testing.B) {
	d := newDice(8)
	columns := []table.Column{levels("arm", strings.Repeat("a,b,", 50)[:199])}
	for i := range 5000 {
		columns = append(columns, numbers(strconv.Itoa(i), d.normals(100, 0, 1)...))
	}
	src := must(table.New(columns...))
	for b.Loop() {
		must(Test{By: "arm"}.Fit(context.Background(), src)).Result()
	}
}
