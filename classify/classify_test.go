package classify_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/occam/occam"
	"github.com/occam/occam/classify"
	"github.com/occam/occam/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var nan = math.NaN()

// draw makes rows whose class "y" is c0, c1… in turn.
func draw(seed uint64, n, classes int, cells func(r *rand.Rand, class int) table.Row) []table.Row {
	r, rows := rand.New(rand.NewPCG(seed, 1)), make([]table.Row, n)
	for i := range rows {
		rows[i] = cells(r, i%classes)
		rows[i]["y"] = fmt.Sprint("c", i%classes)
	}
	return rows
}

// mixed has a column for each family, with gaps.
func mixed(r *rand.Rand, class int) table.Row {
	c, shared := float64(class), r.NormFloat64()
	row := table.Row{
		"a": c + shared + r.NormFloat64(), "b": shared*(1+c) + r.NormFloat64(), "size": math.Exp(c/2 + r.NormFloat64()),
		"wait": (r.ExpFloat64() + r.ExpFloat64()) * (1 + c), "count": math.Floor(r.ExpFloat64() * (1 + 2*c)),
		"speed": 1 / (r.ExpFloat64() + r.ExpFloat64() + 0.1 + c), "colour": []string{"red", "green", "blue", "grey", "pink"}[class%3+r.IntN(3)],
	}
	for _, name := range []string{"a", "colour", "size", "speed"} {
		if r.IntN(10) == 0 {
			row[name] = nil
		}
	}
	return row
}

// wordy adds a text and a sequence to mixed.
func wordy(r *rand.Rand, class int) table.Row {
	row := mixed(r, class)
	var words, states []string
	for state := 0; len(words) < 8; state = (state + class + r.IntN(2)) % 4 {
		words, states = append(words, fmt.Sprint("w", 3*class+r.IntN(20))), append(states, fmt.Sprint("s", state))
	}
	row["note"], row["path"] = strings.Join(words, " "), strings.Join(states, " ")
	return row
}

func tableOf(rows []table.Row) *table.Table { return must(table.FromRows(rows...)) }

func fitTo(t testing.TB, c classify.Classifier, rows []table.Row) *classify.Fit {
	t.Helper()
	c.Target = "y"
	fit, err := c.Fit(t.Context(), tableOf(rows))
	if err != nil {
		t.Fatal(err)
	}
	return fit
}

// probabilities returns those of each class, for each row.
func probabilities(fit *classify.Fit, rows []table.Row) (all [][]float64) {
	answers, _, err := table.Predict(context.Background(), fit, tableOf(rows), 0)
	must(0, err)
	for _, class := range fit.Classes() {
		all = append(all, must(answers.Column("p_"+class)).Values)
	}
	return all
}

func logScore(fit *classify.Fit, rows []table.Row) (score float64) {
	p := probabilities(fit, rows)
	for i, row := range rows {
		score += math.Log(p[slices.Index(fit.Classes(), row["y"].(string))][i]) / float64(len(rows))
	}
	return score
}

func agree(t *testing.T, what string, got, want [][]float64, tolerance float64) {
	t.Helper()
	for class := range want {
		for row, p := range want[class] {
			if !(math.Abs(got[class][row]-p) <= tolerance) {
				t.Errorf("%s: class %d has probability %v in row %d, want %v", what, class, got[class][row], row, p)
				return
			}
		}
	}
}

func hasWarning(fit *classify.Fit, code string) bool {
	return slices.ContainsFunc(fit.Warnings, func(w occam.Warning) bool { return w.Code == code })
}

var (
	naive    = classify.Classifier{Target: "y", Model: classify.Naive}
	withText = classify.Classifier{Target: "y", Model: classify.Naive, Text: []string{"note"}, Sequence: "path"}
	variants = map[string]classify.Classifier{
		"auto": {}, "bayes": naive, "ml": {Model: classify.Naive, Estimator: classify.ML}, "kde": {Model: classify.Naive, Estimator: classify.KDE},
		"linear": {Model: classify.Linear}, "quadratic": {Model: classify.Quadratic}, "logistic": {Model: classify.Logistic},
	}
)

func TestUnitsAndOrderDoNotMatter(t *testing.T) {
	rows := draw(1, 300, 3, mixed)
	moved := draw(1, 300, 3, func(r *rand.Rand, class int) table.Row {
		row := mixed(r, class)
		row["z"], row["wait"] = row["b"].(float64)*1e100, row["wait"].(float64)*1e-100
		if a, ok := row["a"].(float64); ok {
			row["a"] = a - 1e9
		}
		delete(row, "b")
		return row
	})
	backwards := slices.Clone(moved)
	slices.Reverse(backwards)
	for name, c := range variants {
		tolerance := 1e-5
		if name == "auto" || name == "logistic" { // they stop at a tolerance of their own
			tolerance = 2e-3
		}
		whole := func(rows []table.Row) []table.Row { // the draws for gaps go by the order of the columns
			return slices.DeleteFunc(slices.Clone(rows), func(row table.Row) bool { return row["size"] == nil || row["speed"] == nil })
		}
		agree(t, name, probabilities(fitTo(t, c, backwards), whole(moved)), probabilities(fitTo(t, c, rows), whole(rows)), tolerance)
	}
}

func TestThreadsDoNotMatter(t *testing.T) {
	src := tableOf(draw(2, 14_000, 3, wordy))
	for _, model := range []classify.Model{classify.Naive, classify.Auto} {
		c := withText
		c.Model = model
		saved := func(threads int) string {
			return string(must(must(c.Fit(occam.WithThreads(t.Context(), threads), src)).MarshalJSON()))
		}
		if saved(1) != saved(4) {
			t.Errorf("threads change the fit of %s", model)
		}
	}
}

func TestOneRowIsPredictedAsMany(t *testing.T) {
	rows, fresh := draw(3, 600, 3, mixed), draw(4, 300, 3, mixed)
	fresh[0]["colour"], fresh[1]["size"], fresh[2]["count"], fresh[3]["count"] = "unseen", -1, 1e6, 0.5
	fresh[4]["a"], fresh[5]["wait"], fresh[6]["speed"], fresh[7] = 1e300, 1e-300, 1e300, table.Row{}
	for name, c := range variants {
		fit := fitTo(t, c, rows)
		alone := make([][]float64, 3)
		for _, row := range fresh {
			p := must(fit.Predict(row)).Probabilities
			if sum := p["c0"] + p["c1"] + p["c2"]; !(math.Abs(sum-1) < 1e-12) {
				t.Fatalf("%s: %v has probabilities %v", name, row, p)
			}
			for class, name := range fit.Classes() {
				alone[class] = append(alone[class], p[name])
			}
		}
		agree(t, name, alone, probabilities(fit, fresh), 1e-9)
	}
}

func TestAwkwardTablesGiveSensibleAnswers(t *testing.T) {
	for shape, cells := range map[string]func(r *rand.Rand, class int) table.Row{
		"constant in each class": func(_ *rand.Rand, class int) table.Row { return table.Row{"x": 0.5 + float64(class)} },
		"duplicate, constant and empty": func(r *rand.Rand, class int) table.Row {
			x := r.NormFloat64() + 9*float64(class)
			return table.Row{"x": x, "copy": x, "constant": 1, "empty": nil}
		},
		"missing in one class": func(r *rand.Rand, class int) table.Row {
			return table.Row{"x": r.NormFloat64() + 9*float64(class), "gappy": []any{nil, r.NormFloat64()}[class]}
		},
		"wider than long": func(r *rand.Rand, class int) table.Row {
			row := table.Row{}
			for j := range 60 {
				row[fmt.Sprint("x", j)] = r.NormFloat64() + 2*float64(class)
			}
			return row
		},
	} {
		for name, c := range variants {
			fit := fitTo(t, c, draw(5, 40, 2, cells))
			if score := logScore(fit, draw(6, 100, 2, cells)); !(score > -0.1) {
				t.Errorf("%s, %s: log score %v", shape, name, score)
			}
			if text := fmt.Sprint(fit.Result(0).Plots); strings.Contains(text, "NaN") || strings.Contains(text, "Inf") {
				t.Errorf("%s, %s: a plot is not finite", shape, name)
			}
		}
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	two := []table.Row{{"x": 1, "y": "a"}, {"x": 2, "y": "b"}}
	for want, c := range map[string]struct {
		settings classify.Classifier
		rows     []table.Row
	}{
		"--target":             {classify.Classifier{}, two},
		"--text":               {classify.Classifier{Target: "y", Model: classify.Linear, Text: []string{"x"}}, two},
		"--sequence":           {classify.Classifier{Target: "y", ID: "x"}, two},
		"--order is 9":         {classify.Classifier{Target: "y", Sequence: "x", Order: new(9)}, two},
		"another role":         {classify.Classifier{Target: "y", Text: []string{"y"}}, two},
		"has two rows":         {classify.Classifier{Target: "y"}, two},
		"only the class":       {classify.Classifier{Target: "y"}, two[:1]},
		"no row with a class":  {naive, []table.Row{{"x": 1, "y": nil}}},
		"use larger units":     {naive, []table.Row{{"x": 1e300, "y": "a"}}},
		"use smaller units":    {naive, []table.Row{{"x": 1e-300, "y": "a"}, {"x": 2e-300, "y": "b"}}},
		"--case":               {naive, []table.Row{{"x": 1, "y": "a"}, {"x": 2, "y": "A"}}},
		"use regress":          {naive, draw(1, 5001, 5001, twenty)},
		"the logistic model; ": {classify.Classifier{Target: "y", Model: classify.Logistic}, draw(1, 1001, 1001, twenty)},
	} {
		if _, err := c.settings.Fit(t.Context(), tableOf(c.rows)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestFitStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	ctx = occam.WithProgress(ctx, func(occam.Progress) { cancel() })
	if _, err := (classify.Classifier{Target: "y"}).Fit(ctx, tableOf(draw(1, 300, 3, mixed))); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAValueThatSwampsItsColumnIsNamed(t *testing.T) {
	rows := draw(1, 300, 3, mixed)
	if hasWarning(fitTo(t, naive, rows), "outlier") {
		t.Error("a clean table has a warning")
	}
	rows[0]["a"] = -99999
	if !hasWarning(fitTo(t, naive, rows), "outlier") {
		t.Error("there is no warning")
	}
}

func TestWildValuesCountAsMissing(t *testing.T) {
	for i, model := range []classify.Model{classify.Auto, classify.Auto, classify.Linear, classify.Quadratic, classify.Logistic} {
		c, wild := classify.Classifier{Model: model}, []int{1, 40}[i%2]
		rows, blanked := draw(1, 300, 3, mixed), draw(1, 300, 3, mixed)
		for i := range wild {
			rows[i]["a"], blanked[i]["a"] = -99999, nil
		}
		fit, want := fitTo(t, c, rows), probabilities(fitTo(t, c, blanked), blanked)
		if !hasWarning(fit, "wild") || hasWarning(fit, "outlier") {
			t.Errorf("the warnings are %v", fit.Warnings)
		}
		opened := must(classify.Decode(must(fit.MarshalJSON()))).(*classify.Fit)
		agree(t, "fresh", probabilities(fit, rows), want, 1e-9)
		agree(t, "saved", probabilities(opened, rows), want, 1e-9)
		agree(t, "one row", [][]float64{{must(opened.Predict(rows[0])).Probabilities["c0"]}}, [][]float64{want[0][:1]}, 1e-9)
	}
}

func TestNaiveBayesMergesThoughOnlyOnePartFindsAValueFar(t *testing.T) {
	c, rows := classify.Classifier{Model: classify.Naive}, draw(1, 300, 3, mixed)
	rows[0]["a"] = 900
	for i := 150; i < 160; i++ {
		rows[i]["a"] = 10 << (i - 150)
	}
	merged := must(fitTo(t, c, rows[:150]).Merge(t.Context(), fitTo(t, c, rows[150:]))).(*classify.Fit)
	agree(t, "merged", probabilities(merged, rows), probabilities(fitTo(t, c, rows), rows), 1e-9)
}

func TestAutoClampsHeavyTails(t *testing.T) {
	cauchy := func(r *rand.Rand, class int) table.Row {
		return table.Row{"a": 3*float64(class) + r.NormFloat64()/r.NormFloat64()}
	}
	fit, fresh := fitTo(t, classify.Classifier{}, draw(1, 2000, 2, cauchy)), draw(2, 2000, 2, cauchy)
	opened := must(classify.Decode(must(fit.MarshalJSON()))).(*classify.Fit)
	if score := logScore(opened, fresh); score < -0.56 || !hasWarning(fit, "clamped") { // chance scores −0.69
		t.Errorf("the log score is %v, and the warnings are %v", score, fit.Warnings)
	}
	agree(t, "saved", probabilities(opened, fresh), probabilities(fit, fresh), 0)
}

func TestWildValuesThatTellTheClassAreKept(t *testing.T) {
	rows := draw(1, 300, 3, mixed)
	for i := range 10 {
		rows[i]["a"], rows[i]["y"] = 5000, "fraud"
	}
	for _, model := range []classify.Model{classify.Auto, classify.Linear} {
		if fit := fitTo(t, classify.Classifier{Model: model}, rows); hasWarning(fit, "wild") || must(fit.Predict(rows[0])).Class != "fraud" {
			t.Errorf("%s: the warnings are %v", model, fit.Warnings)
		}
	}
}

func TestARareFarClassIsKeptThoughTheSampleLacksIt(t *testing.T) {
	x, y := make([]float64, 200_000), make([]string, 200_000)
	for i := range x {
		x[i], y[i] = math.Sin(float64(i))+float64(i%2), []string{"a", "b"}[i%2]
	}
	x[7], y[7], x[8], y[8] = 5000, "fraud", 5100, "fraud"
	src := must(table.New(table.NumberColumn("x", x), table.LevelColumn("y", y)))
	if fit := must(classify.Classifier{Target: "y", Model: classify.Linear}.Fit(t.Context(), src)); must(fit.Predict(table.Row{"x": 5050})).Class != "fraud" {
		t.Errorf("the warnings are %v", fit.Warnings)
	}
	y[7], y[8] = "a", "b"
	src = must(table.New(table.NumberColumn("x", x), table.LevelColumn("y", y)))
	if fit := must(classify.Classifier{Target: "y", Model: classify.Linear}.Fit(t.Context(), src)); !hasWarning(fit, "wild") {
		t.Errorf("the warnings are %v", fit.Warnings)
	}
}

func TestReasonsAddUpToTheLogOdds(t *testing.T) {
	rows := draw(7, 600, 3, wordy) // the classes are equally common
	fresh := slices.DeleteFunc(draw(8, 60, 3, wordy), func(row table.Row) bool { return row["a"] == nil || row["size"] == nil || row["speed"] == nil })
	for _, c := range []classify.Classifier{withText, {Model: classify.Linear}, {Model: classify.Logistic}, {Model: classify.Quadratic}} {
		if c.Model != classify.Naive {
			c.Ignore = []string{"note", "path"}
		}
		answers, _, err := table.Predict(t.Context(), must(fitTo(t, c, rows).Explain(100)), tableOf(fresh), 0)
		must(0, err)
		cell := func(name string, row int) any { return must(answers.Column(name)).Cell(row) }
		rests := map[string]float64{} // what no feature accounts for, by pair of classes
		for row := range fresh {
			first, second := cell("decision", row).(string), cell("runner_up", row).(string)
			rest, last := math.Log(cell("p_"+first, row).(float64)/cell("p_"+second, row).(float64)), math.Inf(1)
			for _, name := range answers.Schema().Names() {
				if weight, ok := cell(name, row).(float64); ok && strings.HasPrefix(name, "weight_") && !math.IsNaN(weight) {
					if math.Abs(weight) > last {
						t.Fatalf("%s: the reasons of row %d are out of order", c.Model, row)
					}
					rest, last = rest-weight, math.Abs(weight)
				}
			}
			want, met := rests[first+second]
			if (met || c.Model == classify.Naive) && math.Abs(rest-want) > 1e-6 {
				t.Errorf("%s: the reasons of row %d leave %v, want %v", c.Model, row, rest, want)
			}
			rests[first+second] = rest
		}
	}
}
